package judge

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// endings collects the results that end earlier findings. The history ignores such a result if the
// finding is also found again.
type endings struct {
	previous  *history.State
	bySubject map[history.Subject][]*history.Finding
	byRoot    map[observed.NamedStack][]*history.Finding
	examined  map[string]history.Examination
	// elsewhere has the results for stacks that now belong to another subject, because they were imported into a
	// set or retained from one.
	elsewhere map[string]history.Examination
	// leftBehind has the findings whose instance was made again with a new stack.
	leftBehind map[string]bool
}

func newEndings(previous *history.State) *endings {
	e := &endings{
		previous: previous, bySubject: map[history.Subject][]*history.Finding{},
		byRoot:   map[observed.NamedStack][]*history.Finding{},
		examined: map[string]history.Examination{}, elsewhere: map[string]history.Examination{},
		leftBehind: map[string]bool{},
	}
	for _, f := range previous.Live() {
		if e.bySubject[f.Of] = append(e.bySubject[f.Of], f); f.RootStack != "" {
			e.byRoot[f.Root()] = append(e.byRoot[f.Root()], f)
		}
	}
	return e
}

// endByListing ends a stack's earlier findings of these kinds, because a listing shows that they are gone. A listing
// that is too old, as it can be in a resumed run, cannot show a fix.
func (g *group) endByListing(key history.StackKey, ending history.Ending, kinds ...report.FindingKind) {
	isOld := func(at time.Time) bool { return !at.IsZero() && g.state.LastAt.Sub(at) > observed.MaxAge }
	if ending == history.Fixed && (isOld(g.listedAt) || isOld(g.searchedAt)) {
		return
	}
	for _, f := range g.previous.FindingsOn(key) {
		if slices.Contains(kinds, f.Kind) {
			g.tally.endings.examined[f.ID] = history.Examination{Ending: ending}
		}
	}
}

// addResult ends the earlier findings that a stack's result shows to be gone. found has the ids that were found again.
func (e *endings) addResult(key history.StackKey, r *result, templateDigest string, found map[string]int) {
	earlier := e.previous.FindingsOn(key)
	record := func(f *history.Finding, into map[string]history.Examination) {
		if found[f.ID] > 0 {
			return
		}
		ending := r.ending(f, earlier)
		rewritten := f.TemplateDigest != "" && templateDigest != "" && f.TemplateDigest != templateDigest
		if ending == history.Fixed && f.LogicalID != "" && (rewritten || r.read.Template.Differs()) {
			ending = history.FixedOrWrittenIn
		}
		if ending == history.StackDeleted { // a check that fails has no time of its own
			into[f.ID] = history.Examination{Ending: ending}
		} else if ending != "" {
			into[f.ID] = history.Examination{Ending: ending, At: r.examinedAt(f)}
		}
	}
	root := observed.NamedStack{Where: r.Where, Name: observed.StackName(r.stackID)}
	for _, f := range earlier {
		inOtherStack := f.RootStack != "" && root.Name != "" && f.Root() != root
		if e.leftBehind[f.ID] = inOtherStack && outlastsInstance(f); !e.leftBehind[f.ID] {
			record(f, e.examined)
		}
	}
	for _, f := range e.byRoot[root] {
		record(f, e.elsewhere)
	}
}

// examinedAt returns the earliest time at which a finding can have been seen gone, which is when the check of its stack
// started. For a live check's finding, it returns when IAM was read, if that was earlier.
func (r *result) examinedAt(f *history.Finding) time.Time {
	at := r.checkedAt
	for _, stack := range r.stacks {
		if stack.Path != f.NestedPath {
			continue
		}
		if stack.Window.Start.After(at) {
			at = stack.Window.Start
		}
		if since := cmp.Or(stack.Live, &observed.Live{}).Since; f.Check != "" && !since.IsZero() && since.Before(at) {
			at = since
		}
	}
	return at
}

// partOf returns the part of a stack that a finding is about. ok is false for a finding that comes from a listing,
// such as a missing instance.
func partOf(f *report.Finding) (_ part, ok bool) {
	switch f.Kind {
	case report.KindModified, report.KindDeleted:
		return part{resourcePart, join(f.NestedPath, f.LogicalID)}, true
	case report.KindUndeclaredGrant, report.KindUndeclaredChange:
		return livePartOf(join(f.NestedPath, f.LogicalID), f.Check), true
	case report.KindTemplateDiverged:
		return part{kind: templatePart}, true
	case report.KindParameterDiverged:
		return part{parameterPart, strings.TrimPrefix(f.Path, parametersPath)}, true
	}
	return part{}, false
}

// ending returns how an earlier finding that was not found again has ended. It returns "" if the
// finding's part was not examined. earlier has all the stack's earlier findings.
func (r *result) ending(f *history.Finding, earlier []*history.Finding) history.Ending {
	p, inStack := partOf(&f.Finding)
	switch {
	case inStack && r.deleted:
		return history.StackDeleted
	case !inStack, r.read == nil, r.whyUntrusted != nil, r.tooOld:
		return ""
	}
	has := func(kind report.FindingKind, resource string, fits func(property string) bool) bool {
		return slices.ContainsFunc(r.findings, func(now report.Finding) bool {
			return now.Kind == kind && join(now.NestedPath, now.LogicalID) == resource && fits(now.Path)
		})
	}
	unspecified := func(property string) bool { return property == "" }
	overlapping := func(property string) bool { return overlap(property, f.Path) }
	// Any nested stack on the way to the resource may be gone too.
	stack := ""
	for id := range strings.FieldsFuncSeq(join(f.NestedPath, f.LogicalID), func(c rune) bool { return c == '/' }) {
		inside := join(stack, id)
		if _, exists := r.parts[part{resourcePart, inside}]; !exists && r.listed[stack] {
			return history.ResourceRemoved
		}
		if has(report.KindDeleted, inside, unspecified) {
			return history.Replaced
		}
		stack = inside
	}
	retyped := func(now report.TemplateResource) bool {
		exists := now.Coverage != report.ComparisonUncertain
		return exists && now.LogicalID == join(f.NestedPath, f.LogicalID) && now.ResourceType != f.ResourceType
	}
	if f.LogicalID != "" && r.listed[f.NestedPath] && slices.ContainsFunc(r.resources, retyped) {
		return history.ResourceRemoved
	}
	outcome, recorded := r.parts[p]
	if p.kind == parameterPart && !recorded {
		outcome = r.parts[part{kind: parameterPart}]
	}
	switch {
	case !outcome.examined():
		return ""
	case p.kind == livePart:
		return r.liveEnding(p, &f.Finding, earlier)
	case p.kind == resourcePart && has(report.KindModified, p.path, unspecified): // AWS did not say how it differs
		return ""
	case f.Kind == report.KindModified && has(report.KindModified, p.path, overlapping):
		return history.Replaced
	}
	return history.Fixed
}

// liveEnding is like ending, for a live check's finding whose part was examined.
func (r *result) liveEnding(p part, f *report.Finding, earlier []*history.Finding) history.Ending {
	isIt := func(item liveItem) bool { return item.has(p, f) }
	wasUnresolved := f.DifferenceType == report.NotAsFirstSeen
	isOverlapping := func(now report.Finding) bool {
		same, _ := partOf(&now)
		// Two managed policies may share a name, and are then two grants.
		bothGrants := f.Kind == report.KindUndeclaredGrant && now.Kind == f.Kind
		otherPolicy := bothGrants && !strings.EqualFold(now.Actual, f.Actual)
		return same == p && overlap(strings.ToLower(now.Path), strings.ToLower(f.Path)) && !otherPolicy
	}
	// An item is identified by its name or its value, so it gets a new path if more or less of it is hidden. Two items
	// are known to be distinct only if one audit saw both.
	mayBeRenamed := func(now report.Finding) bool {
		same, _ := partOf(&now)
		isDistinct := slices.ContainsFunc(earlier, func(was *history.Finding) bool {
			return was.Path == now.Path && was.CheckedAt.Equal(f.CheckedAt)
		})
		return same == p && !isDistinct && (now.Redacted || f.Redacted) && path.Dir(now.Path) == path.Dir(f.Path)
	}
	mayBeIt := func(item liveItem) bool {
		return isIt(item) || f.Redacted && item.part == p && path.Dir(item.path) == strings.ToLower(path.Dir(f.Path))
	}
	stillUnresolved := slices.ContainsFunc(r.unresolved, func(s unresolvedValue) bool { return isIt(s.item()) })
	differsOtherwise := wasUnresolved && r.parts[p] == partDiffers && !stillUnresolved
	switch moved := r.newReferences[liveItem{p, strings.ToLower(f.Path)}]; {
	case moved != "":
		return moved
	case slices.ContainsFunc(r.uncertain, mayBeIt):
		return ""
	case slices.ContainsFunc(r.replaced, isIt), differsOtherwise, slices.ContainsFunc(r.findings, isOverlapping),
		slices.ContainsFunc(r.findings, mayBeRenamed):
		return history.Replaced
	}
	return history.Fixed
}

// overlap reports whether two property paths are equal, or one contains the other, or both are in the same list. Any
// two items of a list overlap, because an item is identified only by its position.
func overlap(a, b string) bool {
	a, b = listIndex.Split(a, 2)[0]+"/", listIndex.Split(b, 2)[0]+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

var listIndex = regexp.MustCompile(`/\d+(/|$)`)
