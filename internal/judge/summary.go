package judge

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/report"
)

func count(c report.InstanceCounts, i *report.Instance) report.InstanceCounts {
	c.Total++
	switch i.Status {
	case report.InSync:
		c.InSync++
		if i.Resources.Basis == report.BasisSampled {
			c.InSyncSampled++
		}
	case report.Drifted:
		c.Drifted++
	default:
		c.NotChecked++
	}
	return c
}

// Summarize derives every total and the verdict from the report's records.
func Summarize(r *report.Report) {
	r.Patterns = rules.Patterns(r)
	r.Summary = report.Summary{Filtered: report.FilterCounts{StackSets: r.Summary.Filtered.StackSets}}
	s, bySet := &r.Summary, map[string]report.InstanceCounts{}
	for n := range r.Instances {
		i := &r.Instances[n]
		s.Instances, bySet[i.StackSetID] = count(s.Instances, i), count(bySet[i.StackSetID], i)
		if i.Status != report.NotChecked && !i.CheckedAt.IsZero() && (s.OldestCheck.IsZero() || i.CheckedAt.Before(s.OldestCheck)) {
			s.OldestCheck = i.CheckedAt
		}
		s.Resources.Checked += i.Resources.Checked
		s.Resources.NotChecked += i.Resources.NotChecked
	}
	for n, set := range r.StackSets {
		r.StackSets[n].Instances = bySet[set.ID]
		s.Filtered.Instances += set.FilteredOut
	}
	s.Findings = report.FindingCounts{Total: len(r.Findings), Patterns: len(r.Patterns), Resolved: len(r.Resolved), Unverified: len(r.Unverified)}
	for n := range r.Findings {
		countFinding(&s.Findings, &r.Findings[n], &r.Run.Parameters)
	}
	s.Gaps.Total = len(r.Gaps)
	for _, g := range r.Gaps {
		if g.Blocking {
			s.Gaps.Blocking++
		} else if g.Decision != nil && g.Decision.Decision == "accept" && g.Decision.Status == report.DecisionActive {
			s.Gaps.Accepted++
		}
	}
	s.Coverage = report.CoverageFull
	if s.Gaps.Total > 0 || s.Instances.InSyncSampled > 0 {
		s.Coverage = report.CoverageLimited
	}
	s.Verdict, _ = Conclusion(*s)
}

func countFinding(c *report.FindingCounts, f *report.Finding, gate *report.Parameters) {
	switch f.Change {
	case report.ChangeNew:
		c.New++
	case report.ChangeChanged:
		c.Changed++
	case report.ChangePersisting:
		c.Persisting++
	}
	switch f.State {
	case report.StateAccepted:
		c.Accepted++
	case report.StateEquivalent:
		c.Equivalent++
	default:
		c.Open++
		switch f.Severity {
		case report.SeverityInfo:
			c.Info++
		case report.SeverityLow:
			c.Low++
		case report.SeverityMedium:
			c.Medium++
		default:
			c.High++
		}
		severe := gate.FailOn != "never" && f.Severity.Rank() >= report.Severity(strings.ToUpper(gate.FailOn)).Rank()
		if severe && (!gate.OnlyNew || f.Change != report.ChangePersisting || f.Lapsed) {
			c.Gating++
		}
	}
}

// The exit codes that a report can lead to.
const (
	ExitClean      = 0
	ExitFindings   = 3
	ExitIncomplete = 4
)

// Conclusion derives the verdict and the exit code. --fail-on and --only-new
// move only the exit code: the verdict is for the auditor. A rule withholds a
// pass by adding a gap, so that this stays arithmetic, the same in every edition.
func Conclusion(s report.Summary) (report.Verdict, int) {
	switch {
	case s.Gaps.Blocking > 0:
		return report.VerdictIncomplete, ExitIncomplete
	case s.Findings.Gating > 0:
		return report.VerdictFindings, ExitFindings
	case s.Findings.Open > s.Findings.Info:
		return report.VerdictFindings, ExitClean
	}
	return report.VerdictClean, ExitClean
}
