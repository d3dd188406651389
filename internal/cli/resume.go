package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observed"
)

func (a *app) resume(ctx context.Context, dir string, r request, judging *judgingFlags, flags *pflag.FlagSet) error {
	if r.out != "" && filepath.Clean(r.out) != filepath.Clean(dir) {
		return usageError("--resume finishes a bundle where it is, so it takes no other --out")
	}
	b, err := bundle.Reopen(dir)
	if err != nil {
		return err
	}
	defer b.Close()
	writer, state, err := b.Journal()
	if err != nil {
		return err
	}
	defer writer.Close()
	if state.Run.Simulated {
		return fmt.Errorf("%s is from the demo, whose organization is gone: run the demo again", dir)
	}
	if err := r.continues(state, flags); err != nil {
		return err
	}
	if r.inputs, err = b.Inputs(); err != nil {
		return err
	}
	if !r.inputs.AsOfGiven {
		r.inputs.AsOf = today()
	}
	if r.inputs, err = judging.over(r.inputs, flags); err != nil {
		return err
	}
	options, err := a.session(ctx, r)
	if err != nil {
		return err
	}
	options.Run, options.State, options.Remaining, options.Journal = state.Run, state, judge.Remaining(state), writer
	return a.observe(ctx, b, options, r.inputs)
}

// continues fills the request in from the run that it resumes. The scope must
// stay; the settings stay unless they are given, bar the credentials.
func (r *request) continues(state *observed.State, flags *pflag.FlagSet) error {
	var kept observed.Scope
	keptFlags := scopeGroup(&kept)
	kept = state.Run.Scope
	var err error
	keptFlags.VisitAll(func(was *pflag.Flag) {
		if now := flags.Lookup(was.Name); now.Changed && !sameItems(now.Value.String(), was.Value.String()) {
			err = usageError(fmt.Sprintf("--resume keeps the run's scope, in which --%s is %s", was.Name, strconv.Quote(was.Value.String())))
		}
	})
	if err != nil {
		return err
	}
	given, s := r.settings, state.Settings()
	switch {
	case s.RoleName == "" && given.RoleName != "":
		return usageError("--resume keeps the run's scope, and --role-name would widen it: start a new run")
	case s.ExternalIDSet && r.externalID == "" && !flags.Changed("role-name"):
		return usageError("this run used --external-id, which is never stored: give it again")
	}
	s.Profile = given.Profile
	override(flags, "region", &s.Region, given.Region)
	override(flags, "role-name", &s.RoleName, given.RoleName)
	override(flags, "concurrency", &s.Concurrency, given.Concurrency)
	override(flags, "rate", &s.Rate, given.Rate)
	override(flags, "busy-wait", &s.BusyWait, given.BusyWait)
	if flags.Changed("timeout") || state.End != nil && state.End.Reason == observed.TimedOut && s.Timeout < given.Timeout {
		s.Timeout = given.Timeout // one that was too short once is not tried again unasked
	}
	r.settings = s
	return nil
}

func sameItems(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.SplitSeq(a, ",")), slices.Sorted(strings.SplitSeq(b, ",")))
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
