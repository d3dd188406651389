package decision

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

// Binding is what one answer by id covers: the items that the person saw, less
// those that a later baseline no longer showed. Bundles store its JSON form.
type Binding struct {
	Target string   `json:"target"`
	Items  []string `json:"items"` // sorted
	// Run is the last audit that the answer was given to.
	Run string `json:"run"`
	// Row marks what was typed into a sheet's row. It is empty for YAML.
	Row string `json:"row,omitempty"`
}

// Bindings holds a Binding for each answer by id. It outlives the answers, so
// that leaving one out of an audit does not let it bind anew in the next.
type Bindings map[string]Binding

func (d Decision) bindingKey() string {
	if d.FromSheet() {
		return fmt.Sprint(d.key(), " ", d.Sheet.Revision)
	}
	return mark(d.Match.String(), d.Decision, d.Reason) // so that moving a date takes in nothing new
}

func (d Decision) rowMark() string {
	if !d.FromSheet() {
		return ""
	}
	return d.markOn(d.Match.Target())
}

// WithoutRepeats drops the rows of a list of ids that were given before, since they would undo later answers.
func (b Bindings) WithoutRepeats(given []Decision) []Decision {
	known := map[string]bool{}
	for _, binding := range b {
		known[binding.Row] = true
	}
	return slices.DeleteFunc(given, func(d Decision) bool { return d.FromSheet() && d.Sheet.Listed && known[d.rowMark()] })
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
	for _, all := range items {
		slices.Sort(all)
	}
	return items
}

// History is what is known of the audits before a report.
type History struct {
	Baseline   []report.EarlierFinding
	BaselineAt time.Time // when it ended
	// Released is true if a sheet of the first edition may have been written from the report.
	Released bool
	// Carried, if set, tells whether a sheet's answer came with the baseline.
	// Only bundles of the first edition hold such an answer with no binding.
	Carried func(Decision) bool
	// ahead is true if the report is itself the baseline, of an audit that is yet to be made.
	ahead bool
}

func (h History) carried(d Decision) bool { return h.Carried != nil && h.Carried(d) }

// Bind adds a binding for each answer that meets its target for the first time in r.
func (b Bindings) Bind(decisions []Decision, r *report.Report, h History) Bindings {
	if !slices.ContainsFunc(decisions, func(d Decision) bool { return !d.isWide() }) {
		return b
	}
	return b.bind(decisions, r.Run.ID, ShownIn(r), ShownIn(&report.Report{Unverified: h.Baseline}), h)
}

// BindAhead binds the answers that are given to a new audit to its baseline, which is the last report that anyone saw.
func (b Bindings) BindAhead(decisions []Decision, baseline *report.Report) Bindings {
	shown, h := ShownIn(baseline), History{BaselineAt: baseline.Run.FinishedAt, Released: baseline.Run.RulesVersion == 1, ahead: true}
	decisions = slices.DeleteFunc(slices.Clone(decisions), func(d Decision) bool { return d.FromSheet() && d.Sheet.SeenAt > h.BaselineAt.Unix() })
	return b.bind(decisions, baseline.Run.ID, shown, shown, h)
}

// bind has one rule: an answer that may be older than a change does not take that change in.
func (b Bindings) bind(decisions []Decision, run string, now, before *Shown, h History) Bindings {
	inherited, reportedOn := b.byTarget(), map[string]bool{}
	for _, earlier := range b {
		reportedOn[earlier.Target] = reportedOn[earlier.Target] || earlier.Run == run && earlier.Row == ""
	}
	all := Bindings{}
	maps.Copy(all, b)
	for _, d := range decisions {
		target := d.Match.Target()
		binding, bound := b[d.bindingKey()]
		items, shown := now.items[target]
		earlier, answeredBefore := inherited[target]
		switch {
		case d.isWide():
			continue
		case bound:
			items = binding.Items
		case d.FromSheet() && !d.Sheet.Listed:
			items = h.rowItems(d, now, before)
			if answeredBefore && d.Sheet.SeenAt != 0 && d.Sheet.SeenAt < h.BaselineAt.Unix() {
				items = common(items, earlier)
			}
		case !d.FromSheet() && shown && reportedOn[target]: // YAML with a new reason, after this audit had reported on the old
		case answeredBefore:
			items = earlier
		case d.FromSheet():
			items = now.seenOn(d, h)
		case before.items[target] != nil && (d.Match.ID != "" || !shown):
			items = before.items[target]
		case !shown:
			continue
		}
		all[d.bindingKey()] = Binding{target, union("", items), run, d.rowMark()}
	}
	return all
}

// rowItems gives what a sheet's row showed, less what the baseline has since seen gone.
func (h History) rowItems(d Decision, now, before *Shown) []string {
	held := before.heldSince(d.Match.Target(), d.Sheet.SeenAt)
	if h.carried(d) && d.Match.Gap == "" {
		return common(before.seenOn(d, History{}), held)
	}
	mayBeLater := d.Sheet.SeenAt > h.BaselineAt.Unix() || d.Sheet.SeenAt == 0 && h.Released && !h.ahead
	if h.BaselineAt.IsZero() || mayBeLater || d.Match.Gap != "" && !h.ahead { // a stored baseline has no gaps
		return now.seenOn(d, h)
	}
	return common(now.seenOn(d, h), held)
}

// KeptBy ends each binding for the items that a baseline does not show: they have changed, or were fixed.
func (b Bindings) KeptBy(baseline *report.Report) Bindings {
	shown, kept := ShownIn(baseline), Bindings{}
	for key, binding := range b {
		binding.Items = common(binding.Items, shown.held(binding.Target))
		kept[key] = binding
	}
	return kept
}

// seenOn gives the items that a sheet's row showed. Where the row does not
// list them, they are the report's, if that agrees with what the row does say.
func (s *Shown) seenOn(d Decision, h History) []string {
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
		regions := len(words) - max(accounts, 1)
		exact := accounts <= 1 || regions == 1
		// An audit of that edition keeps its pass unless the gap looks to have grown: to some pairs, but not the fewest or all.
		plain := h.Released && (len(items) == accounts*regions || len(items) == max(accounts, regions))
		stopped := g.Kind == report.GapTimedOut || g.Kind == report.GapInterrupted || g.Kind == report.GapCredentialsExpired
		agrees = (h.Released && !h.carried(d) || (exact || plain) && (accounts > 0 || !stopped)) && (len(common(reach, words)) == len(reach) || slices.Contains(words, mark(reach...)))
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
