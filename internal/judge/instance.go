package judge

import (
	"regexp"
	"slices"
	"strings"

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
	for _, doubt := range doubts {
		s.gap(doubt, i.Where)
	}
	switch {
	case drifted:
		out.Status = report.Drifted
	case len(doubts) == 0:
		out.Status = report.InSync
	default:
		out.Status, out.Reason = report.NotChecked, doubts[0].kind
	}
	return out
}

// statusOf combines AWS's status for the stack with its rows, which outrank it.
func (s *setJudge) statusOf(i observed.Instance, out *report.Instance) (drifted bool, doubts []cause) {
	l := s.assessments[i.Where]
	drifted = s.d.RollsUpDrifted(i)
	switch {
	case l != nil && l.read.Check.Complete():
		out.SecondTry, out.CheckedAt = true, l.read.Check.StartedAt
		drifted = drifted || l.read.Check.DriftStatus == observed.Drifted
		doubts = unexpectedStatus(l.read.Check.DriftStatus, l)
	case s.d.Succeeded(i):
		doubts = unexpectedStatus(i.DriftStatus, l)
	default:
		doubts = s.checkFailure(i, l)
	}
	switch {
	case l != nil:
		doubts = append(doubts, s.judgeRead(i, l, drifted, len(doubts) > 0)...)
		if len(l.doubts) == 0 {
			out.Resources = report.ResourceCounts{Basis: report.BasisRead, Checked: l.compared, NotChecked: l.notChecked}
		}
		return drifted || l.drifted, doubts
	case s.d.RollsUpInSync(i) && s.d.AdminFailure(i.Where) == nil:
		if doubts = s.judgeBySample(i); len(doubts) == 0 {
			out.Resources.Basis = report.BasisSampled
		}
	case len(doubts) == 0:
		doubts = []cause{s.unread(i)}
	}
	return drifted, doubts
}

// unexpectedStatus doubts a check that succeeded with neither of the two answers,
// unless its rows tell why.
func unexpectedStatus(status string, l *readAssessment) []cause {
	explained := l != nil && len(l.doubts) == 0 && (len(l.unknown) > 0 || l.compared == 0 && status == "NOT_CHECKED")
	if status == observed.InSync || status == observed.Drifted || explained {
		return nil
	}
	return []cause{{kind: report.GapCheckFailed, key: status, detail: "The check ended with the drift status " + status + "."}}
}

// checkFailure tells why this detection did not check the instance. It is never empty.
func (s *setJudge) checkFailure(i observed.Instance, l *readAssessment) []cause {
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
			c.remedy = recreateInstance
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
	if l != nil && l.read.Check != nil {
		c.detail = strings.TrimSuffix(c.detail, ".") + ". " + secondTryFailure(l.read.Check)
	}
	return []cause{c}
}

var stackGone = regexp.MustCompile(`(?i)\bstack (with id )?\S+ does not exist`)

func secondTryFailure(check *observed.Check) string {
	const what = "A second try did not succeed either"
	if check.Failure != nil {
		return what + ": " + check.Failure.Error()
	}
	return what + "."
}

func resourceFailures(kind report.GapKind, nestedPath string, named []observed.ResourceFailure) []cause {
	causes := make([]cause, len(named))
	for n, f := range named {
		causes[n] = because(kind, join(nestedPath, f.Resource), "The resource could not be checked", f.FailureReason)
	}
	return causes
}

// judgeRead reports the rows' findings and limits, and returns their doubts.
// Where the check failed, that is the cause, and the rows need add no other.
func (s *setJudge) judgeRead(i observed.Instance, l *readAssessment, rollsUpDrifted, checkFailed bool) []cause {
	s.rowFindings(i, l)
	s.diverged(i, l.read)
	doubts := l.nestedDoubts
	if l.read.Inventory == nil {
		doubts = s.nestedUnread(i)
	}
	if checkFailed {
		return slices.Concat(doubts, s.unnamed(i, l.unknown))
	}
	doubts = slices.Concat(l.doubts, l.unknown, doubts)
	if len(l.doubts) > 0 {
		return doubts
	}
	for _, limit := range l.limits {
		s.gap(limit, i.Where)
	}
	switch {
	case rollsUpDrifted && !l.ownDrifted:
		doubts = append(doubts, cause{kind: report.GapCountMismatch, key: "rows", detail: "AWS calls the instance drifted, but lists no resource that is."})
	case l.compared == 0 && len(doubts) == 0:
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

func join(nestedPath, logicalID string) string {
	if nestedPath == "" {
		return logicalID
	}
	return nestedPath + "/" + logicalID
}
