package judge

import (
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// placementKnown reports whether the set's targets can be compared with the organization's accounts. A self-managed set
// has no targets, and may deploy anywhere.
func (s *setJudge) placementKnown() bool {
	return s.description.PermissionModel == observed.ServiceManaged && s.description.TargetsFailure == nil &&
		s.found.Owner != "" && s.state.Directory.Known() && s.seen.Population.Whole
}

func (s *setJudge) hasTargets() bool { return s.placementKnown() && len(s.description.Targets) > 0 }

// targetOUs lists the set's target OUs that cover a place.
func (s *setJudge) targetOUs(at observed.Where) []observed.Unit {
	account, _ := s.state.Directory.Account(at.Account)
	return slices.DeleteFunc(s.state.Directory.Lineage(account.Parent), func(u observed.Unit) bool {
		return !slices.Contains(s.description.Targets[u.ID], at.Region)
	})
}

// examinePlacement finds targeted accounts that have no instance, and instances whose account is no longer targeted.
func (s *setJudge) examinePlacement(inScope []observed.Instance) {
	switch f := s.description.TargetsFailure; {
	case len(inScope) == 0 && f == nil || s.description.PermissionModel != observed.ServiceManaged:
	case f == nil && len(s.description.Targets) == 0, f != nil && f.Code == "ValidationError":
		// AWS may give either answer for a set that is not deployed automatically.
		s.gap(observed.Where{}, cause{
			kind: report.GapCoverageUncertain, key: "targets", remedy: advice.CheckPlacementByHand,
			detail: "AWS names no target OU for the StackSet, so accounts that lack an instance, or should not have one, are " +
				"not known.",
		})
	case f != nil:
		const what = "The target OUs could not be listed, so placement was not checked"
		s.gap(observed.Where{}, failed(report.GapUnreadable, what, f))
	}
	if s.seen.Description != nil && !s.record.ServiceManaged { // it may have been made again, and now has no targets
		for _, f := range s.tally.endings.bySubject[s.of] {
			if (f.Kind == report.KindMissingInstance || f.Kind == report.KindOrphanedInstance) && s.includes(f.Key()) {
				s.tally.endings.examined[f.ID] = history.Examination{Ending: history.NoLongerExpected}
			}
		}
	}
	if !s.placementKnown() {
		return
	}
	targeted, covered := s.state.Directory.Targeted(s.description.Targets, s.found.Owner), map[string]bool{}
	for _, region := range slices.Sorted(maps.Keys(targeted)) {
		for _, account := range targeted[region] {
			covered[account.ID] = true
			at := observed.Where{Account: account.ID, Region: region}
			if _, exists := s.seen.Population.Find(at); !exists && account.State == "ACTIVE" && s.filter.Includes(at) {
				s.addMissing(at)
			}
		}
	}
	for _, i := range inScope {
		f := report.Finding{Kind: report.KindOrphanedInstance, StackID: i.StackID, Expected: "an account under a target OU"}
		switch _, isMember := s.state.Directory.Account(i.Account); {
		case covered[i.Account]:
			s.endByListing(s.key(i.Where), history.Fixed, report.KindOrphanedInstance)
		case s.suspended(i):
		case !isMember:
			f.Actual = "left the organization"
			s.finding(i.Where, f)
		case s.hasTargets():
			f.Actual = "outside every target OU"
			s.finding(i.Where, f)
		}
	}
	for _, f := range s.tally.endings.bySubject[s.of] {
		at := f.Key().At
		_, exists := s.seen.Population.Find(at)
		known := s.hasTargets() || s.row.Outcome == report.SetNoInstances
		if f.Kind == report.KindMissingInstance && known && !exists && s.filter.Includes(at) {
			s.tally.endings.examined[f.ID] = history.Examination{Ending: history.NoLongerExpected} // unless it is found again
		}
	}
}

// addMissing reports a place under a target OU that has no instance, unless that is reported as a removal.
func (s *setJudge) addMissing(at observed.Where) {
	if s.removals[at] {
		return
	}
	f := report.Finding{
		Kind: report.KindMissingInstance, Expected: "an instance", Actual: "none",
		Note: "The account is under a target OU. An account filter on a deployment may have left it out on purpose.",
	}
	joinedSince := func(u observed.Unit) bool {
		return s.was.FirstSeen > 0 && s.previous.JoinedAt(at.Account, u.ID) > s.was.FirstSeen
	}
	_, hadInstance := s.was.Stacks.Get(at)
	if s.description.AutoDeployment && !hadInstance && slices.ContainsFunc(s.targetOUs(at), joinedSince) {
		f.RuleSeverity = report.SeverityMedium
		f.Note = "The account has joined a target OU since an earlier audit, and automatic deployment is on, but it never " +
			"got the stack."
	}
	s.finding(at, f)
}
