package rules

import (
	"testing"

	"github.com/driftaudit/driftaudit/report"
)

func TestSeverity(t *testing.T) {
	const function = "AWS::Lambda::Function"
	for want, findings := range map[report.Severity][]report.Finding{
		report.SeverityHigh: {
			ofKind(report.KindDeleted),
			ofKind("A_LATER_KIND"),
			modified(role, "/MaxSessionDuration", "3600", "7200"),
			modified(role, statement+"/Condition/StringEquals/aws:ResourceTag/Tags", "a", "b"),
			modified("AWS::KMS::Key", "/EnableKeyRotation", "true", "false"),
			modified("AWS::CloudTrail::Trail", "/IsLogging", "true", "false"),
			modified("AWS::S3::BucketPolicy", "/PolicyDocument/Statement/1", `{"Effect":"Deny"}`, absent),
			modified(bucket, "/BucketEncryption", `{}`, absent),
			modified(group, "/SecurityGroupIngress/1", absent, `{"CidrIp":"0.0.0.0/0","Description":"x"}`),
			modified(task, "/ContainerDefinitions/0", `{"Cpu":1,"LogConfiguration":{}}`, `{"Cpu":1}`),
			modified(task, "/ContainerDefinitions/0", `{"Cpu":1}`, `{"Cpu":1,"Cpu":1,"LogConfiguration":{}}`),
			modified(role, "", "", ""),
		},
		report.SeverityMedium: {
			ofKind(report.KindOutdatedInstance),
			modified(function, "/Timeout", "3", "30"),
			modified(function, "/Environment/Variables/RoleName", "a", "b"),
			modified(task, "/ContainerDefinitions/0", `{"Cpu":1,"LogConfiguration":{}}`, `{"Cpu":2,"LogConfiguration":{}}`),
			modified(function, "", "", ""),
		},
		report.SeverityLow: {
			modified(role, "/Tags/0/Value", "a", "b"),
			modified(role, "/Tags", absent, `{"KmsKeyId":"b"}`),
			modified(group, "/SecurityGroupIngress/0", `{"CidrIp":"a","Description":"x"}`, `{"CidrIp":"a","Description":"y"}`),
		},
		report.SeverityInfo: {ofKind(report.KindMissingInstance)},
	} {
		for _, f := range findings {
			if got := judged(f)[0]; got.Severity != want || !isOpen(got) {
				t.Errorf("%s %s %s is %s and %s, want %s", f.Kind, f.ResourceType, f.Path, got.State, got.Severity, want)
			}
		}
	}
}
