package redact

import (
	"regexp"
	"strings"
)

// longestName bounds the look back from each separator, which keeps the search linear.
const longestName = 80

var (
	authSchemes = setOf("bearer basic token digest apikey")

	// A StackSet's id is its name, which may well end in "secrets", and then this.
	stackSetSuffix = regexp.MustCompile(`^:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	errorWord      = regexp.MustCompile(`^(EOF|EC2|SSO|STS|AccessDenied|[A-Za-z]+Exception)$`)
)

// assignments finds the values in name=value, name: value and "name": "value"
// where the name is a secret's.
func assignments(s string) []edit {
	var edits []edit
	for i := 0; i < len(s); i++ {
		if s[i] != '=' && s[i] != ':' {
			continue
		}
		name := nameBefore(s, i)
		if !secretName(name) || stackSetSuffix.MatchString(s[i:]) {
			continue
		}
		start, end, quoted := valueAfter(s, i)
		value := s[start:end]
		harmless := value == "" || isReference(value) || !named.hides(value)
		if !harmless && !quoted && s[i] == ':' && isProse(value, s[end:]) {
			// A passphrase reads like prose, so it is hidden to the end of its line.
			if harmless = !strings.Contains(strings.ToLower(name), "pass"); !harmless {
				line, _, _ := strings.Cut(s[end:], "\n")
				end += len(line)
			}
		}
		if !harmless {
			edits = append(edits, edit{start, end, Mark})
		}
		i = max(i, end-1)
	}
	return edits
}

// nameBefore returns the name that the separator at s[sep] follows, if any.
func nameBefore(s string, sep int) string {
	floor := max(0, sep-longestName)
	before := strings.TrimRight(s[floor:sep], ` \"'`)
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	// Colons also join the parts of ARNs, actions and references.
	joined := start > 0 && (before[start-1] == ':' || before[start-1] == '/' && !strings.HasPrefix(s[sep:], ": "))
	if s[sep] == ':' && (joined || strings.HasPrefix(s[sep:], "::")) {
		return ""
	}
	if s[sep] == ':' { // of a host, as in token.example.com:sub, only the last part counts
		start += strings.LastIndexByte(before[start:], '.') + 1
	}
	return before[start:]
}

// valueAfter returns the bounds of the value that follows s[sep], without its quotes.
func valueAfter(s string, sep int) (start, end int, quoted bool) {
	rest := strings.TrimLeft(strings.TrimPrefix(s[sep+1:], ">"), " \t")
	start = len(s) - len(rest)
	for _, quote := range []string{`"`, `'`, `\"`} {
		if strings.HasPrefix(rest, quote) {
			start += len(quote)
			return start, closingQuote(s, start, quote), true
		}
	}
	// The members of a JSON value are judged one by one, elsewhere.
	for _, opening := range []string{`{"`, `["`, `[{`, `{}`, `[]`} {
		if strings.HasPrefix(rest, opening) {
			return start, start, false
		}
	}
	stops := " \t\r\n\""
	if s[sep] == '=' {
		stops += separatorAround(s, sep)
	}
	length := strings.IndexAny(rest, stops)
	if length < 0 {
		length = len(rest)
	}
	value := rest[:length]
	if trimmed := strings.TrimRight(value, ",;.)}"); trimmed == Mark || isSwitch(trimmed) {
		value = trimmed
	}
	return start, start + len(value), false
}

// separatorAround says what ends a value besides a space. A password may hold
// & or ;, so each counts only in the kind of text that it separates.
func separatorAround(s string, sep int) string {
	before := s[max(0, sep-longestName):sep]
	if i := strings.LastIndexAny(before, "?&; "); i >= 0 {
		switch before[i] {
		case '?', '&':
			return "&"
		case ';':
			return ";"
		}
	}
	return ""
}

func closingQuote(s string, from int, quote string) int {
	for i := from; i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i
		}
		if s[i] == '\\' {
			i++
		}
	}
	return len(s)
}

// isProse tells "get credentials: failed to refresh" from "password: hunter2".
func isProse(value, rest string) bool {
	if authSchemes[strings.ToLower(value)] {
		return true
	}
	sentenceGoesOn := len(rest) > 1 && rest[0] == ' '
	word := strings.TrimRight(value, ":,")
	return sentenceGoesOn && isWord(word) || errorWord.MatchString(word)
}

func isNameByte(c byte) bool {
	return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c == '-' || c == '.'
}
