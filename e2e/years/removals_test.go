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
	removalWithAccount = "a removal goes with its account"
	seenBeforeBaseline = "what is removed was last seen before the baseline"
)

// seenEntities has every entity that a chain of audits saw. The value is true while the entity is still expected, and
// false once its removal is accepted.
type seenEntities map[entity]bool

func (b *bundle) updateExpected() {
	b.expected = seenEntities{}
	if b.baseline != nil {
		maps.Copy(b.expected, b.baseline.expected)
	}
	for m := range b.expected {
		if b.acceptsRemoval(m) || m.subject == report.SubjectInstance && b.acceptsRemoval(setEntity(m.name)) {
			b.expected[m] = false
		}
	}
	for _, m := range b.entities() {
		b.expected[m] = true
		// A plain stack that turns out to be an instance is tracked as an instance from now on.
		for old := range b.expected {
			if m.subject == report.SubjectInstance && old.subject == report.SubjectStack && b.isInstance(old) {
				b.expected[old] = false
			}
		}
	}
}

// isInstance reports whether b showed a stack as an instance of a set.
func (b *bundle) isInstance(m entity) bool {
	return slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool {
		return stackNameIn(in.StackID) == m.name
	})
}

// acceptsRemoval reports whether b's baseline has an acceptance of m's removal that has not expired by b's date, and
// that no later answer has ended.
func (b *bundle) acceptsRemoval(m entity) bool {
	r := b.ruling()
	r.chain = b.baseline
	return b.baseline != nil && slices.ContainsFunc(b.baseline.live, func(f finding) bool {
		inForce := f.State == report.StateAccepted && f.Decision.Expires >= b.shown.Run.AsOf
		replaced := anyIn(r.replaced(), func(e entry) bool { return e.produced(f.Decision) })
		return f.truth == m.removal() && inForce && !r.objected(target{finding: f}) &&
			(!replaced || r.accepts(target{finding: f}))
	})
}

// disputes reports whether an answer on a finding was ever anything but an acceptance.
func (b *bundle) disputes(f finding) bool {
	for e := range b.entries {
		if e.decision != accept && (e.id == f.ID || e.id == f.PatternID) {
			return true
		}
	}
	return false
}

// thorough reports whether b was undisturbed or had no failed part. Such an audit must notice every
// removal that it can list.
func (b *bundle) thorough() bool {
	hasFailed := func(g report.Gap) bool { return g.Outcome == report.Failed }
	return b.undisturbed || !slices.ContainsFunc(b.shown.Gaps, hasFailed)
}

// checkRemovals checks that b has a finding for each removal that it must have noticed, and for no other.
func (y *years) checkRemovals(b *bundle) {
	for _, f := range b.findings() {
		if m, is := f.truth.removed(); is {
			y.checkRemoval(b, m)
		}
	}
	recent := y.recent(b.ended)
	for m, unsettled := range b.expected {
		_, found := b.finding(m.removal())
		missed := func(e orgState) bool {
			return e.lacksAlone(m) && b.looksFor(e, m) && e.canList(m)
		}
		switch {
		case found, !b.thorough(), b.saw(m), !every(recent, missed):
		case !unsettled:
			y.count(removalSettled)
		case !every(recent, func(e orgState) bool { return y.stillExpected(b, e, m) }):
			y.count(removalWithAccount)
		default:
			y.violated("no finding for a removed "+string(m.subject)+y.describeAbsence(b, m), m)
		}
	}
}

// looksFor reports whether b looks for m. With a filter, b looks for a set only if the filter includes
// one of its known instances.
func (b *bundle) looksFor(e orgState, m entity) bool {
	if m.subject != report.SubjectStackSet || b.filter.flag == "" {
		return b.includes(e, m)
	}
	for in, unsettled := range b.expected {
		if unsettled && in.subject == report.SubjectInstance && in.name == m.name && e.expects(in) && b.includes(e, in) {
			return true
		}
	}
	return false
}

// stillExpected reports whether m's absence must be reported. That is not so for a set if, when it was last seen, it
// had no instance in an account that is still active.
func (y *years) stillExpected(b *bundle, e orgState, m entity) bool {
	if m.subject != report.SubjectStackSet || !e.expects(m) {
		return e.expects(m)
	}
	return every(y.during(b.last(func(b *bundle) bool { return b.saw(m) })), func(then orgState) bool {
		return slices.ContainsFunc(then.stacks, func(s stack) bool {
			return s.set == m.name && s.inSet() && e.account(s.account).active()
		})
	})
}

// describeAbsence says what happened between the last audit that saw m and b. Violations are grouped by this text.
func (y *years) describeAbsence(b *bundle, m entity) string {
	for b = b.baseline; b != nil && !b.saw(m); b = b.baseline {
		switch e := y.during(b)[0]; {
		case !e.expects(m):
			return " whose account was away"
		case m.subject == report.SubjectInstance && e.lacks(setEntity(m.name)):
			return " whose set was away"
		}
	}
	isInSet := func(in report.Instance) bool { return in.StackSet == m.name }
	if b != nil && m.subject == report.SubjectStackSet && !slices.ContainsFunc(b.shown.Instances, isInSet) {
		return " whose instances were not listed"
	}
	return ""
}

func (y *years) checkRemoval(b *bundle, m entity) {
	y.count(removalOf + string(m.subject))
	if b.baseline.hasLive(m.removal()) {
		y.count(removalGoesOn)
	} else if !b.baseline.saw(m) {
		y.count(seenBeforeBaseline)
	}
	during := y.during(b)
	_, seen := b.baseline.expected[m]
	baselineHad, _ := b.baseline.finding(m.removal())
	hadFindings := slices.ContainsFunc(b.baseline.live, func(f finding) bool {
		return f.entity() == m && f.truth != m.removal()
	})
	leftBehind := slices.ContainsFunc(b.baseline.live, func(f finding) bool {
		return f.entity() == m && f.StackID != "" && slices.ContainsFunc(during, func(e orgState) bool {
			s, exists := e.stack(m.place())
			return exists && !f.isOn(s)
		})
	})
	switch {
	case !seen:
		y.violated("called removed, but never seen", m)
	case baselineHad.State == report.StateAccepted && b.acceptsRemoval(m) && !b.disputes(baselineHad):
		y.violated("called removed, but settled", m)
	case m.subject == report.SubjectInstance && leftBehind:
		// The instance was made again, and its findings are on the earlier stack, which may have been retained.
	case m.subject == report.SubjectStackSet && !every(during, func(e orgState) bool { return e.expects(m) }):
		// A set is lost with the account that held it, though its instances are elsewhere.
	case !slices.ContainsFunc(during, func(e orgState) bool { return e.lacks(m) }):
		y.violated("called removed, but still there", m)
	case !slices.ContainsFunc(during, func(e orgState) bool { return b.includes(e, m) && b.canList(e, m) }):
		y.violated("called removed, but not looked for", m)
	case hadFindings && during[0].account(m.account).active():
		// It may have been retained as its account left the target OU, and its findings with it.
	case !slices.ContainsFunc(during, func(e orgState) bool { return e.expects(m) }) && b.undisturbed:
		y.violated("called removed, but gone with its account", m)
	}
}
