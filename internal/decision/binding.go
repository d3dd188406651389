package decision

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// Binding is what one answer by id covers: the items that the person saw, less
// those that a later baseline no longer showed. Bundles store its JSON form.
type Binding struct {
	Target string   `json:"target"`
	Items  []string `json:"items"` // sorted
	// Run is the last audit that the answer was given to.
	Run string `json:"run"`
}

// Bindings holds a Binding for each answer by id. It outlives the answers, so
// that leaving one out of an audit does not let it bind anew in the next.
type Bindings map[string]Binding

func (d Decision) bindingKey() string {
	if d.FromSheet() {
		return fmt.Sprint(d.key(), " ", d.Sheet.Revision)
	}
	return d.key()
}

// isWide reports whether d matches by globs, which stay as wide as they are written.
func (d Decision) isWide() bool {
	return d.Match.Target() == "" || len(d.Match.Actual) > 0 || d.Match.Gap != "" && !strings.HasPrefix(strings.ToLower(d.Match.Gap), "g-")
}

// byTarget gives all that the answers on each target cover.
func (b Bindings) byTarget() map[string][]string {
	items := map[string][]string{}
	for _, binding := range b {
		items[binding.Target] = append(items[binding.Target], binding.Items...)
	}
	return items
}

// History is what is known of the audits before a report.
type History struct {
	Baseline []report.EarlierFinding
	// Released is true if a sheet of the first edition may have been written from the report.
	Released bool
	// Carried, if set, tells whether a sheet's answer came with the baseline.
	// Only bundles of the first edition hold such an answer with no binding.
	Carried func(Decision) bool
}

// Bind adds a binding for each answer that meets its target for the first time in r.
func (b Bindings) Bind(decisions []Decision, r *report.Report, h History) Bindings {
	if !slices.ContainsFunc(decisions, func(d Decision) bool { return !d.isWide() }) {
		return b
	}
	now, before := ShownIn(r), ShownIn(&report.Report{Unverified: h.Baseline})
	inherited, answeredHere := b.byTarget(), map[string]bool{}
	for _, earlier := range b {
		answeredHere[earlier.Target] = answeredHere[earlier.Target] || earlier.Run == r.Run.ID
	}
	all := Bindings{}
	maps.Copy(all, b)
	for _, d := range decisions {
		target := d.Match.Target()
		binding, bound := b[d.bindingKey()]
		items, shown := now.items[target]
		earlier, answeredBefore := inherited[target]
		switch {
		case d.isWide() || !bound && !d.FromSheet() && !shown:
			continue
		case bound:
			items = binding.Items
		case d.FromSheet() && d.Sheet.Listed && answeredBefore:
			items = earlier
		case d.FromSheet() && h.Carried != nil && h.Carried(d) && d.Match.Gap == "":
			items = common(before.seenOn(d, false), before.items[target])
		case d.FromSheet():
			items = now.seenOn(d, h.Released && (h.Carried == nil || !h.Carried(d)))
		case answeredHere[target]: // YAML that was edited after this audit had reported on it
		case answeredBefore: // a renewal does not take in what has happened since
			items = earlier
		case d.Match.ID != "" && before.items[target] != nil: // nothing tells that it was written for a changed value
			items = before.items[target]
		}
		all[d.bindingKey()] = Binding{target, union("", items), r.Run.ID}
	}
	return all
}

// BindAhead binds the answers that are given to a new audit to its baseline, which is the last report that anyone saw.
func (b Bindings) BindAhead(decisions []Decision, baseline *report.Report) Bindings {
	shown, inherited, all := ShownIn(baseline), b.byTarget(), Bindings{}
	for _, d := range decisions {
		if items, ok := shown.items[d.Match.Target()]; ok && !d.isWide() {
			if earlier, answered := inherited[d.Match.Target()]; answered && d.FromSheet() && d.Sheet.Listed {
				items = earlier
			} else if d.FromSheet() {
				items = shown.seenOn(d, baseline.Run.RulesVersion == 1)
			}
			all[d.bindingKey()] = Binding{d.Match.Target(), union("", items), baseline.Run.ID}
		}
	}
	maps.Copy(all, b)
	return all
}

// KeptBy ends each binding for the items that a baseline does not show: they have changed, or were fixed.
func (b Bindings) KeptBy(baseline *report.Report) Bindings {
	shown, kept := ShownIn(baseline), Bindings{}
	for key, binding := range b {
		binding.Items = common(binding.Items, shown.items[binding.Target])
		kept[key] = binding
	}
	return kept
}

// seenOn gives the items that a sheet's row showed. Where the row does not
// list them, they are the report's, if that agrees with what the row does say.
func (s *Shown) seenOn(d Decision, mayBeItsSource bool) []string {
	words, items := union("", d.Sheet.BoundTo), s.items[d.Match.Target()]
	starting := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, prefix+"-") })
	}
	agrees := true // the first edition's pattern rows name no finding
	switch g := s.gaps[d.Match.Target()]; {
	case d.Match.ID != "":
		return words
	case len(starting(itemPrefix)) > 0:
		return starting(itemPrefix)
	case len(starting(allPrefix)) > 0:
		agrees = slices.Contains(words, allOf(items))
	case g != nil:
		// Its gap rows list accounts and Regions apart, which is exact only with one of either.
		reach := accountsAndRegions(g)
		accounts := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(word, "-") }))
		exact := accounts == 1 || accounts > 1 && len(words) == accounts+1
		agrees = (exact || mayBeItsSource) && (len(common(reach, words)) == len(reach) || slices.Contains(words, mark(reach...)))
	}
	if !agrees {
		return nil
	}
	return items
}

// common returns the items that are also among the sorted ones.
func common(items, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		_, found := slices.BinarySearch(sorted, item)
		return !found
	})
}

// covers reports whether d was made for all of the items.
func (b Bindings) covers(d Decision, items ...string) bool {
	return d.isWide() || len(common(items, b[d.bindingKey()].Items)) == len(items)
}

// CoversAll reports whether d was made for all that is shown of its target, and that is not nothing.
func (b Bindings) CoversAll(d Decision, shown *Shown) bool {
	items := shown.items[d.Match.Target()]
	return len(items) > 0 && b.covers(d, items...)
}
