package advice

import (
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/report"
)

const (
	account = "111122223333"
	region  = "eu-west-1"
	setID   = "baseline:0f1e"
	queue   = "AWS::SQS::Queue"
	absent  = "null"
	userTag = `{"Key":"team","Value":"web"}`
	awsTag  = `{"Key":"aws:backup:source","Value":"x"}`
)

func stackARN(account, region string) string {
	return "arn:aws:cloudformation:" + region + ":" + account + ":stack/StackSet-baseline-1/2"
}

// modified returns a finding whose difference type follows from its values.
func modified(resourceType, path, expected, actual string) report.Finding {
	change := "NOT_EQUAL"
	switch absent {
	case expected:
		change = "ADD"
	case actual:
		change = "REMOVE"
	}
	f := ofKind(report.KindModified)
	f.LogicalID, f.ResourceType, f.Path, f.DifferenceType = "Thing", resourceType, path, change
	f.Expected, f.Actual = expected, actual
	return f
}

func ofKind(kind report.FindingKind) report.Finding {
	return in(account, region, report.Finding{Kind: kind, StackSetID: setID, StackSet: "baseline"})
}

func in(account, region string, f report.Finding) report.Finding {
	f.Account, f.Region, f.StackID = account, region, stackARN(account, region)
	return f
}

// audit returns a report of one service-managed set, with an instance wherever there is a finding.
func audit(findings ...report.Finding) *report.Report {
	r := &report.Report{
		Run:      report.Run{CallerARN: "arn:aws:sts::999988887777:assumed-role/audit/run"},
		Accounts: []report.Account{{ID: account, OUIDs: []string{"r-ab12", "ou-ab12-workload"}}},
		StackSets: []report.StackSet{{
			ID: setID, Name: "baseline", OwningAccount: "999988887777", AdminRegion: "us-east-1",
			CallAs: "DELEGATED_ADMIN", OperationID: "op-1", PermissionModel: "SERVICE_MANAGED",
		}},
		Findings: findings,
	}
	seen := map[instanceKey]bool{}
	for _, f := range findings {
		if key := (instanceKey{f.StackSetID, f.Account, f.Region}); !seen[key] {
			seen[key] = true
			r.Instances = append(r.Instances, report.Instance{
				StackSetID: f.StackSetID, Account: f.Account, Region: f.Region,
				StackID: stackARN(f.Account, f.Region), Status: report.Drifted,
			})
		}
	}
	return r
}

func judged(findings ...report.Finding) []report.Finding {
	r := audit(findings...)
	rules.Apply(r)
	Apply(r)
	return r.Findings
}
