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
		if i.OpenFindings > 0 {
			c.InSyncWithOpenFindings++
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
	r.Summary = report.Summary{Filtered: report.FilterCounts{StackSets: r.Summary.Filtered.StackSets}, Recheck: r.Summary.Recheck}
	r.Owners = ownerTotals(r)
	s, bySet, open := &r.Summary, map[string]report.InstanceCounts{}, map[[4]string]int{}
	for _, f := range r.Findings {
		if f.State == report.StateOpen {
			open[[4]string{f.StackSetID, f.StackName, f.Account, f.Region}]++
		}
	}
	add := func(i *report.Instance) {
		if i.Status != report.NotChecked && !i.CheckedAt.IsZero() && (s.OldestCheck.IsZero() || i.CheckedAt.Before(s.OldestCheck)) {
			s.OldestCheck = i.CheckedAt
		}
		s.Resources.Checked += i.Resources.Checked
		s.Resources.NotChecked += i.Resources.NotChecked
	}
	for n := range r.Instances {
		i := &r.Instances[n]
		i.OpenFindings = open[[4]string{i.StackSetID, "", i.Account, i.Region}]
		s.Instances, bySet[i.StackSetID] = count(s.Instances, i), count(bySet[i.StackSetID], i)
		add(i)
	}
	for n := range r.Stacks {
		stack := &r.Stacks[n]
		stack.OpenFindings = open[[4]string{"", stack.Name, stack.Account, stack.Region}]
		i := &report.Instance{Status: stack.Status, CheckedAt: stack.CheckedAt, Resources: stack.Resources, OpenFindings: stack.OpenFindings}
		s.Stacks = count(s.Stacks, i)
		add(i)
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
	countUnverified(r)
	s.Coverage = report.CoverageFull
	if r.Run.Partial || s.Gaps.Total > 0 || s.Instances.InSyncSampled > 0 {
		s.Coverage = report.CoverageLimited
	}
	s.Verdict, _ = Conclusion(*s)
}

func isUnverifiedOpen(f *report.EarlierFinding) bool {
	return f.State == report.StateOpen && f.Severity != report.SeverityInfo
}

func countUnverified(r *report.Report) {
	for n := range r.Unverified {
		if isUnverifiedOpen(&r.Unverified[n]) {
			r.Summary.Findings.UnverifiedOpen++
		}
	}
	for _, g := range r.UnverifiedGaps {
		if g.Blocking {
			r.Summary.Gaps.UnverifiedBlocking++
		}
	}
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
		if f.Overdue {
			c.Overdue++
		}
		if f.Returned {
			c.Returned++
		}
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
	case s.Recheck != nil:
		return recheckConclusion(s)
	case s.Gaps.Blocking > 0:
		return report.VerdictIncomplete, ExitIncomplete
	case s.Findings.Gating > 0:
		return report.VerdictFindings, ExitFindings
	case s.Findings.Open > s.Findings.Info:
		return report.VerdictFindings, ExitClean
	}
	return report.VerdictClean, ExitClean
}

// recheckConclusion gives a verdict on all that is carried on too, and an exit code on what was chosen alone.
func recheckConclusion(s report.Summary) (verdict report.Verdict, exit int) {
	switch {
	case s.Recheck.Unverified > 0:
		exit = ExitIncomplete
	case s.Recheck.Open > 0:
		exit = ExitFindings
	}
	switch {
	case exit == ExitIncomplete || s.Gaps.Blocking+s.Gaps.UnverifiedBlocking > 0:
		return report.VerdictIncomplete, exit
	case s.Findings.Open-s.Findings.Info+s.Findings.UnverifiedOpen > 0:
		return report.VerdictFindings, exit
	}
	return report.VerdictClean, exit
}
