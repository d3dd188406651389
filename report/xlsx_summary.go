package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// summarySheet is the first sheet: the result on one printed page, and its
// provenance and reconciliation on the next.
type summarySheet struct {
	xlsxPage
	r *Report
}

// topRows bounds the lists on the first page. The tables hold the rest.
const topRows = 5

func summaryPage(r *Report, digest string, book *xlsx.Book, tables []tableSheet) *xlsx.Page {
	s := summarySheet{newPage("Summary", 2, slices.Repeat([]float64{13.5}, 9)...), r}
	s.heading(digest)
	s.instances()
	s.findings()
	s.topPatterns()
	s.gaps()
	s.Break()
	s.provenance(digest)
	s.reconciliation()
	s.contents(book, tables)
	return s.Page
}

// formatCell formats a sentence with thousands separators in its numbers.
func formatCell(format string, args ...any) xlsx.Cell {
	return xlsx.Text(message.NewPrinter(language.English).Sprintf(format, args...))
}

func (s summarySheet) heading(digest string) {
	run, summary := &s.r.Run, &s.r.Summary
	s.text(xlsx.Title, reportTitle)
	subject := "No organization is known"
	if run.OrganizationID != "" {
		subject = "Organization " + run.OrganizationID
	}
	s.text(xlsx.Note, fmt.Sprintf("%s  ·  audited %s  ·  run %s", subject, run.StartedAt.UTC().Format(time.DateOnly), run.ID))
	s.text(xlsx.Note, "SHA-256 of report.json: "+digest)
	if run.Simulated {
		s.banner(xlsx.Notice, simulatedWarning)
	}
	if len(run.Endpoints) > 0 {
		s.Row()
		s.fact("Endpoint overrides", xlsx.Text(strings.Join(run.Endpoints, "\n")).With(xlsx.Warn))
	}
	s.banner(tones[string(summary.Verdict)], string(summary.Verdict)+". "+verdictMeanings[summary.Verdict])
}

func (s summarySheet) instances() {
	summary := &s.r.Summary
	n := summary.Instances
	s.section(formatCell("Stack instances in scope: %d", n.Total).String())
	across := func(look xlsx.Look, inSync, drifted, notChecked xlsx.Cell) {
		// A status is coloured only if some instance has it.
		span := func(cell xlsx.Cell, count int, tone xlsx.Tone) xlsx.Span {
			return xlsx.Span{Cell: cell.With(highlightedCount(count, tone).Tone), Look: look, Columns: 3}
		}
		s.Row(span(inSync, n.InSync, xlsx.Good), span(drifted, n.Drifted, xlsx.Bad), span(notChecked, n.NotChecked, xlsx.Warn))
	}
	across(xlsx.Caption, xlsx.Text("IN SYNC"), xlsx.Text("DRIFTED"), xlsx.Text("NOT CHECKED"))
	across(xlsx.Figure, xlsx.Int(n.InSync), xlsx.Int(n.Drifted), xlsx.Int(n.NotChecked))
	across(xlsx.Caption,
		formatCell("Judged from a sample: %d\nResources not checked, in all instances read: %d", n.InSyncSampled, summary.Resources.NotChecked),
		xlsx.Text("Differ from their template"), xlsx.Text("Nothing is claimed about these"))
	s.Row()
	s.Chart("Stack instances by status", []xlsx.Bar{
		{Label: "In sync, read", Count: n.InSync - n.InSyncSampled, Tone: xlsx.Good},
		{Label: "In sync, sampled", Count: n.InSyncSampled, Tone: xlsx.Muted},
		{Label: "Drifted", Count: n.Drifted, Tone: xlsx.Bad},
		{Label: "Not checked", Count: n.NotChecked, Tone: xlsx.Warn},
	})
	s.Row()
	s.fact("Coverage", xlsx.Text(string(summary.Coverage)+". "+coverageMeanings[summary.Coverage]).With(tones[string(summary.Coverage)]))
	s.fact("Resources", formatCell("%d compared and %d not checked, in the instances that were read", summary.Resources.Checked, summary.Resources.NotChecked))
	s.fact("Left out by filters", formatCell("StackSets: %d. Instances of the other sets: %d.", summary.Filtered.StackSets, summary.Filtered.Instances))
}

func (s summarySheet) findings() {
	n, run := s.r.Summary.Findings, &s.r.Run
	s.section(formatCell("Findings: %d", n.Total).String())
	s.fact("Open", formatCell("%d, of which %d high, %d medium, %d low, %d for information", n.Open, n.High, n.Medium, n.Low, n.Info))
	gate := "--fail-on " + run.Parameters.FailOn
	if run.Parameters.OnlyNew {
		gate += " --only-new"
	}
	s.fact("Counted in the exit code", formatCell("%d, under %s", n.Gating, gate))
	s.fact("Set aside, still listed", formatCell("%d accepted for a time, %d equivalent in meaning", n.Accepted, n.Equivalent))
	if run.Baseline != nil {
		s.fact("Since "+run.Baseline.AsOf, formatCell("%d new, %d changed, %d persisting, %d resolved, %d that could not be verified",
			n.New, n.Changed, n.Persisting, n.Resolved, n.Unverified))
	}
}

func (s summarySheet) topPatterns() {
	open := slices.DeleteFunc(slices.Clone(s.r.Patterns), func(p Pattern) bool { return p.Open == 0 })
	if len(open) == 0 {
		return
	}
	slices.SortStableFunc(open, func(a, b Pattern) int { return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.Open-a.Open) })
	top := open[:min(len(open), topRows)]
	s.section(formatCell("Most pressing open patterns: %d of %d", len(top), len(open)).String())
	row := s.table([]int{1, 1, 3, 4}, 1, "Severity", "Findings", "StackSet", "Change")
	for _, p := range top {
		change := strings.TrimSpace(strings.TrimPrefix(p.NestedPath+"/"+p.LogicalID, "/") + " " + p.Path)
		if p.Path == "" {
			change = strings.TrimSpace(string(p.Kind) + " " + change)
		} else {
			change += ": " + excerpt(p.Expected, 40) + " → " + excerpt(p.Actual, 40)
		}
		row(enumCell(p.Severity), xlsx.Int(p.Open), xlsx.Text(cmp.Or(p.StackSet, "(Control Tower)")), xlsx.Text(excerpt(change, 200)))
	}
}

// excerpt puts s on one line, and marks it if it had to be shortened.
func excerpt(s string, limit int) string {
	s = strings.Join(strings.Fields(s), " ")
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	return fmt.Sprintf("%.*s…", limit, s)
}

func (s summarySheet) gaps() {
	n := s.r.Summary.Gaps
	s.section(formatCell("Gaps: %d", n.Total).String())
	byCause := func(label string, total int, tone xlsx.Tone, pick func(*Gap) bool) {
		counts := map[GapKind]int{}
		for i := range s.r.Gaps {
			if pick(&s.r.Gaps[i]) {
				counts[s.r.Gaps[i].Kind]++
			}
		}
		var causes []string
		for kind, count := range counts {
			causes = append(causes, formatCell("%s (%d)", kind, count).String())
		}
		slices.Sort(causes)
		text := strings.TrimSuffix(formatCell("%d: %s", total, strings.Join(causes, ", ")).String(), ": ")
		s.fact(label, xlsx.Text(text).With(highlightedCount(total, tone).Tone))
	}
	byCause("Blocking", n.Blocking, xlsx.Warn, func(g *Gap) bool { return g.Blocking })
	byCause("Not blocking", n.Total-n.Blocking, xlsx.Plain, func(g *Gap) bool { return !g.Blocking })
	if n.Accepted > 0 {
		s.fact("Of those, accepted", xlsx.Int(n.Accepted))
	}
}
