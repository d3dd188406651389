package years

import (
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/report"
)

const (
	removalOf          = "a finding tells of a removed "
	removalGoesOn      = "a removal is found again"
	removalCarried     = "a removal is carried on unverified"
	removalSettled     = "an accepted removal ends"
	removalExcused     = "a removal goes with its account"
	seenBeforeBaseline = "what is removed was last seen before the baseline"
)

// memory has all that a chain of audits saw. A member is true until its removal is settled.
type memory map[member]bool

func (b *bundle) followsBaseline() bool { return b.baseline != nil && b.baseline.began.Before(b.began) }

func (b *bundle) remember() {
	b.memory = memory{}
	if b.baseline != nil {
		maps.Copy(b.memory, b.baseline.memory)
	}
	for m := range b.memory {
		if b.settles(m) || m.subject == report.SubjectInstance && b.settles(setMember(m.name)) {
			b.memory[m] = false
		}
	}
	for _, m := range b.members() {
		b.memory[m] = true
		// A plain stack that turns out to be an instance is followed as that.
		for old := range b.memory {
			if m.subject == report.SubjectInstance && old.subject == report.SubjectStack && b.isInstance(old) {
				b.memory[old] = false
			}
		}
	}
}

// isInstance reports whether b showed a stack as an instance of a set.
func (b *bundle) isInstance(m member) bool {
	return slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool { return stackNameIn(in.StackID) == m.name })
}

// settles reports whether b's baseline has m's removal accepted, until b's date or later.
func (b *bundle) settles(m member) bool {
	holds := func(state report.State, d *report.Decision) bool {
		return state == report.StateAccepted && d != nil && d.Expires >= b.shown.Run.AsOf
	}
	f, _ := b.baseline.finding(m.removal())
	carried, _ := find(b.baseline.shown.Unverified, func(f report.EarlierFinding) bool { return toldEarlier(f) == m.removal() })
	return holds(f.State, f.Decision) || holds(carried.State, carried.Decision)
}

// objectsTo reports whether one of b's answers on a finding is no acceptance. That keeps an accepted removal in view.
func (b *bundle) objectsTo(f report.Finding) bool {
	for a := range b.answers {
		if a.verdict != accept && (a.id == f.ID || a.id == f.PatternID) {
			return true
		}
	}
	return false
}

// thorough is true of an audit that has no excuse for missing what it could reach.
func (b *bundle) thorough() bool {
	return b.calm || b.exit == 0 && !slices.ContainsFunc(b.shown.Gaps, func(g report.Gap) bool { return g.Decision != nil })
}

// holdRemovals holds that b has a finding for each removal that it must have noticed, and for nothing else.
func (y *years) holdRemovals(b *bundle) {
	for _, d := range b.findings() {
		if m, is := d.removed(); is {
			y.holdRemoval(b, m)
		}
	}
	recent := y.recent(b.ended)
	for m, unsettled := range b.memory {
		_, found := b.finding(m.removal())
		missed := func(e estate) bool {
			return e.lacksAlone(m) && b.looksFor(e, m) && e.reaches(m)
		}
		switch {
		case found, !b.thorough(), b.saw(m), !every(recent, missed):
		case !unsettled:
			y.count(removalSettled)
		case !every(recent, func(e estate) bool { return y.awaits(b, e, m) }):
			y.count(removalExcused)
		default:
			y.violated("no finding for a removed "+string(m.subject)+y.lapse(b, m), m)
		}
	}
}

// looksFor reports whether b looks for m. Under a filter, a set counts only through an instance that is known of it.
func (b *bundle) looksFor(e estate, m member) bool {
	if m.subject != report.SubjectStackSet || b.filter.flag == "" {
		return b.includes(e, m)
	}
	for in, unsettled := range b.memory {
		if unsettled && in.subject == report.SubjectInstance && in.name == m.name && e.expects(in) && b.includes(e, in) {
			return true
		}
	}
	return false
}

// awaits reports whether anyone would miss m. Nobody misses a set that was last seen with no instance in an account that is still active.
func (y *years) awaits(b *bundle, e estate, m member) bool {
	if m.subject != report.SubjectStackSet || !e.expects(m) {
		return e.expects(m)
	}
	return every(y.during(b.last(func(b *bundle) bool { return b.saw(m) })), func(then estate) bool {
		return slices.ContainsFunc(then.stacks, func(s stack) bool { return s.set == m.name && s.inSet() && e.account(s.account).active() })
	})
}

// lapse says what came between the last sight of m and b. Violations are counted by it.
func (y *years) lapse(b *bundle, m member) string {
	for b = b.baseline; b != nil && !b.saw(m); b = b.baseline {
		switch e := y.during(b)[0]; {
		case !e.expects(m):
			return " whose account was away"
		case m.subject == report.SubjectInstance && e.lacks(setMember(m.name)):
			return " whose set was away"
		}
	}
	if b != nil && m.subject == report.SubjectStackSet && !slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool { return in.StackSet == m.name }) {
		return " whose instances were not listed"
	}
	return ""
}

func (y *years) holdRemoval(b *bundle, m member) {
	y.count(removalOf + string(m.subject))
	if b.baseline.knows(m.removal()) {
		y.count(removalGoesOn)
	} else if !b.baseline.saw(m) {
		y.count(seenBeforeBaseline)
	}
	during := y.during(b)
	_, seen := b.baseline.memory[m]
	baselineHad, _ := b.baseline.finding(m.removal())
	switch {
	case !seen:
		y.violated("called removed, but never seen", m)
	case baselineHad.State == report.StateAccepted && b.settles(m) && !b.objectsTo(baselineHad):
		y.violated("called removed, but settled", m)
	case m.subject == report.SubjectStackSet && !every(during, func(e estate) bool { return e.expects(m) }):
		// A set is lost with the account that held it, though its instances are elsewhere.
	case !slices.ContainsFunc(during, func(e estate) bool { return e.lacks(m) }):
		y.violated("called removed, but still there", m)
	case !slices.ContainsFunc(during, func(e estate) bool { return b.includes(e, m) && b.reaches(e, m) }):
		y.violated("called removed, but not looked for", m)
	case !slices.ContainsFunc(during, func(e estate) bool { return e.expects(m) }) && b.calm:
		y.violated("called removed, but gone with its account", m)
	}
}

// holdCarried holds that b loses nothing that its baseline handed on.
func (y *years) holdCarried(b *bundle) {
	during, handsOn := y.during(b), b.handsOn()
	for _, d := range b.baseline.handsOn() {
		_, found := b.finding(d)
		carried := slices.ContainsFunc(handsOn, d.sameProperty)
		m, isRemoval := d.removed()
		switch {
		case found:
		case isRemoval && carried:
			y.count(removalCarried)
		case isRemoval && b.memory[m]:
			if every(during, func(e estate) bool { return e.lacksAlone(m) && y.awaits(b, e, m) }) {
				y.violated("a removal is dropped", m)
			}
		case d.needsNewRole() && carried:
			y.count(grantCarried)
		case d.needsNewRole():
			y.holdResolvedGrant(b, d)
		}
	}
}
