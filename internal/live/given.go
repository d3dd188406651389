package live

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/template"
)

// SecretsInOtherStacks lists where a template puts secrets on the resources of other stacks. Each entry is the name of
// a check, a space and the name of a member. The list is needed to redact those stacks, because their own templates do
// not show which values are secret.
func SecretsInOtherStacks(t *template.Template, noEcho *template.NoEcho) (entries []string) {
	const own = "a resource of this template"
	resources := t.Resources()
	lookup := template.Lookup{
		Import: func(string) property.Value { return property.Value{} },
		Ref: func(name string) (v property.Value) {
			logicalID, _, _ := strings.Cut(name, ".")
			if slices.ContainsFunc(resources, func(r template.Resource) bool { return r.LogicalID == logicalID }) {
				v = property.Text(own)
			}
			return v
		},
	}
	isOutside := func(target property.Value) bool { return !target.Present().Is(own) }
	for _, listed := range resources {
		r := &Resource{
			Template: func(name string) (property.Value, bool) { return t.Property(listed.LogicalID, name, lookup) },
			NoEcho:   func() ([]string, bool) { return noEcho.Properties(listed.LogicalID), false },
		}
		for _, c := range all {
			var items []item
			if c.global() && listed.Type == "AWS::IAM::ManagedPolicy" { // anyone may attach it, and its text is then shown
				items = []item{{value: r.get("PolicyDocument")}}
			}
			for _, s := range c.siblings {
				if s.Type == listed.Type && slices.ContainsFunc(s.targets(r).Items(), isOutside) {
					items = append(items, s.declared(&target{}, r)...)
				}
			}
			for _, member := range secretsIn(items) {
				entries = append(entries, c.Name+" "+member)
			}
		}
	}
	return order.Distinct(entries)
}

// secretsOfOthers names the members of a check's items that another stack may have filled with a secret.
func (t *Tree) secretsOfOthers(c *Check) (members []string, _ *observed.Failure) {
	given, failure := t.SecretsGiven(c.global())
	for _, entry := range given {
		if member, ok := strings.CutPrefix(entry, c.Name+" "); ok {
			members = append(members, member)
		}
	}
	return members, failure
}

// global reports whether the check's resources have no Region.
func (c *Check) global() bool { return strings.HasPrefix(c.Types[0], "AWS::IAM::") }
