package judge

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// This file compares the sets and their instances with the history. Something counts as gone only if this audit
// searched for it, and as new only if an earlier audit did.

// absence is the new presence of a set or a stack that is gone. If it has no explanation, the removal is a finding.
type absence struct {
	presence    history.Presence
	explanation string
}

// recordRemoval records that a set or a stack is gone, and returns its new presence. An unexplained removal is a
// finding in every audit, until the set or stack is back or the removal has been accepted.
func (g *group) recordRemoval(
	what report.PopulationSubject, key history.StackKey, was history.Presence, why absence, f report.Finding,
) history.Presence {
	ending := history.NoLongerExpected
	if g.removalIsAccepted(key, f.Kind) {
		why = absence{history.Retired, "Its removal was accepted, so it is no longer expected."}
		ending = history.RemovalAccepted
	}
	if was == history.Present {
		g.tally.changes.add(what, report.Removed, key, why.explanation)
	}
	if why.explanation != "" {
		g.endByListing(key, ending, f.Kind)
		return why.presence
	}
	f.Actual, g.removals[key.At] = "none", true
	g.finding(key.Place(), f)
	return why.presence
}

func (a *audit) removalIsAccepted(key history.StackKey, kind report.FindingKind) bool {
	return slices.ContainsFunc(a.previous.FindingsOn(key), func(f *history.Finding) bool {
		return f.Kind == kind && a.acceptedByName(f)
	})
}

// acceptedByName reports whether the baseline accepted a finding by name, and that is still in force.
func (a *audit) acceptedByName(f *history.Finding) bool {
	return f.AcceptedByName && a.earlier.StillAccepts(f, a.inputs.AsOf)
}

// stackLeftBehind returns the removal finding for f's stack, when its instance was made again with a new stack.
func stackLeftBehind(f *history.Finding, setID string) report.Finding {
	return report.Finding{
		Kind: report.KindInstanceRemoved, StackSetID: setID, StackSet: f.StackSet, Account: f.Account, Region: f.Region,
		Expected: "the stack " + f.RootStack, Actual: advice.AnotherStack,
		Note: "The instance was made again with a new stack. Its earlier stack had findings, and was not seen to be deleted.",
	}
}

func (g *group) recordStackRemoval(what report.PopulationSubject, at observed.Where, why absence, f report.Finding) {
	record, _ := g.was.Stacks.Get(at)
	record.Presence = g.recordRemoval(what, g.key(at), record.Presence, why, f)
	g.remember(record, &evidence{Where: at})
}

func (g *group) compareTemplates(what report.PopulationSubject, at observed.Where, was, is string) {
	if was != "" && is != "" && was != is {
		g.tally.changes.add(what, report.TemplateChanged, g.key(at), "")
	}
}

// compareWithHistory finds what was added to the set, and what was removed from it.
func (s *setJudge) compareWithHistory(inScope []observed.Instance) {
	r, whole := s.record, history.StackKey{Of: s.of}
	r.ID, r.ServiceManaged = s.found.ID, s.row.PermissionModel == observed.ServiceManaged
	r.Row, r.Unlisted = s.row, s.row.Outcome == report.SetNotAudited || s.row.FilteredOut > 0 || s.row.ListedInPart
	if !s.isLater(s.was.ListedAt, cmp.Or(s.listedAt, s.searchedAt)) {
		if r.Presence = history.Present; s.seen.Description != nil {
			r.ListedAt, r.Description = cmp.Or(s.listedAt, s.searchedAt), s.description
			r.TemplateDigest, r.OwnerTag = s.row.TemplateDigest, s.row.Owner
		}
	}
	var earlierFilters []*observed.Filter
	for _, reach := range s.previous.Reaches {
		if reach.ListedSet(r) {
			earlierFilters = append(earlierFilters, observed.NewFilter(reach.Scope, s.state.Directory))
		}
	}
	isNew := s.was.FirstSeen == 0 && (len(earlierFilters) > 0 || s.isNewAccount(s.of.Owner))
	if isNew || s.was.Presence != r.Presence {
		s.tally.changes.add(report.SubjectStackSet, report.Added, whole, "")
	}
	s.compareTemplates(report.SubjectStackSet, observed.Where{}, s.was.TemplateDigest, s.row.TemplateDigest)
	s.endByListing(whole, history.Fixed, report.KindStackSetRemoved)
	for _, i := range inScope {
		was, known := s.was.Stacks.Get(i.Where)
		includesInstance := func(f *observed.Filter) bool { return f.Includes(i.Where) }
		wasLookedFor := s.isNewAccount(i.Account) || slices.ContainsFunc(earlierFilters, includesInstance)
		isBack := was.Presence != history.Present && !s.wentLater(s.key(i.Where), s.listedAt)
		if wasLookedFor && !known || isBack {
			s.tally.changes.add(report.SubjectInstance, report.Added, s.key(i.Where), "")
		}
		s.endByListing(s.key(i.Where), history.Fixed, report.KindMissingInstance, report.KindInstanceRemoved)
	}
	// Unless the listing is complete, an instance that is not in it may still exist.
	if s.seen.Population.Whole && (s.detection == nil || s.row.TiesOut) {
		for _, at := range s.was.Stacks.Expected() {
			_, judged := r.Stacks.Get(at)
			_, exists := s.seen.Population.Find(at)
			if !exists && !judged && s.filter.Includes(at) && !s.mayHaveAppeared(at) {
				s.recordInstanceRemoval(at)
			}
		}
	}
}

func (s *setJudge) recordInstanceRemoval(at observed.Where) {
	was, _ := s.was.Stacks.Get(at)
	earlier := s.previous.FindingsOn(s.key(at))
	reported := slices.ContainsFunc(earlier, func(f *history.Finding) bool { return f.Kind == report.KindInstanceRemoved })
	if s.record.ServiceManaged && !s.hasTargets() && was.Presence == history.Missing && !reported {
		return // the earlier explanation for its absence may still be true
	}
	why := absence{history.Missing, s.whyInactive(at.Account)}
	note := "An earlier audit saw an instance here. Its account is still active, and nothing shows that the StackSet " +
		"no longer targets it."
	if why.explanation == "" && s.hasTargets() && len(s.targetOUs(at)) == 0 {
		note = "The StackSet no longer targets the account there, but the stack had findings, and may have been retained."
		if !slices.ContainsFunc(earlier, outlastsInstance) {
			why.explanation = "The StackSet no longer targets the account there."
		}
	}
	s.recordStackRemoval(report.SubjectInstance, at, why, report.Finding{
		Kind: report.KindInstanceRemoved, Expected: "an instance", Note: note,
	})
}

// outlastsInstance reports whether a finding still matters if its stack is taken out of the set and retained.
func outlastsInstance(f *history.Finding) bool {
	_, inStack := partOf(&f.Finding)
	return inStack && canFailAudit(f)
}

// examineAbsentSets accounts for the sets in scope that the history expects and no search found.
func (a *audit) examineAbsentSets(t *tally) {
	for _, set := range a.previous.Groups {
		key := history.StackKey{Of: set.Subject}
		seenSince := a.isUnplanned(set.FirstSeen) || set.Presence == history.Present && a.isLater(set.ListedAt, a.searchedAt)
		expected := set.Kind == history.StackSet && set.Presence.Expected() && !seenSince
		if !expected || t.groups[set.Subject] != nil || !a.includes(key) {
			continue
		}
		if a.setIsGone(set) || a.accountIsGone(set.Owner) {
			a.recordSetRemoval(set, t)
		} else {
			a.expectStack(key, t.gaps)
		}
	}
}

func (a *audit) recordSetRemoval(set *history.Group, t *tally) {
	all, key := set.Stacks.Expected(), history.StackKey{Of: set.Subject}
	active := slices.DeleteFunc(slices.Clone(all), func(at observed.Where) bool { return a.whyInactive(at.Account) != "" })
	why := absence{presence: history.Missing}
	switch {
	case slices.ContainsFunc(active, a.scope.filter.Includes), set.Unlisted && !a.scope.flags.NamesInstances():
	case len(active) > 0 || set.Unlisted:
		return // all its instances may have been outside this audit's filters
	case len(all) > 0:
		why.explanation = "None of its instances was in an account that is still active."
	case len(a.previous.FindingsOn(key)) == 0:
		why = absence{history.Retired, "It had no instance."}
	}
	note := "Earlier audits saw the StackSet, and " + phrase.Count(len(active), "instance") +
		" of it in accounts that are still active. Stacks that were retained are audited only with --stacks."
	if a.accountIsGone(set.Owner) {
		note = "The account that held the StackSet has left the organization or was closed. " + note
	}
	g := a.newGroup(set.Subject, set.ID, t)
	f := report.Finding{Kind: report.KindStackSetRemoved, Expected: "a StackSet", Note: note}
	g.record.Presence = g.recordRemoval(report.SubjectStackSet, key, set.Presence, why, f)
	if !a.isLater(set.ListedAt, a.searchedAt) {
		g.record.ListedAt = a.searchedAt
	}
	if g.record.Presence == history.Retired {
		for _, at := range all {
			g.record.Stacks.Set(at, history.Stack{Presence: history.Retired})
		}
	}
}
