package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// This file holds the audit against the baseline's population. Something is
// gone only where this audit looked, and new only where an earlier one did.

// population is empty with no baseline, or with one that a released bundle stored.
func (j *judge) population() *Population {
	if b := j.inputs.Baseline; b != nil && b.Population != nil {
		return b.Population
	}
	return &Population{}
}

type changeKey struct {
	subject report.PopulationSubject
	event   report.PopulationEvent
	of      subject
	detail  string
}

func (j *judge) changed(what report.PopulationSubject, event report.PopulationEvent, of subject, at observed.Where, detail string) {
	key := changeKey{what, event, of, detail}
	j.changes[key] = append(j.changes[key], at)
}

func (j *judge) populationChanges() []report.PopulationChange {
	subjects := []report.PopulationSubject{report.SubjectAccount, report.SubjectStackSet, report.SubjectInstance, report.SubjectStack}
	var rows []report.PopulationChange
	for _, key := range slices.SortedFunc(maps.Keys(j.changes), func(a, b changeKey) int {
		return cmp.Or(slices.Index(subjects, a.subject)-slices.Index(subjects, b.subject), cmp.Compare(a.event, b.event), a.of.compare(b.of), cmp.Compare(a.detail, b.detail))
	}) {
		row := report.PopulationChange{
			Subject: key.subject, Change: key.event, StackSet: key.of.name, OwningAccount: key.of.owner, AdminRegion: key.of.region,
			Count: len(j.changes[key]), Detail: key.detail,
		}
		if key.of.kind == plainStacks {
			row.StackSet, row.StackName = "", key.of.name
		}
		accounts, regions := map[string]bool{}, map[string]bool{}
		for _, at := range slices.SortedFunc(slices.Values(j.changes[key]), observed.Where.Compare) {
			if accounts[at.Account], regions[at.Region] = true, true; at.Region != "" {
				row.Locations = append(row.Locations, decision.Location(at.Account, at.Region))
			}
		}
		row.Accounts, _ = listAndSole(accounts)
		row.Regions, _ = listAndSole(regions)
		rows = append(rows, row)
	}
	return rows
}

// inactive tells why nothing is expected in an account any more, or is empty. One
// that was never a member may still hold the instances of a self-managed set.
func (j *judge) inactive(account string) string {
	now, member := j.state.Directory.Account(account)
	_, was := slices.BinarySearch(j.population().Accounts, account)
	_, former := slices.BinarySearch(j.population().Former, account)
	switch {
	case now.Closed() || now.State == "PENDING_CLOSURE":
		return "The account is suspended or closed."
	case !member && (was || former) && j.state.Directory.Known():
		return "The account left the organization."
	}
	return ""
}

func (j *judge) isNewAccount(account string) bool {
	now, member := j.state.Directory.Account(account)
	_, was := slices.BinarySearch(j.population().Accounts, account)
	return member && !now.Closed() && !was && len(j.population().Accounts) > 0
}

func (j *judge) compareAccounts() {
	for _, a := range j.state.Directory.Members() {
		if j.isNewAccount(a.ID) {
			j.changed(report.SubjectAccount, report.Added, subject{}, observed.Where{Account: a.ID}, "")
		}
	}
	for _, account := range j.population().Accounts {
		if now, member := j.state.Directory.Account(account); j.state.Directory.Known() && (!member || now.Closed()) {
			j.changed(report.SubjectAccount, report.Removed, subject{}, observed.Where{Account: account}, j.inactive(account))
		}
	}
}
