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

// subject is what findings are about, under a name that is the same in every
// audit, even for a set that was deleted and made again.
type subject struct {
	kind                subjectKind
	owner, region, name string
}

type subjectKind int

const (
	instancesOfSet subjectKind = iota + 1
	controls                   // Control Tower's landing zone, controls and baselines
)

func instancesOf(f observed.Found) subject { return subject{instancesOfSet, f.Owner, f.Region, f.Name} }

func subjectOf(f report.EarlierFinding) subject {
	if f.Kind == report.KindControlTower {
		return subject{kind: controls}
	}
	return subject{instancesOfSet, f.OwningAccount, f.AdminRegion, f.StackSet}
}

// addFinding gives a finding its id. The id holds no UUID, physical id or
// value, so it stays the same from one quarter to the next.
func (j *judge) addFinding(s subject, f report.Finding) {
	tuple := []string{s.owner, s.region, s.name, f.Account, f.Region, f.NestedPath, f.LogicalID, string(f.Kind), f.Path, f.DifferenceType}
	if s.kind == controls {
		tuple = controlTuple(f.LogicalID, f.PhysicalID)
	}
	f.ID = digest.ID("F", tuple...)
	if j.ids[f.ID]++; j.ids[f.ID] > 1 {
		f.ID = digest.ID("F", append(tuple, strconv.Itoa(j.ids[f.ID]))...)
		j.ids[f.ID]++
	}
	j.out.Findings = append(j.out.Findings, f)
}

// driftFindings returns a finding for each difference in a stack, less its
// subject and id, and the gaps in the search for who made them.
func (j *judge) driftFindings(a *stackAssessment, rootID string) (findings []report.Finding, gaps []cause) {
	for _, stack := range a.stacks {
		for row := range stack.Fresh() {
			if !row.Drifted() {
				continue
			}
			f := report.Finding{
				Kind: report.FindingKind(row.Status), StackID: cmp.Or(stack.ID, rootID), NestedPath: stack.Path,
				LogicalID: row.LogicalID, PhysicalID: row.PhysicalID, ResourceType: row.Type, CheckedAt: row.CheckedAt,
			}
			f.ChangeCandidates, f.ChangeNote = j.candidates(row.Trail)
			if row.Trail != nil && row.Trail.Failure != nil {
				gaps = append(gaps, failedAs(report.GapCloudTrailUnavailable, "CloudTrail could not be asked who made changes", row.Trail.Failure))
			}
			if row.Status == observed.Deleted || len(row.Differences) == 0 {
				findings = append(findings, f)
				continue
			}
			// Sorted, so that the ordinals of true duplicates do not depend on AWS's order.
			for _, d := range slices.SortedFunc(slices.Values(row.Differences), byValue) {
				f.Path, f.DifferenceType, f.Expected, f.Actual, f.Redacted = d.Path, d.Type, d.Expected, d.Actual, d.Redacted
				findings = append(findings, f)
			}
		}
	}
	return findings, gaps
}

func byValue(a, b observed.Difference) int {
	return cmp.Or(cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Actual, b.Actual))
}

func (j *judge) candidates(trail *observed.Trail) (candidates []report.ChangeCandidate, note string) {
	switch {
	case trail == nil && j.state.Run.Scope.NoCloudTrail:
		return nil, "Not looked up: --no-cloudtrail."
	case trail == nil:
		return nil, "Not looked up: that needs the audit role in the account (--role-name)."
	case trail.Failure != nil:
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
		breakGlass := e.Role != "" && slices.ContainsFunc(j.inputs.BreakGlassRoles, func(pattern string) bool {
			return glob.Match(strings.ToLower(pattern), strings.ToLower(e.Role))
		})
		candidates = append(candidates, report.ChangeCandidate{Principal: e.Principal, Event: e.Name, EventID: e.ID, Time: e.Time, BreakGlass: breakGlass})
	}
	return candidates, note
}
