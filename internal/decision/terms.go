package decision

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/date"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// Terms holds the date and the policy that a decision's status depends on.
type Terms struct {
	AsOf   string  // the day on which expiry is judged, as 2006-01-02
	Policy *Policy // may be nil
}

func (t Terms) status(e *Entry) report.DecisionStatus {
	switch {
	case e.Decision == Accept && e.Expires < t.AsOf:
		return report.DecisionExpired
	case t.policyFault(e) != "":
		return report.DecisionAgainstPolicy
	case e.Expires >= t.AsOf || e.Expires == "":
		return report.DecisionActive
	}
	return report.DecisionOverdue
}

// policyFault explains how an acceptance breaks the policy. It returns "" if it does not.
func (t Terms) policyFault(e *Entry) string {
	p := t.Policy
	if p == nil || e.Decision != Accept {
		return ""
	}
	isApprover := func(name string) bool { return team.Key(name) == team.Key(e.Approver) }
	var faults []string
	switch {
	case !p.NeedsApprover && len(p.Approvers) == 0:
	case e.Approver == "":
		faults = append(faults, "The policy needs an approver.")
	case isApprover(e.Owner):
		faults = append(faults, "The policy needs an approver other than the owner.")
	case len(p.Approvers) > 0 && !slices.ContainsFunc(p.Approvers, isApprover):
		faults = append(faults, "The approver is not one of those that the policy lists.")
	}
	if last := date.AddDays(e.FirstApplied, p.MaxDays); p.MaxDays > 0 && e.Expires > last {
		faults = append(faults, fmt.Sprintf("The policy allows %d days from %s, when this was first accepted, "+
			"so it must end by %s. After that, you can accept it again with a new reason.", p.MaxDays, e.FirstApplied, last))
	}
	return strings.Join(faults, " ")
}

// describe gives an entry as a report shows it.
func (t Terms) describe(e *Entry) report.Decision {
	return report.Decision{
		ID: e.ID, Decision: e.Decision, Owner: e.Owner, Reason: e.Reason, Expires: e.Expires,
		Approver: e.Approver, Ticket: e.Ticket, Source: e.Source.String(), Status: t.status(e),
		FirstApplied: e.FirstApplied, MovedFrom: e.MovedFrom, PolicyFault: t.policyFault(e),
	}
}
