package observe

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/internal/awsclient/wait"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/stackset"
)

// AWS's lists are eventually consistent. These are the waits before lists
// that do not yet agree with each other are fetched again.
var lagWaits = []time.Duration{
	2 * time.Second, 4 * time.Second, 8 * time.Second, 16 * time.Second, 30 * time.Second, time.Minute,
}

// settleTime is how long a detection that has just begun gets to appear in the list of operations.
const settleTime = 10 * time.Second

// collect lists a finished detection's instances and results.
func (s *setRun) collect(ctx context.Context, d *observed.Detection) error {
	ctx = s.withPriority(ctx, listingCalls)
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
	instancesListed := make(chan struct{})
	group.Go(func() error {
		defer close(instancesListed)
		return s.recordInstances(ctx, d.ID, everyInstance, nil)
	})
	group.Go(func() error { return s.recordResults(ctx, d, instancesListed) })
	return group.Wait()
}

func (s *setRun) recordResults(ctx context.Context, d *observed.Detection, instancesListed <-chan struct{}) error {
	rows := func(yield func(observed.Result, error) bool) {
		for r, err := range s.client.Results(ctx, d.ID) {
			at := observed.Where{Account: r.Account, Region: r.Region}
			if !yield(observed.Result{Where: at, Status: r.Status, Reason: r.Reason}, err) {
				return
			}
		}
	}
	return inPages(ctx, rows, func(page *observed.Page[observed.Result]) {
		messages := make([]message, len(page.Rows))
		for n, result := range page.Rows {
			messages[n] = message{&page.Rows[n].Reason, func() (observed.Instance, bool) {
				<-instancesListed
				return d.Instances.Find(result.Where)
			}}
		}
		s.hideOlderSecrets(ctx, messages)
		page.Ref = s.ref(d.ID)
		s.record(ctx, observed.Record{Results: page})
	})
}

// recordLaterOperations records the operations that came after the detection, which decide whether its reads can be
// trusted. An empty read may mean that a new detection has begun and is not listed yet, so this first waits until
// settleTime has passed since the last empty read.
func (s *setRun) recordLaterOperations(ctx context.Context, d *observed.Detection, lastEmptyRead time.Time) error {
	if err := wait.For(ctx, time.Until(lastEmptyRead.Add(settleTime))); err != nil {
		return err
	}
	later, err := s.operationsAfter(ctx, d)
	if err == nil && s.record(ctx, observed.Record{LaterOperations: later}) {
		s.log.Info().Int("instances", len(d.Instances.Rows)).Int("read", len(d.Reads)).Msg("done")
	}
	return err
}

// operationsAfter lists the operations that ran after the detection, or are running. It compares end times as well as
// start times, because a queued operation can be created before the detection and run after it.
func (s *setRun) operationsAfter(ctx context.Context, d *observed.Detection) (*observed.LaterOperations, error) {
	return s.laterOperations(ctx, d.ID, func(op stackset.Operation) bool {
		return op.StartedAt.After(d.Operation.StartedAt) || op.EndedAt.After(d.Operation.EndedAt)
	})
}

// laterOperations lists the operations, other than own, that are running or for which isLater returns true.
func (s *setRun) laterOperations(
	ctx context.Context, own string, isLater func(stackset.Operation) bool,
) (*observed.LaterOperations, error) {
	operations, err := s.operations(ctx)
	record := &observed.LaterOperations{Ref: s.ref(own)}
	for _, op := range operations {
		if op.ID != own && op.Status != "QUEUED" && (!op.Finished() || isLater(op)) {
			record.Later = append(record.Later, s.operation(op))
		}
	}
	return record, err
}

// operations lists the set's operations. The list can be out of date, so it fetches the current state of each
// one that is listed as unfinished.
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
