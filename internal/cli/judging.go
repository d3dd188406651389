package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/version"
)

type judgingFlags struct {
	values    judge.Inputs
	decisions []string
	baseline  string
	// bundle is the folder that report reads.
	bundle string
}

func defaultInputs() judge.Inputs { return judge.Inputs{FailOn: "low", OwnerTag: "Owner"} }

func today() string { return time.Now().UTC().Format(time.DateOnly) }

func (f *judgingFlags) group() group {
	f.values = defaultInputs()
	g := newGroup("Judging")
	g.list(&f.decisions, "decisions", "FILES", text, "decisions, as YAML, decisions.xlsx or a CSV of it")
	g.text(&f.baseline, "baseline", "DIR", text, "an earlier bundle to compare with")
	g.text(&f.values.AsOf, "as-of", "DATE", date, "the day on which expiry is judged (default: the day of the audit, UTC)")
	g.choice(&f.values.FailOn, "fail-on", "LEVEL", "least severity of an open finding that gives exit code 3", "low", "medium", "high", "never")
	g.toggle(&f.values.OnlyNew, "only-new", "only findings that are new, changed or no longer accepted give exit code 3")
	g.text(&f.values.OwnerTag, "owner-tag", "KEY", text, "the tag, on accounts and StackSets, that names an owner")
	g.list(&f.values.BreakGlassRoles, "break-glass-roles", "GLOBS", text, "emergency roles to flag among those who may have made a change")
	return g
}

// over lays the flags that were given over a bundle's own inputs, or the
// defaults. It reads every file that they name, so a bad one stops the
// command before it has called AWS.
func (f *judgingFlags) over(inputs judge.Inputs, flags *pflag.FlagSet) (judge.Inputs, error) {
	inputs.ToolVersion = version.String()
	override(flags, "as-of", &inputs.AsOf, f.values.AsOf)
	override(flags, "as-of", &inputs.AsOfGiven, true)
	override(flags, "fail-on", &inputs.FailOn, f.values.FailOn)
	override(flags, "only-new", &inputs.OnlyNew, f.values.OnlyNew)
	override(flags, "owner-tag", &inputs.OwnerTag, f.values.OwnerTag)
	override(flags, "break-glass-roles", &inputs.BreakGlassRoles, f.values.BreakGlassRoles)

	var carried []decision.Decision
	if f.baseline != "" {
		var err error
		if inputs.Baseline, carried, err = readBaseline(f.baseline); err != nil {
			return inputs, fmt.Errorf("--baseline: %w", err)
		}
	}
	given, err := files.Read(f.decisions, lookupIn(cmp.Or(f.bundle, f.baseline), decision.Join(carried, inputs.Decisions)))
	if err != nil {
		return inputs, err
	}
	// YAML is read afresh, and takes the place of what was stored, even if it is now an empty list.
	if len(fromSheets(given)) < len(given) || slices.ContainsFunc(f.decisions, namedYAML) {
		inputs.DecisionFiles = slices.DeleteFunc(inputs.DecisionFiles, func(name string) bool {
			return namedYAML(name) || slices.ContainsFunc(inputs.Decisions, func(d decision.Decision) bool { return !d.FromSheet() && d.Source.File == name })
		})
		inputs.Decisions = fromSheets(inputs.Decisions)
	}
	if f.baseline != "" {
		inputs.Decisions = decision.Join(carried, inputs.Decisions)
	}
	inputs.Decisions = decision.Merge(inputs.Decisions, given)
	for _, path := range f.decisions {
		if name := filepath.Base(path); !slices.Contains(inputs.DecisionFiles, name) {
			inputs.DecisionFiles = append(inputs.DecisionFiles, name)
		}
	}
	return inputs, nil
}

func override[T any](flags *pflag.FlagSet, name string, setting *T, value T) {
	if flags.Changed(name) {
		*setting = value
	}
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
