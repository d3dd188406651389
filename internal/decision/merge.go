package decision

import (
	"fmt"
	"slices"
)

// Merge joins the decisions carried from a bundle with those given now, in
// the order that Apply needs. Its result can be carried in turn.
//
// A row that someone changed replaces what was carried for its target, but a
// different answer that its sheet did not show stays, to be reported as a conflict.
// A row that came back as prefilled counts only if nothing as recent is known.
// A YAML file that is given again replaces what was carried from a file of that
// name; the caller leaves out any other YAML that should not be carried.
func Merge(earlier, given []Decision) []Decision {
	carried := map[string][]Decision{}
	for _, d := range earlier {
		if d.FromSheet() {
			carried[d.Match.Target()] = append(carried[d.Match.Target()], d)
		}
	}
	fresh := news(carried, given)
	answered, files, yaml := map[string]Decision{}, map[string]bool{}, map[string]bool{}
	for _, d := range fresh {
		if d.FromSheet() {
			answered[d.Match.Target()] = d
		} else {
			files[d.Source.File], yaml[d.key()] = true, true
		}
	}
	seen := Revisions(given)
	replaced := func(d Decision) bool {
		now, ok := answered[d.Match.Target()]
		return ok && (seen[d.Match.Target()] > d.Sheet.Revision || !d.conflictsWith(now))
	}
	var before, after []Decision
	for _, d := range earlier {
		switch {
		case !d.FromSheet() && files[d.Source.File], d.FromSheet() && replaced(d):
		case d.FromSheet() && slices.ContainsFunc(d.Sheet.Outranks, func(key string) bool { return yaml[key] }):
			after = append(after, d)
		default:
			before = append(before, d)
		}
	}
	return noteOutranked(collapse(slices.Concat(before, fresh, after)))
}

// Join adds a baseline's decisions to a bundle's own. The bundle's copy of an
// answer gives way if the baseline has revised it since.
func Join(baseline, own []Decision) []Decision {
	theirs, ours := Revisions(baseline), Revisions(own)
	return Merge(baseline, slices.DeleteFunc(slices.Clone(own), func(d Decision) bool {
		return d.FromSheet() && ours[d.Match.Target()] < theirs[d.Match.Target()]
	}))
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
			known, again := 0, 0
			for _, old := range carried[target] {
				known = max(known, old.Sheet.Revision)
				if old.key() == d.key() {
					again = old.Sheet.Revision
				}
			}
			if sheet.Prefilled && (changed[target] || sheet.Revision < newest[target] || sheet.Revision <= known) {
				continue
			}
			sheet.Prefilled, sheet.Revision = false, max(sheet.Revision, known+1)
			if again > 0 {
				sheet.Revision = again
			}
			d.Sheet = &sheet
		}
		fresh = append(fresh, d)
	}
	return fresh
}

// collapse keeps the last of identical decisions, since the last one wins.
func collapse(all []Decision) []Decision {
	seen := map[string]bool{}
	kept := []Decision{}
	for _, d := range slices.Backward(all) {
		if key := d.key(); !seen[key] {
			seen[key] = true
			kept = append(kept, d)
		}
	}
	slices.Reverse(kept)
	return kept
}

func noteOutranked(all []Decision) []Decision {
	yaml := map[string][]string{}
	for i, d := range all {
		switch target := d.Match.Target(); {
		case !d.FromSheet():
			yaml[target] = append(yaml[target], d.key())
		case len(yaml[target]) > 0:
			sheet := *d.Sheet
			sheet.Outranks = union("", slices.Concat(sheet.Outranks, yaml[target]))
			all[i].Sheet = &sheet
		}
	}
	return all
}

// key is equal for copies of one decision, wherever they were written.
func (d Decision) key() string {
	match := d.Match.String()
	if d.FromSheet() {
		match = fmt.Sprint(d.Match.Target(), d.Sheet.BoundTo)
	}
	return mark(match, d.Decision, d.Owner, d.Reason, d.Expires, d.Approver, d.Ticket)
}
