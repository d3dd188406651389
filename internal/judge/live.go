package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// checksByType names the live checks that apply to each type of resource.
type checksByType map[string][]string

func (c checksByType) on(resourceType string) []string {
	names, known := c[resourceType]
	if !known {
		for _, check := range live.All() {
			if check.AppliesTo(resourceType) {
				names = append(names, check.Name)
			}
		}
		c[resourceType] = names
	}
	return names
}

func livePartOf(resource, check string) part { return part{livePart, resource + " " + check} }

// examineLive adds findings for the differences that the live checks saw, unless another set explains them.
func (r *result) examineLive(x *expectations) {
	for _, stack := range r.stacks {
		switch {
		case stack.Live == nil:
		case stack.Live.Superseded:
			const detail = "A resource differs from what the stack declared, but the stack has been deployed since its check."
			r.gaps = append(r.gaps, cause{kind: report.GapSuperseded, key: "grants", detail: detail})
		default:
			if stack.Live.Checks == x.checksID { // otherwise a resumed run has since planned other checks
				r.recordPlannedChecks(stack, x)
			}
			for _, p := range stack.Live.Parts {
				if x.plan.Plans(p.Check) {
					r.examineLivePart(stack, p, x)
				}
			}
		}
	}
	r.examineUnresolved(x)
}

// recordPlannedChecks records each planned check of each resource as matching, or as impossible if no check could reach
// the resource. examineLivePart then changes the outcome of those that differ or failed.
func (r *result) recordPlannedChecks(stack observed.Results, x *expectations) {
	inventory := cmp.Or(stack.Inventory, &observed.Inventory{})
	record := func(logicalID, resourceType string) {
		outcome := partSame
		if slices.Contains(stack.Live.Unexamined, logicalID) {
			outcome = partImpossible
		}
		for _, check := range x.checks.on(resourceType) {
			if x.plan.Plans(check) {
				r.parts[livePartOf(join(stack.Path, logicalID), check)] = outcome
			}
		}
	}
	for row := range stack.All() {
		if !slices.Contains(inventory.Gone, row.LogicalID) {
			record(row.LogicalID, row.Type)
		}
	}
	for _, resource := range inventory.WithoutRow {
		record(resource.LogicalID, resource.Type)
	}
}

// examinedLive reports whether at least one live check examined a resource, and none of its checks failed.
func (r *result) examinedLive(path, resourceType string, x *expectations) (answered bool) {
	for _, check := range x.checks.on(resourceType) {
		outcome, recorded := r.parts[livePartOf(path, check)]
		if answered = answered || outcome.examined(); recorded && outcome == partFailed {
			return false
		}
	}
	return answered
}

func (r *result) examineLivePart(stack observed.Results, p observed.LivePart, x *expectations) {
	path := join(stack.Path, p.LogicalID)
	at := livePartOf(path, p.Check)
	base := report.Finding{
		Kind: report.KindUndeclaredChange, Check: p.Check, StackID: stack.ID, NestedPath: stack.Path,
		CheckedAt: r.readBy(stack.Window.Start), LogicalID: p.LogicalID, PhysicalID: p.Name, ResourceType: p.Type,
	}
	var uncertain []string
	for _, c := range p.Changes {
		switch item := (liveItem{at, strings.ToLower(c.Path + c.Name)}); {
		case c.Reported:
			r.replaced = append(r.replaced, item)
		case c.Uncertain:
			r.uncertain, uncertain = append(r.uncertain, item), append(uncertain, c.Path+c.Name)
		default:
			r.addChange(at, base, c, mayReplace(c, p.Changes), x)
		}
	}
	for _, h := range p.Held {
		r.unresolved = append(r.unresolved, unresolvedValue{h, base})
	}
	gap := func(c cause) {
		c.check, c.remedy = p.Check, advice.CompareLiveByHand
		r.gaps = append(r.gaps, c)
	}
	if f := p.Failure; f != nil {
		c := failedInMember("The check "+p.Check+" could not read a resource", f)
		if c.check = p.Check; f.Denied() && strings.Contains(f.Message, "resource-based policy") {
			c.key, c.remedy = c.key+" own policy", advice.OpenResourcePolicy
		} else if f.NotAllowed() {
			c.remedy = advice.UpgradeRoleOrSkip
		} else if f.NotFound() {
			c.remedy = advice.CheckDeletedResource
		}
		r.gaps = append(r.gaps, c)
	}
	for _, d := range p.Doubts {
		gap(cause{kind: report.GapGrantUncertain, logicalID: path, key: d.Key, detail: d.Detail})
	}
	if len(uncertain) > 0 && len(p.Doubts) == 0 && p.Failure == nil {
		gap(cause{
			kind: report.GapCoverageUncertain, logicalID: path, key: "names",
			detail: "Some of what the stack declares could not be resolved, so it is not known whether these are its own: " +
				phrase.FirstFew(uncertain, 5) + ".",
		})
	}
	if p.Failure != nil || len(p.Doubts) > 0 {
		r.parts[at] = partFailed
	}
}

// liveItem identifies an item of a part by its path in lower case. A path that ends in a slash
// matches any item in that list.
type liveItem struct {
	part
	path string
}

func (i liveItem) has(p part, f *report.Finding) bool {
	path := strings.ToLower(f.Path)
	return i.part == p && (i.path == path || strings.HasPrefix(path, strings.TrimSuffix(i.path, "/")+"/"))
}

// mayReplace reports whether an addition may be a changed form of something that is gone from the same list.
func mayReplace(c observed.Change, all []observed.Change) bool {
	return c.Type == observed.Added && slices.ContainsFunc(all, func(other observed.Change) bool {
		return other.Type == observed.Removed && other.Path == c.Path && other.Identity == "" && !other.Reported
	})
}

func (r *result) addChange(at part, f report.Finding, c observed.Change, replaces bool, x *expectations) {
	explained, others := x.declarers.explain(x.of, r.Account, c.Identity)
	if explained {
		return
	}
	check := live.Named(f.Check)
	f.Kind = check.Kind(c)
	// A resource of another type only declares something on the checked resource, which is then outside the stack.
	if !slices.Contains(check.Types, f.ResourceType) {
		f.Kind = report.KindUndeclaredChange
	}
	f.Path, f.DifferenceType, f.ItemID, f.Document, f.Redacted = c.Path+c.Name, c.Type, c.ItemID, c.Document, c.Redacted
	f.Expected, f.Actual = cmp.Or(c.Expected, "not declared"), cmp.Or(c.Actual, "not there")
	if strings.HasSuffix(f.Path, "/") { // an item with no name is identified by its value
		f.Path += digest.ID("i", observed.Mask(c.Expected+" "+c.Actual, r.Where))[2:10]
	}
	f.Note = map[string]string{
		observed.Added:    "The stack does not declare it, and CloudFormation does not report it.",
		observed.Removed:  "The stack declares it, and CloudFormation does not report that it is gone.",
		observed.NotEqual: "It differs from what the stack declares, and CloudFormation does not report that.",
	}[c.Type]
	if replaces {
		f.Note += " It may have replaced something that the stack declares, so put that back before you remove this."
	}
	if len(others) > 0 {
		f.Note += " The stack " + phrase.FirstFew(others, 3) + " declares it. That does not count, because the stack " +
			"differs from its set, or is not from a set with the same administrator."
	}
	if c.Type == observed.Added && strings.HasPrefix(f.Check, "iam-") && r.hasCustomResource() {
		rules.Suspect(&f, "The stack has a custom resource, whose function may have added the policy.")
	}
	r.gaps = append(r.gaps, x.addCandidates(&f, c.Trail)...)
	r.addFinding(at, f, c.Fingerprint)
}

func (r *result) hasCustomResource() bool {
	isCustom := func(resource observed.Resource) bool {
		return strings.HasPrefix(resource.Type, "Custom::") || resource.Type == "AWS::CloudFormation::CustomResource"
	}
	return slices.ContainsFunc(r.stacks, func(stack observed.Results) bool {
		return stack.Inventory != nil && slices.ContainsFunc(stack.Inventory.WithoutRow, isCustom)
	})
}
