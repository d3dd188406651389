package decision

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// A binding has to fit in one spreadsheet cell.
const (
	maxSiblings = 200
	maxScope    = 2000
)

// Binder says what a person sees when they answer a row, as a list of words.
// Stored decisions depend on these words: a golden test pins them.
type Binder struct {
	properties map[string]string   // pattern id to its property
	siblings   map[string][]string // property to the marks of all patterns on it
}

// NewBinder prepares the bindings of a report's findings and their patterns.
func NewBinder(findings []report.Finding) *Binder {
	b := &Binder{properties: map[string]string{}, siblings: map[string][]string{}}
	for i := range findings {
		f := &findings[i]
		if _, ok := b.properties[f.PatternID]; !ok {
			p := property(f)
			b.properties[f.PatternID] = p
			b.siblings[p] = append(b.siblings[p], patternMark(f.PatternID))
		}
	}
	return b
}

// Finding binds to the expected and actual values as the report shows them,
// and so never to a redacted secret.
func (*Binder) Finding(f *report.Finding) []string { return []string{valueMark(f)} }

// Pattern binds to the property and to every value that it had. The id alone
// binds the pattern's own value; the rest lets a later audit tell a value that
// has changed since from one that was already there.
func (b *Binder) Pattern(id string) []string {
	p, ok := b.properties[id]
	if !ok || len(b.siblings[p]) > maxSiblings {
		return nil
	}
	return append([]string{p}, slices.Sorted(slices.Values(b.siblings[p]))...)
}

// Gap binds to the accounts and Regions, or to their digest if they are too many to list.
func (*Binder) Gap(g *report.Gap) []string {
	words := scope(g)
	if len(words) > maxScope {
		return []string{mark(words...)}
	}
	return words
}

// CoversFinding reports whether f still has the values that d was made for.
func (d Decision) CoversFinding(f *report.Finding) bool {
	switch {
	case d.Sheet == nil:
		return true
	case d.Match.ID != "":
		return slices.Contains(d.Sheet.BoundTo, valueMark(f))
	}
	return fits(d.Match.PatternID, f.PatternID)
}

// CoversGap reports whether g has kept within the accounts and Regions that d was made for.
func (d Decision) CoversGap(g *report.Gap) bool {
	if d.Sheet == nil {
		return true
	}
	seen := make(map[string]bool, len(d.Sheet.BoundTo))
	for _, word := range d.Sheet.BoundTo {
		seen[word] = true
	}
	words := scope(g)
	return seen[mark(words...)] || every(words, func(w string) bool { return seen[w] })
}

func scope(g *report.Gap) []string {
	accounts, regions := union(g.Account, g.Accounts), union(g.Region, g.Regions)
	if len(accounts) == 0 {
		accounts = []string{"any-account"}
	}
	if len(regions) == 0 {
		regions = []string{"any-region"}
	}
	return append(accounts, regions...)
}

func union(one string, many []string) []string {
	all := slices.Clone(many)
	if one != "" {
		all = append(all, one)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func valueMark(f *report.Finding) string { return mark(f.Expected, f.Actual) }

func patternMark(id string) string { return mark(id)[:10] }

func property(f *report.Finding) string {
	return mark(f.StackSet, f.NestedPath, f.LogicalID, string(f.Kind), f.Path)
}

func mark(parts ...string) string { return digest.ID("v", parts...) }
