package report

import (
	"cmp"

	"github.com/driftaudit/driftaudit/internal/text/date"
)

// ExpiryNoticeDays is how long before an acceptance ends its team is reminded.
const ExpiryNoticeDays = 30

// Tasks counts what a team has to do about its pack.
type Tasks struct {
	// These count open findings.
	Unanswered, ToRevert, ToPromote int
	// Expiring counts the accepted findings whose last day is within ExpiryNoticeDays.
	Expiring int
	// Gaps counts the blocking gaps that affect only this team. SharedGaps counts those that also affect other
	// teams, which this team cannot answer.
	Gaps, SharedGaps int
	// These are the earliest dates of each kind of task, or empty if there is none.
	ReplyBy, RevertBy, PromoteBy, ExpiresOn string
}

// None reports whether the team has nothing to do.
func (t Tasks) None() bool { return t.Unanswered+t.ToRevert+t.ToPromote+t.Expiring+t.Gaps == 0 }

// Tasks counts the team's tasks. ReplyBy is the pack's reply date if it has one, and otherwise the
// earliest deadline of an unanswered finding.
func (v *View) Tasks() (t Tasks) {
	add := func(count *int, earliest *string, due string) {
		*count, *earliest = *count+1, min(cmp.Or(*earliest, due), cmp.Or(due, *earliest))
	}
	soon := date.AddDays(v.Run.AsOf, ExpiryNoticeDays)
	for i := range v.Findings {
		switch f := &v.Findings[i]; {
		case f.Decision.Accepts() && f.Decision.Expires <= soon && f.Severity != SeverityInfo:
			add(&t.Expiring, &t.ExpiresOn, f.Decision.Expires)
		case !f.IsOpen():
		case !f.IsAnswered():
			add(&t.Unanswered, &t.ReplyBy, f.Due)
		case f.Decision.Decision == "revert":
			add(&t.ToRevert, &t.RevertBy, f.Due)
		default:
			add(&t.ToPromote, &t.PromoteBy, f.Due)
		}
	}
	for i := range v.Gaps {
		switch g := &v.Gaps[i]; {
		case g.Blocking && len(g.Shares) > 1:
			t.SharedGaps++
		case g.Blocking:
			t.Gaps++
		}
	}
	t.ReplyBy = cmp.Or(cmp.Or(v.Run.Pack, &Pack{}).ReplyBy, t.ReplyBy)
	return t
}
