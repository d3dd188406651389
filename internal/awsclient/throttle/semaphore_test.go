package throttle

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestTheGateAdmitsByPriorityThenArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &semaphore{}
		var admitted []int
		var all sync.WaitGroup
		for arrival, priority := range []int{5, 0, 5, 2, 0} {
			all.Go(func() {
				if g.acquire(WithPriority(t.Context(), func() int { return priority })) == nil {
					admitted = append(admitted, arrival)
					g.release()
				}
			})
			synctest.Wait()
		}
		g.release()
		all.Wait()
		if want := []int{1, 4, 3, 0, 2}; !slices.Equal(admitted, want) || g.free != 1 {
			t.Errorf("admitted %v, want %v; %d places are free", admitted, want, g.free)
		}
	})
}

func TestAWaiterWhoGivesUpCostsNoPlace(t *testing.T) {
	for _, sameMoment := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g := &semaphore{}
			ctx, giveUp := context.WithCancel(t.Context())
			result := make(chan error, 1)
			go func() { result <- g.acquire(ctx) }()
			synctest.Wait()
			if giveUp(); !sameMoment {
				synctest.Wait()
			}
			g.release()
			if err := <-result; !errors.Is(err, context.Canceled) || g.free != 1 || len(g.waiting) != 0 {
				t.Errorf("%v, with %d places free and %d waiting", err, g.free, len(g.waiting))
			}
		})
	}
}
