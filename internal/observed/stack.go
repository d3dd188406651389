package observed

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// Window is when a check ran, by AWS's clock. If Start is zero, no row counts as coming from the check.
type Window struct{ Start, End time.Time }

// clockSlack allows for AWS's times coming from the clocks of several services and Regions.
const clockSlack = 5 * time.Second

// MaxAge is how old a check, or a search for StackSets, may be at the end of the audit that uses it.
const MaxAge = 24 * time.Hour

// Fresh reports whether a time is from the check or later.
func (w Window) Fresh(t time.Time) bool {
	return !w.Start.IsZero() && !t.Before(w.Start.Add(-clockSlack))
}

// Later reports whether a time is from after the check.
func (w Window) Later(t time.Time) bool { return !w.End.IsZero() && t.After(w.End.Add(clockSlack)) }

// Stack is a root stack, or one nested in it.
type Stack struct {
	Path string `json:"nested_path,omitempty"`
	ID   string `json:"stack_id,omitempty"`
	// Check is the audit's own detection on the stack: always for a nested
	// one, and as a second try for an instance's.
	Check  *Check       `json:"check,omitempty"`
	InSync []InSyncRows `json:"in_sync,omitempty"`
	// Rows holds those that are not in InSync.
	Rows []Row `json:"rows,omitempty"`
	// Failure is why there are no rows.
	Failure          *Failure   `json:"failure,omitempty"`
	Inventory        *Inventory `json:"inventory,omitempty"`
	InventoryFailure *Failure   `json:"inventory_failure,omitempty"`
	// Live is nil unless the live checks were made.
	Live *Live `json:"live,omitempty"`
	// HasNoEcho is true if AWS's messages about the stack may repeat a NoEcho value. It is cleared by redaction.
	HasNoEcho bool `json:"-"`
}

// InSyncRows is a compact form for rows that are in sync. The rows in one group are either all from this check or all
// older. Nearly every instance of a set has the same resources, so the journal writes them in full once, and after that
// writes only the number in List.
type InSyncRows struct {
	List      int        `json:"list"`
	Resources []Resource `json:"resources,omitempty"`
	Oldest    time.Time  `json:"from,omitzero"`
	Newest    time.Time  `json:"to,omitzero"` // left out if it is Oldest
}

// Inventory is how a stack's list of resources differs from its rows.
type Inventory struct {
	List       int        `json:"list,omitempty"` // the journal's number for WithoutRow, as in InSyncRows
	WithoutRow []Resource `json:"without_row,omitempty"`
	// Gone holds the logical ids of rows whose resource has left the stack.
	Gone []string `json:"gone,omitempty"`
}

// Check is one DetectStackDrift.
type Check struct {
	ID          string    `json:"id,omitempty"`
	Status      string    `json:"status,omitempty"`
	DriftStatus string    `json:"drift_status,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	Failure     *Failure  `json:"failure,omitempty"`
}

// Complete reports whether the check read every resource that it can compare.
func (c *Check) Complete() bool {
	return c != nil && c.Status == "DETECTION_COMPLETE" && !c.StartedAt.IsZero()
}

// Results pairs a stack's rows with the window of the check that they should come from.
type Results struct {
	*Stack
	Window Window
}

// Condense moves the rows that are in sync from Rows to InSync.
func (r Results) Condense() {
	all := r.Rows
	r.Rows = slices.Clone(slices.DeleteFunc(slices.Clone(all), func(row Row) bool { return row.Status == InSync }))
	slices.SortFunc(all, func(a, b Row) int { return cmp.Compare(a.LogicalID, b.LogicalID) })
	for _, fresh := range []bool{true, false} {
		var group InSyncRows
		var times []time.Time
		for _, row := range all {
			if row.Status == InSync && r.Window.Fresh(row.CheckedAt) == fresh {
				group.Resources = append(group.Resources, Resource{LogicalID: row.LogicalID, Type: row.Type})
				times = append(times, row.CheckedAt)
			}
		}
		if len(times) > 0 {
			group.Oldest = slices.MinFunc(times, time.Time.Compare)
			if newest := slices.MaxFunc(times, time.Time.Compare); newest.After(group.Oldest) {
				group.Newest = newest
			}
			r.InSync = append(r.InSync, group)
		}
	}
}

func (r Results) rows(keep func(Row) bool) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for _, group := range r.InSync {
			for _, res := range group.Resources {
				row := Row{LogicalID: res.LogicalID, Type: res.Type, Status: InSync, CheckedAt: group.Oldest}
				if keep(row) && !yield(row) {
					return
				}
			}
		}
		for _, row := range r.Rows {
			if keep(row) && !yield(row) {
				return
			}
		}
	}
}

// All yields every row, however old.
func (r Results) All() iter.Seq[Row] { return r.rows(anyRow) }

// Fresh yields the rows that are from the check.
func (r Results) Fresh() iter.Seq[Row] {
	return r.rows(func(row Row) bool { return r.Window.Fresh(row.CheckedAt) })
}

// Stale yields the older rows, of resources that may still be there.
func (r Results) Stale() iter.Seq[Row] {
	return r.rows(func(row Row) bool {
		return !r.Window.Fresh(row.CheckedAt) && (r.Inventory == nil || !slices.Contains(r.Inventory.Gone, row.LogicalID))
	})
}

// HasRow reports whether any of the rows matches.
func HasRow(rows iter.Seq[Row], matches func(Row) bool) bool {
	for row := range rows {
		if matches(row) {
			return true
		}
	}
	return false
}

func anyRow(Row) bool { return true }

// AllStale reports whether there are rows, and none is from the check.
func (r Results) AllStale() bool { return !HasRow(r.Fresh(), anyRow) && HasRow(r.Stale(), anyRow) }

// Superseded reports whether a later check has replaced a row.
func (r Results) Superseded() bool {
	return HasRow(r.Fresh(), func(row Row) bool { return r.Window.Later(row.CheckedAt) }) ||
		slices.ContainsFunc(r.InSync, func(group InSyncRows) bool { return r.Window.Later(group.Newest) })
}

// CheckFault is why the audit's own check of a stack is incomplete. Only one field is set.
type CheckFault struct {
	UnknownRows bool
	Call        *Failure
	Resources   []ResourceFailure
	Reason      string
}

// CheckFault is nil if the stack's own check is known to have compared all that it can.
func (r Results) CheckFault() *CheckFault {
	check := cmp.Or(r.Check, &Check{})
	call, named := cmp.Or(r.Failure, check.Failure, r.InventoryFailure), ResourceFailures(check.Reason)
	switch {
	case HasRow(r.Fresh(), Row.Unknown):
		return &CheckFault{UnknownRows: true}
	case call != nil:
		return &CheckFault{Call: call}
	case len(named) > 0:
		return &CheckFault{Resources: named}
	case !check.Complete():
		return &CheckFault{Reason: cmp.Or(check.Reason, check.Status)}
	case r.Window.Start.IsZero() || r.AllStale():
		return &CheckFault{Reason: "its results are from before this audit"}
	case check.DriftStatus == InSync, check.DriftStatus == "NOT_CHECKED" && !HasRow(r.Fresh(), anyRow),
		check.DriftStatus == Drifted && HasRow(r.Fresh(), Row.Drifted):
		return nil
	}
	return &CheckFault{Reason: "its rows do not bear out its drift status, " + check.DriftStatus}
}

// Holds reports whether the stack contains a resource. The stack's Inventory must not be nil.
func (r Results) Holds(logicalID string) bool {
	hasRow := HasRow(r.All(), func(row Row) bool { return row.LogicalID == logicalID })
	return hasRow && !slices.Contains(r.Inventory.Gone, logicalID) ||
		slices.ContainsFunc(r.Inventory.WithoutRow, func(res Resource) bool { return res.LogicalID == logicalID })
}
