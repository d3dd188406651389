package observed

import (
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/text/digest"
)

// RoleType is the resource type of an IAM role.
const RoleType = "AWS::IAM::Role"

// RoleCheck names the live check of roles.
const RoleCheck = "iam-role"

// The ways in which a role, a user or a group holds a policy, named after their properties.
const (
	ManagedPolicy       = "ManagedPolicyArns"
	InlinePolicy        = "Policies"
	PermissionsBoundary = "PermissionsBoundary"
)

// Live holds the results of the live checks on one stack's resources. It leaves out whatever the stack, or another
// stack under the same root, declares. A resource that is not mentioned was examined by each check that applies to
// it, and matches its declaration.
type Live struct {
	// Checks is the ChecksID of the plan under which it was read.
	Checks string `json:"checks"`
	// List is the journal's number for Parts, as in InSyncRows. It is set only if other stacks are
	// likely to have the same parts.
	List  int        `json:"list,omitempty"`
	Parts []LivePart `json:"parts,omitempty"`
	// Unexamined has the logical ids of the resources that no check could reach.
	Unexamined []string `json:"unexamined,omitempty"`
	// Gives has the Identity of each item that the stack puts on a resource of some other stack.
	Gives []string `json:"gives,omitempty"`
	// Since is when IAM was read, by AWS's clock. It is set only if the data came from a listing of the whole account,
	// which may be older than this read.
	Since time.Time `json:"since,omitzero"`
	// Superseded is true if the stack was deployed after its check, so that it may declare something else by now.
	Superseded bool `json:"superseded,omitempty"`
}

// LivePart is the result of one check on one resource. It is recorded only if it has a change, a
// held value, a failure or a doubt.
type LivePart struct {
	Check     string `json:"check"`
	LogicalID string `json:"logical_id"`
	Type      string `json:"type"`
	// Name is the physical id of what was read. It is left out if there can be no finding.
	Name    string         `json:"name,omitempty"`
	Changes []Change       `json:"changes,omitempty"`
	Held    []TrackedValue `json:"held,omitempty"`
	// Failure is the first call that failed. Doubts give the reasons why it is not known what the stack declares. If
	// either is set, Changes may be incomplete.
	Failure *Failure             `json:"failure,omitempty"`
	Doubts  []UnknownDeclaration `json:"doubts,omitempty"`
	// NoEchoName is true if Name is made from a NoEcho parameter, and so must be redacted.
	NoEchoName bool `json:"-"`
}

// UnknownDeclaration is a reason why a check could not work out what the stack declares. Detail explains it in a
// sentence, and Key goes into the id of the resulting gap.
type UnknownDeclaration struct {
	Key    string `json:"key"`
	Detail string `json:"detail"`
}

// The types of a difference, as CloudFormation names them.
const (
	Added    = "ADD"
	Removed  = "REMOVE"
	NotEqual = "NOT_EQUAL"
)

// Change is a difference between what a service returns and what the stack declares. If the item is in a list, its path
// ends in a slash, and Name may identify it within the list.
type Change struct {
	Difference
	Name string `json:"name,omitempty"`
	// Document is the text of the policy that Actual names, as compact JSON with sorted keys.
	Document string `json:"document,omitempty"`
	// ItemID is the service's own id of the item, which a command needs.
	ItemID string `json:"item_id,omitempty"`
	// Identity is set if another stack could explain the change. It is the check's name, a colon and a keyed digest.
	Identity string `json:"identity,omitempty"`
	// Reported is true if CloudFormation has already reported the change. Uncertain is true if a stack that could not be
	// read may declare it. In both cases the change has no values.
	Reported  bool   `json:"reported,omitempty"`
	Uncertain bool   `json:"uncertain,omitempty"`
	Trail     *Trail `json:"trail,omitempty"`
	// Secrets names the JSON members that are made from a secret, and so must be redacted. An
	// empty name means the whole value.
	Secrets []string `json:"-"`
	// NoEchoName is true if Name may be made from a NoEcho parameter, and so must be redacted.
	NoEchoName bool `json:"-"`
}

// TrackedValue is a live value that cannot be worked out from the template, such as the digest of a function's code.
// Each audit compares it with the value that was first seen instead.
type TrackedValue struct {
	SeenValue
	// Usual is true if the value is the one that AWS gives a new resource.
	Usual bool `json:"usual,omitempty"`
	// Touched is true if the resource was changed after the stack last deployed it.
	Touched bool     `json:"touched,omitempty"`
	Trail   *Trail   `json:"trail,omitempty"`
	Secrets []string `json:"-"` // as in Change
}

// ChecksID returns a short digest of the names of the plan's live checks.
func (p *Plan) ChecksID() string { return digest.ID("c", p.Live...)[2:10] }

// Plans reports whether the plan calls for a live check.
func (p *Plan) Plans(check string) bool { return p != nil && slices.Contains(p.Live, check) }

// liveChecksIncomplete reports whether any of the plan's live checks on a stack is missing, is out of date or failed,
// or a CloudTrail search for one failed.
func (s *Stack) liveChecksIncomplete(plan *Plan) bool {
	if len(plan.Live) == 0 {
		return false
	}
	return s.Live == nil || s.Live.Checks != plan.ChecksID() || s.Live.Superseded ||
		slices.ContainsFunc(s.Live.Parts, func(p LivePart) bool {
			return p.Failure != nil || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Trail.failed() }) ||
				slices.ContainsFunc(p.Held, func(h TrackedValue) bool { return h.Trail.failed() })
		})
}
