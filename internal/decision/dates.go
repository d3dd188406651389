package decision

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// Dates holds when each decision was first applied. As with Bindings, it outlives
// the decisions, so that leaving one out of an audit does not restart its clock.
type Dates map[string]Applied

// Applied is one decision's past. Bundles store its JSON form.
type Applied struct {
	Day string `json:"day"`
	// Deadlines has the first dates that it was given, sorted: files that were given together may differ.
	Deadlines []string `json:"deadlines,omitempty"`
	// Reasons has a mark of each reason so far, and Expires the latest date.
	Reasons []string `json:"reasons"`
	Expires string   `json:"expires,omitempty"`
	// Target is set for an answer by id, and Gone once a baseline has lacked that.
	Target string `json:"target,omitempty"`
	Gone   bool   `json:"gone,omitempty"`
}

// datesKey outlasts a new date, reason or file, and a change between promoting and reverting.
func (d Decision) datesKey() string {
	return mark(strings.ToLower(d.Match.String()), strconv.FormatBool(d.Decision == Accept))
}

// Note returns the dates with those of decisions that are applied on a day. policy may be nil.
func (known Dates) Note(decisions []Decision, day string, policy *Policy) Dates {
	alike := map[string][]Decision{}
	for _, d := range decisions {
		if d.Decision != Withdraw {
			alike[d.datesKey()] = append(alike[d.datesKey()], d)
		}
	}
	all := Dates{}
	maps.Copy(all, known)
	for key, given := range alike {
		a, ok := known[key]
		if !ok || !slices.ContainsFunc(given, func(d Decision) bool { return !a.endsWith(d, day, policy) }) {
			a = Applied{Day: day}
		}
		a.Day, a.Expires = min(a.Day, day), ""
		undated := len(a.Deadlines) == 0
		for _, d := range given {
			if undated {
				a.Deadlines = union(d.Expires, a.Deadlines)
			}
			if !d.isWide() {
				a.Target = d.Match.Target()
			}
			a.Reasons, a.Expires = union(mark(d.Reason), a.Reasons), max(a.Expires, d.Expires)
		}
		all[key] = a
	}
	return all
}

// endsWith reports whether d is a new decision, and not this one with a moved date: what it
// answered had gone, or an acceptance had run out and d gives a new reason.
func (a Applied) endsWith(d Decision, day string, policy *Policy) bool {
	newReason, lastDay := !slices.Contains(a.Reasons, mark(d.Reason)), a.Expires
	if policy != nil && policy.MaxDays > 0 {
		lastDay = min(lastDay, DaysAfter(a.Day, policy.MaxDays))
	}
	return a.Gone && (newReason || d.Expires != a.Expires) || d.Decision == Accept && lastDay < day && newReason
}

// Lack reports whether any of the decisions has not been applied yet.
func (known Dates) Lack(decisions []Decision) bool {
	return slices.ContainsFunc(decisions, func(d Decision) bool { return d.Decision != Withdraw && known[d.datesKey()].Day == "" })
}

// HandedOn gives each new decision the past of those that it replaces in an earlier report, so that
// to answer on another row, or with another match, neither restarts a clock nor hides a moved date.
func (known Dates) HandedOn(earlier *report.Report, decisions []Decision, day string, policy *Policy) Dates {
	all := Dates{}
	maps.Copy(all, known)
	j, m := newRuling(earlier, decisions, nil, Terms{})
	handOn := func(was *report.Decision, found []candidate) {
		if len(found) == 0 || was == nil || was.Status == report.DecisionValueChanged {
			return
		}
		past := Applied{
			Day: cmp.Or(was.FirstApplied, earlier.Run.AsOf), Deadlines: union(cmp.Or(was.MovedFrom, was.Expires), nil),
			Reasons: []string{mark(was.Reason)}, Expires: was.Expires,
		}
		d, _, _ := j.winner(found, func(Decision) bool { return true })
		key := d.datesKey()
		isHeir := known[key].Day == "" && (d.Decision == Accept) == (was.Decision == Accept) && !past.endsWith(*d, day, policy)
		if isHeir && (all[key].Day == "" || past.Day < all[key].Day) {
			all[key] = past
		}
	}
	for n := range earlier.Findings {
		f := &earlier.Findings[n]
		handOn(f.Decision, j.ownTeams(m.finding(f), f))
	}
	for n := range earlier.Unverified {
		f := AsFinding(&earlier.Unverified[n])
		handOn(f.Decision, j.ownTeams(m.finding(f), f))
	}
	for _, g := range slices.Concat(earlier.Gaps, earlier.UnverifiedGaps) {
		handOn(g.Decision, m.gap(nil, &g))
	}
	return all
}

// KeptBy marks the answers whose target a baseline does not show.
func (known Dates) KeptBy(baseline *report.Report) Dates {
	shown, kept := ShownIn(baseline), Dates{}
	for key, a := range known {
		a.Gone = a.Gone || a.Target != "" && len(shown.held(a.Target)) == 0
		kept[key] = a
	}
	return kept
}

// With adds a baseline's dates. The earlier day counts, unless what the baseline's answered had gone.
func (known Dates) With(baseline Dates) Dates {
	all := Dates{}
	maps.Copy(all, known)
	for key, theirs := range baseline {
		if own, ok := known[key]; !ok || theirs.Day < own.Day && !theirs.Gone {
			all[key] = theirs
		}
	}
	return all
}
