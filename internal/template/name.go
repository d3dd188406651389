package template

import (
	"regexp"
	"strings"
)

// maxName is far above any name or ARN, and stops expressions that multiply their text.
const maxName = 1 << 14

// A Name is text that may be known only in part. The zero value could be any text.
type Name struct {
	exact bool
	text  string // if it is not exact, a regular expression of all that it could be, or empty
	// optional is true if it may be AWS::NoValue instead.
	optional bool
}

// unresolved matches what stands in for other text: a dynamic reference, a hidden value, or GetTemplate's question marks.
var unresolved = regexp.MustCompile(`\{\{resolve:.*?\}\}|\*{4,}|\?+`)

// Literal is text as AWS shows it.
func Literal(text string) Name {
	if !strings.ContainsAny(text, "{*?") {
		return exactly(text)
	}
	var parts []Name
	for _, part := range unresolved.Split(text, -1) {
		parts = append(parts, exactly(part))
	}
	return join(Name{}, parts)
}

func exactly(text string) Name { return Name{exact: true, text: text} }

// Is reports whether the name is known to be text. As in IAM, letter case does not count.
func (n Name) Is(text string) bool { return n.exact && strings.EqualFold(n.text, text) }

// MayBe reports whether the name is text, or could turn out to be.
func (n Name) MayBe(text string) bool {
	if n.exact || n.text == "" {
		return !n.exact || n.Is(text)
	}
	pattern, err := regexp.Compile("(?is)^" + n.text + "$")
	return err != nil || pattern.MatchString(text)
}

func (n Name) pattern() string {
	switch {
	case n.exact:
		return regexp.QuoteMeta(n.text)
	case n.text == "":
		return ".*"
	}
	return n.text
}

func either(a, b Name) Name {
	if a == b {
		return a
	}
	n := Name{optional: a.optional || b.optional}
	if len(a.text)+len(b.text) <= maxName {
		n.text = "(?:" + a.pattern() + "|" + b.pattern() + ")"
	}
	return n
}

func join(separator Name, parts []Name) Name {
	exact := separator.exact || len(parts) < 2
	for _, part := range parts {
		exact = exact && part.exact
	}
	spell := Name.pattern
	if exact {
		spell = func(n Name) string { return n.text }
	}
	var text strings.Builder
	for i, part := range parts {
		if i > 0 {
			text.WriteString(spell(separator))
		}
		if text.WriteString(spell(part)); text.Len() > maxName {
			return Name{}
		}
	}
	return Name{exact: exact, text: text.String()}
}
