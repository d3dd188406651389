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
	Account    string      `json:"account"`
	Region     string      `json:"region"`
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
	// Redacted is true if a secret was removed from either value.
	Redacted  bool      `json:"redacted"`
	Note      string    `json:"note"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	Owner     string    `json:"owner"`
	PatternID string    `json:"pattern_id"`

	Change Change `json:"change,omitempty"`
	// Lapsed marks an open finding whose acceptance ended since the baseline.
	Lapsed bool `json:"lapsed"`
	// FirstSeen is the start of the first audit that reported the finding.
	FirstSeen time.Time `json:"first_seen"`
	Decision  *Decision `json:"decision,omitempty"`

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

// Pattern is the same change wherever it occurs in one set. Its values have
// the instance's own account id and Region masked.
type Pattern struct {
	ID           string      `json:"id"`
	Kind         FindingKind `json:"kind"`
	Severity     Severity    `json:"severity"` // the highest among its findings
	StackSetID   string      `json:"stack_set_id"`
	StackSet     string      `json:"stack_set"`
	NestedPath   string      `json:"nested_path"`
	LogicalID    string      `json:"logical_id"`
	ResourceType string      `json:"resource_type"`
	Path         string      `json:"path"`
	Expected     string      `json:"expected"`
	Actual       string      `json:"actual"`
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
}

// EarlierFinding is a finding of the baseline that this audit does not report.
type EarlierFinding struct {
	ID             string      `json:"id"`
	Kind           FindingKind `json:"kind"`
	State          State       `json:"state"`
	Severity       Severity    `json:"severity"`
	StackSetID     string      `json:"stack_set_id"`
	StackSet       string      `json:"stack_set"`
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
	Redacted       bool        `json:"redacted"`
	Owner          string      `json:"owner"`
	PatternID      string      `json:"pattern_id"`
	FirstSeen      time.Time   `json:"first_seen"`
	Decision       *Decision   `json:"decision,omitempty"`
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
