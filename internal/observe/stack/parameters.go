package stack

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// masked is how AWS shows a NoEcho value.
const masked = "****"

// compareParameters is for a stack that has its set's template.
func (r *reader) compareParameters(ctx context.Context, root *node) *observed.Parameters {
	if !r.Definition.hasVisibleParameter() {
		return &observed.Parameters{}
	}
	described, err := r.describe(ctx, root)
	if err != nil {
		return &observed.Parameters{Failure: awserr.Failure(err)}
	}
	values := make(map[string]string, len(described.Parameters))
	for _, p := range described.Parameters {
		values[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue) // a ResolvedValue differs by account
	}
	result := r.Definition.compareValues(values)
	if len(result.Diverged) == 0 || r.Overrides == nil {
		return result
	}
	overrides, err := r.Overrides(ctx)
	if err != nil {
		result.Diverged, result.Failure = nil, awserr.Failure(err)
		return result
	}
	result.Diverged = r.Definition.notOverridden(result.Diverged, overrides)
	return result
}

func (t *Definition) hides(name string) bool {
	return t.declared[name].Hidden || t.parameters[name] == masked
}

// hasVisibleParameter holds for a template that does not parse, too.
func (t *Definition) hasVisibleParameter() bool {
	for name := range t.declared {
		if !t.hides(name) {
			return true
		}
	}
	return t.setErr != nil
}

// compareValues holds a stack's values against the set's, and against the template's defaults where the set has none.
func (t *Definition) compareValues(values map[string]string) *observed.Parameters {
	result := &observed.Parameters{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(t.declared)), maps.Keys(values))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		parameter := t.declared[name]
		actual, shown := values[name]
		expected, known := t.parameters[name]
		same := known && parameter.Same(expected, actual)
		if !known {
			expected, known = parameter.Default()
			same = parameter.IsDefault(actual)
		}
		switch {
		case t.hides(name) || actual == masked || shown && same:
		case !shown || !known:
			result.Unknown = append(result.Unknown, name)
		default:
			result.Diverged = append(result.Diverged, observed.Difference{Path: "/" + name, Type: "NOT_EQUAL", Expected: expected, Actual: actual})
		}
	}
	return result
}

func (t *Definition) notOverridden(diverged []observed.Difference, overrides map[string]string) []observed.Difference {
	var left []observed.Difference
	for _, d := range diverged {
		name := d.Path[1:]
		if override, ok := overrides[name]; ok {
			if override == masked || t.declared[name].Same(override, d.Actual) {
				continue
			}
			d.Expected = override
		}
		left = append(left, d)
	}
	return left
}
