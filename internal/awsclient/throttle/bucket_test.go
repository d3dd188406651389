package throttle

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheBucketAllowsNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBucket(2)
		time.Sleep(time.Hour)
		began := time.Now()
		for range 5 {
			if err := b.wait(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if took := time.Since(began); took != 2*time.Second {
			t.Errorf("five calls at two a second took %s", took)
		}
	})
}

func TestCallsThatWereThrottledTogetherCutThePaceOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, sent := newBucket(2), time.Now()
		time.Sleep(time.Second)
		for range 10 {
			b.throttled(sent)
		}
		if got := b.limiter.Limit(); got != 2*slowdownFactor {
			t.Errorf("the pace is %v", got)
		}
	})
}

func TestABucketIsForgottenOnlyIfANewOneWouldDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		idle, slowed, queued, spent := newBucket(2), newBucket(2), newBucket(2), newBucket(0.01)
		slowed.throttled(time.Now())
		ctx := t.Context()
		if err := errors.Join(idle.wait(ctx), queued.queue.acquire(ctx), spent.wait(ctx)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * idleTime)
		got := []bool{idle.isAsNew(), slowed.isAsNew(), queued.isAsNew(), spent.isAsNew()}
		if !slices.Equal(got, []bool{true, false, false, false}) {
			t.Errorf("an idle, a slowed, a queued and a spent bucket are as new: %v", got)
		}
	})
}

func TestThePaceStaysBetweenItsFloorAndTheQuota(t *testing.T) {
	b := newBucket(2)
	for range 100 {
		b.throttled(time.Now())
	}
	if got := b.limiter.Limit(); got != 2*minQuotaShare {
		t.Errorf("after many refusals the pace is %v", got)
	}
	for range 150 {
		b.succeeded()
	}
	if got := b.limiter.Limit(); got != 2 {
		t.Errorf("after many good calls the pace is %v", got)
	}
}
