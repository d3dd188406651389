package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/version"
	"github.com/driftaudit/driftaudit/report"
)

func provenance(state *observed.State, inputs Inputs) report.Run {
	run := report.Run{
		ID: state.Run.ID, ToolVersion: inputs.ToolVersion, RulesVersion: version.Edition,
		StartedAt: state.Run.StartedAt, FinishedAt: state.LastAt, AsOf: inputs.AsOf,
		CallerKind: state.Identity.CallerKind(), Simulated: state.Run.Simulated, Partial: state.Run.Scope.Recheck != nil, Grants: state.Plan != nil && state.Plan.Grants,
		Parameters: parameters(state.Run.Scope, state.Settings(), inputs),
	}
	if id := state.Identity; id != nil {
		run.OrganizationID, run.ManagementAccount = id.Organization, id.Management
	}
	for i, session := range state.Sessions {
		if run.CallerARN == "" {
			run.CallerARN = session.CallerARN
		}
		if i > 0 {
			run.Resumes = append(run.Resumes, report.Resume{At: session.At, CallerARN: session.CallerARN})
		}
		run.Endpoints = append(run.Endpoints, session.Settings.Endpoints...)
	}
	slices.Sort(run.Endpoints)
	run.Endpoints = slices.Compact(run.Endpoints)
	if inputs.Baseline != nil {
		run.Baseline = &inputs.Baseline.Baseline
	}
	run.Full = isFull(&run, inputs.Baseline)
	return run
}

func parameters(scope observed.Scope, settings observed.Settings, inputs Inputs) report.Parameters {
	return report.Parameters{
		Profile: settings.Profile, Region: settings.Region, RoleName: settings.RoleName, ExternalIDSet: settings.ExternalIDSet,
		CallAs: scope.CallAs, AdminAccounts: scope.AdminAccounts, AdminRegions: scope.AdminRegions,
		StackSets: scope.StackSets, ExcludeStackSets: scope.ExcludeStackSets,
		Accounts: scope.Accounts, ExcludeAccounts: scope.ExcludeAccounts, OUs: scope.OUs, Regions: scope.Regions,
		Concurrency: settings.Concurrency, Rate: settings.Rate, BusyWait: settings.BusyWait.String(), Timeout: settings.Timeout.String(),
		AllResources: scope.AllResources, NoCloudTrail: scope.NoCloudTrail, NoGrants: scope.NoGrants,
		Stacks: scope.Stacks, ExcludeStacks: scope.ExcludeStacks, Direct: scope.Direct,
		Decisions: inputs.DecisionFiles, Policy: cmp.Or(inputs.Policy, &decision.Policy{}).File, FailOn: inputs.FailOn, OnlyNew: inputs.OnlyNew,
		OwnerTag: inputs.OwnerTag, BreakGlassRoles: inputs.BreakGlassRoles,
	}
}

// accounts lists the organization's accounts, and any other that the audit met.
func (j *judge) accounts() {
	directory := j.state.Directory
	ids := map[string]bool{}
	for _, a := range directory.Members() {
		ids[a.ID] = true
	}
	for id := range j.state.Entries {
		ids[id] = true
	}
	for id := range j.state.StackEntries {
		ids[id] = true
	}
	for i := range j.out.Instances {
		ids[j.out.Instances[i].Account] = true
	}
	entered := j.enteredByRole()
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		member, ok := directory.Account(id)
		account := report.Account{ID: id, Name: member.Name, State: member.State, OUPath: directory.Path(member.Parent), RoleARN: entered[id], StackRegions: j.stackRegions(id)}
		if !ok && directory.Known() {
			account.State = "NOT_IN_ORGANIZATION"
		}
		for _, unit := range directory.Lineage(member.Parent) {
			account.OUIDs = append(account.OUIDs, unit.ID)
		}
		if tags := j.state.Tags[id]; tags != nil {
			account.Owner = j.owner(tags.Tags)
		}
		j.out.Accounts = append(j.out.Accounts, account)
	}
}

// enteredByRole gives the role that was assumed in each account, to search it or to read its stacks.
func (j *judge) enteredByRole() map[string]string {
	roles := map[string]string{}
	id := j.state.Identity
	note := func(reads map[observed.Where]*observed.Read) {
		for at, read := range reads {
			if read.Member && read.Failure == nil && at.Account != id.Account && roles[at.Account] == "" {
				roles[at.Account] = id.RoleARN(at.Account, j.state.Settings().RoleName)
			}
		}
	}
	for _, set := range j.out.StackSets {
		note(j.state.Set(set.ID).Direct.Reads)
		for _, d := range j.state.Set(set.ID).Detections {
			note(d.Reads)
		}
	}
	for _, entries := range []map[string]*observed.Entry{j.state.StackEntries, j.state.Entries} {
		for account, entry := range entries {
			roles[account] = cmp.Or(entry.RoleARN, roles[account])
		}
	}
	return roles
}

// owner reads the owner tag. People write its key as Owner, owner and OWNER.
func (j *judge) owner(tags map[string]string) string {
	if value, ok := tags[j.inputs.OwnerTag]; ok {
		return value
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if strings.EqualFold(key, j.inputs.OwnerTag) {
			return tags[key]
		}
	}
	return ""
}
