package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
)

var (
	headings = []string{
		HeadingID, HeadingDigest,
		HeadingDecision, HeadingOwner, HeadingReason, HeadingExpires, HeadingApprover, HeadingTicket,
	}
	// A list of ids, typed from scratch, needs only these.
	listHeadings  = []string{HeadingID, HeadingDecision, HeadingOwner, HeadingReason, HeadingExpires}
	formulaErrors = []string{"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}

	errNoHeader = fmt.Errorf("no row among the first %d has the headings %s: start from a bundle's decisions.xlsx",
		maxTitleRows, strings.Join(headings, ", "))
	errNoAudit        = errors.New("a list of ids with no Digest column is bound to the values in an audit: give it to driftaudit report, or with --baseline")
	errNoRows         = errors.New("there are headings but no rows: the file may have been cut short")
	errTooManyRows    = fmt.Errorf("more than the limit of %d rows", MaxRows)
	errTooManyColumns = fmt.Errorf("more than the limit of %d columns", maxColumns)
)

// table reads the rows of one sheet, from a workbook or from CSV.
type table struct {
	*reading
	sheet    string // named only if it is not the file's first table
	date1904 *bool  // see parseDate
	columns  map[string]int
	isList   bool
	rows     int
	hasBody  bool
}

func heading(cell string) string {
	if len(cell) < 64 {
		cell = strings.Trim(tidy(cell), "*: ")
		for _, h := range headings {
			if strings.EqualFold(h, cell) {
				return h
			}
		}
	}
	return ""
}

// isHeader takes ID and Decision, or half of the headings, as proof, so that the missing ones can be named.
func isHeader(cells []string) bool {
	found := map[string]bool{"": true}
	for _, cell := range cells {
		found[heading(cell)] = true
	}
	return found[HeadingID] && found[HeadingDecision] || len(found)-1 >= len(headings)/2
}

// add takes the next row. An error ends the file.
func (t *table) add(number int, cells []string) error {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return nil
	}
	switch t.rows++; {
	case t.rows > MaxRows:
		return errTooManyRows
	case t.columns == nil && t.rows > maxTitleRows:
		return errNoHeader
	case len(cells) > maxColumns:
		return fmt.Errorf("row %d: %w", number, errTooManyColumns)
	case isHeader(cells):
		if err := t.header(cells); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
	case t.columns != nil:
		t.hasBody = true
		t.row(number, cells)
	case slices.ContainsFunc(cells, stampStart.MatchString):
		return fmt.Errorf("row %d comes before the headings: put the row of headings back on top", number)
	}
	return nil
}

func (t *table) header(cells []string) error {
	t.columns, t.isList = map[string]int{}, true
	var faults []string
	for i, cell := range cells {
		h := heading(cell)
		if _, twice := t.columns[h]; twice && h != "" {
			faults = append(faults, fmt.Sprintf("two columns are headed %q", h))
		}
		t.columns[h] = i
		// Any other column may show values from another audit, or be a mistyped heading.
		if h == HeadingDigest || h == "" && tidy(cell) != "" {
			t.isList = false
		}
	}
	needed := headings
	if t.isList {
		needed = listHeadings
	}
	for _, h := range needed {
		if _, ok := t.columns[h]; !ok {
			faults = append(faults, fmt.Sprintf("no column is headed %q", h))
		}
	}
	switch {
	case len(faults) > 0:
		return fmt.Errorf("%s: keep the columns of a bundle's decisions.xlsx, or make a list with only %s, and optionally %s and %s",
			strings.Join(faults, "; "), strings.Join(listHeadings, ", "), HeadingApprover, HeadingTicket)
	case t.isList && t.lookup == nil:
		return errNoAudit
	}
	return nil
}

func (t *table) row(number int, cells []string) {
	cell := func(heading string) string {
		if i, ok := t.columns[heading]; ok && i < len(cells) {
			return tidy(cells[i])
		}
		return ""
	}
	source, place := decision.Source{File: t.name(), Row: number}, fmt.Sprintf("row %d", number)
	if t.sheet != "" {
		source.File, place = fmt.Sprintf("%s (%s)", source.File, tidy(t.sheet)), fmt.Sprintf("sheet %s %s", quote(t.sheet), place)
	}
	id, digest := cell(HeadingID), cell(HeadingDigest)
	a := decision.Answer{
		Decision: strings.ToLower(cell(HeadingDecision)), Owner: cell(HeadingOwner), Reason: cell(HeadingReason),
		Expires: cell(HeadingExpires), Approver: cell(HeadingApprover), Ticket: cell(HeadingTicket),
	}
	if digest == "" && a == (decision.Answer{}) {
		return // a note or a subtotal
	}
	var faults []string
	if a.Expires != "" {
		if day, err := parseDate(a.Expires, t.date1904); err != nil {
			faults = append(faults, err.Error())
		} else {
			a.Expires = day
		}
	}
	stamp, err := t.stamp(id, digest)
	if err != nil {
		faults = append(faults, err.Error())
	}
	d, says := stamp.decide(a)
	// A date that cannot be read makes an untouched row look changed.
	if says && (a.Decision != "" || len(faults) == 0) {
		faults = append(faults, checkRow(d.Answer, stamp.Origin)...)
	}
	for _, f := range faults {
		t.fault(place, "%s", f)
	}
	if says && len(faults) == 0 {
		d.Source = source
		t.decisions = append(t.decisions, d)
	}
}

// stamp reads a row's Digest cell, or makes what a list lacks.
func (t *table) stamp(id, digest string) (Stamp, error) {
	if !t.isList {
		s, ok := parseStamp(id, digest)
		if !ok {
			return s, fmt.Errorf("the %s cell is missing, cut short or does not belong with %s %s: "+
				"copy the whole row again from the bundle's decisions.xlsx, and sort only whole rows", HeadingDigest, HeadingID, quote(id))
		}
		return s, nil
	}
	d, err := t.lookup(id)
	if err != nil {
		return Stamp{}, fmt.Errorf("%s %s: %w", HeadingID, quote(id), err)
	}
	return Stamp{Match: d.Match, Origin: Blank, Revision: d.Sheet.Revision - 1, BoundTo: d.Sheet.BoundTo}, nil
}

// decide gives what a row with this answer says, if it says anything.
func (s Stamp) decide(a decision.Answer) (d decision.Decision, says bool) {
	d = decision.Decision{Match: s.Match, Answer: a, Sheet: &decision.Sheet{BoundTo: s.BoundTo, Revision: s.Revision + 1}}
	switch {
	case s.untouched(a):
		d.Sheet.Prefilled, d.Sheet.Revision = true, s.Revision
		return d, s.Origin == Carried
	case a == decision.Answer{}:
		d.Decision = decision.Withdraw
		return d, s.Origin == Carried || s.Origin == Stale
	}
	return d, true
}

func checkRow(a decision.Answer, origin Origin) []string {
	switch {
	case a.Decision == "":
		return []string{"the row is filled in but has no decision: choose accept, promote, revert or withdraw"}
	case a.Decision == decision.Withdraw && origin == Copied:
		return []string{"this decision was not made on this row, so it cannot be withdrawn here: remove it at its source, or choose promote or revert"}
	}
	faults := checkAnswer(a, decision.Accept, decision.Promote, decision.Revert, decision.Withdraw)
	for i, field := range answerFields(&a) {
		if slices.Contains(formulaErrors, *field) {
			faults = append(faults, fmt.Sprintf("%s holds the formula error %s: type the text again", answerKeys[i], *field))
		}
	}
	return faults
}
