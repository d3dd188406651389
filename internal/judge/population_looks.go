package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Look is where one earlier audit looked.
type Look struct {
	Scope observed.Scope `json:"scope"`
	// Sets and Stacks give the accounts that were searched, by their list of
	// Regions. Among the former, DELEGATED_ADMIN stands for that mode's searches.
	Sets   map[string][]string `json:"sets,omitempty"`
	Stacks map[string][]string `json:"stacks,omitempty"`
	// Unlisted has the sets whose instances it may not have listed.
	Unlisted []KnownSet `json:"unlisted,omitempty"`
}

func searched(accountsByRegions map[string][]string, account, region string) bool {
	for regions, accounts := range accountsByRegions {
		if _, found := slices.BinarySearch(accounts, account); found && slices.Contains(strings.Fields(regions), region) {
			return true
		}
	}
	return false
}

func (l Look) forSet(s KnownSet) bool {
	return l.Scope.IncludesSet(s.Name) && (searched(l.Sets, s.Owner, s.Region) || s.ServiceManaged && searched(l.Sets, observed.DelegatedAdmin, s.Region))
}

// lookOf is not ok for an audit that looked at no account.
func lookOf(r *report.Report) (_ Look, ok bool) {
	p := r.Run.Parameters
	look := Look{Sets: map[string][]string{}, Stacks: map[string][]string{}, Scope: observed.Scope{
		CallAs: p.CallAs, AdminAccounts: p.AdminAccounts, AdminRegions: p.AdminRegions, StackSets: p.StackSets, ExcludeStackSets: p.ExcludeStackSets,
		Accounts: p.Accounts, ExcludeAccounts: p.ExcludeAccounts, Regions: p.Regions, Stacks: p.Stacks, ExcludeStacks: p.ExcludeStacks,
	}}
	if len(p.OUs) > 0 { // accounts move, so the OUs will not tell later which they were
		accounts := slices.Clone(p.Accounts)
		for n := range r.Instances {
			accounts = append(accounts, r.Instances[n].Account)
		}
		slices.Sort(accounts)
		look.Scope.Accounts = slices.Compact(accounts)
	}
	add := func(to map[string][]string, account string, regions []string) {
		if key := strings.Join(regions, " "); key != "" {
			at, _ := slices.BinarySearch(to[key], account)
			to[key] = slices.Insert(to[key], at, account)
		}
	}
	for _, s := range r.Searches {
		if s.CallAs == observed.DelegatedAdmin {
			s.Account = s.CallAs
		}
		add(look.Sets, s.Account, s.Regions)
	}
	for _, a := range r.Accounts {
		add(look.Stacks, a.ID, a.StackRegions)
	}
	for n, s := range r.StackSets {
		if s.Outcome == report.SetNotAudited {
			look.Unlisted = append(look.Unlisted, knownSet(&r.StackSets[n]))
		}
	}
	return look, len(p.OUs) == 0 || len(look.Scope.Accounts) > 0
}
