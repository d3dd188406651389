package judge

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// part is one thing in a stack that the audit expects to examine.
type part struct {
	kind partKind
	path string // of a resource, of a resource and its live check, or a parameter's name
}

type partKind int

const (
	resourcePart partKind = iota
	livePart
	templatePart
	parameterPart // with no name, all of them
)

// outcome is the result for one part. The zero value is partFailed, so a part with no record has failed.
type outcome int

const (
	partFailed outcome = iota
	partSkipped
	partImpossible
	partSame
	partDiffers
)

func (o outcome) examined() bool { return o == partSame || o == partDiffers }

// expectations is what a stack should contain, according to its set, the rest of the audit and the history.
type expectations struct {
	of      history.Subject
	plan    *observed.Plan
	scope   observed.Scope
	hasRole bool
	// checksID identifies the live checks in the plan.
	checksID  string
	checks    checksByType
	declarers *declarers
	// set is nil for a plain stack. nested has the logical ids of the set's nested stacks. compared has the resources that
	// were compared in some instance.
	set      *observed.Description
	nested   []string
	compared map[string]bool
	// comparedTypes is as in audit.
	comparedTypes map[string]bool
	// earlier is the stack's record from earlier audits, and findings are its live findings from those audits.
	earlier  history.Stack
	findings []*history.Finding
	// setNow and setBefore are the set's definition in this audit and in the last.
	setNow, setBefore history.Definition
	addCandidates     func(*report.Finding, *observed.Trail) []cause
	stillAccepted     func(*history.Finding) bool
	isContested       func(history.Stack, *observed.Read) bool
	// position is this audit's earliest, and unplanned is as in history.Examined.
	position, unplanned history.Position
}

// result is the result of examining one root stack.
type result struct {
	*evidence
	parts    map[part]outcome
	findings []report.Finding
	// statusGaps has the causes that keep the stack from being IN_SYNC. gaps has all the other causes.
	statusGaps, gaps []cause
	// resources has the coverage of each resource, by path. listed has the stacks whose resources are all in parts.
	resources []report.TemplateResource
	listed    map[string]bool
	counts    report.ResourceCounts
	// rootCompared counts the root's own resources, and anyDrifted includes those of nested stacks.
	rootCompared            int
	rootDrifted, anyDrifted bool
	record                  history.Stack

	// replaced has the live checks' items that another finding now reports. uncertain has those that could not be judged.
	replaced, uncertain []liveItem
	unresolved          []unresolvedValue
	// newReferences has the items whose reference value has changed, with the reason.
	newReferences map[liveItem]history.Ending
}

// examineStack decides the outcome of each part of a stack.
func examineStack(e *evidence, x *expectations) *result {
	size := len(cmp.Or(x.set, &observed.Description{}).Resources)
	r := &result{
		parts: make(map[part]outcome, size+8), resources: make([]report.TemplateResource, 0, size),
		evidence: e, listed: map[string]bool{}, statusGaps: slices.Clone(e.checkFaults),
		counts: report.ResourceCounts{Basis: report.BasisNone}, record: x.earlier,
		newReferences: map[liveItem]history.Ending{},
	}
	if r.record.Presence = history.Present; x.set != nil && !e.outdated {
		r.record.Definition = x.setNow
	}
	if e.read != nil {
		r.examineLive(x)
		r.examineResources(x)
		r.examineDefinition(x)
		if f := e.read.LookupFailure; f != nil {
			r.gaps = append(r.gaps, failedInMember("A stack's template or parameters could not be fetched", f))
		}
	}
	if e.tooOld {
		r.statusGaps = slices.Insert(r.statusGaps, 0, checkTooOld)
	}
	return r
}

var checkTooOld = cause{
	kind: report.GapStaleResult, key: "age", remedy: advice.DetectAgain,
	detail: "The check was made more than 24 hours before the audit ended.",
}

// memberParts returns the parts that can be examined only from the stack's own account. The map's value is true if the
// audit planned to examine the part.
func (r *result) memberParts(x *expectations) map[part]bool {
	planned := map[part]bool{}
	if x.set != nil {
		differing := r.outdated || r.read != nil && !r.read.Template.Same()
		comparesDiffering := x.plan.Has(observed.CompareDiffering)
		planned[part{kind: templatePart}] = !r.outdated || comparesDiffering
		planned[part{kind: parameterPart}] = x.plan.Has(observed.CompareParameters) && (!differing || comparesDiffering)
	}
	for _, resource := range r.resources {
		for _, check := range x.checks.on(resource.ResourceType) {
			// The summary reports --no-grants separately from other skips.
			if resource.Coverage != report.ComparisonUncertain && !x.scope.SkipsAsGrant(check) {
				planned[livePartOf(resource.LogicalID, check)] = x.plan.Plans(check)
			}
		}
	}
	return planned
}

// requireParts makes sure that there is a blocking gap if any expected part has no record. It reports
// whether any part was skipped.
func (r *result) requireParts(x *expectations) (skipped bool) {
	if !x.hasRole || r.stackID == "" || r.deleted || r.read == nil && r.memberFailure == nil {
		return false // a status gap already explains why nothing was read, or the run has no role
	}
	missing := false
	for p, planned := range r.memberParts(x) {
		switch {
		case r.parts[p] != partFailed:
		case planned:
			missing = true
		default:
			r.parts[p], skipped = partSkipped, true
		}
	}
	switch f := r.memberFailure; {
	case !missing:
	case f != nil && (r.read == nil || !r.read.Member):
		const what = "The instance could not be read in its own account, so its template was not compared, nor its " +
			"parameters, and no live check was made"
		c := failedAs(report.GapUnreadable, what, f)
		if f.Denied() {
			c.kind, c.remedy = report.GapTemplateUnreadable, advice.CreateRole
		}
		r.gaps = append(r.gaps, c)
	case !slices.ContainsFunc(slices.Concat(r.statusGaps, r.gaps), cause.fails):
		r.gaps = append(r.gaps, cause{
			kind: report.GapNotExamined, key: "member",
			detail: "The stack was read only in part, so its template, its parameters or the results of its live checks are " +
				"not known.",
		})
	}
	return skipped
}

// status returns the stack's status. It is IN_SYNC only if statusGaps is empty, so all code that finds a proof
// missing must add a cause there.
func (r *result) status() (report.Status, report.GapKind) {
	switch {
	case r.drifted || r.anyDrifted:
		return report.Drifted, ""
	case len(r.statusGaps) == 0:
		return report.InSync, ""
	}
	return report.NotChecked, r.statusGaps[0].kind
}

// addFinding adds a finding, with the fingerprint of its hidden values.
func (r *result) addFinding(p part, f report.Finding, fingerprint string) {
	f.StackID, f.Digest = cmp.Or(f.StackID, r.stackID), history.FindingDigest(&f, fingerprint)
	if outcome, recorded := r.parts[p]; !recorded || outcome != partFailed || p.kind != livePart {
		r.parts[p] = partDiffers
	}
	r.findings = append(r.findings, f)
}
