package report

import (
	"slices"
	"strings"
)

// scope is what a run set out to examine. It decides which parts the workbook
// and the page have, and what they say was left out.
type scope struct {
	Direct, Role, Grants, Baseline, Partial bool
	// Stacks is true if --stacks was given, and OnlyStacks if they are all that is in scope.
	Stacks, OnlyStacks bool
	// Parameters is true if those of instances were compared with their sets'.
	Parameters   bool
	ListedInPart bool
}

func scopeOf(r *Report) scope {
	p := &r.Run.Parameters
	role := p.RoleName != ""
	return scope{
		Direct: p.Direct, Role: role, Grants: r.Run.Grants, Baseline: r.Run.Baseline != nil, Partial: r.Run.Partial,
		Stacks: len(p.Stacks) > 0, OnlyStacks: len(r.Stacks) > 0 && len(r.Instances) == 0,
		// A run with a role that neither read grants nor declined to was observed by a release that read no parameters either.
		Parameters:   role && (r.Run.Grants || p.NoGrants),
		ListedInPart: slices.ContainsFunc(r.StackSets, func(s StackSet) bool { return s.ListedInPart }),
	}
}

// Units names what the totals of resources are counted over.
func (s scope) Units() string {
	switch {
	case s.OnlyStacks:
		return "stacks"
	case s.Stacks:
		return "instances and stacks"
	}
	return "instances"
}

// NotExamined lists what other settings would have had examined, and why it was not. It is empty if there is nothing.
func (s scope) NotExamined() string {
	return s.listUnexamined(func(what, why string) string { return what + " (" + why + ")." })
}

func (s scope) listUnexamined(sentence func(what, why string) string) string {
	var sentences []string
	for _, left := range []struct {
		out       bool
		what, why string
	}{
		{!s.Stacks, "Stacks outside StackSets", "no --stacks"},
		{s.Stacks && !s.Role, "Stacks outside StackSets in any account but the caller's", "no --role-name"},
		{!s.Grants, "Policies added to IAM roles", s.whyNoGrants()},
		{!s.Parameters && !s.OnlyStacks, "The parameters of stack instances", s.whyNoParameters()},
	} {
		if left.out {
			sentences = append(sentences, sentence(left.what, left.why))
		}
	}
	return strings.Join(sentences, " ")
}

func (s scope) whyNoGrants() string {
	if s.Parameters {
		return "--no-grants"
	}
	return s.whyNoParameters()
}

func (s scope) whyNoParameters() string {
	if s.Role {
		return "observed by an earlier release"
	}
	return "no --role-name"
}
