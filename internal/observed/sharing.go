package observed

import "reflect"

// A state holds a row and a read of every instance, and most are nearly the same. So they share one copy of what they
// can. That saves memory, and even more of the garbage collector's time, which follows the number of objects.

// words holds one copy of each account id, Region and status.
type words map[string]string

func (w words) share(texts ...*string) {
	for _, text := range texts {
		if known, ok := w[*text]; ok {
			*text = known
		} else {
			w[*text] = *text
		}
	}
}

func (w words) inInstance(i Instance) Instance {
	w.share(&i.Account, &i.Region, &i.Status, &i.DetailedStatus, &i.DriftStatus)
	return i
}

func (w words) inResult(r Result) Result {
	w.share(&r.Account, &r.Region, &r.Status)
	return r
}

// shareWith lets r use the equal parts of the set's listing and of the read before it, which may be nil. So
// nothing may change those parts after a read has been applied.
func (r *Read) shareWith(w words, listed *Listing[Instance], previous *Read) {
	w.share(&r.Account, &r.Region)
	if i, ok := listed.Find(r.Where); ok && i.StackID == r.ID {
		r.ID = i.StackID
	}
	if r.Check != nil {
		w.share(&r.Check.Status, &r.Check.DriftStatus)
	}
	if r.Live != nil {
		w.share(&r.Live.Checks)
	}
	if previous != nil {
		shareIfEqual(&r.Template, previous.Template)
		shareIfEqual(&r.Parameters, previous.Parameters)
		shareIfEqual(&r.Inventory, previous.Inventory)
	}
}

func shareIfEqual[T TemplateDiff | Parameters | Inventory](own **T, other *T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}
