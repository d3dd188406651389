package advice

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/report"
)

func towerFinding(resourceType, account string) report.Finding {
	return report.Finding{
		Kind: report.KindControlTower, ResourceType: "AWS::ControlTower::" + resourceType, Account: account, Region: region,
		PhysicalID: "arn:aws:controltower:::target/1", StackID: "arn:aws:controltower:::enabled/2",
	}
}

func TestAdvice(t *testing.T) {
	const set = " --region us-east-1 --stack-set-name baseline --call-as DELEGATED_ADMIN"
	const instance = set + " --stack-instance-account " + account + " --stack-instance-region " + region
	const targets = set + " --regions eu-west-1 --deployment-targets " +
		"OrganizationalUnitIds=ou-ab12-workload,Accounts=111122223333,AccountFilterType=INTERSECTION"
	stack := " --region eu-west-1 --stack-name " + stackARN(account, region)
	drifts := "list-stack-instance-resource-drifts" + instance + " --operation-id op-1"

	changed := modified(queue, "/Delay", "1", "2")
	nested, secret, deleted := changed, modified(queue, "/Url", "a", "https://app:[REDACTED]@db"), ofKind(report.KindDeleted)
	nested.NestedPath, nested.StackID, secret.Redacted, deleted.LogicalID = "App/Queues", "arn:child", true, "Thing"

	for _, c := range []struct {
		finding                    report.Finding
		promote, revert, reperform string
	}{
		{changed, "set /Delay of Thing to 2.", "create-change-set" + stack + " --change-set-name revert-drift --deployment-mode REVERT_DRIFT", drifts},
		{modified(queue, "/Delay", "1", absent), "remove /Delay of Thing", "plain redeploy does not undo", drifts},
		{modified(queue, "/Name", "a", strings.Repeat("b", 999)), "to this finding's actual value", "immutable", drifts},
		{modified(queue, "/Name", "a", account), "Fn::Sub", "UsePreviousValue", drifts},
		{modified(queue, "/Tags/1", absent, userTag), userTag, "Remove the tag by hand", drifts},
		{modified(queue, "/Tags/1", absent, awsTag), "Nothing to do", "Nothing to do", drifts},
		{modified(queue, "", "", ""), "AWS named no property", "execute-change-set" + stack, drifts},
		{secret, "withheld", "write-only", drifts},
		{deleted, "remove Thing", "none of the old data", drifts},
		{nested, "nested stack App/Queues", "--include-nested-stacks --parameters \"$(aws cloudformation describe-stacks" + stack,
			"describe-stack-resource-drifts --region eu-west-1 --stack-name arn:child"},
		{ofKind(report.KindOutdatedInstance), "update the StackSet", "update-stack-instances" + targets, "describe-stack-instance" + instance},
		{ofKind(report.KindTemplateDiverged), "get-template" + stack, "update-stack-instances" + targets, "get-template" + stack},
		{ofKind(report.KindMissingInstance), "on purpose", "create-stack-instances" + targets, "list-stack-instances" + instance},
		{ofKind(report.KindOrphanedInstance), "target OUs", "delete-stack-instances", "describe-stack-instance" + instance},
		{towerFinding("LandingZone", ""), "Control Tower", "reset-landing-zone --region eu-west-1 --landing-zone-identifier arn:aws:controltower:::target/1", "get-landing-zone"},
		{towerFinding("EnabledControl", ""), "Control Tower", "reset-enabled-control --region eu-west-1 --enabled-control-identifier arn:aws:controltower:::enabled/2", "get-enabled-control"},
		{towerFinding("EnabledBaseline", ""), "Control Tower", "reset-enabled-baseline", "get-enabled-baseline"},
		{towerFinding("EnabledBaseline", account), "Control Tower", "Update the account", "get-enabled-baseline"},
	} {
		f := judged(c.finding)[0]
		whole := func(a report.Advice) string { return a.Text + "\n" + strings.Join(a.Commands, "\n") }
		for _, pair := range [][2]string{{whole(f.Promote), c.promote}, {whole(f.Revert), c.revert}, {f.Reperform, c.reperform}} {
			if got, want := pair[0], pair[1]; !strings.Contains(got, want) || strings.Contains(got, "[REDACTED]") {
				t.Errorf("%s %s: got %q, want %q in it", f.Kind, f.Path, got, want)
			}
		}
		if f.Promote.Commands == nil || f.Revert.Commands == nil {
			t.Errorf("%s %s: an empty list would be written as null", f.Kind, f.Path)
		}
	}
}

func TestAdviceFollowsTheSetAndTheInstance(t *testing.T) {
	r := audit(modified(queue, "/Delay", "1", "2"), ofKind(report.KindOutdatedInstance))
	r.Instances[0].SecondTry, r.StackSets[0].PermissionModel = true, "SELF_MANAGED"
	Apply(r)
	if got := r.Findings[0].Reperform; !strings.Contains(got, "describe-stack-resource-drifts") {
		t.Errorf("after a second try: %s", got)
	}
	if got := r.Findings[1].Revert.Commands[0]; !strings.HasSuffix(got, "--accounts "+account) {
		t.Errorf("in a self-managed set: %s", got)
	}
}

func TestControlTowersSetsAreNeverEdited(t *testing.T) {
	r := audit(modified(queue, "/Delay", "1", "2"))
	for _, kind := range []report.FindingKind{
		report.KindDeleted, report.KindControlTower, report.KindTemplateDiverged, report.KindOutdatedInstance, report.KindOrphanedInstance, report.KindMissingInstance,
	} {
		r.Findings = append(r.Findings, ofKind(kind))
	}
	r.StackSets[0].ControlTower = true
	Apply(r)
	for _, f := range r.Findings {
		if f.Promote.Text != towerSetPromote || f.Revert.Text != towerSetRevert || len(f.Promote.Commands)+len(f.Revert.Commands) > 0 {
			t.Errorf("%s: %v, %v", f.Kind, f.Promote, f.Revert)
		}
	}
}

func TestOutsideTextStaysOneArgument(t *testing.T) {
	for value, want := range map[string]command{
		"plain":           "aws --name plain --next",
		"a b; $(id) `id`": "aws --name 'a b; $(id) `id`' --next",
		"it's":            `aws --name 'it'"'"'s' --next`,
		"--profile prod":  "aws --name='--profile prod' --next",
		"":                "",
		"a\nb":            "",
		"\x1b[2J":         "",
		"a\u202eb":        "",
		"file://notes":    "",
	} {
		if got := command("aws").option("--name", value).words("--next"); got != want {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}
