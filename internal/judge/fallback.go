package judge

import (
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// The admin account gives an instance's rows, but neither its nested stacks, nor
// its template, parameters or grants. This file tells what is lost where it alone could read.

// nestedUnread deals with the nested stacks of an instance whose resources
// were not listed in its own account. Without a role they are a stated limit;
// with one, the audit set out to check them and failed.
func (s *setJudge) nestedUnread(i observed.Instance) (doubts []cause) {
	const what = "The nested stack was not checked, since the instance could not be read in its own account"
	for _, id := range s.coverage.nested {
		if s.state.Settings().RoleName == "" {
			s.gap(i.Where, cause{kind: report.GapNestedStackNotChecked, logicalID: id, detail: "A StackSet's detection does not look inside a nested stack."})
			continue
		}
		c := cause{kind: report.GapNestedStackFailed, key: "unread", detail: what + "."}
		if f := s.d.MemberFailure(i.Where); f != nil {
			c = failedAs(c.kind, what, f)
			c.remedy = advice.AllowMemberRead
		}
		c.logicalID = id
		doubts = append(doubts, c)
	}
	return doubts
}

// templateUnread states that an instance which could not be read in its own
// account may have diverged unseen. A refusal is a limit, unless the baseline
// has a finding that only such a read can verify. Any other cause may pass.
func (s *setJudge) templateUnread(i observed.Instance) {
	f, a, entry := s.d.MemberFailure(i.Where), s.assessments[i.Where], s.state.Entries[i.Account]
	had := func(kinds ...report.FindingKind) bool { return s.inputs.Baseline.has(s.subject, i.Where, kinds...) }
	switch {
	case f == nil || a != nil && a.read.Member:
	case i.Current() && had(report.KindTemplateDiverged, report.KindParameterDiverged), s.state.Plan.Grants && had(report.KindUndeclaredGrant):
		s.gap(i.Where, failed(report.GapUnreadable, templateNotCompared+", and the baseline has a finding there", f))
	case !i.Current() && !s.state.Plan.Grants:
	case entry != nil && entry.Failure != nil: // the account has its own gap
	case f.Code == "ValidationError" && !s.d.Succeeded(i): // the stack is gone, and its check has the gap
	case f.Denied():
		c := failedAs(report.GapTemplateUnreadable, templateNotCompared, f)
		c.remedy = advice.CreateRole
		s.gap(i.Where, c)
	default:
		s.gap(i.Where, failedAs(report.GapUnreadable, templateNotCompared, f))
	}
}

const templateNotCompared = "The instance could not be read in its own account, so its template was not compared, nor its parameters and grants"
