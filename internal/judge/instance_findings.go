package judge

import (
	"cmp"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// outdated reports an instance that missed its set's last deployment. It can
// match its old template perfectly.
func (s *setJudge) outdated(i observed.Instance) {
	if i.Current() {
		return
	}
	note := i.Reason
	switch {
	case i.DetailedStatus == "RUNNING":
		note = "A deployment was under way when the instance was listed, and may have brought it up to date since. " + note
	case i.DetailedStatus != "PENDING":
	case s.closing != nil && !s.closing.Deployed():
		note = "A partial update left the instance out: the set changed, and no deployment is on its way to it. " + note
	default:
		note = "Either a deployment had yet to reach the instance when it was listed, or a partial update left it out. " + note
	}
	s.finding(i.Where, report.Finding{
		Kind: report.KindOutdatedInstance, StackID: i.StackID,
		Expected: "CURRENT", Actual: cmp.Or(i.DetailedStatus, i.Status), Note: strings.TrimSpace(note),
	})
}

// diverged reports a stack that was updated directly, to another template or other parameters.
func (s *setJudge) diverged(i observed.Instance, read *observed.Read) {
	if s.direct && read.Differs() && read.LaterOperations == nil {
		s.gap(i.Where, s.stopCause) // a deployment may explain it
		return
	}
	switch t := read.Template; {
	case t == nil:
	case t.Failure != nil:
		s.gap(i.Where, failed(report.GapUnreadable, "The stack's template could not be fetched", t.Failure))
	case t.Error != "":
		s.gap(i.Where, cause{
			kind: report.GapTemplateUnreadable, key: "stack", blocks: true, remedy: advice.CompareTemplateByHand,
			detail: "The stack's template could not be compared, and its text differs from the StackSet's: " + t.Error,
		})
	case read.Differs() && read.LaterOperations.Deployed():
		s.gap(i.Where, cause{kind: report.GapSuperseded, key: "template", detail: "The stack's template or parameters are not the StackSet's, but a deployment ran while they were compared."})
	case read.Parameters != nil:
		s.parameters(i, read)
	case t.Differs():
		var parts []string
		describe := func(label string, names []string) {
			if len(names) > 0 {
				parts = append(parts, label+": "+strings.Join(names, ", "))
			}
		}
		describe("changed", t.Changed)
		describe("added", t.Added)
		describe("removed", t.Removed)
		describe("other sections", t.Sections)
		s.finding(i.Where, report.Finding{
			Kind: report.KindTemplateDiverged, StackID: i.StackID, CheckedAt: s.checkedAt(i, read),
			Expected: "the StackSet's template", Actual: strings.Join(parts, "; "),
		})
	}
}

func (s *setJudge) checkedAt(i observed.Instance, read *observed.Read) time.Time {
	if s.direct {
		return read.Check.StartedAt
	}
	return i.CheckedAt
}

// parametersPath starts the path of a PARAMETER_DIVERGED finding.
const parametersPath = "/Parameters"

func (s *setJudge) parameters(i observed.Instance, read *observed.Read) {
	p, hadDiverged := read.Parameters, s.inputs.Baseline.has(s.subject, i.Where, report.KindParameterDiverged)
	if p.Failure != nil {
		s.newCallFailed(i.Where, "The stack's parameters could not be compared", p.Failure, hadDiverged)
	}
	if len(p.Unknown) > 0 {
		s.gap(i.Where, cause{
			kind: report.GapCoverageUncertain, key: "parameters", remedy: advice.CompareParametersByHand,
			detail: "These parameters were not compared, since the StackSet's values are not known: " + strings.Join(p.Unknown, ", ") + ".",
		})
	}
	for _, d := range p.Diverged {
		s.finding(i.Where, report.Finding{
			Kind: report.KindParameterDiverged, StackID: i.StackID, CheckedAt: s.checkedAt(i, read),
			Path: parametersPath + d.Path, DifferenceType: d.Type, Expected: d.Expected, Actual: d.Actual, Redacted: d.Redacted,
			Note: "The stack has the StackSet's template, but neither the set nor an override gives it this value. CloudFormation compares the stack with its own value.",
		})
	}
}
