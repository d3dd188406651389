package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/stackset"
)

const (
	// maxMemberReads bounds the stacks being read in their own accounts, apart from those that wait for a check.
	// With fewer, --direct falls behind the listing. Each further read would only wait, and hold memory.
	maxMemberReads = 640
	// sampleTries is how many instances are tried before a group goes without a sample.
	sampleTries = 3
)

// read fetches the detection's rows. If there is a role, it reads each instance in its own account. Any other instances
// are read through the admin account, where those in sync may only be sampled. It returns the time of the last read
// through the admin account that came back empty.
func (s *setRun) read(ctx context.Context, d *observed.Detection) time.Time {
	if s.settings.RoleName != "" {
		s.readInMembers(s.withPriority(ctx, otherReads), d)
	}
	r := &adminReader{setRun: s, d: d}
	unwanted := func(i observed.Instance) bool { return !s.mayHaveRows(d, i) }
	r.readAll(ctx, slices.DeleteFunc(slices.Clone(d.Instances.Rows), unwanted))
	return r.lastEmptyRead
}

// mayHaveRows reports whether an instance is in scope, and the detection got far enough with it to leave rows.
func (s *setRun) mayHaveRows(d *observed.Detection, i observed.Instance) bool {
	status := d.Result(i.Where).Status
	checkEnded := status == "SUCCEEDED" || status == "FAILED"
	return d.Readable(i, s.filter) && (checkEnded || d.ReportedDrifted(i))
}

func (s *setRun) readInMembers(ctx context.Context, d *observed.Detection) {
	var todo []*observed.Instance
	for n, i := range d.Instances.Rows {
		earlier := d.Reads[i.Where]
		if s.mayHaveRows(d, i) && (!earlier.Whole(d.Window(), s.State.Plan) || !earlier.Member) {
			todo = append(todo, &d.Instances.Rows[n])
		}
	}
	s.Progress.Reads.Add(int64(len(todo)))
	var reading sync.WaitGroup
	defer reading.Wait()
	if s.readTurn.Acquire(ctx, 1) != nil {
		return
	}
	defer s.readTurn.Release(1)
	for _, i := range todo {
		s.beginRead(ctx, &reading, func(ctx context.Context) { s.readInMember(ctx, d, *i) })
	}
}

// beginRead waits until there is room for one more stack, and then reads it in the background.
func (a *auditor) beginRead(ctx context.Context, reading *sync.WaitGroup, read func(context.Context)) {
	if a.ownChecks.Acquire(ctx, 1) != nil {
		return
	}
	ctx, release, err := stack.TakeSlot(ctx, a.memberReads)
	if err != nil {
		a.ownChecks.Release(1)
		return
	}
	reading.Go(func() {
		defer a.ownChecks.Release(1)
		defer release()
		defer a.Progress.ReadsDone.Add(1)
		read(ctx)
	})
}

func (s *setRun) readInMember(ctx context.Context, d *observed.Detection, i observed.Instance) {
	request := s.request(stackOf(i))
	if request.Checked = d.Window(); !d.Succeeded(i) {
		request.FailureReason = d.Result(i.Where).Reason
	}
	read := s.readStack(ctx, request)
	earlier := locked(s.auditor, func() *observed.Read { return d.Reads[i.Where] })
	// If this read failed, keep an earlier session's successful read.
	if read.Failure == nil || earlier == nil || earlier.Failure != nil {
		s.recordRead(ctx, d, read)
	}
}

// instanceStack is all that a read needs of an instance. It is small, since every instance may be waiting at once.
type instanceStack struct {
	observed.Where
	id       string
	outdated bool
}

func stackOf(i observed.Instance) instanceStack {
	return instanceStack{i.Where, i.StackID, !i.Current()}
}

// request builds the request to read an instance and compare it with its set.
func (s *setRun) request(i instanceStack) *stack.Request {
	return &stack.Request{
		Where: i.Where, StackID: i.id, Pace: &s.pace, Definition: s.definition,
		Outdated: i.outdated, HadOverrides: s.Baseline.HadOverrides(s.found, i.Where),
		Held: s.Baseline.HeldInInstance(s.found, i.Where),
		Overrides: func(ctx context.Context) (map[string]string, error) {
			return s.client.Overrides(ctx, i.Account, i.Region)
		},
	}
}

// readStack reads a stack in its own account, with all that the plan asks for.
func (a *auditor) readStack(ctx context.Context, request *stack.Request) *observed.Read {
	reader, err := a.newReader(ctx, request)
	if err != nil {
		return &observed.Read{Where: request.Where, Member: true, Stack: observed.Stack{Failure: awserr.Failure(err)}}
	}
	return reader.Read(ctx)
}

func (a *auditor) newReader(ctx context.Context, request *stack.Request) (*stack.Reader, error) {
	cfg, err := a.config(ctx, request.Account, request.Region)
	if err != nil {
		return nil, err
	}
	request.Partition, request.Plan, request.CloudTrail = a.identity.Partition, a.State.Plan, !a.scope.NoCloudTrail
	request.Accounts, request.Redactor, request.Neighbours = &a.accounts, a.redactor(), a.neighbours
	return stack.NewReader(cfg, *request), nil
}

// gatherSetRegions returns a function that waits until all the sets are described, and gives their Regions.
func (a *auditor) gatherSetRegions(runs []*setRun) func() []string {
	var describing sync.WaitGroup
	for _, run := range runs {
		describing.Add(1)
		run.doneDescribing = sync.OnceFunc(describing.Done)
	}
	gather := sync.OnceValue(func() []string {
		all := a.Baseline.SetRegions()
		for _, run := range runs {
			if d := locked(a, func() *observed.Description { return run.seen.Description }); d != nil {
				all = append(all, d.Regions...)
			}
		}
		return order.Distinct(all)
	})
	return func() []string {
		describing.Wait()
		return gather()
	}
}

func (s *setRun) recordRead(ctx context.Context, d *observed.Detection, read *observed.Read) {
	read.Ref = s.ref(d.ID)
	read.Condense(d.Window())
	s.record(ctx, observed.Record{Read: read})
}

// adminReader reads through the admin account, which AWS limits to 2 instances a second.
type adminReader struct {
	*setRun
	d *observed.Detection

	lock          sync.Mutex
	denied        *observed.Failure // set at the first refusal, because more calls would only use up the quota
	lastEmptyRead time.Time
}

func (r *adminReader) readAll(ctx context.Context, instances []observed.Instance) {
	var drifted, uncertain []observed.Instance
	for _, i := range instances {
		if r.d.ReportedDrifted(i) {
			drifted = append(drifted, i)
		} else if r.d.NeedsOwnRead(i) || r.Baseline.HasFindings(r.found, i.Where) {
			uncertain = append(uncertain, i)
		}
	}
	r.readEach(r.withPriority(ctx, requiredReads), drifted)
	r.readEach(r.withPriority(ctx, uncertainReads), uncertain)
	var sampling sync.WaitGroup
	for _, peers := range r.d.SampleGroups(instances) {
		sampling.Go(func() {
			r.sample(r.withPriority(ctx, requiredReads), peers)
			anyUnread := slices.ContainsFunc(peers, func(i observed.Instance) bool { return r.successfulRead(i) == nil })
			mustReadAll := locked(r.auditor, func() bool { return r.d.MustReadAll(peers, r.scope) })
			if anyUnread && (mustReadAll || r.census.isSmall(ctx)) {
				r.readEach(r.withPriority(ctx, otherReads), peers)
			}
		})
	}
	sampling.Wait()
}

// successfulRead returns the instance's read, or nil if there is none or it failed.
func (r *adminReader) successfulRead(i observed.Instance) *observed.Read {
	if read := locked(r.auditor, func() *observed.Read { return r.d.Reads[i.Where] }); read != nil && read.Failure == nil {
		return read
	}
	return nil
}

func (r *adminReader) sample(ctx context.Context, peers []observed.Instance) {
	sampled := func(i observed.Instance) bool {
		return r.successfulRead(i).UsableAsSample() && r.d.Compared(r.successfulRead(i))
	}
	if slices.ContainsFunc(peers, sampled) {
		return
	}
	unread := slices.DeleteFunc(slices.Clone(peers), func(i observed.Instance) bool { return r.successfulRead(i) != nil })
	for _, i := range unread[:min(len(unread), sampleTries)] {
		if r.readEach(ctx, []observed.Instance{i}); sampled(i) {
			return
		}
	}
}

func (r *adminReader) readEach(ctx context.Context, instances []observed.Instance) {
	alreadyRead := func(i observed.Instance) bool { return r.successfulRead(i) != nil }
	todo := slices.DeleteFunc(slices.Clone(instances), alreadyRead)
	r.Progress.Reads.Add(int64(len(todo)))
	// Use enough workers that one is always waiting at the rate limiter while the others wait for replies.
	each(ctx, todo, min(4+int(r.settings.Rate), 32), func(i observed.Instance) {
		r.recordRead(ctx, r.d, r.readOne(ctx, i))
		r.Progress.ReadsDone.Add(1)
	})
}

func (r *adminReader) readOne(ctx context.Context, i observed.Instance) *observed.Read {
	read := &observed.Read{Where: i.Where}
	r.lock.Lock()
	read.Failure = r.denied
	r.lock.Unlock()
	if read.Failure != nil {
		return read
	}
	drifts, err := r.client.ResourceDrifts(ctx, r.d.ID, i.Account, i.Region)
	read.Rows, read.Failure = paging.Convert(drifts, row), awserr.Failure(err)
	r.definition.AddOrigins(&read.Stack)
	r.lock.Lock()
	defer r.lock.Unlock()
	if read.Failure.Denied() {
		r.denied = read.Failure
	}
	if err == nil && len(drifts) == 0 {
		r.lastEmptyRead = time.Now()
	}
	return read
}

func row(d stackset.ResourceDrift) observed.Row {
	return observed.Row{
		LogicalID: d.LogicalID, PhysicalID: d.PhysicalID, Type: d.Type, Status: d.Status, CheckedAt: d.CheckedAt,
		Differences: paging.Convert(d.Differences, func(p stackset.Difference) observed.Difference {
			return observed.Difference{Path: p.Path, Type: p.Type, Expected: p.Expected, Actual: p.Actual}
		}),
	}
}
