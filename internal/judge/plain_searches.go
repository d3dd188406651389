package judge

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// lookUpStack tells whether a listing was made that would show a root stack, and whether it does.
func (j *judge) lookUpStack(name string, at observed.Where) (searched, listed bool) {
	if !j.state.Run.Scope.IncludesStack(name) || !j.filter.ForStack(name).Includes(at) || !slices.Contains(j.stackRegions(at.Account), at.Region) {
		return false, false
	}
	return true, slices.ContainsFunc(j.state.StackSearches[at].Stacks, func(s observed.StackSummary) bool { return s.Name == name })
}

// stackRegions gives the Regions in which an account's root stacks were listed to the end.
func (j *judge) stackRegions(account string) []string {
	entry := j.state.StackEntries[account]
	if entry == nil || !slices.Contains(j.state.Plan.Stacks, account) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(entry.Regions), func(region string) bool {
		search := j.state.StackSearches[observed.Where{Account: account, Region: region}]
		return search == nil || search.Failure != nil
	})
}

// stackSearches judges the search for plain stacks in one account, and reports whether all of it was made.
func (j *judge) stackSearches(e *observed.Entry) (finished bool) {
	const what = "Plain stacks could not be listed"
	add := func(c cause, region string) {
		c.key = "stacks " + c.key
		j.gaps.add(c, nil, observed.Where{Account: e.Account, Region: region})
	}
	known := func(in func(region string) bool) bool {
		return slices.ContainsFunc(j.population().Stacks, func(s KnownStack) bool {
			return s.Account == e.Account && in(s.Region) && j.filter.ForStack(s.Name).Includes(s.Where) && j.state.Run.Scope.IncludesStack(s.Name)
		})
	}
	switch missed := known(func(region string) bool { return !slices.Contains(e.Regions, region) }); {
	case e.Failure != nil:
		c := failedAs(report.GapRoleUnavailable, "The audit role could not be assumed, so the account's plain stacks were not listed", e.Failure)
		c.remedy = advice.CreateRoleToCheck
		add(c, "")
	case e.RegionsFailure != nil && missed:
		add(failed(report.GapUnreadable, "The enabled Regions could not be listed, so one where a baseline had plain stacks was not searched", e.RegionsFailure), "")
	case e.RegionsFailure == nil && missed:
		add(cause{kind: report.GapRegionUnavailable, remedy: advice.EnableRegionOrExclude, detail: "A Region in which a baseline had plain stacks is no longer enabled, so they were not looked at."}, "")
	case e.RegionsFailure != nil:
		add(failedAs(report.GapRegionsAssumed, "The enabled Regions could not be listed, so a plain stack in an opt-in Region may be missed", e.RegionsFailure), "")
	}
	finished = true
	for _, region := range e.Regions {
		search := j.state.StackSearches[observed.Where{Account: e.Account, Region: region}]
		if search == nil || search.Failure == nil {
			finished = finished && search != nil
			continue
		}
		// As for sets, only a Region that is plainly out of use is a limit.
		f := search.Failure
		outOfUse := len(j.state.Run.Scope.Regions) == 0 && len(j.stackRegions(e.Account)) > 0 && len(search.Stacks) == 0 &&
			!j.hasInstance(search.Where) && !known(func(r string) bool { return r == region })
		switch c := failed(report.GapUnreadable, what, f); {
		case outOfUse && f.DeniedBySCP():
			c.kind, c.remedy = report.GapRegionDenied, advice.RequireRegionForStacks
			add(c, region)
		case outOfUse && f.RegionDisabled() && e.RegionsFailure != nil:
		case f.NotAllowed():
			c.remedy = advice.UpgradeRoleAndResume
			add(c, region)
		default:
			add(c, region)
		}
	}
	return finished
}
