package job

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/version"
	"github.com/driftaudit/driftaudit/report"
)

// Judging is how the user asks for observations to be judged.
type Judging struct {
	DecisionFiles []string
	Baseline      string // a bundle's folder
	// Override sets the inputs that the user gave.
	Override func(*judge.Inputs)
}

// over lays what was asked for over a bundle's own inputs, or the defaults. It
// reads every file, so a bad one stops the command before it has called AWS.
// dir is the bundle that is judged again, or is empty if there is yet to be observed.
func (j Judging) over(inputs judge.Inputs, dir string) (_ judge.Inputs, err error) {
	inputs.ToolVersion = version.String()
	j.Override(&inputs)
	var earlier *report.Report
	var carried []decision.Decision
	if j.Baseline != "" {
		if earlier, carried, err = takeBaseline(&inputs, j.Baseline); err != nil {
			return inputs, fmt.Errorf("--baseline: %w", err)
		}
		inputs.Decisions = decision.Join(carried, inputs.Decisions)
	}
	given, hasYAML, err := files.Read(j.DecisionFiles, lookupIn(cmp.Or(dir, j.Baseline), inputs.Decisions))
	if err != nil {
		return inputs, err
	}
	// YAML is read afresh, and takes the place of what was stored, even if it is now an empty list.
	if hasYAML {
		inputs.Decisions = fromSheets(inputs.Decisions)
		inputs.DecisionFiles = slices.DeleteFunc(inputs.DecisionFiles, func(name string) bool {
			return !slices.ContainsFunc(inputs.Decisions, func(d decision.Decision) bool { return strings.HasPrefix(d.Source.File, name) })
		})
	}
	inputs.Decisions = decision.Merge(inputs.Decisions, inputs.Bindings.WithoutRepeats(given))
	for _, path := range j.DecisionFiles {
		if name := filepath.Base(path); !slices.Contains(inputs.DecisionFiles, name) {
			inputs.DecisionFiles = append(inputs.DecisionFiles, name)
		}
	}
	if earlier != nil && dir == "" {
		inputs.Bindings = inputs.Bindings.BindAhead(inputs.Decisions, earlier)
	}
	return inputs, nil
}

func fromSheets(decisions []decision.Decision) []decision.Decision {
	return slices.DeleteFunc(slices.Clone(decisions), func(d decision.Decision) bool { return !d.FromSheet() })
}

// takeBaseline gives inputs a bundle's findings and bindings. It returns that
// bundle's report, and the spreadsheet decisions that it carries.
func takeBaseline(inputs *judge.Inputs, dir string) (*report.Report, []decision.Decision, error) {
	b, err := bundle.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	defer b.Close()
	r, digest, err := b.Report()
	if err != nil {
		return nil, nil, err
	}
	theirs, err := b.Inputs()
	if err != nil {
		return nil, nil, err
	}
	bindings := decision.Bindings{}
	maps.Copy(bindings, inputs.Bindings)
	if inputs.Baseline == nil { // its YAML was bound with no history
		maps.DeleteFunc(bindings, func(_ string, b decision.Binding) bool { return b.Row == "" })
	}
	maps.Copy(bindings, theirs.Bind(r, r.Run.RulesVersion == 1).KeptBy(r))
	inputs.Baseline, inputs.Bindings = judge.NewBaseline(r, digest, theirs.Baseline), bindings
	return r, fromSheets(theirs.Decisions), nil
}
