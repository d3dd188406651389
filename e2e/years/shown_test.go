package years

import (
	"slices"

	"github.com/driftaudit/driftaudit/report"
)

func placeOf(in report.Instance) place { return place{in.StackSet, in.Account, in.Region} }

func find[T any](all []T, fits func(T) bool) (found T, ok bool) {
	if n := slices.IndexFunc(all, fits); n >= 0 {
		return all[n], true
	}
	return found, false
}

func (b *bundle) findings() (all []difference) {
	for _, f := range b.shown.Findings {
		all = append(all, told(f))
	}
	return all
}

// handsOn gives what the next audit must answer for: b's findings, and those that it could not verify.
func (b *bundle) handsOn() []difference {
	all := b.findings()
	for _, f := range b.shown.Unverified {
		all = append(all, toldEarlier(f))
	}
	return all
}

func (b *bundle) finding(d difference) (report.Finding, bool) {
	return find(b.shown.Findings, func(f report.Finding) bool { return told(f) == d })
}

// rows gives the report's instances, and its plain stacks in the same form.
func (b *bundle) rows() []report.Instance {
	all := slices.Clone(b.shown.Instances)
	for _, s := range b.shown.Stacks {
		all = append(all, report.Instance{
			StackSet: family("", s.Name), Account: s.Account, Region: s.Region,
			Status: s.Status, Reason: s.Reason, CheckedAt: s.CheckedAt, Resources: s.Resources,
		})
	}
	return all
}

func (b *bundle) instance(p place) (report.Instance, bool) {
	return find(b.rows(), func(in report.Instance) bool { return placeOf(in) == p })
}

func (b *bundle) hasSet(name string) bool {
	return slices.ContainsFunc(b.shown.StackSets, func(s report.StackSet) bool { return s.Name == name })
}

func (b *bundle) searched(p place) bool {
	return slices.ContainsFunc(b.shown.Searches, func(s report.Search) bool { return s.Account == p.account && slices.Contains(s.Regions, p.region) })
}

func (b *bundle) listedStacks(p place) bool {
	return slices.ContainsFunc(b.shown.Accounts, func(a report.Account) bool { return a.ID == p.account && slices.Contains(a.StackRegions, p.region) })
}

func (b *bundle) searchedAll() bool {
	entered := func(account string) bool {
		return slices.ContainsFunc(b.shown.Searches, func(s report.Search) bool { return s.Account == account })
	}
	failed := slices.ContainsFunc(b.shown.Searches, func(s report.Search) bool { return len(s.FailedRegions) > 0 })
	return !failed && entered(management) && (!b.role || entered(teamAdmin))
}

// knows reports whether b showed a difference, or carried it on from a baseline that did.
func (b *bundle) knows(d difference) bool {
	if b == nil {
		return false
	}
	_, shown := b.finding(d)
	return shown || b.baseline.knows(d) && slices.ContainsFunc(b.shown.Unverified, func(f report.EarlierFinding) bool { return toldEarlier(f) == d })
}

// everFound reports whether b or a baseline before it found a set by this search.
func (b *bundle) everFound(search place) bool {
	return b != nil && (b.baseline.everFound(search) ||
		slices.ContainsFunc(b.shown.StackSets, func(s report.StackSet) bool { return setNamed(s.Name).search() == search }))
}

func stopsAudit(g report.Gap) bool {
	return g.Kind == report.GapTimedOut || g.Kind == report.GapInterrupted
}

// besideStatus is true of a gap that may stand before an instance which is in sync:
// its template, its parameters or its grants were not read.
func besideStatus(g report.Gap) bool {
	return g.Kind == report.GapUnreadable || g.Kind == report.GapAccessDenied || g.Kind == report.GapGrantUncertain || stopsAudit(g)
}

// spans reports whether a gap's row takes in the place. An empty cell is any.
func spans(g report.Gap, p place) bool {
	fits := func(list []string, name string) bool {
		return len(list) == 0 || name == "" || slices.Contains(list, name)
	}
	of := family(g.StackSet, g.StackName)
	ofSet := of == p.set || of == "" && stopsAudit(g)
	return ofSet && fits(g.Accounts, p.account) && fits(g.Regions, p.region)
}

// placesOf gives what a reader would take a gap to hide: instances, sets whose
// instances are not listed, and searches that were not made.
func (b *bundle) placesOf(g report.Gap) []place {
	var unseen []place
	listed := set[string]{}
	for _, in := range b.shown.Instances {
		listed[in.StackSet] = true
	}
	for _, in := range b.rows() {
		if in.Status != report.InSync || besideStatus(g) {
			unseen = append(unseen, placeOf(in))
		}
	}
	for _, s := range b.shown.StackSets {
		if !listed[s.Name] || g.StackSet == s.Name && len(g.Accounts) == 0 {
			unseen = append(unseen, place{set: s.Name})
		}
	}
	if len(g.Accounts) > 0 || !b.searchedAll() {
		for _, s := range stackSets {
			unseen = append(unseen, s.search())
		}
	}
	for _, a := range b.shown.Accounts {
		for _, region := range regions {
			if p := (place{account: a.ID, region: region}); b.stacks && !b.listedStacks(p) {
				unseen = append(unseen, p)
			}
		}
	}
	return where(unseen, func(p place) bool { return spans(g, p) })
}

// gapsOver gives the gaps that the report puts before an instance.
func (b *bundle) gapsOver(p place) []report.Gap {
	return where(b.shown.Gaps, func(g report.Gap) bool {
		if in, listed := b.instance(p); listed {
			// A stack whose set was not found or not listed is checked as a plain one, and held against no set.
			setHidden := setNamed(p.set).admin != "" && !b.hasSet(p.set) && spans(g, p.search()) ||
				g.StackSet == p.set && !slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool { return in.StackSet == p.set })
			return setHidden || (in.Status != report.InSync || besideStatus(g)) && spans(g, p)
		}
		if b.stacks && !b.listedStacks(p) && spans(g, p.stackSearch()) {
			return true
		}
		if b.hasSet(p.set) {
			return spans(g, place{set: p.set})
		}
		return spans(g, p.search())
	})
}
