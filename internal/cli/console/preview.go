package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/report"
)

// Preview prints what a run would do. r is judged from the preview's observations.
func (c *Console) Preview(r *report.Report, p *observe.Preview) {
	c.line(c.style(bold, "Dry run: no detection was started, and no bundle was written."))
	c.banner(r.Run)
	c.field("Caller", fmt.Sprintf("%s (%s, %s)", r.Run.CallerARN, r.Run.CallerKind, cmp.Or(r.Run.OrganizationID, "no organization")))
	accounts, regions := map[string]bool{}, map[string]bool{}
	for _, search := range r.Searches {
		for _, region := range search.Regions {
			accounts[search.Account], regions[region] = true, true
		}
	}
	c.field("Searched", plural(len(accounts), "account")+" in "+plural(len(regions), "Region"))
	c.field("Scope", fmt.Sprintf("%s in %s; filters leave out %s and %s", plural(r.Summary.Instances.Total, "instance"),
		plural(len(r.StackSets), "StackSet"), plural(r.Summary.Filtered.StackSets, "StackSet"), plural(r.Summary.Filtered.Instances, "instance")))
	if e := p.Estimate; e.High > 0 {
		c.field("Estimate", estimate(e)+" A check is taken to last 30 s to 4 min.")
	}
	c.previewSets(r, p)
	c.heading("Access problems")
	problems := append(gapProblems(r.Gaps), callProblems(p.Problems)...)
	if len(problems) == 0 {
		c.line("  none found")
	}
	for _, problem := range problems {
		indent := "  "
		if strings.HasPrefix(problem, " ") {
			indent = "    "
		}
		for _, line := range wrap(Plain(problem), c.width-len(indent)) {
			c.line(indent + line)
		}
	}
	c.line(c.style(faint, "  The rights to start a detection, and those of the StackSets' execution roles,\n  cannot be tried without starting one."))
}

func (c *Console) previewSets(r *report.Report, p *observe.Preview) {
	if len(r.StackSets) == 0 {
		return
	}
	rows := [][]string{{"StackSet", "Admin account", "Region", "Call as", "Instances", "Its deployments meanwhile"}}
	for _, set := range r.StackSets {
		seen := p.State.Set(set.ID)
		deployments := "refused"
		switch {
		case seen.SetFailure != nil:
			deployments = "(cannot be audited)"
		case set.Instances.Total == 0:
			deployments = "(skipped: none in scope)"
		case seen.Description != nil && seen.Description.ManagedExecution:
			deployments = "queued"
		}
		if operation, ok := p.Holders[set.ID]; ok {
			deployments += "; busy now: " + operation.Action
		}
		rows = append(rows, []string{set.Name, set.AdminAccount, set.AdminRegion, set.CallAs, number(set.Instances.Total), deployments})
	}
	c.heading("Would be audited")
	c.table(rows)
}

func gapProblems(gaps []report.Gap) (lines []string) {
	for _, g := range gaps {
		if g.Kind == report.GapInterrupted { // only says that no detection has run
			continue
		}
		effect := "limit"
		if g.Blocking {
			effect = "blocking"
		}
		where := slices.Concat([]string{g.StackSet}, first(g.Accounts, shownAccounts), first(g.Regions, 4))
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", g.Kind, effect, strings.TrimSpace(strings.Join(where, " ")))), "  "+g.Detail, "  "+g.Remedy)
	}
	return lines
}

const shownAccounts = 20

func callProblems(problems []observe.Problem) (lines []string) {
	accounts := map[string][]string{}
	for _, p := range problems {
		call := p.Failure.Action + " fails (" + cmp.Or(p.Failure.Code, p.Failure.Message) + ")"
		accounts[call] = append(accounts[call], p.Account)
	}
	for _, call := range slices.Sorted(maps.Keys(accounts)) {
		slices.Sort(accounts[call])
		lines = append(lines, call+" in "+strings.Join(first(slices.Compact(accounts[call]), shownAccounts), " "))
	}
	return lines
}

func estimate(e observe.Estimate) string {
	low, high, most := roughly(e.Low), roughly(e.High), roughly(e.AllDrifted)
	span := low + " to " + high
	if low == high {
		span = "About " + low
	}
	if most == high {
		return span + "."
	}
	return span + " if drift is as it was last time, and up to " + most + " if everything has drifted."
}

func roughly(d time.Duration) string {
	minutes := max(int(d.Round(time.Minute).Minutes()), 1)
	if minutes < 120 {
		return fmt.Sprintf("%d min", minutes)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}
