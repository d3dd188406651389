package decision

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/driftaudit/driftaudit/report"
)

// Policy is an organization's own rules. Bundles store its JSON form, so names are only ever added.
type Policy struct {
	File string `json:"file"` // the base name
	// Of the Owners, and of the Severities, the last rule that fits wins.
	Owners     []Rule `json:"owners,omitempty"`
	Severities []Rule `json:"severity,omitempty"`
	// DueDays counts from the day on which a finding was first seen.
	DueDays map[report.Severity]int `json:"due_days,omitempty"`
	// NeedsApprover and MaxDays bind acceptances. Zero is no limit.
	NeedsApprover bool `json:"needs_approver,omitempty"`
	MaxDays       int  `json:"max_days,omitempty"`
}

// Rule gives an owner, or a severity in capitals, to what it matches. Only an owner's may match by Gap.
type Rule struct {
	Match Match  `json:"match"`
	Value string `json:"value"`
}

// Rules applies a policy to one report, and counts the findings that each rule wins.
type Rules struct {
	policy             Policy
	owners, severities *matcher
	// places has the owners' rules that can speak of a whole stack, or of a gap.
	places                  *matcher
	ownerWins, severityWins []int
}

// Rules takes a nil policy for an empty one.
func (p *Policy) Rules(accounts []report.Account) *Rules {
	p = cmp.Or(p, &Policy{})
	index := func(rules []Rule, skip func(Match) bool) *matcher {
		decisions := make([]Decision, len(rules))
		for i, rule := range rules {
			decisions[i].Match = rule.Match
		}
		return newMatcher(accounts, decisions, func(i int) bool { return skip(rules[i].Match) })
	}
	none := func(Match) bool { return false }
	return &Rules{
		*p, index(p.Owners, none), index(p.Severities, none), index(p.Owners, Match.needsFinding),
		make([]int, len(p.Owners)), make([]int, len(p.Severities)),
	}
}

func (m Match) needsFinding() bool {
	return len(m.Kind)+len(m.ResourceType)+len(m.Path)+len(m.Actual) > 0 || m.ID != "" || m.PatternID != ""
}

// last gives the value of the last rule among those that fit, and counts its win if asked to.
func last(rules []Rule, found []candidate, wins []int) string {
	if len(found) == 0 {
		return ""
	}
	i := slices.MaxFunc(found, func(a, b candidate) int { return a.index - b.index }).index
	if wins != nil {
		wins[i]++
	}
	return rules[i].Value
}

// Owner is empty if no rule fits, as are the next three.
func (r *Rules) Owner(f *report.Finding) string {
	return last(r.policy.Owners, r.owners.finding(f), r.ownerWins)
}

// EarlierOwner is Owner for a finding that is not this report's.
func (r *Rules) EarlierOwner(f *report.Finding) string {
	return last(r.policy.Owners, r.owners.finding(f), nil)
}

// OwnerAt gives the owner of a stack, or of a gap in one account and Region.
func (r *Rules) OwnerAt(at *report.Gap) string {
	if len(r.policy.Owners) == 0 {
		return ""
	}
	found := r.places.finding(&report.Finding{StackSet: at.StackSet, StackName: at.StackName, Account: at.Account, Region: at.Region, LogicalID: at.LogicalID})
	return last(r.policy.Owners, r.places.gap(found, at), nil)
}

// Severity gives the organization's own.
func (r *Rules) Severity(f *report.Finding) report.Severity {
	return report.Severity(last(r.policy.Severities, r.severities.finding(f), r.severityWins))
}

// Rows lists the policy for the report.
func (r *Rules) Rows() (rows []report.PolicyRule) {
	for i, rule := range r.policy.Owners {
		rows = append(rows, report.PolicyRule{Section: "owners", Match: rule.Match.String(), Value: rule.Value, Findings: r.ownerWins[i]})
	}
	for i, rule := range r.policy.Severities {
		rows = append(rows, report.PolicyRule{Section: "severity", Match: rule.Match.String(), Value: rule.Value, Findings: r.severityWins[i]})
	}
	for _, severity := range slices.SortedFunc(maps.Keys(r.policy.DueDays), func(a, b report.Severity) int { return b.Rank() - a.Rank() }) {
		rows = append(rows, report.PolicyRule{Section: "due_days", Match: string(severity), Value: strconv.Itoa(r.policy.DueDays[severity])})
	}
	if r.policy.NeedsApprover {
		rows = append(rows, report.PolicyRule{Section: "acceptance", Match: "needs_approver", Value: "true"})
	}
	if r.policy.MaxDays > 0 {
		rows = append(rows, report.PolicyRule{Section: "acceptance", Match: "max_days", Value: strconv.Itoa(r.policy.MaxDays)})
	}
	return rows
}
