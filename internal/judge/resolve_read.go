package judge

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// resolveByRead does not let a finding that a new template has taken in read like one that was reverted.
func (g *group) resolveByRead(f report.EarlierFinding, a *stackAssessment, templateDigest string) resolution {
	if a == nil || len(a.doubts) > 0 || a.old {
		return unverified("The stack's resources were not freshly read.")
	}
	how := g.resolveInStack(f, a)
	switch {
	case how.reason == "":
	case a.read.Template.Differs():
		how.detail = "The stack has a template of its own, which may have taken the change in. " + how.detail
	case f.TemplateDigest != "" && templateDigest != "" && f.TemplateDigest != templateDigest:
		how.detail = "The template changed since the finding was seen, so it may have been written in rather than reverted. " + how.detail
	}
	return how
}

func (g *group) resolveInStack(f report.EarlierFinding, a *stackAssessment) resolution {
	switch p := a.read.Parameters; {
	case f.Kind == report.KindTemplateDiverged && a.read.Template.Same():
		return fixed("The stack has the StackSet's template.")
	case f.Kind == report.KindParameterDiverged && p != nil && p.Failure == nil && !slices.Contains(p.Unknown, strings.TrimPrefix(f.Path, parametersPath+"/")) &&
		!slices.ContainsFunc(p.Diverged, func(d observed.Difference) bool { return parametersPath+d.Path == f.Path }):
		return fixed("The StackSet or an override explains the stack's value.")
	case f.Kind != report.KindModified && f.Kind != report.KindDeleted && f.Kind != report.KindUndeclaredGrant:
		return unverified("This audit could not check it.")
	}
	// Walk down to the finding's resource: any step may have been removed.
	path := ""
	steps := append(strings.FieldsFunc(f.NestedPath, func(r rune) bool { return r == '/' }), f.LogicalID)
	for n, id := range steps {
		stack, ok := a.stackAt(path)
		if !ok {
			break
		}
		switch row, found := stack.FreshRow(id); {
		case !found && a.lacks(stack, id):
			return removed("The resource is no longer in the stack.")
		case !found || n < len(steps)-1:
		case row.Status == observed.Deleted:
			return removed("The resource has since been deleted, which is a finding of its own.")
		case f.Kind == report.KindUndeclaredGrant:
			return resolveGrant(f, stack)
		default:
			return g.resolveByRow(f, row)
		}
		path = join(path, id)
	}
	return unverified("The resource was not compared in this audit.")
}

func (g *group) resolveByRow(f report.EarlierFinding, row observed.Row) resolution {
	switch {
	case row.Status == observed.InSync:
		return fixed("The resource is in sync.")
	case row.Status == observed.Modified && g.stillDiffers(f, row):
		return removed("The property still differs in another way or place, which is a finding of its own.")
	case row.Status == observed.Modified && len(row.Differences) > 0 && (f.Path != "" || f.Kind == report.KindDeleted):
		return fixed("This difference is gone. The resource has others.")
	}
	return unverified("AWS did not say how the resource differs now.")
}

// stillDiffers reports whether a row has f's drift under another id: on the same
// property, on one that holds it or lies within it, or anywhere in the same list,
// whose items have no identity but their position.
func (g *group) stillDiffers(f report.EarlierFinding, row observed.Row) bool {
	if len(row.Differences) == 0 || f.Path == "" {
		return false
	}
	differing := g.differing[&row.Differences[0]]
	if differing == nil {
		differing = map[string]bool{} // true for a property that differs, and false for one that holds it
		for _, d := range row.Differences {
			differing[outermostList(d.Path)] = true
			for path := range holders(outermostList(d.Path)) {
				if _, known := differing[path]; !known {
					differing[path] = false
				}
			}
		}
		g.differing[&row.Differences[0]] = differing
	}
	_, differs := differing[outermostList(f.Path)]
	for path := range holders(outermostList(f.Path)) {
		differs = differs || differing[path]
	}
	return differs
}

var listIndex = regexp.MustCompile(`/\d+(/|$)`)

// outermostList cuts a path at its first index.
func outermostList(path string) string { return listIndex.Split(path, 2)[0] }

// holders yields the paths above one: /A/B, /A and the root for /A/B/C.
func holders(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexByte(path, '/'); end >= 0 && yield(path[:end]); {
			end = strings.LastIndexByte(path[:end], '/')
		}
	}
}

// lacks reports whether a resource with no fresh row is known to have left its stack.
func (a *stackAssessment) lacks(stack observed.Results, id string) bool {
	named := func(r observed.Resource) bool { return r.LogicalID == id }
	if stack.Inventory != nil {
		_, stale := observed.FindRow(stack.Stale(), func(r observed.Row) bool { return r.LogicalID == id })
		return !stale && !slices.ContainsFunc(stack.Inventory.WithoutRow, named)
	}
	return stack.Path == "" && a.templateResources != nil && !slices.ContainsFunc(a.templateResources, named)
}
