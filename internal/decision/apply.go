package decision

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// HiddenValueNote goes with every acceptance of a redacted finding.
const HiddenValueNote = "The value is redacted: an acceptance does not cover a particular value, and a change to the hidden part will not reopen it."

const unseenValueNote = "The audit sees which resources differ, but not their values: a further change to the same ones will not reopen an acceptance."

// Caveat says what an acceptance of f cannot be bound to, if anything.
func Caveat(f *report.Finding) string {
	switch {
	case f.Redacted:
		return HiddenValueNote
	case f.Kind == report.KindTemplateDiverged, f.Kind == report.KindModified && f.Path == "":
		return unseenValueNote
	}
	return ""
}

const answerAgain = "To cover that, answer the row in this bundle's decisions.xlsx, or give the YAML entry a new reason."

// CanAnswer reports whether a decision on a kind of gap has any effect.
func CanAnswer(kind report.GapKind) bool {
	return kind != report.GapFilterUnmatched && kind != report.GapSearchTooOld && kind != report.GapNothingChecked
}

// tally records what became of one decision.
type tally struct {
	findings, gaps int // where it won and still holds
	valueChanged   int // where it won, but what the person saw has changed
	hidden         bool
	equivalent     bool
	unverified     bool // it wins something that the audit could not look at
	// rival is a different answer of the same rank that beat it; overrider is any other that did.
	rival, overrider *Decision
}

type ruling struct {
	decisions []Decision
	bindings  Bindings
	tallies   []tally
	Terms
}

// Apply gives each finding and gap of r the decision that wins it, and lists
// in r.Decisions what became of every decision but withdrawals.
func Apply(r *report.Report, decisions []Decision, bindings Bindings, terms Terms) {
	j, m := newRuling(r, decisions, bindings, terms)
	for i := range r.Findings {
		j.finding(m, &r.Findings[i])
	}
	for i := range r.Gaps {
		j.gap(m, &r.Gaps[i])
	}
	j.unverified(m, r)
	r.Decisions = make([]report.DecisionUse, 0, len(decisions))
	for i, d := range decisions {
		if d.Decision != Withdraw {
			r.Decisions = append(r.Decisions, j.tallies[i].use(d, terms))
		}
	}
}

func newRuling(r *report.Report, decisions []Decision, bindings Bindings, terms Terms) (*ruling, *matcher) {
	j := &ruling{decisions: decisions, bindings: bindings, tallies: make([]tally, len(decisions)), Terms: terms}
	j.withdraw()
	return j, newMatcher(r.Accounts, decisions, func(i int) bool {
		return decisions[i].Decision == Withdraw || j.tallies[i].rival != nil
	})
}

// withdraw sets aside the acceptances that another copy of the sheet took back.
func (j *ruling) withdraw() {
	withdrawals := map[string]*Decision{}
	for i, d := range j.decisions {
		if d.Decision == Withdraw {
			withdrawals[d.Match.Target()] = &j.decisions[i]
		}
	}
	for i, d := range j.decisions {
		if d.FromSheet() && d.Decision == Accept {
			j.tallies[i].rival = withdrawals[d.Match.Target()]
		}
	}
}

// ownTeams drops other teams' answers. One that was made for this very
// finding, when it was that team's, stays until its present team gives its own.
func (j *ruling) ownTeams(found []candidate, f *report.Finding) []candidate {
	if len(found) == 0 {
		return nil
	}
	present := TeamOf(f.AssignedTo)
	answered := slices.ContainsFunc(found, func(c candidate) bool { return c.rank > byProperty && j.decisions[c.index].team() == present })
	return slices.DeleteFunc(found, func(c candidate) bool {
		d := j.decisions[c.index]
		return d.team() != "" && d.team() != present && (answered || c.rank == byTeamPattern && !j.bindings.covers(d, item(f.ID)))
	})
}

func (j *ruling) finding(m *matcher, f *report.Finding) {
	found := j.ownTeams(m.finding(f), f)
	if len(found) == 0 || f.State == report.StateEquivalent {
		for _, c := range found {
			j.tallies[c.index].equivalent = true
		}
		return
	}
	d, t, covers := j.winner(found, func(d Decision) bool {
		if d.Match.ID != "" {
			return j.bindings.covers(d, valueMark(f))
		}
		return fits(d.Match.PatternID, f.PatternID) && j.bindings.covers(d, item(f.ID))
	})
	f.Owner = cmp.Or(d.Owner, f.Owner)
	if !covers {
		t.valueChanged++
		f.Decision = j.shown(*d, report.DecisionValueChanged)
		return
	}
	t.findings++
	f.Decision = j.shown(*d, j.standing(*d))
	if j.accepts(*d) {
		f.State = report.StateAccepted
		if caveat := Caveat(f); caveat != "" {
			t.hidden = t.hidden || f.Redacted
			f.Note = strings.TrimSpace(f.Note + " " + caveat)
		}
	}
}

func (j *ruling) gap(m *matcher, g *report.Gap) {
	found := m.gap(nil, g)
	if len(found) == 0 {
		return
	}
	items := make([]string, len(g.Covers))
	for n, location := range g.Covers {
		items[n] = item(location)
	}
	d, t, covers := j.winner(found, func(d Decision) bool { return j.bindings.covers(d, items...) })
	if !covers {
		t.valueChanged++
		g.Decision = j.shown(*d, report.DecisionValueChanged)
		return
	}
	t.gaps++
	g.Decision = j.shown(*d, j.standing(*d))
	if j.accepts(*d) {
		g.Blocking = false
	}
}

// winner picks among the most specific decisions, and reports whether it covers
// what is there. One that has expired or no longer covers it still wins, so that a
// broader acceptance cannot hide the lapse. The order of files decides nothing.
func (j *ruling) winner(found []candidate, covers func(Decision) bool) (*Decision, *tally, bool) {
	top := slices.MaxFunc(found, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) }).rank
	holds := func(d Decision) bool { return j.accepts(d) && covers(d) }
	// A YAML file speaks through its last entry, and all sheets through their strictest answer.
	voices := map[Source]int{}
	for _, c := range found {
		d := j.decisions[c.index]
		voice := Source{File: d.Source.File, Namesake: d.Source.Namesake}
		if d.FromSheet() {
			voice = Source{}
		}
		other, spoken := voices[voice]
		switch rival := j.decisions[other]; {
		case c.rank < top:
		case !spoken, !d.FromSheet() && c.index > other,
			d.FromSheet() && cmp.Or(trueFirst(!holds(d), !holds(rival)), Stricter(d, rival)) < 0:
			voices[voice] = c.index
		}
	}
	best := slices.MinFunc(slices.Collect(maps.Values(voices)), func(x, y int) int {
		a, b := j.decisions[x], j.decisions[y]
		return cmp.Or(trueFirst(a.Decision != Accept, b.Decision != Accept), trueFirst(holds(a), holds(b)), trueFirst(a.FromSheet(), b.FromSheet()), Stricter(a, b), x-y)
	})
	won := &j.decisions[best]
	for _, c := range found {
		switch lost := &j.decisions[c.index]; {
		case c.index == best, c.rank == byProperty:
		case c.rank == top && lost.conflictsWith(*won):
			j.tallies[c.index].rival = won
		default:
			j.tallies[c.index].overrider = won
		}
	}
	return won, &j.tallies[best], covers(*won)
}

// Stricter orders answers: any other before an acceptance, and then the earlier date.
func Stricter(a, b Decision) int {
	return cmp.Or(trueFirst(a.Decision != Accept, b.Decision != Accept), trueFirst(a.Decision != Withdraw, b.Decision != Withdraw),
		cmp.Compare(a.Expires, b.Expires), cmp.Compare(a.key(), b.key()))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (d Decision) conflictsWith(other Decision) bool {
	return d.Decision != other.Decision || d.Expires != other.Expires
}

func (t tally) use(d Decision, terms Terms) report.DecisionUse {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	status := report.DecisionUnused
	switch {
	case t.findings+t.gaps > 0:
		status = terms.standing(d)
		note(status == report.DecisionExpired, "Its last day was "+d.Expires+".")
		note(status == report.DecisionOverdue, "It was due on "+d.Expires+".")
	case t.valueChanged > 0:
		status = report.DecisionValueChanged
	case t.rival != nil:
		status = report.DecisionConflicting
	case t.unverified:
		note(true, "It matches only what this audit did not look at.")
	case t.overrider != nil:
		note(true, fmt.Sprintf("%s takes precedence.", t.overrider.Source))
	default:
		note(t.equivalent, "It matches only equivalent differences, which need no decision.")
		note(!t.equivalent, "It matches nothing in this audit.")
	}
	note(t.valueChanged > 0 && d.Match.Gap != "", "The gap is now where the decision, or a baseline since, did not have it. "+answerAgain)
	note(t.valueChanged > 0 && d.Match.Gap == "", fmt.Sprintf("Findings that have changed, spread or come back since the decision was made: %d. %s", t.valueChanged, answerAgain))
	if t.rival != nil {
		note(true, fmt.Sprintf("%s gives a different answer (%s), which stands until they agree.",
			t.rival.Source, strings.TrimSpace(t.rival.Decision+" "+t.rival.Expires)))
	}
	note(t.hidden, HiddenValueNote)
	shown := terms.shown(d, status)
	note(shown.PolicyFault != "", shown.PolicyFault)
	return report.DecisionUse{
		Decision: *shown, Match: d.Match.String(),
		Findings: t.findings, Gaps: t.gaps, Detail: strings.Join(notes, " "),
	}
}
