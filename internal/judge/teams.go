package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// teams tells whose each thing is: by the policy, or else by the tag of its
// account, or else by that of its set or stack. No decision changes that.
type teams struct {
	rules *decision.Rules
	tags  ownerTags
	// spellings gives each team one name, by its key.
	spellings map[string]string
}

// ownerTags holds the owner tags of a report.
type ownerTags struct {
	byID       map[string]string // of accounts and sets
	byStack    map[member]string
	management string
}

func ownerTagsOf(r *report.Report) ownerTags {
	t := ownerTags{map[string]string{}, map[member]string{}, r.Run.ManagementAccount}
	for _, a := range r.Accounts {
		t.byID[a.ID] = a.Owner
	}
	for _, s := range r.StackSets {
		t.byID[s.ID] = s.Owner
	}
	for _, s := range r.Stacks {
		t.byStack[plainStack(s.Name, s.Account, s.Region)] = s.Owner
	}
	return t
}

// at gives what belongs to no set or stack, such as a control on an OU, to the management account.
func (t ownerTags) at(setID, stackName, account, region string) string {
	switch {
	case strings.TrimSpace(t.byID[account]) != "":
		return t.byID[account]
	case stackName != "":
		return t.byStack[plainStack(stackName, account, region)]
	}
	return t.byID[cmp.Or(setID, t.management)]
}

// newTeams prefers the policy's spelling, and then the last audit's, so that a name lasts.
func (j *judge) newTeams() *teams {
	t := &teams{j.inputs.Policy.Rules(j.out.Accounts), ownerTagsOf(j.out), map[string]string{}}
	var names []string
	for _, rule := range cmp.Or(j.inputs.Policy, &decision.Policy{}).Owners {
		names = append(names, rule.Value)
	}
	for _, f := range cmp.Or(j.inputs.Baseline, &Baseline{}).Findings {
		names = append(names, f.AssignedTo)
	}
	tagged := slices.AppendSeq(slices.Collect(maps.Values(t.tags.byID)), maps.Values(t.tags.byStack))
	slices.Sort(tagged)
	for _, name := range slices.Compact(append(names, tagged...)) {
		if key := team.Key(name); t.spellings[key] == "" {
			t.spellings[key] = strings.Join(strings.Fields(name), " ")
		}
	}
	for _, name := range tagged { // most names need no folding then
		t.spellings[name] = t.spellings[team.Key(name)]
	}
	return t
}

func (t *teams) spell(name string) string {
	if known, ok := t.spellings[name]; ok {
		return known
	}
	return cmp.Or(t.spellings[team.Key(name)], name)
}

// applyPolicy gives each finding its team and its severity. An equivalent one stays INFO.
func (j *judge) applyPolicy(t *teams) {
	for n := range j.out.Findings {
		f := &j.out.Findings[n]
		f.AssignedTo = t.spell(cmp.Or(t.rules.Owner(f), t.tags.at(f.StackSetID, f.StackName, f.Account, f.Region)))
		if f.Owner, f.RuleSeverity = f.AssignedTo, f.Severity; f.State != report.StateEquivalent {
			f.Severity = cmp.Or(t.rules.Severity(f), f.Severity)
		}
	}
	for _, earlier := range [][]report.EarlierFinding{j.out.Resolved, j.out.Unverified} {
		for n, f := range earlier {
			rule := t.rules.EarlierOwner(decision.AsFinding(&f))
			// Tags are read only for the accounts in scope.
			earlier[n].AssignedTo = t.spell(cmp.Or(rule, t.tags.byID[f.Account], f.AssignedTo))
		}
	}
	j.out.Policy = t.rules.Rows()
}

func (t *teams) ownerAt(at report.Gap) string {
	at.StackName = rules.Unmask(at.StackName, at.Account, at.Region)
	return t.spell(cmp.Or(t.rules.OwnerAt(&at), t.tags.at(at.StackSetID, at.StackName, at.Account, at.Region)))
}

// assignRest gives a team to stacks and gaps, once the gaps are complete.
func (t *teams) assignRest(r *report.Report) {
	for n, f := range r.Findings {
		r.Findings[n].Owner = t.spell(f.Owner)
	}
	for n, i := range r.Instances {
		r.Instances[n].AssignedTo = t.ownerAt(report.Gap{StackSetID: i.StackSetID, StackSet: i.StackSet, Account: i.Account, Region: i.Region})
	}
	for n, s := range r.Stacks {
		r.Stacks[n].AssignedTo = t.ownerAt(report.Gap{StackName: s.Name, Account: s.Account, Region: s.Region})
	}
	for n := range r.Gaps {
		t.share(&r.Gaps[n], r)
	}
}

// share divides a gap among the teams that it touches.
func (t *teams) share(g *report.Gap, r *report.Report) {
	type reach struct{ accounts, regions map[string]bool }
	shares := map[string]reach{}
	add := func(owner, account, region string) {
		if shares[owner].accounts == nil {
			shares[owner] = reach{map[string]bool{}, map[string]bool{}}
		}
		shares[owner].accounts[account], shares[owner].regions[region] = true, true
	}
	for _, at := range locationsOf(g) {
		add(t.ownerAt(report.Gap{
			ID: g.ID, Kind: g.Kind, StackSetID: g.StackSetID, StackSet: g.StackSet, StackName: g.StackName, LogicalID: g.LogicalID, Account: at.Account, Region: at.Region,
		}), at.Account, at.Region)
	}
	// One that names no account is also the concern of those whose stacks are in its set, or went unchecked for it.
	for n := 0; len(g.Accounts) == 0 && n < len(r.Instances); n++ {
		if i := &r.Instances[n]; i.StackSetID == g.StackSetID || g.StackSetID == "" && i.Reason == g.Kind {
			add(i.AssignedTo, "", "")
		}
	}
	for _, s := range r.Stacks {
		if len(g.Accounts) == 0 && g.StackSetID == "" && s.Reason == g.Kind {
			add(s.AssignedTo, "", "")
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(shares)) {
		share := report.GapShare{AssignedTo: owner}
		share.Accounts, _ = listAndSole(shares[owner].accounts)
		share.Regions, _ = listAndSole(shares[owner].regions)
		if g.Shares = append(g.Shares, share); len(shares) == 1 {
			g.AssignedTo = owner
		}
	}
}

// locationsOf is exact for a gap that can block. A limit gives only its accounts and its Regions.
func locationsOf(g *report.Gap) (all []observed.Where) {
	orNone := func(list []string) []string { return slices.Concat(list, make([]string, max(1-len(list), 0))) }
	for _, account := range orNone(g.Accounts) {
		for _, region := range orNone(g.Regions) {
			if _, covered := slices.BinarySearch(g.Covers, decision.Location(account, region)); covered || len(g.Covers) == 0 || account == "" {
				all = append(all, observed.Where{Account: account, Region: region})
			}
		}
		if _, whole := slices.BinarySearch(g.Covers, account); whole && len(g.Regions) > 0 {
			all = append(all, observed.Where{Account: account})
		}
	}
	return all
}
