package judge

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// A search that fails may be hiding StackSets, so it blocks. These are the
// few cases in which it is a limit. None holds where a baseline knew of a set.

// knownSetAt reports whether a baseline had a set in scope that a search
// would show, and that no other search found. An empty Region stands for any.
func (j *judge) knownSetAt(l observed.SearchLocation) bool {
	return slices.ContainsFunc(j.inputs.Baseline.knownSets(), func(set KnownSet) bool {
		return (l.Region == "" || l.Region == set.Region) && j.missed(set, l.Account, l.CallAs)
	})
}

// knownSetBeyond reports whether there is such a set in a Region that an account's searches leave out.
func (j *judge) knownSetBeyond(e *observed.Entry) bool {
	return slices.ContainsFunc(j.inputs.Baseline.knownSets(), func(set KnownSet) bool {
		return !slices.Contains(e.Regions, set.Region) && slices.ContainsFunc(e.Modes, func(mode string) bool { return j.missed(set, e.Account, mode) })
	})
}

func (j *judge) missed(set KnownSet, account, callAs string) bool {
	return set.seenFrom(account, callAs) && j.state.Run.Scope.IncludesSet(set.Name) && !j.foundSets[set]
}

// filteredOut never holds for an account that the user named, or one that is expected to deploy to others.
func (j *judge) filteredOut(account string) bool {
	id := j.state.Identity
	return !j.filter.Account(account) && len(j.state.Run.Scope.AdminAccounts) == 0 && account != id.Account && account != id.Management
}

// outOfUse reports whether a Region that refuses a search is plainly not used
// by the account: the user did not name it, others answered, and no instance is there.
func (j *judge) outOfUse(s *observed.Search) bool {
	answered := slices.ContainsFunc(j.state.Entries[s.Account].Regions, func(region string) bool {
		other := j.state.Searches[observed.SearchLocation{Account: s.Account, Region: region, CallAs: s.CallAs}]
		return other != nil && other.Failure == nil
	})
	at := observed.Where{Account: s.Account, Region: s.Region}
	if s.CallAs == observed.DelegatedAdmin { // that search is for the whole organization
		at.Account = ""
	}
	return len(j.state.Run.Scope.AdminRegions) == 0 && answered && !j.hasInstance(at)
}

// entryFailure adds the gap of an account that could not be entered.
func (j *judge) entryFailure(e *observed.Entry) {
	id, at := j.state.Identity, observed.Where{Account: e.Account}
	expected := j.knownSetAt(observed.SearchLocation{Account: e.Account, CallAs: observed.Self}) || e.Account == id.Management && j.state.Plan.Tower && j.hadControlDrift()
	switch {
	case !expected && e.Failure.Denied() && id.Delegated && e.Account == id.Management && len(j.state.Run.Scope.AdminAccounts) == 0:
		j.managementUnseen()
	case !expected && j.filteredOut(e.Account):
		j.gaps.add(unsearchedOutOfScope(e.Failure), nil, at)
	default:
		j.gaps.add(failedAs(report.GapRoleUnavailable, "The audit role could not be assumed, so the account was not searched for StackSets of its own", e.Failure), nil, at)
	}
}

func unsearchedOutOfScope(f *observed.Failure) cause {
	c := failedAs(report.GapNotVisible, "An account that the filters leave out could not be searched, so any StackSet of its own that deploys to accounts in scope is missed", f)
	c.remedy = advice.SearchFilteredAccount
	return c
}

func (j *judge) searchCause(s *observed.Search) cause {
	what, f, entry := "StackSets could not be listed", s.Failure, j.state.Entries[s.Account]
	switch {
	case j.knownSetAt(s.SearchLocation):
		what += " where a baseline had some"
	case (f.DeniedBySCP() || f.NoStackSetsHere()) && j.outOfUse(s):
		return failedAs(report.GapRegionDenied, what, f)
	case f.RegionDisabled() && entry.RegionsFailure != nil && entry.RoleARN != "" && j.outOfUse(s):
		return failedAs(report.GapRegionsAssumed, "A Region of the caller's is not enabled in the account", f)
	case j.filteredOut(s.Account):
		return unsearchedOutOfScope(f)
	}
	switch {
	case f.RegionDisabled():
		return failedAs(report.GapRegionUnavailable, what, f)
	case f.NotDelegated():
		c := failedAs(report.GapAccessDenied, what+" as DELEGATED_ADMIN", f)
		c.remedy = advice.AllowDelegationCheck
		return c
	}
	return failed(report.GapUnreadable, what, f)
}
