package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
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
	filter      *observed.Filter
	// detection is the one to judge by, or nil if none was listed to its end.
	detection *observed.Detection
	// laterOperations is the set's operations as listed after all its reads. It is nil if the reads did not finish.
	laterOperations *observed.LaterOperations
	// unreached is the cause to use if a record is missing: the set's failure, or the run's early end.
	unreached cause
	row       report.StackSet
}

func (a *audit) examineSet(found observed.Found, t *tally) {
	s := &setJudge{
		group: a.newGroup(history.SubjectOf(found), found.ID, t), found: found,
		seen: a.state.Set(found.ID), filter: a.scope.filter.ForSet(found.Name),
	}
	s.description = cmp.Or(s.seen.Description, &observed.Description{})
	s.unreached = whyStopped(s.seen.SetFailure, t.gaps.end)
	// A resumed run may find that the set no longer has any instances in scope. Its old detection is then ignored.
	emptied := s.seen.Relisted && !s.filter.IncludesAny(s.seen.Population.Rows)
	population := s.seen.Population.Seen()
	s.listedAt = s.seen.Population.At
	if d := s.seen.LatestListed(); d.Listed() && !emptied {
		s.detection, s.laterOperations, population = d, d.LaterOperations, d.Instances.Rows
		s.listedAt, s.ownChecks = d.Instances.At, false // a recheck falls back on a detection
	} else if !emptied {
		s.laterOperations = s.seen.Direct.LaterOperations
	}
	inScope := slices.DeleteFunc(slices.Clone(population), func(i observed.Instance) bool {
		return !s.filter.Includes(i.Where)
	})
	s.describe(len(population) - len(inScope))
	s.examineInstances(inScope)
	s.countPeers()
	s.conclude(len(population), len(inScope))
	s.compareWithHistory(inScope)
	s.examinePlacement(inScope)
	t.report.StackSets, t.sets = append(t.report.StackSets, s.row), append(t.sets, s)
}

func (s *setJudge) describe(filteredOut int) {
	f := s.found
	s.row = report.StackSet{
		ID: f.ID, Name: f.Name, AdminAccount: f.Account, OwningAccount: f.Owner, AdminRegion: f.Region, CallAs: f.CallAs,
		PermissionModel: cmp.Or(s.description.PermissionModel, f.PermissionModel), ControlTower: f.ControlTower(),
		Owner: s.owner(s.description.Tags), TemplateDigest: s.description.TemplateDigest,
		FilteredOut: filteredOut, ListedInPart: s.seen.Population.InPart,
	}
	d := s.seen.LatestListed()
	if d == nil || d.Operation == nil {
		return
	}
	op := d.Operation
	s.row.OperationID, s.row.OperationStatus, s.row.Adopted = d.ID, op.Status, op.Adopted
	s.row.OperationStartedAt, s.row.OperationEndedAt = op.StartedAt, op.EndedAt
	if op.Counts != nil {
		s.row.AWSCounts = new(report.AWSCounts(*op.Counts))
	}
}

func whyStopped(t *observed.SetFailure, end cause) cause {
	switch {
	case t == nil:
		return end
	case t.Busy:
		return cause{kind: report.GapStackSetBusy, detail: "No detection could run: " + t.Failure.Message + "."}
	case t.Failure.Code == "StackSetNotFoundException":
		return failedAs(report.GapUnreadable, "The StackSet was deleted during the audit", t.Failure).with(advice.StartNewRun)
	case t.Failure.Action == "cloudformation:DetectStackSetDrift":
		return failed(report.GapDetectionFailed, "The detection could not be started", t.Failure)
	}
	return failed(report.GapUnreadable, "The StackSet could not be audited", t.Failure)
}

// conclude gives the set its outcome, and the gaps that belong to no instance.
func (s *setJudge) conclude(population, inScope int) {
	finished, listed := s.laterOperations != nil, s.seen.Population.Whole
	switch {
	case finished:
		s.row.Outcome = report.SetAudited
	case listed && s.seen.SetFailure == nil && population == 0 && !s.row.ListedInPart:
		s.row.Outcome = report.SetNoInstances
	case listed && (population > 0 || s.row.ListedInPart) && inScope == 0: // whatever else failed
		s.row.Outcome = report.SetOutOfScope
	default:
		s.row.Outcome = report.SetNotAudited
	}
	// If a new attempt ended without a listing, the old evidence is still used, but the attempt is also a gap.
	retryUnfinished := finished && (s.seen.SetFailure != nil || s.seen.Latest() != s.detection)
	stalled := s.row.Outcome == report.SetNotAudited || retryUnfinished
	if stalled && s.tally.gaps.gaps[keyOf(s.of, s.unreached)] == nil {
		s.gap(observed.Where{Account: s.found.Account, Region: s.found.Region}, s.unreached)
		s.tally.gaps.setWholeSet(s.of, s.unreached)
	}
	if stalled {
		s.tally.gaps.failedAt[history.StackKey{Of: s.of}] = true
	}
	if s.detection != nil {
		if s.row.TiesOut = s.detection.TotalsMatch(s.state.Directory); !s.row.TiesOut {
			s.gap(observed.Where{}, mismatch(s.detection))
		}
	}
	if s.description.TemplateError != "" && inScope > 0 {
		s.gap(observed.Where{}, cause{
			kind: report.GapCoverageUncertain, key: "set", remedy: advice.ReadTemplateByHand,
			detail: "The StackSet's template could not be read, so its resources are not known, " +
				"and stacks can be compared with it only as text: " + s.description.TemplateError,
		})
	}
	s.row.Resources = slices.SortedFunc(maps.Values(s.coverage), func(a, b report.TemplateResource) int {
		return cmp.Compare(a.LogicalID, b.LogicalID)
	})
}

func mismatch(d *observed.Detection) cause {
	c := cause{
		kind:   report.GapCountMismatch,
		detail: "AWS gave no totals for the detection, so the list of instances cannot be tied out.",
	}
	if n := d.Operation.Counts; n != nil {
		c.detail = fmt.Sprintf("AWS counts %d instances (%d in sync, %d drifted, %d failed), "+
			"which the %d instances and %d results that it listed do not bear out.",
			n.Total, n.InSync, n.Drifted, n.Failed, len(d.Instances.Rows), len(d.Results.Rows))
	}
	return c
}

// needNewDetection has the kinds of failure that only a new detection can fix.
var needNewDetection = []report.GapKind{
	report.GapDetectionFailed, report.GapCheckFailed, report.GapCheckCancelled, report.GapStaleResult, report.GapNoStack,
	report.GapResourceUnknown, report.GapSuperseded, report.GapCountMismatch, report.GapGrantUncertain,
	report.GapNotExamined,
}

// leftToDo returns what a resumed run must still do for the set.
func (s *setJudge) leftToDo() observed.Remaining {
	d, gaps := s.seen.Latest(), s.tally.gaps
	// Reading again may show more, if the role has since been fixed or given more rights.
	readInPart := func(i observed.Instance) bool {
		if d.MemberFailure(i.Where) != nil {
			return true
		}
		return s.hasRole() && d.Readable(i, s.filter) && !d.Reads[i.Where].Whole(d.Window(), s.state.Plan)
	}
	switch {
	case len(gaps.failedKinds[s.of]) == 0 && (!d.Listed() || !slices.ContainsFunc(d.Instances.Rows, readInPart)):
		return observed.NothingLeft
	case !gaps.failedWith(s.of, needNewDetection...) || s.row.Outcome != report.SetAudited || !d.Listed():
		return observed.Continue
	case d.Settled(s.filter):
		return observed.DetectAgain
	}
	return observed.ListAgain
}
