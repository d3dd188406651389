package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// unresolvedValue is a live value that cannot be resolved from the template, such as a function's code. finding has the
// fields that are already known of the finding to report if the value has changed.
type unresolvedValue struct {
	observed.TrackedValue
	finding report.Finding
}

// examineUnresolved compares each unresolved value with its reference, which is the value first seen. A reference
// changes only when a deployment supplies the value again, or when someone has accepted the new one.
func (r *result) examineUnresolved(x *expectations) {
	earlier, contested := x.earlier.Held.All(), x.isContested(x.earlier, r.read)
	var next []observed.Reference
	for _, s := range r.unresolved {
		at := observed.FindReference(earlier, s.asReference(x.position))
		if at < 0 {
			next = append(next, r.firstReference(s, x))
			continue
		}
		was := earlier[at]
		earlier = slices.Delete(earlier, at, at+1)
		if contested && was.Source != s.Source {
			next = append(next, was) // it may be from the later deployment
		} else if contested && s.contradicts(was, x.unplanned) {
			was = s.unknownReference()
		}
		next = append(next, r.compareToReference(was, s, x))
	}
	// Drop an unused reference only if its part matches the template, or its resource has left the stack. A resource that
	// was deleted by hand keeps its references, because it may be created again by hand.
	for _, was := range earlier {
		asDeclared := r.parts[livePartOf(was.Resource, was.Check)] == partSame && !r.isDeleted(was.Resource)
		if contested || !asDeclared && !r.isGone(was.Resource) {
			next = append(next, was)
		}
	}
	r.record.Held = observed.ReferencesOf(next)
}

func (s unresolvedValue) asReference(firstSeen history.Position) observed.Reference {
	return observed.Reference{
		Resource: join(s.finding.NestedPath, s.finding.LogicalID), Check: s.finding.Check, SeenValue: s.SeenValue,
		FirstSeen: int64(firstSeen),
	}
}

// unknownReference returns a reference that no value matches, so the value is reported until someone accepts it.
func (s unresolvedValue) unknownReference() observed.Reference {
	s.SeenValue = observed.SeenValue{Path: s.Path, Source: s.Source, Value: "a value that someone has seen"}
	return s.asReference(0)
}

// contradicts reports whether an audit that overlapped this one first saw another value. Either of the two may be the
// one that was deployed.
func (s unresolvedValue) contradicts(was observed.Reference, unplanned history.Position) bool {
	return history.Position(was.FirstSeen).IsAtOrAfter(unplanned) && history.Differ(was.Digest(), s.Digest())
}

// isGone reports whether a resource is no longer in its stack's list of resources.
func (r *result) isGone(resource string) bool {
	return slices.ContainsFunc(r.stacks, func(stack observed.Results) bool {
		rest, inside := strings.CutPrefix(resource, join(stack.Path, ""))
		id, _, _ := strings.Cut(rest, "/")
		return inside && stack.Inventory != nil && !stack.Holds(id)
	})
}

func (r *result) isDeleted(resource string) bool {
	return slices.ContainsFunc(r.stacks, func(stack observed.Results) bool {
		return slices.ContainsFunc(stack.Rows, func(row observed.Row) bool {
			return row.Status == observed.Deleted && join(stack.Path, row.LogicalID) == resource
		})
	})
}

func (s unresolvedValue) item() liveItem {
	return liveItem{livePartOf(join(s.finding.NestedPath, s.finding.LogicalID), s.finding.Check), strings.ToLower(s.Path)}
}

// firstReference returns the reference for a value that has none. That is the value itself, unless an earlier finding
// may be about it.
func (r *result) firstReference(s unresolvedValue, x *expectations) observed.Reference {
	sameList := s.item()
	if list := strings.LastIndexByte(sameList.path, '/'); list > 0 {
		sameList.path = sameList.path[:list+1]
	}
	mayBeAboutValue := func(f *history.Finding) bool {
		p, _ := partOf(&f.Finding)
		foundAgain := func(now report.Finding) bool { return now.Path == f.Path && now.Digest == f.Digest }
		bothExist := f.DifferenceType != observed.Removed && s.Value != observed.NoValue
		return sameList.has(p, &f.Finding) && bothExist && !slices.ContainsFunc(r.findings, foundAgain)
	}
	if !s.Usual && slices.ContainsFunc(x.findings, mayBeAboutValue) {
		r.replaced = append(r.replaced, sameList)
		return r.compareToReference(s.unknownReference(), s, x)
	}
	r.addReviewGap(s, "first seen ", "The template does not give "+s.Path+", and no earlier audit saw it.")
	return s.asReference(x.position)
}

// addReviewGap shows a new reference value in a gap for a person to review, because the audit cannot verify it. A value
// that is AWS's default needs no review.
func (r *result) addReviewGap(s unresolvedValue, key, why string) {
	c := cause{
		kind: report.GapCoverageUncertain, logicalID: join(s.finding.NestedPath, s.finding.LogicalID), check: s.finding.Check,
		key: key + s.Path, remedy: advice.ReviewValue, value: s.Value,
		detail: why + " Later audits expect what each stack has now.",
	}
	if s.Touched {
		c.key, c.remedy = c.key+" touched", advice.CompareLiveByHand
		c.detail += " The resource was changed after the stack last deployed it."
	}
	if !s.Usual {
		r.gaps = append(r.gaps, c)
	}
}

// maxValuesListed keeps a gap short where each stack has a value of its own.
const maxValuesListed = 10

// listValues describes where each value occurs. The rarest come first, since they are the likeliest to be wrong.
func listValues(places map[string][]observed.Where) (text string) {
	values := slices.SortedFunc(maps.Keys(places), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(places[a]), len(places[b])), cmp.Compare(a, b))
	})
	for _, value := range values[:min(len(values), maxValuesListed)] {
		at := slices.MinFunc(places[value], func(a, b observed.Where) int {
			return cmp.Compare(history.Place(a), history.Place(b))
		})
		if text += " In " + history.Place(at); len(places[value]) > 1 {
			text += fmt.Sprintf(" and %d more", len(places[value])-1)
		}
		text += ", that is " + observed.Unmask(value, at) + "."
	}
	if len(values) > maxValuesListed {
		text += fmt.Sprintf(" The journal has all %d values.", len(values))
	}
	return text
}

// compareToReference adds a finding if a value differs from its reference, was. It returns the
// reference for later audits.
func (r *result) compareToReference(was observed.Reference, s unresolvedValue, x *expectations) observed.Reference {
	f, item := s.finding, s.item()
	f.Path, f.DifferenceType, f.Redacted = s.Path, report.NotAsFirstSeen, s.Redacted || was.Redacted
	f.Expected, f.Actual = observed.Unmask(was.Value, r.Where), observed.Unmask(s.Value, r.Where)
	f.Note = "The template does not give this value, and it has changed since an earlier audit."
	switch {
	case was.Digest() == s.Digest():
		return s.asReference(history.Position(was.FirstSeen))
	case was.Source != s.Source && !s.Touched:
		r.newReferences[item] = history.Redeployed
		r.addReviewGap(s, "redeployed ", s.Path+" has changed, and so has the part of the template that supplies it.")
		return s.asReference(x.position)
	case !history.Differ(was.Digest(), s.Digest()):
		r.parts[item.part] = partFailed
		r.gaps = append(r.gaps, cause{
			kind: report.GapNotExamined, key: "key", check: f.Check, remedy: advice.GiveFingerprintKey,
			detail: "A hidden value is held to the one first seen, which earlier audits saw under another fingerprint key.",
		})
		return was
	case x.wasAccepted(item, history.FindingDigest(&f, s.Fingerprint)):
		r.newReferences[item] = history.ValueAccepted
		return s.asReference(0)
	}
	r.gaps = append(r.gaps, x.addCandidates(&f, s.Trail)...)
	r.addFinding(item.part, f, s.Fingerprint)
	// Store the current source. Otherwise a later, unrelated deployment would seem to have supplied this value.
	was.Source = s.Source
	return was
}

// wasAccepted reports whether the baseline accepted this very value by name, and that is still in force.
func (x *expectations) wasAccepted(item liveItem, valueDigest string) bool {
	return slices.ContainsFunc(x.findings, func(f *history.Finding) bool {
		p, _ := partOf(&f.Finding)
		return item.has(p, &f.Finding) && f.Digest == valueDigest && x.stillAccepted(f)
	})
}
