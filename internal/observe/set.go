package observe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/template"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/stackset"
)

// setRun is the work on one StackSet. Only its own goroutines add to seen.
type setRun struct {
	*auditor
	found     observed.Found
	filter    *observed.Filter // in place of the auditor's
	seen      *observed.Set
	scheduler *scheduler
	census    *census
	remaining observed.Remaining
	log       zerolog.Logger

	// doneResuming notifies the scheduler that the set has its slot, or does not need one.
	doneResuming func()
	// doneListing adds the set to the census. It is called once the instances are listed, or listing has failed.
	doneListing func()
	// doneDescribing notifies the other sets that this one's description is recorded, or could not be fetched.
	doneDescribing func()

	// direct is true while the audit checks each stack itself. unreadable names what those checks could not read.
	direct     bool
	unreadable []string

	client     *stackset.Set
	definition *stack.Definition
	pace       stack.Pace
	// turn orders the sets within a priority class. At first it is the set's index, and after a detection it is the order
	// in which the detections ended. Lower turns are read first, so each set is done soon after its detection.
	turn int
}

func (a *auditor) prepare(sets []observed.Found) []*setRun {
	schedulers, censuses := map[observed.Where]*scheduler{}, map[observed.Where]*census{}
	if a.Remaining != nil {
		a.leftovers = a.Remaining(a.State)
	}
	runs := make([]*setRun, len(sets))
	for i, f := range sets {
		at := observed.Where{Account: f.Owner, Region: f.Region}
		if schedulers[at] == nil {
			schedulers[at], censuses[at] = newScheduler(a.settings.Concurrency), newCensus()
		}
		runs[i] = a.newSetRun(f)
		runs[i].scheduler, runs[i].turn = schedulers[at], i
		runs[i].census, runs[i].doneListing = censuses[at], censuses[at].expect(runs[i].inScope)
		if runs[i].seen.Latest().MayBeRunning() {
			schedulers[at].resuming.Add(1)
			runs[i].doneResuming = sync.OnceFunc(schedulers[at].resuming.Done)
		}
	}
	return runs
}

func (a *auditor) newSetRun(f observed.Found) *setRun {
	seen := locked(a, func() *observed.Set { return a.State.Set(f.ID) })
	return &setRun{
		auditor: a, found: f, filter: a.filter.ForSet(f.Name), remaining: a.leftovers.Sets[f.ID],
		doneResuming: func() {}, doneDescribing: func() {},
		seen: seen, direct: a.scope.Direct && len(seen.Detections) == 0,
		log: a.Log.With().Str("stack_set", f.Name).Str("account", f.Account).Str("region", f.Region).Logger(),
	}
}

func (s *setRun) run(ctx context.Context) {
	defer s.doneResuming()
	defer s.doneListing()
	defer s.doneDescribing()
	var err error
	if s.direct {
		err = s.checkDirectly(ctx)
	}
	if err == nil && s.direct && s.scope.Recheck != nil && len(s.unreadable) > 0 {
		s.direct = false
		s.log.Warn().Msg("the audit role cannot read " + phrase.FirstFew(order.Distinct(s.unreadable), 5) +
			", so this recheck runs the StackSet's own detection, which holds the set until it ends")
	}
	if !s.direct {
		err = s.attempt(ctx)
	}
	if err != nil {
		s.recordFailure(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.ForgetDetections() // the judge reads them from the journal, so free the memory for the other sets
}

func (s *setRun) recordFailure(ctx context.Context, err error) {
	_, busy := errors.AsType[busyError](err)
	failure := &observed.SetFailure{Set: s.found.ID, Busy: busy, Failure: awserr.Failure(err)}
	if s.record(ctx, observed.Record{SetFailure: failure}) {
		s.log.Warn().Str("cause", failure.Failure.Error()).Msg("could not audit")
	}
}

func (s *setRun) attempt(ctx context.Context) error {
	if d := s.seen.Latest(); d.Listed() && s.remaining != observed.DetectAgain {
		switch current, err := s.stillCurrent(ctx, d); {
		case err != nil || current && s.remaining == observed.NothingLeft:
			return err
		case !current:
			s.remaining = observed.DetectAgain
		}
	}
	if err := s.describeOrList(ctx); err != nil {
		return err
	}
	earlier, err := s.resumable(ctx)
	if err != nil {
		return err
	}
	d, err := s.detectAndList(ctx, earlier)
	// A detection that began before this session may be too old, or have missed an instance.
	beganEarlier := err == nil && d != nil && (d == earlier || d.Operation.Adopted)
	missed := func(i observed.Instance) bool { return d.Readable(i, s.filter) && d.Result(i.Where).Status == "" }
	if beganEarlier && (tooOld(d) || slices.ContainsFunc(d.Instances.Rows, missed)) {
		d, err = s.detectAndList(ctx, nil)
	}
	if err != nil || d == nil {
		return err
	}
	s.doneListing()
	return s.recordLaterOperations(ctx, d, s.read(ctx, d))
}

// detectAndList waits for a detection to end, starting a new one if d is nil, and lists its results. It returns nil if
// the set has no instance in scope.
func (s *setRun) detectAndList(ctx context.Context, d *observed.Detection) (_ *observed.Detection, err error) {
	if d == nil || !d.Operation.Finished {
		if d, err = s.detect(ctx, d); err != nil || d == nil {
			return nil, err
		}
		// The audit may have waited for a deployment, which may have changed the template.
		if err := s.describe(ctx); err != nil {
			return nil, err
		}
	}
	s.doneResuming()
	s.turn = int(s.scheduler.turns.Add(1))
	return d, s.collect(ctx, d)
}

// tooOld reports whether a detection is too old to reuse. The limit is half of observed.MaxAge, which leaves the other
// half for the rest of the audit.
func tooOld(d *observed.Detection) bool {
	return d.Age(d.Operation.StartedAt, time.Now()) > maxReuseAge
}

const maxReuseAge = observed.MaxAge / 2

// stillCurrent reports whether an earlier session's detection is recent, the set still has the same instances in scope,
// and none of them has become DRIFTED since.
func (s *setRun) stillCurrent(ctx context.Context, d *observed.Detection) (bool, error) {
	if tooOld(d) {
		return false, nil
	}
	if err := s.connect(ctx); err != nil {
		return false, err
	}
	if err := s.listPopulation(ctx, nil); err != nil {
		return false, err
	}
	inScope := func(all []observed.Instance) []observed.Instance {
		return slices.DeleteFunc(slices.Clone(all), func(i observed.Instance) bool { return !s.filter.Includes(i.Where) })
	}
	unchanged := func(was, is observed.Instance) bool {
		newlyDrifted := is.DriftStatus == observed.Drifted && was.DriftStatus != observed.Drifted
		return was.Where == is.Where && was.StackID == is.StackID && was.Status == is.Status && !newlyDrifted
	}
	return slices.EqualFunc(inScope(d.Instances.Rows), inScope(s.seen.Population.Rows), unchanged), nil
}

func (s *setRun) connect(ctx context.Context) error {
	if s.client != nil {
		return nil
	}
	cfg, err := s.config(ctx, s.found.Account, s.found.Region)
	if err == nil {
		s.client = stackset.Open(cfg, s.found.Name, stackset.CallAs(s.found.CallAs))
	}
	return err
}

// resumable returns an earlier session's detection, if it is still of use.
func (s *setRun) resumable(ctx context.Context) (*observed.Detection, error) {
	d := s.seen.Latest()
	if d == nil || s.remaining == observed.DetectAgain {
		return nil, nil
	}
	op, err := s.client.Operation(ctx, d.ID)
	if errors.Is(err, stackset.ErrNoOperation) {
		return nil, nil // never started, and detect sends the same id again
	}
	if err != nil {
		return nil, err
	}
	if s.recordOperation(ctx, op, d.Operation != nil && d.Operation.Adopted) == nil {
		return nil, context.Cause(ctx)
	}
	if !op.Finished() {
		return d, nil
	}
	if later, err := s.operationsAfter(ctx, d); err != nil || later.Replaced() {
		return nil, err
	}
	if s.remaining == observed.ListAgain {
		if err := s.list(ctx, d); err != nil || !d.Settled(s.filter) {
			return nil, err
		}
	}
	return d, nil
}

// describeOrList describes the set. If that fails, it lists the instances, so that the report can
// name those that went unchecked.
func (s *setRun) describeOrList(ctx context.Context) error {
	err := s.describe(ctx)
	s.doneDescribing()
	if err != nil && s.client != nil {
		_ = s.listPopulation(ctx, nil) // err is the cause to report
	}
	return err
}

func (s *setRun) describe(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	got, err := s.client.Describe(ctx)
	if err != nil {
		return err
	}
	d := &observed.Description{
		Set: s.found.ID, ARN: got.ARN, PermissionModel: got.PermissionModel,
		ManagedExecution: got.ManagedExecution, Regions: got.Regions, Tags: got.Tags,
		TemplateDigest: template.Digest(got.Template), StackTemplate: template.TextDigest(got.Template),
		AutoDeployment: got.AutoDeployment,
	}
	s.definition = stack.NewDefinition(got.Template, got.Parameters)
	d.Parameters.Values, d.HasNoEcho = s.definition.Values(), s.definition.HasNoEcho()
	s.definition.Tags = maps.Clone(got.Tags)
	if parsed, err := s.definition.Template(); err != nil {
		d.TemplateError = err.Error()
	} else {
		d.Macros, d.Importers = parsed.Macros(), s.definition.Importers()
		for _, r := range parsed.Resources() {
			d.Resources = append(d.Resources, observed.Resource(r))
		}
	}
	if got.PermissionModel == observed.ServiceManaged {
		d.Targets, err = s.client.Targets(ctx)
		d.TargetsFailure = awserr.Failure(err)
	}
	s.record(ctx, observed.Record{Description: d})
	return context.Cause(ctx)
}

func (s *setRun) ref(operation string) observed.Ref {
	return observed.Ref{Set: s.found.ID, Operation: operation}
}

func (s *setRun) operation(op stackset.Operation) observed.Operation {
	return observed.Operation{
		Ref: s.ref(op.ID), Action: op.Action, Status: op.Status, Finished: op.Finished(), Reason: op.Reason,
		StartedAt: op.StartedAt, EndedAt: op.EndedAt, Counts: (*observed.Counts)(op.Counts),
	}
}

// recordOperation records the state of a detection and returns all that is known of it,
// or nil if the session is ending.
func (s *setRun) recordOperation(ctx context.Context, op stackset.Operation, adopted bool) *observed.Detection {
	record := s.operation(op)
	record.Adopted = adopted
	if !s.record(ctx, observed.Record{Operation: &record}) {
		return nil
	}
	return s.seen.Latest()
}
