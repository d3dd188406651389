package judge

import (
	"cmp"
	"time"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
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

// remember dates a stack's record, and puts it in the next history. read is nil if the stack was not read.
func (g *group) remember(at observed.Where, now history.Stack, read *observed.Read) {
	was, _ := g.was.Stacks.Get(at)
	now.ListedAt = cmp.Or(g.listedAt, g.state.Run.StartedAt)
	if g.isLater(was.ListedAt, now.ListedAt) {
		now = withLaterListing(now, was)
	}
	if now.ReadBy = was.ReadBy; read != nil && !read.ReadBy.IsZero() && !read.ReadBy.Before(was.ReadBy) {
		now.ReadBy = read.ReadBy.Truncate(time.Minute).Add(time.Minute)
	}
	g.record.Stacks.Set(at, now)
}

// withLaterListing merges this audit's record of a stack with that of an audit that listed it later. The later listing
// says what the stack is and what it was deployed from. The stack is in sync only if both audits say so.
func withLaterListing(own, later history.Stack) history.Stack {
	later.Held, later.Declares = own.Held, own.Declares
	later.Template, later.Parameters = cmp.Or(later.Template, own.Template), cmp.Or(later.Parameters, own.Parameters)
	if later.Status == report.InSync {
		later.Status, later.Reason, later.Resources = own.Status, own.Reason, own.Resources
	}
	return later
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
