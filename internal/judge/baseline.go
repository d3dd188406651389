package judge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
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
	ServiceManaged map[string]bool `json:"service_managed,omitempty"`
	Sets           []KnownSet      `json:"sets,omitempty"`

	indexOnce sync.Once
	sets      []KnownSet
	diverged  map[watchKey]bool // has each instance with a finding, and tells if its template had diverged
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
		StartedAt: r.Run.StartedAt, FinishedAt: r.Run.FinishedAt, Organization: r.Run.OrganizationID, ServiceManaged: map[string]bool{},
	}
	if before != nil {
		maps.Copy(b.ServiceManaged, before.ServiceManaged)
	}
	sets := map[string]*report.StackSet{}
	for i, set := range r.StackSets {
		sets[set.ID] = &r.StackSets[i]
		if set.PermissionModel == observed.ServiceManaged {
			b.ServiceManaged[set.ID] = true
		}
		b.Sets = append(b.Sets, KnownSet{set.OwningAccount, set.AdminRegion, set.Name, b.ServiceManaged[set.ID]})
	}
	b.carrySets(r, before)
	for i := range r.Findings {
		earlier := asEarlier(&r.Findings[i])
		if set := sets[earlier.StackSetID]; set != nil {
			earlier.OwningAccount, earlier.AdminRegion = set.OwningAccount, set.AdminRegion
		}
		b.Findings = append(b.Findings, earlier)
	}
	b.Findings = append(b.Findings, r.Unverified...)
	return b
}

func asEarlier(f *report.Finding) report.EarlierFinding {
	return report.EarlierFinding{
		ID: f.ID, Kind: f.Kind, State: f.State, Severity: f.Severity, StackSetID: f.StackSetID, StackSet: f.StackSet,
		Account: f.Account, Region: f.Region, NestedPath: f.NestedPath, LogicalID: f.LogicalID, PhysicalID: f.PhysicalID,
		ResourceType: f.ResourceType, Path: f.Path, DifferenceType: f.DifferenceType, Expected: f.Expected, Actual: f.Actual,
		Redacted: f.Redacted, Owner: f.Owner, PatternID: f.PatternID, FirstSeen: f.FirstSeen, Decision: f.Decision,
	}
}

// carrySets keeps the earlier sets that a report did not look for.
func (b *Baseline) carrySets(r *report.Report, before *Baseline) {
	scope := observed.Scope{StackSets: r.Run.Parameters.StackSets, ExcludeStackSets: r.Run.Parameters.ExcludeStackSets}
	for _, set := range before.knownSets() {
		searched := slices.ContainsFunc(r.Searches, func(s report.Search) bool {
			return set.seenFrom(s.Account, s.CallAs) && slices.Contains(s.Regions, set.Region)
		})
		if (!searched || !scope.IncludesSet(set.Name)) && !slices.Contains(b.Sets, set) {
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
		b.sets, b.diverged = slices.Clone(b.Sets), map[watchKey]bool{}
		for _, f := range b.Findings {
			key := watchKey{subjectOf(f), observed.Where{Account: f.Account, Region: f.Region}}
			b.diverged[key] = b.diverged[key] || f.Kind == report.KindTemplateDiverged
			if set := (KnownSet{f.OwningAccount, f.AdminRegion, f.StackSet, b.ServiceManaged[f.StackSetID]}); key.kind == instancesOfSet && !sets[set] {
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
	if b == nil {
		return false
	}
	b.index()
	_, watched := b.diverged[watchKey{instancesOf(set), at}]
	return watched
}

func (b *Baseline) hasDiverged(set observed.Found, at observed.Where) bool {
	return b.Watches(set, at) && b.diverged[watchKey{instancesOf(set), at}]
}

type watchKey struct {
	subject
	at observed.Where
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
