package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// instance gives an instance its status. It is IN_SYNC only if nothing at all
// speaks against that: every path that lacks a proof adds a doubt.
func (s *setJudge) instance(i observed.Instance) report.Instance {
	out := report.Instance{
		StackSetID: s.found.ID, StackSet: s.found.Name, Account: i.Account, Region: i.Region, StackID: i.StackID,
		AWSStatus: i.DriftStatus, CheckedAt: i.CheckedAt, Resources: report.ResourceCounts{Basis: report.BasisNone},
	}
	var doubts []cause
	drifted := false
	switch {
	case s.d.Suspended(i, s.state.Directory):
		doubts = []cause{{kind: report.GapAccountSuspended, detail: "The account is suspended or closed."}}
	case s.d == nil:
		s.outdated(i)
		doubts = []cause{s.stopCause}
	default:
		s.outdated(i)
		s.templateUnread(i)
		drifted, doubts = s.statusOf(i, &out)
	}
	s.gap(i.Where, doubts...)
	switch {
	case drifted:
		out.Status = report.Drifted
	case len(doubts) == 0:
		out.Status = report.InSync
	default:
		out.Status, out.Reason = report.NotChecked, doubts[0].kind
	}
	if out.Status != report.NotChecked && !slices.ContainsFunc(doubts, func(c cause) bool { return c.key == tooOld }) {
		s.somethingChecked = true
	}
	return out
}

// statusOf combines AWS's status for the stack with its rows, which outrank it.
func (s *setJudge) statusOf(i observed.Instance, out *report.Instance) (drifted bool, doubts []cause) {
	a := s.assessments[i.Where]
	drifted = s.d.RollsUpDrifted(i)
	switch {
	case a != nil && a.read.Check.Complete():
		out.SecondTry, out.CheckedAt = true, a.read.Check.StartedAt
		drifted = drifted || a.read.Check.DriftStatus == observed.Drifted
		doubts = unexpectedStatus(a.read.Check.DriftStatus, a)
	case s.d.Succeeded(i):
		doubts = unexpectedStatus(i.DriftStatus, a)
	default:
		doubts = s.checkFailure(i, a)
	}
	var old []cause
	if len(doubts) == 0 {
		old = s.checkTooOld(out.CheckedAt)
	}
	switch {
	case a != nil:
		doubts = append(doubts, s.judgeRead(i, a, drifted, len(doubts) > 0)...)
		if len(a.doubts) == 0 {
			out.Resources = report.ResourceCounts{Basis: report.BasisRead, Checked: a.compared, NotChecked: a.notChecked}
		}
		return drifted || a.drifted, slices.Concat(old, doubts)
	case !s.d.NeedsOwnRead(i) && old == nil:
		if doubts = s.judgeBySample(i); len(doubts) == 0 {
			out.Resources.Basis = report.BasisSampled
		}
	case old != nil:
		doubts = old
	case len(doubts) == 0:
		doubts = []cause{s.unread(i)}
	}
	return drifted, doubts
}

// unexpectedStatus doubts a check that succeeded with neither of the two answers,
// unless its rows tell why.
func unexpectedStatus(status string, a *stackAssessment) []cause {
	explained := a != nil && len(a.doubts) == 0 && (len(a.unknown) > 0 || a.compared == 0 && status == "NOT_CHECKED")
	if status == observed.InSync || status == observed.Drifted || explained {
		return nil
	}
	return []cause{{kind: report.GapCheckFailed, key: status, detail: "The check ended with the drift status " + status + "."}}
}

// checkFailure tells why this detection did not check the instance. It is never empty.
func (s *setJudge) checkFailure(i observed.Instance, a *stackAssessment) []cause {
	result, op := s.d.Result(i.Where), s.d.Operation
	named := observed.ResourceFailures(result.Reason)
	var c cause
	switch {
	case i.StackID == "":
		c = because(report.GapNoStack, "", "The instance has no stack", i.Reason)
	case len(named) > 0:
		return resourceFailures(report.GapCheckFailed, "", named)
	case result.Status == "FAILED":
		c = because(report.GapCheckFailed, "", "The check failed", result.Reason)
		if stackGone.MatchString(result.Reason) {
			c.remedy = advice.RecreateInstance
		}
	case result.Status == "CANCELLED":
		c = because(report.GapCheckCancelled, "", "The check was cancelled", result.Reason)
	case result.Status == "SUCCEEDED":
		c = cause{kind: report.GapStaleResult, key: "time", detail: "AWS's time of the check is from before this detection."}
	case op.Status != "SUCCEEDED":
		c = because(report.GapDetectionFailed, "", "The detection ended as "+op.Status+" before it reached the instance", op.Reason)
	default:
		c = cause{kind: report.GapStaleResult, key: "result", detail: "AWS listed no final result for the instance in this detection."}
	}
	if a != nil && a.read.Check != nil {
		c.detail = strings.TrimSuffix(c.detail, ".") + ". A second try did not succeed either."
		if f := a.read.Check.Failure; f != nil {
			c.detail = strings.TrimSuffix(c.detail, ".") + ": " + f.Error()
		}
	}
	return []cause{c}
}

var stackGone = regexp.MustCompile(`(?i)\bstack (with id )?\S+ does not exist`)

// judgeRead reports the rows' findings and limits, and returns their doubts.
// Where the check failed, that is the cause, and the rows need add no other.
func (s *setJudge) judgeRead(i observed.Instance, a *stackAssessment, rollsUpDrifted, checkFailed bool) []cause {
	findings, gaps := s.driftFindings(a, i.StackID)
	for _, f := range findings {
		s.finding(i.Where, f)
	}
	s.gap(i.Where, gaps...)
	s.diverged(i, a.read)
	doubts := a.nestedDoubts
	if a.read.Inventory == nil {
		doubts = s.nestedUnread(i)
	}
	if checkFailed {
		return slices.Concat(doubts, s.unnamed(i, a.unknown))
	}
	doubts = slices.Concat(a.doubts, a.unknown, doubts)
	if len(a.doubts) > 0 {
		return doubts
	}
	s.gap(i.Where, a.limits()...)
	switch {
	case rollsUpDrifted && !a.ownDrifted:
		doubts = append(doubts, cause{kind: report.GapCountMismatch, key: "rows", detail: "AWS calls the instance drifted, but lists no resource that is."})
	case a.compared == 0 && len(doubts) == 0:
		doubts = []cause{nothingComparable()}
	}
	return doubts
}

// unnamed returns the unknown resources that the result's reason has not named already.
func (s *setJudge) unnamed(i observed.Instance, unknown []cause) []cause {
	named := observed.ResourceFailures(s.d.Result(i.Where).Reason)
	return slices.DeleteFunc(slices.Clone(unknown), func(c cause) bool {
		return slices.ContainsFunc(named, func(f observed.ResourceFailure) bool { return f.Resource == c.logicalID })
	})
}

func nothingComparable() cause {
	return cause{kind: report.GapNothingComparable, detail: "AWS calls the stack in sync, but compared none of its resources."}
}

// unread tells why an instance that had to be read has no rows.
func (s *setJudge) unread(i observed.Instance) cause {
	if f := s.d.AdminFailure(i.Where); f != nil {
		return failed(report.GapUnreadable, "The instance's resources could not be read", f)
	}
	return s.stopCause
}
