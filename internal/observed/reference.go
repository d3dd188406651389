package observed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/driftaudit/driftaudit/internal/text/digest"
)

// SeenValue is a redacted live value that cannot be worked out from the template.
type SeenValue struct {
	Path string `json:"path"`
	// Source is a digest of whatever supplies the value, such as a function's Code in one stack.
	Source      string `json:"source,omitempty"`
	Value       string `json:"value"` // with its own account and Region masked
	Redacted    bool   `json:"redacted,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

// NoValue is the Value of a sighting when an optional item is absent.
const NoValue = "none"

// Digest returns a checksum that changes when the value does, even if the value is redacted.
func (s SeenValue) Digest() string { return digest.Value(s.Fingerprint, s.Value) }

// Reference is the sighting that later audits compare their own with.
type Reference struct {
	Resource string `json:"resource"` // the logical ids that lead to it from the root stack
	Check    string `json:"check"`
	SeenValue
	// FirstSeen is the position in the history at which the value was taken on trust. It is zero if someone accepted it.
	FirstSeen int64 `json:"first_seen,omitempty"`
}

// References holds one root stack's references. It is JSON text, so that stacks with equal
// references can share one copy in memory.
type References string

// ReferencesOf sorts and encodes a list, so that equal lists give the same text.
func ReferencesOf(all []Reference) References {
	if len(all) == 0 {
		return ""
	}
	slices.SortFunc(all, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Path, b.Path))
	})
	text, _ := json.Marshal(all) // cannot fail: there are only strings, numbers and booleans
	return References(text)
}

// All undoes ReferencesOf.
func (r References) All() (all []Reference) {
	if r != "" {
		_ = json.Unmarshal([]byte(r), &all) // ReferencesOf wrote it
	}
	return all
}

// FindReference returns the position of the reference to compare a sighting with, or -1. Audits that overlap a
// deployment can leave one for each source of a value, so one with the sighting's source is preferred.
func FindReference(all []Reference, sighting Reference) int {
	samePath := func(r Reference) bool {
		return r.Resource == sighting.Resource && r.Check == sighting.Check && r.Path == sighting.Path
	}
	if at := slices.IndexFunc(all, func(r Reference) bool { return samePath(r) && r.Source == sighting.Source }); at >= 0 {
		return at
	}
	return slices.IndexFunc(all, samePath)
}

// MarshalJSON writes the list itself, and not a string.
func (r References) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(r, "[]")), nil }

// UnmarshalJSON undoes MarshalJSON.
func (r *References) UnmarshalJSON(data []byte) error {
	var all []Reference
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&all)
	*r = ReferencesOf(all)
	return err
}
