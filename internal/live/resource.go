package live

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Resource is a resource of a stack, with the ways to learn what the stack declares for it.
type Resource struct {
	LogicalID, Type, ID string
	DeployedAt          time.Time
	// Row is nil unless this audit's check compared the resource. Expected is that row's ExpectedProperties.
	Row      *observed.Row
	Expected string
	// Template resolves a property from the template. ok is false if the template cannot be read, or lacks the resource.
	Template func(name string) (_ property.Value, ok bool)
	// NoEcho gives the paths that are filled from NoEcho parameters, and whether the resource's name is.
	NoEcho func() (paths []string, named bool)

	stack              *Stack
	prepared, compared bool
	expected           property.Value
	noEcho             []string
	noEchoName         bool
	// templateUnreadable is set when a property was needed and neither the template nor the row could supply it.
	templateUnreadable bool
	// asReported is true in a copy whose properties include the drift that CloudFormation reported.
	asReported bool
}

func (r *Resource) prepare() {
	if !r.prepared {
		r.prepared = true
		if r.noEcho, r.noEchoName = r.NoEcho(); r.Row != nil {
			r.expected, r.compared = template.Expected(r.Expected)
		}
	}
}

// get returns a property as CloudFormation resolved it or, failing that, as resolved from the template.
func (r *Resource) get(name string) property.Value {
	r.prepare()
	v := r.expected.Get(name)
	if !v.Exists() {
		var ok bool
		if v, ok = r.Template(name); !ok && !r.compared {
			return r.unknown(name)
		}
	}
	return r.finish(name, v)
}

// getFromTemplate is like get, but prefers the template. It is for a property that
// ExpectedProperties may lack, in part or in full.
func (r *Resource) getFromTemplate(name string) property.Value {
	r.prepare()
	v, ok := r.Template(name)
	if expected := r.expected.Get(name); expected.Exists() && (!v.Exists() || !v.Known()) {
		v = expected
	} else if !ok {
		return r.unknown(name)
	}
	return r.finish(name, v)
}

// physicalID returns the resource's id, which is secret if a NoEcho parameter is part of its name.
func (r *Resource) physicalID() property.Value {
	if r.prepare(); r.noEchoName {
		return property.Text(r.ID).Conceal()
	}
	return property.Text(r.ID)
}

// pick makes an object of some properties.
func (r *Resource) pick(names ...string) property.Value {
	members := property.Members{}
	for _, name := range names {
		members[name] = r.get(name).NotEmpty()
	}
	return property.Object(members)
}

func (r *Resource) unknown(name string) property.Value {
	r.templateUnreadable = true
	return property.Unknown("${" + name + "}").Optional()
}

func (r *Resource) finish(name string, v property.Value) property.Value {
	if r.asReported {
		v = withDifferences(name, v, r.Row.Differences)
	}
	for _, path := range r.noEcho {
		if steps := stepsOf(path); path == "" || steps[0] == name {
			v = v.Conceal(steps[1:]...)
		}
	}
	return v
}

func stepsOf(path string) []string { return strings.Split(strings.TrimPrefix(path, "/"), "/") }

// reported returns the resource with CloudFormation's reported drift applied, or nil if it was deleted.
func (r *Resource) reported() *Resource {
	switch {
	case r.Row == nil || !r.Row.Drifted():
		return r
	case r.Row.Status == observed.Deleted:
		return nil
	}
	r.prepare()
	now := *r
	now.asReported = true
	return &now
}

// withDifferences applies the changes that CloudFormation reports in one property. It uses the differences and not
// ActualProperties, so that it only accounts for changes that already have a finding.
func withDifferences(name string, v property.Value, differences []observed.Difference) property.Value {
	// A removal shifts the list indexes after it, so apply removals after modifications, starting with the highest index.
	order := []string{observed.NotEqual, observed.Removed, observed.Added}
	for _, d := range slices.SortedStableFunc(slices.Values(differences), func(a, b observed.Difference) int {
		if a.Type != b.Type {
			return slices.Index(order, a.Type) - slices.Index(order, b.Type)
		}
		return slices.Compare(positions(b.Path), positions(a.Path))
	}) {
		steps, actual := stepsOf(d.Path), property.Parse(d.Actual)
		if steps[0] != name {
			continue
		}
		_, indexErr := strconv.Atoi(steps[len(steps)-1])
		if d.Type == observed.Added && indexErr == nil {
			v = v.Edit(steps[1:len(steps)-1], func(list property.Value) property.Value { return property.List(list, actual) })
		} else {
			v = v.Edit(steps[1:], func(property.Value) property.Value { return actual })
		}
	}
	return v
}

func positions(path string) (all []int) {
	for _, step := range stepsOf(path) {
		if at, err := strconv.Atoi(step); err == nil {
			all = append(all, at)
		}
	}
	return all
}
