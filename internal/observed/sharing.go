package observed

import (
	"reflect"
	"unique"
)

// A state holds a read of every instance, and most reads are nearly the same. So they share one copy of what they can.
// Nothing may change a read after it has been applied.

var (
	sameTemplate   = &TemplateDiff{}
	sameParameters = &Parameters{}
)

func (r *Read) shareCommonParts(listed *Listing[Instance]) {
	if i, ok := listed.Find(r.Where); ok && i.StackID == r.ID {
		r.Where, r.ID = i.Where, i.StackID
	}
	if reflect.DeepEqual(r.Template, sameTemplate) {
		r.Template = sameTemplate
	}
	if reflect.DeepEqual(r.Parameters, sameParameters) {
		r.Parameters = sameParameters
	}
	if c := r.Check; c != nil {
		c.Status, c.DriftStatus = unique.Make(c.Status).Value(), unique.Make(c.DriftStatus).Value()
	}
}
