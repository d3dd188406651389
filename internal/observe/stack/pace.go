package stack

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	firstTimed = 3  // so that one slow stack is outvoted from the start
	timedEvery = 20 // of the checks after those
	timesKept  = 5
	// timedGap keeps the timed checks few where hundreds begin each second.
	timedGap = 2 * time.Second

	minGap = 2 * time.Second
	// patience is how long a check goes without a poll while the timed ones have not ended.
	patience = 2 * time.Minute
)

// Pace learns how long checks take, so that each needs few polls. It times a
// few checks by polling them closely, and the rest are first polled when those
// usually ended. The zero value is ready, and nil learns nothing.
type Pace struct {
	mu     sync.Mutex
	byPath map[string]*timing // a nested stack is not like its root
}

type timing struct {
	begun   int
	timedAt time.Time // when the last timed check began
	recent  []time.Duration
	usual   time.Duration // zero until a timed check has ended
	// sooner is closed when waiting checks should plan again.
	sooner chan struct{}
}

// A schedule gives a check's age at its next poll, from its age at the last.
type schedule func(last, usual time.Duration) time.Duration

// closely notices the end within a tenth of the check's time.
func closely(last time.Duration) time.Duration { return last + max(last/10, minGap) }

// alone is for a check with nothing to go by.
func alone(last, _ time.Duration) time.Duration {
	return max(closely(last), min(2*last, last+15*time.Second))
}

// timed looks early too, or it could not find that checks have become quicker.
func timed(last, usual time.Duration) time.Duration {
	return max(closely(last), min(3*last, usual*2/3))
}

func untimed(last, usual time.Duration) time.Duration {
	if usual == 0 {
		return max(closely(last), last+patience)
	}
	return max(closely(last), usual)
}

// await polls a check that has just started, until it is done or a poll fails.
func (p *Pace) await(ctx context.Context, path string, poll func() (done bool, err error)) error {
	start := time.Now()
	next, isTimed := p.begin(path)
	slot, _ := ctx.Value(slotKey{}).(*slot)
	for last := time.Duration(0); ; {
		slot.release()
		usual, sooner := p.usual(path)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-sooner:
			continue
		case <-time.After(next(last, usual) - time.Since(start)):
		}
		if !isTimed { // a wait for the slot would be taken for the check's own time
			if err := slot.take(ctx); err != nil {
				return err
			}
		}
		last = time.Since(start)
		done, err := poll()
		if done && isTimed {
			p.learn(path, time.Since(start)) // not last: a poll that was held up would make the check seem quick
		}
		if done || err != nil {
			return cmp.Or(err, slot.take(ctx))
		}
	}
}

func (p *Pace) begin(path string) (next schedule, isTimed bool) {
	if p == nil {
		return alone, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byPath == nil {
		p.byPath = map[string]*timing{}
	}
	if p.byPath[path] == nil {
		p.byPath[path] = &timing{sooner: make(chan struct{})}
	}
	t := p.byPath[path]
	if t.begun++; t.begun <= firstTimed || t.begun%timedEvery == 0 && time.Since(t.timedAt) >= timedGap {
		t.timedAt = time.Now()
		return timed, true
	}
	return untimed, false
}

func (p *Pace) usual(path string) (time.Duration, <-chan struct{}) {
	if p == nil {
		return 0, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byPath[path].usual, p.byPath[path].sooner
}

func (p *Pace) learn(path string, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.byPath[path]
	t.recent = append(t.recent[max(0, len(t.recent)+1-timesKept):], took)
	before := t.usual
	// The second shortest: to look early costs a poll, and to look late costs time.
	t.usual = slices.Sorted(slices.Values(t.recent))[min(1, (len(t.recent)-1)/2)]
	if before == 0 || t.usual < before*2/3 { // thousands may be waiting, so a small change wakes none
		close(t.sooner)
		t.sooner = make(chan struct{})
	}
}

// TakeSlot waits for one of slots. A Read under the returned context gives it
// up while it waits for a check, since a waiting read needs a fraction of the
// memory of one that is making a call.
func TakeSlot(ctx context.Context, slots *semaphore.Weighted) (_ context.Context, release func(), err error) {
	s := &slot{of: slots}
	return context.WithValue(ctx, slotKey{}, s), s.release, s.take(ctx)
}

type slotKey struct{}

// slot is shared by a stack and those nested in it. A nil one bounds nothing.
type slot struct {
	of   *semaphore.Weighted
	held atomic.Bool
}

func (s *slot) take(ctx context.Context) error {
	if s == nil || s.held.Load() {
		return nil
	}
	if s.of.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	if s.held.Swap(true) { // a sibling took one meanwhile
		s.of.Release(1)
	}
	return nil
}

func (s *slot) release() {
	if s != nil && s.held.Swap(false) {
		s.of.Release(1)
	}
}
