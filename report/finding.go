package report

import (
	"iter"
	"strings"
	"time"
)

// Finding is one difference between the actual state and what the templates declare.
type Finding struct {
	ID   string      `json:"id"`
	Kind FindingKind `json:"kind"`
	// Check names the live check that found it, if one did.
	Check      string   `json:"check"`
	State      State    `json:"state"`
	Severity   Severity `json:"severity"`
	StackSetID string   `json:"stack_set_id"`
	StackSet   string   `json:"stack_set"`
	// StackName is set instead of StackSet for a root stack that is not in a StackSet.
	StackName string `json:"stack_name"`
	Account   string `json:"account"`
	Region    string `json:"region"`
	// StackID identifies the stack that holds the resource. If NestedPath is set, that is a nested stack.
	StackID string `json:"stack_id"`
	// NestedPath has the logical ids that lead to a nested stack, joined with "/".
	NestedPath string `json:"nested_path"`
	// LogicalID, PhysicalID and ResourceType of a CONTROL_TOWER finding are
	// the control or baseline, its target, and the type of what drifted.
	LogicalID      string `json:"logical_id"`
	PhysicalID     string `json:"physical_id"`
	ResourceType   string `json:"resource_type"`
	Path           string `json:"path"`
	DifferenceType string `json:"difference_type"`
	Expected       string `json:"expected"`
	Actual         string `json:"actual"`
	// Document is the text of the policy that Actual names, unless that is one of AWS's own.
	Document string `json:"document"`
	// ItemID is the service's own id of what a live check found, such as a rule or a subscription.
	ItemID string `json:"item_id"`
	// Redacted is true if a secret was removed from a value or the document.
	Redacted bool `json:"redacted"`
	// Digest is a checksum of the values, including hidden ones. A decision in YAML may give it in its "seen" key.
	Digest string `json:"digest"`
	Note   string `json:"note"`
	// Rarity says how many similar stacks have the same finding, as in "2 of 40 audited instances have this."
	// It is set only for the findings of live checks.
	Rarity string `json:"rarity"`
	// Suspect is true if Note names a usual, harmless cause.
	Suspect bool `json:"suspect"`
	// CheckedAt is when the difference was seen, by AWS's clock.
	CheckedAt time.Time `json:"checked_at,omitzero"`
	// AssignedTo is from the policy or tags. Owner is the same, unless a decision names another.
	AssignedTo string `json:"assigned_to"`
	Owner      string `json:"owner"`
	PatternID  string `json:"pattern_id"`
	// RuleSeverity is what Severity would be with no policy.
	RuleSeverity Severity `json:"rule_severity"`

	Change Change `json:"change,omitempty"`
	// Lapsed is true for an open finding whose acceptance has ended since the baseline.
	Lapsed bool `json:"lapsed"`
	// FirstSeen is the start of the first audit that reported the finding.
	FirstSeen time.Time `json:"first_seen"`
	// AgeDays, Due and Overdue are computed as of Run.AsOf. Only an open finding has a due date. That is the
	// policy's deadline or the date of its promotion or revert, whichever comes first.
	AgeDays int    `json:"age_days"`
	Due     string `json:"due"`
	Overdue bool   `json:"overdue"`
	// Returned is true if an earlier audit saw it fixed.
	Returned bool      `json:"returned"`
	Decision *Decision `json:"decision,omitempty"`

	ChangeCandidates []ChangeCandidate `json:"change_candidates"`
	// ChangeNote says what limits the search for candidates, or why there was none.
	ChangeNote string `json:"change_note"`

	Promote Advice `json:"promote"`
	Revert  Advice `json:"revert"`
	// Reperform is an AWS CLI command that shows the same row.
	Reperform string `json:"reperform"`
}

// NotAsFirstSeen is the DifferenceType of a value that cannot be worked out from the template, such as a
// function's code. Expected is then the value that an audit first saw.
const NotAsFirstSeen = "NOT_AS_FIRST_SEEN"

// Advice is one way to settle a finding. The commands are quoted for a POSIX
// shell, and are for a person to read and run.
type Advice struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"`
}

// ChangeCandidate is a CloudTrail write event that may have caused a finding.
type ChangeCandidate struct {
	Principal  string    `json:"principal"`
	Event      string    `json:"event"`
	EventID    string    `json:"event_id"`
	Time       time.Time `json:"time"`
	BreakGlass bool      `json:"break_glass"`
}

// Pattern groups the findings that are the same change, within one set or within plain stacks that share a
// name. In that name and in the values, each stack's own account id and Region are masked.
type Pattern struct {
	ID           string      `json:"id"`
	Kind         FindingKind `json:"kind"`
	Check        string      `json:"check"`
	Severity     Severity    `json:"severity"` // the highest among its findings
	StackSetID   string      `json:"stack_set_id"`
	StackSet     string      `json:"stack_set"`
	StackName    string      `json:"stack_name"`
	NestedPath   string      `json:"nested_path"`
	LogicalID    string      `json:"logical_id"`
	ResourceType string      `json:"resource_type"`
	Path         string      `json:"path"`
	Expected     string      `json:"expected"`
	Actual       string      `json:"actual"`
	Document     string      `json:"document"`
	Redacted     bool        `json:"redacted"`
	Note         string      `json:"note"`
	// Digest is a checksum of the findings and their values. A decision in YAML may give it in its "seen" key.
	Digest string `json:"digest"`
	// Findings includes the unverified ones. Open, Info, Accepted and Equivalent add up to it.
	Info       int      `json:"info"`
	Findings   int      `json:"findings"`
	Open       int      `json:"open"`
	Accepted   int      `json:"accepted"`
	Equivalent int      `json:"equivalent"`
	Accounts   int      `json:"accounts"`
	Regions    []string `json:"regions"`
	Owners     []string `json:"owners"`
	AssignedTo []string `json:"assigned_to"`
	Overdue    int      `json:"overdue"` // a part of Open
}

// EarlierFinding is a finding that an earlier audit saw and this one did not. One that is in
// Report.Unverified has not ended. Its team, severity, state, decision and deadline are worked out again
// from this audit's policy, decisions and date.
type EarlierFinding struct {
	Finding
	OwningAccount string `json:"owning_account"`
	AdminRegion   string `json:"admin_region"`
	// TemplateDigest is that of its set or stack when the finding was last seen, if that is known.
	TemplateDigest string `json:"template_digest"`
	// LastSeen is the date of the last audit that saw it.
	LastSeen string `json:"last_seen"`
	// OutOfScope is true if this audit's filters leave it out, so that it does not count in the verdict.
	OutOfScope bool `json:"out_of_scope"`
	// Reason is set in Report.Resolved, and empty in Report.Unverified.
	Reason Resolution `json:"reason,omitempty"`
	Detail string     `json:"detail"`
}

// IsOpen reports whether the finding counts as open. An INFO finding never does.
func (f *Finding) IsOpen() bool { return f.State == StateOpen && f.Severity != SeverityInfo }

// IsAnswered reports whether an open finding is to be reverted or promoted.
func (f *Finding) IsAnswered() bool {
	return f.IsOpen() && f.Decision != nil && f.Decision.Decision != "accept" && f.Decision.Covers()
}

// Remarks joins the finding's rarity, its note and its decision's note into one text.
func (f *Finding) Remarks() string {
	text := strings.TrimSpace(f.Rarity + " " + f.Note)
	if f.Decision != nil {
		text = strings.TrimSpace(text + " " + f.Decision.Note)
	}
	return text
}

// LiveFindings yields the findings that have not ended: this audit's own, and then the unverified ones.
func (r *Report) LiveFindings() iter.Seq[*Finding] {
	return func(yield func(*Finding) bool) {
		for n := range r.Findings {
			if !yield(&r.Findings[n]) {
				return
			}
		}
		for n := range r.Unverified {
			if !yield(&r.Unverified[n].Finding) {
				return
			}
		}
	}
}

// Decision is a person's answer to a finding or a gap.
type Decision struct {
	// ID names its entry in the ledger.
	ID       string `json:"id"`
	Decision string `json:"decision"` // accept, promote or revert
	Owner    string `json:"owner"`
	Reason   string `json:"reason"`
	// Expires is the last day of an acceptance, or the due date of a promotion or revert.
	Expires  string `json:"expires"`
	Approver string `json:"approver"`
	Ticket   string `json:"ticket"`
	// Source is the base name of the file, and the row or line in it.
	Source string         `json:"source"`
	Status DecisionStatus `json:"status"`
	// FirstApplied is the date on which the decision first applied. If Expires has changed since then,
	// MovedFrom is its original value.
	FirstApplied string `json:"first_applied"`
	MovedFrom    string `json:"moved_from"`
	// PolicyFault explains why an acceptance is AGAINST_POLICY.
	PolicyFault string `json:"policy_fault"`
	// Note explains why the decision does not cover the current value, or names the answer that it overrules.
	Note string `json:"note"`
}

// Accepts reports whether d, which may be nil, is an acceptance that is in force.
func (d *Decision) Accepts() bool {
	return d != nil && d.Decision == "accept" && d.Status == DecisionActive
}

// Covers reports whether d was made for what is there now, even if it has expired or breaks the policy.
func (d *Decision) Covers() bool {
	return d.Status != DecisionValueChanged && d.Status != DecisionNotBound && d.Status != DecisionOtherKey
}

// DecisionUse describes the effect of one decision that was given.
type DecisionUse struct {
	Decision
	// Match is what the decision applies to, as key=value text.
	Match    string `json:"match"`
	Findings int    `json:"findings"`
	Gaps     int    `json:"gaps"`
	Detail   string `json:"detail"`
}

// Fix records how long a finding stayed open before an audit saw that it was fixed.
type Fix struct {
	ID         string      `json:"id"`
	Kind       FindingKind `json:"kind"`
	Severity   Severity    `json:"severity"`
	AssignedTo string      `json:"assigned_to"`
	StackSet   string      `json:"stack_set"`
	StackName  string      `json:"stack_name"`
	Account    string      `json:"account"`
	Region     string      `json:"region"`
	LogicalID  string      `json:"logical_id"`
	Path       string      `json:"path"`
	Ticket     string      `json:"ticket"`
	// FirstSeen, Due and FixedOn are dates. Due is empty if the finding had no deadline when it was last open.
	FirstSeen string `json:"first_seen"`
	Due       string `json:"due"`
	FixedOn   string `json:"fixed_on"`
}
