package history

import (
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Gap is the record of a gap. A gap has two records if this audit saw it in some places, and it is carried over from
// earlier audits in others.
type Gap struct {
	report.Gap
	Of Subject `json:"of,omitzero"`
	// Since has, for each place in Covers, the position since which the gap has been there without a break.
	Since []Position `json:"since,omitempty"`
	// Seen is true if the latest audit had it.
	Seen bool `json:"seen,omitempty"`
	// SeenBy is the latest audit that had it.
	SeenBy AuditRef `json:"seen_by,omitzero"`
	// Filters are those of the audit that had it. Recheck is true if only rechecks have had it.
	Filters []string `json:"filters,omitempty"`
	Recheck bool     `json:"recheck,omitempty"`
	// Spot is true if no full audit has had it.
	Spot bool `json:"spot,omitempty"`
	// WholeSet is true if the gap is about a whole set, including instances that may never have been listed. Its place is
	// then the set's own account and Region.
	WholeSet bool `json:"whole_set,omitempty"`
	// At has the gap's places. It is cleared once the gap has been divided among the teams.
	At []observed.Where `json:"-"`
}

// AuditRef identifies an audit that had a gap. Position is the earliest position that this audit can have.
type AuditRef struct {
	RunID      string    `json:"run_id"`
	Position   Position  `json:"position"`
	FinishedAt time.Time `json:"finished_at"`
}

// Locate sets the gap's places, accounts and Regions.
func (g *Gap) Locate(places []observed.Where) {
	g.At, g.Account, g.Region = places, "", ""
	if g.Accounts, g.Regions = AccountsAndRegions(places); len(g.Accounts) == 1 {
		g.Account = g.Accounts[0]
	}
	if len(g.Regions) == 1 {
		g.Region = g.Regions[0]
	}
}

func nextGaps(previous *State, examined Examined, found []*Gap) []*Gap {
	since := map[string]map[string]Position{} // by id, then by place
	inAudit, inFull := map[string]bool{}, map[string]bool{}
	// wider has the gaps of full audits, by id. A spot check that has the same gap keeps the full audit's filters on it,
	// so that a later spot check cannot close it.
	wider := map[string]*Gap{}
	for _, was := range previous.Gaps {
		if !was.Spot {
			wider[was.ID] = was
		}
		inAudit[was.ID], inFull[was.ID] = inAudit[was.ID] || !was.Recheck, inFull[was.ID] || !was.Spot
		if since[was.ID] == nil {
			since[was.ID] = map[string]Position{}
		}
		for n, place := range was.Covers {
			since[was.ID][place] = was.Since[n]
		}
	}
	var next []*Gap
	for _, found := range found {
		g, audit := *found, examined.Audit
		g.Seen, g.LastSeen, g.Filters, g.Recheck = true, audit.Day(), audit.Filters, audit.Recheck && !inAudit[g.ID]
		g.SeenBy = AuditRef{audit.RunID, previous.NextPosition(), audit.FinishedAt}
		g.Since, g.Spot = make([]Position, len(g.Covers)), audit.Spot && !inFull[g.ID]
		if was := wider[g.ID]; was != nil && audit.Spot && !audit.Recheck {
			g.Filters = was.Filters
		}
		for n, place := range g.Covers {
			if g.Since[n] = since[g.ID][place]; g.Since[n] == 0 {
				g.Since[n] = previous.NextPosition()
			}
			delete(since[g.ID], place)
		}
		next = append(next, &g)
	}
	return append(next, carriedGaps(previous, examined, since)...)
}

// carriedGaps returns the earlier gaps, reduced to the places in since that this audit did not try again.
func carriedGaps(previous *State, examined Examined, since map[string]map[string]Position) (carried []*Gap) {
	byID := map[string]*Gap{}
	for _, was := range previous.Gaps {
		isIncluded := func(place string) bool { return triedAgain(was, place, examined) }
		kept := slices.DeleteFunc(slices.Clone(was.Covers), func(place string) bool {
			return since[was.ID][place] == 0 || isIncluded(place) && !hasNewerResult(was, place, examined)
		})
		if len(kept) == 0 {
			continue
		}
		// A recheck has the same filters as its baseline, so it keeps OutOfScope as it was. For any other
		// audit, its own filters decide.
		outOfScope := (was.OutOfScope || !examined.Audit.Recheck) && !slices.ContainsFunc(kept, isIncluded)
		g := byID[was.ID]
		if g == nil {
			g = new(*was)
			g.Seen, g.Covers, g.OutOfScope = false, nil, outOfScope
			byID[g.ID], carried = g, append(carried, g)
		}
		if was.SeenBy.Position > g.SeenBy.Position {
			g.SeenBy = was.SeenBy
		}
		g.Covers = union(g.Covers, kept)
		g.OutOfScope = g.OutOfScope && outOfScope
		g.Recheck = g.Recheck && was.Recheck
		g.Filters = slices.DeleteFunc(slices.Clone(g.Filters), func(f string) bool {
			return !slices.Contains(was.Filters, f)
		})
	}
	for _, g := range carried {
		g.updatePlaces(since[g.ID])
	}
	return carried
}

// triedAgain reports whether the audit tried to examine a gap's place. If it did, the old gap closes there, because any
// new failure is a gap of this audit.
func triedAgain(g *Gap, place string, examined Examined) bool {
	narrower := func(filter string) bool { return !slices.Contains(g.Filters, filter) }
	hidesInstances := func(filter string) bool {
		flag, _, _ := strings.Cut(filter, " ")
		return narrower(filter) && slices.Contains([]string{"--accounts", "--ous", "--regions", "--exclude-accounts"}, flag)
	}
	seesLess := examined.Audit.Recheck && !g.Recheck || slices.ContainsFunc(examined.Audit.Filters, hidesInstances)
	if g.WholeSet && seesLess || examined.Audit.Spot && g.Check != "" && examined.SkipsCheck(g.Check) {
		return false
	}
	if at, ok := ParsePlace(place); ok && g.Of.Kind != "" && examined.Includes(StackKey{g.Of, at}) {
		return true
	}
	if examined.Audit.Recheck {
		return g.Recheck && g.Of.Kind == ""
	}
	// A spot check may have other --stacks than the audit that had the gap, or none.
	if examined.Audit.Spot && (g.Of.Kind == PlainStacks || g.Of.Kind == "" && !g.Spot) {
		return false
	}
	if g.Spot && !g.Recheck && g.Of.Kind == "" && !examined.Audit.Spot {
		return true // a workspace's full audit may have filters that its gates lack
	}
	return !slices.ContainsFunc(examined.Audit.Filters, narrower)
}

// hasNewerResult reports whether another audit recorded the gap while this one was running, and this one has
// not checked the place since.
func hasNewerResult(g *Gap, place string, examined Examined) bool {
	at, _ := ParsePlace(place)
	return g.SeenBy.Position.IsAtOrAfter(examined.Unplanned) && g.SeenBy.RunID != examined.Audit.RunID &&
		!examined.LookedAt(StackKey{g.Of, at}).After(g.SeenBy.FinishedAt)
}

// updatePlaces recomputes a carried gap's other fields from the places that are left in Covers.
func (g *Gap) updatePlaces(since map[string]Position) {
	g.Since = make([]Position, len(g.Covers))
	var places []observed.Where
	for n, place := range g.Covers {
		g.Since[n] = since[place]
		if at, ok := ParsePlace(place); ok && g.Of.Kind != "" {
			places = append(places, at)
		}
	}
	if len(places) > 0 {
		g.Count = len(places)
		g.Locate(places)
	}
}
