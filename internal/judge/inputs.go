package judge

import (
	"maps"
	"time"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Inputs are all that judging uses besides the observations. A bundle stores
// them, so the JSON names may be added to, never changed.
type Inputs struct {
	ToolVersion string `json:"tool_version"`
	AsOf        string `json:"as_of"`
	// AsOfGiven is true if the user chose the date, so that a resumed run keeps it.
	AsOfGiven       bool                `json:"as_of_given,omitempty"`
	FailOn          string              `json:"fail_on"`
	OnlyNew         bool                `json:"only_new,omitempty"`
	OwnerTag        string              `json:"owner_tag"`
	BreakGlassRoles []string            `json:"break_glass_roles,omitempty"`
	DecisionFiles   []string            `json:"decision_files,omitempty"`
	Decisions       []decision.Decision `json:"decisions,omitempty"`
	Baseline        *Baseline           `json:"baseline,omitempty"`
}

// Baseline is what a later audit needs of an earlier report.
type Baseline struct {
	report.Baseline
	StartedAt    time.Time               `json:"started_at,omitzero"`
	FinishedAt   time.Time               `json:"finished_at,omitzero"`
	Organization string                  `json:"organization,omitempty"`
	Findings     []report.EarlierFinding `json:"findings,omitempty"`
	// ServiceManaged holds the ids of the sets that a delegated admin can see.
	ServiceManaged map[string]bool `json:"service_managed,omitempty"`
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
