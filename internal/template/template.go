// Package template reads CloudFormation templates, in JSON or YAML, compares
// them by meaning, and resolves the properties in them.
package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
)

const (
	maxBytes  = 1 << 20 // AWS's limit for a template in S3
	maxDepth  = 200
	maxValues = 1 << 20 // after aliases are expanded; a template without them cannot hold more
	maxText   = 16 * maxBytes

	forEachPrefix = "Fn::ForEach::"
)

var errTooDeep = fmt.Errorf("it nests more than %d levels deep", maxDepth)

// A Template is a parsed template. It never changes, so it is safe for concurrent use.
type Template struct {
	sections  map[string]*value
	resources []Resource
	macros    []string
}

// A Resource is an entry of the Resources section.
type Resource struct {
	LogicalID   string
	Type        string
	Conditional bool // it has a Condition, so a stack may lack it
}

// Parse reads a template. Its errors quote nothing from body, which may hold secrets.
func Parse(body string) (*Template, error) {
	t, err := parse(body)
	if err != nil {
		return nil, fmt.Errorf("cannot read the template: %w", err)
	}
	return t, nil
}

func parse(body string) (*Template, error) {
	if len(body) > maxBytes {
		return nil, fmt.Errorf("it has %d bytes, over AWS's limit of 1 MB", len(body))
	}
	root, err := decode(withoutByteOrderMark(body))
	if err != nil {
		return nil, err
	}
	resources := root.member("Resources")
	if resources == nil || resources.kind != mapping {
		return nil, errors.New("it has no Resources section")
	}
	t := &Template{sections: root.members, macros: transformNames(root.member("Transform"))}
	if root.member("Fn::Transform") != nil {
		t.macros = append(t.macros, "Fn::Transform")
	}
	for _, id := range slices.Sorted(maps.Keys(resources.members)) {
		entry := resources.members[id]
		included := id == "Fn::Transform" || entry.member("Fn::Transform") != nil
		if included {
			t.macros = append(t.macros, "Fn::Transform")
		}
		switch typ := entry.member("Type"); {
		case strings.HasPrefix(id, forEachPrefix):
			t.macros = append(t.macros, "Fn::ForEach")
		case typ != nil && typ.kind == scalar && id != "Fn::Transform":
			t.resources = append(t.resources, Resource{id, typ.text, entry.member("Condition") != nil})
		case !included && len(t.macros) == 0:
			return nil, errors.New("one of its resources has no Type")
		}
	}
	t.macros = order.Distinct(t.macros)
	return t, nil
}

// transformNames reads a Transform section: a name, a {Name, Parameters} or a list of either.
func transformNames(v *value) []string {
	switch {
	case v == nil || v.kind == null:
		return nil
	case v.kind == scalar:
		return []string{v.text}
	case v.kind == list:
		var names []string
		for _, item := range v.items {
			names = append(names, transformNames(item)...)
		}
		return names
	case v.member("Name") != nil:
		return transformNames(v.member("Name"))
	}
	return []string{"Fn::Transform"}
}

// Resources lists the resources by logical id. Those that a loop or a macro
// would make are not among them: see Macros.
func (t *Template) Resources() []Resource { return slices.Clone(t.resources) }

// Macros names, sorted, what may add or remove resources when the template is
// processed: each transform, "Fn::ForEach" and "Fn::Transform".
func (t *Template) Macros() []string { return slices.Clone(t.macros) }
