package throttle

import (
	"context"
	"slices"
	"sort"
	"sync"
)

type priorityKey struct{}

// WithPriority ranks the calls made under ctx. Where calls queue, the lowest
// number goes first, and equal numbers in order of arrival. The default is 0.
// The function is asked at each call, so that a listing can lower its priority between pages.
func WithPriority(ctx context.Context, priority func() int) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// semaphore admits waiters by priority.
type semaphore struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
}

type waiter struct {
	priority int
	admitted chan struct{}
}

func (g *semaphore) acquire(ctx context.Context) error {
	g.mu.Lock()
	if g.free > 0 {
		g.free--
		g.mu.Unlock()
		return nil
	}
	priority := 0
	if rank, ok := ctx.Value(priorityKey{}).(func() int); ok {
		priority = rank()
	}
	w := &waiter{priority, make(chan struct{})}
	at := sort.Search(len(g.waiting), func(i int) bool { return g.waiting[i].priority > priority })
	g.waiting = slices.Insert(g.waiting, at, w)
	g.mu.Unlock()

	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	at = slices.Index(g.waiting, w)
	if at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	}
	g.mu.Unlock()
	if at < 0 { // admitted at the same moment: release it to the next waiter
		g.release()
	}
	return ctx.Err()
}

func (g *semaphore) hasRoom() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.free > 0
}

func (g *semaphore) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 {
		g.free++
		return
	}
	close(g.waiting[0].admitted)
	g.waiting = g.waiting[1:]
}
