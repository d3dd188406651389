package worksheet

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/report"
)

// The worksheet stays well within what can be read back, with room for the answers.
const (
	maxWrittenRows = maxReadRows / 5
	maxTextBytes   = 16 << 20
)

// rowBuilder picks the rows and prefills them.
type rowBuilder struct {
	shown     *decision.Shown
	seenAt    int64
	bindings  decision.Bindings
	names     map[string]string            // account id to name
	fromSheet map[string]decision.Decision // by target: the spreadsheet decision in force
	newest    map[string]int               // by target: the revision that a new answer must exceed
	inYAML    map[string]bool              // the targets that YAML names
	members   map[string][]*report.Finding // by pattern id, equivalent findings aside
	// pack is the Match.Team of a team's own sheet. teams has those that answered each pattern in theirs.
	pack  string
	teams map[string][]string
	added map[string]bool // the targets that have a row, or were left out for size

	rows           []row
	bytes, leftOut int
}

// buildRows gives the rows, the most important first, and how many did not fit.
func buildRows(r *report.Report, decisions []decision.Decision, bindings decision.Bindings) (rows []row, leftOut int) {
	b := newRowBuilder(r, decisions)
	b.bindings = bindings
	seenInPart := map[string]bool{} // an answer on such a pattern would replace the one that the rest of it has
	for _, f := range r.Unverified {
		seenInPart[f.PatternID] = r.Run.Partial
	}
	for i := range r.Patterns {
		if !seenInPart[r.Patterns[i].ID] {
			b.addPattern(&r.Patterns[i])
		}
	}
	for i := range r.Gaps {
		// One team cannot accept a gap for the others that share it.
		if g := &r.Gaps[i]; (g.Blocking && decision.CanAnswer(g.Kind) || g.Decision != nil) && (b.pack == "" || len(g.Shares) <= 1) {
			b.add(decision.Match{Gap: g.ID}, func() row { return b.gap(g) })
		}
	}
	var underPatterns []*report.Finding
	for i := range r.Findings {
		f := &r.Findings[i]
		m, inPattern := decision.Match{ID: f.ID}, b.added[decision.Match{PatternID: f.PatternID, Team: b.pack}.Target()]
		switch {
		case f.State == report.StateEquivalent:
		case !inPattern || b.answered(m) || b.inYAML[m.Target()]:
			b.add(m, func() row { return b.finding(f, f.Decision) })
		case len(b.members[f.PatternID]) > 1:
			underPatterns = append(underPatterns, f)
		}
	}
	for _, d := range decisions {
		if b.pack == "" && !r.Run.Partial && d.FromSheet() && b.answered(d.Match) && !b.added[d.Match.Target()] {
			b.add(d.Match, func() row { return b.absent(b.fromSheet[d.Match.Target()]) })
		}
	}
	// These come last, since their pattern's row covers them if they do not fit.
	for _, f := range underPatterns {
		b.add(decision.Match{ID: f.ID}, func() row { return b.finding(f, nil) })
	}
	return b.rows, b.leftOut
}

// addPattern adds a pattern's row and, on the central sheet, one for each team that has answered it.
func (b *rowBuilder) addPattern(p *report.Pattern) {
	// A pattern of one finding gets that finding's row, which binds to one instance only.
	if m, members := (decision.Match{PatternID: p.ID, Team: b.pack}), b.members[p.ID]; len(members) > 1 || len(members) == 1 && b.answered(m) {
		b.add(m, func() row { return b.pattern(p, m, members) })
	}
	for _, team := range b.teams[p.ID] {
		members := slices.DeleteFunc(slices.Clone(b.members[p.ID]), func(f *report.Finding) bool { return decision.TeamOf(f.AssignedTo) != team })
		if m := (decision.Match{PatternID: p.ID, Team: team}); b.pack == "" && len(members) > 0 && b.answered(m) {
			b.add(m, func() row { return b.pattern(p, m, members) })
		}
	}
}

func newRowBuilder(r *report.Report, decisions []decision.Decision) *rowBuilder {
	b := &rowBuilder{
		shown: decision.ShownIn(r), seenAt: r.Run.FinishedAt.Unix(), names: map[string]string{}, fromSheet: map[string]decision.Decision{},
		newest: decision.Revisions(decisions), inYAML: map[string]bool{}, members: map[string][]*report.Finding{}, added: map[string]bool{},
		teams: map[string][]string{},
	}
	if r.Run.Pack != nil {
		b.pack = decision.TeamOf(r.Run.Pack.AssignedTo)
	}
	for _, account := range r.Accounts {
		b.names[account.ID] = account.Name
	}
	for _, d := range decisions {
		if m := d.Match; m.Team != "" {
			b.teams[m.PatternID] = slices.Compact(slices.Sorted(slices.Values(append(b.teams[m.PatternID], m.Team))))
		}
		if other, ok := b.fromSheet[d.Match.Target()]; !d.FromSheet() {
			b.inYAML[d.Match.Target()] = true
		} else if !ok || decision.Stricter(d, other) < 0 {
			b.fromSheet[d.Match.Target()] = d
		}
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.State != report.StateEquivalent {
			b.members[f.PatternID] = append(b.members[f.PatternID], f)
		}
	}
	return b
}

// answered reports whether m has a spreadsheet decision that was not withdrawn.
func (b *rowBuilder) answered(m decision.Match) bool {
	d, ok := b.fromSheet[m.Target()]
	return ok && d.Decision != decision.Withdraw
}

// add builds the row only if there is room for it.
func (b *rowBuilder) add(m decision.Match, build func() row) {
	b.added[m.Target()] = true
	if len(b.rows) >= maxWrittenRows || b.bytes >= maxTextBytes {
		b.leftOut++
		return
	}
	r := build()
	b.bytes += r.shorten()
	b.rows = append(b.rows, r)
}

// prefill puts the earlier answer into r, and stamps it. The row's own
// spreadsheet decision comes first, so that it can be withdrawn.
// Otherwise the row shows a copy of inForce, if any.
func (b *rowBuilder) prefill(r *row, m decision.Match, inForce *report.Decision) {
	earlier := b.fromSheet[m.Target()]
	s := stamp{match: m, team: cmp.Or(m.Team, b.pack), origin: blank, revision: b.newest[m.Target()], boundTo: b.shown.Words(m), seenAt: b.seenAt}
	s.unopposed = earlier.Decision == decision.Accept
	switch {
	case b.answered(m) && b.bindings.CoversAll(earlier, b.shown):
		s.origin, r.answer = carried, earlier.Answer
	case b.answered(m) && m.Gap != "" && b.pack != "" && earlier.Sheet.Team != b.pack: // it was made for another team's accounts
	case b.answered(m):
		s.origin, r.answer = stale, earlier.Answer
		r.answer.Decision = "" // only a person may bind it to what is there now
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
