package decision

import (
	"cmp"
	"fmt"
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

// tally records what became of one decision.
type tally struct {
	findings, gaps int // where it won and still holds
	valueChanged   int // where it won, but what the person saw has changed
	hidden         bool
	equivalent     bool
	// rival is a different answer of the same rank that beat it; overrider is any other that did.
	rival, overrider *Decision
}

type ruling struct {
	decisions []Decision
	tallies   []tally
	asOf      string
}

// Apply gives each finding and gap of r the decision that wins it, and lists
// in r.Decisions what became of every decision but withdrawals. asOf is the
// day on which expiry is judged, as 2006-01-02.
func Apply(r *report.Report, decisions []Decision, asOf string) {
	j := ruling{decisions: decisions, tallies: make([]tally, len(decisions)), asOf: asOf}
	j.withdraw()
	m := newMatcher(r.Accounts, decisions, func(i int) bool {
		return decisions[i].Decision == Withdraw || j.tallies[i].rival != nil
	})
	var found []candidate
	for i := range r.Findings {
		if found = m.finding(found[:0], &r.Findings[i]); len(found) > 0 {
			j.finding(&r.Findings[i], found)
		}
	}
	for i := range r.Gaps {
		if found = m.gap(found[:0], &r.Gaps[i]); len(found) > 0 {
			j.gap(&r.Gaps[i], found)
		}
	}
	r.Decisions = make([]report.DecisionUse, 0, len(decisions))
	for i, d := range decisions {
		if d.Decision != Withdraw {
			r.Decisions = append(r.Decisions, j.tallies[i].use(d, asOf))
		}
	}
}

// withdraw sets aside the answers that another copy of the sheet took back.
func (j *ruling) withdraw() {
	later := map[string]*Decision{}
	for i, d := range slices.Backward(j.decisions) {
		switch {
		case d.Decision == Withdraw:
			later[d.Match.Target()] = &j.decisions[i]
		case d.FromSheet():
			j.tallies[i].rival = later[d.Match.Target()]
		}
	}
}

func (j *ruling) finding(f *report.Finding, found []candidate) {
	if f.State == report.StateEquivalent {
		for _, c := range found {
			j.tallies[c.index].equivalent = true
		}
		return
	}
	d, t := j.winner(found)
	f.Owner = cmp.Or(d.Owner, f.Owner)
	if !d.CoversFinding(f) {
		t.valueChanged++
		f.Decision = d.shown(report.DecisionValueChanged)
		return
	}
	t.findings++
	f.Decision = d.shown(d.standing(j.asOf))
	if d.accepts(j.asOf) {
		f.State = report.StateAccepted
		if caveat := Caveat(f); caveat != "" {
			t.hidden = t.hidden || f.Redacted
			f.Note = strings.TrimSpace(f.Note + " " + caveat)
		}
	}
}

func (j *ruling) gap(g *report.Gap, found []candidate) {
	d, t := j.winner(found)
	if !d.CoversGap(g) {
		t.valueChanged++
		g.Decision = d.shown(report.DecisionValueChanged)
		return
	}
	t.gaps++
	g.Decision = d.shown(d.standing(j.asOf))
	if d.accepts(j.asOf) {
		g.Blocking = false
	}
}

// winner picks by rank and then by order. A winner that has expired or been
// valueChanged still wins, so that a broader acceptance cannot hide the lapse.
func (j *ruling) winner(found []candidate) (*Decision, *tally) {
	best := slices.MaxFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.index, b.index))
	})
	won := &j.decisions[best.index]
	for _, c := range found {
		switch lost := &j.decisions[c.index]; {
		case c == best, c.rank == byProperty:
		case c.rank == best.rank && lost.conflictsWith(*won):
			j.tallies[c.index].rival = won
		default:
			j.tallies[c.index].overrider = won
		}
	}
	return won, &j.tallies[best.index]
}

func (d Decision) conflictsWith(other Decision) bool {
	return d.Decision != other.Decision || d.Expires != other.Expires
}

func (d Decision) standing(asOf string) report.DecisionStatus {
	switch {
	case d.Expires >= asOf:
		return report.DecisionActive
	case d.Decision == Accept:
		return report.DecisionExpired
	case d.Expires == "":
		return report.DecisionActive
	}
	return report.DecisionOverdue
}

func (d Decision) accepts(asOf string) bool {
	return d.Decision == Accept && d.standing(asOf) == report.DecisionActive
}

func (d Decision) shown(status report.DecisionStatus) *report.Decision {
	return &report.Decision{
		Decision: d.Decision, Owner: d.Owner, Reason: d.Reason, Expires: d.Expires,
		Approver: d.Approver, Ticket: d.Ticket, Source: d.Source.String(), Status: status,
	}
}

func (t tally) use(d Decision, asOf string) report.DecisionUse {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	status := report.DecisionUnused
	switch {
	case t.findings+t.gaps > 0:
		status = d.standing(asOf)
		note(status == report.DecisionExpired, "Its last day was "+d.Expires+".")
		note(status == report.DecisionOverdue, "It was due on "+d.Expires+".")
	case t.valueChanged > 0:
		status = report.DecisionValueChanged
	case t.rival != nil:
		status = report.DecisionConflicting
	case t.overrider != nil:
		note(true, fmt.Sprintf("%s takes precedence.", t.overrider.Source))
	default:
		note(t.equivalent, "It matches only equivalent differences, which need no decision.")
		note(!t.equivalent, "It matches nothing in this audit.")
	}
	note(t.valueChanged > 0 && d.Match.Gap != "", "The gap has spread to accounts or Regions that the decision did not cover.")
	note(t.valueChanged > 0 && d.Match.Gap == "", fmt.Sprintf("Findings with a value that the decision did not cover: %d.", t.valueChanged))
	if t.rival != nil {
		note(true, fmt.Sprintf("%s gives a different answer (%s), and wins because it was given later.",
			t.rival.Source, strings.TrimSpace(t.rival.Decision+" "+t.rival.Expires)))
	}
	note(t.hidden, HiddenValueNote)
	return report.DecisionUse{
		Decision: *d.shown(status), Match: d.Match.String(),
		Findings: t.findings, Gaps: t.gaps, Detail: strings.Join(notes, " "),
	}
}
