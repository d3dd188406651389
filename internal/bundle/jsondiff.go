package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxDifferences = 25

// jsonDifferences names where a stored report.json departs from the derived one. It is never empty.
func jsonDifferences(stored, derived []byte) []string {
	if !json.Valid(stored) {
		return []string{ReportJSON + " is not valid JSON"}
	}
	var found []string
	compare("", stored, derived, &found)
	// The verdict matters most, and must not be among the places left out.
	if at := slices.IndexFunc(found, func(s string) bool { return strings.HasPrefix(s, ReportJSON+": summary.verdict ") }); at > 0 {
		found = slices.Concat(found[at:at+1], found[:at], found[at+1:])
	}
	switch n := len(found); {
	case n == 0:
		return []string{ReportJSON + " has the right values, but its layout or order was changed"}
	case n > maxDifferences:
		found = append(found[:maxDifferences], fmt.Sprintf("%s differs in %d more places", ReportJSON, n-maxDifferences))
	}
	return found
}

func compare(path string, stored, derived json.RawMessage, found *[]string) {
	if bytes.Equal(stored, derived) {
		return
	}
	a, aOK := members(stored)
	b, bOK := members(derived)
	if !aOK || !bOK {
		*found = append(*found, fmt.Sprintf("%s: %s is %s, but the observations give %s", ReportJSON, strings.TrimPrefix(path, "."), brief(stored), brief(derived)))
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		compare(path+key, a[key], b[key], found)
	}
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
	for n, element := range list {
		var record struct {
			ID       string `json:"id"`
			StackSet string `json:"stack_set"`
			Account  string `json:"account"`
			Region   string `json:"region"`
		}
		_ = json.Unmarshal(element, &record) // what is no record goes by its place
		name := cmp.Or(record.ID, strings.TrimSpace(record.StackSet+" "+record.Account+" "+record.Region))
		if name == "" || parts["["+name+"]"] != nil {
			name = strings.TrimSpace(fmt.Sprint(name, " ", n))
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
