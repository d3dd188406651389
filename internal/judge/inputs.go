package judge

import (
	"github.com/driftaudit/driftaudit/internal/decision"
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

// DefaultInputs are those of an audit with no judging flag.
func DefaultInputs() Inputs { return Inputs{FailOn: "low", OwnerTag: "Owner"} }
