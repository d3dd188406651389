package decision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/text/date"
)

// Intake holds the decisions given to one command, and the bundle that their writers were shown.
type Intake struct {
	Entries   []Entry
	YAMLFiles []string
	// Shown is the bundle that is being reported, or else the baseline. It is empty if there is neither.
	Shown  *Shown
	Today  string
	Policy *Policy
}

// Take binds the given entries, and returns the ledger with them added. Taking them again changes nothing. l must be
// empty or come from Union, so that its only Lines are carried objections.
func (l Ledger) Take(in Intake) Ledger {
	next, _ := l.TakeEach(in)
	return next
}

// TakeEach is Take, and also returns the id that each of the given entries has in the ledger.
func (l Ledger) TakeEach(in Intake) (next Ledger, ids []string) {
	t := newBinder(l, in)
	next = Ledger{Entries: slices.Clone(l.Entries), YAMLFiles: in.YAMLFiles}
	given := map[string]bool{}
	add := func(e Entry) string {
		t.bind(&e)
		if e.ID = cmp.Or(e.ID, e.Identify()); t.known[e.ID] == nil {
			t.inheritDates(&e)
			next.Entries = append(next.Entries, e)
		}
		return e.ID
	}
	for _, e := range in.Entries {
		e.ID = add(e)
		if ids = append(ids, e.ID); e.FromYAML() {
			given[e.ID], next.Lines = true, append(next.Lines, Line{Entry: e.ID, Source: e.Source})
		}
	}
	replaced, firstCarried := next.replaced(), len(next.Lines)
	for _, line := range l.Lines {
		// If there was no bundle when an objection was taken in, bind it now, so that it ends when its finding does.
		if e := *t.known[line.Entry]; len(e.Items) == 0 && !replaced[e.ID] {
			e.ID = ""
			line.Entry = add(e)
		}
		// Keep the objection, unless its file was given again without it. Then it was deleted on purpose.
		if !given[line.Entry] && count(in.YAMLFiles, line.Source.File) <= line.Source.FileIndex {
			given[line.Entry], next.Lines = true, append(next.Lines, line)
		}
	}
	slices.SortFunc(next.Lines[firstCarried:], func(a, b Line) int {
		return cmp.Or(a.Source.Line-b.Source.Line, cmp.Compare(a.Entry, b.Entry))
	})
	next.Entries = distinct(next.Entries)
	return next, ids
}

// binder binds new entries. It indexes the ledger as it was before the intake, so that the order of
// the files does not matter.
type binder struct {
	Intake
	known map[string]*Entry
	// byMatch has each entry by its match, in lower case.
	byMatch  map[string][]*Entry
	replaced map[string]bool
	byTarget map[string][]*Entry
	matcher  *matcher
}

func newBinder(l Ledger, in Intake) *binder {
	t := &binder{
		Intake: in, known: l.ByID(), byMatch: map[string][]*Entry{}, byTarget: map[string][]*Entry{},
		replaced: l.replaced(), matcher: newMatcher(in.Shown.State.Accounts, nil),
	}
	for n := range l.Entries {
		e := &l.Entries[n]
		match, target := strings.ToLower(e.Match.String()), e.Match.Target()
		t.byMatch[match], t.byTarget[target] = append(t.byMatch[match], e), append(t.byTarget[target], e)
	}
	return t
}

// bind sets an entry's items. A standing rule needs none, and a sheet's row usually has them already.
func (t *binder) bind(e *Entry) {
	isRow := e.SeenAt != 0
	if e.Match.IsStanding() || isRow && e.Seen == "" {
		return
	}
	if isRow { // it had too many items for a cell
		if e.ID = cmp.Or(e.ID, e.Identify()); e.Seen == t.Shown.Digest(e.Match) {
			e.Items = t.Shown.Items(e.Match)
		}
		return
	}
	// A repeated decision reuses its earlier binding, even an empty one. Otherwise an acceptance that matched nothing at
	// first would cover whatever a later audit finds.
	key := e.repeatKey()
	earlier := slices.DeleteFunc(slices.Clone(t.byMatch[strings.ToLower(e.Match.String())]), func(old *Entry) bool {
		return old.repeatKey() != key || len(old.Items) == 0 && e.FromYAML() && (e.Seen != "" || e.Objects())
	})
	slices.SortFunc(earlier, func(a, b *Entry) int {
		return cmp.Or(order.TrueFirst(a.SeenAt != 0, b.SeenAt != 0), older(a, b))
	})
	if at := slices.IndexFunc(earlier, func(old *Entry) bool { return old.Answer == e.Answer }); at >= 0 {
		e.ID = earlier[at].ID
		return
	}
	// An objection with a new date is meant for the finding that has come back.
	earlier = slices.DeleteFunc(earlier, func(old *Entry) bool { return e.Objects() && t.Shown.Ended(old) })
	switch {
	case len(earlier) > 0:
		latest := slices.MaxFunc(earlier, func(a, b *Entry) int { return cmp.Compare(a.SeenAt, b.SeenAt) })
		e.Items, e.SeenAt = latest.Items, latest.SeenAt
	case e.Seen == "" || e.Seen == t.Shown.Digest(e.Match):
		if e.Items = t.Shown.Items(e.Match); len(e.Items) > 0 {
			e.SeenAt = t.Shown.State.Position
		}
	}
	// A list of ids does not record when it was written, so an acceptance in it never replaces an objection.
	for _, old := range t.byTarget[e.Match.Target()] {
		isLive := !old.FromYAML() && !t.replaced[old.ID] && old.Decision != Withdraw
		if isLive && !e.FromYAML() && (e.Decision != Accept || !old.Objects()) {
			e.Replaces = append(e.Replaces, old.ID)
		}
	}
	slices.Sort(e.Replaces)
}

// inheritDates sets First and MovedFrom from the entries that e renews. So answering again, even on another row or with
// another match, does not restart the policy's max_days or hide that a date was moved.
func (t *binder) inheritDates(e *Entry) {
	e.FirstApplied = cmp.Or(e.FirstApplied, t.Today)
	var first *Entry
	for _, old := range t.predecessors(e) {
		isEarliest := first == nil || cmp.Or(cmp.Compare(old.FirstApplied, first.FirstApplied), older(old, first)) < 0
		if isEarliest && t.renews(e, old) {
			first = old
		}
	}
	if first != nil {
		e.FirstApplied = min(e.FirstApplied, first.FirstApplied)
		if original := cmp.Or(first.MovedFrom, first.Expires); original != e.Expires {
			e.MovedFrom = original
		}
	}
}

// predecessors returns the entries with the same match, and those in force on what e matches.
func (t *binder) predecessors(e *Entry) []*Entry {
	all := slices.Clone(t.byMatch[strings.ToLower(e.Match.String())])
	findings, gaps := t.Shown.Findings(e.Match), t.Shown.Gaps(e.Match)
	if e.Match.Name() == "" {
		findings = t.Shown.State.Findings
	}
	for _, f := range findings {
		if f.Ending == "" && f.Decision != nil && t.known[f.Decision.ID] != nil && t.matcher.fitsGlobs(&e.Match, &f.Finding) {
			all = append(all, t.known[f.Decision.ID])
		}
	}
	if e.Match.Gap != "" && e.Match.IsStanding() {
		gaps = t.Shown.State.Gaps
	}
	for _, g := range gaps {
		if g.Decision != nil && t.known[g.Decision.ID] != nil && t.matcher.fitsGap(&e.Match, &g.Gap) {
			all = append(all, t.known[g.Decision.ID])
		}
	}
	return all
}

// renews reports whether e continues old. It does not if old has ended, or if old is an expired acceptance
// and e gives a new reason.
func (t *binder) renews(e, old *Entry) bool {
	if e.Objects() != old.Objects() || old.Decision == Withdraw || t.Shown.Ended(old) {
		return false
	}
	lastDay := old.Expires
	if t.Policy != nil && t.Policy.MaxDays > 0 {
		lastDay = min(lastDay, date.AddDays(old.FirstApplied, t.Policy.MaxDays))
	}
	return e.Objects() || lastDay >= t.Today || e.Reason == old.Reason
}
