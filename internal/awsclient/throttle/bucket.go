package throttle

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A throttled call lowers the rate, and each success in a row raises it by more
// than the last did. So the rate stays just under what other callers leave free,
// and is back at the quota about a hundred calls after they have stopped.
const (
	slowdownFactor = 0.85
	recoveryStep   = 0.0001
	minQuotaShare  = 0.05
)

// idleTime is how long a bucket is kept after its last call. A large organization uses over 100,000 in all.
const idleTime = 10 * time.Second

// bucket paces one API in one account and Region.
type bucket struct {
	quota rate.Limit
	// queue lets one call at a time wait on the limiter, so that priorities
	// and changes of pace apply to all that wait.
	queue   semaphore
	limiter *rate.Limiter
	askedAt time.Time // guarded by the lock of the map that holds the bucket

	mu        sync.Mutex
	slowedAt  time.Time
	successes int // since the last slowdown
}

// newBucket allows no burst, since AWS does not say how much it allows.
func newBucket(quota float64) *bucket {
	return &bucket{quota: rate.Limit(quota), queue: semaphore{free: 1}, limiter: rate.NewLimiter(rate.Limit(quota), 1)}
}

// isAsNew reports whether the bucket is idle, and a new one would pace calls in the same way.
func (b *bucket) isAsNew() bool {
	return time.Since(b.askedAt) > idleTime && b.limiter.Limit() == b.quota && b.limiter.Tokens() >= 1 && b.queue.hasRoom()
}

func (b *bucket) wait(ctx context.Context) error {
	if err := b.queue.acquire(ctx); err != nil {
		return err
	}
	defer b.queue.release()
	return b.limiter.Wait(ctx)
}

// throttled slows down, unless the call was sent before the last slowdown took effect.
func (b *bucket) throttled(sent time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !sent.Before(b.slowedAt) {
		b.slowedAt, b.successes = time.Now(), 0
		b.limiter.SetLimit(max(b.limiter.Limit()*slowdownFactor, b.quota*minQuotaShare))
	}
}

func (b *bucket) succeeded() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if limit := b.limiter.Limit(); limit < b.quota {
		b.successes++
		b.limiter.SetLimit(min(limit+b.quota*recoveryStep*rate.Limit(b.successes), b.quota))
	}
}
