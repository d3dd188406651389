package judge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/text/glob"
	"github.com/driftaudit/driftaudit/report"
)

// finding adds a finding with its id. The id holds no UUID, physical id or
// value, so it stays the same from one quarter to the next.
func (s *setJudge) finding(at observed.Where, f report.Finding) {
	f.StackSetID, f.StackSet, f.Account, f.Region = s.found.ID, s.found.Name, at.Account, at.Region
	tuple := []string{s.found.Owner, s.found.Region, s.found.Name, f.Account, f.Region, f.NestedPath, f.LogicalID, string(f.Kind), f.Path, f.DifferenceType}
	f.ID = digest.ID("F", tuple...)
	if s.ids[f.ID]++; s.ids[f.ID] > 1 {
		f.ID = digest.ID("F", append(tuple, strconv.Itoa(s.ids[f.ID]))...)
	}
	s.out.Findings = append(s.out.Findings, f)
}

func (s *setJudge) rowFindings(i observed.Instance, l *readAssessment) {
	for _, stack := range l.stacks {
		for _, row := range stack.fresh {
			if !row.Drifted() {
				continue
			}
			f := report.Finding{
				Kind: report.FindingKind(row.Status), StackID: cmp.Or(stack.ID, i.StackID), NestedPath: stack.Path,
				LogicalID: row.LogicalID, PhysicalID: row.PhysicalID, ResourceType: row.Type, CheckedAt: row.CheckedAt,
			}
			f.ChangeCandidates, f.ChangeNote = s.candidates(i.Where, row.Trail)
			if row.Status == observed.Deleted || len(row.Differences) == 0 {
				s.finding(i.Where, f)
				continue
			}
			// Sorted, so that the ordinals of true duplicates do not depend on AWS's order.
			for _, d := range slices.SortedFunc(slices.Values(row.Differences), byValue) {
				f.Path, f.DifferenceType, f.Expected, f.Actual, f.Redacted = d.Path, d.Type, d.Expected, d.Actual, d.Redacted
				s.finding(i.Where, f)
			}
		}
	}
}

func byValue(a, b observed.Difference) int {
	return cmp.Or(cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Actual, b.Actual))
}

func (s *setJudge) candidates(at observed.Where, trail *observed.Trail) (candidates []report.ChangeCandidate, note string) {
	switch {
	case trail == nil && s.state.Run.Scope.NoCloudTrail:
		return nil, "Not looked up: --no-cloudtrail."
	case trail == nil:
		return nil, "Not looked up: that needs the audit role in the account (--role-name)."
	case trail.Failure != nil:
		s.gap(failedAs(report.GapCloudTrailUnavailable, "CloudTrail could not be asked who made changes", trail.Failure), at)
		note = "Unknown: the CloudTrail lookup failed."
	case trail.Truncated:
		note = "CloudTrail holds more events than were read or shown, and the change may be among those."
	case len(trail.Events) == 0:
		note = "Unknown: CloudTrail shows no write under the resource's name. It keeps 90 days and does not index every call, so this proves nothing."
	default:
		note = "These writes touched the resource in the last 90 days. Any of them, or none, may be the change."
	}
	for _, e := range trail.Events {
		// IAM does not tell role names apart by letter case.
		breakGlass := e.Role != "" && slices.ContainsFunc(s.inputs.BreakGlassRoles, func(pattern string) bool {
			return glob.Match(strings.ToLower(pattern), strings.ToLower(e.Role))
		})
		candidates = append(candidates, report.ChangeCandidate{Principal: e.Principal, Event: e.Name, EventID: e.ID, Time: e.Time, BreakGlass: breakGlass})
	}
	return candidates, note
}

// outdated reports an instance that missed its set's last deployment. It can
// match its old template perfectly.
func (s *setJudge) outdated(i observed.Instance) {
	if i.Current() {
		return
	}
	note := i.Reason
	if i.DetailedStatus == "PENDING" || i.DetailedStatus == "RUNNING" {
		note = strings.TrimSpace("A deployment was under way when the instance was listed, and may have brought it up to date since. " + note)
	}
	s.finding(i.Where, report.Finding{
		Kind: report.KindOutdatedInstance, StackID: i.StackID,
		Expected: "CURRENT", Actual: cmp.Or(i.DetailedStatus, i.Status), Note: note,
	})
}

// diverged reports a stack that was updated directly to another template.
func (s *setJudge) diverged(i observed.Instance, read *observed.Read) {
	switch t := read.Template; {
	case t == nil:
	case t.Failure != nil:
		s.gap(failed(report.GapUnreadable, "The stack's template could not be fetched", t.Failure), i.Where)
	case t.Error != "":
		s.gap(cause{kind: report.GapTemplateUnreadable, key: "stack", detail: "The stack's template could not be compared: " + t.Error}, i.Where)
	case t.Differs() && read.LaterOperations.Deployed():
		s.gap(cause{kind: report.GapSuperseded, key: "template", detail: "The stack's template is not the StackSet's, but a deployment ran while they were compared."}, i.Where)
	case t.Differs():
		var parts []string
		for n, names := range [][]string{t.Changed, t.Added, t.Removed, t.Sections} {
			if len(names) > 0 {
				parts = append(parts, [...]string{"changed", "added", "removed", "other sections"}[n]+": "+strings.Join(names, ", "))
			}
		}
		s.finding(i.Where, report.Finding{
			Kind: report.KindTemplateDiverged, StackID: i.StackID, CheckedAt: i.CheckedAt,
			Expected: "the StackSet's template", Actual: strings.Join(parts, "; "),
		})
	}
}
