package years

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

const (
	accept   = "accept"
	withdraw = "withdraw"
)

type form string

const (
	inSheet form = "a sheet"
	inYAML  form = "YAML"
	inList  form = "a list"
)

var forms = []form{inSheet, inYAML, inList}

// level ranks answers. A gap's id is its own answer, and its kind a glob.
type level int

const (
	byGlob level = iota
	byPattern
	own
)

// answer is one row or entry, as someone wrote it. An edited one is another answer.
type answer struct {
	number, team     int
	form             form
	verdict, expires string
	id               string
	level            level
	about            time.Time // the end of the audit that its writer had before them

	row     binding // in a sheet: what the row showed
	match   string  // in YAML
	glob    func(difference) bool
	gapKind report.GapKind
}

// reason is unique, so that a report's decision leads back to its answer.
func (a *answer) reason() string { return fmt.Sprint("answer ", a.number) }

func (a *answer) subject() string { return cmp.Or(a.match, a.id) }

// binding is what an answer has come to stand for in one bundle. The places
// behind a gap are kept as differences with no property.
type binding struct {
	covers   set[difference]
	ended    set[difference] // a baseline has since shown them changed, fixed or gone
	replaces []*answer       // those that its writer could see
	metIn    time.Time       // for an id: the start of the audit that gave it its values
}

// showed gives what the bundle showed under an id.
func (b *bundle) showed(id string) set[difference] {
	all := set[difference]{}
	for _, f := range b.shown.Findings {
		if f.ID == id || f.PatternID == id {
			all[told(f)] = true
		}
	}
	for _, g := range where(b.shown.Gaps, func(g report.Gap) bool { return g.ID == id }) {
		for _, p := range b.placesOf(g) {
			all[difference{place: p}] = true
		}
	}
	return all
}

// gather works out the answers that b is judged with: those of the bundle that
// it was made from, those that its baseline carries, and those given now.
func (b *bundle) gather(from *bundle, j judging, first *bundle) {
	b.answers = map[*answer]binding{}
	newYAML := slices.ContainsFunc(j.files, func(f file) bool { return f.form == inYAML })
	b.carry(from, func(a *answer) bool { return a.form != inYAML || !newYAML })
	b.carry(j.baseline, func(a *answer) bool { return a.form != inYAML })
	before := slices.Collect(maps.Keys(b.answers))
	for _, f := range j.files {
		// A sheet also holds the earlier answers that it was written with.
		b.carry(f.sheetOf, func(a *answer) bool { return a.form != inYAML && a.verdict == accept })
		for _, a := range f.answers {
			b.carry(from, func(old *answer) bool { return old == a })
			for earlier := b.baseline; earlier != nil; earlier = earlier.baseline { // an audit may have gone without it
				if b.carry(earlier, func(old *answer) bool { return old == a }); earlier.answers[a].covers != nil {
					break
				}
			}
			if _, known := b.answers[a]; known {
				continue
			}
			if b.answers[a] = a.row; a.form == inList {
				b.answers[a] = binding{replaces: before}
			}
		}
	}
	for a, bound := range b.answers {
		if a.form != inSheet && a.id != "" {
			bound = b.meet(a, bound, first)
		}
		bound.ended = b.baseline.endings(a)
		b.answers[a] = bound
	}
}

func (b *bundle) carry(from *bundle, wanted func(*answer) bool) {
	if from == nil {
		return
	}
	for a, bound := range from.answers {
		if wanted(a) {
			have := b.answers[a]
			bound.covers, bound.replaces = union(have.covers, bound.covers), slices.Concat(have.replaces, bound.replaces)
			b.answers[a] = bound
		}
	}
}

// meet binds an id to what first showed under it, or else to the audit at hand.
// YAML that met the audit at hand goes on meeting it when it is resumed.
func (b *bundle) meet(a *answer, bound binding, first *bundle) binding {
	if len(bound.covers) == 0 && first != nil {
		bound.covers, bound.metIn = first.showed(a.id), first.began
	}
	if a.form == inYAML && (len(bound.covers) == 0 || bound.metIn.Equal(b.began)) {
		bound.covers, bound.metIn = union(bound.covers, b.showed(a.id)), b.began
	}
	return bound
}

// endings gives what an answer no longer covers once b is the baseline.
func (b *bundle) endings(a *answer) set[difference] {
	if b == nil || b.baseline == nil {
		return nil
	}
	bound, applied := b.answers[a]
	if !applied || !a.about.Before(b.began) {
		return bound.ended
	}
	ended := union(bound.ended, nil)
	for d := range bound.covers {
		if b.showsEnd(a.id, d) {
			ended[d] = true
		}
	}
	return ended
}

func (b *bundle) showsEnd(id string, d difference) bool {
	if d == (difference{place: d.place}) {
		in, listed := b.instance(d.place)
		return listed && in.Status != report.NotChecked && len(b.gapsOver(d.place)) == 0 && b.baseline.showed(id)[d]
	}
	_, still := b.finding(d)
	changed := slices.ContainsFunc(b.shown.Findings, func(f report.Finding) bool { return told(f).sameProperty(d) })
	gone := slices.ContainsFunc(b.shown.Resolved, func(f report.EarlierFinding) bool { return toldEarlier(f) == d })
	return !still && (changed || gone) && b.baseline.knows(d)
}

// item is something to be accepted: a difference, or an instance behind a gap.
type item struct {
	ids     []string     // under which the report shows it
	names   []difference // any of which an answer may cover
	gapKind report.GapKind
}

func (b *bundle) findingItem(d difference) item {
	f, _ := b.finding(d)
	return item{ids: []string{f.ID, f.PatternID}, names: []difference{d}}
}

func gapItem(g report.Gap, p place) item {
	names := []difference{{place: p}, {place: place{set: p.set}}, {place: p.search()}, {place: p.stackSearch()}}
	return item{ids: []string{g.ID}, names: names, gapKind: g.Kind}
}

func (b *bundle) accepts(it item) bool {
	for a := range b.answers {
		if b.flaw(a, it) == "" {
			return true
		}
	}
	return false
}

// flaw says why an answer does not accept an item, if it does not.
func (b *bundle) flaw(a *answer, it item) string {
	if a.verdict != accept {
		return "that is no acceptance"
	}
	if a.expires < b.lastBegan.UTC().Format(time.DateOnly) {
		return "that has expired"
	}
	if why := b.misses(a, it); why != "" {
		return why
	}
	for other := range b.answers {
		if b.overrules(other, a, it) {
			return "that another answer contradicts"
		}
	}
	return ""
}

// misses says why an answer is not about an item, if it is not.
func (b *bundle) misses(a *answer, it item) string {
	bound := b.answers[a]
	switch {
	case a.gapKind != "" && a.gapKind == it.gapKind, a.glob != nil && it.gapKind == "" && a.glob(it.names[0]):
		return ""
	case a.gapKind != "", a.glob != nil, it.gapKind != "" && a.id != it.ids[0]:
		return "that does not match"
	case slices.ContainsFunc(it.names, func(d difference) bool { return bound.covers[d] && !bound.ended[d] }):
		return ""
	case bound.ended[it.names[0]]:
		return "that had ended"
	case slices.ContainsFunc(slices.Collect(maps.Keys(bound.covers)), it.names[0].sameProperty):
		return "for another value"
	}
	return "for other instances"
}

// overrules reports whether other keeps the acceptance a from holding for an item.
func (b *bundle) overrules(other, a *answer, it item) bool {
	switch {
	case other.verdict == accept, other.level < a.level:
		return false
	case a.form != inYAML && other.form == inSheet && other.id == a.id && b.replaces(other, a):
		return true
	case other.verdict == withdraw && (a.form == inYAML || other.id != a.id): // it only takes back its own row
		return false
	case other.level == a.level && other.form == inYAML && a.form == inYAML && other.team == a.team: // one file is one voice
		return false
	case other.id != "" && !slices.Contains(it.ids, other.id), b.misses(other, it) != "":
		return false
	}
	// It stands unless its row was answered since, perhaps under the id of another index.
	for newer := range b.answers {
		if b.replaces(newer, other) && (newer.id == other.id || newer.level == other.level && b.misses(newer, it) == "") {
			return false
		}
	}
	return true
}

// replaces reports whether newer was written with old in view.
func (b *bundle) replaces(newer, old *answer) bool {
	return slices.Contains(b.answers[newer].replaces, old)
}

// blame says what is wrong with the answer that the report relies on.
func (b *bundle) blame(d *report.Decision, it item) string {
	for a := range b.answers {
		if d != nil && a.reason() == d.Reason {
			return fmt.Sprintf("an answer in %s %s", a.form, b.flaw(a, it))
		}
	}
	return "an answer that is no longer given"
}

func union[T comparable](a, b set[T]) set[T] {
	all := set[T]{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
