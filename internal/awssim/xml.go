package awssim

import (
	"bytes"
	"encoding/xml"
	"maps"
	"slices"
	"strconv"
	"time"
)

// xmlWriter appends elements to a buffer, at a fraction of encoding/xml's cost.
type xmlWriter struct{ b []byte }

func (x *xmlWriter) open(name string) { x.b = append(append(append(x.b, '<'), name...), '>') }

func (x *xmlWriter) close(name string) { x.b = append(append(append(x.b, "</"...), name...), '>') }

// text writes an element, unless the value is empty.
func (x *xmlWriter) text(name, value string) {
	if value != "" {
		x.always(name, value)
	}
}

func (x *xmlWriter) always(name, value string) {
	x.open(name)
	if plain(value) {
		x.b = append(x.b, value...)
	} else {
		buf := bytes.NewBuffer(x.b)
		_ = xml.EscapeText(buf, []byte(value)) // a bytes.Buffer does not fail
		x.b = buf.Bytes()
	}
	x.close(name)
}

func plain(s string) bool {
	for i := range len(s) {
		if b := s[i]; b < ' ' || b > '~' || b == '<' || b == '>' || b == '&' {
			return false
		}
	}
	return true
}

func (x *xmlWriter) int(name string, n int) { x.text(name, strconv.Itoa(n)) }

func (x *xmlWriter) bool(name string, b bool) { x.text(name, strconv.FormatBool(b)) }

func (x *xmlWriter) time(name string, t time.Time) {
	x.open(name)
	x.b = t.UTC().Truncate(time.Millisecond).AppendFormat(x.b, time.RFC3339Nano)
	x.close(name)
}

func (x *xmlWriter) strings(name string, values []string) {
	x.open(name)
	for _, v := range values {
		x.text("member", v)
	}
	x.close(name)
}

// pairs writes a map as a list of members with a key and a value.
func (x *xmlWriter) pairs(name, prefix string, m map[string]string) {
	x.open(name)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		x.open("member")
		x.text(prefix+"Key", key)
		x.always(prefix+"Value", m[key])
		x.close("member")
	}
	x.close(name)
}
