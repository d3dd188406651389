package console

import (
	"cmp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/job"
	"github.com/driftaudit/driftaudit/internal/query"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// entry prints two lines: an id with its labels, and below them what it is about.
func (c *Console) entry(id, severity, severityStyle, state, stateStyle, where, team, what string) {
	const before = 10 + 2 + 6 + 2 + 10 + 2
	team = cut(Plain(team), (c.width-before)/3)
	room := c.width - before - max(len(id)-10, 0) - runewidth.StringWidth(team) - 2
	c.line(c.style(bold, id) + "  " + c.style(severityStyle, pad(severity, 6)) + "  " +
		c.style(stateStyle, pad(state, 10)) + "  " + pad(cut(Plain(where), room), room) + "  " + c.style(faint, team))
	c.line("    " + cutMiddle(Plain(what), c.width-4))
}

// cutMiddle cuts the start of a property's path, since its end has the property's name and its value.
func cutMiddle(s string, width int) string {
	over := runewidth.StringWidth(s) - width
	start, _, hasPath := strings.Cut(s, " /")
	if over <= 0 || !hasPath {
		return cut(s, width)
	}
	start = cut(start+" …", width*2/3)
	return start + runewidth.TruncateLeft(s, over+runewidth.StringWidth(start), "")
}

func (c *Console) findingEntry(n names, f *history.Finding) {
	state, style := findingState(f)
	what := subjectOf(&f.Finding) + ": " + change(&f.Finding)
	c.entry(n.short(f.ID), string(f.Severity), severityStyles[f.Severity], state, style,
		n.place(f), teamName(f.AssignedTo), what)
	if f.Missed && f.Ending == "" {
		c.line("    " + c.style(faint, "Last seen on "+f.LastSeen+". A later audit could not examine it."))
	}
}

func (c *Console) gapEntry(n names, g *report.Gap) {
	state, style := gapState(g)
	where := cmp.Or(phrase.FirstFew(n.accounts(g.Accounts), 2), "the whole audit")
	team := teamName(g.AssignedTo)
	if len(g.Shares) > 1 {
		team = plural(len(g.Shares), "team")
	}
	subject := strings.TrimSpace(cmp.Or(g.StackSet, g.StackName) + " " + g.LogicalID)
	what := cut(strings.TrimPrefix(subject+": ", ": ")+g.Detail, c.width-4)
	c.entry(n.short(g.ID), "GAP", bold, state, style, where, team, what)
}

// Findings lists findings.
func (c *Console) Findings(s *job.CurrentState, findings []*history.Finding) {
	n := namesIn(s.History)
	c.simulated(s)
	for _, f := range findings {
		c.findingEntry(n, f)
	}
	if len(findings) > 0 {
		c.next(plural(len(findings), "finding")+". To see one in full:", command("show", n.short(findings[0].ID)))
		return
	}
	c.noMatches(s, "finding")
}

// Patterns lists each pattern once, and counts only those of its findings that matched the filter.
func (c *Console) Patterns(s *job.CurrentState, patterns []*query.Target) {
	n := namesIn(s.History)
	c.simulated(s)
	for _, p := range patterns {
		f, accounts, teams, states := p.Findings[0], map[string]bool{}, map[string]bool{}, map[string]bool{}
		for _, f := range p.Findings {
			state, _ := findingState(f)
			accounts[f.Account], teams[f.AssignedTo], states[state] = true, true, true
		}
		state, style := findingState(f)
		where, team := n.place(f), teamName(f.AssignedTo)
		if len(p.Findings) > 1 {
			where = plural(len(p.Findings), "finding") + " in " + plural(len(accounts), "account")
		}
		if len(teams) > 1 {
			team = plural(len(teams), "team")
		}
		if len(states) > 1 {
			state, style = "mixed", yellow
		}
		c.entry(n.short(p.ID), string(f.Severity), severityStyles[f.Severity], state, style, where, team,
			subjectOf(&f.Finding)+": "+change(&f.Finding))
	}
	if len(patterns) > 0 {
		id := patterns[0].ID
		if f := patterns[0].Findings[0]; f.Ending != "" { // show cannot find a pattern that has ended
			id = f.ID
		}
		c.next(plural(len(patterns), "pattern")+". To see one in full:", command("show", n.short(id)))
		return
	}
	c.noMatches(s, "pattern")
}

// Gaps lists gaps.
func (c *Console) Gaps(s *job.CurrentState, gaps []report.Gap) {
	n := namesIn(s.History)
	c.simulated(s)
	for _, g := range gaps {
		c.gapEntry(n, &g)
	}
	if len(gaps) > 0 {
		c.next(plural(len(gaps), "gap")+". To see the cause and the remedy of one:", command("show", n.short(gaps[0].ID)))
		return
	}
	c.line("No gap matches.")
	c.next("Without --state, only the gaps that block are listed. To see all:", command("list --gaps --state all"))
}

func (c *Console) simulated(s *job.CurrentState) {
	if s.Report.Run.Simulated {
		c.banner(s.Report.Run)
	}
}

// noMatches says that the list is empty. It also mentions any blocking gaps, so that an empty list is not
// mistaken for a clean audit.
func (c *Console) noMatches(s *job.CurrentState, noun string) {
	c.line("No " + noun + " matches.")
	if n := s.Report.View().Summary.Gaps.Blocking; n > 0 {
		c.next("Not everything could be checked, so there may be more. See "+plural(n, "blocking gap")+":",
			command("list --gaps"))
		return
	}
	c.next("To see where all teams stand:", command("status"))
}
