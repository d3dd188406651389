// Package yaml reads decisions and the policy from YAML. It reads nodes rather
// than values, so that 012345670123 and 1e3 stay as they were typed.
package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftaudit/driftaudit/internal/decision/input"
)

const (
	maxBytes   = 4 << 20
	maxDepth   = 16
	maxValues  = 500_000 // with aliases expanded
	maxEntries = 10_000  // decisions, or rules
)

// reader notes faults by line.
type reader struct{ *input.File }

// documents gives the root of each document that is not empty, with aliases expanded.
func documents(text string) (roots []*yaml.Node, err error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for YAML", maxBytes>>20)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "```") {
		return nil, errors.New("it is wrapped in Markdown: remove the lines that start with ```")
	}
	// Text pasted from a web page is often indented with non-breaking spaces.
	in := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "\u00a0", " ")))
	left := remaining{values: maxValues, bytes: input.MaxFileBytes}
	for {
		var doc yaml.Node
		if err := in.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxFault(err)
		}
		if err := left.expand(&doc, 0); err != nil {
			return nil, err
		}
		if root := doc.Content[0]; !isNull(root) {
			roots = append(roots, root)
		}
	}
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

// items gives the entries of a list. A key with nothing after it has none.
func (r reader) items(n *yaml.Node, key string) []*yaml.Node {
	if isAbsent(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.faultAt(n, `%s must be a list: start each entry with "- "`, key)
		return nil
	}
	return n.Content
}

var keyBreaks = strings.NewReplacer("-", "_", " ", "_")

// keyOf gives a key its usual spelling.
func keyOf(name *yaml.Node) string { return keyBreaks.Replace(strings.ToLower(input.Tidy(name.Value))) }

// hasKey reports whether n is a mapping with one of the keys.
func hasKey(n *yaml.Node, keys ...string) bool {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if slices.Contains(keys, keyOf(n.Content[i])) {
			return true
		}
	}
	return false
}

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
		switch key := keyOf(name); {
		case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name.Tag == "!!merge":
			merged = append(merged, value)
		case strings.Contains(key, ":"):
			r.faultAt(name, "%s needs a space after the colon", input.Quote(name.Value))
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

func isAbsent(n *yaml.Node) bool { return n == nil || isNull(n) }

func (r reader) faultAt(n *yaml.Node, format string, args ...any) {
	r.Fault(fmt.Sprintf("line %d", n.Line), fmt.Sprintf(format, args...))
}
