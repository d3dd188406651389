package judge

import (
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// placementKnown reports whether the set's targets can be held against the
// organization. A self-managed set has none, and may deploy anywhere.
func (s *setJudge) placementKnown() bool {
	return s.description.PermissionModel == observed.ServiceManaged && s.description.TargetsFailure == nil && s.found.Owner != "" &&
		s.state.Directory.Known() && s.seen.Population.Whole
}

// placement finds accounts that lack an instance, and instances that lack an account.
// gone has the instances that are reported as removed already.
func (s *setJudge) placement(inScope []observed.Instance, gone map[observed.Where]bool) {
	switch f := s.description.TargetsFailure; {
	case len(inScope) == 0 || s.description.PermissionModel != observed.ServiceManaged:
	case f == nil && len(s.description.Targets) == 0, f != nil && f.Code == "ValidationError":
		// Either may be the answer for a set that is not deployed automatically.
		s.gap(observed.Where{}, cause{
			kind: report.GapCoverageUncertain, key: "targets", remedy: advice.CheckPlacementByHand,
			detail: "AWS names no target OU for the StackSet, so accounts that lack an instance, or should not have one, are not known.",
		})
	case f != nil:
		s.gap(observed.Where{}, failed(report.GapUnreadable, "The target OUs could not be listed, so placement was not checked", f))
	}
	if !s.placementKnown() {
		return
	}
	directory := s.state.Directory
	targeted := directory.Targeted(s.description.Targets, s.found.Owner)
	covered := map[string]bool{}
	for _, region := range slices.Sorted(maps.Keys(targeted)) {
		for _, account := range targeted[region] {
			covered[account.ID] = true
			at := observed.Where{Account: account.ID, Region: region}
			if _, ok := s.seen.Population.Find(at); !ok && !gone[at] && account.State == "ACTIVE" && s.filter.Includes(at) {
				s.finding(at, report.Finding{
					Kind: report.KindMissingInstance, Expected: "an instance", Actual: "none",
					Note: "The account is under a target OU. An account filter on a deployment may have left it out on purpose.",
				})
			}
		}
	}
	for _, i := range inScope {
		f := report.Finding{Kind: report.KindOrphanedInstance, StackID: i.StackID, Expected: "an account under a target OU"}
		switch _, member := directory.Account(i.Account); {
		case covered[i.Account] || s.suspended(i):
			continue
		case !member:
			f.Actual = "left the organization"
		case len(s.description.Targets) > 0:
			f.Actual = "outside every target OU"
		default:
			continue
		}
		s.finding(i.Where, f)
	}
}
