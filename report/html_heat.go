package report

import (
	"cmp"
	"maps"
	"slices"
)

// heatMap counts instances by StackSet, for each OU and each account. Rows and columns are sorted worst first.
type heatMap struct {
	Sets     []heatSet `json:"sets"`
	OUs      []heatRow `json:"ous"`
	Accounts []heatRow `json:"accounts"`
}

type heatSet struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Note string `json:"note"`
}

type heatRow struct {
	Name     string   `json:"name"`
	Note     string   `json:"note"`
	Accounts []string `json:"accounts"`
	Cells    [][4]int `json:"cells"` // the set's index; in sync, drifted, not checked
}

// heatTally counts instances in sync, drifted and not checked.
type heatTally [3]int

func (t heatTally) plus(u heatTally) heatTally {
	return heatTally{t[0] + u[0], t[1] + u[1], t[2] + u[2]}
}

func tallyOf(status Status) heatTally {
	switch status {
	case InSync:
		return heatTally{1, 0, 0}
	case Drifted:
		return heatTally{0, 1, 0}
	}
	return heatTally{0, 0, 1}
}

func worstFirst(tallies map[string]heatTally) []string {
	return slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		return cmp.Or(tallies[b][1]-tallies[a][1], tallies[b][2]-tallies[a][2], cmp.Compare(a, b))
	})
}

func newHeatMap(r *Report, x *lookup) heatMap {
	bySet := map[string]heatTally{}
	for i := range r.Instances {
		in := &r.Instances[i]
		bySet[in.StackSetID] = bySet[in.StackSetID].plus(tallyOf(in.Status))
	}
	setsByName := map[string]int{}
	for id := range bySet {
		setsByName[x.set(id).Name]++
	}
	var heat heatMap
	columns := map[string]int{}
	for i, id := range worstFirst(bySet) {
		set := x.set(id)
		column := heatSet{ID: id, Name: spellOutControls(cmp.Or(set.Name, id))}
		if setsByName[set.Name] > 1 {
			column.Note = set.OwningAccount + " " + set.AdminRegion
		}
		heat.Sets, columns[id] = append(heat.Sets, column), i
	}

	heat.OUs = heatRows(r.Instances, columns, func(account string) string { return x.account(account).OUPath })
	for i, row := range heat.OUs {
		heat.OUs[i].Name = spellOutControls(cmp.Or(row.Name, "(OU unknown)"))
		heat.OUs[i].Note = "1 account"
		if n := len(row.Accounts); n > 1 {
			heat.OUs[i].Note = pageCount(n) + " accounts"
		}
	}
	heat.Accounts = heatRows(r.Instances, columns, func(account string) string { return account })
	for i, row := range heat.Accounts {
		if account := x.account(row.Name); account.Name != "" {
			heat.Accounts[i].Name = spellOutControls(account.Name)
			heat.Accounts[i].Note = spellOutControls(account.ID + " " + account.OUPath)
		}
	}
	return heat
}

// heatRows gives one row for each group of accounts that has an instance. The row takes the group's name.
func heatRows(instances []Instance, columns map[string]int, groupOf func(account string) string) []heatRow {
	totals := map[string]heatTally{}
	cells := map[string]map[int]heatTally{}
	accounts := map[string]map[string]bool{}
	for i := range instances {
		in := &instances[i]
		group, column, tally := groupOf(in.Account), columns[in.StackSetID], tallyOf(in.Status)
		if cells[group] == nil {
			cells[group], accounts[group] = map[int]heatTally{}, map[string]bool{}
		}
		totals[group] = totals[group].plus(tally)
		cells[group][column] = cells[group][column].plus(tally)
		accounts[group][in.Account] = true
	}
	var rows []heatRow
	for _, group := range worstFirst(totals) {
		row := heatRow{Name: group, Accounts: slices.Sorted(maps.Keys(accounts[group]))}
		for _, column := range slices.Sorted(maps.Keys(cells[group])) {
			tally := cells[group][column]
			row.Cells = append(row.Cells, [4]int{column, tally[0], tally[1], tally[2]})
		}
		rows = append(rows, row)
	}
	return rows
}
