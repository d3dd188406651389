package decision

import (
	"fmt"
	"slices"
)

// Merge joins the decisions carried from a bundle with those given now. Its
// result can be carried in turn. The caller leaves out YAML that is not to be carried.
//
// A row that someone changed replaces the answers that its sheet showed. A
// different answer that it did not show stays, to be reported as a conflict.
// A row that came back as prefilled counts only if nothing as recent is known.
func Merge(earlier, given []Decision) []Decision {
	fresh := news(byTarget(earlier), given)
	answered, newest := byTarget(fresh), Revisions(given)
	replaced := func(d Decision) bool {
		target := d.Match.Target()
		return d.FromSheet() && slices.ContainsFunc(answered[target], func(now Decision) bool {
			// A list does not tell what its writer saw, so it replaces only an acceptance.
			return newest[target] > d.Sheet.Revision && (d.Decision == Accept || !now.Sheet.Unopposed) || now.Sheet.Listed && d.Decision == Accept || !d.conflictsWith(now)
		})
	}
	return collapse(append(slices.DeleteFunc(slices.Clone(earlier), replaced), fresh...))
}

// byTarget indexes the answers from sheets.
func byTarget(decisions []Decision) map[string][]Decision {
	index := map[string][]Decision{}
	for _, d := range decisions {
		if d.FromSheet() {
			index[d.Match.Target()] = append(index[d.Match.Target()], d)
		}
	}
	return index
}

// Join adds a baseline's decisions to a bundle's own. The bundle's copy of an
// answer gives way if the baseline has revised it since. What a newer answer
// cannot have replaced stays: one that both hold, and an objection to a mere renewal.
func Join(baseline, own []Decision) []Decision {
	theirs, ours, answered := Revisions(baseline), Revisions(own), byTarget(baseline)
	own = slices.DeleteFunc(slices.Clone(own), func(d Decision) bool {
		target := d.Match.Target()
		return d.FromSheet() && ours[target] < theirs[target] && !d.unseenBy(answered[target])
	})
	held := byTarget(own)
	standing := slices.DeleteFunc(slices.Clone(baseline), func(d Decision) bool {
		others := held[d.Match.Target()]
		return !d.unseenBy(others) && !slices.ContainsFunc(others, func(copied Decision) bool { return copied.key() == d.key() })
	})
	return collapse(append(standing, Merge(baseline, own)...))
}

// unseenBy reports whether d is an objection, and the others on its target have never met one.
func (d Decision) unseenBy(others []Decision) bool {
	return d.Decision != Accept && neverOpposed(others)
}

// neverOpposed reports whether there are answers, and each is a first acceptance or a renewal.
func neverOpposed(answers []Decision) bool {
	return len(answers) > 0 && !slices.ContainsFunc(answers, func(d Decision) bool {
		return d.Decision != Accept || d.Sheet.Revision > 1 && !d.Sheet.Renewal
	})
}

// Revisions gives the newest revision of each target that a spreadsheet has answered.
func Revisions(decisions []Decision) map[string]int {
	newest := map[string]int{}
	for _, d := range decisions {
		if d.FromSheet() {
			newest[d.Match.Target()] = max(newest[d.Match.Target()], d.Sheet.Revision)
		}
	}
	return newest
}

// news drops the given rows that say nothing new, and numbers the rest.
func news(carried map[string][]Decision, given []Decision) []Decision {
	changed, newest := map[string]bool{}, Revisions(given)
	for _, d := range given {
		if d.FromSheet() && !d.Sheet.Prefilled {
			changed[d.Match.Target()] = true
		}
	}
	var fresh []Decision
	for _, d := range given {
		if d.FromSheet() {
			target, sheet := d.Match.Target(), *d.Sheet
			if sheet.Listed && slices.ContainsFunc(carried[target], func(old Decision) bool { return old.Answer == d.Answer }) {
				continue
			}
			known, again := 0, 0
			for _, old := range carried[target] {
				known = max(known, old.Sheet.Revision)
				if old.key() == d.key() && sheet.Revision <= old.Sheet.Revision {
					again = old.Sheet.Revision
				}
			}
			if sheet.Prefilled && (changed[target] || sheet.Revision < newest[target] || sheet.Revision <= known) || again > 0 && again < newest[target] {
				continue
			}
			sheet.Prefilled, sheet.Revision = false, max(sheet.Revision, known+1)
			if again > 0 {
				sheet.Revision = again
			}
			d.Sheet = &sheet
			sheet.Renewal = d.renews(carried[target], known)
		}
		fresh = append(fresh, d)
	}
	return fresh
}

// renews reports whether d is a renewal of the carried answers, whose newest revision
// is known. A higher one than the next was reached in bundles that may hold an objection.
func (d Decision) renews(carried []Decision, known int) bool {
	return d.Sheet.Renewal || d.Decision == Accept && d.Sheet.Revision > 1 && d.Sheet.Revision <= known+1 && neverOpposed(carried)
}

// collapse keeps one of the identical rows of several sheets.
func collapse(all []Decision) []Decision {
	seen := map[string]bool{}
	kept := []Decision{}
	for _, d := range slices.Backward(all) {
		if key := d.key(); !seen[key] || !d.FromSheet() {
			seen[key] = true
			kept = append(kept, d)
		}
	}
	slices.Reverse(kept)
	return kept
}

// key is equal for copies of one decision, wherever they were written.
func (d Decision) key() string {
	match := d.Match.String()
	if d.FromSheet() {
		match = fmt.Sprint(d.Match.Target(), d.Sheet.BoundTo)
	}
	return d.markOn(match)
}

// markOn stands for d's whole answer, as given on a subject.
func (d Decision) markOn(subject string) string {
	return mark(subject, d.Decision, d.Owner, d.Reason, d.Expires, d.Approver, d.Ticket)
}
