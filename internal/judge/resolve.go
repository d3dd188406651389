package judge

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// resolution is what became of a baseline finding that this audit does not report.
// Absence alone resolves nothing: without a reason it stays unverified.
type resolution struct {
	reason report.Resolution
	detail string
}

func fixed(detail string) resolution      { return resolution{report.ResolvedFixed, detail} }
func removed(detail string) resolution    { return resolution{report.ResolvedRemoved, detail} }
func unverified(detail string) resolution { return resolution{detail: detail} }

func (j *judge) carryOver(f report.EarlierFinding, how resolution) {
	// Resuming either audit can leave this one's check the older of the two.
	if how.reason != "" && j.inputs.Baseline.FinishedAt.After(j.out.Run.StartedAt) {
		how = unverified("This audit began before the baseline's ended, so its check may be the older one.")
	}
	f.Reason, f.Detail = how.reason, how.detail
	if f.Reason == "" {
		j.out.Unverified = append(j.out.Unverified, f)
	} else {
		j.out.Resolved = append(j.out.Resolved, f)
	}
}

func (s *setJudge) resolveBaseline() {
	key := instancesOf(s.found)
	s.matchEarlier(s.earlier[key], s.out.Findings[s.firstFinding:])
	for _, f := range s.earlier[key] {
		if s.ids[f.ID] == 0 && !s.moved[f.ID] {
			s.carryOver(f, s.resolve(f))
		}
	}
	delete(s.earlier, key)
}

func (s *setJudge) resolve(f report.EarlierFinding) resolution {
	at := observed.Where{Account: f.Account, Region: f.Region}
	i, exists := s.seen.Population.Find(at)
	switch {
	case !s.filter.Includes(at):
		return unverified("The instance is outside this audit's scope.")
	case !s.seen.Population.Whole:
		return unverified("The StackSet's instances could not be listed.")
	case f.Kind == report.KindMissingInstance && exists:
		return fixed("The instance exists now.")
	case f.Kind == report.KindMissingInstance && s.placementKnown() && (len(s.description.Targets) > 0 || len(s.seen.Population.Rows) == 0):
		return removed("The StackSet no longer targets an active account there.")
	case f.Kind == report.KindMissingInstance:
		return unverified("Placement could not be checked.")
	case !exists && (s.d == nil || s.row.TiesOut):
		return removed("The instance no longer exists.")
	case !exists:
		return unverified("The instance is not listed, but the list does not tie out.")
	case s.d.Suspended(i, s.state.Directory):
		return unverified("The account is suspended or closed.")
	case f.Kind == report.KindOutdatedInstance:
		return fixed("The instance is current.")
	case f.Kind == report.KindOrphanedInstance && s.placementKnown() && len(s.description.Targets) > 0:
		return fixed("The account is under a target OU.")
	}
	return s.resolveByRead(f, i)
}

func (s *setJudge) resolveByRead(f report.EarlierFinding, i observed.Instance) resolution {
	a := s.assessments[i.Where]
	if a == nil || len(a.doubts) > 0 || s.checkTooOld(a.stacks[0].Window.Start) != nil && s.checkTooOld(i.CheckedAt) != nil {
		return unverified("The instance's resources were not freshly read.")
	}
	if t := a.read.Template; f.Kind == report.KindTemplateDiverged && t != nil && t.Failure == nil && t.Error == "" && !t.Differs() {
		return fixed("The stack has the StackSet's template.")
	}
	if f.Kind != report.KindModified && f.Kind != report.KindDeleted {
		return unverified("This audit could not check it.")
	}
	// Walk down to the finding's resource: any step may have been removed.
	path := ""
	steps := append(strings.FieldsFunc(f.NestedPath, func(r rune) bool { return r == '/' }), f.LogicalID)
	for n, id := range steps {
		at := slices.IndexFunc(a.stacks, func(stack observed.Results) bool { return stack.Path == path })
		if at < 0 {
			break
		}
		row, found := observed.FindRow(a.stacks[at].Fresh(), func(r observed.Row) bool { return r.LogicalID == id })
		if found && n == len(steps)-1 {
			return s.resolveByRow(f, row)
		}
		if !found && s.lacks(a.stacks[at], i, id) {
			return removed("The resource is no longer in the stack.")
		}
		path = join(path, id)
	}
	return unverified("The resource was not compared in this audit.")
}

func (s *setJudge) resolveByRow(f report.EarlierFinding, row observed.Row) resolution {
	switch {
	case row.Status == observed.InSync:
		return fixed("The resource is in sync.")
	case row.Status == observed.Deleted:
		return removed("The resource has since been deleted, which is a finding of its own.")
	case row.Status == observed.Modified && s.stillDiffers(f, row):
		return removed("The property still differs in another way or place, which is a finding of its own.")
	case row.Status == observed.Modified && len(row.Differences) > 0 && (f.Path != "" || f.Kind == report.KindDeleted):
		return fixed("This difference is gone. The resource has others.")
	}
	return unverified("AWS did not say how the resource differs now.")
}

// stillDiffers reports whether a row has f's drift under another id: on the same
// property, on one that holds it or lies within it, or anywhere in the same list,
// whose items have no identity but their position.
func (s *setJudge) stillDiffers(f report.EarlierFinding, row observed.Row) bool {
	if len(row.Differences) == 0 || f.Path == "" {
		return false
	}
	differing := s.differing[&row.Differences[0]]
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
		s.differing[&row.Differences[0]] = differing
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
func (s *setJudge) lacks(stack observed.Results, i observed.Instance, id string) bool {
	named := func(r observed.Resource) bool { return r.LogicalID == id }
	if stack.Inventory != nil {
		_, stale := observed.FindRow(stack.Stale(), func(r observed.Row) bool { return r.LogicalID == id })
		return !stale && !slices.ContainsFunc(stack.Inventory.WithoutRow, named)
	}
	return stack.Path == "" && i.Current() && s.d.Succeeded(i) && s.description.TemplateError == "" && len(s.description.Macros) == 0 &&
		!slices.ContainsFunc(s.description.Resources, named)
}

func (j *judge) resolveTower(statuses map[string]string, found []report.Finding, whole bool) {
	j.matchEarlier(j.earlier[subject{kind: controls}], found)
	for _, f := range j.earlier[subject{kind: controls}] {
		switch status, listed := statuses[f.ID]; {
		case status == observed.Drifted:
		case status == observed.InSync:
			j.carryOver(f, fixed("Control Tower calls it in sync."))
		case !listed && whole && j.targetInScope(f.LogicalID, f.PhysicalID):
			j.carryOver(f, removed("Control Tower no longer lists it."))
		default:
			j.carryOver(f, unverified("Control Tower gave no answer on it."))
		}
	}
	delete(j.earlier, subject{kind: controls})
}

// resolveUnseenSets accounts for the findings of sets that were not audited.
// A set is gone only if a listing that would show it does not.
func (j *judge) resolveUnseenSets(found []observed.Found) {
	for key, findings := range j.earlier {
		how := unverified("This audit did not look there.")
		search := j.state.Searches[observed.SearchLocation{Account: key.owner, Region: key.region, CallAs: observed.Self}]
		whole := key.kind == instancesOfSet && search != nil && search.Failure == nil
		if !whole && j.inputs.Baseline.ServiceManaged[findings[0].StackSetID] && j.state.Identity != nil && key.owner == j.state.Identity.Management {
			search = j.state.Searches[observed.SearchLocation{Account: j.state.Identity.Account, Region: key.region, CallAs: observed.DelegatedAdmin}]
			whole = search != nil && search.Failure == nil
		}
		if whole && !slices.ContainsFunc(found, func(f observed.Found) bool { return instancesOf(f) == key }) {
			how = removed("The StackSet no longer exists.")
		}
		for _, f := range findings {
			j.carryOver(f, how)
		}
	}
	order := func(a, b report.EarlierFinding) int {
		return cmp.Or(cmp.Compare(a.StackSet, b.StackSet), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.ID, b.ID))
	}
	slices.SortFunc(j.out.Resolved, order)
	slices.SortFunc(j.out.Unverified, order)
}
