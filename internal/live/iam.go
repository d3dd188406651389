package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/text/canonical"
)

// iamEntity describes how to read a role, a user or a group. Their three checks differ only in their calls.
type iamEntity struct {
	noun     string                                         // Role, User or Group
	boundary func(context.Context, *target) (string, error) // nil for a group
	attached pager
	inline   pager
	document func(_ context.Context, _ *target, policy string) (*string, error)
}

// pager fetches the page of one of IAM's lists that begins at a marker.
type pager func(_ context.Context, _ *target, marker *string) (page, error)

// page is a part of one of IAM's lists.
type page struct {
	names     []string
	truncated bool
	marker    *string
}

// policies holds all the policies of one IAM entity. Inline has the documents by name. A document is
// empty if it could not be fetched.
type policies struct {
	Boundary string            `json:",omitempty"`
	Attached []string          `json:",omitempty"`
	Inline   map[string]string `json:",omitempty"`
}

func (h iamEntity) check() *Check {
	n, lower := h.noun, strings.ToLower(h.noun)
	c := &Check{
		Name: "iam-" + lower, Types: []string{"AWS::IAM::" + n},
		Finds: "Attached and inline policies, and their text", Unset: "None",
		Actions: []string{
			"iam:Get" + n + "Policy", "iam:ListAttached" + n + "Policies", "iam:List" + n + "Policies",
			"iam:GetAccountAuthorizationDetails", "iam:GetPolicy", "iam:GetPolicyVersion",
		},
		events: []string{
			"Attach" + n + "Policy", "Detach" + n + "Policy", "Put" + n + "Policy", "Delete" + n + "Policy",
			"Put" + n + "PermissionsBoundary", "Delete" + n + "PermissionsBoundary",
		},
		read: h.read, declared: ownPolicies, advise: h.advise,
		key: func(id string) string { return strings.ToLower(lastPart(id)) },
		siblings: []sibling{
			{Type: "AWS::IAM::Policy", targets: targetsIn(n + "s"), declared: siblingPolicy},
			{Type: "AWS::IAM::" + n + "Policy", targets: targetsIn(n + "Name"), declared: siblingPolicy},
			{Type: managedPolicyType, targets: targetsIn(n + "s"), declared: func(_ *target, r *Resource) []item {
				return attachedPolicies(r.physicalID())
			}},
		},
	}
	if h.boundary != nil {
		c.Finds, c.Actions = "Attached and inline policies, their text, and the boundary", append(c.Actions, "iam:Get"+n)
	}
	return c
}

func ownPolicies(t *target, r *Resource) []item {
	return slices.Concat(
		attachedPolicies(r.get(observed.ManagedPolicy)), inlinePolicies(t, r.get(observed.InlinePolicy)),
		boundary(r.get(observed.PermissionsBoundary)))
}

func siblingPolicy(t *target, r *Resource) []item {
	return inlinePolicies(t, r.pick("PolicyName", "PolicyDocument"))
}

func attachedPolicies(arns property.Value) []item {
	return each(observed.ManagedPolicy, arns, func(arn property.Value) item {
		i := item{shown: arn, value: arn.NotEmpty().Lower()}
		if arn.Known() {
			i.name = arn.Respell(lastPart)
		}
		return i
	})
}

func boundary(arn property.Value) []item {
	items := setting(observed.PermissionsBoundary, arn.NotEmpty().Lower())
	for n := range items {
		items[n].shown, items[n].notFromSibling = arn, true
	}
	return items
}

func inlinePolicies(t *target, policies property.Value) []item {
	return each(observed.InlinePolicy, policies, func(policy property.Value) item {
		name := policy.Get("PolicyName")
		i := item{name: name, shown: name, statements: statements(t, "Statement", policy.Get("PolicyDocument"))}
		all := paging.Convert(i.statements, func(s item) property.Value { return s.value })
		i.value = property.Object(property.Members{"PolicyName": name.Lower(), "Statement": property.List(all...)})
		return i
	})
}

func (h iamEntity) read(ctx context.Context, t *target) ([]item, error) {
	current, found := t.accounts.policiesOf(ctx, t, h.noun)
	var err error
	if !found {
		current, err = h.fetch(ctx, t)
	}
	items := boundary(property.Text(current.Boundary))
	for n := range items {
		items[n].addedBy = []string{"Put" + h.noun + "PermissionsBoundary", "Create" + h.noun}
	}
	for _, arn := range current.Attached {
		i := attachedPolicies(property.Text(arn))[0]
		i.addedBy = []string{"Attach" + h.noun + "Policy"}
		// A sibling can attach only a policy that it creates.
		i.notFromSibling = !strings.Contains(arn, ":iam::"+t.Account+":policy/")
		if !i.notFromSibling { // so that an acceptance covers the text
			i.document = func(ctx context.Context) (string, error) { return managedDocument(ctx, t, arn) }
		}
		items = append(items, i)
	}
	for _, name := range slices.Sorted(maps.Keys(current.Inline)) {
		document := current.Inline[name]
		policy := property.Members{"PolicyName": property.Text(name), "PolicyDocument": property.Parse(document)}
		i := inlinePolicies(t, property.Object(policy))[0]
		i.addedBy = []string{"Put" + h.noun + "Policy"}
		i.document = func(context.Context) (string, error) { return canonical.JSON(document), nil }
		items = append(items, i)
	}
	return items, err
}

// fetch goes on after a call has failed, since what the others show is still true.
func (h iamEntity) fetch(ctx context.Context, t *target) (current policies, _ error) {
	var boundaryErr, attachedErr, documentErr error
	if h.boundary != nil {
		current.Boundary, boundaryErr = h.boundary(ctx, t)
	}
	current.Attached, attachedErr = listAll(ctx, t, "iam:ListAttached"+h.noun+"Policies", h.attached)
	names, inlineErr := listAll(ctx, t, "iam:List"+h.noun+"Policies", h.inline)
	if t.probing {
		names = []string{"driftaudit-dry-run"}
	}
	current.Inline = map[string]string{}
	for _, name := range names {
		document, err := h.document(ctx, t, name)
		if awserr.Code(err) != "NoSuchEntity" { // else it was deleted since it was listed
			current.Inline[name], documentErr = decoded(document), cmp.Or(documentErr, err)
		}
	}
	return current, errors.Join(boundaryErr, attachedErr, inlineErr, documentErr)
}

func listAll(ctx context.Context, t *target, action string, fetch pager) ([]string, error) {
	names, err := paging.All(func(marker *string) ([]string, *string, error) {
		p, err := fetch(ctx, t, marker)
		switch {
		case err != nil || !p.truncated:
			return p.names, nil, err
		case aws.ToString(p.marker) == "":
			return nil, nil, errors.New("the list is cut short, with no marker for the rest")
		}
		return p.names, p.marker, nil
	})
	if failure := awserr.Failure(err); failure != nil && failure.Action == "" {
		err = &observed.Failure{Action: action, Message: failure.Message}
	}
	return names, err
}

// decoded undoes IAM's URL encoding of a document.
func decoded(document *string) string {
	text := aws.ToString(document)
	if plain, err := url.PathUnescape(text); err == nil && !json.Valid([]byte(text)) {
		return plain
	}
	return text
}
