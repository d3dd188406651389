package grants

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Tree is what a root stack and those nested in it attach to roles.
type Tree struct {
	Account     string
	Attachments []Attachment
	// Partial is true if the resources of a nested stack are not known.
	Partial bool
}

// Subtract returns what a role holds beyond what it declares and the tree attaches.
func (t Tree) Subtract(role Role, held []observed.Grant) observed.RoleGrants {
	left := observed.RoleGrants{LogicalID: role.row.LogicalID, Name: role.row.PhysicalID}
	unseen := 0 // a stack that was not read may have a policy for each
	for _, grant := range held {
		declared := role.declared[grant.Property]
		if oneIs(declared, grant.Policy) || slices.ContainsFunc(t.Attachments, func(a Attachment) bool { return a.explains(left.Name, grant) }) {
			continue
		}
		grant.MayBeOwn = slices.ContainsFunc(t.Attachments, func(a Attachment) bool { return a.MayExplain(left.Name, grant) })
		if t.mayBeUnseen(grant) {
			grant.MayBeOwn = true
			unseen++
		}
		if !grant.MayBeOwn && oneMayBe(declared, grant.Policy) {
			left.Unknown = "CloudFormation does not show the whole value of its " + grant.Property
			continue
		}
		grant.Reported = slices.ContainsFunc(role.row.Differences, func(d observed.Difference) bool { return reports(d, grant) }) ||
			slices.ContainsFunc(t.Attachments, func(a Attachment) bool { return a.reports(left.Name, grant) })
		left.Grants = append(left.Grants, grant)
	}
	slices.SortFunc(left.Grants, func(a, b observed.Grant) int {
		return cmp.Or(cmp.Compare(a.Property, b.Property), cmp.Compare(a.Policy, b.Policy))
	})
	left.Grants, left.Unnamed = slices.Compact(left.Grants), unseen
	for _, a := range t.Attachments {
		if a.MayExplain(left.Name, left.Grants...) {
			left.Unnamed++
		}
	}
	return left
}

func oneIs(names []template.Name, text string) bool {
	return slices.ContainsFunc(names, func(n template.Name) bool { return n.Is(text) })
}

func oneMayBe(names []template.Name, text string) bool {
	return slices.ContainsFunc(names, func(n template.Name) bool { return n.MayBe(text) })
}

func (a Attachment) explains(role string, grant observed.Grant) bool {
	return a.Property == grant.Property && a.Policy.Is(grant.Policy) && oneIs(a.Roles, role)
}

// MayExplain reports whether the attachment could turn out to be one of the role's grants.
func (a Attachment) MayExplain(role string, grants ...observed.Grant) bool {
	return slices.ContainsFunc(grants, func(g observed.Grant) bool { return a.Property == g.Property && a.Policy.MayBe(g.Policy) }) &&
		oneMayBe(a.Roles, role)
}

// mayBeUnseen reports whether a stack that was not read could have made the grant. Such a
// stack sets no boundary on this role, and attaches only the managed policies that it creates.
func (t Tree) mayBeUnseen(grant observed.Grant) bool {
	if !t.Partial || grant.Property != observed.ManagedPolicy {
		return t.Partial && grant.Property == observed.InlinePolicy
	}
	return strings.Contains(grant.Policy, ":iam::"+t.Account+":policy/") &&
		!slices.ContainsFunc(t.Attachments, func(a Attachment) bool { return a.Policy.Is(grant.Policy) })
}

// policyPath matches a property, an item of it, or an item's name. Anything deeper is inside a document.
var policyPath = regexp.MustCompile(`^/(\w+)(/\d+(/PolicyName)?)?$`)

// reports tells whether a difference shows the grant on the role. Its index says nothing, since a new item shifts the rest.
func reports(d observed.Difference, grant observed.Grant) bool {
	path := policyPath.FindStringSubmatch(d.Path)
	if path == nil || path[1] != grant.Property || d.Type == "REMOVE" {
		return false
	}
	actual, read := json.RawMessage(d.Actual), name
	if grant.Property == observed.InlinePolicy && path[3] == "" {
		read = policyName
	}
	return strings.EqualFold(d.Actual, grant.Policy) || read(actual).Is(grant.Policy) || oneIs(each(actual, read), grant.Policy)
}

// reports tells whether the policy's own differences show it on the role.
func (a Attachment) reports(role string, grant observed.Grant) bool {
	return a.Property == grant.Property && a.Policy.Is(grant.Policy) &&
		slices.ContainsFunc(a.Differences, func(d observed.Difference) bool { return reports(d, observed.Grant{Property: "Roles", Policy: role}) })
}
