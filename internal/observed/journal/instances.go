package journal

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
)

// shortPage is how a page of instances is stored. Such pages can be half of a journal, since
// an instance may be listed both before and after its detection.
type shortPage struct {
	observed.Page[observed.Instance]
	Rows []shortRow `json:"rows,omitempty"`
}

type shortRow struct {
	observed.Instance
	// Stack takes the place of StackID if that begins with usualPrefix. It is the rest of the id.
	Stack string `json:"stack,omitempty"`
	// Ditto takes the place of the three statuses if they are those of the row before.
	Ditto bool `json:"ditto,omitempty"`
}

func usualPrefix(setID string, at observed.Where) string {
	name, _, _ := strings.Cut(setID, ":")
	return "arn:aws:cloudformation:" + at.Region + ":" + at.Account + ":stack/StackSet-" + name + "-"
}

func withStatusesOf(i, other observed.Instance) observed.Instance {
	i.Status, i.DetailedStatus, i.DriftStatus = other.Status, other.DetailedStatus, other.DriftStatus
	return i
}

func shorten(page *observed.Page[observed.Instance]) *shortPage {
	if page == nil {
		return nil
	}
	short := &shortPage{Page: *page, Rows: make([]shortRow, len(page.Rows))}
	for n, i := range page.Rows {
		row := shortRow{Instance: i}
		if n > 0 && i == withStatusesOf(i, page.Rows[n-1]) {
			row.Instance, row.Ditto = withStatusesOf(i, observed.Instance{}), true
		}
		if rest, ok := strings.CutPrefix(i.StackID, usualPrefix(page.Set, i.Where)); ok && rest != "" {
			row.StackID, row.Stack = "", rest
		}
		short.Rows[n] = row
	}
	return short
}

// inFull undoes shorten.
func (short *shortPage) inFull() *observed.Page[observed.Instance] {
	if short == nil {
		return nil
	}
	page := short.Page
	page.Rows = make([]observed.Instance, len(short.Rows))
	for n, row := range short.Rows {
		if n > 0 && row.Ditto {
			row.Instance = withStatusesOf(row.Instance, page.Rows[n-1])
		}
		if row.Stack != "" {
			row.StackID = usualPrefix(page.Set, row.Where) + row.Stack
		}
		page.Rows[n] = row.Instance
	}
	return &page
}
