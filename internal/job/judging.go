package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
	PolicyFile    string
	Baseline      string // a bundle's folder
	// Override sets the inputs that the user gave.
	Override func(*judge.Inputs)
}

// over lays what was asked for over a bundle's own inputs, or the defaults. It
// reads every file, so a bad one stops the command before it has called AWS.
// dir is the bundle that is judged again, or is empty if there is yet to be observed.
func (j Judging) over(inputs judge.Inputs, dir string) (_ judge.Inputs, err error) {
	inputs.ToolVersion = version.String()
	inputs.Dates = datesOf(inputs)
	j.Override(&inputs)
	var policyErr error
	if j.PolicyFile != "" {
		inputs.Policy, policyErr = files.ReadPolicy(j.PolicyFile)
	}
	var earlier *report.Report
	var carried []decision.Decision
	if j.Baseline != "" {
		if earlier, carried, err = takeBaseline(&inputs, j.Baseline); err != nil {
			return inputs, fmt.Errorf("--baseline: %w", err)
		}
		inputs.Decisions = decision.Join(carried, inputs.Decisions)
	}
	paths := withPacks(j.DecisionFiles)
	given, hasYAML, err := files.Read(paths, lookupIn(cmp.Or(dir, j.Baseline), inputs.Decisions))
	if err = errors.Join(policyErr, err); err != nil {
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
	for _, path := range paths {
		if name := filepath.Base(path); !slices.Contains(inputs.DecisionFiles, name) {
			inputs.DecisionFiles = append(inputs.DecisionFiles, name)
		}
	}
	if earlier != nil && dir == "" {
		inputs.Bindings = inputs.Bindings.BindAhead(inputs.Decisions, earlier)
	}
	inputs.Dates, err = dated(inputs, earlier, dir)
	return inputs, err
}

// dated notes the day of the decisions that are new. Those take over from
// the ones in the baseline, which may be nil, and in the bundle in dir.
func dated(inputs judge.Inputs, baseline *report.Report, dir string) (decision.Dates, error) {
	dates, day := inputs.Dates, today()
	if inputs.AsOfGiven {
		day = min(day, inputs.AsOf) // a look ahead buys no time
	}
	if baseline != nil && dates.Lack(inputs.Decisions) {
		dates = dates.HandedOn(baseline, inputs.Decisions, day, inputs.Policy)
	}
	if dir != "" && len(dates) > 0 && dates.Lack(inputs.Decisions) {
		own, _, err := bundle.ReadReport(dir)
		if err != nil {
			return nil, err
		}
		dates = dates.HandedOn(own, inputs.Decisions, day, inputs.Policy)
	}
	return dates.Note(inputs.Decisions, day, inputs.Policy), nil
}

// withPacks puts the sheets in a folder, and in the folders in it, in its place. A
// team may have saved its answers under another name, and an open sheet has a lock file.
func withPacks(paths []string) (all []string) {
	for _, path := range paths {
		top, _ := fs.Glob(os.DirFS(path), "*") // the patterns are sound
		below, _ := fs.Glob(os.DirFS(path), "*/*")
		sheets := slices.DeleteFunc(append(top, below...), func(name string) bool { return !sheetName.MatchString(filepath.Base(name)) })
		if len(sheets) == 0 {
			all = append(all, path)
		}
		for _, sheet := range sheets {
			all = append(all, filepath.Join(path, sheet))
		}
	}
	return all
}

var sheetName = regexp.MustCompile(`(?i)^[^.~].*\.(xlsx?|ods|[ct]sv)$`)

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
	inputs.Dates = inputs.Dates.With(datesOf(theirs).KeptBy(r))
	inputs.Baseline, inputs.Bindings = judge.NewBaseline(r, digest, theirs.Baseline), bindings
	return r, fromSheets(theirs.Decisions), nil
}

// datesOf dates the decisions of a released bundle, which did not, by its own day.
func datesOf(inputs judge.Inputs) decision.Dates {
	if inputs.Dates != nil {
		return inputs.Dates
	}
	return decision.Dates{}.Note(inputs.Decisions, inputs.AsOf, nil)
}
