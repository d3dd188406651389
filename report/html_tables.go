package report

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// A table ends at either limit, so that the page still opens. Its most
// important rows come first, and it says how many it left out.
const (
	pageTableRows  = 100_000
	pageTableBytes = 48 << 20
)

// pageData is the JSON that the page's script reads.
type pageData struct {
	Texts  []any                `json:"texts"` // see textPool
	Tables map[string]pageTable `json:"tables"`
	Heat   heatMap              `json:"heat"`
}

// pageLayout names columns by their headers. An opened row shows every column.
type pageLayout struct {
	// Lead gives the cells of a closed row: each a column, then those in small print below it.
	Lead    [][]string `json:"lead"`
	Filters []string   `json:"filters,omitempty"`
}

type pageTable struct {
	pageLayout
	Total   int          `json:"total"` // rows in the report, which may be more than are here
	Columns []pageColumn `json:"columns"`
}

type pageColumn struct {
	Header string         `json:"header"`
	Cells  []int          `json:"cells"`           // indexes into pageData.Texts
	Tones  map[int]string `json:"tones,omitempty"` // the CSS class of each text that has one
}

var toneClasses = map[xlsx.Tone]string{xlsx.Good: "good", xlsx.Bad: "bad", xlsx.Warn: "warn", xlsx.Muted: "plain"}

// pageLayouts is keyed by the id of the element that holds the table.
var pageLayouts = map[string]pageLayout{
	"patterns": {
		[][]string{{"Severity"}, {"Logical ID", "Kind", "Nested path", "Property path"}, {"StackSet"}, {"Expected"}, {"Open"}, {"Accounts"}, {"Findings"}},
		[]string{"Severity", "StackSet"},
	},
	"findings": {
		[][]string{{"Severity"}, {"State", "Since baseline"}, {"Logical ID", "Kind", "Nested path", "Property path"}, {"StackSet", "Owner"}, {"Account", "Account name", "Region"}, {"Expected"}},
		[]string{"Severity", "State", "Kind", "StackSet", "Region", "Owner", "Since baseline"},
	},
	"owners": {Lead: [][]string{{"Owner"}, {"Open findings"}, {"High"}, {"Medium"}, {"Patterns"}, {"Overdue or expired"}, {"Accepted"}}},
	"gaps": {
		[][]string{{"Blocking"}, {"Kind", "StackSet"}, {"Count"}, {"What was not seen"}, {"Remedy"}},
		[]string{"Blocking", "Kind"},
	},
	"unchecked": {
		[][]string{{"StackSet"}, {"Account", "Account name"}, {"Region"}, {"Reason not checked"}},
		[]string{"Reason not checked", "StackSet"},
	},
	"earlier": {
		[][]string{{"Outcome"}, {"Logical ID", "Kind", "Property path"}, {"StackSet"}, {"Account", "Account name", "Region"}, {"Detail"}},
		[]string{"Outcome"},
	},
	"decisions": {
		[][]string{{"Decision status"}, {"Decision", "Decision owner"}, {"Applies to"}, {"Decision reason"}, {"Expires or due"}, {"Findings"}},
		[]string{"Decision status"},
	},
	"sets": {
		[][]string{{"StackSet", "Admin Region"}, {"Outcome"}, {"In sync"}, {"Not checked"}, {"Resources not checked"}, {"Drifted"}, {"Ties out with AWS"}},
		[]string{"Outcome"},
	},
	"coverage": {
		[][]string{{"Coverage"}, {"StackSet"}, {"Logical ID", "Resource type"}, {"Note"}},
		[]string{"Coverage", "StackSet"},
	},
}

func newPageData(r *Report) pageData {
	x, pool := newLookup(r), newTextPool()
	var unchecked []Instance
	for i := range r.Instances {
		if status := r.Instances[i].Status; status != InSync && status != Drifted {
			unchecked = append(unchecked, r.Instances[i])
		}
	}
	// Two sets may share a name, so the heat map filters by id.
	findings := append(findingColumns(x), textColumn("StackSet ID", 0, func(f *Finding) string { return f.StackSetID }))
	instances := append(instanceColumns(x), textColumn("StackSet ID", 0, func(i *Instance) string { return i.StackSetID }))

	tables := map[string]pageTable{
		"findings": newPageTable(pool, findings, r.Findings, func(a, b *Finding) int {
			return cmp.Or(trueFirst(a.State == StateOpen, b.State == StateOpen), b.Severity.Rank()-a.Severity.Rank())
		}),
		"patterns": newPageTable(pool, patternColumns(), r.Patterns, func(a, b *Pattern) int {
			return cmp.Or(trueFirst(a.Open > 0, b.Open > 0), b.Severity.Rank()-a.Severity.Rank(), b.Open-a.Open)
		}),
		"gaps": newPageTable(pool, gapColumns(x), r.Gaps, func(a, b *Gap) int { return trueFirst(a.Blocking, b.Blocking) }),
		"coverage": newPageTable(pool, coverageColumns(x), setResources(r.StackSets), func(a, b *setResource) int {
			return trueFirst(a.Coverage != Compared, b.Coverage != Compared)
		}),
		"owners":    newPageTable(pool, ownerColumns(), ownerTotals(r.Findings), nil),
		"unchecked": newPageTable(pool, instances, unchecked, nil),
		"earlier":   newPageTable(pool, earlierColumns(x), slices.Concat(r.Unverified, r.Resolved), nil),
		"decisions": newPageTable(pool, decisionUseColumns(), r.Decisions, nil),
		"sets":      newPageTable(pool, stackSetColumns(x), r.StackSets, nil),
	}
	for id, table := range tables {
		table.pageLayout = pageLayouts[id]
		tables[id] = table
	}
	return pageData{Texts: pool.texts, Tables: tables, Heat: newHeatMap(r, x)}
}

// newPageTable sorts the rows by order, unless it is nil. Equal rows keep the report's order.
func newPageTable[T any](pool *textPool, columns []xlsx.Column[T], rows []T, order func(a, b *T) int) pageTable {
	sorted := make([]*T, len(rows))
	for i := range rows {
		sorted[i] = &rows[i]
	}
	if order != nil {
		slices.SortStableFunc(sorted, order)
	}
	sorted = sorted[:min(len(sorted), pageTableRows)]

	table := pageTable{Total: len(rows)}
	for _, column := range columns {
		table.Columns = append(table.Columns, pageColumn{column.Header, make([]int, 0, len(sorted)), map[int]string{}})
	}
	limit := pool.bytes + pageTableBytes
	for _, row := range sorted {
		if pool.bytes > limit {
			break
		}
		for i, column := range columns {
			cell, out := column.Value(row), &table.Columns[i]
			text := pool.add(cell.String())
			out.Cells = append(out.Cells, text)
			if cell.Tone != xlsx.Plain {
				out.Tones[text] = toneClasses[cell.Tone]
			}
		}
	}
	return table
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
