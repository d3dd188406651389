package observed

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// The drift statuses that AWS gives a resource or a stack.
const (
	InSync   = "IN_SYNC"
	Drifted  = "DRIFTED"
	Modified = "MODIFIED"
	Deleted  = "DELETED"
)

// Read holds the resources of one instance, or of a plain stack.
type Read struct {
	Ref
	Where
	// Member is true if it was read in its own account, not through the admin's.
	Member bool `json:"member,omitempty"`
	// Outdated is true if the instance had missed a deployment when it was read in its own account.
	Outdated bool `json:"outdated,omitempty"`
	// Began is the local time at which the read began. It is set only if the audit checked the stack itself.
	Began time.Time `json:"began,omitzero"`
	// The template, the parameters and the live items were read between ReadFrom and ReadBy, by AWS's clock. That can be
	// hours after the stack's check. Both are zero for a read through the admin account, which has none of those.
	ReadFrom time.Time `json:"read_from,omitzero"`
	ReadBy   time.Time `json:"read_by,omitzero"`
	Stack
	Nested []Stack `json:"nested,omitempty"`
	// Template compares the stack's template with the set's.
	Template *TemplateDiff `json:"template,omitempty"`
	// StackTemplate is a digest of the instance's template. It is empty if the text is the same as the set's.
	StackTemplate string      `json:"stack_template,omitempty"`
	Parameters    *Parameters `json:"parameters,omitempty"`
	// TemplateDigest is the SHA-256 of a plain stack's template, if that could be fetched.
	TemplateDigest string `json:"template_digest,omitempty"`
	// LookupFailure is a failed call for a template or a stack's description, unless another field already records it. The
	// audit makes such calls to find the policies that a stack declares, and the values that come from NoEcho parameters.
	LookupFailure *Failure `json:"lookup_failure,omitempty"`
	// LaterOperations is the first such record after the read.
	LaterOperations *LaterOperations `json:"-"`
	// MemberFailure is why an earlier read in the instance's own account failed. It is set only on a read through the
	// admin account that replaced the failed one.
	MemberFailure *Failure `json:"-"`
}

// Stacks returns the root stack and then the nested ones, each with the window that its rows must come from. checked is
// when something else, such as the set's detection, checked the root stack, and may be zero. If the audit completed its
// own check of the root stack, that check's window is used instead.
func (r *Read) Stacks(checked Window) []Results {
	all := []Results{{&r.Stack, checked}}
	if r.Check.Complete() || r.Check != nil && checked == (Window{}) {
		all[0].Window = Window{Start: r.Check.StartedAt}
	}
	checked = cmp.Or(checked, all[0].Window)
	for n := range r.Nested {
		child := Results{Stack: &r.Nested[n]}
		if child.Check != nil && checked.Fresh(child.Check.StartedAt) {
			child.Window.Start = child.Check.StartedAt
		}
		all = append(all, child)
	}
	return all
}

// Condense condenses the rows of each stack.
func (r *Read) Condense(checked Window) {
	for _, results := range r.Stacks(checked) {
		results.Condense()
	}
}

// Whole reports whether reading again could add nothing: every call that the plan requires succeeded, and each
// nested stack was checked completely.
func (r *Read) Whole(checked Window, plan *Plan) bool {
	if r == nil || r.Failure != nil || r.InventoryFailure != nil || r.LookupFailure != nil ||
		r.Set != "" && len(plan.Checks) > 0 && !r.hasDefinition() {
		return false
	}
	return !slices.ContainsFunc(r.Stacks(checked), func(stack Results) bool {
		return stack.Path != "" && stack.CheckFault() != nil || stack.liveChecksIncomplete(plan) ||
			slices.ContainsFunc(stack.Rows, func(row Row) bool { return row.Trail.failed() })
	})
}

// hasDefinition reports whether an instance's template and parameters were both fetched.
func (r *Read) hasDefinition() bool {
	return r.Template != nil && r.Template.Failure == nil && r.Parameters != nil && r.Parameters.Failure == nil
}

// Answered reports whether the stack's own check came to an end, and its rows were read.
func (r *Read) Answered() bool {
	return r != nil && r.Failure == nil && r.Check != nil && r.Check.Failure == nil && !r.Check.StartedAt.IsZero()
}

// Differs reports whether the stack's template or parameters are not its set's.
func (r *Read) Differs() bool {
	return r.Template.Differs() || r.Parameters != nil && len(r.Parameters.Diverged) > 0
}

// UsableAsSample reports whether the read can serve as a sample for other instances. It cannot if it failed, or if the
// stack's template differs from the set's.
func (r *Read) UsableAsSample() bool { return r != nil && r.Failure == nil && !r.Template.Differs() }

// Row is what a detection found for one resource.
type Row struct {
	LogicalID   string       `json:"logical_id"`
	Type        string       `json:"type"`
	Status      string       `json:"status"`
	CheckedAt   time.Time    `json:"checked_at,omitzero"`
	PhysicalID  string       `json:"physical_id,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Trail       *Trail       `json:"trail,omitempty"`
	Origin      Origin       `json:"-"`
}

// Origin records where a row's values came from, which redaction needs. It is cleared before the row is recorded.
type Origin struct {
	// NoEcho lists the paths that are filled from NoEcho parameters, without list indexes. The empty
	// path means the whole resource.
	NoEcho []string
	// NoEchoName is true if the resource's name is made from such a parameter.
	NoEchoName bool
	// PairNames maps the path of a changed value in a name-value pair to the names that the pair may have. For example,
	// /Tags/0/Value maps to the tag's key.
	PairNames map[string][]string
}

// Drifted reports whether the resource was changed or deleted.
func (r Row) Drifted() bool { return r.Status == Modified || r.Status == Deleted }

// Compared reports whether CloudFormation compared the resource, whatever the result.
func (r Row) Compared() bool { return r.Status == InSync || r.Drifted() }

// IsComparison is like Compared, but false for an in-sync row of a nested stack, because that row does not cover the
// resources inside the nested stack.
func (r Row) IsComparison() bool { return r.Drifted() || r.Compared() && r.Type != NestedStackType }

// Unknown reports whether the resource could not be read. Any status that this program does
// not recognize counts as unknown.
func (r Row) Unknown() bool {
	return !r.Compared() && r.Status != "NOT_CHECKED" && r.Status != "UNSUPPORTED"
}

// Difference is one property's values, redacted.
type Difference struct {
	Path     string `json:"path"`
	Type     string `json:"type"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	Redacted bool   `json:"redacted,omitempty"`
	// Fingerprint identifies the values as they were before redaction. It is a key's id, a dot and an HMAC.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// TemplateDiff names what differs in a stack's template from the set's.
type TemplateDiff struct {
	Added    []string `json:"added,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	Changed  []string `json:"changed,omitempty"`
	Sections []string `json:"sections,omitempty"`
	// Error is why the stack's template could not be parsed, and Failure is why it could not be fetched.
	Error   string   `json:"error,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Differs reports whether the comparison found a difference.
func (t *TemplateDiff) Differs() bool {
	return t != nil && len(t.Added)+len(t.Removed)+len(t.Changed)+len(t.Sections) > 0
}

// Same reports whether the two templates were compared, and are the same.
func (t *TemplateDiff) Same() bool {
	return t != nil && t.Failure == nil && t.Error == "" && !t.Differs()
}

// ResourceFailure is a resource that a check could not read.
type ResourceFailure struct {
	Resource      string
	FailureReason string
}

// ResourceFailures returns the resources that a reason lists, where AWS gave it as JSON.
func ResourceFailures(reason string) []ResourceFailure {
	start := strings.IndexByte(reason, '{')
	if start < 0 {
		return nil
	}
	var parsed struct{ Failures []ResourceFailure }
	if json.NewDecoder(strings.NewReader(reason[start:])).Decode(&parsed) != nil {
		return nil
	}
	return parsed.Failures
}
