package years

import (
	"slices"

	"github.com/driftaudit/driftaudit/report"
)

// This file is the design's table of outcomes. A part that fits none of its rows has failed, and must block.

// unexamined returns the reason why b may have skipped the part that has a difference, or "" if there is none.
func (y *years) unexamined(b *bundle, e orgState, d difference) exemption {
	s, _ := e.stack(d.place)
	in, _ := b.instance(d.place)
	calledInSync := in.Status == report.InSync && !d.needsRole() // no accepted gap can justify a wrong IN_SYNC
	isAccepted := func(g report.Gap) bool { return b.ruling().accepts(target{gap: g}) }
	switch {
	case !calledInSync && slices.ContainsFunc(b.failuresOver(s), isAccepted):
		return gapAccepted
	case y.cannotCompare(b, e, s, d):
		return impossible
	case b.skips(e, s, d):
		return skipped
	}
	return ""
}

// skips reports whether this kind of run does not look at a difference.
func (b *bundle) skips(e orgState, s stack, d difference) bool {
	admin := e.account(s.search().account)
	switch {
	case d.isGrant() && b.noGrants:
		return true
	case b.role:
		// An account that the filters leave out need not be searched, unless the history has this set.
		unreachable := admin.noRole || slices.Contains(e.denied, s.search())
		leftOut := admin.id != management && !b.includesAccount(admin)
		return s.inSet() && unreachable && leftOut && !b.expected[setEntity(s.set)]
	}
	return !b.omitsRole() && (d.needsRole() || admin.id != management)
}

// cannotCompare reports whether no audit could have compared the part.
func (y *years) cannotCompare(b *bundle, e orgState, s stack, d difference) bool {
	switch {
	case e.account(s.account).suspended:
		return true
	case s.inSet() && !b.hasSet(s.set):
		return e.account(s.search().account).suspended || b.mayPassOverRegion(e, s.search())
	}
	return b.lacksRow(e, s, d) && b.last(y.comparedEveryType) == nil
}

// lacksRow reports whether AWS gives b no row for a difference's resource.
func (b *bundle) lacksRow(e orgState, s stack, d difference) bool {
	entered := b.role && !e.account(s.account).noRole
	return !d.needsRole() && (s.noRow == d.resource || b.hidesUnknownRows && !entered && s.unreadable == d.resource)
}

// comparedEveryType reports whether b read a stack that had a row for each resource.
func (y *years) comparedEveryType(b *bundle) bool {
	return slices.ContainsFunc(b.rows(), func(in report.Instance) bool {
		return in.Resources.Checked > 0 && every(y.during(b), func(e orgState) bool {
			s, exists := e.stack(placeOf(in))
			return exists && s.obstacle == obstacle{} && s.set != "hooks" // which has none of the usual types
		})
	})
}

// mayPassOverRegion reports whether an SCP denies a search in a Region that nothing shows to be in use.
func (b *bundle) mayPassOverRegion(e orgState, search place) bool {
	inUse := slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool {
		return placeOf(in).stackSearch() == search
	})
	named := b.filter.flag == "--admin-regions" || b.expectsSetAt(search)
	othersAnswer := slices.ContainsFunc(regions, func(region string) bool {
		return b.searched(place{account: search.account, region: region})
	})
	return slices.Contains(e.denied, search) && !inUse && !named && othersAnswer
}

// expectsSetAt reports whether b's history has a set that this search would find.
func (b *bundle) expectsSetAt(search place) bool {
	return slices.ContainsFunc(stackSets, func(s stackSet) bool {
		return s.search() == search && b.expected[setEntity(s.name)]
	})
}

// mayRead reports whether b set out to examine the part with a difference, and had the rights to.
func (b *bundle) mayRead(e orgState, d difference) bool {
	s, exists := e.stack(d.place)
	a := e.account(d.account)
	// The stack of a set that is not found is checked as a plain one.
	asPlain := b.includes(e, entity{report.SubjectStack, s.name(), s.account, s.region}) && !d.needsSet()
	switch {
	case !exists, !a.active(), !b.includes(e, s.entity()) && !asPlain:
		return false
	case d.isGrant() && b.noGrants, d.needsNewRole() && a.oldRole:
		return false
	case d.needsRole():
		return b.role && !a.noRole || s.account == management
	}
	return s.noRow != d.resource && s.unreadable != d.resource
}

// mustFind reports whether b must find a grant, a template or a parameter that differs. To confirm that a parameter
// differs, the audit must read the overrides in the set's account. It need not do so if the value equals the set's.
func (b *bundle) mustFind(e orgState, d difference) bool {
	s, _ := e.stack(d.place)
	if d.path == parameter && e.account(s.search().account).oldRole {
		return false
	}
	lacksSet := d.needsSet() && (!s.inSet() || !b.saw(s.entity()))
	lacksRole := d.isGrant() && (s.noRow == d.resource || s.unreadable == d.resource) // so that part has failed
	return b.role && b.mayRead(e, d) && !lacksSet && !lacksRole
}
