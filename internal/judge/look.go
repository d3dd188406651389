package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// look is what one read of an instance shows.
type look struct {
	read   *observed.Read
	stacks []stackLook // the instance's own, then the nested ones
	// passed is true if the own stack's check succeeded. Only then does a
	// missing row say anything about what CloudFormation compares.
	passed bool

	compared, ownCompared, notChecked int
	drifted, ownDrifted               bool

	// doubts tell why the own stack's rows may not be all of this detection's.
	doubts       []cause
	unknown      []cause // resources that should have an answer, and have none
	nestedDoubts []cause
	limits       []cause // what CloudFormation does not compare
}

// stackLook is a stack with only its fresh rows.
type stackLook struct {
	*observed.Stack
	fresh []observed.Row
	stale []observed.Row // of resources that may still be there
}

func sift(stack *observed.Stack, since time.Time) stackLook {
	l := stackLook{Stack: stack}
	gone := func(row observed.Row) bool {
		return stack.Inventory != nil && slices.Contains(stack.Inventory.Gone, row.LogicalID)
	}
	old := func(row observed.Row) bool { return since.IsZero() || row.CheckedAt.Before(since) }
	if !slices.ContainsFunc(stack.Rows, old) {
		l.fresh = stack.Rows // the usual case, which needs no copy
		return l
	}
	for _, row := range stack.Rows {
		if !old(row) {
			l.fresh = append(l.fresh, row)
		} else if !gone(row) {
			l.stale = append(l.stale, row)
		}
	}
	return l
}

// lookAtAll weighs every read, and then what they say of each other.
func (s *setJudge) lookAtAll(instances []observed.Instance) {
	s.looks, s.samples, s.coverage = map[observed.Where]*look{}, map[observed.Peers]*sample{}, newCoverage(s.about)
	if s.d == nil {
		return
	}
	for _, i := range instances {
		if read := s.d.Reads[i.Where]; read != nil && read.Failure == nil {
			l := s.look(i, read)
			s.looks[i.Where] = l
			s.coverage.learn(i, l)
		}
	}
	for _, i := range instances {
		if l := s.looks[i.Where]; l != nil {
			s.coverage.measure(i, l)
		}
		s.addToSample(i)
	}
}

func (s *setJudge) look(i observed.Instance, read *observed.Read) *look {
	since := s.d.Operation.StartedAt
	if read.Check.Complete() {
		since = read.Check.StartedAt
	}
	own := sift(&read.Stack, since)
	l := &look{read: read, stacks: []stackLook{own}, passed: read.Check.Complete() || s.d.Passed(i), doubts: s.distrust(read, own)}
	l.unknown = l.tally(own, report.GapResourceUnknown)
	l.ownCompared, l.ownDrifted = l.compared, l.drifted
	for n := range read.Nested {
		child := &read.Nested[n]
		var since time.Time
		if child.Check != nil && s.d.Fresh(child.Check.StartedAt) {
			since = child.Check.StartedAt
		}
		sl := sift(child, since)
		l.stacks = append(l.stacks, sl)
		doubts := l.tally(sl, report.GapNestedStackFailed)
		if len(doubts) == 0 {
			doubts = childFailure(sl, since)
			l.notChecked += len(doubts)
		}
		l.nestedDoubts = append(l.nestedDoubts, doubts...)
	}
	return l
}

// distrust applies the rule that AWS serves only the latest detection. Rows
// read in a member account carry their own proof, their times. Rows read
// through the admin account may be part of a later detection, unless a closing rules that out.
func (s *setJudge) distrust(read *observed.Read, own stackLook) []cause {
	later := !read.Check.Complete() && slices.ContainsFunc(own.fresh, func(row observed.Row) bool { return s.d.Later(row.CheckedAt) })
	switch {
	case later || !read.Member && read.Closing.Replaced():
		return []cause{{kind: report.GapSuperseded, detail: "Another drift detection ran before the resources were read, and may have replaced the results."}}
	case !read.Member && read.Closing == nil:
		return []cause{s.halted}
	case len(own.fresh) == 0 && len(own.stale) > 0:
		return []cause{{kind: report.GapStaleResult, key: "rows", detail: "AWS's results for the resources are from before this detection."}}
	}
	return nil
}

// tally counts a stack's fresh rows, and returns the resources that could not be read.
func (l *look) tally(stack stackLook, kind report.GapKind) (unknown []cause) {
	for _, row := range stack.fresh {
		switch {
		case row.Drifted():
			l.compared, l.drifted = l.compared+1, true
		case row.Unknown():
			l.notChecked++
			unknown = append(unknown, because(kind, join(stack.Path, row.LogicalID), "The resource's drift status is "+row.Status, row.Reason))
		case counts(row):
			l.compared++
		}
	}
	return unknown
}

// counts reports whether a row shows a real comparison. A nested stack's own
// row says nothing of what is in it.
func counts(row observed.Row) bool {
	return row.Drifted() || row.Compared() && row.Type != observed.NestedStackType
}

// childFailure tells why a nested stack is not known to have been checked in full.
func childFailure(child stackLook, since time.Time) []cause {
	const what = "The nested stack could not be checked"
	check := cmp.Or(child.Check, &observed.Check{})
	if f := cmp.Or(child.Failure, check.Failure, child.InventoryFailure); f != nil {
		c := failedAs(report.GapNestedStackFailed, what, f)
		c.logicalID = child.Path
		return []cause{c}
	}
	if named := observed.ResourceFailures(check.Reason); len(named) > 0 {
		return resourceFailures(report.GapNestedStackFailed, child.Path, named)
	}
	reason := ""
	switch {
	case !check.Complete():
		reason = cmp.Or(check.Reason, check.Status)
	case since.IsZero() || len(child.fresh) == 0 && len(child.stale) > 0:
		reason = "its results are from before this audit"
	case check.DriftStatus == observed.InSync, check.DriftStatus == "NOT_CHECKED" && len(child.fresh) == 0,
		check.DriftStatus == observed.Drifted && slices.ContainsFunc(child.fresh, observed.Row.Drifted):
		return nil
	default:
		reason = "its rows do not bear out its drift status, " + check.DriftStatus
	}
	return []cause{because(report.GapNestedStackFailed, child.Path, what, reason)}
}
