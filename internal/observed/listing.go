package observed

import (
	"cmp"
	"slices"
	"time"
)

type located interface {
	Instance | Result
	where() Where
}

func (w Where) where() Where { return w }

// Compare orders by account, then Region.
func (w Where) Compare(other Where) int {
	return cmp.Or(cmp.Compare(w.Account, other.Account), cmp.Compare(w.Region, other.Region))
}

// Listing is the latest listing that reached its end, one row for each
// account and Region, sorted.
type Listing[T located] struct {
	Rows   []T
	Whole  bool
	InPart bool // only the accounts or Regions in scope were listed
	// At is the local time of the latest page of the rows that Seen returns.
	At time.Time

	pending []T
}

func (l *Listing[T]) add(at time.Time, page *Page[T], shareWords func(T) T) {
	if page.Last || !l.Whole {
		l.At = at
	}
	if page.Number == 0 {
		l.pending = nil
	}
	for _, row := range page.Rows {
		l.pending = append(l.pending, shareWords(row))
	}
	if page.Last {
		l.Rows, l.Whole, l.InPart, l.pending = slices.Clone(distinct(l.pending)), true, page.InPart, nil
	}
}

// Seen returns the complete listing if there is one, and otherwise the rows that have arrived so far.
func (l *Listing[T]) Seen() []T {
	if l.Whole {
		return l.Rows
	}
	return distinct(slices.Clone(l.pending))
}

// Find returns a row of the whole listing.
func (l *Listing[T]) Find(at Where) (T, bool) {
	i, ok := slices.BinarySearchFunc(l.Rows, at, func(row T, at Where) int { return row.where().Compare(at) })
	if !ok {
		var none T
		return none, false
	}
	return l.Rows[i], true
}

// distinct keeps the last row for each instance: pages can overlap when the list shifts under them.
func distinct[T located](rows []T) []T {
	slices.Reverse(rows)
	slices.SortStableFunc(rows, func(a, b T) int { return a.where().Compare(b.where()) })
	return slices.CompactFunc(rows, func(a, b T) bool { return a.where() == b.where() })
}
