package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
)

// Load reads a report that was written as FormatJSON. It ignores names that it
// does not know, and refuses a report with a newer schema_version.
func Load(r io.Reader) (*Report, error) {
	var loaded Report
	err := decodeReport(json.NewDecoder(r), &loaded)
	switch {
	case loaded.SchemaVersion > SchemaVersion:
		return nil, fmt.Errorf("the report has schema_version %d, and this driftaudit reads up to %d: use a newer driftaudit",
			loaded.SchemaVersion, SchemaVersion)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("not a whole driftaudit report: %w", io.ErrUnexpectedEOF)
	case err != nil:
		return nil, fmt.Errorf("not a readable driftaudit report: %w", err)
	case loaded.SchemaVersion < 1:
		return nil, errors.New("not a driftaudit report: it has no schema_version")
	}
	return &loaded, nil
}

// decodeReport reads one record at a time, so that the text is never held whole.
func decodeReport(d *json.Decoder, r *Report) error {
	unread := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(r).Elem().Fields() {
		unread[field.Tag.Get("json")] = value
	}
	if token, err := d.Token(); err != nil {
		return err
	} else if token != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		value, known := unread[name]
		switch {
		case !known:
			err = d.Decode(new(json.RawMessage))
		case !value.IsValid():
			err = errors.New("it appears twice")
		default:
			err, unread[name] = decodeMember(d, value), reflect.Value{}
		}
		if err != nil {
			return fmt.Errorf("%q, near byte %d: %w", name, d.InputOffset(), err)
		}
	}
	if _, err := d.Token(); err != nil {
		return err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the end of the document")
	}
	// Without these, another tool's file would load as a report with nothing wrong.
	for _, name := range []string{"schema_version", "run", "summary", "instances", "findings", "gaps"} {
		if unread[name].IsValid() {
			return fmt.Errorf("it has no %s", name)
		}
	}
	return nil
}

func decodeMember(d *json.Decoder, v reflect.Value) error {
	if v.Kind() != reflect.Slice {
		return d.Decode(v.Addr().Interface())
	}
	if token, err := d.Token(); err != nil {
		return err
	} else if token != json.Delim('[') {
		return errors.New("it is not a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for i := 0; d.More(); i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if err := d.Decode(v.Index(i).Addr().Interface()); err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	_, err := d.Token()
	return err
}
