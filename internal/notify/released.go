package notify

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// ownerTags stands in for assigned_to and shares, which the first release's reports
// lack. It is by the id of an account or a set, and is nil for a later report.
type ownerTags map[string]string

func tagsOf(r *report.Report) ownerTags {
	if r.Run.RulesVersion != 1 {
		return nil
	}
	tags := ownerTags{}
	for _, a := range r.Accounts {
		tags[a.ID] = a.Owner
	}
	for _, s := range r.StackSets {
		tags[s.ID] = s.Owner
	}
	tags[""] = tags[r.Run.ManagementAccount]
	return tags
}

// owner is the account's, or else the set's. What is in no set falls to the management account's.
func (tags ownerTags) owner(setID, account string) string {
	if account == "" {
		return tags[setID]
	}
	return cmp.Or(tags[account], tags[setID])
}

// shares gives a gap at least one.
func (tags ownerTags) shares(g *report.Gap) (shares []report.GapShare) {
	if len(g.Shares) > 0 {
		return g.Shares
	}
	accounts := g.Accounts
	if len(accounts) == 0 {
		accounts = []string{g.Account}
	}
	for _, account := range accounts {
		owner := tags.owner(g.StackSetID, account)
		at := slices.IndexFunc(shares, func(s report.GapShare) bool { return team.Key(s.AssignedTo) == team.Key(owner) })
		if at < 0 {
			at, shares = len(shares), append(shares, report.GapShare{AssignedTo: owner})
		}
		shares[at].Accounts = append(shares[at].Accounts, account)
	}
	return shares
}
