package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// Sets, instances and plain stacks against the baseline's. One that is gone may be a finding.

// After these, a member is no longer expected. Any other excuse may end.
const (
	excuseAccepted     = "Its removal was accepted, so it is no longer expected."
	excuseImported     = "The stack is now an instance of a StackSet."
	excuseNeverCreated = "The stack had never been created whole."
	excuseEmpty        = "It had no instance."
)

var finalExcuses = []string{excuseAccepted, excuseImported, excuseNeverCreated, excuseEmpty}

func (j *judge) wasGone(m member) bool {
	return j.population().Gone != nil && j.population().Gone[m.key()]
}

// gone reports a member that this audit saw gone, unless there is an excuse.
// That goes on from audit to audit, until it is back or has been answered.
func (g *group) gone(what report.PopulationSubject, at observed.Where, excuse string, f report.Finding) {
	m := member{g.subject, at}
	if what == report.SubjectStackSet {
		m.at = observed.Where{}
	}
	was := g.inputs.Baseline.removal(m)
	if was != nil && g.answered[was.ID] {
		excuse = excuseAccepted
	}
	if !g.wasGone(m) {
		g.changed(what, report.Removed, g.subject, m.at, excuse)
	}
	if excuse == "" {
		f.Actual = "none"
		g.finding(at, f)
	} else if was != nil {
		g.ended[was.ID] = removed(excuse)
	}
}

// comparePopulation returns the set's instances that it reports as removed.
func (s *setJudge) comparePopulation(inScope []observed.Instance) map[observed.Where]bool {
	p, set := s.population(), knownSet(&s.row)
	at := slices.IndexFunc(p.Sets, func(known SetPopulation) bool { return known.subject() == s.subject })
	looks := slices.DeleteFunc(slices.Clone(p.Looks), func(l Look) bool { return !l.forSet(set) || slices.Contains(l.Unlisted, set) })
	var known SetPopulation
	if at >= 0 {
		known = p.Sets[at]
	}
	if at < 0 && (len(looks) > 0 || s.isNewAccount(set.Owner)) || s.wasGone(member{of: s.subject}) {
		s.changed(report.SubjectStackSet, report.Added, s.subject, observed.Where{}, "")
	}
	s.compareDigests(report.SubjectStackSet, observed.Where{}, known.TemplateDigest, s.row.TemplateDigest)
	filters := make([]*observed.Filter, len(looks))
	for n, l := range looks {
		filters[n] = observed.NewFilter(l.Scope, s.state.Directory)
	}
	for _, i := range inScope {
		looked := s.isNewAccount(i.Account) || slices.ContainsFunc(filters, func(f *observed.Filter) bool { return f.Includes(i.Where) })
		if looked && !known.has(i.Where) || s.wasGone(member{s.subject, i.Where}) {
			s.changed(report.SubjectInstance, report.Added, s.subject, i.Where, "")
		}
	}
	return s.removedInstances(known)
}

func (g *group) compareDigests(what report.PopulationSubject, at observed.Where, was, is string) {
	if was != "" && is != "" && was != is {
		g.changed(what, report.TemplateChanged, g.subject, at, "")
	}
}

func (s *setJudge) removedInstances(known SetPopulation) map[observed.Where]bool {
	if !s.listed() {
		return nil
	}
	// With no targets to go by, every instance is still meant to be there.
	byTargets := s.placementKnown() && len(s.description.Targets) > 0
	reported := map[observed.Where]bool{}
	for _, at := range known.locations() {
		if _, exists := s.seen.Population.Find(at); exists || !s.filter.Includes(at) {
			continue
		}
		m := member{s.subject, at}
		if !byTargets && s.description.PermissionModel == observed.ServiceManaged && s.wasGone(m) && s.inputs.Baseline.removal(m) == nil {
			continue // nothing shows that its excuse has ended
		}
		excuse := s.inactive(at.Account)
		if excuse == "" && byTargets && !s.targets(at) {
			excuse = "The StackSet no longer targets the account there."
		}
		before := len(s.out.Findings)
		s.gone(report.SubjectInstance, at, excuse, report.Finding{
			Kind: report.KindInstanceRemoved, Expected: "an instance",
			Note: "An earlier audit saw an instance here. Its account is still active, and nothing shows that the StackSet no longer targets it.",
		})
		reported[at] = len(s.out.Findings) > before
	}
	return reported
}

// targets reports whether one of the set's target OUs covers a location.
func (s *setJudge) targets(at observed.Where) bool {
	account, _ := s.state.Directory.Account(at.Account)
	return slices.ContainsFunc(s.state.Directory.Lineage(account.Parent), func(u observed.Unit) bool { return slices.Contains(s.description.Targets[u.ID], at.Region) })
}

// setIsGone holds only if a listing that would show the set does not.
func (j *judge) setIsGone(set subject, serviceManaged bool) bool {
	whole := func(account, callAs string) bool {
		search := j.state.Searches[observed.SearchLocation{Account: account, Region: set.region, CallAs: callAs}]
		return search != nil && search.Failure == nil
	}
	id := j.state.Identity
	return (whole(set.owner, observed.Self) || serviceManaged && id != nil && set.owner == id.Management && whole(id.Account, observed.DelegatedAdmin)) &&
		!j.foundSets[KnownSet{set.owner, set.region, set.name, true}] && !j.foundSets[KnownSet{set.owner, set.region, set.name, false}]
}

func (j *judge) removedSets() {
	for _, set := range j.population().Sets {
		// An account that is only about to close still has its sets.
		owner, _ := j.state.Directory.Account(set.Owner)
		ownerGone := j.inactive(set.Owner) != "" && owner.State != "PENDING_CLOSURE" && !j.foundSets[set.KnownSet]
		if !j.state.Run.Scope.IncludesSet(set.Name) || !ownerGone && !j.setIsGone(set.subject(), set.ServiceManaged) {
			continue
		}
		all := set.locations()
		active := slices.DeleteFunc(slices.Clone(all), func(at observed.Where) bool { return j.inactive(at.Account) != "" })
		var excuse string
		switch {
		case slices.ContainsFunc(active, j.filter.Includes), set.Unlisted && !j.state.Run.Scope.NamesInstances():
		case len(active) > 0 || set.Unlisted:
			continue // it may have been in other accounts or Regions alone
		case len(all) > 0:
			excuse = "None of its instances was in an account that is still active."
		case j.inputs.Baseline.removal(member{of: set.subject()}) == nil:
			excuse = excuseEmpty
		}
		note := "Earlier audits saw the StackSet, and " + phrase.Count(len(active), "instance") + " of it in accounts that are still active. Stacks that were retained are audited only with --stacks."
		if ownerGone {
			note = "The account that held the StackSet has left the organization or was closed. " + note
		}
		j.newGroup(set.subject(), set.ID, &observed.Description{}).gone(report.SubjectStackSet, observed.Where{Account: set.Owner, Region: set.Region}, excuse,
			report.Finding{Kind: report.KindStackSetRemoved, Expected: "a StackSet", Note: note})
	}
}

func (g *group) compareStacks(now map[observed.Where]report.Stack, known []KnownStack) {
	old := map[observed.Where]bool{}
	for _, was := range known {
		old[was.Where] = true
		row, exists := now[was.Where]
		if exists && (was.NeverCreated || !observed.NeverCreated(row.StackStatus)) {
			g.compareDigests(report.SubjectStack, was.Where, was.TemplateDigest, row.TemplateDigest)
			continue
		}
		searched, listed := g.lookUpStack(was.Name, was.Where)
		excuse := g.inactive(was.Account)
		_, isMember := g.state.Directory.Account(was.Account) // a closed one's stacks may be there still
		switch {
		case !searched && (excuse == "" || isMember || !g.state.Run.Scope.IncludesStack(was.Name)):
			continue
		case listed && !exists:
			excuse = excuseImported
		case was.NeverCreated:
			excuse = excuseNeverCreated
		}
		g.gone(report.SubjectStack, was.Where, excuse, report.Finding{
			Kind: report.KindStackRemoved, StackID: was.ID, Expected: "a stack", Note: "An earlier audit saw the stack, and its account is still active.",
		})
	}
	for at, row := range now {
		looked := g.isNewAccount(at.Account) || slices.ContainsFunc(g.population().Looks, func(l Look) bool {
			return l.Scope.IncludesStack(row.Name) && searched(l.Stacks, at.Account, at.Region)
		})
		if looked && !old[at] && !g.outOfSight(row.Name, at) || !observed.NeverCreated(row.StackStatus) && g.wasGone(member{g.subject, at}) {
			g.changed(report.SubjectStack, report.Added, g.subject, at, "")
		}
	}
}

// outOfSight reports whether a plain stack is only an instance of a known set that this audit could not see or list.
func (j *judge) outOfSight(name string, at observed.Where) bool {
	return slices.ContainsFunc(j.population().Sets, func(set SetPopulation) bool {
		return set.has(at) && strings.HasPrefix(name, "StackSet-"+set.Name+"-") && !j.listedSets[set.KnownSet] && !j.setIsGone(set.subject(), set.ServiceManaged)
	})
}
