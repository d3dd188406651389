package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// setJudge judges one StackSet.
type setJudge struct {
	*group
	found       observed.Found
	seen        *observed.Set
	description *observed.Description // never nil
	direct      bool
	// d is the detection to judge by, or nil if none was listed to its end.
	d *observed.Detection
	// closing is nil unless the set's reads were seen through.
	closing *observed.LaterOperations

	samples map[observed.SampleGroup]sample
	row     report.StackSet
}

func (j *judge) set(found observed.Found) {
	s := &setJudge{found: found, seen: j.state.Set(found.ID), direct: j.state.Run.Scope.Direct}
	s.description = cmp.Or(s.seen.Description, &observed.Description{})
	// Where Organizations would not name the management account, the set's ARN does.
	if arn := strings.Split(s.description.ARN, ":"); found.Owner == "" && len(arn) > 4 {
		s.found.Owner = arn[4]
	}
	s.group = j.newGroup(instancesOf(s.found), found.ID, s.description)
	// A resumed run may find that the instances which a detection failed on are gone, and none is left.
	emptied := s.seen.Relisted && !s.filter.IncludesAny(s.seen.Population.Rows)
	population := s.seen.Population.Seen()
	if d := s.seen.LatestListed(); d.Listed() && !emptied {
		s.d, s.closing, population = d, d.LaterOperations, d.Instances.Rows
	} else if !emptied {
		s.closing = s.seen.Direct.LaterOperations
	}
	s.stopCause = s.whyStopped()
	s.describe()

	var inScope []observed.Instance
	for _, i := range population {
		if s.filter.Includes(i.Where) {
			inScope = append(inScope, i)
		}
	}
	s.row.FilteredOut = len(population) - len(inScope)
	s.assessReads(inScope)
	for _, i := range inScope {
		j.out.Instances = append(j.out.Instances, s.instance(i))
	}
	if s.row.ListedInPart {
		s.noteRarity(unknownTotal)
	} else {
		s.noteRarity(len(population))
	}
	s.conclude(len(population), len(inScope))
	s.placement(inScope, s.comparePopulation(inScope))
	s.resolveBaseline(s.resolve)
	s.resolveImported()
	j.leftovers.Sets[found.ID] = s.leftToDo()
	j.out.StackSets = append(j.out.StackSets, s.row)
}

// assessReads assesses every read, and then what they say of each other.
func (s *setJudge) assessReads(instances []observed.Instance) {
	for _, i := range instances {
		if s.d == nil {
			s.assessOwn(i.Where, s.ownRead(i))
		} else if read := s.d.Reads[i.Where]; read != nil && read.Failure == nil {
			a := assessStack(read, s.d.Window(), s.d.Succeeded(i), s.distrust(read))
			if i.Current() && s.d.Succeeded(i) && s.description.TemplateError == "" && len(s.description.Macros) == 0 {
				a.templateResources = s.description.Resources
			}
			s.assessments[i.Where] = a
		}
	}
	s.compareReads(instances)
	if s.d != nil {
		s.samples = map[observed.SampleGroup]sample{}
		for key, peers := range s.d.SampleGroups(instances) {
			s.samples[key] = s.sampleOf(peers)
		}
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
		TemplateDigest: s.description.TemplateDigest, ListedInPart: s.seen.Population.InPart,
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

// conclude gives the set its outcome, and the gaps that belong to no instance.
func (s *setJudge) conclude(population, inScope int) {
	closed := s.closing != nil
	switch {
	case closed:
		s.row.Outcome = report.SetAudited
	case s.seen.Population.Whole && s.seen.SetFailure == nil && population == 0 && !s.row.ListedInPart:
		s.row.Outcome = report.SetNoInstances
	case s.seen.Population.Whole && (population > 0 || s.row.ListedInPart) && inScope == 0: // whatever else failed
		s.row.Outcome = report.SetOutOfScope
	default:
		s.row.Outcome = report.SetNotAudited
	}
	// A new attempt that ended with no listing leaves the old evidence, and must show too.
	stalled := s.row.Outcome == report.SetNotAudited || closed && (s.seen.SetFailure != nil || s.seen.Latest() != s.d)
	if stalled && !s.gaps.has(s.stopCause, s.group) {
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
	// A role that works by now, or has more rights, would show more.
	fellBack := func(i observed.Instance) bool {
		return d.MemberFailure(i.Where) != nil || s.state.Settings().RoleName != "" && d.Readable(i, s.filter) && !d.Reads[i.Where].Whole(d.Window(), s.state.Plan)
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
