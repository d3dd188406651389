package judge

import (
	"cmp"
	"time"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// In a workspace, other audits may finish while this one runs. It is then judged with the newest of them as its
// baseline, so parts of its history may be newer than its own results.

// isUnplanned reports whether a position is that of an audit that finished while this one ran.
func (a *audit) isUnplanned(p history.Position) bool { return p.IsAtOrAfter(a.inputs.unplanned()) }

// isOvertaken reports whether such an audit has changed a stack's record, and read its group later than readAt.
func (a *audit) isOvertaken(key history.StackKey, readAt time.Time) bool {
	group := a.previous.Group(key.Of)
	stack, _ := group.Stacks.Get(key.At)
	return a.isUnplanned(stack.Changed) && group.ReadAt.After(readAt)
}

// mayHaveAppeared reports whether a stack that this audit did not list may have been seen since by another.
func (g *group) mayHaveAppeared(at observed.Where) bool {
	stack, _ := g.was.Stacks.Get(at)
	return g.isUnplanned(stack.FirstSeen) || g.isOvertaken(g.key(at), g.listedAt)
}

// readAt returns the local time at which the audit began to read a stack, or else at which it listed it.
func readAt(read *observed.Read, listedAt time.Time) time.Time {
	if read == nil {
		return listedAt
	}
	return cmp.Or(read.Began, listedAt)
}

// remember sets a stack's record in the next history, unless the baseline's record is newer.
func (g *group) remember(at observed.Where, record history.Stack, readAt time.Time) {
	if g.isOvertaken(g.key(at), readAt) {
		record, _ = g.was.Stacks.Get(at)
	}
	g.record.Stacks.Set(at, record)
	if readAt.After(g.record.ReadAt) {
		g.record.ReadAt = readAt
	}
}

// lookedAt gives the times that decide whether this audit may close a gap that such an audit recorded.
func (a *audit) lookedAt(t *tally) func(history.StackKey) time.Time {
	return func(key history.StackKey) time.Time {
		if key.Of.Kind == "" {
			return a.searchedAt
		}
		return t.lookedAt[key]
	}
}
