package report

import "time"

// Finding is one difference between what is and what the templates say.
type Finding struct {
	ID         string      `json:"id"`
	Kind       FindingKind `json:"kind"`
	State      State       `json:"state"`
	Severity   Severity    `json:"severity"`
	StackSetID string      `json:"stack_set_id"`
	StackSet   string      `json:"stack_set"`
	// StackName is set instead for a plain root stack.
	StackName string `json:"stack_name"`
	Account   string `json:"account"`
	Region    string `json:"region"`
	// StackID is the stack that holds the resource: a child, under NestedPath.
	StackID string `json:"stack_id"`
	// NestedPath joins with "/" the logical ids that lead to a nested stack.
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
	// Document is that of the inline policy which an UNDECLARED_GRANT names in Actual.
	Document string `json:"document"`
	// Redacted is true if a secret was removed from a value or the document.
	Redacted  bool      `json:"redacted"`
	Note      string    `json:"note"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	// AssignedTo is from the policy or tags. Owner is the same, unless a decision names another.
	AssignedTo string `json:"assigned_to"`
	Owner      string `json:"owner"`
	PatternID  string `json:"pattern_id"`
	// RuleSeverity is what Severity would be with no policy.
	RuleSeverity Severity `json:"rule_severity"`

	Change Change `json:"change,omitempty"`
	// Lapsed marks an open finding whose acceptance ended since the baseline.
	Lapsed bool `json:"lapsed"`
	// FirstSeen is the start of the first audit that reported the finding.
	FirstSeen time.Time `json:"first_seen"`
	// AgeDays, Due and Overdue are at Run.AsOf. Only an open finding is due: on the
	// policy's deadline or the date of its promotion or revert, whichever is first.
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

// Pattern is the same change wherever it occurs in one set, or in plain stacks
// of one name. That name and its values have the stack's own account id and Region masked.
type Pattern struct {
	ID           string      `json:"id"`
	Kind         FindingKind `json:"kind"`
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
	// Open, Accepted and Equivalent add up to Findings.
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

// EarlierFinding is a finding of the baseline that this audit does not report.
type EarlierFinding struct {
	ID             string      `json:"id"`
	Kind           FindingKind `json:"kind"`
	State          State       `json:"state"`
	Severity       Severity    `json:"severity"`
	StackSetID     string      `json:"stack_set_id"`
	StackSet       string      `json:"stack_set"`
	StackName      string      `json:"stack_name"`
	OwningAccount  string      `json:"owning_account"`
	AdminRegion    string      `json:"admin_region"`
	Account        string      `json:"account"`
	Region         string      `json:"region"`
	NestedPath     string      `json:"nested_path"`
	LogicalID      string      `json:"logical_id"`
	PhysicalID     string      `json:"physical_id"`
	ResourceType   string      `json:"resource_type"`
	Path           string      `json:"path"`
	DifferenceType string      `json:"difference_type"`
	Expected       string      `json:"expected"`
	Actual         string      `json:"actual"`
	Document       string      `json:"document"`
	Redacted       bool        `json:"redacted"`
	AssignedTo     string      `json:"assigned_to"` // by this audit's policy and tags
	Owner          string      `json:"owner"`
	PatternID      string      `json:"pattern_id"`
	FirstSeen      time.Time   `json:"first_seen"`
	Returned       bool        `json:"returned"`
	// In Report.Unverified, State, Decision, Due and Overdue are by this audit's decisions, policy and date.
	Decision *Decision `json:"decision,omitempty"`
	Due      string    `json:"due"`
	Overdue  bool      `json:"overdue"`
	// TemplateDigest is that of its set or stack when the finding was last seen, if that is known.
	TemplateDigest string `json:"template_digest"`
	// Reason is set in Report.Resolved, and empty in Report.Unverified.
	Reason Resolution `json:"reason,omitempty"`
	Detail string     `json:"detail"`
}

// Decision is a person's answer to a finding or a gap.
type Decision struct {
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
	// FirstApplied is a date. MovedFrom is the Expires that it had then, if that has changed.
	FirstApplied string `json:"first_applied"`
	MovedFrom    string `json:"moved_from"`
	// PolicyFault tells why an acceptance is AGAINST_POLICY.
	PolicyFault string `json:"policy_fault"`
}

// DecisionUse tells what became of one decision that was given.
type DecisionUse struct {
	Decision
	// Match is what the decision applies to, as key=value text.
	Match    string `json:"match"`
	Findings int    `json:"findings"`
	Gaps     int    `json:"gaps"`
	Detail   string `json:"detail"`
}
