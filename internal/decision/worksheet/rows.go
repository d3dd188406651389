package worksheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

const (
	stateBlocking = "BLOCKING"
	statePartly   = "PARTLY ACCEPTED"

	maxShownRunes = 1000
	cutNotice     = " … [cut: report.json has the rest]"
)

// row is one row of the Decisions sheet.
type row struct {
	rowType, what, subject, where, expected, actual string
	document                                        string
	severity                                        report.Severity
	state, due, assigned, notes                     string
	answer                                          decision.Answer
	id, pattern, digest                             string
}

// shorten cuts the cells that are not read back, and returns the row's size. A
// policy's document stays whole: any statement in it may be the one that matters.
func (r *row) shorten() int {
	size := len(r.document + r.digest + r.answer.Owner + r.answer.Reason + r.answer.Approver + r.answer.Ticket)
	for _, text := range []*string{&r.what, &r.subject, &r.where, &r.expected, &r.actual, &r.assigned, &r.notes} {
		if utf8.RuneCountInString(*text) > maxShownRunes {
			*text = fmt.Sprintf("%.*s%s", maxShownRunes, *text, cutNotice)
		}
		size += len(*text)
	}
	return size
}

// pattern gives the row for all of a pattern's findings, or for one team's.
func (b *rowBuilder) pattern(p *report.Pattern, m decision.Match, findings []*report.Finding) row {
	r := row{
		rowType: "Pattern", id: p.ID, pattern: p.ID, subject: subject(p.StackSet, p.StackName), severity: p.Severity,
		what: what(findings[0]), expected: p.Expected, actual: p.Actual, document: p.Document,
		assigned: strings.Join(distinct(findings, func(f *report.Finding) string { return f.AssignedTo }), ", "),
		where: fmt.Sprintf("%s in %s\n%s", phrase.Count(len(findings), "finding"),
			phrase.Count(len(distinct(findings, func(f *report.Finding) string { return f.Account })), "account"),
			phrase.FirstFew(distinct(findings, func(f *report.Finding) string { return f.Region }), 3)),
	}
	if m.Team != "" {
		r.rowType = "Pattern, for one team"
	}
	if dates := distinct(findings, func(f *report.Finding) string { return f.Due }); len(dates) > 0 {
		r.due = dates[0]
	}
	states := distinct(findings, func(f *report.Finding) string { return string(f.State) })
	if r.state = states[0]; len(states) > 1 {
		r.state = statePartly
	}
	exceptions, uses, shared := 0, map[string]int{}, findings[0].Decision
	for _, f := range findings {
		single, ofTeam := decision.Match{ID: f.ID}, decision.Match{PatternID: p.ID, Team: teamOf(f)}
		if b.answered(single) || b.inYAML[single.Target()] || m.Team == "" && b.answered(ofTeam) {
			exceptions++
		}
		if uses[describeDecision(f.Decision)]++; shared != nil && (f.Decision == nil || *f.Decision != *shared) {
			shared = nil
		}
	}
	notes := []string{b.whenLastSeen(findings...)}
	if exceptions > 0 {
		notes = append(notes, "An answer here does not reach the "+phrase.Count(exceptions, "finding")+
			" answered singly or by their team, below.")
	}
	inForce := distinct(findings, func(f *report.Finding) string { return describeDecision(f.Decision) })
	for _, text := range inForce[:min(len(inForce), 3)] {
		notes = append(notes, fmt.Sprintf("For %d of %d: %s", uses[text], len(findings), text))
	}
	r.notes = join(" ", append(notes, withCaveat(p.Note, findings[0]))...)
	b.prefill(&r, m, shared)
	return r
}

// distinct gives the findings' values that are not empty, sorted.
func distinct(findings []*report.Finding, value func(*report.Finding) string) (values []string) {
	for _, f := range findings {
		if value(f) != "" {
			values = append(values, value(f))
		}
	}
	return order.Distinct(values)
}

// finding returns a finding's row, prefilled with inForce. That is nil if the pattern's row shows the decision.
func (b *rowBuilder) finding(m decision.Match, f *report.Finding, inForce *report.Decision) row {
	r := row{
		rowType: "Finding", id: f.ID, pattern: f.PatternID, subject: subject(f.StackSet, f.StackName),
		what: what(f), where: join("\n", b.names[f.Account], f.Account, f.Region),
		expected: f.Expected, actual: f.Actual, document: f.Document,
		severity: f.Severity, state: string(f.State), assigned: f.AssignedTo, due: f.Due,
		notes: join(" ", b.whenLastSeen(f), describeDecision(f.Decision), withCaveat(f.Remarks(), f)),
	}
	if f.Kind == report.KindControlTower {
		r.where = join("\n", r.where, f.PhysicalID) // its target
	}
	if len(b.byPattern[f.PatternID]) > 1 {
		r.rowType = "Finding in a pattern"
	}
	b.prefill(&r, m, inForce)
	return r
}

func (b *rowBuilder) gap(m decision.Match, g *report.Gap) row {
	var accounts, regions []string
	for _, record := range b.shown.Gaps(m) { // an answer also covers the places carried over from earlier audits
		accounts, regions = append(accounts, record.Accounts...), append(regions, record.Regions...)
	}
	accounts, regions = order.Distinct(accounts), order.Distinct(regions)
	for i, id := range accounts {
		accounts[i] = join(" ", b.names[id], id)
	}
	r := row{
		rowType: "Gap", id: g.ID, subject: subject(g.StackSet, g.StackName), state: string(report.StateAccepted),
		what:  join("\n", join(" ", string(g.Kind), g.Check, g.LogicalID), g.Detail),
		where: join("\n", phrase.FirstFew(accounts, 10), phrase.FirstFew(regions, 10)),
		notes: join(" ", describeDecision(g.Decision), g.Remedy),
	}
	for _, share := range g.Shares {
		r.assigned = join(", ", r.assigned, share.AssignedTo)
	}
	if g.Blocking {
		r.state = stateBlocking
	}
	b.prefill(&r, m, g.Decision)
	return r
}

// earlierDecision returns a row for a decision whose findings now have another value or team, so that
// it can still be withdrawn.
func (b *rowBuilder) earlierDecision(e *decision.Entry) row {
	r := row{
		rowType: "Earlier decision", id: cmp.Or(e.Match.Gap, e.Match.ID, e.Match.PatternID),
		what:  "What this was made for has another value, or another team, by now.",
		notes: fmt.Sprintf("From %s. It holds until it is withdrawn here, or that team answers.", e.Source),
	}
	b.prefill(&r, e.Match, nil)
	return r
}

// whenLastSeen returns a note if this audit did not examine some of the findings, and otherwise "".
func (b *rowBuilder) whenLastSeen(findings ...*report.Finding) string {
	days := distinct(findings, func(f *report.Finding) string { return b.lastSeen[f.ID] })
	switch {
	case len(days) == 0:
		return ""
	case len(findings) > 1:
		return "This audit did not examine all of these. Some were last seen on " + days[0] + "."
	}
	return "This audit did not examine it. It was last seen on " + days[0] + "."
}

func subject(stackSet, stackName string) string {
	if stackName != "" {
		return stackName + " (stack)"
	}
	return stackSet
}

func what(f *report.Finding) string {
	resource := join("/", f.NestedPath, f.LogicalID)
	return join("\n", join(" ", string(f.Kind), resource), join(", ", f.ResourceType, f.Check), f.Path)
}

func describeDecision(d *report.Decision) string {
	if d == nil {
		return ""
	}
	text := fmt.Sprintf("%s, %s (%s).", d.Status, join(" by ", d.Decision, d.Owner), d.Source)
	if !d.Covers() {
		text += " It does not cover what is there now: choose a decision again."
	}
	if d.MovedFrom != "" {
		text += " Its date was moved from " + d.MovedFrom + "."
	}
	return join(" ", text, d.PolicyFault)
}

// withCaveat puts f's caveat before the remarks. If f is accepted, the remarks already include it.
func withCaveat(remarks string, f *report.Finding) string {
	if remarks != "" && f.Decision.Accepts() {
		return remarks
	}
	return join(" ", decision.Caveat(f), remarks)
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}
