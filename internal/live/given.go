package live

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Secrets says which parts of one check's declared items are made from a secret.
type Secrets struct {
	check   string
	members []string
	// named has the items whose names are secret. Such a name is not fully known, so it matches all that it could be.
	named []item
}

// SecretsInOtherStacks lists the secrets that a template puts on the resources of other stacks. The list is needed to
// redact those stacks, because their own templates do not show which values are secret.
func SecretsInOtherStacks(t *template.Template, noEcho *template.NoEcho) (given []Secrets) {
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
				path := "/" + observed.ManagedPolicy + "/"
				items = []item{{path: path, name: r.get("ManagedPolicyName"), value: r.get("PolicyDocument")}}
			}
			for _, s := range c.siblings {
				if s.Type == listed.Type && slices.ContainsFunc(s.targets(r).Items(), isOutside) {
					items = append(items, s.declared(&target{}, r)...)
				}
			}
			if s := secretsIn(c, items); len(s.members)+len(s.named) > 0 {
				given = append(given, s)
			}
		}
	}
	return given
}

// secretsIn collects the secrets of declared items. They are hidden in every live item, because the secret may have
// moved to another item.
func secretsIn(c *Check, declared []item) Secrets {
	s := Secrets{check: c.Name}
	for _, i := range declared {
		s.members = slices.Concat(s.members, i.value.Secrets(), i.shown.Secrets())
		if i.name.HasSecret() {
			s.named = append(s.named, item{path: i.path, name: i.name})
		}
		s.add(secretsIn(c, i.statements))
	}
	s.members = slices.DeleteFunc(s.members, func(name string) bool { return name == "" })
	return s
}

func (s *Secrets) add(more Secrets) {
	s.members, s.named = append(s.members, more.members...), append(s.named, more.named...)
}

// mayName reports whether a live item's name could be one of the secret ones.
func (s *Secrets) mayName(live *item) bool {
	return slices.ContainsFunc(s.named, func(secret item) bool { return secret.isNamedAs(live) })
}

// allSecrets is like secretsIn, but adds the secrets that other stacks may have put into the check's items.
func (t *Tree) allSecrets(c *Check, declared []item) (Secrets, *observed.Failure) {
	all := secretsIn(c, declared)
	given, failure := t.SecretsGiven(c.global())
	for _, s := range given {
		if s.check == c.Name {
			all.add(s)
		}
	}
	return all, failure
}

// global reports whether the check's resources have no Region.
func (c *Check) global() bool { return strings.HasPrefix(c.Types[0], "AWS::IAM::") }
