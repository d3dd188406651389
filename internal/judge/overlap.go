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

// isLater reports whether such an audit recorded a local time that is after this audit's.
func (a *audit) isLater(recorded, own time.Time) bool {
	return a.inputs.unplanned() != 0 && recorded.After(own)
}

// isContested reports whether such an audit may have read a stack later than this one did. Neither read then replaces
// the other. Later audits must hold the stack to the first-seen values of both, and trust only what both saw declared.
func (a *audit) isContested(was history.Stack, read *observed.Read) bool {
	return a.inputs.unplanned() != 0 && read != nil && was.ReadBy.After(read.ReadFrom)
}

// mayHaveAppeared reports whether a stack that this audit did not list may have been seen since by another.
func (g *group) mayHaveAppeared(at observed.Where) bool {
	was, _ := g.was.Stacks.Get(at)
	return g.isUnplanned(was.FirstSeen) || was.Presence == history.Present && g.isLater(was.ListedAt, g.listedAt)
}

// wentLater reports whether such an audit saw that a stack or its set was gone, after this one listed it.
func (a *audit) wentLater(key history.StackKey, listedAt time.Time) bool {
	set := a.previous.Group(key.Of)
	stack, _ := set.Stacks.Get(key.At)
	return set.Presence != history.Present && a.isLater(set.ListedAt, listedAt) ||
		stack.Presence != history.Present && a.isLater(stack.ListedAt, listedAt)
}

// remember dates a stack's record, and puts it in the next history. Where the baseline's record is from a later listing
// or a later check, that part of it stays.
func (g *group) remember(now history.Stack, e *evidence) {
	was, _ := g.was.Stacks.Get(e.Where)
	now.ListedAt = cmp.Or(g.listedAt, g.state.Run.StartedAt)
	statusAt := cmp.Or(e.lookedAt, now.ListedAt)
	if now.StatusAt = statusAt.Truncate(time.Minute); g.isLater(was.StatusAt, statusAt) {
		now.StatusAt, now.Status, now.Reason, now.Resources = was.StatusAt, was.Status, was.Reason, was.Resources
	}
	if g.isLater(was.ListedAt, now.ListedAt) {
		now.ListedAt, now.Presence, now.Overridden = was.ListedAt, was.Presence, was.Overridden
		now.ID, now.OwnerTag, now.NeverCreated = was.ID, was.OwnerTag, was.NeverCreated
		now.Template, now.Parameters = cmp.Or(was.Template, now.Template), cmp.Or(was.Parameters, now.Parameters)
	}
	if now.ReadBy = was.ReadBy; e.read != nil && !e.read.ReadBy.IsZero() && !e.read.ReadBy.Before(was.ReadBy) {
		now.ReadBy = e.read.ReadBy.Truncate(time.Minute).Add(time.Minute)
	}
	g.record.Stacks.Set(e.Where, now)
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
