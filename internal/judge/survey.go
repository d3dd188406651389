package judge

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// survey judges the search for StackSets: wherever it failed, sets may be missing.
func (j *judge) survey() {
	plan := j.state.Plan
	if plan == nil {
		j.unfinished = append(j.unfinished, "the search for StackSets")
		return
	}
	j.caller()
	for _, account := range plan.Accounts {
		if entry := j.state.Entries[account]; entry == nil || !j.entry(entry) {
			j.unfinished = append(j.unfinished, "the search of account "+account)
		}
	}
	for _, account := range plan.Stacks {
		if entry := j.state.StackEntries[account]; entry == nil || !j.stackSearches(entry) {
			j.unfinished = append(j.unfinished, "the search for stacks in account "+account)
		}
	}
	untagged := false
	for _, account := range plan.Tags {
		if tags := j.state.Tags[account]; tags == nil {
			untagged = true
		} else if tags.Failure != nil {
			j.gaps.add(failedAs(report.GapOwnerTagsUnreadable, "Account tags could not be read, so findings take their StackSet's owner", tags.Failure), nil, observed.Where{Account: account})
		}
	}
	if untagged {
		j.unfinished = append(j.unfinished, "the accounts' tags")
	}
}

// caller adds the gaps that follow from who is asking.
func (j *judge) caller() {
	id, directory, scope := j.state.Identity, j.state.Directory, j.state.Run.Scope
	add := func(c cause) { j.gaps.add(c, nil, observed.Where{Account: id.Account}) }
	elsewhere := func(set KnownSet) bool { return set.Owner != id.Account && scope.IncludesSet(set.Name) }
	if id.PlainMember(directory) && !slices.ContainsFunc(j.inputs.Baseline.knownSets(), elsewhere) {
		add(cause{kind: report.GapNotVisible, key: "member", detail: "The caller is a plain member of its organization, so other accounts and service-managed StackSets are out of its sight. " +
			"If it is a delegated administrator, it lacks organizations:ListDelegatedAdministrators.",
			remedy: advice.CallAsAdministrator})
		return
	}
	if id.Failure != nil {
		add(failedAs(report.GapOrganizationUnreadable, "The organization could not be described", id.Failure))
	}
	if directory != nil && directory.Failure != nil {
		add(failedAs(report.GapOrganizationUnreadable, "Accounts and OUs could not be listed, so no other account was searched and placement was not checked", directory.Failure))
	}
	if id.DelegationFailure != nil && scope.CallAs == observed.Auto {
		c := failed(report.GapUnreadable, "It is unknown whether the caller is a delegated administrator, so service-managed StackSets were not audited", id.DelegationFailure)
		if id.DelegationFailure.Denied() {
			c.remedy = advice.AllowDelegationCheck
		}
		add(c)
	}
	if id.Delegated && !slices.Contains(j.state.Plan.Accounts, id.Management) {
		j.managementUnseen()
	}
}

// managementUnseen states what a delegated admin misses if it does not enter the management account.
func (j *judge) managementUnseen() {
	id := j.state.Identity
	j.gaps.add(cause{
		kind: report.GapNotVisible, key: "management",
		detail: "A delegated administrator sees neither the management account's self-managed StackSets, Control Tower's among them, nor Control Tower's own drift.",
	}, nil, observed.Where{Account: id.Management})
	if j.state.Run.Scope.CallAs == observed.Self {
		j.gaps.add(cause{
			kind: report.GapNotVisible, key: "self",
			detail: "With --call-as SELF, a delegated administrator sees no service-managed StackSet.", remedy: advice.LeaveOutCallAs,
		}, nil, observed.Where{Account: id.Account})
	}
}

// entry judges the searches in one account, and reports whether all were made.
func (j *judge) entry(e *observed.Entry) (finished bool) {
	at := observed.Where{Account: e.Account}
	switch {
	case e.Failure != nil:
		j.entryFailure(e)
	case e.RegionsFailure != nil && j.knownSetBeyond(e):
		j.gaps.add(failed(report.GapUnreadable, "The enabled Regions could not be listed, so one where a baseline had StackSets was not searched", e.RegionsFailure), nil, at)
	case e.RegionsFailure != nil:
		j.gaps.add(failedAs(report.GapRegionsAssumed, "The enabled Regions could not be listed, so the default ones were searched, and a StackSet in an opt-in Region may be missed", e.RegionsFailure), nil, at)
	}
	finished = true
	for _, mode := range e.Modes {
		row := report.Search{Account: e.Account, CallAs: mode}
		for _, region := range e.Regions {
			search := j.state.Searches[observed.SearchLocation{Account: e.Account, Region: region, CallAs: mode}]
			if search != nil && search.Failure == nil {
				row.Regions, row.StackSets = append(row.Regions, region), row.StackSets+len(search.Sets)
				continue
			}
			row.FailedRegions = append(row.FailedRegions, region)
			if search == nil {
				finished = false
			} else {
				j.gaps.add(j.searchCause(search), nil, observed.Where{Account: e.Account, Region: region})
			}
		}
		j.out.Searches = append(j.out.Searches, row)
	}
	return finished
}
