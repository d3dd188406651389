package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

const (
	maxLocations  = 8 // named for a pattern or a gap
	maxCandidates = 2 // of each finding's change
)

// account gives an account's name and its id.
func (n content) account(id string) string { return strings.TrimSpace(n.names[id] + " " + id) }

// entry is the paragraph on one pattern or, if group is nil, on one gap.
type entry struct {
	text  string
	group *group
}

// findingEntries returns one entry for each pattern. why returns the reason why a finding is listed, such as "new".
func (n content) findingEntries(findings []*report.Finding, why func(*report.Finding) string) (entries []entry) {
	for _, g := range n.grouped(findings) {
		var where, who, lastSeen, returned []string
		for _, f := range g.findings {
			location := strings.TrimSpace(cmp.Or(n.account(f.Account), f.PhysicalID) + " " + f.Region)
			where = append(where, location+": "+f.ID)
			for _, c := range f.ChangeCandidates[:min(len(f.ChangeCandidates), maxCandidates)] {
				who = append(who, c.Principal+" ("+c.Event+", "+c.Time.UTC().Format(time.DateOnly)+")")
			}
			if f.Returned {
				returned = append(returned, location)
			}
			if day := n.report.LastSeen(f); day != "" {
				lastSeen = append(lastSeen, "last on "+day)
			}
		}
		var cameBack string
		if len(returned) > 0 {
			cameBack = "it had been fixed, and came back in " + joinFirstFew(returned)
		}
		f := g.findings[0]
		title := fmt.Sprintf("%s %s: %s (%s)", oneLine(string(g.severity)), oneLine(string(f.Kind)),
			phrase.Count(len(g.findings), "finding"), g.reasons(why))
		entries = append(entries, entry{group: g, text: paragraph(title, [][2]string{
			{"set", oneLine(f.StackSet)},
			{"stack", oneLine(g.stackName)},
			{"nested", oneLine(f.NestedPath)},
			{"resource", oneLine(strings.TrimSpace(f.ResourceType + " " + f.LogicalID))},
			{"check", oneLine(f.Check)},
			{"path", oneLine(f.Path)},
			{"expected", oneLine(g.expected)},
			{"actual", oneLine(g.actual)},
			{"document", oneLine(g.document)},
			{"where", firstFewLines(where)},
			{"maybe by", firstFewLines(who)},
			{"seen", joinFirstFew(lastSeen)},
			{"returned", cameBack},
			{"pattern", oneLine(f.PatternID)},
		})})
	}
	return entries
}

func (n content) gapEntries(gaps []ownerGap) (entries []entry) {
	for _, g := range gaps {
		title, detail, remedy := "Gap "+oneLine(string(g.Kind)), g.Detail, g.Remedy
		if !g.Blocking {
			title += " (accepted until " + oneLine(g.Decision.Expires) + ")"
		}
		if g.shared {
			detail, remedy = "It touches other owners too. Those who ran the audit have its cause and remedy.", ""
		}
		var accounts []string
		for _, id := range g.Accounts {
			accounts = append(accounts, n.account(id))
		}
		entries = append(entries, entry{text: paragraph(title, [][2]string{
			{"set", oneLine(g.StackSet)},
			{"stack", oneLine(g.StackName)},
			{"check", oneLine(g.Check)},
			{"accounts", joinFirstFew(accounts)},
			{"regions", joinFirstFew(g.Regions)},
			{"detail", oneLine(detail)},
			{"remedy", oneLine(remedy)},
			{"gap", oneLine(g.ID)},
		})})
	}
	return entries
}

// paragraph leaves out the fields that are empty.
func paragraph(title string, fields [][2]string) string {
	text := "\n" + title + "\n"
	for _, field := range fields {
		if field[1] != "" {
			text += fmt.Sprintf("  %-9s %s\n", field[0]+":", field[1])
		}
	}
	return text
}

func whyNew(f *report.Finding) string {
	switch {
	case f.Change == report.ChangeChanged:
		return "changed"
	case f.Lapsed, hasExpired(f):
		return "no longer accepted"
	}
	return "new"
}

// reasons counts the findings by why they are listed, such as "1 changed, 2 new".
func (g *group) reasons(why func(*report.Finding) string) string {
	counts := map[string]int{}
	for _, f := range g.findings {
		counts[why(f)]++
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return oneLine(strings.Join(parts, ", "))
}

// joinFirstFew sorts the names, lists the first few, and counts the rest.
func joinFirstFew(names []string) string {
	names = order.Distinct(names)
	for i, name := range names {
		names[i] = oneLine(name)
	}
	return phrase.FirstFew(names, maxLocations)
}

// firstFewLines is like joinFirstFew, but puts each text on a line of its own.
func firstFewLines(all []string) string {
	all = order.Distinct(all)
	var lines []string
	for _, text := range all[:min(len(all), maxLocations)] {
		lines = append(lines, oneLine(text))
	}
	if more := len(all) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", len("  expected: ")))
}
