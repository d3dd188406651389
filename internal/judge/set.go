package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// setJudge judges one StackSet.
type setJudge struct {
	*judge
	found       observed.Found
	seen        *observed.Set
	description *observed.Description // never nil
	// d is the detection to judge by, or nil if none was listed to its end.
	d *observed.Detection
	// stopCause explains whatever has no record: the set's failure, or the run's early end.
	stopCause cause

	assessments  map[observed.Where]*stackAssessment
	samples      map[observed.SampleGroup]sample
	coverage     *coverage
	row          report.StackSet
	heaviest     weight
	firstFinding int // where the set's findings start in the report
	// differing caches the paths that differ in a row, by its first difference.
	differing map[*observed.Difference]map[string]bool
	cutShort  bool
}

func (j *judge) set(found observed.Found) {
	s := &setJudge{judge: j, found: found, seen: j.state.Set(found.ID), firstFinding: len(j.out.Findings), differing: map[*observed.Difference]map[string]bool{}}
	s.description = cmp.Or(s.seen.Description, &observed.Description{})
	// Where Organizations would not name the management account, the set's ARN does.
	if arn := strings.Split(s.description.ARN, ":"); found.Owner == "" && len(arn) > 4 {
		s.found.Owner = arn[4]
	}
	// A resumed run may find that the instances which a detection failed on are gone, and none is left.
	emptied := s.seen.Relisted && !j.filter.IncludesAny(s.seen.Population.Rows)
	if d := s.seen.LatestListed(); d.Listed() && !emptied {
		s.d = d
	}
	s.stopCause = s.whyStopped()
	s.describe()

	population := s.seen.Population.Seen()
	if s.d != nil {
		population = s.d.Instances.Rows
	}
	var inScope []observed.Instance
	for _, i := range population {
		if j.filter.Includes(i.Where) {
			inScope = append(inScope, i)
		}
	}
	s.row.FilteredOut = len(population) - len(inScope)
	s.assessReads(inScope)
	for _, i := range inScope {
		j.out.Instances = append(j.out.Instances, s.instance(i))
	}
	s.placement(inScope)
	s.conclude(len(population), len(inScope))
	s.resolveBaseline()
	j.remaining[found.ID] = s.leftToDo()
	j.out.StackSets = append(j.out.StackSets, s.row)
}

// assessReads assesses every read, and then what they say of each other.
func (s *setJudge) assessReads(instances []observed.Instance) {
	s.assessments, s.samples, s.coverage = map[observed.Where]*stackAssessment{}, map[observed.SampleGroup]sample{}, newCoverage(s.description)
	if s.d == nil {
		return
	}
	for _, i := range instances {
		if read := s.d.Reads[i.Where]; read != nil && read.Failure == nil {
			s.assessments[i.Where] = assessStack(read, s.d.Window(), s.d.Succeeded(i), s.distrust(read))
			s.coverage.learn(i, s.assessments[i.Where])
		}
	}
	s.coverage.recall(s.earlier[instancesOf(s.found)])
	for _, i := range instances {
		if a := s.assessments[i.Where]; a != nil {
			s.coverage.measure(i, a)
		}
	}
	for key, group := range s.d.SampleGroups(instances) {
		s.samples[key] = s.sampleOf(group)
	}
}

// distrust applies the rule that AWS serves only the latest detection. Rows read
// through the admin account may be part of a later one, unless none was listed afterwards.
func (s *setJudge) distrust(read *observed.Read) *cause {
	switch {
	case read.Member:
	case read.LaterOperations == nil:
		return &s.stopCause
	case read.LaterOperations.Replaced():
		return &superseded
	}
	return nil
}

func (s *setJudge) describe() {
	f := s.found
	s.row = report.StackSet{
		ID: f.ID, Name: f.Name, AdminAccount: f.Account, OwningAccount: f.Owner, AdminRegion: f.Region, CallAs: f.CallAs,
		PermissionModel: cmp.Or(s.description.PermissionModel, f.PermissionModel), ControlTower: f.ControlTower(), Owner: s.owner(s.description.Tags),
	}
	d := s.seen.LatestListed()
	if d == nil || d.Operation == nil {
		return
	}
	op := d.Operation
	s.row.OperationID, s.row.OperationStatus, s.row.Adopted = d.ID, op.Status, op.Adopted
	s.row.OperationStartedAt, s.row.OperationEndedAt = op.StartedAt, op.EndedAt
	if n := op.Counts; n != nil {
		s.row.AWSCounts = &report.AWSCounts{Total: n.Total, InSync: n.InSync, Drifted: n.Drifted, Failed: n.Failed, InProgress: n.InProgress}
	}
}

func (s *setJudge) whyStopped() cause {
	switch t := s.seen.SetFailure; {
	case t == nil:
		return s.endCause()
	case t.Busy:
		return cause{kind: report.GapStackSetBusy, detail: "No detection could run: " + t.Failure.Message + "."}
	case t.Failure.Code == "StackSetNotFoundException":
		c := failedAs(report.GapUnreadable, "The StackSet was deleted during the audit", t.Failure)
		c.remedy = advice.StartNewRun
		return c
	case t.Failure.Action == "cloudformation:DetectStackSetDrift":
		return failed(report.GapDetectionFailed, "The detection could not be started", t.Failure)
	default:
		return failed(report.GapUnreadable, "The StackSet could not be audited", t.Failure)
	}
}

// gap adds gaps in this set. What the run did not reach is one gap for the whole run.
func (s *setJudge) gap(at observed.Where, causes ...cause) {
	for _, c := range causes {
		s.heaviest = max(s.heaviest, c.weight())
		if c.kind != s.endCause().kind {
			s.gaps.add(c, &s.found, at)
			continue
		}
		s.unreached[fmt.Sprintf("StackSet %s of %s %s, in %s", s.found.Name, s.found.Owner, s.found.Region, decision.Location(at.Account, at.Region))] = true
		if !s.cutShort {
			s.cutShort = true
			s.unfinished = append(s.unfinished, "StackSet "+s.found.Name)
		}
	}
}

// conclude gives the set its outcome, and the gaps that belong to no instance.
func (s *setJudge) conclude(population, inScope int) {
	closed := s.d != nil && s.d.LaterOperations != nil
	switch {
	case closed:
		s.row.Outcome = report.SetAudited
	case s.seen.Population.Whole && s.seen.SetFailure == nil && population == 0:
		s.row.Outcome = report.SetNoInstances
	case s.seen.Population.Whole && population > 0 && inScope == 0: // whatever else failed
		s.row.Outcome = report.SetOutOfScope
	default:
		s.row.Outcome = report.SetNotAudited
	}
	// A new attempt that ended with no listing leaves the old evidence, and must show too.
	stalled := s.row.Outcome == report.SetNotAudited || closed && (s.seen.SetFailure != nil || s.seen.Latest() != s.d)
	if stalled && !s.gaps.has(s.stopCause, &s.found) {
		s.gap(observed.Where{Account: s.found.Account, Region: s.found.Region}, s.stopCause)
	}
	if s.d != nil {
		if s.row.TiesOut = s.d.TiesOut(s.state.Directory); !s.row.TiesOut {
			s.gap(observed.Where{}, s.mismatch())
		}
	}
	if s.description.TemplateError != "" && inScope > 0 {
		s.gap(observed.Where{}, cause{
			kind: report.GapTemplateUnreadable, key: "set",
			detail: "The StackSet's template could not be read, so its resources are not known, and stacks can be compared with it only as text: " + s.description.TemplateError,
		})
	}
	s.row.Resources = s.coverage.rows()
}

// leftToDo is the set's part in the plan of a resumed run.
func (s *setJudge) leftToDo() observed.Remaining {
	d := s.seen.Latest()
	// A role that works by now would show more than the admin account did.
	fellBack := func(i observed.Instance) bool {
		return d.MemberFailure(i.Where) != nil || s.state.Settings().RoleName != "" && d.Reads[i.Where] == nil && d.Readable(i, s.filter)
	}
	switch {
	case s.heaviest == limit && (!d.Listed() || !slices.ContainsFunc(d.Instances.Rows, fellBack)):
		return observed.NothingLeft
	case s.heaviest != redetect || s.row.Outcome != report.SetAudited || !d.Listed():
		return observed.Continue
	case d.Settled(s.filter):
		return observed.DetectAgain
	}
	return observed.ListAgain
}

func (s *setJudge) mismatch() cause {
	c := cause{kind: report.GapCountMismatch, detail: "AWS gave no totals for the detection, so the list of instances cannot be tied out."}
	if n := s.d.Operation.Counts; n != nil {
		c.detail = fmt.Sprintf("AWS counts %d instances (%d in sync, %d drifted, %d failed), which the %d instances and %d results that it listed do not bear out.",
			n.Total, n.InSync, n.Drifted, n.Failed, len(s.d.Instances.Rows), len(s.d.Results.Rows))
	}
	return c
}
