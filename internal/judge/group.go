package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// group judges related root stacks: a set's instances, or the plain stacks with one name. It has at most one stack
// in each account and Region.
type group struct {
	*audit
	tally *tally
	origin
	// was is the group's record from earlier audits, and record is what this one saw.
	was, record *history.Group
	expect      expectations
	findings    []*history.Finding
	// listedAt is when a set's instances were listed. For plain stacks, it is the time of the oldest search.
	listedAt time.Time
	// removals has the places whose stacks are reported as removed.
	removals map[observed.Where]bool
	// examinedIn counts the stacks in which each part was examined. coverage has each resource's strongest result.
	examinedIn map[part]int
	coverage   map[string]report.TemplateResource
}

func (a *audit) newGroup(of history.Subject, setID string, t *tally) *group {
	was := a.previous.Group(of)
	record := *was
	record.Stacks = history.Stacks{}
	t.groups[of] = &record
	return &group{
		audit: a, tally: t, origin: a.origin(of, setID), was: was, record: &record, listedAt: a.searchedAt,
		expect: expectations{
			of: of, plan: a.state.Plan, scope: a.state.Run.Scope, hasRole: a.hasRole(), comparedTypes: a.comparedTypes,
			checksID: cmp.Or(a.state.Plan, &observed.Plan{}).ChecksID(), checks: checksByType{}, declarers: a.declarers,
			addCandidates: a.addCandidates, stillAccepted: a.acceptedByName, isContested: a.isContested,
			position: a.previous.NextPosition(), unplanned: a.inputs.unplanned(),
			setBefore: definitionOf(cmp.Or(was.Description, &observed.Description{})),
		},
		removals: map[observed.Where]bool{}, examinedIn: map[part]int{}, coverage: map[string]report.TemplateResource{},
	}
}

func (g *group) key(at observed.Where) history.StackKey { return history.StackKey{Of: g.of, At: at} }

func (g *group) gap(at observed.Where, causes ...cause) { g.tally.gaps.add(g.origin, at, causes...) }

// finding adds a finding about the stack in a place.
func (g *group) finding(at observed.Where, f report.Finding) *history.Finding {
	f.Account, f.Region = at.Account, at.Region
	f.StackSet, f.StackName = g.of.Names()
	f.StackSetID, f.StackName = g.setID, observed.Unmask(f.StackName, at)
	record := g.tally.findings.add(g.of, f)
	g.findings = append(g.findings, record)
	return record
}

// expectations returns what is expected of one stack: the group's expectations, and that stack's history.
func (g *group) expectations(at observed.Where) *expectations {
	x := g.expect
	x.earlier, _ = g.was.Stacks.Get(at)
	x.findings = g.previous.FindingsOn(g.key(at))
	return &x
}

// add records a stack's result, and returns its row. templateDigest is the digest of the set's
// template, or of a plain stack's own.
func (g *group) add(r *result, templateDigest string) report.Instance {
	causes := slices.Concat(r.statusGaps, r.gaps)
	g.gap(r.Where, causes...)
	if r.own != nil && slices.ContainsFunc(causes, cause.fails) {
		g.tally.failedReads[r.own] = true
	}
	deleted := map[part]bool{}
	for _, f := range r.findings {
		record := g.finding(r.Where, f)
		record.RootStack, record.RootStackID = observed.StackName(r.stackID), r.stackID
		record.TemplateDigest = templateDigest
		if p, _ := partOf(&f); p.kind != resourcePart {
			record.ExaminedFrom = r.read.ReadFrom
		}
		if f.Kind == report.KindDeleted {
			deleted[part{resourcePart, join(f.NestedPath, f.LogicalID)}] = true
			for _, check := range g.expect.checks.on(f.ResourceType) {
				deleted[livePartOf(join(f.NestedPath, f.LogicalID), check)] = true
			}
		}
	}
	for p, outcome := range r.parts {
		if outcome.examined() && !deleted[p] {
			g.examinedIn[p]++
		}
	}
	for _, resource := range r.resources {
		g.addBestCoverage(resource)
	}
	r.record.Resources, r.record.Declares = r.counts, g.declarers.trusted[g.key(r.Where)]
	r.record.Status, r.record.Reason = r.status()
	g.remember(r.record, r.evidence)
	g.tally.endings.addResult(g.key(r.Where), r, templateDigest, g.tally.findings.ids)

	row := report.Instance{
		Account: r.Account, Region: r.Region, StackID: r.stackID, AWSStatus: r.awsStatus,
		CheckedAt: r.checkedAt, SecondTry: r.secondTry, Resources: r.counts, Status: r.record.Status, Reason: r.record.Reason,
	}
	if row.Status != report.NotChecked && !r.tooOld {
		g.tally.checked = true
	}
	if g.inputs.unplanned() != 0 {
		g.tally.lookedAt[g.key(r.Where)] = r.lookedAt
	}
	if r.checkedAt.After(g.tally.latestCheck) {
		g.tally.latestCheck = r.checkedAt
	}
	return row
}

// require calls result.requireParts, and notes in the summary if a part was skipped.
func (g *group) require(r *result, x *expectations) {
	if r.requireParts(x) {
		g.tally.report.Summary.Skipped = []report.Skip{report.SkipChecks}
	}
}

// addBestCoverage keeps the best coverage that a resource has in any stack. Being compared by CloudFormation is best,
// then by a live check, then not at all.
func (g *group) addBestCoverage(r report.TemplateResource) {
	weakestFirst := []report.Comparison{
		report.ComparisonUncertain, report.NotCompared, report.ComparedLive, report.Compared,
	}
	known := g.coverage[r.LogicalID].Coverage
	if known == report.ComparisonUncertain || slices.Index(weakestFirst, r.Coverage) > slices.Index(weakestFirst, known) {
		g.coverage[r.LogicalID] = r
	}
}

// countPeers notes in how many of the group's stacks each finding's part was examined, once all have been added.
func (g *group) countPeers() {
	for _, f := range g.findings {
		p, _ := partOf(&f.Finding)
		g.tally.findings.peers[f.ID] = g.examinedIn[p]
	}
}
