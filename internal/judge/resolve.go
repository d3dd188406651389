package judge

import (
	"cmp"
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
	f.Reason, f.Detail, f.Due, f.Overdue = how.reason, how.detail, "", false
	if f.Reason == "" {
		j.out.Unverified = append(j.out.Unverified, f)
	} else {
		j.out.Resolved = append(j.out.Resolved, f)
	}
}

// resolveBaseline accounts for each of the group's earlier findings. resolve tells what became of one that is not there now.
func (g *group) resolveBaseline(resolve func(report.EarlierFinding) resolution) {
	g.matchEarlier(g.earlier[g.subject], g.out.Findings[g.firstFinding:])
	for _, f := range g.earlier[g.subject] {
		if g.ids[f.ID] == 0 && !g.moved[f.ID] {
			g.carryOver(f, resolve(f))
		}
	}
	delete(g.earlier, g.subject)
}

func (s *setJudge) resolve(f report.EarlierFinding) resolution {
	at := observed.Where{Account: f.Account, Region: f.Region}
	i, exists := s.seen.Population.Find(at)
	switch {
	case f.Kind == report.KindStackSetRemoved:
		return fixed("The StackSet exists again.")
	case !s.filter.Includes(at):
		return unverified("The instance is outside this audit's scope.")
	case !s.seen.Population.Whole:
		return unverified("The StackSet's instances could not be listed.")
	case (f.Kind == report.KindMissingInstance || f.Kind == report.KindInstanceRemoved) && exists:
		return fixed("The instance exists now.")
	case f.Kind == report.KindInstanceRemoved:
		return cmp.Or(s.ended[f.ID], unverified("The StackSet's instances could not be listed, or do not tie out."))
	case f.Kind == report.KindMissingInstance && s.placementKnown() && (len(s.description.Targets) > 0 || s.row.Outcome == report.SetNoInstances):
		return removed("The StackSet no longer targets an active account there.")
	case f.Kind == report.KindMissingInstance:
		return unverified("Placement could not be checked.")
	case !exists && s.listed():
		return removed("The instance no longer exists.")
	case !exists:
		return unverified("The instance is not listed, but the list does not tie out.")
	case s.suspended(i):
		return unverified("The account is suspended or closed.")
	case f.Kind == report.KindOutdatedInstance:
		return fixed("The instance is current.")
	case f.Kind == report.KindOrphanedInstance && s.placementKnown() && len(s.description.Targets) > 0:
		return fixed("The account is under a target OU.")
	}
	return s.resolveByRead(f, s.assessments[at], s.description.TemplateDigest)
}

// resolveImported tells what became of the findings of plain stacks that are now the set's instances.
// The stack is the same one, so only a read of it settles them.
func (s *setJudge) resolveImported() {
	for of, findings := range s.earlier {
		if of.kind != plainStacks {
			continue
		}
		for _, f := range findings {
			at := observed.Where{Account: f.Account, Region: f.Region}
			if i, _ := s.seen.Population.Find(at); !strings.Contains(i.StackID, ":stack/"+f.StackName+"/") {
				continue
			}
			switch how := s.resolveByRead(f, s.assessments[at], s.description.TemplateDigest); how.reason {
			case report.ResolvedFixed:
				s.ended[f.ID] = how
			case report.ResolvedRemoved:
				s.ended[f.ID] = removed("The stack is now an instance of a StackSet, under which its findings are.")
			}
		}
	}
}

// listed reports whether an instance that is not listed is known not to exist.
func (s *setJudge) listed() bool { return s.seen.Population.Whole && (s.d == nil || s.row.TiesOut) }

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

// notLookedFor leaves a finding unverified, unless it has ended anyway.
func (j *judge) notLookedFor(f report.EarlierFinding) resolution {
	return cmp.Or(j.ended[f.ID], unverified("This audit did not look there."))
}

// resolveUnseen accounts for the findings of sets and stacks that were not audited.
func (j *judge) resolveUnseen() {
	for key, findings := range j.earlier {
		for _, f := range findings {
			switch {
			case j.ids[f.ID] > 0:
				j.was[f.ID] = &f
			case key.kind == instancesOfSet && f.Kind != report.KindStackSetRemoved && j.setIsGone(key, j.inputs.Baseline.ServiceManaged[f.StackSetID]):
				j.carryOver(f, removed("The StackSet no longer exists."))
			default:
				j.carryOver(f, j.notLookedFor(f))
			}
		}
	}
	if b := j.inputs.Baseline; b != nil && !j.out.Run.Partial {
		j.out.Resolved = append(j.out.Resolved, slices.DeleteFunc(slices.Clone(b.Resolved), func(f report.EarlierFinding) bool { return j.ids[f.ID] > 0 })...)
	}
	order := func(a, b report.EarlierFinding) int {
		return cmp.Or(cmp.Compare(a.StackSet, b.StackSet), cmp.Compare(a.StackName, b.StackName), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.ID, b.ID))
	}
	slices.SortFunc(j.out.Resolved, order)
	slices.SortFunc(j.out.Unverified, order)
}
