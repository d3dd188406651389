package worksheet

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

const (
	stateBlocking = "BLOCKING"
	statePartly   = "PARTLY ACCEPTED"
	stateAbsent   = "NOT SEEN"

	maxShownRunes = 1000
	cutMark       = " … [cut: report.json has the rest]"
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
	size := len(r.document) + len(r.digest) + len(r.answer.Owner) + len(r.answer.Reason) + len(r.answer.Approver) + len(r.answer.Ticket)
	for _, text := range []*string{&r.what, &r.subject, &r.where, &r.expected, &r.actual, &r.assigned, &r.notes} {
		if utf8.RuneCountInString(*text) > maxShownRunes {
			*text = fmt.Sprintf("%.*s%s", maxShownRunes, *text, cutMark)
		}
		size += len(*text)
	}
	return size
}

func notice(text string) row { return row{rowType: "Notice", what: text} }

// pattern gives the row for all of a pattern's findings, or for one team's.
func (b *rowBuilder) pattern(p *report.Pattern, m decision.Match, members []*report.Finding) row {
	r := row{
		rowType: "Pattern", id: p.ID, pattern: p.ID, subject: subject(p.StackSet, p.StackName), severity: p.Severity,
		what: what(members[0]), expected: p.Expected, actual: p.Actual, document: p.Document,
		assigned: strings.Join(distinct(members, func(f *report.Finding) string { return f.AssignedTo }), ", "),
		where: fmt.Sprintf("%s in %s\n%s", phrase.Count(len(members), "finding"),
			phrase.Count(len(distinct(members, func(f *report.Finding) string { return f.Account })), "account"),
			phrase.Some(distinct(members, func(f *report.Finding) string { return f.Region }), 3)),
	}
	if m.Team != "" {
		r.rowType = "Pattern, for one team"
	}
	if dates := distinct(members, func(f *report.Finding) string { return f.Due }); len(dates) > 0 {
		r.due = dates[0]
	}
	accepted, exceptions := 0, 0
	var inForce []*report.Decision // one of each, in order
	uses := map[report.Decision]int{}
	for _, f := range members {
		if f.State == report.StateAccepted {
			accepted++
		}
		single, ofTeam := decision.Match{ID: f.ID}, decision.Match{PatternID: p.ID, Team: decision.TeamOf(f.AssignedTo)}
		if b.answered(single) || b.inYAML[single.Target()] || m.Team == "" && b.answered(ofTeam) {
			exceptions++
		}
		if f.Decision != nil {
			if uses[*f.Decision]++; uses[*f.Decision] == 1 {
				inForce = append(inForce, f.Decision)
			}
		}
	}
	switch accepted {
	case 0:
		r.state = string(report.StateOpen)
	case len(members):
		r.state = string(report.StateAccepted)
	default:
		r.state = statePartly
	}
	var notes []string
	if exceptions > 0 {
		notes = append(notes, fmt.Sprintf("An answer here does not reach the %s answered singly or by their team, below.", phrase.Count(exceptions, "finding")))
	}
	for _, d := range inForce[:min(len(inForce), 3)] {
		notes = append(notes, fmt.Sprintf("For %d of %d: %s", uses[*d], len(members), describeDecision(d)))
	}
	r.notes = join(" ", append(notes, withCaveat(p.Note, members[0]))...)
	var shared *report.Decision
	if len(inForce) == 1 && uses[*inForce[0]] == len(members) {
		shared = inForce[0]
	}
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
	slices.Sort(values)
	return slices.Compact(values)
}

// finding shows a copy of inForce, which is nil where the pattern's row shows it.
func (b *rowBuilder) finding(f *report.Finding, inForce *report.Decision) row {
	r := row{
		rowType: "Finding", id: f.ID, pattern: f.PatternID, subject: subject(f.StackSet, f.StackName), severity: f.Severity, state: string(f.State),
		what: what(f), where: join("\n", b.names[f.Account], f.Account, f.Region), expected: f.Expected, actual: f.Actual, document: f.Document,
		assigned: f.AssignedTo, due: f.Due, notes: join(" ", describeDecision(f.Decision), withCaveat(f.Note, f)),
	}
	if f.Kind == report.KindControlTower {
		r.where = join("\n", r.where, f.PhysicalID) // its target
	}
	if len(b.members[f.PatternID]) > 1 {
		r.rowType = "Finding in a pattern"
	}
	b.prefill(&r, decision.Match{ID: f.ID}, inForce)
	return r
}

func (b *rowBuilder) gap(g *report.Gap) row {
	accounts, regions := slices.Clone(g.Accounts), g.Regions
	if len(accounts) == 0 && g.Account != "" {
		accounts = []string{g.Account}
	}
	if len(regions) == 0 {
		regions = []string{g.Region}
	}
	for i, id := range accounts {
		accounts[i] = join(" ", b.names[id], id)
	}
	r := row{
		rowType: "Gap", id: g.ID, subject: subject(g.StackSet, g.StackName), what: join("\n", join(" ", string(g.Kind), g.LogicalID), g.Detail),
		where: join("\n", phrase.Some(accounts, 10), phrase.Some(regions, 10)), notes: join(" ", describeDecision(g.Decision), g.Remedy),
	}
	for _, share := range g.Shares {
		r.assigned = join(", ", r.assigned, share.AssignedTo)
	}
	switch {
	case g.Blocking:
		r.state = stateBlocking
	case g.Decision.Decision == decision.Accept && g.Decision.Status == report.DecisionActive:
		r.state = string(report.StateAccepted)
	default:
		r.state = "NOT BLOCKING"
	}
	b.prefill(&r, decision.Match{Gap: g.ID}, g.Decision)
	return r
}

// absent lists a decision that has no row of its own, so that it can be withdrawn.
func (b *rowBuilder) absent(d decision.Decision) row {
	r := row{
		rowType: "Earlier decision", id: idOf(d.Match), state: stateAbsent,
		what:  "Nothing in this audit needs this decision.",
		notes: fmt.Sprintf("From %s. Unless this audit left it out, it has ended: what comes back needs a new answer.", d.Source),
	}
	if slices.ContainsFunc(b.members[d.Match.PatternID], func(f *report.Finding) bool { return f.Decision != nil && f.Decision.Source == d.Source.String() }) {
		r.state, r.what = "", "Another team has these findings now."
		r.notes = fmt.Sprintf("From %s. It holds until that team answers, or it is withdrawn here.", d.Source)
	}
	b.prefill(&r, d.Match, nil)
	return r
}

func subject(stackSet, stackName string) string {
	if stackName != "" {
		return stackName + " (stack)"
	}
	return stackSet
}

func what(f *report.Finding) string {
	return join("\n", join(" ", string(f.Kind), join("/", f.NestedPath, f.LogicalID)), f.ResourceType, f.Path)
}

func describeDecision(d *report.Decision) string {
	if d == nil {
		return ""
	}
	text := fmt.Sprintf("%s, %s (%s).", d.Status, join(" by ", d.Decision, d.Owner), d.Source)
	if d.Status == report.DecisionValueChanged {
		text += " What it was made for has changed, spread or come back: choose a decision again."
	}
	if d.MovedFrom != "" {
		text += " Its date was moved from " + d.MovedFrom + "."
	}
	return join(" ", text, d.PolicyFault)
}

func withCaveat(note string, f *report.Finding) string {
	if caveat := decision.Caveat(f); !strings.Contains(note, caveat) {
		return join(" ", caveat, note)
	}
	return note
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}
