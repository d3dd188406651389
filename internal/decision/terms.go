package decision

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

// Terms are what a decision's standing depends on, besides what it covers.
type Terms struct {
	AsOf   string  // the day on which expiry is judged, as 2006-01-02
	Policy *Policy // may be nil
	Dates  Dates
}

func (t Terms) standing(d Decision) report.DecisionStatus {
	switch {
	case d.Decision == Accept && d.Expires < t.AsOf:
		return report.DecisionExpired
	case t.policyFault(d) != "":
		return report.DecisionAgainstPolicy
	case d.Expires >= t.AsOf || d.Expires == "":
		return report.DecisionActive
	}
	return report.DecisionOverdue
}

func (t Terms) accepts(d Decision) bool {
	return d.Decision == Accept && t.standing(d) == report.DecisionActive
}

// policyFault tells why an acceptance accepts nothing, or is empty.
func (t Terms) policyFault(d Decision) string {
	if t.Policy == nil || d.Decision != Accept {
		return ""
	}
	var faults []string
	if t.Policy.NeedsApprover && d.Approver == "" {
		faults = append(faults, "The policy needs an approver.")
	}
	if first, most := t.Dates[d.datesKey()].Day, t.Policy.MaxDays; most > 0 && d.Expires > DaysAfter(first, most) {
		faults = append(faults, fmt.Sprintf("The policy allows %d days from %s, when this was first accepted, so it must end by %s. After that, a new reason starts anew.", most, first, DaysAfter(first, most)))
	}
	return strings.Join(faults, " ")
}

// DaysAfter counts on from a date.
func DaysAfter(date string, days int) string {
	day, _ := time.Parse(time.DateOnly, date) // with none, every later date is too late
	return day.AddDate(0, 0, days).Format(time.DateOnly)
}

func (t Terms) shown(d Decision, status report.DecisionStatus) *report.Decision {
	applied := t.Dates[d.datesKey()]
	shown := &report.Decision{
		Decision: d.Decision, Owner: d.Owner, Reason: d.Reason, Expires: d.Expires,
		Approver: d.Approver, Ticket: d.Ticket, Source: d.Source.String(), Status: status,
		FirstApplied: applied.Day, PolicyFault: t.policyFault(d),
	}
	if len(applied.Deadlines) > 0 && !slices.Contains(applied.Deadlines, d.Expires) {
		shown.MovedFrom = applied.Deadlines[0]
	}
	return shown
}
