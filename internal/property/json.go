package property

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
)

// Parse reads JSON. Anything else becomes a text, and an empty string becomes an absent value.
func Parse(s string) (v Value) {
	if s != "" && json.Unmarshal([]byte(s), &v) != nil {
		return Text(s)
	}
	return v
}

// Document parses v if it is JSON text. Use it for a property that a template may give as an object or as JSON text.
func (v Value) Document() Value {
	switch v.kind {
	case text:
		return Parse(v.text).inherit(v)
	case unknown:
		// A pattern with "(?" may come from Either, whose text "a or b" has no placeholder, so it stays unknown.
		parsed, ok := Parse(v.text).withPlaceholders(v.secret)
		if ok && parsed.kind == object && !strings.Contains(v.pattern, "(?") {
			v.secret = v.secret && !FromCloudFormation(v.text).secret // otherwise only the placeholders are secret
			return parsed.inherit(v)
		}
		return Unknown(v.text).inherit(v)
	}
	return v
}

// withPlaceholders marks each text that contains a placeholder as unknown. ok is false if a member's name contains one.
func (v Value) withPlaceholders(secret bool) (_ Value, ok bool) {
	ok = true
	visit := func(inner Value) Value {
		inner, fine := inner.withPlaceholders(secret)
		ok = ok && fine
		return inner
	}
	switch {
	case v.kind == list:
		v = v.Each(visit)
	case v.kind == object:
		v = v.EachMember(func(name string, member Value) (string, Value) {
			ok = ok && !placeholder.MatchString(name)
			return name, visit(member)
		})
	// A text that is only a placeholder may have any shape: its value could close the quotes and add more items.
	case v.text != "" && placeholder.FindString(v.text) == v.text:
		v = Value{kind: unknown, text: v.text, secret: secret}
	case placeholder.MatchString(v.text):
		v = Value{kind: unknown, text: v.text, pattern: patternAround(placeholder, v.text), secret: secret}
	}
	return v, ok
}

// Of converts a part of a reply from the SDK, whose fields mostly have the names that templates use.
func Of[T any](reply T) (v Value) {
	encoded, _ := json.Marshal(reply) // the SDK's types are plain data
	_ = json.Unmarshal(encoded, &v)
	return v
}

// UnmarshalJSON reads JSON, and treats null as an absent value.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	switch data = bytes.TrimSpace(data); data[0] {
	case 'n':
	case '{':
		var members Members
		err = json.Unmarshal(data, &members)
		*v = Object(members)
	case '[':
		var items []Value
		err = json.Unmarshal(data, &items)
		*v = List(items...)
	case '"':
		v.kind, err = text, json.Unmarshal(data, &v.text)
	default:
		*v = Text(string(data))
	}
	return err
}

// String returns the canonical form of v: a text without quotes, and anything else as JSON. Stored
// digests are made from it.
func (v Value) String() string {
	if items := v.items; len(items) == 1 {
		return items[0].String()
	}
	if v.kind == text || v.kind == unknown {
		return v.text
	}
	return v.JSON()
}

// JSON is like String, but puts a text in quotes.
func (v Value) JSON() string {
	switch v.kind {
	case absent:
		return "null"
	case list:
		items := make([]string, len(v.items))
		for i, item := range v.items {
			items[i] = item.JSON()
		}
		if items = order.Distinct(items); len(items) == 1 {
			return items[0]
		}
		return "[" + strings.Join(items, ",") + "]"
	case object:
		members := slices.Sorted(maps.Keys(v.members))
		for i, name := range members {
			members[i] = quote(name) + ":" + v.members[name].JSON()
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return quote(v.text)
}

func quote(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // any string can be encoded
	return strings.TrimSuffix(quoted.String(), "\n")
}

// Edit changes what is at a path, whose steps are members' names and positions in lists.
func (v Value) Edit(path []string, change func(Value) Value) Value {
	if len(path) == 0 {
		return change(v)
	}
	at, err := strconv.Atoi(path[0])
	if err != nil || at < 0 {
		return v.With(path[0], v.members[path[0]].Edit(path[1:], change))
	}
	items := append(v.Items(), Value{})
	at = min(at, len(items)-1)
	items[at] = items[at].Edit(path[1:], change)
	return List(items...)
}
