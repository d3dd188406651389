package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// ownerTotal counts the findings of one owner. All but Accepted and Equivalent
// count only open ones.
type ownerTotal struct {
	Owner                      string
	Open, Accepted, Equivalent int
	Severities                 map[Severity]int
	NewOrChanged, Overdue      int
	patterns, accounts, sets   map[string]bool
}

// ownerTotals puts the owner with the most high-severity findings first.
func ownerTotals(findings []Finding) []ownerTotal {
	byOwner := map[string]ownerTotal{}
	for i := range findings {
		owner := cmp.Or(findings[i].Owner, "(no owner)")
		total, ok := byOwner[owner]
		if !ok {
			total = ownerTotal{
				Owner: owner, Severities: map[Severity]int{},
				patterns: map[string]bool{}, accounts: map[string]bool{}, sets: map[string]bool{},
			}
		}
		total.add(&findings[i])
		byOwner[owner] = total
	}
	return slices.SortedFunc(maps.Values(byOwner), func(a, b ownerTotal) int {
		return cmp.Or(b.Severities[SeverityHigh]-a.Severities[SeverityHigh], b.Open-a.Open, cmp.Compare(a.Owner, b.Owner))
	})
}

func (t *ownerTotal) add(f *Finding) {
	switch f.State {
	case StateAccepted:
		t.Accepted++
		return
	case StateEquivalent:
		t.Equivalent++
		return
	}
	t.Open++
	t.Severities[f.Severity]++
	if f.Change == ChangeNew || f.Change == ChangeChanged || f.Lapsed {
		t.NewOrChanged++
	}
	if d := f.Decision; d != nil && (d.Status == DecisionOverdue || d.Status == DecisionExpired) {
		t.Overdue++
	}
	t.patterns[f.PatternID], t.accounts[f.Account], t.sets[f.StackSet] = true, true, true
	// A Control Tower finding may have no account and no StackSet.
	delete(t.accounts, "")
	delete(t.sets, "")
}

func ownerColumns() []xlsx.Column[ownerTotal] {
	type row = ownerTotal
	return []xlsx.Column[row]{
		wrappedColumn("Owner", setWidth, func(t *row) string { return t.Owner }),
		countColumn("Open findings", func(t *row) int { return t.Open }),
		highlightedCountColumn("High", xlsx.Bad, func(t *row) int { return t.Severities[SeverityHigh] }),
		highlightedCountColumn("Medium", xlsx.Warn, func(t *row) int { return t.Severities[SeverityMedium] }),
		countColumn("Low", func(t *row) int { return t.Severities[SeverityLow] }),
		countColumn("Info", func(t *row) int { return t.Severities[SeverityInfo] }),
		countColumn("Patterns", func(t *row) int { return len(t.patterns) }),
		countColumn("Accounts", func(t *row) int { return len(t.accounts) }),
		countColumn("New, changed or lapsed", func(t *row) int { return t.NewOrChanged }),
		highlightedCountColumn("Overdue or expired", xlsx.Bad, func(t *row) int { return t.Overdue }),
		countColumn("Accepted", func(t *row) int { return t.Accepted }),
		countColumn("Equivalent", func(t *row) int { return t.Equivalent }),
		listColumn("StackSets with open findings", sentenceWidth, func(t *row) []string { return slices.Sorted(maps.Keys(t.sets)) }),
	}
}
