// Package redact takes secrets out of text before it reaches a file or a log.
//
// A secret is recognized by where it is (place.go, name.go) or by its format (pattern.go, random.go). Only the secret
// is replaced. All other bytes are kept, because equivalence is later judged on the exact text.
package redact

import (
	"encoding/json"
	"regexp"
	"strings"
)

// Placeholder stands in for a secret. It is the same for every secret, so that it
// gives away neither length nor content.
const Placeholder = "[REDACTED]"

const (
	maxPasses  = 4 // text that still changes after these is hidden whole
	maxNesting = 8 // levels of JSON inside JSON strings; deeper ones are hidden whole
)

// A Property gives a value's location in a resource, and what is known about where the value came from.
type Property struct {
	ResourceType, Path string
	// PairNames is set if the value is part of a name-value pair. It lists the names that the pair
	// may have, such as a tag's key.
	PairNames []string
	// NoEcho lists the resource's paths that are filled from NoEcho parameters, without positions in lists.
	NoEcho []string
}

// Difference hides the secrets in both sides of a property difference. redacted is true if
// either side then contains a Mark.
func Difference(p Property, expected, actual string) (e, a string, redacted bool) {
	at, resourceType := ruleFor(p), p.ResourceType
	referring := map[string]bool{}
	e = cleaner{resourceType: resourceType, referring: referring}.cleanUntilStable(expected, at)

	// Where the template refers to a secret, the live side may hold the secret itself.
	if refersToSecret(expected) && (len(referring) == 0 || !isDocument(expected)) {
		at.noEcho = []string{""}
	}
	a = cleaner{resourceType: resourceType, resolved: referring}.cleanUntilStable(actual, at)
	return e, a, strings.Contains(e, Placeholder) || strings.Contains(a, Placeholder)
}

// Text hides whatever looks like a secret in a message or a log line.
func Text(s string) string {
	return cleaner{}.cleanUntilStable(s, rule{})
}

// ID is like Text, for an id that AWS generated. It does not hide text merely because it looks random.
func ID(s string) string {
	return cleaner{}.cleanUntilStable(s, rule{kind: idKind})
}

// Tag returns a tag's value, hidden if its key or its format suggests a secret.
func Tag(key, value string) string {
	return cleaner{}.cleanUntilStable(value, rule{kind: kindOf(key)}.pairedWith(key))
}

// A cleaner redacts the values of one resource.
type cleaner struct {
	resourceType string
	// referring collects the members that the expected value fills from a secret store or a masked parameter. That set is
	// then passed as resolved when the actual value is cleaned, so that the same members are hidden there.
	referring, resolved map[string]bool
	nesting             int
}

// cleanUntilStable repeats clean until nothing changes, because hiding one secret can change how the text around it is
// matched. That makes every exported function idempotent.
func (c cleaner) cleanUntilStable(s string, at rule) string {
	for range maxPasses {
		next := c.clean(s, at)
		if next == s {
			return s
		}
		s = next
	}
	return Placeholder
}

func (c cleaner) clean(s string, at rule) string {
	if s == "" || s == "null" || s == Placeholder || isReference(s) {
		return s
	}
	if c.nesting > maxNesting {
		return Placeholder
	}
	if at.value != hideWhole && isDocument(s) {
		return c.cleanJSON(s, at)
	}
	if len(at.noEcho) > 0 && !at.hides(s) && !isHarmlessWord(s) {
		if !cutDocument.MatchString(s) {
			return Placeholder
		}
		s = c.cleanJSON(s, at) // keep the names of the members, which decide the finding's severity
	}
	if at.hides(s) || at.kind == keyKind && looksLikeKey(s) {
		return Placeholder
	}
	if at.shape == nameAndVersion && qualifiedName.MatchString(s) {
		return s
	}
	// JSON that was cut short, or that is quoted in a message.
	if strings.Contains(s, `"`) {
		s = c.cleanJSON(s, at)
	}
	if s = hideByPattern(s); at.kind != idKind {
		s = hideRandom(s)
	}
	if at.value == showHost {
		return hostOnly(s)
	}
	return s
}

// isDocument reports whether s is one whole JSON object or array.
func isDocument(s string) bool {
	s = strings.TrimLeft(s, " \t\r\n")
	return s != "" && (s[0] == '{' || s[0] == '[') && json.Valid([]byte(s))
}

// cutDocument matches the start of JSON.
var cutDocument = regexp.MustCompile(`^\s*(?:\[\s*)*\{\s*"[^"]*"\s*:`)

// masked is how AWS shows the value of a NoEcho parameter.
const masked = "****"

const referencePrefix = "{{resolve:"

// isReference reports whether s is a dynamic reference and nothing else.
func isReference(s string) bool {
	inner, ok := strings.CutPrefix(s, referencePrefix)
	if !ok {
		return false
	}
	inner, ok = strings.CutSuffix(inner, "}}")
	return ok && !strings.Contains(inner, "}}") && !strings.ContainsAny(inner, " \n\"")
}

func refersToSecret(s string) bool {
	return strings.Contains(s, masked) ||
		strings.Contains(s, referencePrefix+"secretsmanager:") || strings.Contains(s, referencePrefix+"ssm-secure:")
}
