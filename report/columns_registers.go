package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/date"
	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// exception is a finding or a gap whose acceptance is in force.
type exception struct {
	id, what, where string
	severity        Severity // empty for a gap
	*Decision
}

// exceptionsOf returns the accepted findings and gaps, sorted by the day on which their acceptance expires.
func exceptionsOf(v *View, x *lookup) (all []exception) {
	for i := range v.Findings {
		if f := &v.Findings[i]; f.State == StateAccepted {
			where := x.where(cmp.Or(f.StackSet, f.StackName), f.Account, f.Region)
			all = append(all, exception{f.ID, whatDiffers(f), where, f.Severity, cmp.Or(f.Decision, &Decision{})})
		}
	}
	for i := range v.Gaps {
		if g := &v.Gaps[i]; g.Decision.Accepts() {
			all = append(all, exception{g.ID, "Not checked: " + g.Detail, gapPlace(x, g), "", g.Decision})
		}
	}
	slices.SortStableFunc(all, func(a, b exception) int { return cmp.Compare(a.Expires, b.Expires) })
	return all
}

func (x *lookup) where(stack, account, region string) string {
	return joinNonEmpty(stack, x.accountLabel(account), region)
}

func whatDiffers(f *Finding) string {
	change := changeInWords(f.Kind, f.LogicalID, f.Path, f.Expected, f.Actual)
	return strings.TrimSuffix(resourceName(f.LogicalID, f.Kind)+": "+change, ": ")
}

func exceptionColumns() []xlsx.Column[exception] {
	type row = exception
	return []xlsx.Column[row]{
		textColumn("ID", idWidth, func(e *row) string { return e.id }),
		enumColumn("Severity", 10, func(e *row) Severity { return e.severity }),
		wrappedColumn("What", 34, func(e *row) string { return e.what }),
		wrappedColumn("Where", valueWidth, func(e *row) string { return e.where }),
		wrappedColumn("Why", valueWidth, func(e *row) string { return e.Reason }),
		wrappedColumn("Owner", 14, func(e *row) string { return e.Owner }),
		wrappedColumn("Approver", 14, func(e *row) string { return e.Approver }),
		wrappedColumn("Ticket", 11, func(e *row) string { return e.Ticket }),
		dateColumn("First applied", func(e *row) string { return e.FirstApplied }),
		dateColumn("Expires", func(e *row) string { return e.Expires }),
		wrappedColumn("Source", nameWidth, func(e *row) string { return e.Source }),
	}
}

func fixColumns(x *lookup) []xlsx.Column[Fix] {
	type row = Fix
	return slices.Concat([]xlsx.Column[row]{
		textColumn("Finding ID", idWidth, func(f *row) string { return f.ID }),
		enumColumn("Severity", 10, func(f *row) Severity { return f.Severity }),
		teamColumn(func(f *row) string { return f.AssignedTo }),
		wrappedColumn("What", valueWidth, func(f *row) string {
			return strings.TrimSpace(resourceName(f.LogicalID, f.Kind) + " " + f.Path)
		}),
		wrappedColumn("Where", valueWidth, func(f *row) string {
			return x.where(cmp.Or(f.StackSet, f.StackName), f.Account, f.Region)
		}),
		dateColumn("First seen", func(f *row) string { return f.FirstSeen }),
		dateColumn("Due", func(f *row) string { return f.Due }),
		dateColumn("Seen fixed", func(f *row) string { return f.FixedOn }),
		cellColumn("Days taken", 9, func(f *row) xlsx.Cell { return xlsx.Int(date.DaysBetween(f.FirstSeen, f.FixedOn)) }),
		cellColumn("Days allowed", 10, func(f *row) xlsx.Cell {
			if f.Due == "" {
				return xlsx.Cell{}
			}
			return xlsx.Int(date.DaysBetween(f.FirstSeen, f.Due))
		}),
		cellColumn("In time", 12, inTimeCell),
		wrappedColumn("Ticket", 14, func(f *row) string { return f.Ticket }),
		enumColumn("Kind", kindWidth, func(f *row) FindingKind { return f.Kind }),
	}, namedAccountColumns(x, "Account", func(f *row) string { return f.Account }))
}

func inTimeCell(f *Fix) xlsx.Cell {
	switch {
	case f.Due == "":
		return xlsx.Text("no deadline").With(xlsx.Muted)
	case f.FixedOn <= f.Due:
		return xlsx.Bool(true).With(xlsx.Good)
	}
	return xlsx.Bool(false).With(xlsx.Bad)
}
