package redact

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const quotedMark = `"` + Placeholder + `"`

// An edit replaces s[start:end].
type edit struct {
	start, end int
	text       string
}

// apply makes the edits. One that lies inside another is dropped.
func apply(s string, edits []edit) string {
	if len(edits) == 0 {
		return s
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(s[done:e.start])
			out.WriteString(e.text)
			done = e.end
		}
	}
	out.WriteString(s[done:])
	return out.String()
}

// A scanner edits JSON in place. A decoder would not do: it stops at text that
// was cut short, and encoding again changes spacing, order and numbers.
type scanner struct {
	cleaner
	text  string
	stack []container
	edits []edit
}

// A container is an object or array that the scanner is inside.
type container struct {
	at         rule
	start      int
	object     bool
	key        string // of the member being read, or of the list, in lower case
	next       rule   // of the value that comes next
	expectsKey bool

	// In a pair such as {"Value": "x", "Name": "password"}, the name may come after the value. So the edits that would
	// hide the value are saved in values until the object ends.
	labelled, secret bool
	label            string
	values           []edit
}

func (c cleaner) cleanJSON(s string, at rule) string {
	c.nesting++
	sc := scanner{cleaner: c, text: s}
	for i := 0; i < len(s); {
		switch ch := s[i]; {
		case ch == '{' && !strings.HasPrefix(s[i:], referencePrefix), ch == '[' && !strings.HasPrefix(s[i:], Placeholder):
			sc.enter(i, at)
		case len(sc.stack) == 0, ch == ':', ch <= ' ':
		case ch == '}', ch == ']':
			sc.leave(i+1, true)
		case ch == ',':
			sc.top().expectsKey = sc.top().object
		default:
			i = sc.token(i)
			continue
		}
		i++
	}
	for len(sc.stack) > 0 {
		sc.leave(len(s), false)
	}
	return apply(s, sc.edits)
}

func (sc *scanner) top() *container { return &sc.stack[len(sc.stack)-1] }

func (sc *scanner) enter(start int, at rule) {
	object, key := sc.text[start] == '{', ""
	if len(sc.stack) > 0 {
		at, key = sc.top().next, sc.top().key
	}
	c := container{at: at, start: start, object: object, expectsKey: object, next: at}
	if !object {
		c.next, c.key = at.item(), key
	}
	sc.stack = append(sc.stack, c)
}

func (sc *scanner) leave(end int, closed bool) {
	c := *sc.top()
	sc.stack = sc.stack[:len(sc.stack)-1]
	switch {
	case c.at.value == hideWhole && !isHarmlessWord(sc.text[c.start:end]):
		sc.edits = append(sc.edits, edit{c.start, end, quotedMark})
	case c.secret, c.object && !closed && !c.labelled:
		sc.edits = append(sc.edits, c.values...)
	case !c.object && len(sc.stack) > 0 && pairValues[c.key]:
		sc.top().values = append(sc.top().values, c.values...)
	}
}

// token reads the string, number or word at start, and returns its end.
func (sc *scanner) token(start int) int {
	text, end := readToken(sc.text, start)
	c := sc.top()
	at := c.next
	if c.expectsKey {
		at = rule{}
		c.expectsKey, c.key, c.next = false, strings.ToLower(text), c.at.member(sc.resourceType, text)
		if sc.resolved[c.key] {
			c.next = rule{value: max(hideValues, c.next.value)}
		} else if c.labelled && c.next.value == showAll && pairValues[c.key] {
			c.next.kind = kindOf(c.label)
			c.next = c.next.pairedWith(c.label)
		}
	} else {
		sc.noteValue(text, start, end)
	}
	// An unquoted word that no rule hides is a number or prose. Prose is scanned later, as a whole.
	if sc.text[start] == '"' || at.value != showAll || len(at.noEcho) > 0 {
		if cleaned := sc.clean(text, at); cleaned != text {
			cleaned = quote(cleaned)
			if sc.text[start] == '"' && closingQuote(sc.text, start+1) == len(sc.text) {
				cleaned = strings.TrimSuffix(cleaned, `"`) // do not close a string that was cut short
			}
			sc.edits = append(sc.edits, edit{start, end, cleaned})
		}
	}
	return end
}

// noteValue records what a value implies for other values. For example, the Name of a pair
// decides whether its Value is secret.
func (sc *scanner) noteValue(text string, start, end int) {
	c := sc.top()
	if sc.referring != nil && c.key != "" && refersToSecret(text) {
		sc.referring[c.key] = true
	}
	switch {
	case c.object && pairNames[c.key] && end < len(sc.text): // a name that was cut short is not trusted
		c.labelled, c.secret, c.label = true, c.secret || secretName(text), text
	case pairValues[c.key] && text != "" && !isReference(text) && rule{value: showARN}.hides(text):
		c.values = append(c.values, edit{start, end, quotedMark})
	}
}

// readToken returns the decoded text of the token at start, and its end.
func readToken(s string, start int) (text string, end int) {
	if strings.HasPrefix(s[start:], Placeholder) {
		return Placeholder, start + len(Placeholder)
	}
	if s[start] != '"' {
		end = start + 1
		for end < len(s) && s[end] > ' ' && !strings.ContainsRune(`,:]}"`, rune(s[end])) {
			end++
		}
		return s[start:end], end
	}
	end = closingQuote(s, start+1)
	return unescape(s[start+1 : end]), min(end+1, len(s))
}

func closingQuote(s string, i int) int {
	for ; i < len(s) && s[i] != '"'; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	return min(i, len(s))
}

// unescape decodes a JSON string's content, which may stop in mid-escape.
func unescape(raw string) string {
	last := strings.LastIndexByte(raw, '\\')
	if last < 0 {
		return raw
	}
	var text string
	if json.Unmarshal([]byte(`"`+raw+`"`), &text) == nil {
		return text
	}
	if len(raw)-last < len(`\u0000`) && json.Unmarshal([]byte(`"`+raw[:last]+`"`), &text) == nil {
		return text
	}
	return raw
}

func quote(s string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if enc.Encode(s) != nil {
		return quotedMark
	}
	return strings.TrimSuffix(out.String(), "\n")
}
