package rules

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/report"
)

func TestSuspectsStayOpenWithANote(t *testing.T) {
	for _, c := range []struct{ note, resourceType, path, expected, actual string }{
		{"scaling", "AWS::AutoScaling::AutoScalingGroup", "/DesiredCapacity", "2", "5"},
		{"scaling", "AWS::EKS::Nodegroup", "/ScalingConfig", `{"DesiredSize":2}`, `{"DesiredSize":5}`},
		{"", "AWS::EKS::Nodegroup", "/ScalingConfig", `{"DesiredSize":2,"MaxSize":2}`, `{"DesiredSize":2,"MaxSize":5}`},
		{"minor upgrade", database, "/EngineVersion", "15.9", "15.10"},
		{"minor upgrade", database, "/EngineVersion", "8.0", "8.0.36"},
		{"minor upgrade", database, "/EngineVersion", "8.0.mysql_aurora.3.04.0", "8.0.mysql_aurora.3.05.2"},
		{"", database, "/EngineVersion", "15.9", "16.1"},
		{"", database, "/EngineVersion", "8.0.35", "8.4.3"},
		{"", database, "/EngineVersion", "15.4", "15.3"},
		{"dynamic reference", database, "/DBName", "{{resolve:ssm:name}}", "orders"},
		{"dynamic reference", queue, "/RedrivePolicy", `{"a":"{{resolve:ssm:name}}"}`, `{"a":"orders"}`},
		{"", database, "/DBName", "orders", "{{resolve:ssm:name}}"},
		{"alias", queue, "/KmsMasterKeyId", "alias/orders", keyARN},
		{"", queue, "/KmsMasterKeyId", "alias/orders", absent},
		{"read the same", database, "/DBName", "orders", "orders"},
		{"", database, "/MasterUserPassword", redactionMark, redactionMark},
	} {
		f := judged(modified(c.resourceType, c.path, c.expected, c.actual))[0]
		if !isOpen(f) || !strings.Contains(f.Note, c.note) || (f.Note == "") != (c.note == "") {
			t.Errorf("%s: %s / %s is %s with note %q, want %q", c.path, c.expected, c.actual, f.State, f.Note, c.note)
		}
	}
}

func TestAPropertyAbsentEverywhereIsSuspect(t *testing.T) {
	f := modified(queue, "/DelaySeconds", "5", absent)
	for third, want := range map[report.Status]string{report.NotChecked: unreadNote, report.InSync: ""} {
		r := audit(f, in(account, "us-east-1", f))
		r.Instances = append(r.Instances, report.Instance{StackSetID: setID, Account: "444455556666", Status: third})
		Apply(r)
		for _, got := range r.Findings {
			if !isOpen(got) || got.Note != want {
				t.Errorf("beside an instance that is %s: %s, %q", third, got.State, got.Note)
			}
		}
	}
}
