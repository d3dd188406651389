package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// The page's tables have the workbook's columns. This file adds those that the page's links, filters and buttons need.

func pageFindingColumns(v *View, x *lookup) []xlsx.Column[Finding] {
	type place struct{ set, stack, account, region string }
	statuses := make(map[place]Status, len(v.Instances))
	for i := range v.Instances {
		in := &v.Instances[i]
		statuses[place{in.StackSetID, "", in.Account, in.Region}] = in.Status
	}
	for i := range v.Stacks {
		s := &v.Stacks[i]
		statuses[place{"", s.Name, s.Account, s.Region}] = s.Status
	}
	// The commands get lists of their own, apart from the advice.
	_, columns := splitColumns(v.findingColumns(x), []string{promoteHeader, revertHeader})
	return append(columns,
		textColumn("Deployed by", 0, func(f *Finding) string {
			return deployerOf(f.Kind, f.StackSetID, f.StackSet, f.StackName)
		}),
		textColumn("Stack status", 0, func(f *Finding) string {
			return string(statuses[place{f.StackSetID, f.StackName, f.Account, f.Region}])
		}),
		textColumn(promoteHeader, 0, func(f *Finding) string { return f.Promote.Text }),
		textColumn(revertHeader, 0, func(f *Finding) string { return f.Revert.Text }),
	)
}

func findingLists(v *View) []pageList[Finding] {
	return []pageList[Finding]{
		{"Flags", newFlagger(v).ofFinding},
		{"Commands to promote", func(f *Finding) []string { return f.Promote.Commands }},
		{"Commands to revert", func(f *Finding) []string { return f.Revert.Commands }},
	}
}

func pagePatternColumns(v *View) []xlsx.Column[Pattern] {
	openInScope := map[string]bool{}
	for _, p := range v.openPatterns() {
		openInScope[p.ID] = true
	}
	inScope := flagColumn(inScopeHeader, func(p *Pattern) bool { return p.Open == 0 || openInScope[p.ID] })
	return append(patternColumns(), inScope, textColumn("State", 0, func(p *Pattern) string {
		if p.Open > 0 {
			return string(StateOpen)
		}
		return "NONE_OPEN"
	}))
}

func patternLists(v *View) []pageList[Pattern] {
	flags := newFlagger(v).ofPatterns(v.Findings)
	return []pageList[Pattern]{
		{"Flags", func(p *Pattern) []string { return flags[p.ID] }},
		{teamHeader, func(p *Pattern) []string { return p.AssignedTo }},
	}
}

func pageGapColumns(x *lookup) []xlsx.Column[Gap] {
	return append(gapColumns(x), cellColumn("Standing", 0, func(g *Gap) xlsx.Cell {
		switch {
		case g.Blocking:
			return xlsx.Text("Blocks").With(xlsx.Bad)
		case g.Outcome == Failed:
			return xlsx.Text("Accepted").With(xlsx.Warn)
		case g.Outcome == Skipped:
			return xlsx.Text("Skipped").With(xlsx.Warn)
		}
		return xlsx.Text("Known limit").With(xlsx.Muted)
	}))
}

// anyPlace is the value shown for a gap that names no set, account or Region. page/unseen.js depends on this text.
const anyPlace = "(any)"

func gapLists(v *View, x *lookup) []pageList[Gap] {
	orAny := func(places []string) []string {
		if len(places) == 0 {
			return []string{anyPlace}
		}
		return places
	}
	return []pageList[Gap]{
		{"Deployed by", func(g *Gap) []string {
			return []string{cmp.Or(deployerOf("", g.StackSetID, g.StackSet, g.StackName), anyPlace)}
		}},
		{"Account", func(g *Gap) []string { return orAny(listOrSingle(g.Accounts, g.Account)) }},
		{"Region", func(g *Gap) []string { return orAny(listOrSingle(g.Regions, g.Region)) }},
		{"OU", func(g *Gap) (paths []string) {
			for _, id := range listOrSingle(g.Accounts, g.Account) {
				paths = append(paths, x.account(id).OUPath)
			}
			return orAny(order.Distinct(paths))
		}},
		{"Flags", newFlagger(v).ofGap},
		{teamHeader, func(g *Gap) []string {
			if v.Run.Pack != nil { // a pack must not name other teams
				return listOrSingle(nil, v.Run.Pack.AssignedTo)
			}
			return gapTeams(g, "")
		}},
	}
}

func pageInstanceColumns(x *lookup) []xlsx.Column[Instance] {
	return append(instanceColumns(x),
		textColumn("Deployed by", 0, func(i *Instance) string { return i.StackSetID }),
		textColumn("OU", 0, func(i *Instance) string { return x.account(i.Account).OUPath }))
}

func pageStackColumns(x *lookup) []xlsx.Column[Stack] {
	return append(stackColumns(x),
		textColumn("Deployed by", 0, func(*Stack) string { return plainStacks }),
		textColumn("OU", 0, func(s *Stack) string { return x.account(s.Account).OUPath }))
}

func decisionLists(v *View) []pageList[DecisionUse] {
	g := newFlagger(v)
	return []pageList[DecisionUse]{{"Flags", func(d *DecisionUse) []string {
		if d.Status != DecisionActive { // the status has its own column, so it needs no flag
			return g.flags(&Decision{MovedFrom: d.MovedFrom}, flagFacts{})
		}
		return g.flags(&d.Decision, flagFacts{})
	}}}
}

// pageSetColumns leaves AWS's totals out of a pack, since they count every team's instances.
func pageSetColumns(r *Report, x *lookup) []xlsx.Column[StackSet] {
	return slices.DeleteFunc(stackSetColumns(x), func(c xlsx.Column[StackSet]) bool {
		return r.Run.Pack != nil && strings.HasPrefix(c.Header, "AWS: ")
	})
}
