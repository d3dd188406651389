//go:build interop

package interop

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/report"
)

// startMoto serves an empty moto on loopback until the test ends.
func startMoto(t *testing.T) (endpoint string) {
	t.Helper()
	server := newShell(t).command("moto_server", "--host", "127.0.0.1", "--port", "0")
	log, err := server.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context kills it
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if endpoint := address.FindString(lines.Text()); endpoint != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return endpoint
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("moto_server did not start:\n%s", strings.Join(said, "\n"))
	return ""
}

func motoUser(t *testing.T, endpoint string) shell {
	return newShell(t, "AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake")
}

func TestOrganizationInMoto(t *testing.T) {
	t.Parallel()
	const template = `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "alerts"}}}}`
	endpoint := startMoto(t)
	admin := motoUser(t, endpoint)
	organization := admin.text("Organization.Id", "organizations", "create-organization")
	root := admin.text("Roots[0].Id", "organizations", "list-roots")
	ou := admin.text("OrganizationalUnit.Id", "organizations", "create-organizational-unit", "--parent-id", root, "--name", "Workloads")
	member := admin.text("CreateAccountStatus.AccountId", "organizations", "create-account", "--account-name", "prod", "--email", "prod@example.com")
	admin.aws("organizations", "move-account", "--account-id", member, "--source-parent-id", root, "--destination-parent-id", ou)
	admin.aws("cloudformation", "create-stack-set", "--stack-set-name", "web", "--template-body", template, "--permission-model", "SERVICE_MANAGED")
	admin.aws("cloudformation", "create-stack-instances", "--stack-set-name", "web",
		"--deployment-targets", "OrganizationalUnitIds="+ou, "--regions", "us-east-1", "eu-west-1")
	admin.aws("cloudformation", "create-stack-set", "--region", "eu-west-1", "--stack-set-name", "backup", "--template-body", template)
	admin.aws("cloudformation", "create-stack-instances", "--region", "eu-west-1", "--stack-set-name", "backup",
		"--accounts", member, "--regions", "eu-central-1")

	t.Run("a dry run discovers it", func(t *testing.T) {
		t.Parallel()
		out := motoUser(t, endpoint).exits(0, "driftaudit", "run", "--dry-run", "--ous", "/Workloads")
		for _, want := range []string{
			`MANAGEMENT, ` + organization, `3 instances in 2 StackSets`,
			`web +\d{12} +us-east-1 +SELF +2 `, `backup +\d{12} +eu-west-1 +SELF +1 `,
		} {
			if !regexp.MustCompile(want).MatchString(out) {
				t.Errorf("nothing matches %q in:\n%s", want, out)
			}
		}
	})

	// moto has no drift detection. Had the audit waited for it, the gaps would be TIMED_OUT.
	t.Run("a full run passes nothing", func(t *testing.T) {
		t.Parallel()
		_, r := motoUser(t, endpoint).audit(4, "--timeout", "2m")
		if want := (report.InstanceCounts{Total: 3, NotChecked: 3}); r.Summary.Instances != want || r.Summary.Verdict != report.VerdictIncomplete {
			t.Errorf("%s with %+v, want INCOMPLETE with %+v", r.Summary.Verdict, r.Summary.Instances, want)
		}
		if !slices.ContainsFunc(r.Accounts, func(a report.Account) bool { return a.ID == member && a.Name == "prod" && a.OUPath == "/Workloads" }) {
			t.Errorf("prod is not in /Workloads: %+v", r.Accounts)
		}
		for _, in := range r.Instances {
			if in.Reason != report.GapDetectionFailed || !slices.ContainsFunc(r.Gaps, func(g report.Gap) bool {
				return g.Kind == in.Reason && g.StackSet == in.StackSet && g.Blocking && strings.Contains(g.Detail, "DetectStackSetDrift") && g.Remedy != ""
			}) {
				t.Errorf("%s in %s is %s, and no blocking gap names the failed detection: %+v", in.StackSet, in.Region, in.Reason, r.Gaps)
			}
		}
	})
}
