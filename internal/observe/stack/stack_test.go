package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

const (
	region = "us-east-1"
	admin  = "arn:aws:iam::aws:policy/AdministratorAccess"
)

var account = awssim.AccountID(0)

// withStack is an organization with one plain stack.
func withStack(resources ...awssim.Resource) (*awssim.Org, *awssim.Stack) {
	org := awssim.NewOrg(1)
	org.Regions, org.Quotas.Lifted = []string{region}, true
	st := org.AddStack(account, region, "app")
	st.Resources = resources
	return org, st
}

// play reads the organization's stack, and counts the calls by action.
func play(t *testing.T, org *awssim.Org, request Request) (read *observed.Read, calls map[string]int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		sim := awssim.New(org)
		request.Where, request.Partition = observed.Where{Account: account, Region: region}, "aws"
		request.StackID = sim.StackTruth()[0].StackID
		request.Neighbours = NewNeighbours(func() []string { return nil })
		read, calls = NewReader(sim.Config(account), request).Read(t.Context()), sim.Stats().Calls
	})
	return read, calls
}

// roles is a plan with only the check of roles.
var roles = &observed.Plan{Live: []string{observed.RoleCheck}}

// listed gives a line for each role that the read lists.
func listed(read *observed.Read) (lines []string) {
	for _, st := range append([]observed.Stack{read.Stack}, read.Nested...) {
		for _, role := range st.Live.Parts {
			line := strings.TrimPrefix(st.Path+"/"+role.LogicalID+":", "/")
			for _, c := range role.Changes {
				switch {
				case c.Reported:
					line += " " + c.Name + " (reported)"
				case c.Uncertain:
					line += " " + c.Name + "?"
				default:
					line += " " + c.Actual
				}
			}
			if role.Failure != nil {
				line += " failed " + role.Failure.Action
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantCalls(t *testing.T, calls, want map[string]int) {
	t.Helper()
	for action, n := range want {
		if calls[action] != n {
			t.Errorf("%d calls of %s, want %d", calls[action], action, n)
		}
	}
}

func tree() []awssim.Resource {
	return []awssim.Resource{
		awssim.Role("Bare"), awssim.Role("Declared", awssim.AWSManaged("ReadOnlyAccess")),
		awssim.IAMPolicy("Down", "${AWS::StackName}-${AWS::Region}", "Bare", "Child/Inner"),
		awssim.RolePolicy("Direct", "direct", "Bare"), awssim.ManagedPolicy("Shared", "shared", "Bare"),
		{LogicalID: "Child", Nested: []awssim.Resource{awssim.Role("Inner"), awssim.IAMPolicy("Up", "up", "Bare")}},
	}
}

func TestGrantsAreWhatTheTreeDoesNotExplain(t *testing.T) {
	org, st := withStack(tree()...)
	read, calls := play(t, org, Request{Plan: roles, CloudTrail: true})
	nothing := &observed.Live{Checks: roles.ChecksID()}
	equal(t, []*observed.Live{read.Live, read.Nested[0].Live}, []*observed.Live{nothing, nothing})
	wantCalls(t, calls, map[string]int{
		"iam:GetRole": 3, "iam:GetRolePolicy": 4, "cloudformation:GetTemplate": 2, "cloudtrail:LookupEvents": 0,
	})

	st.Grants = []awssim.Grant{
		awssim.Attached("Bare", admin), awssim.Bounded("Bare", admin), awssim.Attached("Declared", admin),
		awssim.Inlined("Child/Inner", "up", `{"Version": "2012-10-17", "Statement": []}`),
	}
	read, calls = play(t, org, Request{Plan: roles, Digest: true})
	equal(t, listed(read), []string{
		"Bare: " + admin + " " + admin, "Declared: AdministratorAccess (reported)", "Child/Inner: up",
	})
	equal(t, read.Nested[0].Live.Parts[0].Changes[0].Document, `{"Statement":[],"Version":"2012-10-17"}`)
	wantCalls(t, calls, map[string]int{"iam:GetRolePolicy": 5, "cloudformation:GetTemplate": 2})

	read, calls = play(t, org, Request{})
	equal(t, read.Live, nil)
	wantCalls(t, calls, map[string]int{"iam:GetRole": 0, "cloudformation:GetTemplate": 1}) // of the stack that drifted
}

func TestTheStackIsDescribedAgainOnlyIfSomethingDiffers(t *testing.T) {
	org, st := withStack(awssim.Role("Role"), awssim.IAMPolicy("Policy", "unattached"))
	_, calls := play(t, org, Request{Plan: roles})
	wantCalls(t, calls, map[string]int{"cloudformation:GetTemplate": 1, "cloudformation:DescribeStacks": 0})

	// An undeclared grant costs one more DescribeStacks call, because a deployment since the check could explain it.
	st.Grants = []awssim.Grant{awssim.Attached("Role", admin)}
	read, calls := play(t, org, Request{Plan: roles})
	equal(t, listed(read), []string{"Role: " + admin})
	wantCalls(t, calls, map[string]int{"cloudformation:GetTemplate": 1, "cloudformation:DescribeStacks": 1})
}

func TestPolicyThatATransformMakesIsExplained(t *testing.T) {
	org, st := withStack(awssim.Role("Role"), awssim.IAMPolicy("Made", "made", "Role"))
	st.Template = `{"Transform": "Macro", "Resources": {}}`
	st.ProcessedTemplate = `{"Resources": {"Made": {"Type": "AWS::IAM::Policy",
		"Properties": {"PolicyName": "made", "Roles": [{"Ref": "Role"}],
		"PolicyDocument": ` + awssim.Allow("s3:GetObject") + `}}}}`
	read, _ := play(t, org, Request{Plan: roles, Digest: true})
	equal(t, read.Live, &observed.Live{Checks: roles.ChecksID()})
	equal(t, read.TemplateDigest, fmt.Sprintf("%x", sha256.Sum256([]byte(st.Template))))
}

func TestWhatCannotBeReadIsNeverPassedOrInvented(t *testing.T) {
	deny := func(action string) func(*awssim.Org, *awssim.Stack) {
		return func(org *awssim.Org, _ *awssim.Stack) { org.Denials = []awssim.Denial{{Action: action}} }
	}
	const bare, noTemplate, noParameters = "Bare: " + admin, " failed cloudformation:GetTemplate",
		" failed cloudformation:DescribeStacks"
	for name, c := range map[string]struct {
		change func(*awssim.Org, *awssim.Stack)
		want   []string
		calls  map[string]int
	}{
		"no templates": {
			deny("cloudformation:GetTemplate"), []string{
				bare + " rogue? up?" + noTemplate, "Declared:" + noTemplate, "Child/Inner:" + noTemplate,
			},
			map[string]int{"cloudformation:GetTemplate": 2},
		},
		"no parameters": {
			deny("cloudformation:DescribeStacks"),
			[]string{bare + " ?" + noParameters, "Declared:" + noParameters, "Child/Inner:" + noParameters}, nil,
		},
		"no IAM": {
			deny("iam:GetRole"),
			[]string{bare + " rogue failed iam:GetRole", "Declared: failed iam:GetRole", "Child/Inner: failed iam:GetRole"}, nil,
		},
		"no documents": {
			deny("iam:GetRolePolicy"), []string{
				bare + " rogue failed iam:GetRolePolicy", "Child/Inner: failed iam:GetRolePolicy",
			}, nil,
		},
		"an unreadable role": {
			func(_ *awssim.Org, st *awssim.Stack) { st.Unreadable = map[string]string{"Bare": "denied"} },
			[]string{bare + " rogue"}, map[string]int{"iam:GetRole": 3},
		},
		"a role with no row": {
			func(_ *awssim.Org, st *awssim.Stack) { st.NoRow = []string{"Bare"} }, []string{bare + " rogue"}, nil,
		},
		"a sibling with no row": {func(_ *awssim.Org, st *awssim.Stack) {
			st.NoRow = []string{"Shared", "Direct"}
		}, []string{bare + " rogue"}, nil},
		"a deleted role": {
			func(_ *awssim.Org, st *awssim.Stack) { st.Drift = []awssim.Drift{awssim.Deleted("Declared")} },
			[]string{bare + " rogue"}, map[string]int{"iam:GetRole": 2},
		},
		"a nested check that fails": {
			func(_ *awssim.Org, st *awssim.Stack) {
				st.Failures = []awssim.Failure{{Nested: "Child", Reason: "denied"}}
			},
			[]string{bare + " rogue"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			org, st := withStack(tree()...)
			st.Grants = []awssim.Grant{awssim.Attached("Bare", admin), awssim.Inlined("Bare", "rogue", "")}
			c.change(org, st)
			read, calls := play(t, org, Request{Plan: roles})
			equal(t, listed(read), c.want)
			wantCalls(t, calls, c.calls)
		})
	}
}

func TestRowsFromBeforeTheCheckDeclareNothing(t *testing.T) {
	org, st := withStack(awssim.Role("Role", admin))
	st.Stale, st.Template = "IN_SYNC", `{"Resources": {"Role": {"Type": "AWS::IAM::Role"}}}`
	read, calls := play(t, org, Request{
		Plan: roles, Checked: observed.Window{Start: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)},
	})
	equal(t, listed(read), []string{"Role: " + admin})
	wantCalls(t, calls, map[string]int{"cloudformation:DetectStackDrift": 0})
}

func TestRefusedCheckEndsTheRead(t *testing.T) {
	org, _ := withStack(tree()...)
	org.Denials = []awssim.Denial{{Action: "cloudformation:DetectStackDrift"}}
	read, calls := play(t, org, Request{Plan: roles, Digest: true, CloudTrail: true, Definition: NewDefinition("", nil)})
	if !read.Failure.Denied() || !read.Check.Failure.Denied() || read.Live != nil || awssim.Total(calls) != 1 {
		t.Errorf("%+v after %v", read, calls)
	}
}

func TestEachGrantHasOnlyTheEventsThatCouldHaveMadeIt(t *testing.T) {
	role := awssim.Role("Role")
	role.PhysicalID = "app-role"
	org, st := withStack(role)
	st.Drift = []awssim.Drift{awssim.Modified("Role", "/Description", "a", "b")}
	st.Grants = []awssim.Grant{
		awssim.Attached("Role", admin), awssim.Bounded("Role", admin), awssim.Inlined("Role", "rogue", ""),
	}
	add := func(id, name string, request map[string]string) {
		org.Events = append(org.Events, awssim.Event{
			Account: account, Source: "iam.amazonaws.com", ID: id, Name: name, Request: request,
			Resources: []string{"app-role"}, Ago: time.Duration(1+len(org.Events)) * time.Minute,
		})
	}
	for i := range 60 { // more than a page of newer writes
		add(fmt.Sprint("other", i), "AttachRolePolicy", map[string]string{"policyArn": admin + "2"})
	}
	add("attach", "AttachRolePolicy", map[string]string{"policyArn": admin})
	add("detach", "DetachRolePolicy", map[string]string{"policyArn": admin})
	add("put", "PutRolePolicy", map[string]string{"policyName": "Rogue"})
	add("put other", "PutRolePolicy", map[string]string{"policyName": "rogue2"})
	add("put unnamed", "PutRolePolicy", nil)
	add("bound", "PutRolePermissionsBoundary", map[string]string{"permissionsBoundary": admin})
	add("create", "CreateRole", map[string]string{"permissionsBoundary": admin})
	add("create bare", "CreateRole", map[string]string{"roleName": "app-role"})
	read, calls := play(t, org, Request{Plan: roles, CloudTrail: true})
	got := map[string][]string{}
	for _, g := range read.Live.Parts[0].Changes {
		for _, e := range g.Trail.Events {
			got[strings.Trim(g.Path, "/")] = append(got[strings.Trim(g.Path, "/")], e.ID)
		}
	}
	equal(t, got, map[string][]string{
		observed.ManagedPolicy: {"attach"}, observed.InlinePolicy: {"put", "put unnamed"},
		observed.PermissionsBoundary: {"bound", "create"},
	})
	equal(t, read.Rows[0].Trail.Events[0].ID, "other0")
	wantCalls(t, calls, map[string]int{"cloudtrail:LookupEvents": 2})
}

func TestParameters(t *testing.T) {
	const body = `
Parameters:
  Size: {Type: String, Default: small}
  Env: {Type: String}
  Day: {Type: String, Default: 2026-01-01}
  Image: {Type: "AWS::SSM::Parameter::Value<String>", Default: /ami}
  Key: {Type: String, NoEcho: true}
Resources: {Role: {Type: "AWS::IAM::Role"}}`
	type values = map[string]string
	type want = observed.Parameters
	differ := func(name, expected, actual string) []observed.Difference {
		return []observed.Difference{{Path: "/" + name, Type: "NOT_EQUAL", Expected: expected, Actual: actual}}
	}
	dev, test := values{"Env": "dev"}, values{"Env": "test"}
	for name, c := range map[string]struct {
		has, overrides         values
		outdated, hadOverrides bool
		err                    error
		want                   want
		asked                  int
	}{
		"as deployed":     {},
		"not the set's":   {has: dev, want: want{Diverged: differ("Env", "prod", "dev")}, asked: 1},
		"not the default": {has: values{"Size": "large"}, want: want{Diverged: differ("Size", "small", "large")}, asked: 1},
		"overridden": {
			has: dev, overrides: values{"Env": "dev", "Key": "another"}, asked: 1,
			want: want{Overrides: []string{"Env"}, Overridden: differ("Parameters/Env", "prod", "dev")},
		},
		"not the override": {
			has: dev, overrides: test, asked: 1,
			want: want{
				Diverged: differ("Env", "test", "dev"), Overrides: []string{"Env"},
				Overridden: differ("Parameters/Env", "prod", "test"),
			},
		},
		"override put back": {
			overrides: test, hadOverrides: true, asked: 1,
			want: want{
				Diverged: differ("Env", "test", "prod"), Overrides: []string{"Env"},
				Overridden: differ("Parameters/Env", "prod", "test"),
			},
		},
		"override withdrawn": {hadOverrides: true, asked: 1},
		"hidden":             {has: values{"Key": "other"}},
		"asterisks":          {has: values{"Env": masked}, want: want{Diverged: differ("Env", "prod", masked)}, asked: 1},
		"a date":             {has: values{"Day": "Thu Jan 01"}, want: want{Unknown: []string{"Day"}}},
		"outdated":           {outdated: true},
		"overrides are not read": {
			has: dev, err: errors.New("no"), want: want{Failure: &observed.Failure{Message: "no"}}, asked: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			org, st := withStack(awssim.Role("Role"))
			st.Template, st.Parameters = body, c.has
			st.Declared = []awssim.Parameter{
				{Name: "Size", Default: "small"}, {Name: "Env", Default: "prod"}, {Name: "Day", Default: "2026-01-01"},
				// The stack shows the value of Key, so only the template marks it as NoEcho.
				{Name: "Image", Type: awssim.SSMString, Default: "/ami"}, {Name: "Key"},
			}
			asked := 0
			read, _ := play(t, org, Request{
				Definition: NewDefinition(body, values{"Env": "prod", "Key": "secret"}),
				Outdated:   c.outdated, HadOverrides: c.hadOverrides,
				Overrides: func(context.Context) (map[string]string, error) { asked++; return c.overrides, c.err },
			})
			// The values that differ from the set's are kept. It is not known how CloudFormation shows a default that is a date.
			own := values{"Day": "2026-01-01"}
			maps.Copy(own, c.has)
			for _, name := range slices.Sorted(maps.Keys(own)) {
				if name != "Key" && c.err == nil {
					c.want.Values = append(c.want.Values, observed.Difference{Path: "/" + name, Actual: own[name]})
				}
			}
			equal(t, read.Parameters, &c.want)
			equal(t, asked, c.asked)
		})
	}
}

func TestParametersAreNotFetchedIfAllAreHidden(t *testing.T) {
	const hidden = `{"Parameters": {"Key": {"Type": "String", "NoEcho": "true"}}, "Resources": {}}`
	org, st := withStack(awssim.Role("Role"))
	st.Template = hidden
	read, calls := play(t, org, Request{Definition: NewDefinition(hidden, nil)})
	equal(t, read.Parameters, &observed.Parameters{})
	equal(t, read.StackTemplate, "")
	wantCalls(t, calls, map[string]int{"cloudformation:DescribeStacks": 0})
}

func TestParametersAreComparedUnderAnotherTemplate(t *testing.T) {
	org, st := withStack(awssim.Role("Role"))
	st.Template = `{Parameters: {Env: {}, Extra: {}, Own: {NoEcho: true}}, Resources: {}}`
	st.Declared = []awssim.Parameter{
		{Name: "Env", Default: "dev"}, {Name: "Extra", Default: "on"}, {Name: "Own", NoEcho: true},
	}
	read, _ := play(t, org, Request{
		Definition: NewDefinition(`{Parameters: {Env: {Default: prod}, Gone: {Default: x}}, Resources: {}}`, nil),
		Overrides:  func(context.Context) (map[string]string, error) { return nil, nil },
	})
	equal(t, read.StackTemplate, template.TextDigest(st.Template))
	equal(t, read.Parameters, &observed.Parameters{Diverged: []observed.Difference{
		{Path: "/Env", Type: "NOT_EQUAL", Expected: "prod", Actual: "dev"}, {Path: "/Extra", Type: "ADD", Actual: "on"},
	}, Values: []observed.Difference{{Path: "/Env", Actual: "dev"}, {Path: "/Extra", Actual: "on"}}})
}

func TestListGivesEveryRootStack(t *testing.T) {
	org, st := withStack(tree()...)
	st.Tags = map[string]string{"team": "a"}
	for i := range 120 {
		org.AddStack(account, region, fmt.Sprint("more", i))
	}
	org.AddStack(account, region, "deleted").StackStatus = "DELETE_COMPLETE"
	synctest.Test(t, func(t *testing.T) {
		sim := awssim.New(org)
		roots, err := List(t.Context(), sim.Config(account))
		if err != nil || len(roots) != 121 {
			t.Fatalf("%d stacks, %v", len(roots), err)
		}
		equal(t, roots[0], observed.StackSummary{
			ID: sim.StackTruth()[0].StackID, Name: "app", Status: "CREATE_COMPLETE", DriftStatus: roots[0].DriftStatus,
			Tags: st.Tags,
		})
	})
}

func TestProbeNamesEachRefusedAction(t *testing.T) {
	for _, released := range []bool{false, true} {
		org, _ := withStack(tree()...)
		org.ReleasedRoles = released
		synctest.Test(t, func(t *testing.T) {
			sim := awssim.New(org)
			var got, want []string
			for _, failure := range Probe(t.Context(), sim.Config(account), live.Place{}, sim.StackTruth()[0].StackID,
				roles.Live) {
				got = append(got, failure.Action)
			}
			if released {
				want = []string{
					"cloudformation:DescribeStacks", "iam:GetRole", "iam:ListAttachedRolePolicies", "iam:ListRolePolicies",
					"iam:GetRolePolicy",
				}
			}
			equal(t, got, want)
			equal(t, sim.Stats().StackDetections, 0)
		})
	}
}
