package job

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/observed/journal"
)

// session holds what is needed to observe, judge and store one run, or one resumption of a run.
type session struct {
	to      destination
	bundle  *bundle.Bundle
	options *observe.Options
	inputs  judge.Inputs
	gate    bool
}

// observe runs one session, and then judges, seals and stores the result, even if it is incomplete.
func (r Runner) observe(ctx context.Context, s session) (o *Outcome, err error) {
	var before *history.State
	if s.bundle.IsSealed() {
		if before, _, err = s.bundle.History(); err != nil {
			return nil, err
		}
	}
	resumed := s.options.State != nil
	end, err := r.watch(ctx, s)
	if _, lost := errors.AsType[observe.JournalError](err); err != nil && !lost {
		if !resumed {
			s.discard(ctx)
		}
		return nil, err
	}
	// After Ctrl-C the bundle is still sealed, so that the run can be resumed. A demo cannot be resumed,
	// because its organization ends with the process, so it just stops.
	if !s.options.Run.Simulated {
		ctx = context.WithoutCancel(ctx)
	}
	if err == nil {
		err = r.prepareToAppend(s.bundle, s.inputs) // needed even if nothing was recorded, since it is sealed again
	}
	if err == nil {
		o, err = r.store(ctx, s.to, s.inputs, func(inputs judge.Inputs) (*Outcome, error) {
			return r.seal(ctx, s, inputs, before)
		})
	}
	switch {
	case err != nil && !s.options.Run.Simulated:
		return nil, s.unfinished(ctx, err)
	case err != nil, o.Dir == "", o.InChain:
		s.discard(ctx)
	}
	if err != nil {
		return nil, err
	}
	o.Interrupted = end == observed.Interrupted
	return o, nil
}

// watch observes the organization. Meanwhile it shows the progress, and saves the journal in the workspace.
func (r Runner) watch(ctx context.Context, s session) (observed.EndReason, error) {
	if s.to.chain != nil {
		warn := func(err error) { r.Warn("if this run is killed, its journal may be lost: " + err.Error()) }
		defer s.to.unfinished.KeepSaving(ctx, warn, bundle.ResumeFiles...)()
	}
	log, stop := r.Watch(s.options.Progress)
	defer stop()
	s.options.Log = log
	end, err := observe.Run(ctx, *s.options)
	s.options.State = nil // free the memory, since seal reads the journal again as verify will
	return end, errors.Join(err, s.options.Journal.Close())
}

// seal judges the journal and seals the bundle. before is the history that a resumed bundle was last sealed
// with, or nil. If a gate's set does not exist there is nothing to keep, and the outcome has no Dir.
func (r Runner) seal(ctx context.Context, s session, inputs judge.Inputs, before *history.State) (*Outcome, error) {
	state, err := journal.Load(s.bundle.Path(bundle.Observations))
	if err != nil {
		return nil, err
	}
	o, err := r.judge(ctx, s.bundle, state, inputs)
	switch {
	case err != nil:
		return nil, err
	case s.gate && isAbsent(o, state.Run.Scope.StackSets) && len(o.Report.Findings) == 0:
		return &Outcome{Report: o.Report, History: o.History}, nil
	case before != nil:
		inputs.Breaks = inputs.Breaks.Between(before, o.History)
	}
	o.ledger = inputs.Ledger
	o.Sealed, err = s.bundle.Seal(ctx, o.Report, o.History, inputs)
	return o, err
}

// discard removes the folder that the session worked in.
func (s session) discard(ctx context.Context) {
	if s.to.chain == nil {
		s.bundle.Discard()
		return
	}
	s.bundle.Close()
	// If this fails, the folder is ignored after the next full audit.
	_ = s.to.unfinished.Remove(context.WithoutCancel(ctx))
}

// unfinishedError is a failure to write, after which the run can be resumed.
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() error { return e.error }

// unfinished adds to a write error what the user would otherwise read in the summary: the detections that
// are still running, and the command that finishes the run.
func (s session) unfinished(ctx context.Context, err error) error {
	var advice strings.Builder
	if state, err := journal.Load(s.bundle.Path(bundle.Observations)); err == nil {
		for _, line := range running(state) {
			advice.WriteString("Still running in AWS: " + line + "\n")
		}
	}
	resume := s.to.resumeCommand(s.to.unfinished.Name, s.options.Session.Settings)
	if s.to.chain != nil && s.to.chain.Name != "." {
		resume += " --workspace " + shellescape.Quote(s.to.chain.Name)
	}
	if s.to.chain != nil && s.to.unfinished.Save(ctx, bundle.ResumeFiles...) != nil {
		s.to.unfinished.Keep()
		advice.WriteString("The only whole copy of the run is in " + s.to.dir + ". First copy that folder into " +
			s.to.chain.Name + "/unfinished/.\n")
	}
	return unfinishedError{fmt.Errorf("%w\n%sWhat was observed is kept. Once that is fixed, finish with: %s",
		err, advice.String(), resume)}
}
