package report

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/text/date"
)

// A pageFlag is a badge, such as "Overdue", on a collapsed row. It saves the reader from opening the row.
type pageFlag struct {
	Name string `json:"name"`
	Tone string `json:"tone"`
	on   func(flagFacts) bool
}

// flagFacts holds the facts that decide the flags of one finding, gap or decision.
type flagFacts struct {
	overdue, returned, lapsed, breakGlass, shared bool
	unverified, outside                           bool
	decision                                      Decision
	soon                                          string // the day 30 days after the report's
}

// pageFlags has the most pressing first, and rows sort in this order.
var pageFlags = []pageFlag{
	{"Overdue", "bad", func(f flagFacts) bool { return f.overdue }},
	{"Break-glass", "bad", func(f flagFacts) bool { return f.breakGlass }},
	{"Came back", "bad", func(f flagFacts) bool { return f.returned }},
	{"Acceptance ended", "bad", func(f flagFacts) bool { return f.lapsed || f.decision.Status == DecisionExpired }},
	{"Against policy", "bad", func(f flagFacts) bool { return f.decision.Status == DecisionAgainstPolicy }},
	{"Changed since decided", "warn", func(f flagFacts) bool { return f.decision.Status == DecisionValueChanged }},
	{"Not bound to a value", "warn", func(f flagFacts) bool { return f.decision.Status == DecisionNotBound }},
	{"Other fingerprint key", "warn", func(f flagFacts) bool { return f.decision.Status == DecisionOtherKey }},
	{"Ends within 30 days", "warn", func(f flagFacts) bool {
		return f.decision.Accepts() && f.decision.Expires <= f.soon
	}},
	{"Date moved", "warn", func(f flagFacts) bool { return f.decision.MovedFrom != "" }},
	{"Not examined", "warn", func(f flagFacts) bool { return f.unverified && !f.outside }},
	{"Outside the scope", "plain", func(f flagFacts) bool { return f.outside }},
	{"Shared with other teams", "plain", func(f flagFacts) bool { return f.shared }},
}

// flagger gives the flags of a report's rows.
type flagger struct {
	soon string
	view *View
}

func newFlagger(v *View) flagger {
	return flagger{date.AddDays(v.Run.AsOf, 30), v}
}

func (g flagger) flags(d *Decision, facts flagFacts) (names []string) {
	if facts.soon = g.soon; d != nil {
		facts.decision = *d
	}
	for _, flag := range pageFlags {
		if flag.on(facts) {
			names = append(names, flag.Name)
		}
	}
	return names
}

func (g flagger) ofFinding(f *Finding) []string {
	breakGlass := slices.ContainsFunc(f.ChangeCandidates, func(c ChangeCandidate) bool { return c.BreakGlass })
	return g.flags(f.Decision, flagFacts{
		overdue: f.Overdue, returned: f.Returned, lapsed: f.Lapsed, breakGlass: breakGlass,
		unverified: g.view.LastSeen(f) != "", outside: !g.view.InScope(f),
	})
}

func (g flagger) ofGap(gap *Gap) []string {
	return g.flags(gap.Decision, flagFacts{
		shared: g.view.Run.Pack != nil && len(gap.Shares) > 1, unverified: gap.LastSeen != "", outside: gap.OutOfScope,
	})
}

// ofPatterns returns, by pattern id, the flags that any of the pattern's findings has.
func (g flagger) ofPatterns(findings []Finding) map[string][]string {
	rank := func(name string) int {
		return slices.IndexFunc(pageFlags, func(f pageFlag) bool { return f.Name == name })
	}
	names := map[string][]string{}
	for i := range findings {
		id := findings[i].PatternID
		all := append(names[id], g.ofFinding(&findings[i])...)
		slices.SortFunc(all, func(a, b string) int { return rank(a) - rank(b) })
		names[id] = slices.Compact(all)
	}
	return names
}
