package report

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// settings lists every parameter under its flag's name. It reads the struct,
// so that a new parameter cannot be left out of the evidence.
func settings(p *Parameters) []point {
	var points []point
	for field, value := range reflect.ValueOf(p).Elem().Fields() {
		flag := "--" + strings.ReplaceAll(field.Tag.Get("json"), "_", "-")
		text := fmt.Sprint(value)
		switch v := value.Interface().(type) {
		case []string:
			text = strings.Join(v, ", ")
		case bool:
			text = xlsx.Bool(v).String()
		}
		if field.Name == "ExternalIDSet" {
			flag, text = "--external-id", ""
			if p.ExternalIDSet {
				text = "given, and never stored"
			}
		}
		points = append(points, point{flag, cmp.Or(text, "(not set)")})
	}
	return points
}
