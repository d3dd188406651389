package workspace

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/driftaudit/driftaudit/deploy"
	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

const ssoAdmin = "aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Admin_0123"

func (u user) defaultsIn(template string) map[string]string {
	defaults := map[string]string{}
	for _, p := range awssim.FromTemplate(read(u.T, u.in("roles", template))).Declared {
		defaults[p.Name] = p.Default
	}
	return defaults
}

func TestInitWritesTheRolesForItsCaller(t *testing.T) {
	org := cleanOrg()
	org.CallerRole, org.Regions = ssoAdmin, []string{home, "eu-west-1"}
	org.Tower = &awssim.Tower{HomeRegion: "eu-west-1"}
	playOutside(t, org, func(u user) {
		management := awssim.AccountID(0)
		says(u.T, u.enter("--role-name", "Audit").Stdout, "roles/deploy.sh", "in eu-west-1")
		auditor, member := u.defaultsIn("auditor-role.yaml"), u.defaultsIn("member-role.yaml")
		admin := "arn:aws:iam::" + management + ":role/" + ssoAdmin
		equal(u.T, "the auditor's values",
			[]string{auditor["ManagementAccountId"], auditor["TrustedPrincipalArns"], auditor["MemberRoleName"]},
			[]string{management, admin, "Audit"})
		equal(u.T, "the member's values",
			[]string{
				member["ManagementAccountId"], member["TrustedPrincipalArns"], member["RoleName"], member["AuditorRoleArn"],
			},
			[]string{management, admin, "Audit", "arn:aws:iam::" + management + ":role/" + auditor["RoleName"]})
		says(u.T, read(u.T, u.in("roles", "deploy.sh")), "root="+awssim.OUID("/")+" region=eu-west-1", "call_as=SELF")
		for action := range u.Sim.Stats().Calls {
			if _, verb, _ := strings.Cut(action, ":"); !strings.Contains("Get Lis Des", verb[:3]) {
				u.T.Errorf("init called %s", action)
			}
		}

		u.put("roles/deploy.sh", "edited")
		u.callsNothing(func() { says(u.T, u.do("init").Exits(0).Stdout, "nothing was changed") })
		check(u.T, os.RemoveAll(u.in("roles")))
		says(u.T, u.do("init").Exits(0).Stdout, "written to roles")
		equal(u.T, "the role of the settings", u.defaultsIn("member-role.yaml")["RoleName"], "Audit")
	})
}

func TestADelegatedAdministratorGetsARegionThatIsNotDenied(t *testing.T) {
	org := cleanOrg()
	org.Regions, org.CallerIsUser, org.Account(web).DelegatedAdmin = []string{home, "eu-west-1"}, true, true
	org.Denials = []awssim.Denial{{Action: "cloudformation:ListStackSets", Region: home, SCP: true}}
	playOutside(t, org, func(u user) {
		u.Caller = web
		says(u.T, u.enter().Stdout, "add role-name: DriftAuditMember", ":user/auditor")
		says(u.T, read(u.T, u.in("roles", "deploy.sh")), "account="+web, "region=eu-west-1", "call_as=DELEGATED_ADMIN")
	})
}

func TestInitMakesAWorkspaceEvenIfItCannotWriteRoles(t *testing.T) {
	for cause, prepare := range map[string]func(u user){
		"is not the management account": func(u user) { u.Caller = web },
		"no such profile": func(u user) {
			u.LoadAWS = func(context.Context, string, string) (aws.Config, error) {
				return aws.Config{}, errors.New("no such profile")
			}
		},
		"iam:GetRole": func(u user) {
			u.Sim.Update(func(org *awssim.Org) { org.Denials = []awssim.Denial{{Action: "iam:GetRole"}} })
		},
	} {
		t.Run(cause, func(t *testing.T) {
			playOutside(t, cleanOrg(), func(u user) {
				prepare(u)
				says(u.T, u.enter(withRole).Stdout, "input/config.yaml", "were not written", cause)
				if _, err := os.Stat(u.in("roles")); err == nil {
					u.T.Error("there is a folder of roles")
				}
			})
		})
	}
}

// withShippedRoles has the set fn with a function, which that role cannot read, and net with a nested stack.
func withShippedRoles() *awssim.Org {
	org := driftedOrg()
	org.RoleRights = awssim.RightsIn(deploy.MemberRole)
	function := awssim.Resource{
		LogicalID: "Function", Type: "AWS::Lambda::Function", Properties: `{"Code":{"ZipFile":"pass"}}`,
	}
	org.Deploy(awssim.StackSet{Name: "fn", Resources: append(awssim.DefaultResources(), function)})
	org.Deploy(awssim.StackSet{
		Name: "net", Resources: []awssim.Resource{{LogicalID: "Inner", Nested: awssim.DefaultResources()}},
	})
	drift("fn", payments, awssim.Modified("Function", "/Timeout", "3", "900"))(org)
	drift("net", payments, awssim.Deleted("Inner/Queue"))(org)
	return org
}

func TestTheShippedRolesAreEnough(t *testing.T) {
	play(t, withShippedRoles(), func(u user) {
		u.do("run").Exits(3)
		u.do("gate fn").Exits(3)
		u.Sim.ResetStats()
		r := u.do("recheck --owners payments").Exits(3)
		says(u.T, r.Stderr, "cannot read Function", "holds the set")
		equal(u.T, "detections", u.Sim.Stats().Detections, map[string]int{"fn": 1})
		equal(u.T, "the recheck", *u.newestReport().Summary.Recheck, report.RecheckCounts{Chosen: 3, Open: 3})

		u.Sim.Update(func(org *awssim.Org) {
			with(org, drift("app", payments), drift("fn", payments), drift("net", payments))
		})
		u.do("recheck --owners payments").Exits(0)
		u.do("verify", u.newest()).Exits(0)
		u.do("gate fn").Exits(0)
		u.do("gate net").Exits(0)
		u.do("status").Exits(3) // and not 4: the other teams have findings, and nothing blocks
	})
}

func TestARecheckPassesNothingIfTheSetsDetectionFailsToo(t *testing.T) {
	for name, change := range map[string]func(*awssim.Org){
		"refused": func(org *awssim.Org) { org.Denials = []awssim.Denial{{Action: "cloudformation:DetectStackSetDrift"}} },
		"unreadable": func(org *awssim.Org) {
			org.Set("fn").Instance(payments, home).Unreadable = map[string]string{"Function": "403"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, withShippedRoles(), func(u user) {
				u.do("run --stack-sets fn").Exits(3)
				u.Sim.Update(func(org *awssim.Org) { with(org, drift("fn", payments), change) })
				u.do("recheck").Exits(4)
				u.Sim.Update(func(org *awssim.Org) {
					org.Denials, org.Set("fn").Instance(payments, home).Unreadable = nil, nil
				})
				u.do("run --resume", u.newest()).Exits(0)
			})
		})
	}
}

func TestADryRunNamesTheTypesThatTheRoleCannotRead(t *testing.T) {
	org := withShippedRoles()
	nested := &org.Set("net").Resources[0]
	nested.Nested = append(nested.Nested, awssim.Resource{LogicalID: "Setting", Type: "AWS::SSM::Parameter"})
	play(t, org, func(u user) {
		out := u.do("run --dry-run").Exits(0).Stdout
		says(u.T, out, "AWS::Lambda::Function needs lambda:GetFunction. That would let the role read data. "+
			"A run reads it with the set's own role, but a recheck will block deployments to: fn",
			"AWS::SSM::Parameter needs ssm:GetParameters.", "blocking gap in these nested or plain stacks: net/Inner",
			"Do not use --direct")
		lacks(u.T, out, "AWS::S3::Bucket")
		says(u.T, u.do("run --dry-run --direct").Exits(0).Stdout, "With --direct it will be a blocking gap in: fn")
		says(u.T, u.do("run").Exits(4).Stdout, "NESTED_STACK_FAILED")

		u.Sim.Update(func(org *awssim.Org) {
			org.RoleRights.Actions = append(org.RoleRights.Actions, "lambda:Get*", "ssm:GetParameters")
		})
		says(u.T, u.do("run --dry-run").Exits(0).Stdout, "in account "+payments+" none found", "--direct suits better. It")
		u.do("run --direct").Exits(3)

		u.Sim.Update(func(org *awssim.Org) { org.Denials = []awssim.Denial{{Action: "iam:SimulatePrincipalPolicy"}} })
		says(u.T, u.do("run --dry-run").Exits(0).Stdout, "iam:SimulatePrincipalPolicy fails", "if the role can read")
	})
}

func TestADryRunClaimsNothingOfTypesThatItCouldNotList(t *testing.T) {
	org := withShippedRoles()
	org.Denials = []awssim.Denial{{Action: "cloudformation:ListStackResources", Set: "fn"}}
	play(t, org, func(u user) {
		out := u.do("run --dry-run").Exits(0).Stdout
		says(u.T, out, "cloudformation:ListStackResources", "if the role can read the resources")
		lacks(u.T, out, "none found")
	})
}

func TestInitWritesTheRolesAgainWhateverVariablesAreSet(t *testing.T) {
	playOutside(t, cleanOrg(), func(u user) {
		u.Environ = []string{"DRIFTAUDIT_RATE=100"}
		u.enter(withRole)
		lacks(u.T, read(u.T, u.in("input", "config.yaml")), "rate")
		check(u.T, os.RemoveAll(u.in("roles")))
		says(u.T, u.do("init").Exits(0).Stdout, "Deploy the roles")
	})
}
