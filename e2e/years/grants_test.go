package years

import (
	"slices"

	"github.com/driftaudit/driftaudit/report"
)

const (
	grantFound      = "a grant is found"
	parameterFound  = "a diverged parameter is found"
	documentReopens = "a new document reopens an accepted grant"
	grantCarried    = "a grant or a parameter is carried on unverified"
	oldRoleNoted    = "an old role is noted"
	oldRoleBlocks   = "an old role blocks"
)

// asksFor reports whether b sets out to read a grant or a parameter.
func (b *bundle) asksFor(s stack, d difference) bool {
	if d.isGrant() {
		return b.role && !b.noGrants
	}
	return b.role && !slices.Contains(s.drift[:], swapped) && b.saw(member{report.SubjectInstance, d.set, d.account, d.region})
}

func (b *bundle) canRead(e estate, d difference) bool {
	s, _ := e.stack(d.place)
	a := e.account(d.account)
	return b.asksFor(s, d) && a.active() && !a.noRole && !e.outdatedFor(d) && !b.doubts(s, d)
}

// outdatedFor reports whether a first release's role hides d. A parameter takes the overrides in the set's account too.
func (e estate) outdatedFor(d difference) bool {
	return e.account(d.account).oldRole || d.path == parameter && e.account(setNamed(d.set).admin).oldRole
}

// doubts reports whether AWS gave no row for a grant's role, and b says that it could not judge it.
func (b *bundle) doubts(s stack, d difference) bool {
	return d.isGrant() && s.noRow == d.resource && slices.ContainsFunc(b.shown.Gaps, func(g report.Gap) bool {
		return g.Kind == report.GapGrantUncertain && spans(g, d.place)
	})
}

// hasLike reports whether b hands on a finding of d's kind in d's stack.
func (b *bundle) hasLike(d difference) bool {
	return b != nil && slices.ContainsFunc(b.handsOn(), func(other difference) bool {
		return other.place == d.place && other.needsNewRole() && other.isGrant() == d.isGrant()
	})
}

// holdGrants holds that each grant and parameter shown is true, and that a calm audit shows all that it can read.
func (y *years) holdGrants(b *bundle) {
	during := y.during(b)
	for _, f := range b.shown.Findings {
		d := told(f)
		switch f.Kind {
		case report.KindUndeclaredGrant:
			y.count(grantFound)
		case report.KindParameterDiverged:
			y.count(parameterFound)
		default:
			continue
		}
		// A document that could not be read is a gap, and the finding has only the policy's name.
		unread := d.path == inlinePolicy && f.Document == "" && len(b.gapsOver(d.place)) > 0
		if !slices.ContainsFunc(during, func(e estate) bool { now, differs := e.difference(d); return differs && (now == d || unread) }) {
			y.violated(string(f.Kind)+" is invented", d)
		}
		if d.path == inlinePolicy && f.Change == report.ChangeChanged && f.Decision != nil && f.Decision.Status == report.DecisionValueChanged {
			y.count(documentReopens)
		}
	}
	for _, s := range y.inScope(b) {
		in, listed := b.instance(s.place)
		for _, d := range where(s.differences(), difference.needsNewRole) {
			if _, found := b.finding(d); !found && b.calm && listed && in.Status != report.NotChecked && b.canRead(during[0], d) {
				y.violated("a grant or a parameter is missed", d)
			}
		}
	}
}

// holdResolvedGrant holds that b let go of a grant or a parameter only because it read it, or its stack went.
func (y *years) holdResolvedGrant(b *bundle, d difference) {
	f, resolved := find(b.shown.Resolved, func(f report.EarlierFinding) bool { return toldEarlier(f) == d })
	holder := member{report.SubjectInstance, d.set, d.account, d.region}
	if f.StackName != "" {
		holder.subject, holder.name = report.SubjectStack, f.StackName
	}
	during := y.during(b)
	switch {
	case !resolved:
		y.violated("a grant or a parameter is dropped", d)
	case !every(during, func(e estate) bool { return e.has(holder) }):
	case every(during, func(e estate) bool { now, differs := e.difference(d); return differs && now == d }):
		y.violated("a grant or a parameter is resolved, but still there", d)
	case !slices.ContainsFunc(during, func(e estate) bool { return b.canRead(e, d) }):
		y.violated("a grant or a parameter is resolved unread", d)
	}
}

// holdOldRoles holds that the first release's roles give one gap, and block only where the baseline has a finding that they hide.
func (y *years) holdOldRoles(b *bundle) {
	if !b.calm {
		return
	}
	e := y.during(b)[0]
	noted := where(b.shown.Gaps, func(g report.Gap) bool { return g.Kind == report.GapRoleOutdated })
	affected := func(id string) bool {
		return slices.ContainsFunc(e.stacks, func(s stack) bool {
			return s.account == id && e.outdatedFor(difference{place: s.place, path: parameter})
		})
	}
	if len(noted) > 1 || len(noted) == 1 && (noted[0].Blocking || !every(noted[0].Accounts, affected)) {
		y.violated("ROLE_OUTDATED is repeated, blocks or is invented", noted)
	}
	for _, in := range b.shown.Instances {
		p, a := placeOf(in), e.account(in.Account)
		if !b.role || !a.oldRole || a.noRole || in.Status == report.NotChecked {
			continue
		}
		s, _ := e.stack(p)
		hides := func(d difference) bool { return d.place == p && d.needsNewRole() && b.asksFor(s, d) }
		owed := b.baseline != nil && slices.ContainsFunc(b.baseline.handsOn(), hides)
		blocks := slices.ContainsFunc(b.shown.Gaps, func(g report.Gap) bool {
			return g.Kind == report.GapAccessDenied && g.StackSet == p.set && slices.Contains(g.Covers, p.stackSearch().String())
		})
		switch {
		case owed && blocks:
			y.count(oldRoleBlocks)
		case owed:
			y.violated("an old role hides a finding, and does not block", p)
		case blocks:
			y.violated("an old role blocks with no finding to hide", p)
		case len(noted) > 0 && spans(noted[0], p.stackSearch()):
			y.count(oldRoleNoted)
		case hides(difference{place: p, path: parameter}):
			y.violated("an old role goes unmentioned", p)
		}
	}
}
