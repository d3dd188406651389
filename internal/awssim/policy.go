package awssim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	roleType          = "AWS::IAM::Role"
	policyType        = "AWS::IAM::Policy"
	rolePolicyType    = "AWS::IAM::RolePolicy"
	managedPolicyType = "AWS::IAM::ManagedPolicy"

	maxRoleName = 64
)

// The properties through which a role holds a policy.
const (
	ManagedPolicyArns   = "ManagedPolicyArns"
	Policies            = "Policies"
	PermissionsBoundary = "PermissionsBoundary"
)

// Policy is a named policy document.
type Policy struct {
	Name     string
	Document string // JSON; default: Allow("s3:GetObject")
}

// Allow is a policy document that allows one action on everything.
func Allow(action string) string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":` + jsonText(action) + `,"Resource":"*"}]}`
}

// AWSManaged is the ARN of one of AWS's own policies, in the stack's partition.
func AWSManaged(name string) string { return "arn:${AWS::Partition}:iam::aws:policy/" + name }

// Role is an AWS::IAM::Role that declares these managed policies. With none, its
// template leaves the property unset.
func Role(logicalID string, managed ...string) Resource {
	return Resource{LogicalID: logicalID, Type: roleType, Managed: managed}
}

// IAMPolicy is an AWS::IAM::Policy, which puts an inline policy on the roles at these paths.
func IAMPolicy(logicalID, name string, roles ...string) Resource {
	return Resource{LogicalID: logicalID, Type: policyType, Policy: Policy{Name: name}, Roles: roles}
}

// RolePolicy is an AWS::IAM::RolePolicy, which puts an inline policy on the role at a path.
func RolePolicy(logicalID, name, role string) Resource {
	return Resource{LogicalID: logicalID, Type: rolePolicyType, Policy: Policy{Name: name}, Roles: []string{role}}
}

// ManagedPolicy is an AWS::IAM::ManagedPolicy, attached to the roles at these paths.
// Without a name, CloudFormation chooses one.
func ManagedPolicy(logicalID, name string, roles ...string) Resource {
	return Resource{LogicalID: logicalID, Type: managedPolicyType, Policy: Policy{Name: name}, Roles: roles}
}

var defaultDocument = Allow("s3:GetObject")

func (p Policy) document() json.RawMessage {
	return json.RawMessage(cmp.Or(p.Document, defaultDocument))
}

// roleProperties are those of a role's properties that grant. A zero one is unset.
type roleProperties struct {
	ManagedPolicyArns   []string       `json:",omitzero"`
	Policies            []inlinePolicy `json:",omitzero"`
	PermissionsBoundary string         `json:",omitzero"`
}

type inlinePolicy struct {
	PolicyDocument json.RawMessage
	PolicyName     string
}

// roleFields are the properties that Managed, Inline and Boundary set.
func (r *Resource) roleFields() roleProperties {
	p := roleProperties{ManagedPolicyArns: r.Managed, PermissionsBoundary: r.Boundary}
	if r.Inline != nil {
		p.Policies = make([]inlinePolicy, len(r.Inline))
	}
	for i, policy := range r.Inline {
		p.Policies[i] = inlinePolicy{policy.document(), policy.Name}
	}
	return p
}

// declared is what a role's template sets, through its fields or its Properties.
func (r *Resource) declared() roleProperties {
	if strings.Contains(r.Properties, "Polic") || strings.Contains(r.Properties, PermissionsBoundary) {
		var p roleProperties
		_ = json.Unmarshal([]byte(withFields(r.Properties, r.roleFields())), &p) // a value of another shape grants nothing
		return p
	}
	return r.roleFields()
}

// withFields adds the fields of an object to a JSON object's text, which may be empty.
func withFields[T roleProperties | object](properties string, fields T) string {
	added := jsonText(fields)
	if added == "{}" || added == "null" {
		return properties
	}
	head := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(properties), "}"))
	if head == "" || head == "{" {
		return added
	}
	return head + "," + added[1:]
}

// policyFields are a policy resource's properties, given its name and its roles.
func policyFields[T string | json.RawMessage](r *Resource, name T, roles []T) object {
	if r.Policy == (Policy{}) && len(roles) == 0 {
		return nil
	}
	fields := object{"PolicyDocument": r.Policy.document()}
	switch {
	case r.Type != managedPolicyType:
		fields["PolicyName"] = name
	case r.Policy.Name != "":
		fields["ManagedPolicyName"] = name
	}
	switch {
	case len(roles) == 0:
	case r.Type == rolePolicyType:
		fields["RoleName"] = roles[0]
	default:
		fields["Roles"] = roles
	}
	return fields
}

// properties are a resource's as CloudFormation expects them, before expand.
func (st *stack) properties(r *Resource) string {
	switch r.Type {
	case roleType:
		return withFields(r.Properties, r.roleFields())
	case policyType, rolePolicyType, managedPolicyType:
		return withFields(r.Properties, policyFields(r, r.Policy.Name, st.targetRoles(r)))
	}
	return r.Properties
}

// targetRoles names the roles that a policy resource attaches to.
func (st *stack) targetRoles(r *Resource) []string {
	var names []string
	for _, role := range r.Roles {
		names = append(names, st.in.roleName(role))
	}
	for _, name := range r.OtherRoles {
		names = append(names, st.expand(name))
	}
	return names
}

// roleName is the physical id of the role at a path, or empty if the template has lost it.
func (in *instance) roleName(role string) string {
	st, r := in.stackAt(parentPath(role)), in.resource(role)
	if st == nil || r == nil {
		return ""
	}
	name, _ := st.names()
	return st.physicalID(name, r)
}

// iamID is the physical id that CloudFormation gives one of IAM's resources.
func (st *stack) iamID(stackName string, r *Resource) (string, bool) {
	in := st.in
	generated := func() string {
		// The UUID in the name of a set's stack makes it unique in the account already.
		if name := stackName + "-" + r.LogicalID; len(name) <= maxRoleName && (in.StackName == "" || in.retained) {
			return name
		}
		return stackName[:min(25, len(stackName))] + "-" + r.LogicalID[:min(25, len(r.LogicalID))] + "-" +
			strings.ToUpper(digest(stackName, in.Account, in.Region, r.LogicalID)[:12])
	}
	switch r.Type {
	case roleType:
		return generated(), true
	case policyType:
		return stackName[:min(5, len(stackName))] + "-" + r.LogicalID[:min(4, len(r.LogicalID))] + "-" +
			strings.ToUpper(digest(stackName, r.LogicalID)[:12]), true
	case managedPolicyType:
		return in.set.sim.org.arn("iam", "", in.Account, "policy/"+cmp.Or(st.expand(r.Policy.Name), generated())), true
	case rolePolicyType:
		if roles := st.targetRoles(r); len(roles) > 0 {
			return st.expand(r.Policy.Name) + "|" + roles[0], true
		}
	}
	return "", false
}

// attachment is what a policy resource puts on its roles.
func (st *stack) attachment(r *Resource) Grant {
	if r.Type == managedPolicyType {
		name, _ := st.names()
		return Grant{Property: ManagedPolicyArns, Policy: st.physicalID(name, r)}
	}
	return st.expandGrant(Grant{Property: Policies, Policy: r.Policy.Name, Document: r.Policy.Document})
}

// anyResource reports whether a template, or one nested in it, has a resource that passes the test.
func anyResource(resources []Resource, test func(*Resource) bool) bool {
	return slices.ContainsFunc(resources, func(r Resource) bool { return test(&r) || anyResource(r.Nested, test) })
}
