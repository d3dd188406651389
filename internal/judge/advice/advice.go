// Package advice says what to do: how to settle each finding, and how to close each gap.
package advice

import (
	"cmp"
	"regexp"

	"github.com/driftaudit/driftaudit/report"
)

type instanceKey struct{ stackSetID, account, region string }

// advisor writes the advice of one report.
type advisor struct {
	sets      map[string]*report.StackSet
	instances map[instanceKey]*report.Instance
	parents   map[string]string // the OU or root that holds each account
}

// Apply fills each finding's Promote, Revert and Reperform, once its state is final.
func Apply(r *report.Report) {
	a := &advisor{map[string]*report.StackSet{}, map[instanceKey]*report.Instance{}, map[string]string{}}
	for i := range r.StackSets {
		a.sets[r.StackSets[i].ID] = &r.StackSets[i]
	}
	for i := range r.Instances {
		in := &r.Instances[i]
		a.instances[instanceKey{in.StackSetID, in.Account, in.Region}] = in
	}
	for _, account := range r.Accounts {
		if n := len(account.OUIDs); n > 0 {
			a.parents[account.ID] = account.OUIDs[n-1]
		}
	}
	for i := range r.Findings {
		a.advise(&r.Findings[i])
	}
}

// set returns the finding's set, which is empty for Control Tower's findings.
func (a *advisor) set(f *report.Finding) *report.StackSet {
	return cmp.Or(a.sets[f.StackSetID], &report.StackSet{})
}

func (a *advisor) instance(f *report.Finding) *report.Instance {
	return cmp.Or(a.instances[instanceKey{f.StackSetID, f.Account, f.Region}], &report.Instance{})
}

func say(text string, commands ...command) report.Advice {
	return report.Advice{Text: text, Commands: steps(commands...)}
}

func (a *advisor) advise(f *report.Finding) {
	switch f.Kind {
	case report.KindModified, report.KindDeleted:
		a.adviseResource(f)
	case report.KindControlTower:
		adviseTower(f)
	default:
		a.adviseInstance(f)
	}
	if a.set(f).ControlTower {
		f.Promote, f.Revert = say(towerSetPromote), say(towerSetRevert)
	}
	if f.State == report.StateEquivalent {
		f.Promote, f.Revert = say(nothingToSettle), say(nothingToSettle)
	}
}

const nothingToSettle = "Nothing to do: the two values mean the same."

// onSet starts a command to run in the account from which the set was audited.
func onSet(action string, set *report.StackSet) command {
	c := cloudFormation(action).option("--region", set.AdminRegion).option("--stack-set-name", set.Name)
	if set.CallAs != "" {
		c = c.option("--call-as", set.CallAs)
	}
	return c
}

// onInstance starts a command that reads one instance through its set.
func onInstance(action string, set *report.StackSet, f *report.Finding) command {
	return onSet(action, set).option("--stack-instance-account", f.Account).option("--stack-instance-region", f.Region)
}

// onStack starts a command to run in the account that holds the stack.
func onStack(action, stackID, region string) command {
	return cloudFormation(action).option("--region", region).option("--stack-name", stackID)
}

func (a *advisor) adviseInstance(f *report.Finding) {
	set := a.set(f)
	describe := onInstance("describe-stack-instance", set, f)
	f.Reperform = string(describe)
	switch f.Kind {
	case report.KindOutdatedInstance:
		f.Promote = say("If the instance's older state is the right one, update the StackSet back to it.")
		f.Revert = say("Remove the cause that the instance's status reason gives, then deploy the set to it again.",
			a.deploy("update-stack-instances", f))
	case report.KindTemplateDiverged:
		template := onStack("get-template", a.stackID(f), f.Region).words("--template-stage Original")
		f.Reperform = string(template)
		f.Promote = say("Fetch the stack's template in its own account, and merge what differs into the StackSet's.", template)
		f.Revert = say("Deploy the set's template to the instance again. That deletes resources which only the stack's template has.",
			a.deploy("update-stack-instances", f))
	case report.KindMissingInstance:
		f.Reperform = string(onInstance("list-stack-instances", set, f))
		f.Promote = say("If the account is left out on purpose, accept the finding, or move the account out of the target OUs.")
		f.Revert = say("Create the instance.", a.deploy("create-stack-instances", f))
	case report.KindOrphanedInstance:
		f.Promote = say("If the account should keep the stack, bring it back under one of the set's target OUs.")
		f.Revert = say("Remove the instance with delete-stack-instances, naming the OU that this command shows. "+
			"Add --retain-stacks if the account has left the organization or is to keep the resources.", describe)
	default:
		f.Promote = say("Change the StackSet to match what is deployed.")
		f.Revert = say("Change what is deployed to match the StackSet.")
	}
}

func (a *advisor) stackID(f *report.Finding) string { return cmp.Or(f.StackID, a.instance(f).StackID) }

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// deploy aims a StackSet operation at the finding's account and Region alone.
func (a *advisor) deploy(action string, f *report.Finding) command {
	set := a.set(f)
	c := onSet(action, set).option("--regions", f.Region)
	if set.PermissionModel != "SERVICE_MANAGED" {
		return c.option("--accounts", f.Account)
	}
	// The CLI parses this value in turn, so its parts must be plain.
	parent := a.parents[f.Account]
	if !plainWord.MatchString(parent) || !plainWord.MatchString(f.Account) {
		return ""
	}
	return c.option("--deployment-targets",
		"OrganizationalUnitIds="+parent+",Accounts="+f.Account+",AccountFilterType=INTERSECTION")
}
