package judge

import (
	"cmp"
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// finding adds a finding about the instance at a location.
func (s *setJudge) finding(at observed.Where, f report.Finding) {
	f.StackSetID, f.StackSet, f.Account, f.Region = s.found.ID, s.found.Name, at.Account, at.Region
	s.addFinding(instancesOf(s.found), f)
}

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
	case s.d != nil && s.d.LaterOperations != nil && !s.d.LaterOperations.Deployed():
		note = "A partial update left the instance out: the set changed, and no deployment is on its way to it. " + note
	default:
		note = "Either a deployment had yet to reach the instance when it was listed, or a partial update left it out. " + note
	}
	s.finding(i.Where, report.Finding{
		Kind: report.KindOutdatedInstance, StackID: i.StackID,
		Expected: "CURRENT", Actual: cmp.Or(i.DetailedStatus, i.Status), Note: strings.TrimSpace(note),
	})
}

// diverged reports a stack that was updated directly to another template.
func (s *setJudge) diverged(i observed.Instance, read *observed.Read) {
	switch t := read.Template; {
	case t == nil:
	case t.Failure != nil:
		s.gap(i.Where, failed(report.GapUnreadable, "The stack's template could not be fetched", t.Failure))
	case t.Error != "":
		s.gap(i.Where, cause{
			kind: report.GapTemplateUnreadable, key: "stack", blocks: true, remedy: advice.CompareTemplateByHand,
			detail: "The stack's template could not be compared, and its text differs from the StackSet's: " + t.Error,
		})
	case t.Differs() && read.LaterOperations.Deployed():
		s.gap(i.Where, cause{kind: report.GapSuperseded, key: "template", detail: "The stack's template is not the StackSet's, but a deployment ran while they were compared."})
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
			Kind: report.KindTemplateDiverged, StackID: i.StackID, CheckedAt: i.CheckedAt,
			Expected: "the StackSet's template", Actual: strings.Join(parts, "; "),
		})
	}
}
