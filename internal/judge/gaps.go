package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// gapList collects the gaps, and records where parts have failed.
type gapList struct {
	gaps map[gapKey]*history.Gap
	// values has the places of each value that a gap is to list.
	values map[*history.Gap]map[string][]observed.Where
	// failedAt has the stacks, the sets and the searches with a failure, and failedKinds the kinds in each subject.
	failedAt    map[history.StackKey]bool
	failedKinds map[history.Subject][]report.GapKind
	// If the run ended early, all the remaining work becomes one gap with the cause end. unfinished describes that work,
	// and unreached lists its stacks.
	end                   cause
	unfinished, unreached []string
}

type gapKey struct {
	of             history.Subject
	kind           report.GapKind
	logicalID, key string
}

// keyOf returns the key of a cause's gap. It leaves out the name of the check of roles, so that those gaps keep the ids
// that they had before checks had names.
func keyOf(of history.Subject, c cause) gapKey {
	if c.check != "" && c.check != observed.RoleCheck {
		c.key += " " + c.check
	}
	return gapKey{of, c.kind, c.logicalID, c.key}
}

// origin is the set or the plain stacks that a gap is in. It is zero for a gap of the whole audit.
type origin struct {
	of        history.Subject
	setID     string
	ownChecks bool // the audit checks these stacks itself
}

func (a *audit) origin(of history.Subject, setID string) origin {
	return origin{of, setID, of.Kind == history.PlainStacks || a.state.Run.Scope.Direct}
}

func newGapList(end cause) *gapList {
	return &gapList{
		gaps: map[gapKey]*history.Gap{}, values: map[*history.Gap]map[string][]observed.Where{}, end: end,
		failedAt: map[history.StackKey]bool{}, failedKinds: map[history.Subject][]report.GapKind{},
	}
}

// add counts one occurrence of each cause.
func (l *gapList) add(in origin, at observed.Where, causes ...cause) {
	for _, c := range causes {
		if c.kind == l.end.kind {
			l.addUnreached(in.of, at)
		} else {
			g := l.gapFor(in, c)
			if g.At = append(g.At, at); c.fails() {
				g.Covers = append(g.Covers, history.Place(at))
			}
			if c.value != "" {
				l.addValue(g, c.value, at)
			}
		}
		if c.fails() {
			l.failedAt[history.StackKey{Of: in.of, At: at}] = true
			if !l.failedWith(in.of, c.kind) {
				l.failedKinds[in.of] = append(l.failedKinds[in.of], c.kind)
			}
		}
	}
}

func (l *gapList) addValue(g *history.Gap, value string, at observed.Where) {
	if l.values[g] == nil {
		l.values[g] = map[string][]observed.Where{}
	}
	l.values[g][value] = append(l.values[g][value], at)
}

// addToAudit adds a gap that is in no set or stack.
func (l *gapList) addToAudit(account, region string, c cause) {
	l.add(origin{}, observed.Where{Account: account, Region: region}, c)
}

// setWholeSet records that a gap already added is about a whole set, so that auditing part of the set cannot close it.
func (l *gapList) setWholeSet(of history.Subject, c cause) {
	if g := l.gaps[keyOf(of, c)]; g != nil { // what the run did not reach has no gap of its own
		g.WholeSet = true
	}
}

func (l *gapList) has(kind report.GapKind) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.gaps)), func(key gapKey) bool { return key.kind == kind })
}

// failedWith reports whether a subject has a failure of one of these kinds.
func (l *gapList) failedWith(of history.Subject, kinds ...report.GapKind) bool {
	return slices.ContainsFunc(kinds, func(kind report.GapKind) bool { return slices.Contains(l.failedKinds[of], kind) })
}

func (l *gapList) addUnreached(of history.Subject, at observed.Where) {
	what, whose := "StackSet "+of.Name, fmt.Sprintf(" of %s %s", of.Owner, of.Region)
	if of.Kind == history.PlainStacks {
		what, whose = "stack "+of.Name, ""
	}
	l.unreached = append(l.unreached, what+whose+", in "+history.Place(at))
	if !l.failedWith(of, l.end.kind) {
		l.unfinished = append(l.unfinished, what)
	}
}

func (l *gapList) gapFor(in origin, c cause) *history.Gap {
	key := keyOf(in.of, c)
	if l.gaps[key] == nil {
		g := report.Gap{
			ID:   digest.ID("G", string(c.kind), in.of.Owner, in.of.Region, in.of.Name, c.logicalID, key.key),
			Kind: c.kind, Outcome: c.kind.Outcome(), StackSetID: in.setID, LogicalID: c.logicalID, Check: c.check,
			Detail: c.detail,
		}
		g.StackSet, g.StackName = in.of.Names()
		g.Remedy = c.remedy.For(c.kind, g.StackSet, in.ownChecks)
		l.gaps[key] = &history.Gap{Gap: g, Of: in.of}
	}
	return l.gaps[key]
}

// closeUnfinished adds the one gap for all the work that the run did not reach. detail is AWS's message about
// why the run ended, if any.
func (l *gapList) closeUnfinished(detail string) {
	c := l.end
	unfinished := phrase.FirstFew(l.unfinished, 5)
	c.detail = strings.TrimSpace(fmt.Sprintf("%s before it finished: %s. %s", c.detail, unfinished, detail))
	g := l.gapFor(origin{}, c)
	g.At, g.Covers = make([]observed.Where, len(l.unfinished)), slices.Concat(l.unfinished, l.unreached)
}

func (l *gapList) records() []*history.Gap {
	for _, g := range l.gaps {
		g.Locate(g.At)
		g.Detail += listValues(l.values[g])
		g.Count, g.Covers = len(g.At), order.Distinct(g.Covers)
	}
	return slices.SortedFunc(maps.Values(l.gaps), func(a, b *history.Gap) int { return blockingFirst(a.Gap, b.Gap) })
}
