package judge

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// instance gives an instance its status.
func (s *setJudge) instance(i observed.Instance) report.Instance {
	out := report.Instance{
		StackSetID: s.found.ID, StackSet: s.found.Name, Account: i.Account, Region: i.Region, StackID: i.StackID,
		AWSStatus: i.DriftStatus, CheckedAt: i.CheckedAt, Resources: report.ResourceCounts{Basis: report.BasisNone},
	}
	if s.suspended(i) {
		s.settle(i.Where, standing{doubts: []cause{{kind: report.GapAccountSuspended, detail: "The account is suspended or closed."}}}, &out)
		return out
	}
	s.outdated(i)
	if a := s.assessments[i.Where]; a != nil {
		s.diverged(i, a.read)
	}
	switch {
	case s.direct && i.StackID == "":
		s.settle(i.Where, standing{doubts: []cause{noStack(i)}}, &out)
	case s.direct:
		s.settleOwn(i.Where, s.ownRead(i), &out)
	case s.d == nil:
		s.settle(i.Where, standing{doubts: []cause{s.stopCause}}, &out)
	default:
		s.templateUnread(i)
		s.settle(i.Where, s.afterDetection(i, &out), &out)
	}
	return out
}

// ownRead returns the audit's own check of the stack that the instance has now, or nil.
func (s *setJudge) ownRead(i observed.Instance) *observed.Read {
	if read := s.seen.Direct.Reads[i.Where]; read != nil && read.ID == i.StackID {
		return read
	}
	return nil
}

// suspended lets a check of the audit's own outrank an old mark, as a detection's result does.
func (s *setJudge) suspended(i observed.Instance) bool {
	account, _ := s.state.Directory.Account(i.Account)
	return s.d.Suspended(i, s.state.Directory) && (account.Closed() || !s.ownRead(i).Answered())
}

// afterDetection combines AWS's status for the stack with its rows, which outrank it.
func (s *setJudge) afterDetection(i observed.Instance, out *report.Instance) standing {
	a := s.assessments[i.Where]
	check := standing{drifted: s.d.RollsUpDrifted(i)}
	switch {
	case a != nil && a.read.Check.Complete():
		out.SecondTry, out.CheckedAt = true, a.read.Check.StartedAt
		check = standing{check.drifted || a.read.Check.DriftStatus == observed.Drifted, unexpectedStatus(a.read.Check.DriftStatus, a)}
	case s.d.Succeeded(i):
		check.doubts = unexpectedStatus(i.DriftStatus, a)
	default:
		check.doubts = s.checkFailure(i, a)
	}
	old := s.d.Age(out.CheckedAt, s.state.LastAt) > observed.MaxAge
	switch {
	case a != nil:
		a.old = old && (len(check.doubts) == 0 || s.d.Age(a.stacks[0].Window.Start, s.state.LastAt) > observed.MaxAge)
		if a.read.Inventory == nil {
			a.nestedDoubts = s.nestedUnread(i)
		}
		return s.judgeRead(i.Where, a, check, out)
	case len(check.doubts) > 0:
	case old:
		check.doubts = []cause{checkTooOld}
	case s.d.NeedsOwnRead(i):
		check.doubts = []cause{s.unread(i)}
	default:
		if check.doubts = s.judgeBySample(i); len(check.doubts) == 0 {
			out.Resources.Basis = report.BasisSampled
		}
	}
	return check
}

func noStack(i observed.Instance) cause {
	return because(report.GapNoStack, "", "The instance has no stack", i.Reason)
}

// checkFailure tells why this detection did not check the instance. It is never empty.
func (s *setJudge) checkFailure(i observed.Instance, a *stackAssessment) []cause {
	result, op := s.d.Result(i.Where), s.d.Operation
	named := observed.ResourceFailures(result.Reason)
	var c cause
	switch {
	case i.StackID == "":
		c = noStack(i)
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

// unread tells why an instance that had to be read has no rows.
func (s *setJudge) unread(i observed.Instance) cause {
	if f := s.d.AdminFailure(i.Where); f != nil {
		return failed(report.GapUnreadable, "The instance's resources could not be read", f)
	}
	return s.stopCause
}
