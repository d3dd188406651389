package decision

import (
	"slices"

	"github.com/driftaudit/driftaudit/report"
)

// AsFinding gives a finding of an earlier audit, as it was last seen.
func AsFinding(f *report.EarlierFinding) *report.Finding {
	return &report.Finding{
		ID: f.ID, PatternID: f.PatternID, Kind: f.Kind, State: f.State, Severity: f.Severity, StackSetID: f.StackSetID, StackSet: f.StackSet, StackName: f.StackName,
		Account: f.Account, Region: f.Region, NestedPath: f.NestedPath, LogicalID: f.LogicalID, PhysicalID: f.PhysicalID, ResourceType: f.ResourceType,
		Path: f.Path, DifferenceType: f.DifferenceType, Expected: f.Expected, Actual: f.Actual, Document: f.Document, Redacted: f.Redacted,
		AssignedTo: f.AssignedTo, Owner: f.Owner, FirstSeen: f.FirstSeen, Returned: f.Returned, Due: f.Due, Overdue: f.Overdue, Decision: f.Decision,
	}
}

// unverified holds what r carries on from its baseline against today's decisions, so
// that an acceptance which has ended is no pass there either. None of it is counted.
func (j *ruling) unverified(m *matcher, r *report.Report) {
	uncounted := *j
	uncounted.tallies = make([]tally, len(j.tallies))
	for n := range r.Unverified {
		earlier := &r.Unverified[n]
		f := AsFinding(earlier)
		if f.Decision = nil; f.State == report.StateAccepted {
			f.State = report.StateOpen
		}
		uncounted.finding(m, f)
		earlier.State, earlier.Decision = f.State, f.Decision
	}
	r.UnverifiedGaps = slices.Clone(r.UnverifiedGaps)
	for n := range r.UnverifiedGaps {
		if g := &r.UnverifiedGaps[n]; len(g.Covers) > 0 && CanAnswer(g.Kind) { // with no Covers it cannot block, or the first edition wrote it
			g.Blocking, g.Decision = true, nil
			uncounted.gap(m, g)
		}
	}
	for n, t := range uncounted.tallies {
		j.tallies[n].unverified = t.findings+t.gaps+t.valueChanged > 0
	}
}
