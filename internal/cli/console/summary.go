package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/job"
	"github.com/driftaudit/driftaudit/report"
)

// listLimits holds the most entries that each list of the summary gets.
type listLimits struct{ patterns, causes, running int }

// limitsToTry gives ever shorter lists. The first with which the summary fits the screen is used.
var limitsToTry = []listLimits{{5, 5, 10}, {5, 3, 10}, {5, 1, 5}, {4, 1, 4}, {3, 1, 3}, {2, 1, 3}, {1, 1, 2}, {0, 1, 2}}

// Summary prints the result of an audit, on one screen.
func (c *Console) Summary(o *job.Outcome) {
	r := o.Report
	var text strings.Builder
	draft := *c
	draft.w = &text
	for _, most := range limitsToTry {
		text.Reset()
		draft.totals(r)
		draft.topPatterns(r.Patterns, most.patterns)
		draft.gaps(r.Gaps, most.causes)
		draft.outcome(o, most.running)
		if c.height == 0 || strings.Count(text.String(), "\n") < c.height { // the prompt takes a row
			break
		}
	}
	c.line(strings.TrimSuffix(text.String(), "\n"))
}

func (c *Console) totals(r *report.Report) {
	s, f := r.Summary, r.Summary.Findings
	c.banner(r.Run)
	style := map[report.Verdict]string{report.VerdictClean: green, report.VerdictFindings: red, report.VerdictIncomplete: yellow}[s.Verdict]
	c.labelled("Verdict", c.style(style, string(s.Verdict))+", coverage "+string(s.Coverage))
	c.field("Instances", number(s.Instances.Total)+" in "+plural(len(r.StackSets), "StackSet")+": "+statusCounts(s))
	c.field("Resources", fmt.Sprintf("%s compared, %s not checked, in the instances that were read", number(s.Resources.Checked), number(s.Resources.NotChecked)))
	if !s.OldestCheck.IsZero() {
		c.field("Checked", "the oldest check was made "+roughly(r.Run.FinishedAt.Sub(s.OldestCheck))+" before the audit ended")
	}
	c.field("Findings", findings(f))
	if p := r.Run.Parameters; f.Gating < f.Open-f.Info {
		gate := "--fail-on " + p.FailOn
		if p.OnlyNew {
			gate += " --only-new"
		}
		c.field("Gate", gate+" selects "+plural(f.Gating, "open finding"))
	}
	if r.Run.Baseline != nil {
		c.field("Baseline", fmt.Sprintf("%s new, %s changed, %s persisting, %s resolved, %s unverified",
			number(f.New), number(f.Changed), number(f.Persisting), number(f.Resolved), number(f.Unverified)))
	}
	if len(r.Decisions) > 0 {
		c.field("Decisions", decisions(r.Decisions))
	}
	if out := s.Filtered; out.StackSets+out.Instances > 0 {
		c.field("Left out", plural(out.StackSets, "StackSet")+" and "+plural(out.Instances, "instance")+", by filters")
	}
}

func (c *Console) outcome(o *job.Outcome, mostRunning int) {
	if len(o.Running) > 0 {
		c.heading("Still running in AWS, and holding up deployments until they end")
		for _, line := range first(o.Running, mostRunning) {
			c.line("  " + Plain(line))
		}
	}
	c.line("")
	if dir, files := Plain(o.Dir), "("+strings.Join([]string{bundle.Workbook, bundle.Page, bundle.ReportJSON, o.Worksheet}, ", ")+")"; labelWidth+len(dir)+2+len(files) <= c.width {
		c.labelled("Bundle", dir+"  "+c.style(faint, files))
	} else {
		c.labelled("Bundle", dir)
		c.field("", files)
	}
	c.digest(o.Digest)
	if o.Worksheet != bundle.Worksheet {
		c.field("Note", bundle.Worksheet+" had been edited and was left alone. The new one is "+o.Worksheet+".")
	}
	if len(o.SetAside) > 0 {
		c.field("Note", "Files that may hold edits were kept as "+strings.Join(o.SetAside, ", ")+".")
	}
	if o.Report.Summary.Verdict == report.VerdictIncomplete && !o.Report.Run.Simulated {
		c.labelled("To finish", Plain(o.Resume))
	}
}

func (c *Console) digest(digest string) {
	if of := "  (report.json)"; labelWidth+len(digest)+len(of) <= c.width {
		digest += c.style(faint, of)
	}
	c.labelled("Digest", digest)
}

func (c *Console) banner(run report.Run) {
	if run.Simulated {
		c.line(c.style(yellow, "SIMULATED: a made-up organization. Nothing here comes from AWS."))
	} else if len(run.Endpoints) > 0 {
		c.field("Endpoint", strings.Join(run.Endpoints, ", ")+" (overrides AWS's)")
	}
}

func statusCounts(s report.Summary) string {
	n := s.Instances
	sampled := ""
	if n.InSyncSampled > 0 {
		sampled = " (" + number(n.InSyncSampled) + " by sample)"
	}
	return fmt.Sprintf("%s in sync%s, %s drifted, %s not checked", number(n.InSync), sampled, number(n.Drifted), number(n.NotChecked))
}

func findings(f report.FindingCounts) string {
	if f.Total == 0 {
		return "none"
	}
	return fmt.Sprintf("%s open (%s high, %s medium, %s low, %s info), %s accepted, %s equivalent", number(f.Open),
		number(f.High), number(f.Medium), number(f.Low), number(f.Info), number(f.Accepted), number(f.Equivalent))
}

func decisions(uses []report.DecisionUse) string {
	counts := map[report.DecisionStatus]int{}
	for _, use := range uses {
		counts[use.Status]++
	}
	var parts []string
	for _, status := range []report.DecisionStatus{
		report.DecisionActive, report.DecisionExpired, report.DecisionOverdue, report.DecisionValueChanged, report.DecisionConflicting, report.DecisionUnused,
	} {
		if counts[status] > 0 {
			parts = append(parts, number(counts[status])+" "+strings.ToLower(strings.ReplaceAll(string(status), "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *Console) topPatterns(patterns []report.Pattern, most int) {
	var rows [][]string
	open := 0
	for _, p := range patterns {
		if p.Open == 0 {
			continue
		}
		if open++; open > most {
			continue
		}
		resource := strings.TrimPrefix(p.NestedPath+"/"+p.LogicalID[strings.LastIndexByte(p.LogicalID, '/')+1:], "/")
		set, what := p.StackSet, cmp.Or(p.Path, string(p.Kind))
		if p.Kind == report.KindControlTower {
			set, what = "Control Tower", cmp.Or(p.Actual, what)
		}
		rows = append(rows, []string{string(p.Severity), number(p.Open) + "x", set, strings.TrimSpace(resource + " " + what)})
	}
	if len(rows) > 0 {
		c.heading(fmt.Sprintf("Worst open findings (%d of %s)", len(rows), plural(open, "pattern")))
		c.table(rows)
	}
}

// gaps explains the first blocking causes, and names the kinds of all other gaps.
func (c *Console) gaps(gaps []report.Gap, most int) {
	var causes []report.Gap
	var limits []string
	for _, g := range gaps {
		at := slices.IndexFunc(causes, func(cause report.Gap) bool { return cause.Kind == g.Kind })
		switch {
		case !g.Blocking:
			limits = append(limits, string(g.Kind))
		case at < 0:
			causes = append(causes, g)
		default:
			causes[at].Count += g.Count
		}
	}
	if len(causes) > 0 {
		c.heading("Blocking gaps")
	} else if len(limits) > 0 {
		c.line("")
	}
	var more []string
	for n, g := range causes {
		name := fmt.Sprintf("%s %sx", g.Kind, number(g.Count))
		if n >= most {
			more = append(more, name)
			continue
		}
		// AWS's message can run to any length. The remedy is ours, and is shown whole.
		c.line(cut("  "+name+"  "+Plain(g.Detail), c.width))
		for _, line := range wrap(Plain(g.Remedy), c.width-4) {
			c.line("    " + line)
		}
	}
	if len(more) > 0 {
		c.field("  Also", strings.Join(more, ", "))
	}
	if slices.Sort(limits); len(limits) > 0 {
		c.field("Other gaps", strings.Join(slices.Compact(limits), ", "))
	}
}

// first returns at most n lines, the last of which counts what was left out.
func first(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(slices.Clone(lines[:n-1]), "and "+number(len(lines)-n+1)+" more")
}
