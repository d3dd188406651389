package advice

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

type stackKey struct{ stackSetID, account, region string }

func keyOf(f *report.Finding) stackKey { return stackKey{f.StackSetID, f.Account, f.Region} }

// stack is an instance's root stack with those nested in it. One change set
// reverts it all, so how to revert, and what that would undo, is told here.
type stack struct {
	set      *stackSet
	instance *report.Instance

	nested   bool              // there is drift in a nested stack
	kept     []*report.Finding // what people chose to keep
	attached []string          // resources that may hold another stack's policy or rule
	revert   command           // made once, for all of the stack's findings
}

func (s *stack) add(f *report.Finding) {
	if f.State == report.StateEquivalent {
		return
	}
	s.nested = s.nested || f.NestedPath != ""
	if f.State == report.StateAccepted || f.Decision != nil && f.Decision.Decision == "promote" {
		s.kept = append(s.kept, f)
	}
	if name := resourceName(f); mayBeAttached(f) && !slices.Contains(s.attached, name) {
		s.attached = append(s.attached, name)
	}
}

func resourceName(f *report.Finding) string {
	return strings.TrimPrefix(f.NestedPath+"/"+f.LogicalID, "/")
}

// attachable holds the properties to which a resource of another stack can add.
var attachable = map[string][]string{
	"AWS::IAM::Role":          {"Policies", "ManagedPolicyArns"},
	"AWS::IAM::User":          {"Policies", "ManagedPolicyArns", "Groups"},
	"AWS::IAM::Group":         {"Policies", "ManagedPolicyArns"},
	"AWS::IAM::ManagedPolicy": {"Roles", "Users", "Groups"},
	"AWS::EC2::SecurityGroup": {"SecurityGroupIngress", "SecurityGroupEgress"},
	"AWS::SNS::Topic":         {"Subscription"},
	"AWS::Events::EventBus":   {"Policy"},
}

// mayBeAttached counts a changed entry too, since an added one shifts those after it.
func mayBeAttached(f *report.Finding) bool {
	properties := attachable[f.ResourceType]
	property, _, _ := strings.Cut(strings.TrimPrefix(f.Path, "/"), "/")
	return f.Kind == report.KindModified && f.DifferenceType != "REMOVE" && properties != nil &&
		(property == "" || slices.Contains(properties, property))
}

const (
	revertHow = "A plain redeploy does not undo drift; a drift-aware change set (REVERT_DRIFT) does, for the whole stack. " +
		"The command creates one, waits for it and shows it, and then only prints the line that executes it: review it first. " +
		"Unless the stack has a service role, it runs on your own rights, which must cover each resource. " +
		"It cannot revert immutable, write-only or AWS-managed properties, added tags, or unsupported types. " +
		"AWS does not say whether it works on a StackSet's stack: if it is refused, restore the resource by hand."
	templateResent = "AWS::LanguageExtensions needs the template sent again, so the command fetches it. " +
		"If it is over 51,200 bytes, or has non-ASCII text, which AWS returns as ?, give your own copy instead."
)

// revertAdvice reverts the stack for the sake of one finding, with a note on that finding.
func (s *stack) revertAdvice(f *report.Finding, note string) report.Advice {
	if s.revert == "" {
		s.revert = s.changeSet()
	}
	var undoes, detaches, resent string
	if kept := s.keptBesides(f, changeSetReverts); kept != "" {
		undoes = "Warning: this would also undo " + kept + ". To keep that, restore this resource by hand."
	}
	if len(s.attached) > 0 {
		detaches = "Warning: this may detach a policy or a rule that another stack attached to " +
			phrase.Some(slices.Sorted(slices.Values(s.attached)), maxNamed) + "."
	}
	if s.resendsTemplate() {
		resent = templateResent
	}
	return say(sentences(undoes, detaches, note, revertHow, resent), s.revert)
}

func changeSetReverts(f *report.Finding) bool { return isResourceDrift(f) && !rules.AddsTag(f) }

const maxNamed = 5

// keptBesides names the findings other than f that people chose to keep, and that are at risk.
func (s *stack) keptBesides(f *report.Finding, atRisk func(*report.Finding) bool) string {
	var accepted, promoted []string
	for _, kept := range s.kept {
		if kept == f || !atRisk(kept) {
			continue
		}
		name := kept.ID + " (" + sentences(resourceName(kept), kept.Path) + ")"
		if kept.LogicalID == "" {
			name = kept.ID + " (" + string(kept.Kind) + ")"
		}
		if kept.State == report.StateAccepted {
			accepted = append(accepted, name)
		} else {
			promoted = append(promoted, name)
		}
	}
	var parts []string
	list := func(names []string, what string) {
		if slices.Sort(names); len(names) > 0 {
			parts = append(parts, phrase.Count(len(names), what)+" in this stack: "+phrase.Some(names, maxNamed))
		}
	}
	list(accepted, "accepted finding")
	list(promoted, "planned promotion")
	return strings.Join(parts, "; and ")
}

func (s *stack) resendsTemplate() bool {
	return slices.Contains(s.set.description.Macros, "AWS::LanguageExtensions")
}

// onStack starts a command for the account that holds the stack.
func onStack(action, stackID, region string) command {
	return cloudFormation(action).option("--region", region).option("--stack-name", stackID)
}

// freshName is drawn by the shell, so each paste gets a new name and the report's bytes stay the same.
const freshName command = `change=revert-drift-$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')`

// changeSet creates and shows a drift-aware change set. It never executes it.
func (s *stack) changeSet() command {
	in := s.instance
	on := func(action string) command { return onStack(action, in.StackID, in.Region) }
	named := func(action string) command { return on(action).words(`--change-set-name "$change"`) }

	prepare := []command{freshName, on("describe-stacks").words(keptParameters("Stacks[0].Parameters")).into("kept")}
	// CAPABILITY_AUTO_EXPAND has no effect on a change set.
	create := named("create-change-set").words(`--deployment-mode REVERT_DRIFT --parameters "$kept" --capabilities CAPABILITY_NAMED_IAM`)
	if s.nested {
		create = create.words("--include-nested-stacks")
	}
	if s.resendsTemplate() {
		// The CLI parses a JSON template, and to_string makes it text again.
		prepare = append(prepare, on("get-template").words("--template-stage Original --output text --query 'to_string(TemplateBody)'").into("body"))
		create = create.words(`--template-body "$body"`)
	} else {
		create = create.words("--use-previous-template")
	}
	// A change set that failed is shown too, since only that tells why.
	show := named("wait change-set-create-complete").within("{ ", "; waited=$?; "+string(named("describe-change-set"))+` && test "$waited" = 0; }`)
	execute := on("execute-change-set").words("--change-set-name").in(in.Account)
	offer := command(`printf 'After review, execute it with:\n%s %s\n' ` + shellescape.Quote(string(execute)) + ` "$change"`)
	return chain(append(prepare, create, show, offer)...).in(in.Account)
}
