package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// reservedPrefix starts the tag keys that no user can set.
const reservedPrefix = "aws:"

// addsOnlyAWSTags is true if the actual tags are the expected ones, in their
// order, plus at least one that AWS added. Tags come as a list or as a map.
func (d difference) addsOnlyAWSTags(at position, expected, actual value) bool {
	if !at.inTags() || d.change != added && d.change != notEqual {
		return false
	}
	inside := strings.TrimPrefix(d.path, at.path)
	if inside != "" {
		step, field, _ := strings.Cut(inside[1:], "/")
		key := step
		switch {
		case isDigits(step) && field == "":
			key = actual.tagKey()
		case isDigits(step) && field == "Key":
			key = actual.text
		}
		return d.addsValue() && strings.HasPrefix(key, reservedPrefix)
	}

	rest := withoutAddedAWSTags(expected, actual)
	left := len(rest.items) + len(rest.members)
	if left == len(actual.items)+len(actual.members) {
		return false
	}
	if expected.shape == shapeNull {
		return left == 0
	}
	var n normalizer
	return n.form(at, expected) == n.form(at, rest)
}

// AddsTag reports whether a finding is a tag that the template lacks.
func AddsTag(f *report.Finding) bool {
	return f.DifferenceType == added && locate(f.ResourceType, f.Path).inTags()
}

// addsValue is true if the template has nothing at the path.
func (d difference) addsValue() bool {
	return d.change == added && (d.expected == absent || d.expected == "")
}

func (v value) tagKey() string { return v.members["Key"].text }

func withoutAddedAWSTags(expected, actual value) value {
	known := map[string]bool{}
	for _, tag := range expected.items {
		known[tag.tagKey()] = true
	}
	for key := range expected.members {
		known[key] = true
	}
	byAWS := func(key string) bool { return strings.HasPrefix(key, reservedPrefix) && !known[key] }

	actual.items = slices.DeleteFunc(slices.Clone(actual.items), func(tag value) bool { return byAWS(tag.tagKey()) })
	actual.members = maps.Clone(actual.members)
	maps.DeleteFunc(actual.members, func(key string, _ value) bool { return byAWS(key) })
	return actual
}
