package stack

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/template"
)

// This file works out where a row's values came from, such as a NoEcho parameter. Redaction needs that, and
// cannot get it from the values alone.

// AddOrigins fills in the origins of a stack's rows from the set's template. It is used when the instance's
// own template is not available.
func (t *Definition) AddOrigins(stack *observed.Stack) {
	if t.set != nil {
		own, withImports := t.noEcho(false), t.noEcho(true)
		for i := range stack.Rows {
			if row := &stack.Rows[i]; slices.ContainsFunc(row.Differences, t.hasForeignWord) {
				addOrigin(row, t.set, withImports)
			} else {
				addOrigin(row, t.set, own)
			}
		}
	} else if t.HasNoEcho() {
		assumeNoEcho(stack)
	}
	t.addTagKeys(stack)
}

// noEcho traces the set's NoEcho values. If imports is true, every import counts as one.
func (t *Definition) noEcho(imports bool) *template.NoEcho {
	return t.set.NoEcho(nil, func(property.Value) bool { return imports })
}

var (
	word = regexp.MustCompile(`[^\s"{}\[\],]+`)
	// usualImport matches an ARN, an AWS id, an account, a port and an address range, which most imports are.
	usualImport = regexp.MustCompile(
		`^(?::|null|arn:aws.*|[a-z-]+-(?:[0-9a-f]{8}|[0-9a-f]{17})|o-\w{10}|:?\d{1,5}|\d{12}|[\da-f.:]+/\d+)$`)
)

// hasForeignWord reports whether an expected value has a word that could be an imported secret. Such a word is not in
// the template, and is not a usual import.
func (t *Definition) hasForeignWord(d observed.Difference) bool {
	return slices.ContainsFunc(word.FindAllString(d.Expected, -1), func(w string) bool {
		return !usualImport.MatchString(w) && !strings.Contains(t.body, strings.TrimPrefix(w, ":"))
	})
}

// Importers returns the logical ids of the set's resources that use an import. The template must have parsed.
func (t *Definition) Importers() (ids []string) {
	withImports := t.noEcho(true)
	for _, r := range t.set.Resources() {
		if len(withImports.Properties(r.LogicalID)) > 0 {
			ids = append(ids, r.LogicalID)
		}
	}
	return ids
}

// HasNoEcho reports whether the set has a NoEcho parameter.
func (t *Definition) HasNoEcho() bool {
	names := slices.AppendSeq(slices.Collect(maps.Keys(t.declared)), maps.Keys(t.parameters))
	return slices.ContainsFunc(names, t.hides)
}

// addTagKeys finds the keys of changed tags among the set's tags, which CloudFormation copies to its resources.
func (t *Definition) addTagKeys(stack *observed.Stack) {
	for i := range stack.Rows {
		addPairNames(&stack.Rows[i], func(d observed.Difference) (keys []string) {
			for key, value := range t.Tags {
				if value == d.Expected {
					keys = append(keys, key)
				}
			}
			return keys
		})
	}
}

// addOrigins fills in the origins of each stack's rows. It fetches a template only if the stack
// has a row that is recorded in full, or a message from AWS.
func (r *Reader) addOrigins(ctx context.Context) {
	for _, n := range r.tree {
		if !slices.ContainsFunc(n.Rows, isRecorded) && !hasMessage(&n.Stack) {
			continue
		}
		switch t, err := r.deployedTemplate(ctx, n); {
		case err == nil:
			n.HasNoEcho = hasMessage(&n.Stack) && r.noEcho(ctx, n).Anywhere()
			for i := range n.Rows {
				addOrigin(&n.Rows[i], t, r.noEcho(ctx, n))
			}
		case n.Path == "" && r.Definition != nil && !r.Outdated:
			r.Definition.AddOrigins(&n.Stack)
		case r.mayHaveNoEcho(ctx, n):
			assumeNoEcho(&n.Stack)
		}
		if r.Definition != nil {
			r.Definition.addTagKeys(&n.Stack)
		}
	}
}

// isRecorded reports whether a row is recorded in full. Only the logical id and the type of an in-sync row are kept.
func isRecorded(row observed.Row) bool { return row.Status != observed.InSync }

func hasMessage(stack *observed.Stack) bool {
	hasReason := func(row observed.Row) bool { return row.Reason != "" }
	return stack.Check != nil && stack.Check.Reason != "" || slices.ContainsFunc(stack.Rows, hasReason)
}

func addOrigin(row *observed.Row, t *template.Template, noEcho *template.NoEcho) {
	if isRecorded(*row) {
		row.Origin.NoEcho, row.Origin.NoEchoName = noEcho.Properties(row.LogicalID), noEcho.Named(row.LogicalID)
		addPairNames(row, func(d observed.Difference) []string { return t.PairNames(row.LogicalID, d.Expected) })
	}
}

// assumeNoEcho treats every value in the stack as secret. It is used when the stack may have a NoEcho parameter, and
// there is no template to show where that is used.
func assumeNoEcho(stack *observed.Stack) {
	stack.HasNoEcho = true
	for i := range stack.Rows {
		stack.Rows[i].Origin.NoEcho, stack.Rows[i].Origin.NoEchoName = []string{""}, true
	}
}

// noEcho traces NoEcho values through a stack, including those that come from its parent, its nested stacks and its
// imports. It returns nil if the stack's template cannot be read.
func (r *Reader) noEcho(ctx context.Context, n *node) *template.NoEcho {
	if t, err := r.deployedTemplate(ctx, n); err == nil && n.noEcho == nil {
		n.noEcho = t.NoEcho(func(name string) bool {
			if child, output, ok := strings.Cut(name, ".Outputs."); ok {
				inOutput := func(e *template.NoEcho) bool { return e.Output(output) }
				return r.passesNoEcho(ctx, r.nodeAt(n.pathOf(child)), inOutput)
			}
			inParameter := func(e *template.NoEcho) bool { return e.Parameter(path.Base(n.Path), name) }
			return r.passesNoEcho(ctx, r.parentOf(n), inParameter)
		}, func(export property.Value) bool { return r.importsNoEcho(ctx, export) })
	}
	return n.noEcho
}

// passesNoEcho reports whether the stack from passes on a NoEcho value, by calling ask on its template. It is false if
// from is nil, and falls back on mayHaveNoEcho if the template cannot be read.
func (r *Reader) passesNoEcho(ctx context.Context, from *node, ask func(*template.NoEcho) bool) bool {
	if from == nil {
		return false
	}
	if noEcho := r.noEcho(ctx, from); noEcho != nil {
		return ask(noEcho)
	}
	return r.mayHaveNoEcho(ctx, from)
}

// mayHaveNoEcho reports whether the stack or one of its ancestors has a masked parameter. It is used when the template
// cannot be read. If the parameters cannot be fetched either, it returns true.
func (r *Reader) mayHaveNoEcho(ctx context.Context, n *node) bool {
	for ; n != nil; n = r.parentOf(n) {
		if described, err := r.describe(ctx, n); err != nil || slices.ContainsFunc(described.Parameters, isMasked) {
			return true
		}
	}
	return false
}

func isMasked(p types.Parameter) bool { return aws.ToString(p.ParameterValue) == masked }

func (r *Reader) parentOf(n *node) *node {
	if n.Path == "" {
		return nil
	}
	return r.nodeAt(n.Path[:max(strings.LastIndexByte(n.Path, '/'), 0)])
}

// pairValue matches the path of a value whose name is beside it, such as /Tags/3/Value.
var pairValue = regexp.MustCompile(`^(.*/\d+)/\w*Value$`)

// addPairNames notes the names that each changed value of a pair may have.
func addPairNames(row *observed.Row, names func(observed.Difference) []string) {
	for _, d := range row.Differences {
		if pairValue.MatchString(d.Path) {
			if row.Origin.PairNames == nil {
				row.Origin.PairNames = map[string][]string{}
			}
			row.Origin.PairNames[d.Path] = append(row.Origin.PairNames[d.Path], names(d)...)
		}
	}
}

// namesBeside reads the name of a pair from a resource's properties, given the path of its value.
func namesBeside(properties, valuePath string) (names []string) {
	at := json.RawMessage(properties)
	for step := range strings.SplitSeq(strings.TrimPrefix(path.Dir(valuePath), "/"), "/") {
		var items []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(at, &items) == nil && 0 <= i && i < len(items) {
			at = items[i]
		} else {
			at = membersOf(at)[step]
		}
	}
	for member, raw := range membersOf(at) {
		var name string
		if template.NamesPair(member) && json.Unmarshal(raw, &name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// membersOf is empty for anything but an object.
func membersOf(raw json.RawMessage) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(raw, &members)
	return members
}
