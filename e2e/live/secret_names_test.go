package live_test

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

const allowAll = `{"Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}`

var (
	secretlyNamed = strings.Replace(secretOnRole, "PolicyName: read", `PolicyName: !Sub "app-${A}"`, 1)
	secretSid     = strings.Replace(secretOnRole, "Sid: Ours", "Sid: !Ref A", 1)
	asManaged     = strings.NewReplacer("IAM::Policy", "IAM::ManagedPolicy", "PolicyName", "ManagedPolicyName").Replace
)

func TestAPolicysSecretNameIsHidden(t *testing.T) {
	for name, resources := range map[string]string{"inline": secretlyNamed, "managed": asManaged(secretlyNamed)} {
		t.Run(name, func(t *testing.T) {
			org := organization(1)
			in := deploy(org, "base", owned).Instances[0]
			addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+resources))
			play(t, org, func(u *user) {
				u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "greengage")
				was := u.finding(first, "iam-role")
				u.says("the finding", was.Path+was.Document, "/[REDACTED]~", "s3:GetObject")

				u.later(func() {
					in.Changes = []awssim.Change{
						awssim.Put("Role", "/Policies/app-another", allowAll), awssim.Put("Role", "/Policies/ordinary", allowAll),
					}
				})
				r := u.audit().Exits(3).Report
				u.wantNowhere(u.last.Dir, "marmalade", "greengage")
				u.says("the findings", line(each(r.Findings, func(f report.Finding) string { return f.ID + f.Path })...),
					was.ID+was.Path, "/Policies/ordinary")
				equal(u, "found and resolved", []int{len(r.Findings), len(r.Resolved)}, []int{3, 0})
			})
		})
	}
}

func TestASecretNameIsHiddenWhenAnotherPolicyIsTakenForIt(t *testing.T) {
	org := organization(1)
	set := deployWithSecrets(org, "base", `
  Role: {Type: AWS::IAM::Role}
  Read: {Type: AWS::IAM::Policy, Properties: {PolicyName: !Ref A, Roles: [!Ref Role], PolicyDocument: `+reading+`}}`,
		"marmalade", "greengage")
	set.Instances[0].Changes = []awssim.Change{
		awssim.Put("Role", "/Policies/marmalade/Statement/0/Action", `"s3:*"`),
		awssim.Put("Role", "/Policies/copy", allowAll),
	}
	play(t, org, func(u *user) { u.wantNowhere(u.audit().Exits(3).Dir, "marmalade") })
}

func TestAStacksOwnSecretNamesAreHidden(t *testing.T) {
	const displaced = `{"Statement": [{"Sid": "New", "Effect": "Allow", "Action": "ec2:*", "Resource": "*"},
		{"Sid": "marmalade", "Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}`
	for resources, change := range map[string]awssim.Change{
		secretSid:                awssim.Put("Role", "/Policies/read", displaced),
		asManaged(secretlyNamed): awssim.DetachedPolicy("Role", "arn:aws:iam::"+first+":policy/app-marmalade"),
	} {
		org := organization(1)
		resources += "\n  Role: {Type: AWS::IAM::Role, Properties: {RoleName: app}}"
		deployWithSecrets(org, "base", resources, "marmalade", "greengage").Instances[0].Changes = []awssim.Change{change}
		t.Run("", func(t *testing.T) {
			play(t, org, func(u *user) { u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "greengage") })
		})
	}
}

func TestAnotherStacksSecretSidIsHidden(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned)
	addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+secretSid))
	play(t, org, func(u *user) { u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "greengage") })
}

func TestAHiddenNameIsNeitherShownNorFixedWhenACallFails(t *testing.T) {
	for _, denial := range []awssim.Denial{
		{Action: "cloudformation:ListStacks"}, {Action: "cloudformation:ListStackResources", Nested: "Child"},
	} {
		t.Run(denial.Action, func(t *testing.T) {
			org := organization(1)
			parent := template("\n  Child: {Type: AWS::CloudFormation::Stack}" + owned)
			org.Deploy(parent.WithNested("Child", template(onlyAQueue)).Set(awssim.StackSet{Name: "base"}))
			addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+secretlyNamed))
			play(t, org, func(u *user) {
				u.audit().Exits(3)
				for _, denials := range [][]awssim.Denial{{denial}, nil} {
					u.later(func() { org.Denials = denials })
					r := u.audit()
					u.wantNowhere(r.Dir, "marmalade")
					counts := []int{len(r.Report.Findings) + len(r.Report.Unverified), len(r.Report.Resolved)}
					equal(u, "open and resolved", counts, []int{1, 0})
				}
			})
		})
	}
}

func TestHidingANameChangesNothingElse(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned).Instances[0].Changes = []awssim.Change{awssim.Put("Role", "/Policies/Action", allowAll)}
	elsewhere := strings.NewReplacer("PolicyName: read", "PolicyName: !Ref A", "[app]", "[unrelated]")
	addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+elsewhere.Replace(secretOnRole)))
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.says("the policy", u.finding(first, "iam-role").Document, `"Action":"*"`)
		u.later(func() { org.Stack(first, east, "handmade").Use(template(onlyAQueue)) })
		equal(u, "how it ended", u.audit().Exits(3).Report.Resolved[0].Reason, report.ResolvedRemoved)
	})
}
