// Package wait sleeps and polls. Each wait ends when its context does.
package wait

import (
	"context"
	"time"
)

// For sleeps, or returns the cause of the context's end.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Poll calls check until it is done or fails. It waits 2 s before the first
// call, and later a twentieth of the time so far, up to 30 s: the end is
// noticed within 5% of its time, and a long wait costs few calls.
func Poll(ctx context.Context, check func() (done bool, err error)) error {
	start := time.Now()
	for {
		if err := For(ctx, min(max(time.Since(start)/20, 2*time.Second), 30*time.Second)); err != nil {
			return err
		}
		if done, err := check(); done || err != nil {
			return err
		}
	}
}
