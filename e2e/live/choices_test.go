package live_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

// openedAndRefused has a finding of s3-policy, and a gap of kms-grants.
func openedAndRefused() *awssim.Org {
	org := organization(1)
	set := deploy(org, "base", bucket+"\n  Key: {Type: AWS::KMS::Key}")
	set.Instances[0].Changes = []awssim.Change{awssim.OpenedTo("It", outsider, "s3:*")}
	org.Denials = []awssim.Denial{{Action: "kms:ListGrants"}}
	return org
}

func TestAStandingRuleCoversOnlyTheChecksThatItNames(t *testing.T) {
	play(t, openedAndRefused(), func(u *user) {
		audited := u.audit(u.standing(`{stack_set: "b*"}`, `{gap: ACCESS_DENIED}`)).Exits(4)
		u.same("states", states(audited.Report.Findings), "OPEN")
		u.do("report", audited.Dir, u.standing(`{check: "sqs-*"}`, `{gap: ACCESS_DENIED, check: kms-grants}`)).Exits(3)
		u.do("report", audited.Dir, u.standing(`{check: "s3-*"}`, `{gap: ACCESS_DENIED, check: "kms-*"}`)).Exits(0)
		u.same("states", states(u.last.Report.Findings), "ACCEPTED")
	})
}

func TestASkippedCheckMakesNoCallAndEndsNoFinding(t *testing.T) {
	play(t, openedAndRefused(), func(u *user) {
		summary := u.audit("--skip-checks=kms-g*,s3-policy").Exits(0).Report.Summary
		equal(u, "verdict", summary.Verdict, report.VerdictCleanInPart)
		equal(u, "skipped", summary.Skipped, []report.Skip{report.SkipChecks})
		calls := u.Sim.Stats().Calls
		equal(u, "calls", []int{calls["kms:ListGrants"], calls["s3:GetBucketPolicy"], calls["s3:GetBucketAcl"]},
			[]int{0, 0, 1})

		u.audit("--skip-checks=kms-grants").Exits(3)
		u.wantFindings(line(first, "s3-policy", add))
		if r := u.audit("--skip-checks=kms-grants,s3-*"); r.Exit == 0 || len(r.Report.Unverified) != 1 {
			u.T.Errorf("exit code %d, with %d findings carried on", r.Exit, len(r.Report.Unverified))
		}
		u.wantResolved()
		u.says("refusal", u.Run(withRole, "--skip-checks=s4-*").Exits(2).Stderr, "s4-*", "s3-policy")
	})
}

func TestAUsualCauseIsNotedAndStaysOpen(t *testing.T) {
	const delivery = `{"Sid":"AWSLogDeliveryWrite","Effect":"Allow",
		"Principal":{"Service":"delivery.logs.amazonaws.com"},"Action":"s3:PutObject","Resource":"*"}`
	const role, logGroup = "\n  It: {Type: AWS::IAM::Role}", "\n  It: {Type: AWS::Logs::LogGroup}"
	const chatbot = "https://global.sns-api.chatbot.amazonaws.com"
	cases := map[string]struct {
		resources string
		change    awssim.Change
		cause     string // empty if no cause should be suggested
	}{
		"custom": {role + "\n  Setup: {Type: Custom::Setup}", awssim.PutInline("It", "more", awssim.Allow("*")),
			"custom"},
		"delivery":        {bucket, awssim.AddedStatement("It", delivery), "logs delivered"},
		"accelerator":     {logGroup, awssim.Forwarded("It", "all", destination+"AWSAcceleratorLogs"), "Landing Zone"},
		"AWSControlTower": {recorder, awssim.NarrowedRecorder("It", "AWS::S3::Bucket"), "customizing Config"},
		"chatbot":         {topic, awssim.Subscribed("It", "https", chatbot), "Chatbot"},
		"insights":        {function, awssim.AddedLayer("It", layer+"LambdaInsightsExtension:53"), "Lambda Insights"},
		"setup": {role, awssim.AttachedPolicy("It", awssim.AWSManaged("AmazonElasticFileSystemsUtils")),
			"Quick Setup"},
		"opened":   {bucket, awssim.OpenedTo("It", outsider, "s3:*"), ""},
		"narrowed": {recorder, awssim.NarrowedRecorder("It", "AWS::S3::Bucket"), ""},
	}
	org := organization(1)
	for name, c := range cases {
		deploy(org, name, c.resources).Instances[0].Changes = []awssim.Change{c.change}
	}
	play(t, org, func(u *user) {
		findings := u.audit().Exits(3).Report.Findings
		equal(u, "findings", len(findings), len(cases))
		u.same("states", states(findings), "OPEN")
		for _, f := range findings {
			equal(u, f.StackSet+" is suspect", f.Suspect, cases[f.StackSet].cause != "")
			u.says(f.StackSet, f.Note, cases[f.StackSet].cause)
		}
	})
}

func TestIAMIsListedOnceForAnAccountOfManyRoles(t *testing.T) {
	const listing, roles = "iam:GetAccountAuthorizationDetails", 30
	var resources strings.Builder
	for n := range roles {
		fmt.Fprintf(&resources, "\n  Role%02d: {Type: AWS::IAM::Role}", n)
	}
	org := organization(1)
	in := deploy(org, "roles", resources.String()).Instances[0]
	in.Changes = []awssim.Change{awssim.PutInline("Role29", "more", awssim.Allow("*"))}
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.wantFindings(line(first, "iam-role", add))
		calls := u.Sim.Stats().Calls
		// Eight roles are read one by one before the audit switches to the listing. The role that differs is then read
		// directly, to confirm it.
		equal(u, "calls", []int{calls[listing], calls["iam:ListRolePolicies"]}, []int{1, 9})

		u.later(func() { org.Denials = []awssim.Denial{{Action: listing}} })
		u.Sim.ResetStats()
		u.audit().Exits(3)
		u.wantFindings(line(first, "iam-role", add))
		equal(u, "single reads", u.Sim.Stats().Calls["iam:ListRolePolicies"], roles)
	})
}
