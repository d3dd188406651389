package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/cli/console"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	var judging judgingFlags
	output := newGroup("Output")
	output.text(&out, "out", "DIR", text, "the new bundle's folder, new or empty (required)")
	return withGroups(&cobra.Command{
		Use: "report DIR --out NEW [flags]", Short: "Judge and render a bundle again, offline", Args: oneFolder,
		Long: `Judge a bundle's observations again, with its own settings and any judging flags
that you give, and write a new bundle. It calls nothing, and exits as run does.`,
		Example: `  driftaudit report q1 --decisions q1/decisions.xlsx --out q1-decided
  driftaudit report q2 --baseline q1-decided --only-new --out q2-gate`,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if out == "" {
				return usageError("report needs --out, a new folder: it never changes the bundle that it reads")
			}
			from, err := bundle.Open(args[0])
			if err != nil {
				return err
			}
			defer from.Close()
			inputs, err := from.Inputs()
			if err != nil {
				return err
			}
			judging.bundle = from.Dir
			if inputs, err = judging.over(inputs, c.Flags()); err != nil {
				return err
			}
			a.warnOfUngivenAnswers(inputs.Decisions, from.Dir, judging.baseline)
			return a.reportAgain(from, out, inputs)
		}),
	}, output, judging.group(), a.general.group(true))
}

func (a *app) reportAgain(from *bundle.Bundle, out string, inputs judge.Inputs) error {
	state, err := from.State()
	if err != nil {
		return err
	}
	if err := inputs.Baseline.Fits(state.Run, state.Identity); err != nil {
		return err
	}
	b, err := bundle.Create(out)
	if err != nil {
		return err
	}
	defer b.Close()
	if err = b.CopyObservations(from); err == nil {
		err = a.conclude(b, state, inputs, resumeCommand(b.Dir, state.Settings()))
	}
	if err != nil {
		b.Discard()
	}
	return err
}

// conclude judges the observations, seals the bundle, prints the summary and sets the exit code.
func (a *app) conclude(b *bundle.Bundle, state *observed.State, inputs judge.Inputs, resume string) error {
	outcome := console.Outcome{Dir: b.Dir, Running: running(state)}
	r := judge.Judge(state, inputs)
	sealed, err := b.Seal(r, inputs)
	if err != nil {
		return err
	}
	outcome.Digest, outcome.Files = sealed.Digest, []string{bundle.Workbook, bundle.Page, bundle.ReportJSON, sealed.Worksheet}
	if sealed.Worksheet != bundle.Worksheet {
		outcome.Notes = append(outcome.Notes, bundle.Worksheet+" had been edited and was left alone. The new one is "+sealed.Worksheet+".")
	}
	if len(sealed.SetAside) > 0 {
		outcome.Notes = append(outcome.Notes, "Files that had been edited were kept as "+strings.Join(sealed.SetAside, ", ")+".")
	}
	if r.Summary.Verdict == report.VerdictIncomplete && !r.Run.Simulated {
		outcome.Resume = resume
	}
	a.stdout().Summary(r, outcome)
	_, a.exit = judge.Conclusion(r.Summary)
	return nil
}

// running describes the detections that were not seen to end. The audit never stops one.
func running(state *observed.State) (lines []string) {
	for _, set := range state.Found() {
		if d := state.Set(set.ID).Latest(); d.MayBeRunning() {
			lines = append(lines, fmt.Sprintf("%s in %s %s: operation %s", set.Name, set.Account, set.Region, d.ID))
		}
	}
	return lines
}
