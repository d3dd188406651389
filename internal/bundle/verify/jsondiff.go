package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
)

// difference is a place where two JSON documents differ. A nil side has nothing there.
type difference struct {
	path            string // such as findings[F-1].state
	name            string // the same without what identifies records: findings[].state
	stored, derived json.RawMessage
}

// against words the difference, naming what gives the derived side.
func (d difference) against(source string) string {
	return fmt.Sprintf("%s: %s is %s, but %s give %s", bundle.ReportJSON, d.path[1:], brief(d.stored), source, brief(d.derived))
}

// explainJSON names where a stored report.json departs from the derived one. It is never empty.
func explainJSON(stored, derived []byte) (lines []string) {
	if !json.Valid(stored) {
		return []string{bundle.ReportJSON + " is not valid JSON"}
	}
	for _, d := range diffJSON(nil, difference{stored: stored, derived: derived}) {
		at := len(lines)
		if d.name == ".summary.verdict" { // it matters most, and a long list is cut
			at = 0
		}
		lines = slices.Insert(lines, at, d.against("the observations"))
	}
	if lines == nil {
		return []string{bundle.ReportJSON + " has the right values, but its layout or order was changed"}
	}
	return lines
}

// diffJSON appends the innermost differences within d.
func diffJSON(found []difference, d difference) []difference {
	if bytes.Equal(d.stored, d.derived) {
		return found
	}
	a, aOK := members(d.stored)
	b, bOK := members(d.derived)
	if !aOK || !bOK {
		return append(found, d)
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		name := key
		if key[0] == '[' {
			name = "[]"
		}
		found = diffJSON(found, difference{d.path + key, d.name + name, a[key], b[key]})
	}
	return found
}

// members splits an object or a list. Records go by what identifies them, so
// that one which was removed does not make all that follow differ.
func members(value json.RawMessage) (map[string]json.RawMessage, bool) {
	parts := map[string]json.RawMessage{}
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil && object != nil {
		for name, member := range object {
			parts["."+name] = member
		}
		return parts, true
	}
	var list []json.RawMessage
	if json.Unmarshal(value, &list) != nil || list == nil {
		return nil, false
	}
	seen := map[string]int{}
	for _, element := range list {
		var record struct {
			ID       string `json:"id"`
			StackSet string `json:"stack_set"`
			Account  string `json:"account"`
			Region   string `json:"region"`
			Source   string `json:"source"`
		}
		_ = json.Unmarshal(element, &record) // what is no record goes by its position
		name := cmp.Or(record.ID, record.Source, strings.TrimSpace(record.StackSet+" "+record.Account+" "+record.Region))
		if seen[name]++; name == "" || seen[name] > 1 {
			name = strings.TrimSpace(fmt.Sprint(name, " ", seen[name]-1))
		}
		parts["["+name+"]"] = element
	}
	return parts, true
}

func brief(value json.RawMessage) string {
	const longest = 60
	switch {
	case value == nil:
		return "nothing"
	case len(value) > longest:
		return strings.ToValidUTF8(string(value[:longest]), "") + "…"
	}
	return string(value)
}
