package advice

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

type stackKey struct{ stackSetID, stackName, account, region string }

func keyOf(f *report.Finding) stackKey {
	return stackKey{f.StackSetID, f.StackName, f.Account, f.Region}
}

// stack is a root stack with those nested in it. One change set
// reverts it all, so how to revert, and what that would undo, is told here.
type stack struct {
	set      *stackSet // nil for a plain stack
	instance *report.Instance

	findings []*report.Finding // but for those that are equivalent
	// foreign marks other teams' findings, which one team's advice heeds and never names.
	foreign    map[*report.Finding]bool
	unverified []*report.Finding // which a team's advice heeds too

	nested   bool              // there is drift in a nested stack
	kept     []*report.Finding // what people chose to keep
	attached []string          // resources that may hold another stack's policy or rule
	revert   command           // made once, for all of the stack's findings
}

func (s *stack) add(f *report.Finding) {
	if f.State == report.StateEquivalent {
		return
	}
	s.findings = append(s.findings, f)
	s.nested = s.nested || f.NestedPath != ""
	if isKept(f) {
		s.kept = append(s.kept, f)
	}
	name := resourceName(f)
	if s.foreign[f] {
		name = "another team's resource"
	}
	if mayBeAttached(f) && !slices.Contains(s.attached, name) {
		s.attached = append(s.attached, name)
	}
}

func isKept(f *report.Finding) bool {
	return f.State == report.StateAccepted || f.Decision != nil && f.Decision.Decision == "promote"
}

func resourceName(f *report.Finding) string {
	return strings.TrimPrefix(f.NestedPath+"/"+f.LogicalID, "/")
}

func topProperty(f *report.Finding) string {
	property, _, _ := strings.Cut(strings.TrimPrefix(f.Path, "/"), "/")
	return property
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
	property := topProperty(f)
	return f.Kind == report.KindModified && f.DifferenceType != "REMOVE" && properties != nil &&
		(property == "" || slices.Contains(properties, property))
}

const (
	revertHow = "A plain redeploy does not undo drift; a drift-aware change set (REVERT_DRIFT) does, for the whole stack. " +
		"The command creates one, waits for it and shows it, and then only prints the line that executes it: review it first. " +
		"Unless the stack has a service role, it runs on your own rights, which must cover each resource. " +
		"It cannot revert immutable, write-only or AWS-managed properties, added tags, or unsupported types."
	revertInstance = "AWS does not say whether it works on a StackSet's stack: if it is refused, restore the resource by hand."
	revertPlain    = "If the template uses AWS::LanguageExtensions, give it again with --template-body."
	templateResent = "AWS::LanguageExtensions needs the template sent again, so the command fetches it. " +
		"If it is over 51,200 bytes, or has non-ASCII text, which AWS returns as ?, give your own copy instead."
)

// revertAdvice reverts the stack for the sake of one finding, with a note on that finding.
func (s *stack) revertAdvice(f *report.Finding, note string) report.Advice {
	if s.revert == "" {
		s.revert = s.changeSet()
	}
	var undoes, resent string
	if kept := s.keptBesides(f, s.mayRevert); kept != "" {
		undoes = "Warning: this would also undo " + kept + ". To keep that, restore this resource by hand."
	}
	if s.resendsTemplate() {
		resent = templateResent
	}
	caveat := revertInstance
	if s.set == nil {
		caveat = revertPlain
	}
	return say(sentences(undoes, s.mayDetach(), note, revertHow, caveat, resent), s.revert)
}

func (s *stack) mayDetach() string {
	if len(s.attached) == 0 {
		return ""
	}
	return "Warning: this may detach a policy or a rule that another stack attached to " +
		phrase.Some(slices.Sorted(slices.Values(s.attached)), maxNamed) + "."
}

func changeSetReverts(f *report.Finding) bool { return isResourceDrift(f) && !rules.AddsTag(f) }

// mayRevert counts a grant on a role that the change set will put back as the template has it.
func (s *stack) mayRevert(f *report.Finding) bool {
	return changeSetReverts(f) || isGrant(f) && slices.ContainsFunc(s.findings, func(other *report.Finding) bool {
		return changeSetReverts(other) && resourceName(other) == resourceName(f)
	})
}

const maxNamed = 5

// keptBesides names the findings other than f that people chose to keep, and that are at risk.
func (s *stack) keptBesides(f *report.Finding, atRisk func(*report.Finding) bool) string {
	var accepted, promoted []string
	var foreign bool
	for _, kept := range s.kept {
		switch {
		case kept == f || !atRisk(kept):
		case s.foreign[kept]:
			foreign = true
		case kept.State == report.StateAccepted:
			accepted = append(accepted, findingName(kept))
		default:
			promoted = append(promoted, findingName(kept))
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
	if foreign {
		parts = append(parts, "a change in this stack that another team means to keep")
	}
	return strings.Join(parts, "; and ")
}

func findingName(f *report.Finding) string {
	if f.LogicalID == "" {
		return f.ID + " (" + string(f.Kind) + ")"
	}
	return f.ID + " (" + sentences(resourceName(f), f.Path) + ")"
}

func (s *stack) resendsTemplate() bool {
	return s.set != nil && slices.Contains(s.set.description.Macros, "AWS::LanguageExtensions")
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
