package judge

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// CurrentReport returns a report of the whole history, judged by today's decisions, policy and date. It covers
// everything in the history, whatever the scope of the latest audit was. It modifies the state. Until Advise is called,
// the report's findings and stacks are unsorted and it has no advice.
func CurrentReport(state *history.State, inputs Inputs) *report.Report {
	return reportFromHistory(state, inputs, listStacks)
}

// Decide changes the state as CurrentReport does. It is quicker, since it lists no stacks and gives no verdict.
func Decide(state *history.State, inputs Inputs) {
	reportFromHistory(state, inputs, func(*report.Report, *history.State) {})
}

func reportFromHistory(
	state *history.State, inputs Inputs, addStacks func(*report.Report, *history.State),
) *report.Report {
	full := cmp.Or(state.Full, &history.FullAudit{Run: state.Run, Skipped: []report.Skip{report.SkipNoFullAudit}})
	r := &report.Report{SchemaVersion: report.SchemaVersion, Run: full.Run}
	r.Run.AsOf, r.Run.Partial, r.Run.Parameters.FailOn, r.Run.Parameters.OnlyNew = inputs.AsOf, false, "low", false
	for _, account := range state.Accounts {
		r.Accounts = append(r.Accounts, account.Account)
	}
	addStacks(r, state)

	fullDay := history.Audit{FinishedAt: full.Run.FinishedAt}.Day()
	for _, f := range state.Findings {
		if f.Before = new(*f); f.EndedOn >= fullDay {
			f.Before.Ending = "" // so that it is listed as resolved
		}
		f.Seen, f.OutOfScope = f.Ending == "" && !f.Missed && f.LastSeen >= fullDay, false
	}
	if state.Full != nil && !state.Run.Full {
		// Use the full audit's non-blocking gaps. Also drop the gaps of a spot check that had nothing to check or whose
		// filter matched nothing, because they do not affect the full audit.
		needless := func(g *history.Gap) bool {
			return g.Outcome != report.Failed || !g.Kind.Acceptable() && g.Spot
		}
		state.Gaps = slices.DeleteFunc(state.Gaps, needless)
		for _, g := range full.NonBlockingGaps {
			state.Gaps = append(state.Gaps, new(*g))
		}
	}
	for _, g := range state.Gaps {
		g.OutOfScope = false
	}

	decide(r, state, inputs)
	// This report is the trend's last point, so on the day of the audit it stands for that audit.
	r.History = slices.DeleteFunc(slices.Clone(r.History), func(row report.HistoryRow) bool {
		return row.RunID == r.Run.ID && row.AsOf == r.Run.AsOf
	})
	Summarize(r)
	r.Summary.Skipped = full.Skipped
	scope, _ := SettingsOf(full.Run.Parameters)
	if state.Full != nil && inputs.Workspace != nil && !inputs.Workspace.isCoveredBy(scope) {
		r.Summary.Skipped = append(slices.Clip(full.Skipped), report.SkipNoFullAudit) // the settings have changed since
	}
	r.Summary.Verdict, _ = Conclusion(r.Summary)
	return r
}

// Advise sorts a report from CurrentReport and adds the advice, which takes about as long again. If onlyID is set,
// it only adds the advice for that finding.
func Advise(r *report.Report, state *history.State, onlyID string) {
	if onlyID != "" {
		advice.ApplyTo(r, state.Descriptions(), onlyID)
		return
	}
	slices.SortFunc(r.Instances, func(a, b report.Instance) int {
		return slices.Compare([]string{a.StackSet, a.StackSetID, a.Account, a.Region},
			[]string{b.StackSet, b.StackSetID, b.Account, b.Region})
	})
	slices.SortFunc(r.Stacks, func(a, b report.Stack) int {
		return slices.Compare([]string{a.Name, a.Account, a.Region}, []string{b.Name, b.Account, b.Region})
	})
	advice.Apply(r, state.Descriptions())
	slices.SortFunc(r.Findings, worstFirst)
	r.Patterns = rules.Patterns(r)
}

// listStacks adds each set and stack to the report, with its result from the last audit that included it. A stack
// that was last seen before the last full audit does not count as in sync.
func listStacks(r *report.Report, state *history.State) {
	ids := map[history.StackKey]string{}
	for _, f := range state.Live() {
		if !f.Missed {
			ids[f.Key()] = cmp.Or(ids[f.Key()], f.RootStackID)
		}
	}
	total := 0
	for _, g := range state.Groups {
		total += len(g.Stacks)
	}
	r.Instances = make([]report.Instance, 0, total)
	for _, g := range state.Groups {
		if g.Kind == history.StackSet && g.Presence == history.Present {
			set := g.Row
			set.ID, set.Name, set.OwningAccount, set.AdminRegion = g.ID, g.Name, g.Owner, g.Region
			set.FilteredOut, set.ListedInPart = 0, g.Unlisted && state.Full == nil
			r.StackSets = append(r.StackSets, set)
		}
		for at, record := range g.Stacks {
			s := record.Value()
			if s.Status == report.InSync && state.Full != nil && s.ListedAt.Before(state.Full.Run.StartedAt) {
				s.Status, s.Reason = report.NotChecked, report.GapNotExamined
				s.Resources = report.ResourceCounts{Basis: report.BasisNone}
			}
			switch {
			case g.Presence != history.Present || s.Presence != history.Present || s.Status == "":
			case g.Kind == history.StackSet:
				r.Instances = append(r.Instances, report.Instance{
					StackSetID: g.ID, StackSet: g.Name, Account: at.Account, Region: at.Region,
					StackID: ids[history.StackKey{Of: g.Subject, At: at}], Status: s.Status, Reason: s.Reason, Resources: s.Resources,
				})
			default:
				r.Stacks = append(r.Stacks, report.Stack{
					Account: at.Account, Region: at.Region, Name: observed.Unmask(g.Name, at), StackID: s.ID,
					Owner: s.OwnerTag, Status: s.Status, Reason: s.Reason, Resources: s.Resources,
				})
			}
		}
	}
}
