// Package job holds the workflows: it has the organization observed, has the
// observations judged, and seals the result in a bundle.
package job

import (
	"context"
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/rs/zerolog"

	"github.com/driftaudit/driftaudit/internal/awsclient/secrets"
	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Runner is what the workflows need of their surroundings.
type Runner struct {
	LoadAWS func(ctx context.Context, profile, region string) (aws.Config, error)
	Secrets *secrets.Set
	// Watch shows progress until stop is called.
	Watch func(*observe.Progress) (log zerolog.Logger, stop func())
	Warn  func(message string)
}

// Outcome is a sealed bundle.
type Outcome struct {
	bundle.Sealed
	Dir    string
	Report *report.Report
	// Running describes the detections that the audit left running.
	Running []string
	// Resume is the command that finishes the run.
	Resume      string
	Interrupted bool
}

// Report judges the bundle in dir again, into a new one. It calls nothing.
func (r Runner) Report(dir, out string, judging Judging) (*Outcome, error) {
	from, err := bundle.Open(dir)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	inputs, err := from.Inputs()
	if err == nil {
		inputs, err = judging.over(inputs, dir)
	}
	if err != nil {
		return nil, err
	}
	r.warnOfUngivenAnswers(inputs.Decisions, dir, judging.Baseline)
	state, err := from.State()
	if err == nil && judging.Baseline != "" {
		err = inputs.Baseline.Fits(state.Run, state.Identity)
	}
	if err != nil {
		return nil, err
	}
	b, err := bundle.Create(out)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	var outcome *Outcome
	if err = b.CopyObservations(from); err == nil {
		outcome, err = conclude(b, state, inputs)
	}
	if err != nil {
		b.Discard()
	}
	return outcome, err
}

// conclude judges the observations and seals the bundle.
func conclude(b *bundle.Bundle, state *observed.State, inputs judge.Inputs) (o *Outcome, err error) {
	released := state.Format == 1 // read now, so that the state can be freed before sealing
	o = &Outcome{Dir: b.Dir, Running: running(state), Resume: resumeCommand(b.Dir, state.Settings()), Report: judge.Judge(state, inputs)}
	inputs.Bindings = inputs.Bind(o.Report, released)
	o.Sealed, err = b.Seal(o.Report, inputs)
	return o, err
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

func resumeCommand(dir string, s observed.Settings) string {
	words := []string{"driftaudit", "run", "--resume", dir}
	if s.Profile != "" {
		words = append(words, "--profile", s.Profile)
	}
	if s.ExternalIDSet {
		words = append(words, "--external-id", "YOUR_EXTERNAL_ID")
	}
	return shellescape.QuoteCommand(words)
}
