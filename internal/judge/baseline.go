package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// setKey names a set across audits, even one that was deleted and made again.
// Control Tower's findings have the zero key.
type setKey struct{ owner, region, name string }

func keyOf(f observed.Found) setKey { return setKey{f.Owner, f.Region, f.Name} }

func (b *Baseline) bySet() map[setKey][]report.EarlierFinding {
	sets := map[setKey][]report.EarlierFinding{}
	if b != nil {
		for _, f := range b.Findings {
			key := setKey{f.OwningAccount, f.AdminRegion, f.StackSet}
			sets[key] = append(sets[key], f)
		}
	}
	return sets
}

// Watched returns a test for the instances that have findings in the baseline,
// which must be read for those to be resolved.
func (b *Baseline) Watched() func(observed.Found, observed.Where) bool {
	type instance struct {
		set setKey
		at  observed.Where
	}
	watched := map[instance]bool{}
	for key, findings := range b.bySet() {
		for _, f := range findings {
			watched[instance{key, observed.Where{Account: f.Account, Region: f.Region}}] = true
		}
	}
	return func(set observed.Found, at observed.Where) bool { return watched[instance{keyOf(set), at}] }
}

// resolution is what became of a baseline finding that this audit does not report.
// Absence alone resolves nothing: without a resolution it stays unverified.
type resolution struct {
	resolution report.Resolution
	detail     string
}

func fixed(detail string) resolution      { return resolution{report.ResolvedFixed, detail} }
func removed(detail string) resolution    { return resolution{report.ResolvedRemoved, detail} }
func unverified(detail string) resolution { return resolution{detail: detail} }

func (j *judge) carryOver(f report.EarlierFinding, how resolution) {
	// Resuming either audit can leave this one's check the older of the two.
	if how.resolution != "" && j.inputs.Baseline.FinishedAt.After(j.out.Run.StartedAt) {
		how = unverified("This audit began before the baseline's ended, so its look may be the older one.")
	}
	f.Reason, f.Detail = how.resolution, how.detail
	if f.Reason == "" {
		j.out.Unverified = append(j.out.Unverified, f)
	} else {
		j.out.Resolved = append(j.out.Resolved, f)
	}
}

func (s *setJudge) resolveBaseline() {
	key := keyOf(s.found)
	for _, f := range s.earlier[key] {
		if s.ids[f.ID] == 0 {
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
	case f.Kind == report.KindMissingInstance && s.placementKnown():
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
	l := s.assessments[i.Where]
	if l == nil || len(l.doubts) > 0 {
		return unverified("The instance's resources were not freshly read.")
	}
	if t := l.read.Template; f.Kind == report.KindTemplateDiverged && t != nil && t.Failure == nil && t.Error == "" && !t.Differs() {
		return fixed("The stack has the StackSet's template.")
	}
	if f.Kind != report.KindModified && f.Kind != report.KindDeleted {
		return unverified("This audit could not check it.")
	}
	// Walk down to the finding's resource: any step may have been removed.
	path := ""
	steps := append(strings.FieldsFunc(f.NestedPath, func(r rune) bool { return r == '/' }), f.LogicalID)
	for n, id := range steps {
		at := slices.IndexFunc(l.stacks, func(sl stackAssessment) bool { return sl.Path == path })
		if at < 0 {
			break
		}
		row := slices.IndexFunc(l.stacks[at].fresh, func(r observed.Row) bool { return r.LogicalID == id })
		if row >= 0 && n == len(steps)-1 {
			return resolveByRow(f, l.stacks[at].fresh[row])
		}
		if row < 0 && s.lacks(l.stacks[at], i, id) {
			return removed("The resource is no longer in the stack.")
		}
		path = join(path, id)
	}
	return unverified("The resource was not compared in this audit.")
}

func resolveByRow(f report.EarlierFinding, row observed.Row) resolution {
	switch {
	case row.Status == observed.InSync:
		return fixed("The resource is in sync.")
	case row.Status == observed.Deleted:
		return removed("The resource has since been deleted, which is a finding of its own.")
	case row.Status == observed.Modified && slices.ContainsFunc(row.Differences, func(d observed.Difference) bool { return supersedes(d, f) }):
		return removed("The property still differs in another way or place, which is a finding of its own.")
	case row.Status == observed.Modified && len(row.Differences) > 0 && (f.Path != "" || f.Kind == report.KindDeleted):
		return fixed("This difference is gone. The resource has others.")
	}
	return unverified("AWS did not say how the resource differs now.")
}

// supersedes reports whether d is f's drift under another id: on the same property,
// on one that holds it or lies within it, or moved to another index of its list.
func supersedes(d observed.Difference, f report.EarlierFinding) bool {
	unnumbered := func(path string) []string {
		return slices.DeleteFunc(strings.Split(path, "/"), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
	}
	nested := strings.HasPrefix(d.Path+"/", f.Path+"/") || strings.HasPrefix(f.Path+"/", d.Path+"/")
	moved := d.Expected == f.Expected && d.Actual == f.Actual && slices.Equal(unnumbered(d.Path), unnumbered(f.Path))
	return f.Path != "" && (nested || moved)
}

// lacks reports whether a resource with no fresh row is known to have left its stack.
func (s *setJudge) lacks(stack stackAssessment, i observed.Instance, id string) bool {
	named := func(r observed.Resource) bool { return r.LogicalID == id }
	if stack.Inventory != nil {
		return !slices.ContainsFunc(stack.Inventory.WithoutRow, named) &&
			!slices.ContainsFunc(stack.stale, func(r observed.Row) bool { return r.LogicalID == id })
	}
	return stack.Path == "" && i.Current() && s.d.Succeeded(i) && s.description.TemplateError == "" && len(s.description.Macros) == 0 &&
		!slices.ContainsFunc(s.description.Resources, named)
}

func (j *judge) resolveTower(statuses map[string]string, whole bool) {
	for _, f := range j.earlier[setKey{}] {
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
	delete(j.earlier, setKey{})
}

// resolveUnseenSets accounts for the findings of sets that were not audited.
// A set is gone only if a listing that would show it does not.
func (j *judge) resolveUnseenSets(found []observed.Found) {
	for key, findings := range j.earlier {
		how := unverified("This audit did not look there.")
		search := j.state.Searches[observed.SearchLocation{Account: key.owner, Region: key.region, CallAs: observed.Self}]
		whole := search != nil && search.Failure == nil
		if !whole && j.inputs.Baseline.ServiceManaged[findings[0].StackSetID] && j.state.Identity != nil && key.owner == j.state.Identity.Management {
			search = j.state.Searches[observed.SearchLocation{Account: j.state.Identity.Account, Region: key.region, CallAs: observed.DelegatedAdmin}]
			whole = search != nil && search.Failure == nil
		}
		if whole && !slices.ContainsFunc(found, func(f observed.Found) bool { return keyOf(f) == key }) {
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

// markChanges dates each finding, and compares it with the baseline's.
func (j *judge) markChanges() {
	earlier := map[string]*report.EarlierFinding{}
	if b := j.inputs.Baseline; b != nil {
		for i := range b.Findings {
			earlier[b.Findings[i].ID] = &b.Findings[i]
		}
	}
	for i := range j.out.Findings {
		f := &j.out.Findings[i]
		f.FirstSeen = j.out.Run.StartedAt
		switch was := earlier[f.ID]; {
		case j.inputs.Baseline == nil:
		case was == nil:
			f.Change = report.ChangeNew
		default:
			f.FirstSeen, f.Change = was.FirstSeen, report.ChangePersisting
			if was.Expected != f.Expected || was.Actual != f.Actual || was.State == report.StateEquivalent && f.State != was.State {
				f.Change = report.ChangeChanged
			}
			f.Lapsed = lapsed(was, f)
		}
	}
}

// lapsed reports whether an acceptance has ended since the baseline. It may
// have been made after the baseline was sealed, which then knows nothing of it.
func lapsed(was *report.EarlierFinding, f *report.Finding) bool {
	if f.State != report.StateOpen {
		return false
	}
	expired := func(d *report.Decision) bool { return d != nil && d.Status == report.DecisionExpired }
	return was.State == report.StateAccepted || expired(f.Decision) && (!expired(was.Decision) || was.Decision.Expires < f.Decision.Expires)
}
