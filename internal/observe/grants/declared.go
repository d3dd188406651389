package grants

import (
	"encoding/json"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Role is a role as its stack declares it.
type Role struct {
	row      observed.Row
	declared map[string][]template.Name // by property
}

// NewRole takes a role's row and its ExpectedProperties. It is not ok if those cannot be read.
func NewRole(row observed.Row, expected string) (role Role, ok bool) {
	p, ok := parseProperties(expected)
	if !ok {
		return Role{}, false
	}
	role = Role{row, map[string][]template.Name{
		observed.ManagedPolicy: each(p.ManagedPolicyArns, name),
		observed.InlinePolicy:  each(p.Policies, policyName),
	}}
	if !absent(p.PermissionsBoundary) {
		role.declared[observed.PermissionsBoundary] = []template.Name{name(p.PermissionsBoundary)}
	}
	return role, true
}

// Attachment is a policy that a resource other than the role puts on roles.
type Attachment struct {
	Property string
	Policy   template.Name
	Roles    []template.Name
	// Open is true while only the template could tell more.
	Open bool
	// Differences are those of a managed policy, which CloudFormation compares with the roles that have it.
	Differences []observed.Difference
}

// NewAttachment tells what a resource attaches, going by its physical id and
// its ExpectedProperties, which may be empty. It is not ok for a type that attaches nothing.
func NewAttachment(resource observed.Row, expected string) (a Attachment, ok bool) {
	a = Attachment{Property: observed.InlinePolicy, Roles: []template.Name{{}}, Open: true}
	switch resource.Type {
	case "AWS::IAM::Policy":
	case rolePolicyType:
		if policy, role, ok := strings.Cut(resource.PhysicalID, "|"); ok {
			a.Policy, a.Roles, a.Open = template.Literal(policy), []template.Name{template.Literal(role)}, false
		}
	case "AWS::IAM::ManagedPolicy":
		a.Property, a.Policy = observed.ManagedPolicy, template.Literal(resource.PhysicalID)
		if p, ok := parseProperties(expected); ok {
			a.Roles, a.Open = each(p.Roles, name), false
		}
	default:
		return Attachment{}, false
	}
	return a, true
}

const rolePolicyType = "AWS::IAM::RolePolicy"

// Resolve completes an open attachment from the template that has its resource.
func (a *Attachment) Resolve(resource observed.Row, t *template.Template, lookup template.Lookup) {
	if a.Property == observed.InlinePolicy {
		a.Policy = t.Name(resource.LogicalID, "PolicyName", lookup)
	}
	if resource.Type == rolePolicyType {
		a.Roles = []template.Name{t.Name(resource.LogicalID, "RoleName", lookup)}
	} else {
		a.Roles = t.Names(resource.LogicalID, "Roles", lookup)
	}
}

// properties are raw, since CloudFormation leaves an object where it could not resolve a value.
type properties struct {
	ManagedPolicyArns, Policies, PermissionsBoundary, Roles json.RawMessage
}

func parseProperties(text string) (properties, bool) {
	var p *properties
	if json.Unmarshal([]byte(text), &p) != nil || p == nil {
		return properties{}, false
	}
	return *p, true
}

func absent(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

// each reads the items of a list. What is no list could hold anything.
func each(raw json.RawMessage, read func(json.RawMessage) template.Name) []template.Name {
	var items []json.RawMessage
	if !absent(raw) && json.Unmarshal(raw, &items) != nil {
		return []template.Name{{}}
	}
	var names []template.Name
	for _, item := range items {
		if !absent(item) {
			names = append(names, read(item))
		}
	}
	return names
}

func name(raw json.RawMessage) template.Name {
	var text string
	var number json.Number
	switch {
	case json.Unmarshal(raw, &text) == nil:
		return template.Literal(text)
	case json.Unmarshal(raw, &number) == nil:
		return template.Literal(number.String())
	}
	return template.Name{}
}

func policyName(raw json.RawMessage) template.Name {
	var policy struct{ PolicyName json.RawMessage }
	if json.Unmarshal(raw, &policy) != nil {
		return template.Name{}
	}
	return name(policy.PolicyName)
}
