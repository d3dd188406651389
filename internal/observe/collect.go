package observe

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/internal/awsclient/wait"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/stackset"
)

// AWS's lists are eventually consistent. These are the waits before lists
// that do not yet agree with each other are fetched again.
var lagWaits = []time.Duration{2 * time.Second, 4 * time.Second, 8 * time.Second, 16 * time.Second, 30 * time.Second, time.Minute}

// settleTime is how long a detection that has just begun gets to appear in the list of operations.
const settleTime = 10 * time.Second

// collect lists a finished detection's instances and results.
func (s *setRun) collect(ctx context.Context, d *observed.Detection) error {
	ctx = s.ranked(ctx, listing)
	if d.Listed() && d.Settled(s.filter) {
		return nil
	}
	for attempt := 0; ; attempt++ {
		if err := s.list(ctx, d); err != nil {
			return err
		}
		if d.Settled(s.filter) || attempt == len(lagWaits) {
			return nil
		}
		if err := wait.For(ctx, lagWaits[attempt]); err != nil {
			return err
		}
		op, err := s.client.Operation(ctx, d.ID)
		if err != nil {
			return err
		}
		s.recordOperation(ctx, op, d.Operation.Adopted)
	}
}

func (s *setRun) list(ctx context.Context, d *observed.Detection) error {
	var group errgroup.Group
	group.Go(func() error { return recordPages(ctx, s, d.ID, s.instances(ctx, everyInstance), instancePage, nil) })
	group.Go(func() error { return recordPages(ctx, s, d.ID, s.results(ctx, d.ID), resultPage, nil) })
	return group.Wait()
}

func (s *setRun) results(ctx context.Context, operation string) iter.Seq2[observed.Result, error] {
	return func(yield func(observed.Result, error) bool) {
		for r, err := range s.client.Results(ctx, operation) {
			if !yield(observed.Result{Where: observed.Where{Account: r.Account, Region: r.Region}, Status: r.Status, Reason: r.Reason}, err) {
				return
			}
		}
	}
}

func resultPage(page *observed.Page[observed.Result]) observed.Record {
	return observed.Record{Results: page}
}

// close records whether any operation came after the detection, which decides
// whether its reads can be trusted. A read that came back short may be the
// first sign of a detection too young to be listed, so that is given time.
func (s *setRun) close(ctx context.Context, d *observed.Detection, lastShortRead time.Time) error {
	if err := wait.For(ctx, time.Until(lastShortRead.Add(settleTime))); err != nil {
		return err
	}
	later, err := s.later(ctx, d)
	if err != nil {
		return err
	}
	if s.record(ctx, observed.Record{LaterOperations: &observed.LaterOperations{Ref: s.ref(d.ID), Later: later}}) {
		s.log.Info().Int("instances", len(d.Instances.Rows)).Int("read", len(d.Reads)).Msg("done")
	}
	return nil
}

// later lists the operations that ran after the detection, or are running.
// One that was queued has an earlier time of creation, but not of ending.
func (s *setRun) later(ctx context.Context, d *observed.Detection) ([]observed.Operation, error) {
	operations, err := s.operations(ctx)
	var later []observed.Operation
	for _, op := range operations {
		after := op.StartedAt.After(d.Operation.StartedAt) || !op.Finished() || op.EndedAt.After(d.Operation.EndedAt)
		if after && op.ID != d.ID && op.Status != "QUEUED" {
			later = append(later, s.operation(op))
		}
	}
	return later, err
}

// operations lists the set's operations. The list can lag, so it asks after
// each one that the list shows as under way.
func (s *setRun) operations(ctx context.Context) ([]stackset.Operation, error) {
	operations, err := s.client.Operations(ctx)
	for n, op := range operations {
		if op.Finished() {
			continue
		}
		if fresh, err := s.client.Operation(ctx, op.ID); err == nil {
			operations[n] = fresh
		}
	}
	return operations, err
}
