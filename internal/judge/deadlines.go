package judge

import (
	"cmp"
	"time"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/text/date"
	"github.com/driftaudit/driftaudit/report"
)

// setDeadlines sets each live finding's age and deadline, and whether its acceptance has ended since the baseline.
func setDeadlines(state *history.State, inputs Inputs) {
	for _, f := range state.Live() {
		f.AgeDays = AgeInDays(f.FirstSeen, inputs.AsOf)
		f.Due = deadline(&f.Finding, inputs.Policy)
		f.Overdue = f.IsOpen() && f.Due != "" && f.Due < inputs.AsOf
		f.Lapsed = f.State == report.StateOpen && f.Before != nil && lapsed(f.Before, f)
	}
}

// setFixDeadlines gives each finding that this audit saw fixed the deadline and the ticket that it would have if it
// were still there. Its record may be older than the latest decisions and policy.
func (a *audit) setFixDeadlines(next *history.State) {
	rules := a.inputs.Policy.Rules(next.Accounts)
	for _, f := range next.Findings {
		if f.Reason != report.ResolvedFixed || f.Before.Ending != "" {
			continue
		}
		was := *f.Before
		was.Severity = cmp.Or(rules.Severity(&was.Finding), was.RuleSeverity)
		a.earlier.ApplyTo(&was)
		f.Due, f.FixTicket = deadline(&was.Finding, a.inputs.Policy), cmp.Or(was.Decision, &report.Decision{}).Ticket
		if was.State == report.StateAccepted {
			f.Due = was.Decision.Expires
		}
	}
}

func deadline(f *report.Finding, policy *decision.Policy) (due string) {
	if f.State != report.StateOpen {
		return ""
	}
	if days, ok := cmp.Or(policy, &decision.Policy{}).DueDays[f.Severity]; ok {
		due = date.AddDays(date.Of(f.FirstSeen), days)
	}
	// A team's own date can make the policy's deadline earlier, but never later.
	if d := f.Decision; d != nil && d.Decision != decision.Accept && d.Expires != "" && d.Covers() {
		due = min(cmp.Or(due, d.Expires), d.Expires)
	}
	return due
}

// AgeInDays counts the days from when a finding was first seen to a date.
func AgeInDays(firstSeen time.Time, asOf string) int {
	return max(date.DaysBetween(date.Of(firstSeen), asOf), 0)
}

// lapsed reports whether a finding's acceptance has ended since the baseline. That includes an acceptance that was both
// made and expired since then, and so is not in the baseline.
func lapsed(was, now *history.Finding) bool {
	expired := func(d *report.Decision) bool { return d != nil && d.Status == report.DecisionExpired }
	newlyExpired := expired(now.Decision) && (!expired(was.Decision) || was.Decision.Expires < now.Decision.Expires)
	return was.State == report.StateAccepted || newlyExpired || was.Lapsed && was.Unreported
}
