package judge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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

	indexOnce sync.Once
	watched   map[watchKey]bool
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
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		earlier := report.EarlierFinding{
			ID: f.ID, Kind: f.Kind, State: f.State, Severity: f.Severity, StackSetID: f.StackSetID, StackSet: f.StackSet,
			Account: f.Account, Region: f.Region, NestedPath: f.NestedPath, LogicalID: f.LogicalID, PhysicalID: f.PhysicalID,
			ResourceType: f.ResourceType, Path: f.Path, DifferenceType: f.DifferenceType, Expected: f.Expected, Actual: f.Actual,
			Redacted: f.Redacted, Owner: f.Owner, PatternID: f.PatternID, FirstSeen: f.FirstSeen, Decision: f.Decision,
		}
		if set := sets[f.StackSetID]; set != nil {
			earlier.OwningAccount, earlier.AdminRegion = set.OwningAccount, set.AdminRegion
		}
		b.Findings = append(b.Findings, earlier)
	}
	b.Findings = append(b.Findings, r.Unverified...)
	return b
}

// Fits refuses a baseline that an audit cannot be compared with. id is nil until the caller is known.
func (b *Baseline) Fits(run observed.Run, id *observed.Identity) error {
	switch {
	case b == nil:
	case b.Organization != "" && id != nil && id.Failure == nil && id.Organization != b.Organization:
		return fmt.Errorf("the --baseline is for organization %s, and this audit is of %s", b.Organization, cmp.Or(id.Organization, "none"))
	case b.StartedAt.After(run.StartedAt): // what appeared later would be called fixed
		return errors.New("the --baseline is from a later audit than this one: give an earlier one")
	}
	return nil
}

// Watches reports whether an instance has findings in the baseline, and so must be read for those to be resolved.
func (b *Baseline) Watches(set observed.Found, at observed.Where) bool {
	if b == nil {
		return false
	}
	b.indexOnce.Do(func() {
		b.watched = map[watchKey]bool{}
		for _, f := range b.Findings {
			b.watched[watchKey{subjectOf(f), observed.Where{Account: f.Account, Region: f.Region}}] = true
		}
	})
	return b.watched[watchKey{instancesOf(set), at}]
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
