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
	maxLocations = 8  // accounts and Regions named for a pattern
	maxGapKinds  = 10 // causes named for an incomplete audit
)

// body has a header, a footer, and as many whole patterns as fit between them.
func (n content) body() string {
	var b strings.Builder
	n.writeHeader(&b)
	n.writeGaps(&b)
	footer := n.footer()
	left := n.findings
	for i, g := range n.groups {
		entry := g.entry()
		if b.Len()+len(entry)+len(footer) > maxBody {
			fmt.Fprintf(&b, "\nLeft out for size: %s in %s, none more severe than %s. The report has them all.\n",
				phrase.Count(left, "finding"), phrase.Count(len(n.groups)-i, "pattern"), oneLine(string(g.severity)))
			break
		}
		b.WriteString(entry)
		left -= len(g.findings)
	}
	return b.String() + footer
}

func (n content) writeHeader(b *strings.Builder) {
	run, summary := n.report.Run, n.report.Summary
	if run.Simulated {
		b.WriteString("SIMULATED: this audit did not look at a real organization.\n\n")
	}
	fmt.Fprintf(b, "Owner: %s\nVerdict of the whole audit: %s\n", oneLine(n.owner), oneLine(string(summary.Verdict)))
	since := "There is no baseline, so every open finding is new"
	if run.Baseline != nil {
		since = "New, changed or no longer accepted since the audit of " + oneLine(run.Baseline.AsOf)
	}
	fmt.Fprintf(b, "%s: %s in %s.\n", since, phrase.Count(n.findings, "finding"), phrase.Count(len(n.groups), "pattern"))
	fmt.Fprintf(b, "Not checked in the whole audit: %d of %s, and %s in those that were read.\n",
		summary.Instances.NotChecked, phrase.Count(summary.Instances.Total, "stack instance"), phrase.Count(summary.Resources.NotChecked, "resource"))
}

func (n content) writeGaps(b *strings.Builder) {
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
			oneLine(string(kind)), phrase.Count(len(byKind[kind]), "gap"), oneLine(first.Detail), oneLine(first.Remedy))
	}
}

func (n content) footer() string {
	run := n.report.Run
	return fmt.Sprintf("\nRun %s, started %s\nSHA-256 of report.json: %s\n",
		oneLine(run.ID), run.StartedAt.UTC().Format(time.RFC3339), oneLine(n.digest))
}

func (g *group) entry() string {
	f := g.findings[0]
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s %s: %s (%s)\n", oneLine(string(g.severity)), oneLine(string(f.Kind)), phrase.Count(len(g.findings), "finding"), g.changes())
	for _, field := range [][2]string{
		{"set", oneLine(f.StackSet)},
		{"nested", oneLine(f.NestedPath)},
		{"resource", oneLine(strings.TrimSpace(f.ResourceType + " " + f.LogicalID))},
		{"path", oneLine(f.Path)},
		{"expected", oneLine(g.expected)},
		{"actual", oneLine(g.actual)},
		{"where", g.locations()},
		{"pattern", oneLine(f.PatternID)},
	} {
		if field[1] != "" {
			fmt.Fprintf(&b, "  %-9s %s\n", field[0]+":", field[1])
		}
	}
	return b.String()
}

// changes says why the findings are reported, such as "2 new, 1 changed".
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

func (g *group) locations() string {
	locations := make([]string, len(g.findings))
	for i, f := range g.findings {
		locations[i] = strings.TrimSpace(cmp.Or(f.Account, f.PhysicalID) + " " + f.Region)
	}
	slices.Sort(locations)
	locations = slices.Compact(locations)
	var shown []string
	for _, location := range locations[:min(len(locations), maxLocations)] {
		shown = append(shown, oneLine(location))
	}
	if more := len(locations) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
