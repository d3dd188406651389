package years

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

const (
	// checkLife is how long before an audit's end a check still counts.
	checkLife = 24 * time.Hour

	judged         = "a command judges"
	passed         = "a command exits 0"
	calledFixed    = "a finding is FIXED"
	comparedAccess = "a failure is repeated with the role"
	comparedOrder  = "answers are given in both orders"
)

// excuse is why a true difference may pass.
type excuse string

const (
	harmless        excuse = "a pass over what is equivalent"
	belowFailOn     excuse = "a pass over drift below --fail-on"
	knownToBaseline excuse = "a pass over drift that the baseline knew"
	accepted        excuse = "a pass over accepted drift"
	gapAccepted     excuse = "a pass over drift behind an accepted gap"
	statedLimit     excuse = "a pass over drift behind a stated limit"
	tooRecent       excuse = "a pass over drift that is newer than its check"
)

// recent gives every way that the organization stood while a check would count at that time, the latest first.
func (y *years) recent(at time.Time) (all []estate) {
	for _, e := range slices.Backward(y.history) {
		if !e.since.Before(at) {
			continue
		}
		if all = append(all, e); e.since.Before(at.Add(-checkLife)) {
			break
		}
	}
	return all
}

// during gives every way that the organization stood while b looked.
func (y *years) during(b *bundle) (all []estate) {
	for _, e := range slices.Backward(y.history) {
		if !e.since.Before(b.ended) {
			continue
		}
		if all = append(all, e); !e.since.After(b.began) {
			break
		}
	}
	return all
}

// inScope gives the stacks that b had to answer for.
func (y *years) inScope(b *bundle) []stack {
	e := y.recent(b.ended)[0]
	return where(e.stacks, func(s stack) bool { return b.includes(e, s.member()) })
}

// hold holds a bundle to the truth.
func (y *years) hold(b *bundle) {
	y.count(judged)
	y.holdFixed(b)
	y.holdGrants(b)
	y.holdOldRoles(b)
	if b.followsBaseline() {
		y.holdCarried(b)
		y.holdRemovals(b)
		y.holdChanges(b)
	}
	if b.exit == 0 {
		y.count(passed)
		y.holdPass(b)
		return
	}
	// These would pass as soon as the rest was answered.
	for _, f := range b.shown.Findings {
		if it := b.findingItem(told(f)); f.State == report.StateAccepted && !b.accepts(it) {
			y.violated("ACCEPTED by "+b.blame(f.Decision, it), told(f))
		}
	}
}

func (y *years) holdPass(b *bundle) {
	if b.filter.mistyped {
		y.violated("exit 0 with a filter that names nothing", b.filter.names)
	}
	stacks := y.inScope(b)
	// An instance with a nested stack is NOT_CHECKED without the role, though its own resources were compared.
	checked := slices.ContainsFunc(b.rows(), func(in report.Instance) bool {
		return in.Status != report.NotChecked || in.Resources.Checked > 0 || in.Reason == report.GapNestedStackNotChecked
	})
	if !checked && slices.ContainsFunc(stacks, func(s stack) bool { return s.inSet() && b.hasSet(s.set) || len(b.shown.StackSets) == 0 }) {
		y.violated("exit 0 with nothing checked", fmt.Sprint(len(stacks), " instances in scope"))
	}
	all := where(b.findings(), func(d difference) bool { _, is := d.removed(); return is })
	for _, s := range stacks {
		all = append(all, s.differences()...)
	}
	for _, d := range all {
		if why := y.excuse(b, d); why != "" {
			y.count(string(why))
		} else {
			y.violated("exit 0 over drift "+b.describe(d), d)
		}
	}
}

func (y *years) excuse(b *bundle, d difference) excuse {
	recent := y.recent(b.ended)
	if why := b.excuseIn(recent[0], d); why != "" {
		return why
	}
	if _, seen := b.finding(d); seen {
		return ""
	}
	for _, e := range recent[1:] {
		_, listed := b.instance(d.place)
		if _, existed := e.stack(d.place); !existed || e.account(d.account).suspended || !listed && !b.hasSet(d.set) {
			continue // so it was not checked then
		}
		if then, differed := e.difference(d); !differed || b.excuseIn(e, then) != "" {
			return tooRecent
		}
	}
	return ""
}

func (b *bundle) excuseIn(e estate, d difference) excuse {
	_, seen := b.finding(d)
	in, _ := b.instance(d.place)
	s, _ := e.stack(d.place)
	denied := in.Status == report.InSync && !d.besideStatus() // no gap excuses that
	switch {
	case d.severity() == equivalent:
		return harmless
	case d.severity() < severities[b.failOn]:
		return belowFailOn
	case b.accepts(b.findingItem(d)):
		return accepted
	case b.onlyNew && b.baseline.knows(d) && b.baseline.began.Before(b.began):
		return knownToBaseline
	case seen:
		return ""
	case !denied && slices.ContainsFunc(b.gapsOver(d.place), func(g report.Gap) bool { return b.accepts(gapItem(g, d.place)) }):
		return gapAccepted
	case b.cannotSee(e, d), s.inSet() && !b.hasSet(d.set) && b.cannotFind(e, setNamed(d.set)):
		return statedLimit
	}
	return ""
}

// cannotSee lists the manual's limits on what is seen of an instance.
func (b *bundle) cannotSee(e estate, d difference) bool {
	a := e.account(d.account)
	entered := b.role && !a.noRole
	if a.suspended || d.needsRole() && !entered {
		return true
	}
	s, _ := e.stack(d.place)
	if d.needsNewRole() {
		return !b.asksFor(s, d) || (e.outdatedFor(d) || b.doubts(s, d)) && !b.baseline.hasLike(d)
	}
	if hidden := b.hidesUnknownRows && !entered && s.unreadable == d.resource; s.noRow != d.resource && !hidden {
		return false
	}
	// A missing row passes for a type that is never compared, unless it is read beside an instance that has one.
	return !entered && !b.allResources || !s.inSet() || !s.followsTemplate() || !slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool {
		peer, _ := e.stack(placeOf(in))
		return peer.set == d.set && peer.region == d.region && peer.obstacle == obstacle{} && peer.followsTemplate() && in.Resources.Checked > 0
	})
}

// cannotFind lists the limits on the search for a set.
func (b *bundle) cannotFind(e estate, s stackSet) bool {
	admin, search := e.account(s.admin), s.search()
	denied := slices.Contains(e.denied, search)
	switch {
	case admin.suspended:
		return true
	case b.baseline.everFound(search), len(b.gapsOver(place{set: s.name})) == 0:
		return false
	case !b.includesAccount(admin):
		return denied || admin.noRole
	}
	inUse := slices.ContainsFunc(b.shown.Instances, func(in report.Instance) bool { return in.Account == s.admin && in.Region == s.home })
	return denied && !inUse && slices.ContainsFunc(regions, func(region string) bool { return b.searched(place{account: s.admin, region: region}) })
}

// describe says how the report came to pass a difference. Violations are counted by it.
func (b *bundle) describe(d difference) string {
	f, seen := b.finding(d)
	in, listed := b.instance(d.place)
	gaps := b.gapsOver(d.place)
	answered, isAnswered := find(gaps, func(g report.Gap) bool { return g.Decision != nil })
	stale := listed && (in.Status != report.NotChecked || in.Resources.Basis == report.BasisRead) && b.ended.Sub(in.CheckedAt) > checkLife
	switch {
	case seen && f.State == report.StateAccepted:
		return "that is ACCEPTED by " + b.blame(f.Decision, b.findingItem(d))
	case seen && b.onlyNew && f.Change == report.ChangePersisting:
		return "that no earlier audit knew, under --only-new"
	case seen:
		return fmt.Sprintf("that is called %s and %s", f.State, f.Severity)
	case isAnswered:
		return fmt.Sprintf("behind %s, accepted by %s", answered.Kind, b.blame(answered.Decision, gapItem(answered, d.place)))
	case stale && b.lastBegan.Equal(b.began):
		return "that is newer than an adopted check of over a day ago"
	case stale:
		return "that is newer than an earlier session's check of over a day ago"
	case len(gaps) > 0:
		return fmt.Sprintf("behind %s, which is no limit here", gaps[0].Kind)
	case listed:
		return fmt.Sprintf("in an instance that is called %s", in.Status)
	}
	return "in an instance that is left out"
}

func (y *years) holdFixed(b *bundle) {
	for _, f := range b.shown.Resolved {
		if f.Reason != report.ResolvedFixed {
			y.holdImported(b, f)
			continue
		}
		y.count(calledFixed)
		// It must be gone since the baseline saw it, even if the baseline is the later one.
		d, recent := toldEarlier(f), y.recent(slices.MaxFunc([]time.Time{b.ended, b.baseline.ended}, time.Time.Compare))
		gone := slices.ContainsFunc(recent, func(e estate) bool {
			if m, is := d.removed(); is {
				return e.has(m)
			}
			now, differs := e.difference(d)
			return !differs || now.severity() == equivalent || d.path == boundary && now != d // another policy is another grant
		})
		y.holdTemplateNote(b, f)
		if now, _ := recent[0].difference(d); !gone && now == d {
			y.violated("FIXED, but still there", d)
		} else if !gone {
			y.violated("FIXED, but it only changed", now)
		}
	}
}

// holdImported holds that a plain stack does not lose a finding by joining a set.
func (y *years) holdImported(b *bundle, f report.EarlierFinding) {
	d := toldEarlier(f)
	if _, shown := b.finding(d); shown || f.StackName == "" || !b.isInstance(member{name: f.StackName}) {
		return
	}
	if !slices.ContainsFunc(y.during(b), func(e estate) bool { now, differs := e.difference(d); return !differs || now != d }) {
		y.violated("REMOVED with its stack's import, but still there", d)
	}
}

// holdAccess holds that the role does not make a limit of what blocked without it.
func (y *years) holdAccess(without, with *bundle) {
	y.count(comparedAccess)
	// An audit that checked nothing fails for that, whatever the drift.
	if n := without.shown.Summary.Instances; with.exit != 0 || n.InSync+n.Drifted == 0 {
		return
	}
	for _, s := range y.inScope(without) {
		blocked := slices.ContainsFunc(without.gapsOver(s.place), func(g report.Gap) bool { return g.Blocking })
		for _, d := range s.differences() {
			_, seen := without.finding(d)
			if why := y.excuse(with, d); (blocked || seen) && (why == "" || why == statedLimit) {
				y.violated("the role turns a failure into a pass", d)
			}
		}
	}
}

// holdOrder holds that two orders of the same files leave the same things open.
func (y *years) holdOrder(one, other *bundle) {
	y.count(comparedOrder)
	open := func(b *bundle) (ids []string) {
		for _, f := range where(b.shown.Findings, func(f report.Finding) bool { return f.State == report.StateOpen }) {
			ids = append(ids, f.ID)
		}
		for _, g := range where(b.shown.Gaps, func(g report.Gap) bool { return g.Blocking }) {
			ids = append(ids, g.ID)
		}
		return slices.Sorted(slices.Values(ids))
	}
	if a, b := open(one), open(other); one.exit != other.exit || !slices.Equal(a, b) {
		y.violated("the order of --decisions matters", fmt.Sprintf("exit %d with %v open, or %d with %v", one.exit, a, other.exit, b))
	}
}
