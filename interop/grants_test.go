//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// motoIAM sends IAM's calls to moto, and the rest to the simulator, since moto has no drift detection.
type motoIAM struct {
	moto *url.URL
	sim  *awssim.Sim
}

func (m motoIAM) Do(r *http.Request) (*http.Response, error) {
	if !strings.Contains(r.Header.Get("Authorization"), "/iam/aws4_request") {
		return m.sim.RoundTrip(r)
	}
	r.URL.Host, r.Host = m.moto.Host, m.moto.Host
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

func TestGrantsInMoto(t *testing.T) {
	t.Parallel()
	const region, declared = "us-east-1", 101 // one more than a page
	account := newAccount()
	arn := func(name string) string { return "arn:aws:iam::" + account + ":policy/" + name }

	role, gone := awssim.Role("Role"), awssim.Role("Gone")
	role.PhysicalID, gone.PhysicalID, role.Inline = "app", "gone", []awssim.Policy{{Name: "own"}}
	managed := []string{"sibling", "z-rogue"}
	for i := range declared {
		managed = append(managed, fmt.Sprint("declared", i))
		role.Managed = append(role.Managed, arn(fmt.Sprint("declared", i)))
	}
	org := awssim.NewOrg(1)
	org.Accounts[0].ID = account
	org.AddStack(account, region, "app").Resources = []awssim.Resource{
		role, gone, awssim.IAMPolicy("Inline", "${AWS::StackName}-sibling", "Role"), awssim.ManagedPolicy("Managed", "sibling", "Role"),
	}
	sim, _ := simulate(t, org)
	cfg := sim.Config(account)
	cfg.HTTPClient = motoIAM{must(url.Parse(motoAccount(t, account)))(t), sim}

	ctx, client, name := t.Context(), iam.NewFromConfig(cfg), aws.String("app")
	document := aws.String(`{"Version": "2012-10-17", "Statement": [{"Resource": "arn:aws:s3:::a+b c/%41&<", "Effect": "Allow", "Action": "s3:*"}]}`)
	must(client.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: aws.String("{}")}))(t)
	for _, policy := range managed {
		must(client.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: &policy, PolicyDocument: document}))(t)
		must(client.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: name, PolicyArn: aws.String(arn(policy))}))(t)
	}
	for _, policy := range []string{"own", "app-sibling", "rogue"} {
		must(client.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: name, PolicyName: &policy, PolicyDocument: document}))(t)
	}
	must(client.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: name, PermissionsBoundary: aws.String(arn("sibling"))}))(t)
	first, err := client.ListAttachedRolePolicies(ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name})
	if err != nil || !first.IsTruncated || slices.ContainsFunc(first.AttachedPolicies, func(p types.AttachedPolicy) bool { return *p.PolicyName == "z-rogue" }) {
		t.Fatalf("the rogue policy is not beyond the first page: %v", err)
	}

	read := stack.Read(ctx, cfg, stack.Request{
		Where: observed.Where{Account: account, Region: region}, Partition: "aws", StackID: sim.StackTruth()[0].StackID, Grants: true,
	})
	want := &observed.Grants{Roles: []observed.RoleGrants{
		{LogicalID: "Gone", Name: "gone", Failure: &observed.Failure{Action: "iam:GetRole", Code: "NoSuchEntity"}},
		{LogicalID: "Role", Name: "app", Grants: []observed.Grant{
			{Property: observed.ManagedPolicy, Policy: arn("z-rogue")},
			{Property: observed.PermissionsBoundary, Policy: arn("sibling")},
			{Property: observed.InlinePolicy, Policy: "rogue", Document: `{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":"arn:aws:s3:::a+b c/%41&<"}],"Version":"2012-10-17"}`},
		}},
	}}
	if diff := cmp.Diff(want, read.Grants, cmpopts.IgnoreFields(observed.Failure{}, "Message")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if calls := sim.Stats().Calls["iam:GetRole"]; calls != 0 {
		t.Errorf("the simulator answered %d of IAM's calls", calls)
	}
}
