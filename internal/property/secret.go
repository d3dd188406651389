package property

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
)

// Conceal marks the value at a path of member names as made from a secret. Where the path reaches a list,
// it continues in every item.
func (v Value) Conceal(path ...string) Value {
	switch {
	case !v.Exists():
	case len(path) == 0, v.kind == text, v.kind == unknown:
		v.secret = true
	case v.kind == list:
		return v.Each(func(item Value) Value { return item.Conceal(path...) })
	default:
		return v.With(path[0], v.members[path[0]].Conceal(path[1:]...))
	}
	return v
}

// HasSecret reports whether any part of v is made from a secret.
func (v Value) HasSecret() bool { return len(v.Secrets()) > 0 }

// Secrets returns the lower-case names of the members, at any depth, that are made from a secret. An
// empty name means v itself.
func (v Value) Secrets() []string { return order.Distinct(v.secrets("")) }

func (v Value) secrets(name string) (names []string) {
	if v.secret {
		names = []string{strings.ToLower(name)}
		// List the members too, so that they are also hidden in a value that may be a changed form of v.
		if name == "" {
			for member := range v.members {
				names = append(names, strings.ToLower(member))
			}
		}
		return names
	}
	for _, item := range v.items {
		names = append(names, item.secrets(name)...)
	}
	for name, member := range v.members {
		names = append(names, member.secrets(name)...)
	}
	return names
}
