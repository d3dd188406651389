// Package interrupt lets Ctrl-C end work that takes no context, such as reading
// a pipe or rendering a workbook.
package interrupt

import (
	"context"
	"errors"
)

// ErrInterrupted is returned in place of a result that was not waited for.
var ErrInterrupted = errors.New("interrupted")

// Do waits for work until ctx ends. The work then runs on until the process
// exits, so it may write only to a temporary folder that the caller removes.
func Do[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	if ctx.Err() != nil {
		return none, ErrInterrupted
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ErrInterrupted
	}
}
