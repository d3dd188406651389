// Package yaml reads decisions from YAML. It reads nodes rather than values,
// so that 012345670123 and 1e3 stay as they were typed.
package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/input"
)

const (
	maxBytes     = 4 << 20
	maxDepth     = 16
	maxValues    = 500_000 // with aliases expanded
	maxDecisions = 10_000
)

// reader notes faults by line. Only its methods list and decision depend on the kind of file.
type reader struct{ *input.File }

// Read adds the decisions and faults in text to f. An error is a fault of the whole file.
func Read(f *input.File, text string) error {
	r := reader{f}
	if len(text) > maxBytes {
		return fmt.Errorf("larger than the limit of %d MiB for YAML", maxBytes>>20)
	}
	// Text pasted from a web page is often indented with non-breaking spaces.
	in := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "\u00a0", " ")))
	var items []*yaml.Node
	left, empty := remaining{values: maxValues, bytes: input.MaxFileBytes}, true
	for {
		var doc yaml.Node
		if err := in.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxFault(err)
		}
		if err := left.expand(&doc, 0); err != nil {
			return err
		}
		if root := doc.Content[0]; !isNull(root) {
			items, empty = append(items, r.list(root)...), false
		}
	}
	switch {
	case empty:
		return errors.New(`the file is empty: write "decisions: []" if there are none`)
	case len(items) > maxDecisions:
		return fmt.Errorf("more than the limit of %d decisions", maxDecisions)
	}
	for _, item := range items {
		r.decision(item)
	}
	return nil
}

func syntaxFault(err error) error {
	text := input.Tidy(strings.TrimPrefix(err.Error(), "yaml: "))
	switch {
	case strings.Contains(text, "alphabetic or numeric"), strings.Contains(text, "unknown anchor"):
		text += " (put quotes around a glob that starts with *)"
	case strings.Contains(text, "cannot start any token"), strings.Contains(text, "tab character"):
		text += " (indent with spaces, and quote text that starts with @, % or `)"
	case strings.Contains(text, "mapping values are not allowed"):
		text += " (check the indentation, and quote text that holds a colon)"
	}
	return fmt.Errorf("not valid YAML: %.300s", text)
}

// remaining is how much more a file may expand to.
type remaining struct{ values, bytes int }

// expand puts its target in the place of each alias, within the limits. An
// alias that holds itself runs into the limit on depth.
func (a *remaining) expand(n *yaml.Node, depth int) error {
	a.values, a.bytes = a.values-1, a.bytes-len(n.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", n.Line, maxDepth)
	case a.values < 0 || a.bytes < 0:
		return fmt.Errorf("more than the limit of %d values or %d MiB, once aliases are expanded", maxValues, input.MaxFileBytes>>20)
	}
	for i, child := range n.Content {
		n.Content[i] = cmp.Or(child.Alias, child)
		if err := a.expand(n.Content[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) list(root *yaml.Node) []*yaml.Node {
	list := root
	if root.Kind != yaml.SequenceNode {
		faults := len(r.Faults)
		if list = r.mapping(root, "the file", []string{"decisions"})["decisions"]; list == nil {
			if len(r.Faults) == faults {
				r.faultAt(root, `there is no "decisions" key`)
			}
			return nil
		}
	}
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		r.faultAt(list, `decisions must be a list: start each one with "- "`)
		return nil
	}
	return list.Content
}

func (r reader) decision(n *yaml.Node) {
	fields := r.mapping(n, "a decision", append([]string{"match"}, input.AnswerKeys...))
	if fields == nil {
		return
	}
	d := decision.Decision{Source: decision.Source{File: r.Name(), Line: n.Line}}
	d.Match = r.match(n, fields["match"])
	for i, field := range input.AnswerFields(&d.Answer) {
		if value := fields[input.AnswerKeys[i]]; value != nil && !isNull(value) {
			*field = input.Tidy(r.scalar(value, input.AnswerKeys[i]))
		}
	}
	d.Decision = strings.ToLower(d.Decision)
	for _, f := range input.CheckAnswer(d.Answer, decision.Accept, decision.Promote, decision.Revert) {
		r.faultAt(n, "%s", f)
	}
	if d.Expires != "" {
		var err error
		if d.Expires, err = input.ParseDate(d.Expires, nil); err != nil {
			r.faultAt(fields["expires"], "%v", err)
		}
	}
	r.Decisions = append(r.Decisions, d)
}

// keyBreaks gives a key its usual spelling.
var keyBreaks = strings.NewReplacer("-", "_", " ", "_")

// mapping gives the values of n by key, and fills in the rest from its merge keys.
// It is nil if n is no mapping.
func (r reader) mapping(n *yaml.Node, what string, keys []string) map[string]*yaml.Node {
	if n.Kind != yaml.MappingNode {
		r.faultAt(n, "%s must be a mapping with the keys: %s", what, strings.Join(keys, ", "))
		return nil
	}
	fields := map[string]*yaml.Node{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		name, value := pair[0], pair[1]
		switch key := keyBreaks.Replace(strings.ToLower(input.Tidy(name.Value))); {
		case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name.Tag == "!!merge":
			merged = append(merged, value)
		case !slices.Contains(keys, key):
			r.faultAt(name, "%s", input.Unknown("key", name.Value, keys))
		case fields[key] != nil:
			r.faultAt(name, "the key %q is given twice", key)
		default:
			fields[key] = value
		}
	}
	for _, base := range merged {
		for key, value := range r.mapping(base, what, keys) {
			if fields[key] == nil {
				fields[key] = value
			}
		}
	}
	return fields
}

func (r reader) scalar(n *yaml.Node, key string) string {
	if n.Kind != yaml.ScalarNode {
		r.faultAt(n, "%s must be a single value: put quotes around text that starts with [ or {", key)
	} else if strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		r.faultAt(n, "%s starts with the YAML tag %s: put quotes around the text", key, input.Quote(n.Tag))
	}
	return n.Value
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" && n.Kind == yaml.ScalarNode }

func (r reader) faultAt(n *yaml.Node, format string, args ...any) {
	r.Fault(fmt.Sprintf("line %d", n.Line), fmt.Sprintf(format, args...))
}
