package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// edition describes the files that a release writes, so that verify can tell
// what an earlier release wrote differently from what someone changed.
type edition struct {
	// number rises when the same report is written with other bytes, in any format.
	number int
	// added gives the edition that brought each name into report.json after
	// the first, by its path: "findings[].risk": 2.
	added map[string]int
}

var current = edition{number: 1}

// sameAsWritten reports whether stored is what edition written made of the
// derived report: every value in the same order, but for the names added since.
func (e edition) sameAsWritten(written int, stored, derived []byte) bool {
	old, fresh := json.NewDecoder(bytes.NewReader(stored)), json.NewDecoder(bytes.NewReader(derived))
	old.UseNumber()
	fresh.UseNumber()
	if !sameValue(old, fresh, "", func(path string) bool { return e.added[path] > written }) {
		return false
	}
	_, err := old.Token()
	return errors.Is(err, io.EOF)
}

// sameValue reads one value from both streams. Maps would hide a name that was given twice.
func sameValue(old, fresh *json.Decoder, path string, later func(string) bool) bool {
	token, err := fresh.Token()
	if err != nil || !nextIs(old, token) {
		return false
	}
	if _, nests := token.(json.Delim); !nests {
		return true
	}
	for fresh.More() {
		same := sameMember
		if token == json.Delim('[') {
			same = sameElement
		}
		if !same(old, fresh, path, later) {
			return false
		}
	}
	token, err = fresh.Token()
	return err == nil && nextIs(old, token)
}

func sameElement(old, fresh *json.Decoder, path string, later func(string) bool) bool {
	return sameValue(old, fresh, path+"[]", later)
}

func sameMember(old, fresh *json.Decoder, path string, later func(string) bool) bool {
	token, err := fresh.Token()
	name, _ := token.(string)
	if path != "" {
		name = path + "." + name
	}
	if later(name) {
		return fresh.Decode(new(json.RawMessage)) == nil
	}
	return err == nil && nextIs(old, token) && sameValue(old, fresh, name, later)
}

func nextIs(d *json.Decoder, want json.Token) bool {
	token, err := d.Token()
	return err == nil && token == want
}
