package job

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/version"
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
// dir, if set, is the bundle that a list of ids refers to.
func (j Judging) over(inputs judge.Inputs, dir string) (judge.Inputs, error) {
	inputs.ToolVersion = version.String()
	j.Override(&inputs)
	var carried []decision.Decision
	if j.Baseline != "" {
		var err error
		if inputs.Baseline, carried, err = readBaseline(j.Baseline); err != nil {
			return inputs, fmt.Errorf("--baseline: %w", err)
		}
	}
	given, err := files.Read(j.DecisionFiles, lookupIn(cmp.Or(dir, j.Baseline), decision.Join(carried, inputs.Decisions)))
	if err != nil {
		return inputs, err
	}
	// YAML is read afresh, and takes the place of what was stored, even if it is now an empty list.
	if len(fromSheets(given)) < len(given) || slices.ContainsFunc(j.DecisionFiles, namedYAML) {
		inputs.DecisionFiles = slices.DeleteFunc(inputs.DecisionFiles, func(name string) bool {
			return namedYAML(name) || slices.ContainsFunc(inputs.Decisions, func(d decision.Decision) bool { return !d.FromSheet() && d.Source.File == name })
		})
		inputs.Decisions = fromSheets(inputs.Decisions)
	}
	if j.Baseline != "" {
		inputs.Decisions = decision.Join(carried, inputs.Decisions)
	}
	inputs.Decisions = decision.Merge(inputs.Decisions, given)
	for _, path := range j.DecisionFiles {
		if name := filepath.Base(path); !slices.Contains(inputs.DecisionFiles, name) {
			inputs.DecisionFiles = append(inputs.DecisionFiles, name)
		}
	}
	return inputs, nil
}

func namedYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

func fromSheets(decisions []decision.Decision) []decision.Decision {
	return slices.DeleteFunc(slices.Clone(decisions), func(d decision.Decision) bool { return !d.FromSheet() })
}

// readBaseline returns a bundle's findings, and the spreadsheet decisions that it carries.
func readBaseline(dir string) (*judge.Baseline, []decision.Decision, error) {
	b, err := bundle.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	defer b.Close()
	r, digest, err := b.Report()
	if err != nil {
		return nil, nil, err
	}
	inputs, err := b.Inputs()
	if err != nil {
		return nil, nil, err
	}
	return judge.NewBaseline(r, digest, inputs.Baseline), fromSheets(inputs.Decisions), nil
}
