package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
)

// heatMap counts open findings and stacks by StackSet, for each OU and each account. Rows and columns are sorted
// worst first.
type heatMap struct {
	Sets     []heatSet `json:"sets"`
	OUs      []heatRow `json:"ous"`
	Accounts []heatRow `json:"accounts"`
}

// A heatSet is a column: a StackSet, or one of the two below.
type heatSet struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Note string `json:"note"`
}

// The ids of the two columns that are not StackSets. They contain spaces, so no StackSet can have the same id.
const (
	plainStacks  = "Stacks outside StackSets"
	controlTower = "Control Tower"
)

// deployerOf returns the id of the heat map's column for a finding or a gap. It prefers the set's id to
// its name, because two sets may share a name.
func deployerOf(kind FindingKind, setID, set, stack string) string {
	switch {
	case stack != "":
		return plainStacks
	case kind == KindControlTower:
		return cmp.Or(setID, controlTower)
	}
	return cmp.Or(setID, set)
}

type heatRow struct {
	Key      string   `json:"key"` // the OU's path or the account's id
	Name     string   `json:"name"`
	Note     string   `json:"note"`
	Accounts []string `json:"accounts,omitempty"`
	Targets  []string `json:"targets,omitempty"` // see heatPlace
	Cells    [][]int  `json:"cells"`             // the set's index, then a heatTally
}

// heatTally holds the counts of one cell: stacks by status, open findings by severity, and gaps. The
// constants below are its indexes.
type heatTally [8]int

const (
	heatInSync = iota
	heatDrifted
	heatNotChecked
	heatInSyncWithOpenFindings // a part of heatInSync
	heatHigh
	heatMedium
	heatLow
	heatGaps // accounts that have a blocking or accepted gap
)

func (t heatTally) plus(u heatTally) heatTally {
	for i := range t {
		t[i] += u[i]
	}
	return t
}

func tallyOf(status Status, openFindings int) heatTally {
	switch status {
	case InSync:
		return heatTally{heatInSync: 1, heatInSyncWithOpenFindings: min(openFindings, 1)}
	case Drifted:
		return heatTally{heatDrifted: 1}
	}
	return heatTally{heatNotChecked: 1}
}

func worstFirst(tallies map[string]heatTally) []string {
	return slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		s, t := tallies[a], tallies[b]
		return cmp.Or(slices.Compare(t[heatHigh:heatGaps], s[heatHigh:heatGaps]), t[heatNotChecked]-s[heatNotChecked],
			t[heatGaps]-s[heatGaps], cmp.Compare(a, b))
	})
}

// A heatPlace is a set and an account. For a Control Tower finding about a whole OU, the account is empty
// and target identifies the OU.
type heatPlace struct{ set, account, target string }

// heatTallies counts by set and account. It also returns the sets' names, because a finding may belong to
// a set that no longer exists.
func heatTallies(r *Report) (tallies map[heatPlace]heatTally, names map[string]string) {
	tallies, names = map[heatPlace]heatTally{}, map[string]string{}
	add := func(at heatPlace, name string, tally heatTally) {
		if at.account != "" {
			at.target = ""
		}
		tallies[at], names[at.set] = tallies[at].plus(tally), cmp.Or(name, at.set)
	}
	for i := range r.Instances {
		in := &r.Instances[i]
		add(heatPlace{set: in.StackSetID, account: in.Account}, in.StackSet, tallyOf(in.Status, in.OpenFindings))
	}
	for i := range r.Stacks {
		s := &r.Stacks[i]
		add(heatPlace{set: plainStacks, account: s.Account}, "", tallyOf(s.Status, s.OpenFindings))
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.IsOpen() {
			var tally heatTally
			tally[heatHigh+SeverityHigh.Rank()-f.Severity.Rank()] = 1
			add(heatPlace{deployerOf(f.Kind, f.StackSetID, f.StackSet, f.StackName), f.Account, f.PhysicalID}, f.StackSet, tally)
		}
	}
	// A gap that names no set affects every cell of its accounts. A gap that names no account affects every
	// cell of its set.
	touched := map[heatPlace]bool{}
	for _, g := range blockingOrAcceptedGaps(r) {
		set, accounts := deployerOf("", g.StackSetID, g.StackSet, g.StackName), listOrSingle(g.Accounts, g.Account)
		if len(accounts) == 0 && set != "" {
			if touched[heatPlace{set: set}] = true; names[set] == "" {
				add(heatPlace{set: set}, g.StackSet, heatTally{})
			}
		}
		for _, account := range accounts {
			touched[heatPlace{set: set, account: account}] = true
			if set != "" || len(r.Run.Parameters.Stacks) > 0 { // the gap may be why no stack was listed there
				add(heatPlace{set: cmp.Or(set, plainStacks), account: account}, g.StackSet, heatTally{})
			}
		}
	}
	for at, tally := range tallies {
		if touched[at] || touched[heatPlace{set: at.set}] || touched[heatPlace{account: at.account}] {
			tallies[at] = tally.plus(heatTally{heatGaps: 1})
		}
	}
	return tallies, names
}

func newHeatMap(r *Report, x *lookup) heatMap {
	tallies, names := heatTallies(r)
	bySet, setsByName := map[string]heatTally{}, map[string]int{}
	for at, tally := range tallies {
		bySet[at.set] = bySet[at.set].plus(tally)
	}
	for _, name := range names {
		setsByName[name]++
	}
	var heat heatMap
	columns := map[string]int{}
	for i, id := range worstFirst(bySet) {
		column := heatSet{ID: id, Name: spellOutControls(names[id])}
		if set := x.set(id); setsByName[names[id]] > 1 {
			column.Note = set.OwningAccount + " " + set.AdminRegion
		}
		heat.Sets, columns[id] = append(heat.Sets, column), i
	}

	heat.OUs = heatRows(tallies, columns, func(at heatPlace) string { return x.ou(at.account, at.target) })
	for i := range heat.OUs {
		if row := &heat.OUs[i]; row.Key == "" {
			row.Name = "(no known OU)"
		} else if len(row.Accounts) > 0 {
			row.Note = phrase.Counted(len(row.Accounts), "account")
		}
	}
	heat.Accounts = heatRows(tallies, columns, func(at heatPlace) string { return at.account })
	for i := range heat.Accounts {
		row := &heat.Accounts[i]
		if account := x.account(row.Key); account.Name != "" {
			row.Name, row.Note = spellOutControls(account.Name), spellOutControls(account.ID+" "+account.OUPath)
		}
		row.Name = cmp.Or(row.Name, "(no account)")
	}
	return heat
}

// heatRows gives one row for each group of places.
func heatRows(tallies map[heatPlace]heatTally, columns map[string]int, groupOf func(heatPlace) string) []heatRow {
	totals := map[string]heatTally{}
	cells := map[string]map[int]heatTally{}
	accounts, targets := map[string][]string{}, map[string][]string{}
	for at, tally := range tallies {
		group, column := spellOutControls(groupOf(at)), columns[at.set]
		if cells[group] == nil {
			cells[group] = map[int]heatTally{}
		}
		totals[group] = totals[group].plus(tally)
		cells[group][column] = cells[group][column].plus(tally)
		if at.target != "" {
			targets[group] = append(targets[group], at.target)
		} else {
			accounts[group] = append(accounts[group], at.account)
		}
	}
	var rows []heatRow
	for _, group := range worstFirst(totals) {
		row := heatRow{
			Key: group, Name: group, Accounts: order.Distinct(accounts[group]), Targets: order.Distinct(targets[group]),
		}
		for _, column := range slices.Sorted(maps.Keys(cells[group])) {
			tally := cells[group][column]
			row.Cells = append(row.Cells, append([]int{column}, tally[:]...))
		}
		rows = append(rows, row)
	}
	return rows
}
