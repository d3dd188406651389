package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

const (
	maxPlaces   = 8  // accounts and Regions named for a pattern
	maxGapKinds = 10 // causes named for an incomplete audit
)

// body fills the space between a bounded head and foot with whole patterns.
func (n news) body() string {
	var b strings.Builder
	n.writeHead(&b)
	n.writeGaps(&b)
	foot := n.foot()
	left := n.findings
	for i, g := range n.groups {
		entry := g.entry()
		if b.Len()+len(entry)+len(foot) > maxBody {
			fmt.Fprintf(&b, "\nLeft out for size: %s in %s, none more severe than %s. The report has them all.\n",
				phrase.Count(left, "finding"), phrase.Count(len(n.groups)-i, "pattern"), line(string(g.severity)))
			break
		}
		b.WriteString(entry)
		left -= len(g.findings)
	}
	return b.String() + foot
}

func (n news) writeHead(b *strings.Builder) {
	run, summary := n.report.Run, n.report.Summary
	if run.Simulated {
		b.WriteString("SIMULATED: this audit did not look at a real organization.\n\n")
	}
	fmt.Fprintf(b, "Owner: %s\nVerdict of the whole audit: %s\n", line(n.owner), line(string(summary.Verdict)))
	since := "There is no baseline, so every open finding is new"
	if run.Baseline != nil {
		since = "New, changed or no longer accepted since the audit of " + line(run.Baseline.AsOf)
	}
	fmt.Fprintf(b, "%s: %s in %s.\n", since, phrase.Count(n.findings, "finding"), phrase.Count(len(n.groups), "pattern"))
	fmt.Fprintf(b, "Not checked in the whole audit: %d of %s, and %s in those that were read.\n",
		summary.Instances.NotChecked, phrase.Count(summary.Instances.Total, "stack instance"), phrase.Count(summary.Resources.NotChecked, "resource"))
}

func (n news) writeGaps(b *strings.Builder) {
	if !incomplete(n.report) {
		return
	}
	b.WriteString("\nThe audit is INCOMPLETE, so there may be drift that it did not see.\n")
	byKind := map[report.GapKind][]*report.Gap{}
	for i := range n.report.Gaps {
		if gap := &n.report.Gaps[i]; gap.Blocking {
			byKind[gap.Kind] = append(byKind[gap.Kind], gap)
		}
	}
	for i, kind := range slices.Sorted(maps.Keys(byKind)) {
		if i == maxGapKinds {
			fmt.Fprintf(b, "  and %s\n", phrase.Count(len(byKind)-i, "more cause"))
			break
		}
		first := byKind[kind][0]
		fmt.Fprintf(b, "  %s: %s\n    first:  %s\n    remedy: %s\n",
			line(string(kind)), phrase.Count(len(byKind[kind]), "gap"), line(first.Detail), line(first.Remedy))
	}
}

func (n news) foot() string {
	run := n.report.Run
	return fmt.Sprintf("\nRun %s, started %s\nSHA-256 of report.json: %s\n",
		line(run.ID), run.StartedAt.UTC().Format(time.RFC3339), line(n.digest))
}

func (g *group) entry() string {
	f := g.findings[0]
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s %s: %s (%s)\n", line(string(g.severity)), line(string(f.Kind)), phrase.Count(len(g.findings), "finding"), g.changes())
	for _, field := range [][2]string{
		{"set", line(f.StackSet)},
		{"nested", line(f.NestedPath)},
		{"resource", line(strings.TrimSpace(f.ResourceType + " " + f.LogicalID))},
		{"path", line(f.Path)},
		{"expected", line(g.expected)},
		{"actual", line(g.actual)},
		{"where", g.places()},
		{"pattern", line(f.PatternID)},
	} {
		if field[1] != "" {
			fmt.Fprintf(&b, "  %-9s %s\n", field[0]+":", field[1])
		}
	}
	return b.String()
}

// changes says why the findings are news, such as "2 new, 1 changed".
func (g *group) changes() string {
	counts := map[string]int{}
	for _, f := range g.findings {
		switch {
		case f.Change == report.ChangeChanged:
			counts["changed"]++
		case f.Lapsed:
			counts["no longer accepted"]++
		default:
			counts["new"]++
		}
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[why], why))
	}
	return strings.Join(parts, ", ")
}

func (g *group) places() string {
	places := make([]string, len(g.findings))
	for i, f := range g.findings {
		places[i] = strings.TrimSpace(cmp.Or(f.Account, f.PhysicalID) + " " + f.Region)
	}
	slices.Sort(places)
	places = slices.Compact(places)
	var shown []string
	for _, place := range places[:min(len(places), maxPlaces)] {
		shown = append(shown, line(place))
	}
	if more := len(places) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
