package observed

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// AWS's words for the drift of a resource or a stack.
const (
	InSync   = "IN_SYNC"
	Drifted  = "DRIFTED"
	Modified = "MODIFIED"
	Deleted  = "DELETED"
)

// Read holds one instance's resources.
type Read struct {
	Ref
	Where
	// Member is true if it was read in its own account, not through the admin's.
	Member bool `json:"member,omitempty"`
	Stack
	Nested []Stack `json:"nested,omitempty"`
	// Template compares the stack's template with the set's.
	Template *TemplateDiff `json:"template,omitempty"`
	// LaterOperations is the first such record after the read.
	LaterOperations *LaterOperations `json:"-"`
	// MemberFailure is why the read in the instance's own account failed, if
	// this one, through the admin's, took its place.
	MemberFailure *Failure `json:"-"`
}

// Whole reports whether reading again could add nothing: every call behind the
// read succeeded, bar CloudTrail's, and so did all of each nested stack's check.
func (r *Read) Whole() bool {
	if r == nil || r.Failure != nil || r.Template != nil && r.Template.Failure != nil {
		return false
	}
	return r.InventoryFailure == nil && !slices.ContainsFunc(r.Nested, func(s Stack) bool {
		return s.Failure != nil || s.InventoryFailure != nil || !s.Check.Complete() ||
			s.Check.DriftStatus == "UNKNOWN" || len(ResourceFailures(s.Check.Reason)) > 0 || slices.ContainsFunc(s.Rows, Row.Unknown)
	})
}

// Typical reports whether the read gave rows that can stand for the instance's
// peers. Those of a stack with a template of its own cannot.
func (r *Read) Typical() bool { return r != nil && r.Failure == nil && !r.Template.Differs() }

// Stack is an instance's own stack, or one nested in it.
type Stack struct {
	Path string `json:"nested_path,omitempty"`
	ID   string `json:"stack_id,omitempty"`
	// Check is the audit's own detection on the stack: always for a nested
	// one, and as a second try for an instance's.
	Check *Check `json:"check,omitempty"`
	Rows  []Row  `json:"rows,omitempty"`
	// Failure tells why there are no rows.
	Failure          *Failure   `json:"failure,omitempty"`
	Inventory        *Inventory `json:"inventory,omitempty"`
	InventoryFailure *Failure   `json:"inventory_failure,omitempty"`
}

// Inventory is how a stack's list of resources differs from its rows.
type Inventory struct {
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

// Row is what a detection found for one resource.
type Row struct {
	LogicalID   string       `json:"logical_id"`
	Type        string       `json:"type"`
	Status      string       `json:"status"`
	CheckedAt   time.Time    `json:"checked_at,omitzero"`
	PhysicalID  string       `json:"physical_id,omitempty"` // left out if in sync
	Reason      string       `json:"reason,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Trail       *Trail       `json:"trail,omitempty"`
}

// Drifted reports whether the resource was changed or deleted.
func (r Row) Drifted() bool { return r.Status == Modified || r.Status == Deleted }

// Compared reports whether CloudFormation came to an answer.
func (r Row) Compared() bool { return r.Status == InSync || r.Drifted() }

// Unknown reports a resource that could not be read. An unfamiliar status counts as one.
func (r Row) Unknown() bool {
	return !r.Compared() && r.Status != "NOT_CHECKED" && r.Status != "UNSUPPORTED"
}

// Difference is one property's values, redacted.
type Difference struct {
	Path     string `json:"path"`
	Type     string `json:"type"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	Redacted bool   `json:"redacted,omitempty"`
}

// TemplateDiff names what differs in a stack's template from the set's.
type TemplateDiff struct {
	Added    []string `json:"added,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	Changed  []string `json:"changed,omitempty"`
	Sections []string `json:"sections,omitempty"`
	// Error tells why the stack's template could not be parsed, and Failure
	// why it could not be fetched.
	Error   string   `json:"error,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Differs reports whether the comparison found a difference.
func (t *TemplateDiff) Differs() bool {
	return t != nil && len(t.Added)+len(t.Removed)+len(t.Changed)+len(t.Sections) > 0
}

// ResourceFailure is a resource that a check could not read.
type ResourceFailure struct {
	Resource      string
	FailureReason string
}

// ResourceFailures returns the resources that a reason lists, where AWS gave it as JSON.
func ResourceFailures(reason string) []ResourceFailure {
	start := strings.IndexByte(reason, '{')
	if start < 0 {
		return nil
	}
	var parsed struct{ Failures []ResourceFailure }
	if json.NewDecoder(strings.NewReader(reason[start:])).Decode(&parsed) != nil {
		return nil
	}
	return parsed.Failures
}
