package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/report"
)

// markTime gives each finding its age and deadline, and the report its history.
func (j *judge) markTime() {
	b := cmp.Or(j.inputs.Baseline, &Baseline{})
	j.out.History = b.History
	for n := range j.out.Findings {
		f := &j.out.Findings[n]
		f.AgeDays = ageInDays(f.FirstSeen, j.inputs.AsOf)
		if was := j.was[f.ID]; was != nil {
			f.Returned = was.Returned
		} else {
			_, f.Returned = slices.BinarySearch(b.Fixed, f.ID)
		}
		f.Due, f.Overdue = j.deadline(f)
	}
	for n := range j.out.Unverified {
		f := &j.out.Unverified[n]
		f.Due, f.Overdue = j.deadline(decision.AsFinding(f))
	}
}

func (j *judge) deadline(f *report.Finding) (due string, overdue bool) {
	if f.State != report.StateOpen {
		return "", false
	}
	if days, ok := cmp.Or(j.inputs.Policy, &decision.Policy{}).DueDays[f.Severity]; ok {
		due = decision.DaysAfter(f.FirstSeen.UTC().Format(time.DateOnly), days)
	}
	// A team's own date may bring the policy's forward, and never puts it off.
	if d := f.Decision; d != nil && d.Decision != decision.Accept && d.Expires != "" && d.Status != report.DecisionValueChanged {
		due = min(cmp.Or(due, d.Expires), d.Expires)
	}
	return due, due != "" && due < j.inputs.AsOf
}

func ageInDays(firstSeen time.Time, asOf string) int {
	const day = 24 * time.Hour
	today, _ := time.Parse(time.DateOnly, asOf) // a dry run has no date, and so no ages
	return max(int(today.Sub(firstSeen.Truncate(day))/day), 0)
}

// filtersOf gives the flags that choose a part of the organization. Those that only leave something out do not count.
func filtersOf(p *report.Parameters) string {
	var flags []string
	add := func(flag string, values []string) {
		if len(values) > 0 {
			flags = append(flags, flag+" "+strings.Join(slices.Sorted(slices.Values(values)), ","))
		}
	}
	add("--stack-sets", p.StackSets)
	add("--accounts", p.Accounts)
	add("--ous", p.OUs)
	add("--regions", p.Regions)
	return strings.Join(flags, " ")
}

// isFull keeps a recheck, or a look at one account, from passing for a fall in
// the trend. A filtered audit counts where those before it had the same filters.
func isFull(run *report.Run, b *Baseline) bool {
	filters := filtersOf(&run.Parameters)
	return !run.Partial && (filters == "" || b == nil || len(b.History) == 0 || filters == b.Filters || filters == b.History[len(b.History)-1].Filters)
}

// historyAfter gives the history that a later audit inherits from a report.
func historyAfter(r *report.Report, findings []report.EarlierFinding) []report.HistoryRow {
	released := r.Run.RulesVersion == 1
	if !r.Run.Full && !released {
		return r.History
	}
	s := r.Summary
	row := report.HistoryRow{
		RunID: r.Run.ID, AsOf: r.Run.AsOf, Verdict: s.Verdict, FindingCounts: s.Findings, BlockingGaps: s.Gaps.Blocking,
		Checked: s.Instances.InSync + s.Instances.Drifted + s.Stacks.InSync + s.Stacks.Drifted, NotChecked: s.Instances.NotChecked + s.Stacks.NotChecked,
		Filters: filtersOf(&r.Run.Parameters), Owners: r.Owners,
	}
	if released { // it knew nothing of teams or ages
		assigned := &report.Report{Findings: slices.Clone(r.Findings), Unverified: findings[len(r.Findings):]}
		for n, f := range findings[:len(r.Findings)] {
			assigned.Findings[n].AssignedTo, assigned.Findings[n].AgeDays = f.AssignedTo, ageInDays(f.FirstSeen, r.Run.AsOf)
		}
		countUnverified(assigned)
		row.Owners, row.UnverifiedOpen = ownerTotals(assigned), assigned.Summary.Findings.UnverifiedOpen
	}
	return append(slices.Clone(r.History), row)
}

// fixedAfter gives the ids of the findings that a report, or an audit before it, saw fixed.
func fixedAfter(r *report.Report, before []string) []string {
	ids := slices.Clone(before)
	for _, f := range r.Resolved {
		if f.Reason == report.ResolvedFixed {
			ids = append(ids, f.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
