package judge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// Baseline is what a later audit needs of an earlier report.
type Baseline struct {
	report.Baseline
	StartedAt    time.Time               `json:"started_at,omitzero"`
	FinishedAt   time.Time               `json:"finished_at,omitzero"`
	Organization string                  `json:"organization,omitempty"`
	Findings     []report.EarlierFinding `json:"findings,omitempty"`
	// ServiceManaged holds the ids of the sets that a delegated admin can see.
	ServiceManaged   map[string]bool `json:"service_managed,omitempty"`
	Sets             []KnownSet      `json:"sets,omitempty"`
	Population       *Population     `json:"population,omitempty"`
	AcceptedRemovals []string        `json:"accepted_removals,omitempty"`
	// Gaps has those that block or were answered, for a recheck to carry on.
	Gaps       []report.Gap        `json:"gaps,omitempty"`
	History    []report.HistoryRow `json:"history,omitempty"`
	Filters    string              `json:"filters,omitempty"`
	PolicyFile string              `json:"policy_file,omitempty"`
	// Fixed has the ids of all findings that were ever fixed, sorted.
	Fixed []string        `json:"fixed,omitempty"`
	News  map[string]News `json:"news,omitempty"` // by finding
	// Resolved has what rechecks saw resolved since the last audit, for the next one to list.
	Resolved []report.EarlierFinding `json:"resolved,omitempty"`

	indexOnce sync.Once
	sets      []KnownSet
	findings  map[member][]*report.EarlierFinding
}

// KnownSet is a StackSet that an earlier audit found.
type KnownSet struct {
	Owner          string `json:"owner"`
	Region         string `json:"region"`
	Name           string `json:"name"`
	ServiceManaged bool   `json:"service_managed,omitempty"`
}

// seenFrom reports whether a search of its Region from an account, in a call mode, shows the set.
func (s KnownSet) seenFrom(account, callAs string) bool {
	if callAs == observed.DelegatedAdmin {
		return s.ServiceManaged
	}
	return s.Owner == account
}

// NewBaseline takes a report's findings, and those that it carried without verifying them.
// before is that report's own baseline, or nil.
func NewBaseline(r *report.Report, digest string, before *Baseline) *Baseline {
	b := &Baseline{
		Baseline:  report.Baseline{RunID: r.Run.ID, AsOf: r.Run.AsOf, SHA256: digest},
		StartedAt: r.Run.StartedAt, FinishedAt: r.Run.FinishedAt, Organization: r.Run.OrganizationID, PolicyFile: r.Run.Parameters.Policy, ServiceManaged: map[string]bool{},
	}
	before = cmp.Or(before, &Baseline{})
	maps.Copy(b.ServiceManaged, before.ServiceManaged)
	for _, set := range r.StackSets {
		if set.PermissionModel == observed.ServiceManaged {
			b.ServiceManaged[set.ID] = true
		}
		b.Sets = append(b.Sets, KnownSet{set.OwningAccount, set.AdminRegion, set.Name, b.ServiceManaged[set.ID]})
	}
	b.carrySets(r, before)
	b.Findings, b.Population, b.Filters = earlierFindings(r), before.Population, before.Filters
	if !r.Run.Partial { // what a recheck saw come or go is for the next audit to list
		b.Population, b.Filters = before.Population.after(r), filtersOf(&r.Run.Parameters)
	}
	b.AcceptedRemovals = acceptedRemovals(r, before.AcceptedRemovals)
	b.History, b.Fixed, b.News = historyAfter(r, b.Findings), fixedAfter(r, before.Fixed), newsAfter(r, before)
	b.Gaps, b.Resolved = gapsAfter(r), resolvedAfter(r, before.Resolved)
	return b
}

// earlierFindings gives a report's findings as a later audit sees them, and then the unverified ones.
func earlierFindings(r *report.Report) (all []report.EarlierFinding) {
	sets, digests := map[string]*report.StackSet{}, map[member]string{}
	for i, set := range r.StackSets {
		sets[set.ID] = &r.StackSets[i]
	}
	for _, s := range r.Stacks {
		digests[plainStack(s.Name, s.Account, s.Region)] = s.TemplateDigest
	}
	for i := range r.Findings {
		f := asEarlier(&r.Findings[i])
		switch set := sets[f.StackSetID]; {
		case f.Kind == report.KindStackSetRemoved:
			f.OwningAccount, f.AdminRegion = f.Account, f.Region
		case set != nil:
			f.OwningAccount, f.AdminRegion, f.TemplateDigest = set.OwningAccount, set.AdminRegion, set.TemplateDigest
		default:
			f.TemplateDigest = digests[memberOf(f)]
		}
		all = append(all, f)
	}
	all = append(all, r.Unverified...)
	if r.Run.RulesVersion == 1 { // its owners may be a decision's
		tags, spellings := ownerTagsOf(r), map[string]string{}
		for n, f := range all {
			owner := tags.at(f.StackSetID, "", f.Account, f.Region)
			spellings[team.Key(owner)] = cmp.Or(spellings[team.Key(owner)], strings.Join(strings.Fields(owner), " "))
			all[n].AssignedTo = spellings[team.Key(owner)]
		}
	}
	return all
}

func asEarlier(f *report.Finding) report.EarlierFinding {
	return report.EarlierFinding{
		ID: f.ID, Kind: f.Kind, State: f.State, Severity: f.Severity, StackSetID: f.StackSetID, StackSet: f.StackSet, StackName: f.StackName,
		Account: f.Account, Region: f.Region, NestedPath: f.NestedPath, LogicalID: f.LogicalID, PhysicalID: f.PhysicalID,
		ResourceType: f.ResourceType, Path: f.Path, DifferenceType: f.DifferenceType, Expected: f.Expected, Actual: f.Actual,
		Document: f.Document, Redacted: f.Redacted, AssignedTo: f.AssignedTo, Returned: f.Returned, Owner: f.Owner, PatternID: f.PatternID, FirstSeen: f.FirstSeen, Decision: f.Decision,
	}
}

// carrySets keeps the earlier sets that a report did not look for.
func (b *Baseline) carrySets(r *report.Report, before *Baseline) {
	scope := observed.Scope{StackSets: r.Run.Parameters.StackSets, ExcludeStackSets: r.Run.Parameters.ExcludeStackSets}
	for _, set := range before.knownSets() {
		searched := slices.ContainsFunc(r.Searches, func(s report.Search) bool {
			return set.seenFrom(s.Account, s.CallAs) && slices.Contains(s.Regions, set.Region)
		})
		if (!searched || r.Run.Partial || !scope.IncludesSet(set.Name)) && !slices.Contains(b.Sets, set) {
			b.Sets = append(b.Sets, set)
		}
	}
}

// knownSets adds those that only findings name, as in a bundle of format 1.
func (b *Baseline) knownSets() []KnownSet {
	if b == nil {
		return nil
	}
	b.index()
	return b.sets
}

func (b *Baseline) index() {
	b.indexOnce.Do(func() {
		sets := map[KnownSet]bool{}
		b.sets, b.findings = slices.Clone(b.Sets), map[member][]*report.EarlierFinding{}
		for n, f := range b.Findings {
			key := memberOf(f)
			b.findings[key] = append(b.findings[key], &b.Findings[n])
			if set := (KnownSet{f.OwningAccount, f.AdminRegion, f.StackSet, b.ServiceManaged[f.StackSetID]}); key.of.kind == instancesOfSet && !sets[set] {
				sets[set], b.sets = true, append(b.sets, set)
			}
		}
	})
}

// Fits refuses a baseline that an audit cannot be compared with. id is
// nil until the caller is known, and ended is zero while the audit goes on.
func (b *Baseline) Fits(run observed.Run, id *observed.Identity, ended time.Time) error {
	switch {
	case b == nil:
	case b.Organization != "" && id != nil && id.Failure == nil && id.Organization != b.Organization:
		return fmt.Errorf("the --baseline is for organization %s, and this audit is of %s", b.Organization, cmp.Or(id.Organization, "none"))
	case b.RunID == run.ID: // everything would be known already
		return errors.New("the --baseline is this very audit: give an earlier one")
	case b.StartedAt.After(run.StartedAt), !ended.IsZero() && b.FinishedAt.After(ended): // what appeared later would be called fixed
		return errors.New("the --baseline is from a later audit than this one: give an earlier one")
	}
	return nil
}

// Watches reports whether an instance has findings in the baseline, and so must be read for those to be resolved.
func (b *Baseline) Watches(set observed.Found, at observed.Where) bool {
	return len(b.findingsOn(member{instancesOf(set), at})) > 0
}

func (b *Baseline) findingsOn(m member) []*report.EarlierFinding {
	if b == nil {
		return nil
	}
	b.index()
	return b.findings[m]
}

// has reports whether a stack had a finding of one of the kinds.
func (b *Baseline) has(of subject, at observed.Where, kinds ...report.FindingKind) bool {
	return slices.ContainsFunc(b.findingsOn(member{of, at}), func(f *report.EarlierFinding) bool { return slices.Contains(kinds, f.Kind) })
}

// removal returns the finding that a member is gone, or nil.
func (b *Baseline) removal(m member) *report.EarlierFinding {
	for _, f := range b.findingsOn(m) {
		if isRemoval(f.Kind) {
			return f
		}
	}
	return nil
}

// Names gives those of the sets and plain stacks that are expected.
func (b *Baseline) Names() (names observed.Names) {
	if b != nil && b.Population != nil {
		for _, set := range b.Population.Sets {
			names.Sets = append(names.Sets, set.Name)
		}
		for _, stack := range b.Population.Stacks {
			names.Stacks = append(names.Stacks, stack.Name)
		}
	}
	return names
}

// HasAny reports whether an instance or a plain stack is expected in scope.
func (b *Baseline) HasAny(scope observed.Scope, filter *observed.Filter) bool {
	return b != nil && b.Population != nil && (slices.ContainsFunc(b.Population.Sets, func(s SetPopulation) bool {
		return scope.IncludesSet(s.Name) && slices.ContainsFunc(s.locations(), filter.Includes)
	}) || slices.ContainsFunc(b.Population.Stacks, func(s KnownStack) bool { return scope.IncludesStack(s.Name) && filter.Includes(s.Where) }))
}

func (b *Baseline) bySubject() map[subject][]report.EarlierFinding {
	findings := map[subject][]report.EarlierFinding{}
	if b != nil {
		for _, f := range b.Findings {
			findings[subjectOf(f)] = append(findings[subjectOf(f)], f)
		}
	}
	return findings
}
