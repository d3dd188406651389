package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// governed is a landing zone, or a control or baseline on a target.
type governed struct {
	observed.Enabled
	resourceType string
}

// failed reports a set-up or update that did not succeed, which the drift status does not show.
func (g governed) failed() bool { return g.Status == "FAILED" }

const landingZone = "landing-zone"

// controlTuple is what a Control Tower finding's id is made of.
func controlTuple(identifier, target string) []string {
	if identifier == landingZone {
		target = "" // its ARN holds a random id
	}
	return []string{string(report.KindControlTower), target, identifier}
}

// targetID returns the id at the end of an OU's or an account's ARN.
func targetID(arn string) (id string, account bool) {
	return arn[strings.LastIndexByte(arn, '/')+1:], strings.Contains(arn, ":account/")
}

func (j *judge) targetInScope(identifier, target string) bool {
	id, account := targetID(target)
	switch {
	case identifier == landingZone:
		return true
	case account:
		return j.filter.Account(id)
	}
	return j.filter.Unit(id)
}

// tower judges Control Tower's own view of drift.
func (j *judge) tower(sets []observed.Found) {
	plan, t := j.state.Plan, j.state.Tower
	if t == nil {
		if plan != nil && plan.Tower {
			if entry := j.state.Entries[j.state.Identity.Management]; entry == nil || entry.Failure == nil {
				j.unfinished = append(j.unfinished, "Control Tower")
			}
		}
		return
	}
	j.towerFailures(t, slices.ContainsFunc(sets, observed.Found.ControlTower))
	zone := t.LandingZone
	if zone == nil {
		return
	}
	var all []governed
	if zone.DriftStatus != "" || len(t.Failures) == 0 {
		all = append(all, governed{observed.Enabled{ARN: zone.ARN, Identifier: landingZone, Target: zone.ARN, Status: zone.Status, DriftStatus: zone.DriftStatus}, "AWS::ControlTower::LandingZone"})
	}
	for _, e := range t.Controls {
		all = append(all, governed{e, "AWS::ControlTower::EnabledControl"})
	}
	for _, e := range t.Baselines {
		all = append(all, governed{e, "AWS::ControlTower::EnabledBaseline"})
	}
	statuses, first := map[string]string{}, len(j.out.Findings)
	for _, g := range all {
		id := digest.ID("F", controlTuple(g.Identifier, g.Target)...)
		if _, seen := statuses[id]; !seen && j.targetInScope(g.Identifier, g.Target) {
			if statuses[id] = g.DriftStatus; g.failed() {
				statuses[id] = observed.Drifted
			}
			j.governed(g, zone.Region)
		}
	}
	j.resolveTower(statuses, j.out.Findings[first:], len(t.Failures) == 0)
}

// hadControlDrift reports whether the baseline has a finding in scope that only Control Tower can resolve.
func (j *judge) hadControlDrift() bool {
	return slices.ContainsFunc(j.earlier[subject{kind: controls}], func(f report.EarlierFinding) bool { return j.targetInScope(f.LogicalID, f.PhysicalID) })
}

// towerFailures stays quiet where Control Tower refuses and nothing suggests that it is in use.
func (j *judge) towerFailures(t *observed.Tower, hasItsSets bool) {
	for _, f := range t.Failures {
		at := observed.Where{Account: j.state.Identity.Management, Region: f.Region}
		const what = "Control Tower could not be read"
		switch inUse := t.LandingZone != nil || hasItsSets; {
		case t.LandingZone != nil || j.hadControlDrift() || inUse && !f.Failure.Denied():
			j.gaps.add(failed(report.GapUnreadable, what, &f.Failure), nil, at)
		case inUse || !f.Failure.Denied() && !f.Failure.RegionDisabled():
			j.gaps.add(failedAs(report.GapControlTowerUnreadable, what, &f.Failure), nil, at)
		}
	}
}

func (j *judge) governed(g governed, home string) {
	at := observed.Where{Region: home}
	if id, account := targetID(g.Target); account {
		at.Account = id
	}
	f := report.Finding{
		Kind: report.KindControlTower, Account: at.Account, Region: home, StackID: g.ARN,
		LogicalID: g.Identifier, PhysicalID: g.Target, ResourceType: g.resourceType, Expected: observed.InSync, Actual: observed.Drifted,
	}
	switch {
	case g.DriftStatus == observed.Drifted:
		j.addFinding(subject{kind: controls}, f)
	case g.failed():
		f.Expected, f.Actual, f.Note = "SUCCEEDED", g.Status, "Control Tower's last operation on it failed, so it may be in force only in part, whatever its drift status."
		j.addFinding(subject{kind: controls}, f)
	case g.DriftStatus == observed.InSync:
	case g.DriftStatus == "" && g.resourceType == "AWS::ControlTower::EnabledBaseline": // most baselines have no notion of drift
	default:
		j.gaps.add(cause{
			kind: report.GapControlNotChecked, logicalID: g.Identifier, key: g.DriftStatus,
			detail: "Control Tower gives its drift status as \"" + g.DriftStatus + "\", for example on " + g.Target + ".",
		}, nil, at)
	}
}
