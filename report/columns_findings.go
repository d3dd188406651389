package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

const kindWidth = 21

func findingColumns(x *lookup) []xlsx.Column[Finding] {
	type row = Finding
	return slices.Concat([]xlsx.Column[row]{
		textColumn("Finding ID", idWidth, func(f *row) string { return f.ID }),
		wordColumn("Severity", 10, func(f *row) Severity { return f.Severity }),
		wordColumn("State", 12, func(f *row) State { return f.State }),
		wordColumn("Kind", kindWidth, func(f *row) FindingKind { return f.Kind }),
		proseColumn("StackSet", setWidth, func(f *row) string { return f.StackSet }),
	}, namedAccountColumns(x, "Account", func(f *row) string { return f.Account }), []xlsx.Column[row]{
		textColumn("Region", regionWidth, func(f *row) string { return f.Region }),
		proseColumn("Logical ID", nameWidth, func(f *row) string { return f.LogicalID }),
		proseColumn("Property path", setWidth, func(f *row) string { return f.Path }),
		proseColumn("Expected", valueWidth, func(f *row) string { return f.Expected }),
		proseColumn("Actual", valueWidth, func(f *row) string { return f.Actual }),
		proseColumn("Resource type", 34, func(f *row) string { return f.ResourceType }),
		textColumn("Difference", 13, func(f *row) string { return f.DifferenceType }),
		flagColumn("Redacted", func(f *row) bool { return f.Redacted }),
		proseColumn("Note", proseWidth, func(f *row) string { return f.Note }),
		proseColumn("Owner", 18, func(f *row) string { return f.Owner }),
		wordColumn("Since baseline", 12, func(f *row) Change { return f.Change }),
		timeColumn("First seen", func(f *row) time.Time { return f.FirstSeen }),
		timeColumn("Checked by AWS", func(f *row) time.Time { return f.CheckedAt }),
		asideColumn("Change candidates (not proof)", commandWidth, candidatesText),
	}, decisionColumns(func(f *row) *Decision { return f.Decision }), []xlsx.Column[row]{
		flagColumn("Acceptance lapsed", func(f *row) bool { return f.Lapsed }),
		asideColumn("To promote", adviceWidth, func(f *row) string { return adviceText(f.Promote) }),
		asideColumn("To revert", adviceWidth, func(f *row) string { return adviceText(f.Revert) }),
		asideColumn("Re-perform", adviceWidth, func(f *row) string { return f.Reperform }),
		proseColumn("OU", nameWidth, func(f *row) string { return x.account(f.Account).OUPath }),
		proseColumn("Nested path", nameWidth, func(f *row) string { return f.NestedPath }),
		asideColumn("Physical ID", valueWidth, func(f *row) string { return f.PhysicalID }),
		asideColumn("Stack ARN", commandWidth, func(f *row) string { return f.StackID }),
		textColumn("Pattern ID", idWidth, func(f *row) string { return f.PatternID }),
	})
}

// candidatesText gives each change candidate a line, then the note on the search.
func candidatesText(f *Finding) string {
	var lines []string
	for _, c := range f.ChangeCandidates {
		who := c.Principal
		if c.BreakGlass {
			who += " [BREAK-GLASS]"
		}
		lines = append(lines, fmt.Sprintf("Possibly %s by %s at %s (event %s)", c.Event, who, c.Time.UTC().Format(time.RFC3339), c.EventID))
	}
	return strings.TrimSpace(strings.Join(append(lines, f.ChangeNote), "\n"))
}

func adviceText(a Advice) string {
	return strings.TrimSpace(a.Text + "\n" + strings.Join(a.Commands, "\n"))
}

func patternColumns() []xlsx.Column[Pattern] {
	type row = Pattern
	return []xlsx.Column[row]{
		textColumn("Pattern ID", idWidth, func(p *row) string { return p.ID }),
		wordColumn("Severity", 10, func(p *row) Severity { return p.Severity }),
		alarmColumn("Open", xlsx.Bad, func(p *row) int { return p.Open }),
		wordColumn("Kind", kindWidth, func(p *row) FindingKind { return p.Kind }),
		proseColumn("StackSet", setWidth, func(p *row) string { return p.StackSet }),
		proseColumn("Logical ID", nameWidth, func(p *row) string { return p.LogicalID }),
		proseColumn("Property path", setWidth, func(p *row) string { return p.Path }),
		proseColumn("Expected", valueWidth, func(p *row) string { return p.Expected }),
		proseColumn("Actual", valueWidth, func(p *row) string { return p.Actual }),
		countColumn("Findings", func(p *row) int { return p.Findings }),
		countColumn("Accepted", func(p *row) int { return p.Accepted }),
		countColumn("Equivalent", func(p *row) int { return p.Equivalent }),
		countColumn("Accounts", func(p *row) int { return p.Accounts }),
		listColumn("Regions", nameWidth, func(p *row) []string { return p.Regions }),
		listColumn("Owners", nameWidth, func(p *row) []string { return p.Owners }),
		proseColumn("Resource type", setWidth, func(p *row) string { return p.ResourceType }),
		proseColumn("Nested path", nameWidth, func(p *row) string { return p.NestedPath }),
		flagColumn("Redacted", func(p *row) bool { return p.Redacted }),
		proseColumn("Note", proseWidth, func(p *row) string { return p.Note }),
	}
}

// unverified stands where a resolved finding has its reason.
const unverified = "UNVERIFIED"

// earlierColumns serves both Report.Resolved and Report.Unverified.
func earlierColumns(x *lookup) []xlsx.Column[EarlierFinding] {
	type row = EarlierFinding
	return slices.Concat([]xlsx.Column[row]{
		textColumn("Finding ID", idWidth, func(f *row) string { return f.ID }),
		wordColumn("Outcome", 13, func(f *row) Resolution { return cmp.Or(f.Reason, unverified) }),
		proseColumn("Detail", valueWidth, func(f *row) string { return f.Detail }),
		wordColumn("Severity", 10, func(f *row) Severity { return f.Severity }),
		textColumn("State then", 12, func(f *row) string { return string(f.State) }),
		wordColumn("Kind", kindWidth, func(f *row) FindingKind { return f.Kind }),
		proseColumn("StackSet", setWidth, func(f *row) string { return f.StackSet }),
	}, namedAccountColumns(x, "Account", func(f *row) string { return f.Account }), []xlsx.Column[row]{
		textColumn("Region", regionWidth, func(f *row) string { return f.Region }),
		proseColumn("Nested path", nameWidth, func(f *row) string { return f.NestedPath }),
		proseColumn("Logical ID", nameWidth, func(f *row) string { return f.LogicalID }),
		proseColumn("Property path", setWidth, func(f *row) string { return f.Path }),
		proseColumn("Expected", valueWidth, func(f *row) string { return f.Expected }),
		proseColumn("Actual then", valueWidth, func(f *row) string { return f.Actual }),
		proseColumn("Owner", 18, func(f *row) string { return f.Owner }),
		timeColumn("First seen", func(f *row) time.Time { return f.FirstSeen }),
	}, decisionColumns(func(f *row) *Decision { return f.Decision }))
}

func decisionUseColumns() []xlsx.Column[DecisionUse] {
	type row = DecisionUse
	return slices.Concat([]xlsx.Column[row]{
		proseColumn("Applies to", valueWidth, func(d *row) string { return d.Match }),
	}, decisionColumns(func(d *row) *Decision { return &d.Decision }), []xlsx.Column[row]{
		countColumn("Findings", func(d *row) int { return d.Findings }),
		countColumn("Gaps", func(d *row) int { return d.Gaps }),
		proseColumn("Detail", valueWidth, func(d *row) string { return d.Detail }),
		proseColumn("Source", nameWidth, func(d *row) string { return d.Source }),
	})
}
