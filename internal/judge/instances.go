package judge

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// examineInstances gives each instance in scope its status.
func (s *setJudge) examineInstances(instances []observed.Instance) {
	all := make([]*evidence, len(instances))
	for n, i := range instances {
		all[n] = s.evidenceOf(i)
	}
	s.expectFromPeers(all)
	s.row.Overrides = overridesIn(all)
	samples := sync.OnceValue(func() map[observed.SampleGroup]sample { return s.samples(instances) })
	for n, i := range instances {
		x := s.expectations(i.Where)
		r := examineStack(all[n], x)
		if !s.suspended(i) {
			s.examineDeployment(i)
			if s.detection != nil && r.read == nil && len(r.statusGaps) == 0 {
				s.judgeBySample(r, i, x, samples)
			}
			if !s.accountFailed(i.Account) {
				s.require(r, x)
			}
		}
		row := s.add(r, s.description.TemplateDigest)
		if row.StackSetID, row.StackSet = s.found.ID, s.found.Name; r.secondTry {
			row.AWSStatus = i.DriftStatus
		}
		s.tally.report.Instances = append(s.tally.report.Instances, row)
	}
}

func (s *setJudge) evidenceOf(i observed.Instance) *evidence {
	e := &evidence{
		Where: i.Where, stackID: i.StackID, outdated: !i.Current(), awsStatus: i.DriftStatus, checkedAt: i.CheckedAt,
	}
	switch {
	case s.suspended(i):
		e.checkFaults = []cause{{kind: report.GapAccountSuspended, detail: "The account is suspended or closed."}}
	case s.ownChecks && i.StackID == "":
		e.checkFaults = []cause{noStack(i)}
	case s.ownChecks:
		read := s.ownRead(i)
		e.addOwnCheck(read, s.state.LastAt, s.unreached, advice.RecreateInstance)
		e.deleted = foundNoStack(read)
		if e.read != nil && read.LaterOperations == nil { // a deployment may have run, and the audit did not check for one
			e.redeployed = &s.unreached
		}
	case s.detection == nil:
		e.checkFaults = []cause{s.unreached}
	default:
		e.addDetection(s.detection, i, s.state.LastAt, s.unreached)
	}
	return e
}

// ownRead returns the audit's own check of the stack that the instance has now, or nil.
func (s *setJudge) ownRead(i observed.Instance) *observed.Read {
	if read := s.seen.Direct.Reads[i.Where]; read != nil && read.ID == i.StackID {
		return read
	}
	return nil
}

// suspended reports whether an instance's account is suspended or closed. AWS keeps that status on an instance until
// its next deployment, so a result from the audit's own check overrides it, as a detection's result does.
func (s *setJudge) suspended(i observed.Instance) bool {
	account, _ := s.state.Directory.Account(i.Account)
	return s.detection.Suspended(i, s.state.Directory) && (account.Closed() || !s.ownRead(i).Answered())
}

// accountFailed reports whether the role could not be assumed in an account. One gap then covers the whole account.
func (s *setJudge) accountFailed(account string) bool {
	entry := s.state.Entries[account]
	notEntered := entry != nil && entry.Failure != nil
	return notEntered && s.tally.gaps.failedAt[history.StackKey{At: observed.Where{Account: account}}]
}

// expectFromPeers sets the resources to expect in each instance: those that the template declares, and those
// that other instances have.
func (s *setJudge) expectFromPeers(all []*evidence) {
	s.expect.set, s.expect.setNow, s.expect.compared = s.description, definitionOf(s.description), map[string]bool{}
	expect := func(id, resourceType string) {
		if resourceType == observed.NestedStackType && !slices.Contains(s.expect.nested, id) {
			s.expect.nested = append(s.expect.nested, id)
		}
	}
	for _, r := range s.description.Resources {
		expect(r.LogicalID, r.Type)
		s.addBestCoverage(report.TemplateResource{
			LogicalID: r.LogicalID, ResourceType: r.Type, Coverage: report.ComparisonUncertain,
			Note: "No instance that was read shows it.",
		})
	}
	for _, e := range all {
		if e.read == nil || len(s.description.Macros) == 0 && s.description.TemplateError == "" && e.read.Inventory != nil {
			continue
		}
		for row := range e.stacks[0].Fresh() {
			expect(row.LogicalID, row.Type)
			s.expect.compared[row.LogicalID] = s.expect.compared[row.LogicalID] || row.IsComparison()
		}
	}
}

// examineDeployment reports an instance that missed its set's last deployment. Drift detection does not show this,
// because the instance can still match its old template.
func (s *setJudge) examineDeployment(i observed.Instance) {
	if i.Current() {
		s.endByListing(s.key(i.Where), history.Fixed, report.KindOutdatedInstance)
		return
	}
	var note string
	switch {
	case i.DetailedStatus == "RUNNING":
		note = "A deployment was under way when the instance was listed, and may have brought it up to date since."
	case i.DetailedStatus != "PENDING":
	case s.laterOperations != nil && !s.laterOperations.Deployed():
		note = "A partial update left the instance out: the set changed, and no deployment is on its way to it."
	default:
		note = "Either a deployment had yet to reach the instance when it was listed, or a partial update left it out."
	}
	s.finding(i.Where, report.Finding{
		Kind: report.KindOutdatedInstance, StackID: i.StackID,
		Expected: "CURRENT", Actual: cmp.Or(i.DetailedStatus, i.Status), Note: strings.TrimSpace(note + " " + i.Reason),
	})
}
