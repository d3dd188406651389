package worksheet

import (
	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/report"
)

// The sheet stays well within what can be read back, with room for the answers.
const (
	maxWrittenRows = maxReadRows / 5
	maxTextBytes   = 16 << 20
)

// asker picks the rows and prefills them.
type asker struct {
	binder  *decision.Binder
	names   map[string]string            // account id to name
	own     map[string]decision.Decision // by target: the spreadsheet decision that stands
	newest  map[string]int               // by target: the revision that a new answer must pass
	inYAML  map[string]bool              // the targets that YAML names
	members map[string][]*report.Finding // by pattern id, equivalent findings aside
	asked   map[string]bool              // the targets that have had their turn

	rows           []row
	bytes, leftOut int
}

// questions gives the rows, in the order in which they matter, and how many did not fit.
func questions(r *report.Report, decisions []decision.Decision) (rows []row, leftOut int) {
	a := newAsker(r, decisions)
	for i := range r.Patterns {
		p := &r.Patterns[i]
		// A pattern of one is asked as its finding, which binds to one instance only.
		if m, n := (decision.Match{PatternID: p.ID}), len(a.members[p.ID]); n > 1 || n == 1 && a.answered(m) {
			a.ask(m, func() row { return a.pattern(p) })
		}
	}
	for i := range r.Gaps {
		if g := &r.Gaps[i]; g.Blocking || g.Decision != nil {
			a.ask(decision.Match{Gap: g.ID}, func() row { return a.gap(g) })
		}
	}
	var underPatterns []*report.Finding
	for i := range r.Findings {
		f := &r.Findings[i]
		m, inPattern := decision.Match{ID: f.ID}, a.asked[decision.Match{PatternID: f.PatternID}.Target()]
		switch {
		case f.State == report.StateEquivalent:
		case !inPattern || a.answered(m) || a.inYAML[m.Target()]:
			a.ask(m, func() row { return a.finding(f, f.Decision) })
		case len(a.members[f.PatternID]) > 1:
			underPatterns = append(underPatterns, f)
		}
	}
	for _, d := range decisions {
		if d.FromSheet() && a.answered(d.Match) && !a.asked[d.Match.Target()] {
			a.ask(d.Match, func() row { return a.absent(a.own[d.Match.Target()]) })
		}
	}
	// Last, since their patterns speak for them if they do not fit.
	for _, f := range underPatterns {
		a.ask(decision.Match{ID: f.ID}, func() row { return a.finding(f, nil) })
	}
	return a.rows, a.leftOut
}

func newAsker(r *report.Report, decisions []decision.Decision) *asker {
	a := &asker{
		binder: decision.NewBinder(r.Findings), names: map[string]string{}, own: map[string]decision.Decision{},
		newest: decision.Revisions(decisions), inYAML: map[string]bool{}, members: map[string][]*report.Finding{}, asked: map[string]bool{},
	}
	for _, account := range r.Accounts {
		a.names[account.ID] = account.Name
	}
	for _, d := range decisions {
		if d.FromSheet() {
			a.own[d.Match.Target()] = d
		} else {
			a.inYAML[d.Match.Target()] = true
		}
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.State != report.StateEquivalent {
			a.members[f.PatternID] = append(a.members[f.PatternID], f)
		}
	}
	return a
}

// answered reports whether a spreadsheet's decision on m stands.
func (a *asker) answered(m decision.Match) bool {
	d, ok := a.own[m.Target()]
	return ok && d.Decision != decision.Withdraw
}

// ask builds the row only if there is room for it.
func (a *asker) ask(m decision.Match, build func() row) {
	a.asked[m.Target()] = true
	if len(a.rows) >= maxWrittenRows || a.bytes >= maxTextBytes {
		a.leftOut++
		return
	}
	r := build()
	a.bytes += r.shorten()
	a.rows = append(a.rows, r)
}

// prefill puts the earlier answer into r, and stamps it. The row's own
// spreadsheet decision comes first, so that it can be withdrawn; covers tells
// whether that still holds. Otherwise the row shows a copy of inForce, if any.
func (a *asker) prefill(r *row, m decision.Match, boundTo []string, inForce *report.Decision, covers func(decision.Decision) bool) {
	own := a.own[m.Target()]
	s := stamp{match: m, origin: blank, revision: a.newest[m.Target()], boundTo: boundTo}
	switch {
	case a.answered(m) && covers(own):
		s.origin, r.answer = carried, own.Answer
	case a.answered(m):
		s.origin, r.answer = stale, own.Answer
		r.answer.Decision = "" // only a person may bind it to the new value
	case inForce != nil:
		s.origin, r.answer = copied, decision.Answer{
			Decision: inForce.Decision, Owner: inForce.Owner, Reason: inForce.Reason,
			Expires: inForce.Expires, Approver: inForce.Approver, Ticket: inForce.Ticket,
		}
		if inForce.Status == report.DecisionValueChanged {
			r.answer.Decision = ""
		}
	}
	r.digest = s.text(r.answer)
}
