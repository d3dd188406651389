package console

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// Preview prints what a run would do. r is judged from the preview's observations.
func (c *Console) Preview(r *report.Report, p *observe.Preview) {
	c.line(c.style(bold, "Dry run: no detection was started, and no bundle was written."))
	c.banner(r.Run)
	c.field("Caller", fmt.Sprintf("%s (%s, %s)", r.Run.CallerARN, r.Run.CallerKind,
		cmp.Or(r.Run.OrganizationID, "no organization")))
	accounts, regions := map[string]bool{}, map[string]bool{}
	for _, search := range r.Searches {
		for _, region := range search.Regions {
			accounts[search.Account], regions[region] = true, true
		}
	}
	c.field("Searched", plural(len(accounts), "account")+" in "+plural(len(regions), "Region"))
	c.field("Scope", plural(r.Summary.Instances.Total, "instance")+" in "+plural(len(r.StackSets), "StackSet"))
	if text := leftOut(r); text != "" {
		c.field("Left out", text)
	}
	if r.Run.Parameters.RoleName == "" {
		c.field("Skipped", "the live checks, parameters, and the instances' own templates and nested stacks (--role-name)")
	} else {
		c.liveChecks(r.Run.Checks)
	}
	if len(r.Run.Parameters.Stacks) > 0 {
		c.field("Stacks", number(len(r.Stacks))+" outside the sets")
	}
	c.routes(r, p)
	c.previewSets(r, p)
	c.heading("Access problems")
	// An INTERRUPTED gap only says that no detection has run.
	gaps := slices.DeleteFunc(slices.Clone(r.Gaps), func(g report.Gap) bool { return g.Kind == report.GapInterrupted })
	if len(gaps)+len(p.Problems) == 0 {
		c.line("  none found")
	}
	for _, g := range gaps {
		c.gapProblem(g)
	}
	c.callProblems(p.Problems)
	c.line(c.style(faint, "  The right to start a detection cannot be tried without starting one."))
	c.unreadableTypes(p, r.Run.Parameters.Direct)
}

// returnsData matches the reads that the shipped roles leave out on purpose.
var returnsData = regexp.MustCompile(`(?i)^(lambda:Get(Function|LayerVersion)|ssm:Get(Parameters?|Document)|` +
	`secretsmanager:GetSecretValue|s3:GetObject|ec2:Describe(InstanceAttribute|LaunchTemplateVersions)|` +
	`autoscaling:Describe\*)$`)

func (c *Console) unreadableTypes(p *observe.Preview, direct bool) {
	if p.TestedIn == "" {
		return
	}
	c.heading("Resource types that the audit's role cannot read, as tested in account " + p.TestedIn)
	inSets := "A run reads it with the set's own role, but a recheck will block deployments to: "
	if direct {
		inSets = "With --direct it will be a blocking gap in: "
	}
	for _, t := range p.Unreadable {
		needs := t.Name + " needs " + strings.Join(t.Missing, ", ") + "."
		if slices.ContainsFunc(t.Missing, returnsData.MatchString) {
			needs += " That would let the role read data."
		}
		if c.paragraph(2, needs); len(t.Sets) > 0 {
			c.paragraph(4, inSets+phrase.FirstFew(t.Sets, 5))
		}
		if len(t.Stacks) > 0 {
			c.paragraph(4, "It will be a blocking gap in these nested or plain stacks: "+phrase.FirstFew(t.Stacks, 5))
		}
	}
	if len(p.Unreadable) == 0 {
		c.line("  none found")
	} else {
		c.paragraph(2, "To grant actions, name a policy that has them: roles/deploy.sh ResourceReadPolicyArns=ARN")
	}
}

func (c *Console) liveChecks(planned []string) {
	var skipped []string
	for _, check := range live.All() {
		if !slices.Contains(planned, check.Name) {
			skipped = append(skipped, check.Name)
		}
	}
	c.field("Live", plural(len(planned), "check")+". A dry run tries only those that its sample stacks need.")
	c.fieldIf("Skipped", strings.Join(skipped, ", "))
}

// routes prints how long the run would take, and whether it would be better with or without --direct.
func (c *Console) routes(r *report.Report, p *observe.Preview) {
	settings, inScope, checks, held := r.Run.Parameters, r.Summary.Instances.Total, 0, 0
	for _, set := range r.StackSets {
		if set.Instances.Total > 0 {
			checks, held = checks+set.Instances.Total+set.FilteredOut, held+1
		}
	}
	chosen, direct := p.BySets, "would make "+plural(inScope, "check")+" and hold no set: "+estimate(p.Direct)
	if settings.Direct {
		chosen = p.Direct
	}
	if inScope+len(r.Stacks) > 0 {
		c.field("Estimate", estimate(chosen)+" That assumes 30 s to 4 min for each check.")
	}
	bySets := "This run makes " + plural(checks, "check") + " and holds " + plural(held, "StackSet") + ". "
	switch noRoleText := plural(len(p.NoRole), "account") + " could not be entered"; {
	case inScope == 0:
	case settings.Direct && len(p.NoRole) > 0:
		c.field("Route", "Leave out --direct, or create the role: "+noRoleText+
			", and only a StackSet's own detection reaches those.")
	case settings.Direct && slices.ContainsFunc(p.Unreadable, inASet):
		c.field("Route", "Leave out --direct, or let the role read the types below.")
	case settings.Direct:
		c.field("Route", "--direct suits: it makes "+plural(inScope, "check")+", and holds no StackSet.")
	case settings.RoleName == "":
		c.field("Route", bySets+"That suits, with no role in the accounts. With --role-name, --direct "+direct)
	case len(p.NoRole) > 0:
		c.field("Route", bySets+"That suits, since "+noRoleText+", which --direct needs.")
	case slices.ContainsFunc(p.Unreadable, inASet):
		c.field("Route", bySets+"Do not use --direct, because the role cannot read the types below.")
	case p.TestedIn == "":
		c.field("Route", bySets+"--direct suits better, if the role can read the resources. It "+direct)
	default:
		c.field("Route", bySets+"--direct suits better. It "+direct)
	}
}

func inASet(t observe.UnreadableType) bool { return len(t.Sets) > 0 }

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
		case r.Run.Parameters.Direct:
			deployments = "not held by the audit"
		case seen.Description != nil && seen.Description.ManagedExecution:
			deployments = "queued"
		}
		if operation, ok := p.ActiveOperations[set.ID]; ok {
			deployments += "; busy now: " + operation.Action
		}
		rows = append(rows, []string{
			set.Name, set.AdminAccount, set.AdminRegion, set.CallAs, number(set.Instances.Total), deployments,
		})
	}
	c.heading("Would be audited")
	c.table(rows)
}

func (c *Console) gapProblem(g report.Gap) {
	effect := "limit"
	if g.Blocking {
		effect = "blocking"
	}
	accounts := limitLines(g.Accounts, shownAccounts)
	places := slices.Concat([]string{g.StackSet + g.StackName}, accounts, limitLines(g.Regions, 4))
	where := strings.TrimSpace(strings.Join(places, " "))
	c.paragraph(2, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", g.Kind, effect, where)))
	c.paragraph(4, g.Detail)
	c.paragraph(4, g.Remedy)
}

const shownAccounts = 20

func (c *Console) callProblems(problems []observe.Problem) {
	accounts := map[string][]string{}
	for _, p := range problems {
		call := p.Failure.Action + " fails (" + cmp.Or(p.Failure.Code, p.Failure.Message) + ")"
		accounts[call] = append(accounts[call], p.Account)
	}
	for _, call := range slices.Sorted(maps.Keys(accounts)) {
		slices.Sort(accounts[call])
		c.paragraph(2, call+" in "+strings.Join(limitLines(slices.Compact(accounts[call]), shownAccounts), " "))
	}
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
