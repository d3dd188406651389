package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// readAssessment is what one read of an instance shows.
type readAssessment struct {
	read   *observed.Read
	stacks []stackAssessment // the instance's own, then the nested ones
	// succeeded is true if the own stack's check succeeded. Only then does a
	// missing row say anything about what CloudFormation compares.
	succeeded bool

	compared, ownCompared, notChecked int
	drifted, ownDrifted               bool

	// doubts tell why the own stack's rows may not be all of this detection's.
	doubts       []cause
	unknown      []cause // resources that should have an answer, and have none
	nestedDoubts []cause
	limits       []cause // what CloudFormation does not compare
}

// stackAssessment is a stack with only its fresh rows.
type stackAssessment struct {
	*observed.Stack
	fresh []observed.Row
	stale []observed.Row // of resources that may still be there
}

func splitByFreshness(stack *observed.Stack, since time.Time) stackAssessment {
	l := stackAssessment{Stack: stack}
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

// assessReads weighs every read, and then what they say of each other.
func (s *setJudge) assessReads(instances []observed.Instance) {
	s.assessments, s.samples, s.coverage = map[observed.Where]*readAssessment{}, map[observed.SampleGroup]*sample{}, newCoverage(s.description)
	if s.d == nil {
		return
	}
	for _, i := range instances {
		if read := s.d.Reads[i.Where]; read != nil && read.Failure == nil {
			l := s.assessRead(i, read)
			s.assessments[i.Where] = l
			s.coverage.learn(i, l)
		}
	}
	for _, i := range instances {
		if l := s.assessments[i.Where]; l != nil {
			s.coverage.measure(i, l)
		}
		s.addToSample(i)
	}
}

func (s *setJudge) assessRead(i observed.Instance, read *observed.Read) *readAssessment {
	since := s.d.Operation.StartedAt
	if read.Check.Complete() {
		since = read.Check.StartedAt
	}
	own := splitByFreshness(&read.Stack, since)
	l := &readAssessment{read: read, stacks: []stackAssessment{own}, succeeded: read.Check.Complete() || s.d.Succeeded(i), doubts: s.rowDoubts(read, own)}
	l.unknown = l.tally(own, report.GapResourceUnknown)
	l.ownCompared, l.ownDrifted = l.compared, l.drifted
	for n := range read.Nested {
		child := &read.Nested[n]
		var since time.Time
		if child.Check != nil && s.d.Fresh(child.Check.StartedAt) {
			since = child.Check.StartedAt
		}
		sl := splitByFreshness(child, since)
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

// rowDoubts applies the rule that AWS serves only the latest detection. Rows
// read in a member account carry their own proof, their times. Rows read
// through the admin account may be part of a later detection, unless the list of later operations rules that out.
func (s *setJudge) rowDoubts(read *observed.Read, own stackAssessment) []cause {
	later := !read.Check.Complete() && slices.ContainsFunc(own.fresh, func(row observed.Row) bool { return s.d.Later(row.CheckedAt) })
	switch {
	case later || !read.Member && read.LaterOperations.Replaced():
		return []cause{{kind: report.GapSuperseded, detail: "Another drift detection ran before the resources were read, and may have replaced the results."}}
	case !read.Member && read.LaterOperations == nil:
		return []cause{s.stopCause}
	case len(own.fresh) == 0 && len(own.stale) > 0:
		return []cause{{kind: report.GapStaleResult, key: "rows", detail: "AWS's results for the resources are from before this detection."}}
	}
	return nil
}

// tally counts a stack's fresh rows, and returns the resources that could not be read.
func (l *readAssessment) tally(stack stackAssessment, kind report.GapKind) (unknown []cause) {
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
func childFailure(child stackAssessment, since time.Time) []cause {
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
