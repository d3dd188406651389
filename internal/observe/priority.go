package observe

import (
	"context"

	"github.com/driftaudit/driftaudit/internal/awsclient/throttle"
)

// class ranks calls that compete for one quota, or for a connection.
type class int

const (
	urgent   class = iota // whatever starts or ends a detection; the default
	listing               // a finished detection's instances and results
	needed                // the rows of drifted instances, and samples
	doubtful              // the rows of failed instances, and of those with baseline findings
	thorough              // all other rows
	spare                 // what can wait for a quota that is idle
)

func priority(c class, turn int) int { return int(c)<<20 + turn }

func (s *setRun) ranked(ctx context.Context, c class) context.Context {
	p := priority(c, s.turn)
	return throttle.WithPriority(ctx, func() int { return p })
}
