package observe

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/stackset"
)

// survey finds the sets in scope. It starts nothing, so a mistake in the scope
// costs nothing. A resumed run searches again, since the organization may have changed.
func (a *auditor) survey(ctx context.Context) ([]observed.Found, error) {
	if err := a.identify(ctx); err != nil {
		return nil, err
	}
	a.readDirectory(ctx)
	a.regions = listRegions(ctx, a.cfg, append([]string{a.cfg.Region}, defaultRegions[a.identity.Partition]...))
	if err := cmp.Or(context.Cause(ctx), a.checkScope()); err != nil {
		return nil, err
	}
	plan := a.plan()
	a.record(ctx, observed.Record{Plan: plan})
	each(ctx, plan.Accounts, 64, func(account string) {
		if entry := a.enter(ctx, account, plan); entry != nil {
			locations := entry.SearchLocations()
			a.Progress.Searches.Add(int64(len(locations)))
			each(ctx, locations, len(locations), func(location observed.SearchLocation) {
				a.search(ctx, location)
				a.Progress.SearchesDone.Add(1)
			})
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // some searches have no record
	}
	if err := a.checkMode(); err != nil {
		return nil, err
	}
	found := a.State.Found()
	sets := slices.DeleteFunc(slices.Clone(found), func(f observed.Found) bool { return !a.scope.IncludesSet(f.Name) })
	a.Log.Info().Int("accounts", len(plan.Accounts)).Int("found", len(found)).Int("in_scope", len(sets)).Msg("searched for StackSets")
	return sets, a.checkFilters(ctx, sets)
}

func (a *auditor) plan() *observed.Plan {
	id, role := a.identity, a.settings.RoleName != ""
	plan := &observed.Plan{Accounts: slices.Clone(a.scope.AdminAccounts), Modes: []string{a.scope.CallAs}, Regions: a.regions.enabled}
	if a.scope.CallAs == observed.Auto {
		plan.Modes = []string{observed.Self}
		if id.Delegated {
			plan.Modes = append(plan.Modes, observed.DelegatedAdmin)
		}
	}
	everywhere := len(plan.Accounts) == 0
	if everywhere {
		plan.Accounts = []string{id.Account}
	}
	for _, m := range a.directory.Members() {
		// A state that is not known to be inactive is searched.
		inactive := m.Closed() || m.State == "PENDING_CLOSURE" || m.State == "PENDING_ACTIVATION"
		if everywhere && role && !inactive && m.ID != id.Account {
			plan.Accounts = append(plan.Accounts, m.ID)
		}
		if a.filter.Account(m.ID) {
			plan.Tags = append(plan.Tags, m.ID)
		}
	}
	if at := slices.Index(plan.Accounts, id.Account); at > 0 {
		plan.Accounts[0], plan.Accounts[at] = plan.Accounts[at], plan.Accounts[0]
	}
	// An audit of named sets is not about the landing zone.
	plan.Tower = len(a.scope.StackSets) == 0 && slices.Contains(plan.Accounts, id.Management)
	return plan
}

func (a *auditor) enter(ctx context.Context, account string, plan *observed.Plan) *observed.Entry {
	entry := &observed.Entry{Account: account, Modes: plan.Modes}
	own := a.regions
	if account != a.identity.Account {
		entry.Modes = []string{observed.Self}
		cfg, err := a.config(ctx, account, a.cfg.Region)
		if entry.Failure = awserr.Failure(err); err != nil {
			a.record(ctx, observed.Record{Entry: entry})
			return nil
		}
		own = listRegions(ctx, cfg, a.regions.enabled)
		entry.RoleARN = a.identity.RoleARN(account, a.settings.RoleName)
	}
	entry.Regions, entry.RegionsFailure = a.searchRegions(account, own)
	a.record(ctx, observed.Record{Entry: entry})
	return entry
}

func (a *auditor) search(ctx context.Context, location observed.SearchLocation) {
	var sets []stackset.Summary
	cfg, err := a.config(ctx, location.Account, location.Region)
	if err == nil {
		sets, err = stackset.List(ctx, cfg, stackset.CallAs(location.CallAs))
	}
	a.record(ctx, observed.Record{Search: &observed.Search{
		SearchLocation: location,
		Sets: paging.Convert(sets, func(s stackset.Summary) observed.SetSummary {
			return observed.SetSummary{ID: s.ID, Name: s.Name, PermissionModel: s.PermissionModel}
		}),
		Failure: awserr.Failure(err),
	}})
}

// each calls do for the items, so many at a time, until ctx ends.
func each[T any](ctx context.Context, items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(max(limit, 1))
	for _, item := range items {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // do returns no error
}
