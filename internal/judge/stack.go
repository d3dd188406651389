package judge

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// stackAssessment is what one read shows of a root stack and those nested in
// it. It knows nothing of StackSets.
type stackAssessment struct {
	read   *observed.Read
	stacks []observed.Results // the root, then the nested ones
	// succeeded is true if the root's check did. Only then does a missing row
	// say anything about what CloudFormation compares.
	succeeded bool
	old       bool // the check was made too long before the audit ended
	// templateResources stands in for a list of the root's resources that was not made, if it is sure to be whole.
	templateResources []observed.Resource

	compared, ownCompared, notChecked int
	drifted, ownDrifted               bool

	// doubts tell why the root's rows may not be all of the check's.
	doubts       []cause
	unknown      []cause // resources that should have an answer, and have none
	nestedDoubts []cause
	uncompared   []observed.Resource // by path: what CloudFormation does not compare
	uncertain    []cause             // what it may not compare
}

// assessStack holds a read against the check that its rows should come from.
// distrust, if set, is the caller's own reason to doubt that they do.
func assessStack(read *observed.Read, checked observed.Window, succeeded bool, distrust *cause) *stackAssessment {
	a := &stackAssessment{read: read, stacks: read.Stacks(checked), succeeded: succeeded || read.Check.Complete()}
	switch root := a.stacks[0]; {
	case root.Superseded():
		a.doubts = []cause{superseded}
	case distrust != nil:
		a.doubts = []cause{*distrust}
	case root.AllStale():
		a.doubts = []cause{{kind: report.GapStaleResult, key: "rows", detail: "AWS's results for the resources are from before this detection."}}
	}
	a.unknown = a.tally(a.stacks[0], report.GapResourceUnknown)
	a.ownCompared, a.ownDrifted = a.compared, a.drifted
	for _, child := range a.stacks[1:] {
		doubts := a.tally(child, report.GapNestedStackFailed)
		if fault := child.CheckFault(); fault != nil && !fault.UnknownRows {
			doubts = nestedFailure(child.Path, fault)
			a.notChecked += len(doubts)
		}
		a.nestedDoubts = append(a.nestedDoubts, doubts...)
	}
	for _, stack := range a.stacks {
		if len(a.doubts) == 0 && (stack.Path == "" || stack.Check.Complete()) {
			a.countUnanswered(stack)
		}
	}
	return a
}

var superseded = cause{kind: report.GapSuperseded, detail: "Another drift detection ran before the resources were read, and may have replaced the results."}

// tally counts a stack's fresh rows, and returns the resources that could not be read.
func (a *stackAssessment) tally(stack observed.Results, kind report.GapKind) (unknown []cause) {
	for row := range stack.Fresh() {
		switch {
		case row.Unknown():
			a.notChecked++
			unknown = append(unknown, because(kind, join(stack.Path, row.LogicalID), "The resource's drift status is "+row.Status, row.Reason))
		case row.IsComparison():
			a.compared, a.drifted = a.compared+1, a.drifted || row.Drifted()
		}
	}
	return unknown
}

func nestedFailure(path string, fault *observed.CheckFault) []cause {
	const what = "The nested stack could not be checked"
	switch {
	case fault.Call != nil:
		c := failedAs(report.GapNestedStackFailed, what, fault.Call)
		c.logicalID = path
		return []cause{c}
	case len(fault.Resources) > 0:
		return resourceFailures(report.GapNestedStackFailed, path, fault.Resources)
	}
	return []cause{because(report.GapNestedStackFailed, path, what, fault.Reason)}
}

// countUnanswered counts the resources of a stack that have no fresh comparison.
func (a *stackAssessment) countUnanswered(stack observed.Results) {
	for row := range stack.Fresh() {
		if !row.Compared() && !row.Unknown() {
			a.notCompared(join(stack.Path, row.LogicalID), row.Type)
		}
	}
	if stack.Inventory == nil {
		return
	}
	for _, r := range stack.Inventory.WithoutRow {
		a.notCompared(join(stack.Path, r.LogicalID), r.Type)
	}
	for row := range stack.Stale() {
		if row.IsComparison() || row.Unknown() {
			a.missingResult(staleRow(join(stack.Path, row.LogicalID)))
		} else {
			a.notCompared(join(stack.Path, row.LogicalID), row.Type)
		}
	}
}

func staleRow(id string) cause {
	return cause{kind: report.GapStaleResult, logicalID: id, key: "row", detail: "AWS's result for the resource is from before this detection.", remedy: advice.DetectAgain}
}

// missingResult counts a resource that CloudFormation is known to compare, and
// that has no answer here. A failed check explains that by itself.
func (a *stackAssessment) missingResult(why cause) {
	a.notChecked++
	if a.succeeded {
		a.unknown = append(a.unknown, why)
	}
}

func (a *stackAssessment) notCompared(path, resourceType string) {
	if resourceType == observed.NestedStackType {
		return
	}
	a.notChecked++
	if a.succeeded {
		a.uncompared = append(a.uncompared, observed.Resource{LogicalID: path, Type: resourceType})
	}
}

// limits are the gaps that no rerun would close.
func (a *stackAssessment) limits() []cause {
	limits := slices.Clone(a.uncertain)
	for _, r := range a.uncompared {
		limits = append(limits, cause{kind: report.GapResourceNotCompared, logicalID: r.LogicalID, detail: "CloudFormation did not compare this " + r.Type + "."})
	}
	return limits
}

func resourceFailures(kind report.GapKind, nestedPath string, named []observed.ResourceFailure) []cause {
	causes := make([]cause, len(named))
	for n, f := range named {
		causes[n] = because(kind, join(nestedPath, f.Resource), "The resource could not be checked", f.FailureReason)
	}
	return causes
}

func join(nestedPath, logicalID string) string {
	if nestedPath == "" {
		return logicalID
	}
	return nestedPath + "/" + logicalID
}

func (a *stackAssessment) stackAt(path string) (observed.Results, bool) {
	if at := slices.IndexFunc(a.stacks, func(stack observed.Results) bool { return stack.Path == path }); at >= 0 {
		return a.stacks[at], true
	}
	return observed.Results{}, false
}
