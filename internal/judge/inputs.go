package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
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
	// Bindings holds what each answer by id covers, here and along the baselines.
	Bindings decision.Bindings `json:"bindings,omitempty"`
	Dates    decision.Dates    `json:"dates,omitempty"`
	Policy   *decision.Policy  `json:"policy,omitempty"`
	Baseline *Baseline         `json:"baseline,omitempty"`
}

// DefaultInputs are those of an audit with no judging flag.
func DefaultInputs() Inputs { return Inputs{FailOn: "low", OwnerTag: "Owner"} }

// Bind returns the bindings, with one for each answer that meets its target for
// the first time in r. released is true if the first edition made the audit.
func (in Inputs) Bind(r *report.Report, released bool) decision.Bindings {
	history := decision.History{Released: released}
	if in.Baseline != nil {
		history.Baseline, history.BaselineAt = in.Baseline.Findings, in.Baseline.FinishedAt
		history.Carried = func(d decision.Decision) bool {
			return !slices.ContainsFunc(in.DecisionFiles, func(name string) bool { return strings.HasPrefix(d.Source.File, name) })
		}
	}
	return in.Bindings.Bind(in.Decisions, r, history)
}
