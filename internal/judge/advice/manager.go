package advice

import (
	"github.com/driftaudit/driftaudit/internal/text/glob"
	"github.com/driftaudit/driftaudit/report"
)

// manager is a service or a pipeline that owns sets, and overwrites a direct edit to them.
type manager struct {
	name string
	sets []string // globs on a set's name
	// editable is true if users write the templates that it deploys.
	editable bool
	// How to change a set through it, to deploy to an account, and to take one out.
	change, deploy, remove string
}

var controlTower = &manager{
	name: "Control Tower", sets: []string{"AWSControlTower*"},
	change: "use the landing zone's settings if they offer the change, or else accept the finding for a time",
	deploy: "update the account in Control Tower, re-register its OU, or, for a shared account, reset the landing zone",
	remove: "unenroll the account, or terminate its Account Factory product",
}

var managers = []*manager{
	controlTower,
	pipeline("Customizations for Control Tower (CfCT)", "manifest", "CustomControlTower-*"),
	pipeline("AWS Landing Zone", "manifest", "AWS-Landing-Zone-*"),
	pipeline("the landing zone accelerator", "configuration", "AWSAccelerator-*", "ASEA-*", "PBMMAccel-*"),
	{
		name: "Systems Manager Quick Setup", sets: []string{"AWS-QuickSetup-*", "SSMQuickSetup"},
		change: "edit the configuration in Quick Setup if it offers the change, or else accept the finding for a time",
		deploy: "update the configuration in Quick Setup",
		remove: "take the account out of the configuration's targets in Quick Setup",
	},
	{
		name: "Service Catalog", sets: []string{"SC-????????????-pp-*"}, editable: true,
		change: "publish the change as a new version of the product, and update the provisioned product",
		deploy: "update the provisioned product",
		remove: "update the provisioned product to delete the account's instances",
	},
}

func pipeline(name, settings string, sets ...string) *manager {
	return &manager{
		name: name, sets: sets, editable: true,
		change: "make the change in its repository, and run its pipeline",
		deploy: "run its pipeline with the account in its " + settings,
		remove: "take the account out of its " + settings + ", and run its pipeline",
	}
}

// managerOf goes by a set's name, since AWS does not record who manages a set.
func managerOf(stackSet string) *manager {
	for _, m := range managers {
		if glob.Any(m.sets, stackSet) {
			return m
		}
	}
	return nil
}

// to says how to reach a goal through the manager.
func (m *manager) to(goal, how string) string {
	return "This StackSet belongs to " + m.name + ", so do not edit it directly. To " + goal + ", " + how + "."
}

// through says how to change the set, and is empty if nothing manages it.
func (m *manager) through() string {
	if m == nil {
		return ""
	}
	return m.to("change it", m.change)
}

// recreate allows that most managers deploy only what they take to be missing or changed.
func (m *manager) recreate() string {
	if m == controlTower {
		return m.deploy
	}
	return m.remove + ", then put the account back"
}

const towerSetRevert = "Repair this through Control Tower alone: update the account, re-register its OU, " +
	"or, for a shared account, reset the landing zone."

// redirect replaces advice that would edit the set. A change set on a stack
// stays, since it restores what the manager deployed, which a rerun would not.
func (m *manager) redirect(f *report.Finding, departed bool) {
	if isResourceDrift(f) {
		if m == controlTower {
			f.Revert = say(towerSetRevert)
		}
		return
	}
	f.Promote = say(sentences("If it is meant to be so, accept the finding.", m.through()))
	switch {
	case departed:
		f.Revert = say(sentences(departure([]string{f.Account}), m.to("remove the instance", m.remove)))
	case f.Kind == report.KindOrphanedInstance:
		f.Revert = say(m.to("remove the instance", m.remove))
	default:
		f.Revert = say(m.to("deploy it to the account", m.deploy))
	}
}
