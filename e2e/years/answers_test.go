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

// level ranks answers by how specific they are. An answer on a gap's id is byID, and one on a kind of gap is byGlob.
type level int

const (
	byGlob level = iota
	byPattern
	byID
)

// answer is one row of a sheet or one line of YAML, as someone wrote it. If a line's expiry date is changed, the
// result is a new answer with the same number.
type answer struct {
	number, team      int
	form              form
	decision, expires string
	id                string
	level             level

	// The other fields are only for YAML. A standing rule sets rule. A line with a "seen:" field sets digest and pinned.
	match, digest string
	rule          func(target) bool
	pinned        view
}

// reason returns a unique text, so that a decision in a report can be traced to its answer.
func (a *answer) reason() string { return fmt.Sprint("answer ", a.number) }

func (a *answer) produced(d *report.Decision) bool { return d != nil && d.Reason == a.reason() }

func (a *answer) subject() string { return cmp.Or(a.match, a.id) }

func (a *answer) objects() bool { return a.decision != accept && a.decision != withdraw }

// item is one finding at its true value, or one place of a gap.
type item struct {
	id    string
	truth difference
	place string
}

// view is what a bundle showed under one id.
type view = set[item]

// entry is an answer in a ledger. Two chains may bind the same list of ids to different items, so an entry also has
// the position of the bundle that was shown.
type entry struct {
	*answer
	takenAt time.Time // zero for YAML
}

// binding holds the items that an entry covers, and the entries that it replaces.
type binding struct {
	items    view
	seenAt   time.Time // the position of the bundle that showed the items, or zero if none did
	replaces []entry
	inSheet  bool // it came in a sheet or a list, so it counts until it is replaced
}

// ledger is every answer that a bundle was given or has inherited.
type ledger struct {
	entries map[entry]binding
	// lines has the YAML answers that apply. The value is false for an objection whose file is no longer given.
	lines map[*answer]bool
	teams set[int] // those whose YAML was given
}

// buildLedger computes b's ledger from the files that it is given, the bundle that it is made from, and its baseline.
// An answer with only an id is bound to the items in shown, which may be nil.
func (b *bundle) buildLedger(from *bundle, j judging, shown *bundle) {
	before := ledger{entries: map[entry]binding{}, lines: map[*answer]bool{}}
	before.inherit(j.baseline)
	before.inherit(from)
	b.ledger = ledger{entries: maps.Clone(before.entries), lines: map[*answer]bool{}, teams: set[int]{}}
	files := j.files
	if !slices.ContainsFunc(files, func(f file) bool { return f.form == inYAML }) {
		files = append(from.yamlFiles(), files...)
	}
	for _, f := range files {
		for e, bound := range f.rows {
			// A later sheet is prefilled with the answer, but may show less of it. The row that someone typed comes first.
			if _, known := b.entries[e]; !known || slices.Contains(f.answers, e.answer) {
				b.entries[e] = bound
			}
		}
		if f.form == inYAML {
			b.teams[f.team] = true
		}
		for _, a := range f.answers {
			if a.form == inYAML {
				b.entries[entry{answer: a}], b.lines[a] = before.bindLine(a, shown), true
			} else if a.form == inList && !before.has(a) {
				b.entries[entry{a, shown.position}] = before.bindListed(a, shown)
			}
		}
	}
	for a := range before.lines {
		if !b.teams[a.team] {
			b.entries[entry{answer: a}], b.lines[a] = before.bindLine(a, shown), false
		}
	}
}

// inherit adds a bundle's entries. Of its YAML, only the objections by id still count.
func (l ledger) inherit(from *bundle) {
	if from == nil {
		return
	}
	for e, bound := range from.entries {
		if _, known := l.entries[e]; !known {
			l.entries[e] = bound
		}
	}
	for a := range from.lines {
		if a.objects() && a.rule == nil {
			l.lines[a] = false
		}
	}
}

// yamlFiles gives the YAML that the ledger was given.
func (l ledger) yamlFiles() (files []file) {
	for team := range l.teams {
		given := where(slices.Collect(maps.Keys(l.lines)), func(a *answer) bool { return l.lines[a] && a.team == team })
		files = append(files, file{form: inYAML, team: team, answers: given})
	}
	return files
}

func (l ledger) has(a *answer) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.entries)), func(e entry) bool { return e.answer == a })
}

// bindLine returns the binding of a YAML line. A line keeps its first binding, even if its expiry date changes. An
// acceptance that has no "seen:" field and matched nothing stays unbound.
func (l ledger) bindLine(a *answer, shown *bundle) binding {
	var earlier []binding
	for e, bound := range l.entries {
		isFinal := !bound.seenAt.IsZero() || a.digest == "" && !a.objects()
		if e.number != a.number || bound.inSheet || !isFinal {
			continue
		}
		if e.answer == a {
			return bound
		}
		earlier = append(earlier, bound)
	}
	if len(earlier) > 0 {
		return slices.MaxFunc(earlier, func(a, b binding) int { return a.seenAt.Compare(b.seenAt) })
	}
	if items := shown.showed(a.id); len(items) > 0 && (a.digest == "" || maps.Equal(items, a.pinned)) {
		return binding{items: items, seenAt: shown.position}
	}
	return binding{items: a.pinned}
}

// bindListed returns the binding of a row in a list of ids. The row replaces earlier rows on the same id, except that
// an acceptance never replaces an objection.
func (l ledger) bindListed(a *answer, shown *bundle) binding {
	replaces := where(l.inForce(), func(old entry) bool {
		return old.id == a.id && l.entries[old].inSheet && (a.objects() || !old.objects())
	})
	return binding{items: shown.showed(a.id), seenAt: shown.position, replaces: replaces, inSheet: true}
}

// bindRow returns the binding of an answer that is typed into a row of b's sheet.
func (b *bundle) bindRow(id string) binding {
	return binding{items: b.showed(id), seenAt: b.position, replaces: b.replaceableByRow(id), inSheet: true}
}

// replaceableByRow gives the entries that a row of the sheet can replace.
func (l ledger) replaceableByRow(id string) []entry {
	inForce := l.inForce()
	return where(slices.Collect(maps.Keys(l.entries)), func(e entry) bool {
		return e.id == id && (l.entries[e].inSheet || !l.lines[e.answer] && slices.Contains(inForce, e))
	})
}

func (l ledger) replaced() set[entry] {
	replaced := set[entry]{}
	for _, bound := range l.entries {
		for _, old := range bound.replaces {
			replaced[old] = true
		}
	}
	return replaced
}

// inForce gives the entries that count.
func (l ledger) inForce() (all []entry) {
	replaced := l.replaced()
	for e, bound := range l.entries {
		given, hasLine := l.lines[e.answer]
		if given || (hasLine || bound.inSheet) && !replaced[e] && e.decision != withdraw {
			all = append(all, e)
		}
	}
	return all
}
