package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/sheet"
)

// A column is defined once, in the columns files, for the workbook, the CSV
// file and the page. Value(&row).String() gives a cell as text.

// Widths, in characters, of values that several tables show.
const (
	idWidth      = 19
	accountWidth = 14
	nameWidth    = 20
	setWidth     = 25
	regionWidth  = 14
	countWidth   = 13
	valueWidth   = 28
	proseWidth   = 52
	commandWidth = 70
	adviceWidth  = 110
)

// tones colours the words that carry a judgement. Any other word is plain.
var tones = map[string]sheet.Tone{
	string(VerdictClean): sheet.Good, string(VerdictFindings): sheet.Bad, string(VerdictIncomplete): sheet.Warn,
	string(CoverageFull): sheet.Good, string(CoverageLimited): sheet.Warn,
	string(InSync): sheet.Good, string(Drifted): sheet.Bad, string(NotChecked): sheet.Warn,
	string(SetAudited): sheet.Good, string(SetNotAudited): sheet.Warn,
	string(SetNoInstances): sheet.Muted, string(SetOutOfScope): sheet.Muted,
	string(Compared): sheet.Good, string(NotCompared): sheet.Warn, string(ComparisonUncertain): sheet.Warn,
	string(StateOpen): sheet.Bad, string(StateAccepted): sheet.Muted, string(StateEquivalent): sheet.Muted,
	string(SeverityHigh): sheet.Bad, string(SeverityMedium): sheet.Warn, string(SeverityInfo): sheet.Muted,
	string(ChangeNew): sheet.Warn, string(ChangeChanged): sheet.Warn,
	string(ResolvedFixed): sheet.Good, string(ResolvedRemoved): sheet.Muted, unverified: sheet.Warn,
	string(DecisionExpired): sheet.Bad, string(DecisionOverdue): sheet.Bad, string(DecisionValueChanged): sheet.Warn,
	string(DecisionConflicting): sheet.Warn, string(DecisionUnused): sheet.Muted,
}

func wordCell[W ~string](word W) sheet.Cell {
	return sheet.Text(string(word)).With(tones[string(word)])
}

// alarmCell is a count that takes a tone unless it is zero.
func alarmCell(n int, tone sheet.Tone) sheet.Cell {
	if n == 0 {
		tone = sheet.Plain
	}
	return sheet.Int(n).With(tone)
}

func cellColumn[T any](header string, width float64, value func(*T) sheet.Cell) sheet.Column[T] {
	return sheet.Column[T]{Header: header, Width: width, Value: value}
}

// textColumn keeps to one line, and proseColumn wraps.
func textColumn[T any](header string, width float64, value func(*T) string) sheet.Column[T] {
	return cellColumn(header, width, func(row *T) sheet.Cell { return sheet.Text(value(row)) })
}

func proseColumn[T any](header string, width float64, value func(*T) string) sheet.Column[T] {
	column := textColumn(header, width, value)
	column.Wrap = true
	return column
}

// asideColumn is for long text that is looked up rather than scanned. It would
// otherwise leave a few rows to a screen.
func asideColumn[T any](header string, width float64, value func(*T) string) sheet.Column[T] {
	column := proseColumn(header, width, value)
	column.Lines = 3
	return column
}

func listColumn[T any](header string, width float64, value func(*T) []string) sheet.Column[T] {
	return asideColumn(header, width, func(row *T) string { return strings.Join(value(row), ", ") })
}

func wordColumn[T any, W ~string](header string, width float64, value func(*T) W) sheet.Column[T] {
	return cellColumn(header, width, func(row *T) sheet.Cell { return wordCell(value(row)) })
}

func countColumn[T any](header string, value func(*T) int) sheet.Column[T] {
	return alarmColumn(header, sheet.Plain, value)
}

func alarmColumn[T any](header string, tone sheet.Tone, value func(*T) int) sheet.Column[T] {
	return cellColumn(header, countWidth, func(row *T) sheet.Cell { return alarmCell(value(row), tone) })
}

func flagColumn[T any](header string, value func(*T) bool) sheet.Column[T] {
	return cellColumn(header, countWidth, func(row *T) sheet.Cell { return sheet.Bool(value(row)) })
}

func timeColumn[T any](header string, value func(*T) time.Time) sheet.Column[T] {
	return cellColumn(header+" (UTC)", 19, func(row *T) sheet.Cell { return sheet.Time(value(row)) })
}

func accountColumn[T any](header string, id func(*T) string) sheet.Column[T] {
	return cellColumn(header, accountWidth, func(row *T) sheet.Cell { return sheet.ID(id(row)) })
}

// namedAccountColumns gives an account's id with its name beside it.
func namedAccountColumns[T any](x *lookup, header string, id func(*T) string) []sheet.Column[T] {
	return []sheet.Column[T]{
		accountColumn(header, id),
		proseColumn(header+" name", nameWidth, func(row *T) string { return x.account(id(row)).Name }),
	}
}

// decisionColumns shows a row's decision, which may be nil.
func decisionColumns[T any](decision func(*T) *Decision) []sheet.Column[T] {
	var none Decision
	of := func(row *T) *Decision { return cmp.Or(decision(row), &none) }
	return []sheet.Column[T]{
		textColumn("Decision", 11, func(row *T) string { return of(row).Decision }),
		wordColumn("Decision status", 16, func(row *T) DecisionStatus { return of(row).Status }),
		proseColumn("Decision owner", 18, func(row *T) string { return of(row).Owner }),
		proseColumn("Decision reason", valueWidth, func(row *T) string { return of(row).Reason }),
		cellColumn("Expires or due", 12, func(row *T) sheet.Cell { return sheet.Date(of(row).Expires) }),
		proseColumn("Approver", 16, func(row *T) string { return of(row).Approver }),
		proseColumn("Ticket", 14, func(row *T) string { return of(row).Ticket }),
	}
}
