package judge

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// This file adds the gaps for parts that only the history expects, and checks the conditions that every pass needs.

// requireOmittedFlags adds a blocking gap if earlier audits had --role-name or --stacks, and this one does not.
func (a *audit) requireOmittedFlags(gaps *gapList) {
	if a.omitsRole() {
		gaps.addToAudit("", "", cause{
			kind: report.GapNotExamined, key: "role", remedy: advice.GiveRole,
			detail: "An earlier audit had --role-name, and this one does not. So it left out other accounts' own StackSets, " +
				"and the nested stacks, templates, parameters and live checks that were examined before.",
		})
	}
	if a.omitsStacks() {
		gaps.addToAudit("", "", cause{
			kind: report.GapNotExamined, key: "stacks", remedy: advice.GiveStacks,
			detail: "An earlier audit examined plain stacks, and this one has no --stacks.",
		})
	}
}

func (a *audit) omitsRole() bool {
	return a.previous.UsedRole && !a.hasRole() && a.state.Run.Scope.Recheck == nil
}

func (a *audit) omitsStacks() bool {
	flags := a.scope.flags
	lacksFlag := len(flags.Stacks) == 0 && a.scope.includesPlainStacks()
	onPurpose := a.state.Run.Scope.Recheck != nil || slices.Contains(flags.ExcludeStacks, "*")
	hadStacks := func(r history.SearchedScope) bool { return len(r.Scope.Stacks) > 0 }
	return lacksFlag && !onPurpose && slices.ContainsFunc(a.previous.Reaches, hadStacks)
}

// expectStack adds a blocking gap for a set or a stack that the history expects, and that this audit neither
// examined nor saw to be gone.
func (a *audit) expectStack(key history.StackKey, gaps *gapList) {
	what := "An earlier audit found this StackSet, and this one could not search where it lives."
	if key.Of.Kind == history.PlainStacks {
		what = "An earlier audit found this stack, and this one did not list it: check --stacks and the Region."
	}
	a.expect(key, cause{kind: report.GapNotExamined, key: "search", detail: what}, gaps)
}

// expect adds a gap for a part in scope that has no record, unless another gap already blocks for it.
func (a *audit) expect(key history.StackKey, c cause, gaps *gapList) {
	if a.includes(key) && !a.explained(key, gaps) {
		gaps.add(a.origin(key.Of, a.previous.Group(key.Of).ID), key.Place(), c)
		if key.At == (observed.Where{}) {
			gaps.setWholeSet(key.Of, c)
		}
	}
}

// explained reports whether another failure already explains a missing record: one in the stack, in its set, or
// in the search for either.
func (a *audit) explained(key history.StackKey, gaps *gapList) bool {
	failedIn := func(account, region string) bool {
		return gaps.failedAt[history.StackKey{At: observed.Where{Account: account}}] ||
			gaps.failedAt[history.StackKey{At: observed.Where{Account: account, Region: region}}]
	}
	if len(gaps.unfinished) > 0 || a.omitsRole() || gaps.failedWith(history.Subject{}, report.GapOrganizationUnreadable) {
		return true
	}
	failedInAccount := key.At.Account != "" && failedIn(key.At.Account, key.At.Region)
	if gaps.failedAt[key] || gaps.failedAt[history.StackKey{Of: key.Of}] || failedInAccount {
		return true
	}
	if key.Of.Kind == history.PlainStacks {
		return a.omitsStacks()
	}
	_, found := a.scope.isFound[key.Of]
	if found {
		return false
	}
	failedAsDelegate := a.previous.Group(key.Of).ServiceManaged && failedIn(a.caller().Account, key.Of.Region)
	return gaps.failedWith(key.Of, report.GapNotExamined) || failedIn(key.Of.Owner, key.Of.Region) || failedAsDelegate
}

// accountForEarlierFindings handles each earlier finding that was neither found again nor examined. Such a finding ends
// only if its stack or its account is gone. Otherwise it stays, and its part has failed unless it was skipped.
func (a *audit) accountForEarlierFindings(t *tally) {
	reported := map[history.StackKey]bool{}
	for _, f := range a.previous.Live() {
		if _, examined := t.endings.examined[f.ID]; examined || t.findings.ids[f.ID] > 0 {
			continue
		}
		presence, seenNow := a.presence(f.Key(), t)
		if t.endings.leftBehind[f.ID] {
			if presence = history.Missing; a.removalIsAccepted(f.Key(), report.KindInstanceRemoved) {
				presence = history.Retired
			}
		}
		if end, ended := a.endWithStack(f, presence, seenNow, t.endings); ended {
			t.endings.examined[f.ID] = end
			continue
		}
		if t.endings.leftBehind[f.ID] && presence == history.Missing && !reported[f.Key()] {
			reported[f.Key()] = true
			t.findings.add(f.Of, stackLeftBehind(f, t.groups[f.Of].ID))
		}
		skipped := f.Check != "" && a.state.Run.Scope.SkipsCheck(f.Check) || a.whyInactive(f.Account) != ""
		c := cause{
			kind: report.GapNotExamined, logicalID: join(f.NestedPath, f.LogicalID), check: f.Check,
			detail: "An earlier audit had a finding here, and this one has no result for it.",
		}
		removed := presence == history.Missing || presence == history.Retired
		switch {
		case skipped || a.isUnplanned(f.Opened) || !canFailAudit(f) || removed:
		case f.Of.Kind != history.ControlTower:
			a.expect(f.Key(), c, t.gaps)
		case a.state.Tower != nil && len(a.state.Tower.Failures) == 0 && a.inScope(f):
			t.gaps.addToAudit(f.Account, f.Region, c)
		}
	}
}

// presence returns whether a stack and its set exist. seenNow is true if that comes from this audit, and false if
// it comes from the history.
func (a *audit) presence(key history.StackKey, t *tally) (_ history.Presence, seenNow bool) {
	was, _ := a.previous.Group(key.Of).Stacks.Get(key.At)
	now := t.groups[key.Of]
	if now == nil {
		return cmp.Or(was.Presence, a.previous.Group(key.Of).Presence), false
	}
	if stack, seen := now.Stacks.Get(key.At); seen {
		return stack.Presence, true
	}
	return cmp.Or(was.Presence, now.Presence), now.Presence != history.Present
}

func (a *audit) endWithStack(
	f *history.Finding, presence history.Presence, seenNow bool, e *endings,
) (history.Examination, bool) {
	_, inStack := partOf(&f.Finding)
	elsewhere, examinedElsewhere := e.elsewhere[f.ID]
	searched, listed := a.lookUpStack(f.RootStack, f.Key().At)
	var ending history.Ending
	switch {
	case f.Of.Kind == history.ControlTower, f.Kind == report.KindStackSetRemoved:
	case a.accountIsGone(f.Account) && a.includes(f.Key()) && (f.Kind != report.KindOrphanedInstance || seenNow):
		ending = history.AccountGone
	case presence == history.Present:
	case inStack && examinedElsewhere:
		return elsewhere, true
	case inStack && (a.state.DeletedStacks[f.Root()] || f.RootStack != "" && searched && !listed):
		ending = history.StackDeleted
	case presence == history.Retired && !a.earlier.Objected(f):
		ending = history.RemovalAccepted
	case seenNow && !outlastsInstance(f):
		ending = history.NoLongerExpected
	}
	return history.Examination{Ending: ending}, ending != ""
}

// checkPassConditions adds the gaps that keep a run from passing even if no part failed: for example, it is unfinished,
// a filter matched nothing, or no stack was checked.
func (a *audit) checkPassConditions(t *tally) {
	gaps, r, end := t.gaps, t.report, cmp.Or(a.state.End, &observed.End{})
	if len(gaps.unfinished) == 0 && len(a.state.Sessions) > 1 && end.Reason != observed.Completed {
		gaps.unfinished = append(gaps.unfinished, "the search for what is new since the run was stopped")
	}
	require := func(proved bool, kind report.GapKind, detail string) {
		if !proved {
			gaps.addToAudit("", "", cause{kind: kind, detail: detail})
		}
	}
	// A scope may be empty because all that was in it has gone. Each removal is then a finding until it is accepted.
	empty := len(r.StackSets)+len(r.Stacks) == 0
	wasInScope := func(g *history.Group) bool {
		kindIsAudited := g.Kind == history.StackSet || len(a.scope.flags.Stacks) > 0
		return kindIsAudited && a.flagsInclude(history.StackKey{Of: g.Subject})
	}
	emptied := empty && slices.ContainsFunc(a.previous.Groups, wasInScope)
	if len(gaps.unfinished) > 0 {
		gaps.closeUnfinished(end.Detail)
	} else {
		require(!empty || emptied || r.Run.Partial, report.GapNoStackSets,
			"No StackSet was found in scope, so nothing was audited.")
	}
	if a.state.Plan != nil {
		unmatched := a.state.UnmatchedFilter(a.previous.Names(), a.scope.hasInstance)
		require(unmatched == "", report.GapFilterUnmatched, "The scope is not the one that was asked for: "+unmatched+".")
		require(a.state.LastAt.Sub(a.searchedAt) <= observed.MaxAge, report.GapSearchTooOld,
			"The accounts and StackSets were listed more than 24 hours before the audit ended, so newer ones may be missing.")
	}
	hasInstances := func(s report.StackSet) bool { return s.Outcome != report.SetNoInstances }
	nothingToCheck := !empty && len(r.Stacks) == 0 && !slices.ContainsFunc(r.StackSets, hasInstances)
	// A set whose account has gone is only out of reach, and its stacks may still be in other accounts.
	outOfReach := func(g *history.Group) bool { return wasInScope(g) && a.accountIsGone(g.Owner) }
	sawItGone := emptied && len(gaps.failedAt)+len(gaps.unfinished) == 0 && !gaps.has(report.GapRegionDenied) &&
		!slices.ContainsFunc(a.previous.Groups, outOfReach)
	require(t.checked || nothingToCheck || sawItGone || r.Run.Partial, report.GapNothingChecked,
		"Not one stack was checked, so the audit says nothing about drift.")
}
