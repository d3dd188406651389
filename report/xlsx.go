package report

import (
	"errors"
	"io"
	"slices"

	"github.com/driftaudit/driftaudit/internal/sheet"
)

// listing is one of the workbook's tables, and its line in the table of contents.
type listing struct {
	name    string
	holds   string
	rows    int
	source  string // the records of report.json that the rows stand for, if any
	addTo   func(*sheet.Book)
	omitted bool
}

func newListing[T any](name, holds, source string, freeze int, columns []sheet.Column[T], rows []T) listing {
	return listing{name: name, holds: holds, source: source, rows: len(rows), addTo: func(b *sheet.Book) {
		sheet.AddTable(b, sheet.Table[T]{Name: name, Columns: columns, Rows: rows, Freeze: freeze})
	}}
}

func (l listing) unlessEmpty() listing {
	l.omitted = l.rows == 0
	return l
}

func listings(r *Report, x *lookup) []listing {
	return slices.DeleteFunc([]listing{
		newListing("Findings", "Each difference, and how to settle it", "findings", 1, findingColumns(x), r.Findings),
		newListing("Patterns", "The same change, counted once", "patterns", 1, patternColumns(), r.Patterns),
		newListing("By owner", "Who has what to answer", "", 1, ownerColumns(), ownerTotals(r.Findings)),
		newListing("Gaps", "What was not seen, and the remedy", "gaps", 1, gapColumns(x), r.Gaps),
		newListing("StackSets", "Each set, beside AWS's own counts", "stack_sets", 1, stackSetColumns(x), r.StackSets),
		newListing("Coverage", "Which template resources were compared", "stack_sets[].resources", 1, coverageColumns(x), setResources(r.StackSets)),
		newListing("Instances", "Each stack instance in scope", "instances", 2, instanceColumns(x), r.Instances),
		newListing("Accounts", "Each account and its OU", "accounts", 1, accountColumns(), r.Accounts),
		newListing("Where we searched", "Where StackSets were looked for", "searches", 1, searchColumns(x), r.Searches),
		newListing("Decisions", "What became of each decision", "decisions", 1, decisionUseColumns(), r.Decisions).unlessEmpty(),
		newListing("Since baseline", "Earlier findings now gone or not looked at", "unverified, resolved", 1,
			earlierColumns(x), slices.Concat(r.Unverified, r.Resolved)).unlessEmpty(),
	}, func(l listing) bool { return l.omitted })
}

// writeXLSX takes the spill folder and the row limit from options, and sets the rest.
func writeXLSX(w io.Writer, r *Report, digest string, options sheet.Options) (err error) {
	options.Title, options.Author, options.Created = reportTitle, "driftaudit "+r.Run.ToolVersion, r.Run.FinishedAt
	options.Footer = "report.json SHA-256 " + digest
	if r.Run.Simulated {
		options.Stamp = simulatedMark
	}
	book, err := sheet.New(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, book.Close()) }()

	tables := listings(r, newLookup(r))
	book.AddPage(summaryPage(r, digest, book, tables))
	for _, table := range tables {
		table.addTo(book)
	}
	book.AddPage(settingsPage(r))
	book.AddPage(methodPage())
	return book.Write(w)
}

func settingsPage(r *Report) *sheet.Page {
	p := newPage("Settings", 1, 28, 72)
	p.text(sheet.Title, "Settings")
	p.text(sheet.Note, "The settings that were in force, defaults included, named after their flags.")
	p.Row()
	for _, setting := range settings(&r.Run.Parameters) {
		p.fact(setting.Term, sheet.Text(setting.Text))
	}
	return p.Page
}

func methodPage() *sheet.Page {
	p := newPage("Method and limits", 1, 24, 104)
	p.text(sheet.Title, "Method and limits")
	for _, topic := range method {
		p.section(topic.Title)
		if topic.Intro != "" {
			p.text(sheet.Body, topic.Intro)
		}
		for _, point := range topic.Points {
			p.fact(point.Term, sheet.Text(point.Text))
		}
	}
	return p.Page
}

// xlsxPage lays out the rows that the printed sheets have in common.
type xlsxPage struct {
	*sheet.Page
	labelColumns int
}

func newPage(name string, labelColumns int, widths ...float64) xlsxPage {
	return xlsxPage{sheet.NewPage(name, widths...), labelColumns}
}

func (p xlsxPage) text(look sheet.Look, text string) {
	p.Row(sheet.Span{Cell: sheet.Text(text), Look: look})
}

func (p xlsxPage) banner(tone sheet.Tone, text string) {
	p.Row()
	p.Row(sheet.Span{Cell: sheet.Text(text).With(tone), Look: sheet.Banner})
}

func (p xlsxPage) section(title string) {
	p.Row()
	p.text(sheet.Section, title)
}

func (p xlsxPage) fact(label string, value sheet.Cell) {
	p.Row(sheet.Span{Cell: sheet.Text(label), Look: sheet.Label, Columns: p.labelColumns}, sheet.Span{Cell: value})
}

// table writes the headers, and returns a function that writes a row under
// them. Each header takes the number of columns that spans gives, and the one
// at index counts, if any, heads numbers.
func (p xlsxPage) table(spans []int, counts int, headers ...string) func(...sheet.Cell) {
	row := func(look sheet.Look, cells []sheet.Cell) {
		var out []sheet.Span
		for i, cell := range cells {
			out = append(out, sheet.Span{Cell: cell, Look: look, Columns: spans[i], Right: i == counts})
		}
		p.Row(out...)
	}
	var cells []sheet.Cell
	for _, header := range headers {
		cells = append(cells, sheet.Text(header))
	}
	row(sheet.Header, cells)
	return func(cells ...sheet.Cell) { row(sheet.Body, cells) }
}
