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
		g := &gate{}
		var admitted []int
		var all sync.WaitGroup
		for arrival, priority := range []int{5, 0, 5, 2, 0} {
			all.Go(func() {
				if g.enter(WithPriority(t.Context(), func() int { return priority })) == nil {
					admitted = append(admitted, arrival)
					g.leave()
				}
			})
			synctest.Wait()
		}
		g.leave()
		all.Wait()
		if want := []int{1, 4, 3, 0, 2}; !slices.Equal(admitted, want) || g.free != 1 {
			t.Errorf("admitted %v, want %v; %d places are free", admitted, want, g.free)
		}
	})
}

func TestAWaiterWhoGivesUpCostsNoPlace(t *testing.T) {
	for _, sameMoment := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g := &gate{}
			ctx, giveUp := context.WithCancel(t.Context())
			result := make(chan error, 1)
			go func() { result <- g.enter(ctx) }()
			synctest.Wait()
			if giveUp(); !sameMoment {
				synctest.Wait()
			}
			g.leave()
			if err := <-result; !errors.Is(err, context.Canceled) || g.free != 1 || len(g.waiting) != 0 {
				t.Errorf("%v, with %d places free and %d waiting", err, g.free, len(g.waiting))
			}
		})
	}
}
