package advice

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/rules"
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

	template, text, root := "the StackSet's template", revertHow, a.stackID(f)
	switch {
	case nested:
		template, text, root = "the template of nested stack "+f.NestedPath, revertNested, in.StackID
	case f.Kind == report.KindDeleted:
		text = revertDeleted
	}
	f.Promote = say("In " + template + ", " + templateEdit(f) + ". Then update the set, which changes every instance.")
	f.Revert = say(text, revertCommands(root, f.Region, nested)...)
	if rules.AddsTag(f) {
		f.Revert = say(revertTag)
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

// templateEdit makes the template agree with the resource.
func templateEdit(f *report.Finding) string {
	property := f.Path + " of " + f.LogicalID
	switch {
	case f.Kind == report.KindDeleted:
		return "remove " + f.LogicalID + " and what refers to it"
	case f.Path == "":
		return "make " + f.LogicalID + " match the live resource (AWS named no property)"
	case f.DifferenceType == "REMOVE" || f.Actual == "null":
		return "remove " + property
	case rules.IsRedacted(f):
		return "give " + property + " the live resource's value, which is withheld here; write a secret as a dynamic reference"
	}
	shown := f.Actual
	switch {
	case shown == "":
		shown = "an empty string"
	case len(shown) > maxShownValue || strings.ContainsAny(shown, "\r\n"):
		shown = "this finding's actual value"
	}
	if rules.Mask(f.Actual, f) != f.Actual {
		shown += " (use Fn::Sub where it names this account or Region)"
	}
	return "set " + property + " to " + shown
}

// keepParameters lists each parameter as unchanged. One that a change set
// leaves out would fall back to the template's default.
const keepParameters = "--output json --query 'Stacks[0].Parameters[].{ParameterKey:ParameterKey,UsePreviousValue:`true`}||`[]`'"

// revertCommands run a drift-aware change set on an instance's root stack.
func revertCommands(stackID, region string, nested bool) []command {
	on := func(action string) command {
		return onStack(action, stackID, region).words("--change-set-name revert-drift")
	}
	create := on("create-change-set").words("--deployment-mode REVERT_DRIFT --use-previous-template --capabilities CAPABILITY_NAMED_IAM")
	if nested {
		create = create.words("--include-nested-stacks")
	}
	create = create.optionFrom("--parameters", onStack("describe-stacks", stackID, region).words(keepParameters))
	return []command{create, on("describe-change-set"), on("execute-change-set")}
}
