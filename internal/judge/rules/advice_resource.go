package rules

import (
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

const (
	revertHow = "A plain redeploy does not undo drift; a drift-aware change set (REVERT_DRIFT) does, for the whole stack. " +
		"Create it in the member account, and review it before you execute it. " +
		"It cannot revert immutable, write-only or AWS-managed properties, added tags, or unsupported types."
	revertDeleted = revertHow + " A resource that it creates again has none of the old data."
	revertNested  = revertHow + " This one starts at the root stack: if it omits the nested resource, restore that by hand."
	revertTag     = "Remove the tag by hand. Neither a plain redeploy nor a drift-aware change set (REVERT_DRIFT) " +
		"removes a tag key that the template lacks."

	// maxShownValue is the length past which advice points to a value instead of repeating it.
	maxShownValue = 200
)

func (a *advisor) adviseResource(f *report.Finding) {
	set, in := a.set(f), a.instance(f)
	nested := f.NestedPath != ""

	p := promotion{
		deleted: f.Kind == report.KindDeleted, nestedPath: f.NestedPath, logicalID: f.LogicalID,
		path: f.Path, change: f.DifferenceType, actual: f.Actual,
		redacted: isRedacted(f), local: mask(f.Actual, f) != f.Actual,
	}
	f.Promote = say(remember(a.promotions, p, promotion.text))

	text, target := revertHow, changeSet{a.stackID(f), f.Region, nested}
	switch {
	case nested:
		text, target.stackID = revertNested, in.StackID
	case p.deleted:
		text = revertDeleted
	}
	if f.DifferenceType == added && locate(f.ResourceType, f.Path).inTags() {
		f.Revert = say(revertTag)
	} else {
		f.Revert = report.Advice{Text: text, Commands: remember(a.changeSets, target, changeSet.commands)}
	}

	// The set's operation knows nothing of a stack that was checked on its own.
	if nested || in.SecondTry || set.OperationID == "" {
		f.Reperform = string(onStack("describe-stack-resource-drifts", a.stackID(f), f.Region).
			words("--stack-resource-drift-status-filters MODIFIED DELETED"))
	} else {
		f.Reperform = string(onInstance("list-stack-instance-resource-drifts", set, f).
			option("--operation-id", set.OperationID).words("--stack-instance-resource-drift-statuses MODIFIED DELETED"))
	}
}

// promotion is an edit that makes the template agree with a resource.
type promotion struct {
	nestedPath, logicalID, path, change, actual string
	deleted, redacted                           bool
	local                                       bool // the value holds the instance's account id or Region
}

func (p promotion) text() string {
	template := "the StackSet's template"
	if p.nestedPath != "" {
		template = "the template of nested stack " + p.nestedPath
	}
	return "In " + template + ", " + p.edit() + ". Then update the set, which changes every instance."
}

func (p promotion) edit() string {
	property := p.path + " of " + p.logicalID
	switch {
	case p.deleted:
		return "remove " + p.logicalID + " and what refers to it"
	case p.path == "":
		return "make " + p.logicalID + " match the live resource (AWS named no property)"
	case p.change == removed || p.actual == absent:
		return "remove " + property
	case p.redacted:
		return "give " + property + " the live resource's value, which is withheld here; write a secret as a dynamic reference"
	}
	shown := p.actual
	switch {
	case shown == "":
		shown = "an empty string"
	case len(shown) > maxShownValue || strings.ContainsAny(shown, "\r\n"):
		shown = "this finding's actual value"
	}
	if p.local {
		shown += " (use Fn::Sub where it names this account or Region)"
	}
	return "set " + property + " to " + shown
}

// changeSet is a drift-aware change set on an instance's root stack.
type changeSet struct {
	stackID, region string
	nested          bool
}

// keepParameters lists each parameter as unchanged. One that a change set
// leaves out would fall back to the template's default.
const keepParameters = "--output json --query 'Stacks[0].Parameters[].{ParameterKey:ParameterKey,UsePreviousValue:`true`}||`[]`'"

func (c changeSet) commands() []string {
	on := func(action string) command {
		return onStack(action, c.stackID, c.region).words("--change-set-name revert-drift")
	}
	create := on("create-change-set").words("--deployment-mode REVERT_DRIFT --use-previous-template --capabilities CAPABILITY_NAMED_IAM")
	if c.nested {
		create = create.words("--include-nested-stacks")
	}
	create = create.optionFrom("--parameters", onStack("describe-stacks", c.stackID, c.region).words(keepParameters))
	return steps(create, on("describe-change-set"), on("execute-change-set"))
}
