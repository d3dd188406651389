package throttle

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A throttled call cuts the pace, and each good one in a row wins back more of
// the quota than the last. So the pace lingers just under what others leave
// free, and is whole again about a hundred calls after they have gone.
const (
	cut     = 0.85
	regain  = 0.0001
	slowest = 0.05
)

// bucket paces one API in one account and Region.
type bucket struct {
	quota rate.Limit
	// turn lets one call at a time wait on the limiter, so that priorities
	// and changes of pace apply to all who queue.
	turn    gate
	limiter *rate.Limiter

	mu     sync.Mutex
	cutAt  time.Time
	streak int // good calls since the last cut
}

// newBucket allows no burst, since AWS does not say how much it allows.
func newBucket(quota float64) *bucket {
	return &bucket{quota: rate.Limit(quota), turn: gate{free: 1}, limiter: rate.NewLimiter(rate.Limit(quota), 1)}
}

func (b *bucket) wait(ctx context.Context) error {
	if err := b.turn.enter(ctx); err != nil {
		return err
	}
	defer b.turn.leave()
	return b.limiter.Wait(ctx)
}

// throttled slows down, unless the call was sent before the last cut took effect.
func (b *bucket) throttled(sent time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !sent.Before(b.cutAt) {
		b.cutAt, b.streak = time.Now(), 0
		b.limiter.SetLimit(max(b.limiter.Limit()*cut, b.quota*slowest))
	}
}

func (b *bucket) succeeded() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if limit := b.limiter.Limit(); limit < b.quota {
		b.streak++
		b.limiter.SetLimit(min(limit+b.quota*regain*rate.Limit(b.streak), b.quota))
	}
}
