package observe

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/glob"
	"github.com/driftaudit/driftaudit/stackset"
)

// The checks in this file refuse a scope that cannot be what the user meant,
// before any detection starts. Where a failure may be hiding the match, they
// let the run go on, but only if that failure blocks: a mistyped filter must
// never end in a clean audit.

func (a *auditor) checkScope() error {
	for _, name := range a.scope.OUs {
		if d := a.directory; d != nil && d.Failure != nil {
			return fmt.Errorf("--ous needs the organization's OUs, which could not be read (%w)", d.Failure)
		}
		if len(a.directory.Resolve(name)) == 0 {
			return ScopeError(fmt.Sprintf("--ous %q matches no OU: give an id, or a path from the root such as /Workloads/Prod", name))
		}
	}
	for _, account := range a.scope.AdminAccounts {
		if account != a.identity.Account && a.settings.RoleName == "" {
			return ScopeError(fmt.Sprintf("--admin-accounts %s is not the caller's account (%s), so it needs --role-name", account, a.identity.Account))
		}
		if _, ok := a.directory.Account(account); !ok && a.directory.Known() {
			return ScopeError(fmt.Sprintf("--admin-accounts %s is not an account of this organization", account))
		}
	}
	for _, region := range a.scope.AdminRegions {
		if a.regions.failure == nil && !slices.Contains(a.regions.all, region) {
			return ScopeError(fmt.Sprintf("--admin-regions %q is not a Region of the %s partition", region, a.identity.Partition))
		}
	}
	return nil
}

// checkMode refuses a call mode that the user named and AWS does not grant.
func (a *auditor) checkMode() error {
	entry := a.State.Entries[a.identity.Account]
	if a.scope.CallAs == observed.Auto || entry == nil {
		return nil
	}
	var refusal *observed.Failure
	for _, location := range entry.SearchLocations() {
		failure := a.State.Searches[location].Failure
		if failure == nil {
			return nil
		}
		if failure.NotDelegated() || failure.Denied() && refusal == nil {
			refusal = failure
		}
	}
	switch {
	case refusal == nil:
		return nil
	case !refusal.NotDelegated():
		return fmt.Errorf("--call-as %s was refused (%w)", a.scope.CallAs, refusal)
	case a.identity.Account == a.identity.Management:
		return fmt.Errorf("--call-as DELEGATED_ADMIN was refused: %s is the management account, which calls as SELF", a.identity.Account)
	}
	return fmt.Errorf("--call-as DELEGATED_ADMIN was refused: account %s is not a delegated administrator for StackSets, "+
		"or the caller lacks organizations:ListDelegatedAdministrators, to which AWS gives the same answer", a.identity.Account)
}

func (a *auditor) checkFilters(ctx context.Context, found, sets []observed.Found) error {
	if a.detected(found) || a.searchFailed() {
		return nil
	}
	for _, pattern := range a.scope.StackSets {
		matches := func(f observed.Found) bool { return glob.Match(pattern, f.Name) }
		if !slices.ContainsFunc(found, matches) {
			return ScopeError(fmt.Sprintf("--stack-sets %q matches no StackSet; a pattern must match the whole name, in the same letter case", pattern))
		}
	}
	if len(sets) == 0 && len(found) > 0 {
		return ScopeError("--stack-sets and --exclude-stack-sets leave no StackSet to audit")
	}
	// An instance can be in an account outside the organization, or in a Region that the caller has not enabled.
	for _, account := range a.scope.Accounts {
		if _, ok := a.directory.Account(account); !ok && !a.mayHaveInstance(ctx, sets, stackset.InstanceFilter{Account: account}) {
			return ScopeError(fmt.Sprintf("--accounts %s matches no account of the organization and no stack instance", account))
		}
	}
	for _, region := range a.scope.Regions {
		if a.regions.failure == nil && !slices.Contains(a.regions.all, region) ||
			!slices.Contains(a.regions.enabled, region) && !a.mayHaveInstance(ctx, sets, stackset.InstanceFilter{Region: region}) {
			return ScopeError(fmt.Sprintf("--regions %q matches no enabled Region and no stack instance", region))
		}
	}
	return nil
}

// searchFailed reports whether a failure that blocks may be hiding StackSets.
func (a *auditor) searchFailed() bool {
	id := a.identity
	if id.DelegationFailure != nil && a.scope.CallAs == observed.Auto && !id.PlainMember(a.directory) {
		return true
	}
	return slices.ContainsFunc(a.State.Plan.Accounts, func(account string) bool {
		entry := a.State.Entries[account]
		if entry.Failure != nil {
			return a.State.EntryReason(entry, a.filter) == observed.Blocking
		}
		return slices.ContainsFunc(entry.SearchLocations(), func(location observed.SearchLocation) bool {
			search := a.State.Searches[location]
			return search.Failure != nil && a.State.SearchReason(search, a.filter) == observed.Blocking
		})
	})
}

// detected reports whether an earlier session got past these checks.
func (a *auditor) detected(sets []observed.Found) bool {
	return slices.ContainsFunc(sets, func(f observed.Found) bool { return a.State.Set(f.ID).Latest() != nil })
}

func (a *auditor) mayHaveInstance(ctx context.Context, sets []observed.Found, filter stackset.InstanceFilter) bool {
	var may atomic.Bool
	each(ctx, sets, 8, func(f observed.Found) {
		if may.Load() {
			return
		}
		client, err := a.open(ctx, f)
		if err != nil {
			may.Store(true)
			return
		}
		for range client.Instances(ctx, filter) {
			may.Store(true) // a row, or an error that may hide one
			break
		}
	})
	return may.Load()
}

// checkSomethingInScope refuses filters that, taken together, left no instance.
// Every set was skipped then, so nothing was started.
func (a *auditor) checkSomethingInScope(sets []observed.Found) error {
	if !a.scope.NamesInstances() && len(a.scope.ExcludeAccounts) == 0 || len(sets) == 0 || a.searchFailed() {
		return nil
	}
	for _, f := range sets {
		if set := a.State.Set(f.ID); !set.Population.Whole || set.Latest() != nil || a.filter.IncludesAny(set.Population.Rows) {
			return nil
		}
	}
	return ScopeError("no stack instance matches --accounts, --ous, --regions and --exclude-accounts together")
}
