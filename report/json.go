package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"time"
)

// writeJSON encodes one record at a time, each on its own line, so that a
// large report costs little memory and can be compared with diff.
func writeJSON(w io.Writer, r *Report) error {
	out := jsonWriter{w: bufio.NewWriterSize(w, 64<<10)}
	document, separator := reflect.ValueOf(r).Elem(), "{"
	for field, value := range document.Fields() {
		fmt.Fprintf(out.w, "%s\n  %q: ", separator, field.Tag.Get("json"))
		separator = ","
		if err := out.member(value); err != nil {
			return fmt.Errorf("write %s as JSON: %w", field.Tag.Get("json"), err)
		}
	}
	_, _ = out.w.WriteString("\n}\n") // Flush reports any failed write.
	return out.w.Flush()
}

type jsonWriter struct {
	w       *bufio.Writer
	scratch bytes.Buffer
}

func (j *jsonWriter) member(v reflect.Value) error {
	if v.Kind() != reflect.Slice || v.Len() == 0 {
		return j.encode("", v, "  ")
	}
	before := "[\n    "
	for i := range v.Len() {
		if err := j.encode(before, v.Index(i), ""); err != nil {
			return err
		}
		before = ",\n    "
	}
	_, err := j.w.WriteString("\n  ]")
	return err
}

func (j *jsonWriter) encode(before string, v reflect.Value, indent string) error {
	own := reflect.New(v.Type())
	own.Elem().Set(v)
	normalize(own.Elem())

	j.scratch.Reset()
	j.scratch.WriteString(before)
	encoder := json.NewEncoder(&j.scratch)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, indent)
	if err := encoder.Encode(own.Interface()); err != nil {
		return err
	}
	_, err := j.w.Write(bytes.TrimSuffix(j.scratch.Bytes(), []byte("\n")))
	return err
}

// normalize makes every nil list in v empty and every time UTC. It copies what
// v shares with the report before it changes it.
func normalize(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		if t, ok := v.Addr().Interface().(*time.Time); ok {
			*t = t.UTC()
			return
		}
		for i := range v.NumField() {
			normalize(v.Field(i))
		}
	case reflect.Slice:
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(own, v)
		v.Set(own)
		for i := range v.Len() {
			normalize(v.Index(i))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			own := reflect.New(v.Type().Elem())
			own.Elem().Set(v.Elem())
			v.Set(own)
			normalize(own.Elem())
		}
	}
}
