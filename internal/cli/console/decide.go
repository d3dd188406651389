package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/job"
)

// mostCovered is how many findings are named for one answer.
const mostCovered = 10

// DecidedFiles prints what became of each file, and names each answer that does not count.
func (c *Console) DecidedFiles(d *job.DecideResult) {
	n, refused := namesIn(d.History), 0
	for _, file := range d.Files {
		switch {
		case len(file.Faults) > 0:
			refused++
			c.fileLine(red, "Refused", file.Path, "")
			for _, fault := range limitLines(file.Faults, mostCovered*2) {
				c.paragraph(4, strings.TrimLeft(strings.TrimPrefix(fault, file.Path), ": "))
			}
		case len(file.Answers) == 0:
			c.fileLine(faint, "No answer", file.Path, "")
		case file.New == 0:
			c.fileLine(faint, "Unchanged", file.Path, "already recorded")
		default:
			c.fileLine(green, "Taken in", file.Path, plural(file.New, "new answer"))
		}
		for _, a := range file.Answers {
			c.problem(fmt.Sprintf("row %d, %s", a.Source.Row, n.short(idOf(a.Match))), a)
		}
	}
	for _, path := range d.Skipped {
		c.fileLine(yellow, "Skipped", path, "not a sheet")
	}
	if refused > 0 {
		c.next("No answer in a refused file was recorded. Correct the file, and run this again. To see where things stand:",
			command("status"))
		return
	}
	c.next("To see who has not replied:", command("status"))
}

func idOf(m decision.Match) string { return cmp.Or(m.Gap, m.ID, m.PatternID) }

func (c *Console) fileLine(style, label, path, result string) {
	if result != "" {
		result = ": " + result
	}
	c.line(c.style(style, pad(label, labelWidth)) + Plain(path) + result)
}

// problem prints why an answer has no effect, or only a partial one.
func (c *Console) problem(which string, a job.AnswerResult) {
	switch {
	case !a.Counts():
		c.paragraph(4, strings.TrimSpace(which+": "+a.Decision+" does not count. "+a.Problem))
	case a.Problem != "":
		c.paragraph(4, which+": "+a.Decision+" counts. "+a.Problem)
	}
}

// DecidedIDs prints what each answer on the command line covers.
func (c *Console) DecidedIDs(d *job.DecideResult) {
	n, taken := namesIn(d.History), d.Files[0]
	done := map[string]string{decision.Accept: "Accepted", decision.Revert: "To revert", decision.Promote: "To promote"}
	var toConfirm []string
	for _, a := range taken.Answers {
		id := n.short(idOf(a.Match))
		switch {
		case a.Decision == decision.Withdraw && len(a.Replaces) == 0:
			c.labelled("Unchanged", "The ledger has no decision on "+id+" to withdraw")
		case a.Decision == decision.Withdraw:
			c.labelled("Withdrawn", plural(len(a.Replaces), "decision")+" on "+id)
		case len(a.Gaps) > 0:
			c.labelled(done[a.Decision], id+untilOf(a))
			c.gapEntry(n, &a.Gaps[0].Gap)
		default:
			c.labelled(done[a.Decision], id+untilOf(a)+", which covers "+plural(len(a.Findings), "finding"))
		}
		for _, f := range a.Findings[:min(len(a.Findings), mostCovered)] {
			c.findingEntry(n, f)
		}
		if more := len(a.Findings) - mostCovered; more > 0 {
			c.line("and " + number(more) + " more")
		}
		if a.Decision == decision.Withdraw {
			c.fieldIf("", a.Problem)
		} else if c.problem(id, a); a.Objects() && len(a.Findings) > 0 {
			toConfirm = append(toConfirm, id)
		}
	}
	if len(toConfirm) > 0 {
		c.next("Once that is done, confirm it:", command("recheck --findings", strings.Join(toConfirm, ",")))
		return
	}
	c.next("To see what is left:", command("status"))
}

// untilOf gives an acceptance's last day, or the first of a fix's deadlines.
func untilOf(a job.AnswerResult) string {
	due := a.Expires
	for _, f := range a.Findings {
		due = min(due, cmp.Or(f.Due, due))
	}
	switch {
	case a.Expires == "":
		return ""
	case a.Objects() && due < a.Expires:
		return " by " + due + " (an earlier deadline applies)"
	case a.Objects():
		return " by " + a.Expires
	}
	return " until " + a.Expires
}
