package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/template"
)

const (
	awsAdmin = "arn:aws:iam::aws:policy/Admin"
	ownAdmin = "arn:aws:iam::111122223333:policy/Admin"
	document = `{"Statement":{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}}`
)

// declares is a resource that CloudFormation did not compare, with these properties in its template.
func declares(resourceType, id, properties string) *Resource {
	all, _ := template.Expected(strings.ReplaceAll(properties, "DOC", document))
	return &Resource{
		LogicalID: resourceType, Type: "AWS::IAM::" + resourceType, ID: id,
		NoEcho:   func() ([]string, bool) { return nil, false },
		Template: func(name string) (property.Value, bool) { return all.Get(name), true },
	}
}

func inlined(name, role string) *Resource {
	return declares("Policy", "opaque", `{"PolicyName":"`+name+`","Roles":["`+role+`"],"PolicyDocument":DOC}`)
}

// onRole examines the role app. It gives each change's sign and path, with ? for one that is uncertain, and each held
// value.
func onRole(t *testing.T, has policies, partial bool, resources ...*Resource) string {
	list := func(names []string) func(context.Context, *target, *string) (page, error) {
		return func(_ context.Context, t *target, _ *string) (page, error) {
			return page{names: map[bool][]string{true: names}[t.id == "app"]}, nil
		}
	}
	var names []string
	for name := range has.Inline {
		names = append(names, name)
	}
	check := iamEntity{
		noun: "Role", attached: list(has.Attached), inline: list(names),
		boundary: func(context.Context, *target) (string, error) { return has.Boundary, nil },
		document: func(_ context.Context, _ *target, name string) (*string, error) {
			return new(cmp.Or(has.Inline[name], document)), nil
		},
	}.check()
	read := check.read
	check.read = func(ctx context.Context, t *target) ([]item, error) {
		items, err := read(ctx, t)
		for n := range items {
			items[n].document = nil
		}
		return items, err
	}
	stack := &Stack{Resources: resources, Live: &observed.Live{}}
	for _, r := range resources {
		r.stack = stack
	}
	tree := &Tree{
		Place: Place{"aws", observed.Where{Account: "111122223333"}}, Stacks: []*Stack{stack}, Partial: partial,
		LookupFailure: func() *observed.Failure { return nil },
		SecretsGiven:  func(bool) ([]Secrets, *observed.Failure) { return nil, nil },
	}
	tree.examine(t.Context(), tree.parts(check)[0])
	var words []string
	for _, p := range stack.Live.Parts {
		for _, c := range p.Changes {
			sign := map[string]string{observed.Added: "+", observed.Removed: "-", observed.NotEqual: "~"}[c.Type]
			if !c.Reported {
				words = append(words, sign+c.Path+c.Name+map[bool]string{true: "?"}[c.Uncertain])
			}
		}
		for _, h := range p.Held {
			words = append(words, "held="+h.Value)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(words)), " ")
}

func inline(names ...string) map[string]string {
	documents := map[string]string{}
	for _, name := range names {
		documents[name] = map[bool]string{true: strings.Replace(document, "s3:GetObject", "*", 1)}[name == "rogue"]
	}
	return documents
}

func TestWhatARolesTreeExplains(t *testing.T) {
	type resources = []*Resource
	for name, c := range map[string]struct {
		role     string
		siblings resources
		partial  bool
		has      policies
		want     string
	}{
		"declared, in any case": {
			role: `{"ManagedPolicyArns":["` + awsAdmin + `"],"PermissionsBoundary":"` + ownAdmin + `",
				"Policies":[{"PolicyName":"Logs","PolicyDocument":DOC},{"PolicyName":7,"PolicyDocument":DOC}]}`,
			has: policies{ownAdmin, []string{strings.ToLower(awsAdmin)}, inline("LOGS", "7")},
		},
		"alike, or declared in another way": {
			role: `{"ManagedPolicyArns":["` + awsAdmin + `"],"Policies":[{"PolicyName":"logs","PolicyDocument":DOC}]}`,
			has:  policies{awsAdmin, []string{awsAdmin, ownAdmin, awsAdmin + "2"}, inline("logs2")},
			want: "+/ManagedPolicyArns/Admin +/ManagedPolicyArns/Admin2 +/PermissionsBoundary +/Policies/logs2 -/Policies/logs",
		},
		"another text": {
			role: `{"Policies":[{"PolicyName":"rogue","PolicyDocument":DOC}]}`, has: policies{Inline: inline("rogue")},
			want: "+/Policies/rogue/Statement/ -/Policies/rogue/Statement/",
		},
		"siblings": {
			siblings: resources{
				declares("RolePolicy", "a|APP", `{"PolicyName":"a","RoleName":"APP","PolicyDocument":DOC}`),
				declares("ManagedPolicy", ownAdmin, `{"Roles":["x","App"]}`), inlined("b", "app"),
			},
			has: policies{Attached: []string{ownAdmin}, Inline: inline("a", "b", "rogue")}, want: "+/Policies/rogue",
		},
		"siblings of other roles": {
			siblings: resources{inlined("a", "app2"), declares("ManagedPolicy", ownAdmin, `{}`), inlined("****", "other")},
			has:      policies{Attached: []string{ownAdmin}, Inline: inline("a")},
			want:     "+/ManagedPolicyArns/Admin +/Policies/a",
		},
		"an unknown name says nothing of a managed policy or a boundary": {
			siblings: resources{inlined("{{resolve:ssm:name}}", "app")},
			has:      policies{ownAdmin, []string{ownAdmin}, inline("a")},
			want:     `+/ManagedPolicyArns/Admin +/PermissionsBoundary held={"PolicyName":"a"}`,
		},
		"a hidden name that is known in part": {
			siblings: resources{inlined("****-logs", "app")}, has: policies{Inline: inline("x-logs", "rogue")},
			want: `+/Policies/rogue held={"PolicyName":"[REDACTED]"}`,
		},
		"an unknown name is no wildcard": {
			siblings: resources{inlined("{{resolve:ssm:name}}", "app")}, has: policies{Inline: inline("rogue")},
			want: "+/Policies/{{resolve:ssm:name}}/Statement/ -/Policies/{{resolve:ssm:name}}/Statement/",
		},
		"unknown roles": {
			siblings: resources{declares("ManagedPolicy", ownAdmin, `{"Roles":["****"]}`)},
			has:      policies{Attached: []string{ownAdmin, awsAdmin + "2"}},
			want:     "+/ManagedPolicyArns/Admin2 held=arn:aws:iam::${AWS::AccountId}:policy/admin",
		},
		"an unread stack": {
			partial: true, has: policies{ownAdmin, []string{ownAdmin + "2", awsAdmin}, inline("a")},
			want: "+/ManagedPolicyArns/Admin +/ManagedPolicyArns/Admin2? +/PermissionsBoundary +/Policies/a?",
		},
		"a dynamic reference that could be it": {
			role: `{"ManagedPolicyArns":["{{resolve:ssm:arn}}"]}`,
			has:  policies{Attached: []string{awsAdmin}, Inline: inline("a")},
			want: "+/Policies/a held=" + strings.ToLower(awsAdmin),
		},
		"a dynamic reference that does not matter": {
			role: `{"Description":"{{resolve:ssm:d}}"}`, has: policies{Attached: []string{ownAdmin}},
			want: "+/ManagedPolicyArns/Admin",
		},
		"a function left unresolved": {
			role: `{"ManagedPolicyArns":{"Fn::If":[]}}`, has: policies{Attached: []string{awsAdmin}},
			want: "held=" + strings.ToLower(awsAdmin),
		},
	} {
		role := declares("Role", "app", cmp.Or(c.role, "{}"))
		if got := onRole(t, c.has, c.partial, append(c.siblings, role)...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestOnlyWhatADifferenceShowsIsLeftToCloudFormation(t *testing.T) {
	managed, named := policies{Attached: []string{awsAdmin}}, policies{Inline: inline("a")}
	policy := func(name string) string { return `{"PolicyName":"` + name + `","PolicyDocument":` + document + `}` }
	for _, c := range []struct {
		has          policies
		path, actual string
		reported     bool
	}{
		{managed, "/ManagedPolicyArns/0", awsAdmin, true},
		{managed, "/ManagedPolicyArns/12", `"` + awsAdmin + `"`, true},
		{managed, "/ManagedPolicyArns", `["x","` + awsAdmin + `"]`, true},
		{managed, "/ManagedPolicyArns", `["` + awsAdmin + `2"]`, false},
		{managed, "/ManagedPolicyArns/0", awsAdmin + "2", false},
		{managed, "/PermissionsBoundary", awsAdmin, false},
		{policies{Boundary: awsAdmin}, "/PermissionsBoundary", awsAdmin, true},
		{named, "/Policies/1", policy("A"), true},
		{named, "/Policies", "[" + policy("b") + "," + policy("a") + "]", true},
		{named, "/Policies/1", policy("ab"), false},
		{named, "/Policies/1", strings.Replace(policy("a"), "GetObject", "PutObject", 1), false},
		{named, "/Policies/0/PolicyDocument/Statement/0/Sid", "a", false},
		{named, "/Description", "a", false},
	} {
		role := declares("Role", "app", "{}")
		role.Expected = "{}"
		role.Row = &observed.Row{
			Status: observed.Modified, Differences: []observed.Difference{{Path: c.path, Type: "ADD", Actual: c.actual}},
		}
		if got := onRole(t, c.has, false, role); got == "" != c.reported {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestPropertiesThatCannotBeReadDeclareNothing(t *testing.T) {
	for _, expected := range []string{"", "null", "[]", `{"Policies":`} {
		role := declares("Role", "app", "{}")
		role.Row, role.Expected = &observed.Row{}, expected
		role.Template = func(string) (property.Value, bool) { return property.Value{}, false }
		if onRole(t, policies{}, false, role); len(role.stack.Live.Parts) != 1 || role.stack.Live.Parts[0].Doubts == nil {
			t.Errorf("%q gave %+v", expected, role.stack.Live.Parts)
		}
	}
}

func TestDocumentHasOneSpelling(t *testing.T) {
	const want = `{"A":"a+b <%41>","N":"10000000000000000001"}`
	for _, document := range []string{
		`{ "N": 10000000000000000001, "A": "a+b <%41>" }`,
		`%7B%22N%22%3A10000000000000000001%2C%0A%22A%22%3A%22a+b%20%3C%2541%3E%22%7D`,
	} {
		if got := property.Parse(decoded(&document)).String(); got != want {
			t.Errorf("%s gave %s", document, got)
		}
	}
}
