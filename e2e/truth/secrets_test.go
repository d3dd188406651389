package truth_test

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

type change struct{ resourceType, path, expected, actual string }

// withChanges has one instance, in which each change is to a resource of its own.
func withChanges(changes []change) *awssim.Org {
	var resources []awssim.Resource
	var drift []awssim.Drift
	for n, c := range changes {
		id := string(rune('A' + n))
		resources = append(resources, awssim.Resource{LogicalID: id, Type: c.resourceType})
		drift = append(drift, awssim.Modified(id, c.path, c.expected, c.actual))
	}
	org := organization()
	org.Deploy(awssim.StackSet{Name: "web", Resources: resources}).Instance(first, east).Drift = drift
	return org
}

func wantUnprinted(w *clitest.World, r *clitest.Result, secret string) {
	w.T.Helper()
	if printed := r.Stdout + r.Stderr; strings.Contains(printed, secret) || !strings.Contains(printed, "[REDACTED]") {
		w.T.Errorf("want a mark in place of %q:\n%s", secret, printed)
	}
}

func TestSecretsAreHiddenByPlace(t *testing.T) {
	changes := []change{
		{"AWS::SNS::Subscription", "/Endpoint", "https://in.example.com/canary-1", "https://in.example.com/canary-2"},
		{"AWS::SSM::Document", "/Content", "{}", `{"mainSteps":[{"inputs":{"runCommand":["net user Administrator canary-3"]}}]}`},
		{"AWS::CodeBuild::Project", "/Source", "null", `{"BuildSpec":"docker login -p canary-4"}`},
		{"AWS::AppConfig::HostedConfigurationVersion", "/Content", "a: 1", "password: |\n  canary-5"},
		{"AWS::Lambda::Function", "/Code/ZipFile", "k = 'canary-6'", "k = 'canary-7'"},
		{"AWS::IAM::Role", "/AssumeRolePolicyDocument",
			`{"Statement":[{"Condition":{"StringEquals":{"sts:ExternalId":"canary-8"}}}]}`,
			`{"Statement": [{"Condition":{"StringEquals":{"sts:ExternalId":"canary-9"}}}]}`},
	}
	bothWays(t, func(t *testing.T, way string) {
		play(t, withChanges(changes), func(w *clitest.World) {
			r := w.Run(way, "--log-level=debug").Exits(3)
			wantNowhere(w, r, "canary-")
			equal(w, "findings", len(r.Report.Findings), len(changes))
			for _, f := range r.Report.Findings {
				equal(w, f.Path+" is marked and open", f.Redacted && f.State == report.StateOpen, true)
			}
		})
	})
}

func TestWhatIsNeededToJudgeIsShown(t *testing.T) {
	changes := []change{
		{"AWS::Redshift::ClusterParameterGroup", "/Parameters/0/ParameterValue", "true", "false"},
		{"AWS::IAM::Role", "/Policies/0/PolicyDocument/Statement/0/Condition/StringLike/aws:ResourceTag/Environment/0", "test", "*"},
		{"AWS::Cognito::UserPool", "/Policies/PasswordPolicy/PasswordHistorySize", "24", "0"},
		{"AWS::Cognito::UserPoolClient", "/TokenValidityUnits/AccessToken", "minutes", "days"},
		{"AWS::RDS::DBInstance", "/MasterUserSecret/KmsKeyId", "alias/ours", "alias/theirs"},
		{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Image", "api-auth:1.2", "api-auth:1.3"},
	}
	play(t, withChanges(changes), func(w *clitest.World) {
		r := w.Run().Exits(3)
		equal(w, "findings", len(r.Report.Findings), len(changes))
		for _, f := range r.Report.Findings {
			c := changes[f.LogicalID[0]-'A']
			equal(w, f.Path, f.Expected+" to "+f.Actual, c.expected+" to "+c.actual)
		}
	})
}

func TestGivenSecretsAreScrubbedWhereverAWSRepeatsThem(t *testing.T) {
	const id, key, token = "agreed/word+7731", "the-callers-own-key", "the-callers-own-session"
	own := []string{id, url.QueryEscape(id), key, token}
	all := append([]string{awssim.Credentials(first).SecretAccessKey, "simulated-session-token"}, own...)
	echo := "saw " + strings.Join(all, " and ")
	for way, give := range map[string]func(w *clitest.World) string{
		"flag": func(*clitest.World) string { return "--external-id=" + id },
		"file": func(w *clitest.World) string { return "--config=" + w.Write("c.yaml", "external-id: "+id) },
		"variable": func(w *clitest.World) string {
			w.Environ = []string{"DRIFTAUDIT_EXTERNAL_ID=" + id}
			return "--log-format=json"
		},
	} {
		t.Run(way, func(t *testing.T) {
			org, web := withWeb()
			org.ExternalID = id
			web.Instance(first, east).Drift = []awssim.Drift{awssim.Modified("Queue", "/Note/"+key, "a", echo)}
			web.Instance(second, east).Failures = []awssim.Failure{{Reason: echo}}
			org.Deploy(awssim.StackSet{Name: "api", Tags: map[string]string{"Owner": echo}})
			org.Faults = []awssim.Fault{
				{Action: detect, Set: "api", Kind: awssim.ErrorReply, Code: "ValidationError", Message: echo},
				{Action: "sts:AssumeRole", Account: third, Kind: awssim.ErrorReply, Code: "ValidationError", Message: "Bad id " + id},
			}
			play(t, org, func(w *clitest.World) {
				w.LoadAWS = func(context.Context, string, string) (aws.Config, error) {
					cfg := w.Sim.Config(w.Caller)
					cfg.Credentials = credentials.NewStaticCredentialsProvider(awssim.Credentials(w.Caller).AccessKeyID, key, token)
					return cfg, nil
				}
				flags := []string{withRole, "--log-level=debug", give(w)}
				wantUnprinted(w, w.Run(append(flags, "--dry-run")...).Exits(0), id)
				r := w.Run(flags...).Exits(4)
				wantNowhere(w, r, all...)
				wantUnprinted(w, r, id)
				equal(w, "marked", r.Findings(report.KindModified)[0].Redacted, true)
				wantNowhere(w, w.Command(w.T.Context(), append([]string{"run", "--resume", r.Dir}, flags...)...).Exits(4), own...) // it assumes no role
				w.Command(w.T.Context(), "verify", r.Dir).Exits(0)
			})
		})
	}
}

func TestErrorsDoNotRepeatTheExternalID(t *testing.T) {
	const id = "agreed-word-7731"
	play(t, organization(), func(w *clitest.World) {
		for _, flags := range [][]string{
			{"-external-id=" + id},
			{"--external-id " + id},
			{"--role-name", "--external-id", id},
			{"--region", id, "--external-id", id},
		} {
			wantUnprinted(w, w.Run(flags...).Exits(2), id)
		}
		w.LoadAWS = func(context.Context, string, string) (aws.Config, error) { return aws.Config{}, errors.New("no " + id) }
		wantUnprinted(w, w.Run(withRole, "--external-id", id).Exits(1), id)
	})
}

func TestShortExternalIDLeavesTheReportWhole(t *testing.T) {
	for _, id := range []string{"us", "aws", "11", "IN_SYNC", "web", "Queue"} {
		t.Run(id, func(t *testing.T) {
			const topic = "arn:aws:sns:us-east-1:111122223333:web"
			org, web := withWeb()
			web.Instance(first, east).Drift = []awssim.Drift{awssim.Modified("Queue", "/Queue", topic, id)}
			play(t, org, func(w *clitest.World) {
				want := w.Run(withRole).Exits(3).Report.Findings[0]
				r := w.Run(withRole, "--external-id", id).Exits(3)
				wantStatuses(w, r, "DRIFTED", "IN_SYNC", "IN_SYNC")
				got := r.Report.Findings[0]
				equal(w, "finding", [...]string{got.ID, got.StackID, got.Expected, got.Actual}, [...]string{want.ID, want.StackID, topic, "[REDACTED]"})
				w.Command(w.T.Context(), "verify", r.Dir).Exits(0)
			})
		})
	}
}
