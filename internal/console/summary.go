package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// The most rows that each list of the summary gets, so that it fits one screen.
const (
	shownPatterns = 5
	shownCauses   = 5
	shownRunning  = 10
)

// Outcome is what the summary tells besides the report.
type Outcome struct {
	Dir, Digest string
	Files       []string
	Notes       []string
	// Running describes the detections that the audit left running.
	Running []string
	// Resume is the command that finishes the run, if that is of use.
	Resume string
}

// Summary prints the result of an audit.
func (c *Console) Summary(r *report.Report, o Outcome) {
	s := r.Summary
	c.banner(r.Run)
	style := map[report.Verdict]string{report.VerdictClean: green, report.VerdictFindings: red, report.VerdictIncomplete: yellow}[s.Verdict]
	c.line(c.style(bold, pad("Verdict", 12)) + c.style(style, string(s.Verdict)) + ", coverage " + string(s.Coverage))
	c.field("Instances", buckets(s)+" of "+number(s.Instances.Total)+", in "+plural(len(r.StackSets), "StackSet"))
	c.field("Resources", fmt.Sprintf("%s compared, %s not checked, in the instances that were read", number(s.Resources.Checked), number(s.Resources.NotChecked)))
	c.field("Findings", findings(s.Findings))
	if f := s.Findings; r.Run.Baseline != nil {
		c.field("Baseline", fmt.Sprintf("%s new, %s changed, %s persisting, %s resolved, %s unverified",
			number(f.New), number(f.Changed), number(f.Persisting), number(f.Resolved), number(f.Unverified)))
	}
	if len(r.Decisions) > 0 {
		c.field("Decisions", decisions(r.Decisions))
	}
	if f := s.Filtered; f.StackSets+f.Instances > 0 {
		c.field("Left out", plural(f.StackSets, "StackSet")+" and "+plural(f.Instances, "instance")+", by filters")
	}
	c.worst(r.Patterns)
	c.gaps(r.Gaps)
	if len(o.Running) > 0 {
		c.heading("Still running in AWS, and holding up deployments until they end")
		for _, line := range first(o.Running, shownRunning) {
			c.line("  " + Plain(line))
		}
	}
	c.line("")
	c.line(c.style(bold, pad("Bundle", 12)) + Plain(o.Dir) + c.style(faint, "  ("+strings.Join(o.Files, ", ")+")"))
	c.field("Digest", o.Digest+"  (report.json)")
	for _, note := range o.Notes {
		c.field("Note", note)
	}
	if o.Resume != "" {
		c.line(c.style(bold, pad("To finish", 12)) + Plain(o.Resume))
	}
}

func (c *Console) banner(run report.Run) {
	if run.Simulated {
		c.line(c.style(yellow, "SIMULATED: a made-up organization. Nothing here comes from AWS."))
	} else if len(run.Endpoints) > 0 {
		c.field("Endpoint", strings.Join(run.Endpoints, ", ")+" (overrides AWS's)")
	}
}

func buckets(s report.Summary) string {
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
	return fmt.Sprintf("%s open (%s high, %s medium, %s low, %s info), %s accepted, %s equivalent; %s", number(f.Open),
		number(f.High), number(f.Medium), number(f.Low), number(f.Info), number(f.Accepted), number(f.Equivalent), plural(f.Patterns, "pattern"))
}

func decisions(uses []report.DecisionUse) string {
	counts := map[report.DecisionStatus]int{}
	for _, use := range uses {
		counts[use.Status]++
	}
	var parts []string
	for _, status := range []report.DecisionStatus{
		report.DecisionActive, report.DecisionExpired, report.DecisionOverdue, report.DecisionOutgrown, report.DecisionConflicting, report.DecisionUnused,
	} {
		if counts[status] > 0 {
			parts = append(parts, number(counts[status])+" "+strings.ToLower(strings.ReplaceAll(string(status), "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *Console) worst(patterns []report.Pattern) {
	var rows [][]string
	for _, p := range patterns {
		if p.Open > 0 && len(rows) < shownPatterns {
			resource := strings.TrimPrefix(p.NestedPath+"/"+p.LogicalID[strings.LastIndexByte(p.LogicalID, '/')+1:], "/")
			what := strings.TrimSpace(resource + " " + cmp.Or(p.Path, string(p.Kind)))
			rows = append(rows, []string{string(p.Severity), number(p.Open) + "x", cmp.Or(p.StackSet, "Control Tower"), what})
		}
	}
	if len(rows) > 0 {
		c.heading("Worst open findings")
		c.table(rows)
	}
}

// gaps prints a line for each blocking cause, and names the kinds of the rest.
func (c *Console) gaps(gaps []report.Gap) {
	type cause struct {
		first report.Gap
		count int
	}
	var causes []*cause
	var limits []string
	for _, g := range gaps {
		at := slices.IndexFunc(causes, func(c *cause) bool { return c.first.Kind == g.Kind })
		switch {
		case !g.Blocking:
			limits = append(limits, string(g.Kind))
		case at < 0:
			causes = append(causes, &cause{g, g.Count})
		default:
			causes[at].count += g.Count
		}
	}
	if len(causes) > 0 {
		c.heading("Blocking gaps")
	}
	for _, cause := range causes[:min(len(causes), shownCauses)] {
		g := cause.first
		c.line(cut(fmt.Sprintf("  %s %sx  %s", g.Kind, number(cause.count), Plain(g.Detail)), width))
		c.line(c.style(faint, cut("    "+Plain(g.Remedy), width)))
	}
	if len(causes) > shownCauses {
		c.line("  and " + plural(len(causes)-shownCauses, "more cause"))
	}
	if limits = slices.Compact(limits); len(limits) > 0 {
		c.line("")
		c.field("Other gaps", strings.Join(limits, ", "))
	}
}

// first returns at most n lines, the last of which counts what was left out.
func first(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(slices.Clone(lines[:n-1]), "and "+number(len(lines)-n+1)+" more")
}
