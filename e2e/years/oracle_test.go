package years

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

const (
	// checkLife is how long before an audit's end a check still counts.
	checkLife = 24 * time.Hour

	judged         = "a command judges"
	passed         = "a command exits 0"
	comparedAccess = "a failure is repeated with the role"
	comparedOrder  = "answers are given in both orders"
	flagOmitted    = "the role or --stacks is left out"
	carriedCounts  = "a finding that was not examined is open"
	hiddenReopens  = "a hidden value changes behind an acceptance"
)

// exemption is a reason for which the design lets a finding pass, or lets a true difference go unreported.
type exemption string

const (
	harmless        exemption = "a pass over what is equivalent"
	belowFailOn     exemption = "a pass over drift below --fail-on"
	knownToBaseline exemption = "a pass over drift that the baseline knew"
	accepted        exemption = "a pass over accepted drift"

	gapAccepted exemption = "drift is behind an accepted gap"
	skipped     exemption = "drift is in a part that was skipped"
	impossible  exemption = "drift is in a part that nothing can compare"
	tooRecent   exemption = "drift is newer than its check"
)

// recent returns every state that the organization had during the checkLife before at, the latest first.
func (y *years) recent(at time.Time) (all []orgState) {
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

// during returns every state that the organization had while b's audit ran, the latest first.
func (y *years) during(b *bundle) (all []orgState) {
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

// inScope returns the stacks that b had to examine. Plain stacks count once any audit of the chain had --stacks.
func (y *years) inScope(b *bundle) []stack {
	e := y.during(b)[0]
	return where(e.stacks, func(s stack) bool {
		return b.selects(e, s.entity()) && (s.inSet() || b.stacks || b.omitsStacks())
	})
}

func (b *bundle) omitsRole() bool {
	return !b.role && b.last(func(b *bundle) bool { return b.role }) != nil
}

func (b *bundle) omitsStacks() bool {
	return !b.stacks && b.allowsPlainStacks() && b.last(func(b *bundle) bool { return b.stacks }) != nil
}

// checkBundle checks a bundle against the true state of the organization.
func (y *years) checkBundle(b *bundle) {
	y.count(judged)
	y.checkAcceptances(b)
	y.checkGrants(b)
	y.checkOldRoles(b)
	if b.baseline != nil {
		y.checkEndings(b)
		y.checkRemovals(b)
		y.checkChanges(b)
	}
	if b.omitsRole() || b.omitsStacks() {
		if y.count(flagOmitted); !b.hasGap(report.GapNotExamined) {
			y.violated("a flag is left out, and no part has failed", b.flags())
		}
	}
	if b.exit == 0 {
		y.count(passed)
	}
	if b.shown.Summary.Verdict != report.VerdictIncomplete || b.exit == 0 {
		y.checkCompleteness(b)
		y.checkOpenFindings(b)
		y.checkUnreported(b)
	}
}

// checkAcceptances checks that the oracle's ledger accepts everything that b reports as accepted, and
// that every other failure blocks.
func (y *years) checkAcceptances(b *bundle) {
	r := b.ruling()
	for _, m := range b.targets() {
		f, g := m.finding, m.gap
		switch {
		case f.State == report.StateAccepted && !r.accepts(m):
			y.violated("ACCEPTED by "+r.explainAnswer(m), f.truth)
		case g.Outcome == report.Failed && !g.Blocking && !r.accepts(m):
			y.violated("a gap is accepted by "+r.explainAnswer(m), g.ID)
		case g.Blocking && !g.OutOfScope && (b.exit == 0 || b.exit == 3):
			y.violated("a gap blocks, and the audit counts as complete", g.ID)
		case f.truth.isHidden() && f.Change == report.ChangeChanged && f.Lapsed:
			y.count(hiddenReopens)
		}
	}
}

// checkCompleteness checks what must be true of any complete audit, whatever has drifted.
func (y *years) checkCompleteness(b *bundle) {
	if b.filter.mistyped {
		y.violated("complete with a filter that names nothing", b.filter.names)
	}
	checked := slices.ContainsFunc(b.rows(), func(in report.Instance) bool { return in.Status != report.NotChecked })
	hadToCheck := slices.ContainsFunc(y.inScope(b), func(s stack) bool {
		// A set in a suspended account cannot be found, so only the history can tell that it exists.
		last, of := y.during(b)[0], setEntity(s.set)
		knowable := !s.inSet() || last.expects(of) || b.expected[of]
		return s.inSet() && b.hasSet(s.set) || len(b.shown.StackSets) == 0 && knowable && b.includes(last, s.entity())
	})
	if !checked && (hadToCheck || len(b.rows()) > 0) {
		y.violated("complete with nothing checked", fmt.Sprint(len(y.inScope(b)), " stacks in scope"))
	}
	failed := slices.ContainsFunc(b.shown.Gaps, func(g report.Gap) bool { return g.Outcome == report.Failed })
	if b.shown.Summary.Verdict == report.VerdictClean && (failed || !b.role || b.noGrants) {
		y.violated("CLEAN, though a part was skipped or a gap was accepted", b.flags())
	}
}

// checkOpenFindings checks that each open finding in scope affects the verdict and the exit code, whether b or an
// earlier audit saw it.
func (y *years) checkOpenFindings(b *bundle) {
	for _, f := range b.live {
		inScope := !f.carried || every(y.during(b), func(e orgState) bool { return b.selects(e, f.entity()) })
		if !inScope || !f.truth.isModelled() {
			continue
		}
		why := b.exemptionFor(f)
		if open := why != harmless && why != accepted; open && b.shown.Summary.Verdict != report.VerdictFindings {
			y.violated("an open finding, and the verdict is not FINDINGS", f.truth)
		} else if open && f.carried {
			y.count(carriedCounts)
		}
		if b.exit == 0 && why == "" {
			y.violated(fmt.Sprintf("exit 0 over a finding that is %s, %s and %s", f.State, f.Severity, f.Change), f.truth)
		} else if b.exit == 0 {
			y.count(string(why))
		}
	}
}

// exemptionFor returns the reason why a finding may leave the exit code at 0, or "" if there is none.
func (b *bundle) exemptionFor(f finding) exemption {
	earlier, _ := b.baseline.withID(f.ID)
	switch {
	case f.truth.severity() == equivalent:
		return harmless
	case b.ruling().accepts(target{finding: f}) && f.State == report.StateAccepted:
		return accepted
	case f.truth.severity() < severities[b.failOn]:
		return belowFailOn
	case b.onlyNew && b.baseline.hasLive(f.truth) && earlier.State != report.StateAccepted:
		return knownToBaseline
	}
	return ""
}

// checkUnreported checks that a complete audit reports every true difference in scope, however slight.
func (y *years) checkUnreported(b *bundle) {
	for _, s := range y.inScope(b) {
		for _, d := range s.differences() {
			if _, seen := b.finding(d); seen {
				continue
			}
			switch why := y.unreported(b, d); {
			case why == "":
				y.violated("complete, but it misses drift "+b.describe(s), d)
			case why == skipped && b.shown.Summary.Verdict == report.VerdictClean:
				y.violated("CLEAN over drift in a part that was skipped", d)
			default:
				y.count(string(why))
			}
		}
	}
}

// unreported returns the reason why b may have no finding for a difference, or "" if there is none.
func (y *years) unreported(b *bundle, d difference) exemption {
	recent := y.recent(b.ended)
	if why := y.unexamined(b, recent[0], d); why != "" {
		return why
	}
	for _, e := range recent[1:] {
		_, listed := b.instance(d.place)
		_, existed := e.stack(d.place)
		if !existed || e.account(d.account).suspended || !listed && !b.hasSet(d.set) {
			continue // so it was not checked then
		}
		then, differed := e.difference(d)
		if _, seen := b.finding(then); !differed || seen || y.unexamined(b, e, then) != "" {
			return tooRecent
		}
	}
	return ""
}

// describe says how the report shows a stack whose drift it misses. Violations are grouped by this text.
func (b *bundle) describe(s stack) string {
	in, listed := b.instance(s.place)
	switch {
	case !listed:
		return "in a stack that is left out"
	case in.Status == report.NotChecked:
		return fmt.Sprintf("behind %s, which is no limit here", in.Reason)
	case b.ended.Sub(in.CheckedAt) > checkLife:
		return "that is newer than a check of over a day ago"
	}
	return fmt.Sprintf("in a stack that is called %s", in.Status)
}

// checkAccess checks that adding the role does not make an audit pass over drift that was found, or was behind a
// blocking gap, without the role.
func (y *years) checkAccess(without, with *bundle) {
	y.count(comparedAccess)
	if with.exit != 0 {
		return
	}
	for _, s := range y.inScope(without) {
		blocked := slices.ContainsFunc(without.failuresOver(s), func(g report.Gap) bool {
			return g.Blocking && g.Kind != report.GapNotExamined
		})
		for _, d := range where(s.differences(), func(d difference) bool { return !d.needsRole() }) {
			_, seenWithout := without.finding(d)
			if _, seen := with.finding(d); (blocked || seenWithout) && !seen && y.unreported(with, d) != gapAccepted {
				y.violated("the role turns a failure into a pass", d)
			}
		}
	}
}

// checkOrder checks that the same decision files leave the same findings and gaps open in either order.
func (y *years) checkOrder(one, other *bundle) {
	y.count(comparedOrder)
	open := func(b *bundle) string {
		var ids []string
		for _, m := range b.targets() {
			if m.finding.State == report.StateOpen || m.gap.Blocking {
				ids = append(ids, m.finding.ID+m.gap.ID)
			}
		}
		return fmt.Sprintf("exit %d with %s open", b.exit, strings.Join(slices.Sorted(slices.Values(ids)), " "))
	}
	if open(one) != open(other) {
		y.violated("the order of --decisions matters", open(one)+", or "+open(other))
	}
}
