package years

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

// severity is how bad a value truly is.
type severity int

const (
	equivalent severity = iota
	low
	medium
	high
)

var severities = map[string]severity{"low": low, "medium": medium, "high": high}

// property is something that can drift. A path that ends in a slash is a list, which gains an item.
type property struct {
	resource, path, expected string
	values                   []value
}

type value struct {
	text     string
	severity severity
}

const (
	wholeTemplate = "template"
	nestedTable   = "Network/Table"
	deleted       = "deleted"
	swapped       = "swapped"
)

var properties = [...]property{
	{"Queue", "/VisibilityTimeout", "30", []value{{"60", medium}, {"90", medium}}},
	{"Queue", "/Tags/0/Value", "web", []value{{"batch", low}, {"data", low}}},
	{"Role", "/ManagedPolicyArns/", "null", []value{
		{"arn:aws:iam::aws:policy/ReadOnlyAccess", high}, {"arn:aws:iam::aws:policy/AdministratorAccess", high},
	}},
	{"Group", "/SecurityGroupIngress/", "null", []value{
		{`{"CidrIp":"0.0.0.0/0"}`, high}, {`{"CidrIp":"0.0.0.0/0","Description":"for now"}`, high},
	}},
	{"Group", "/SecurityGroupEgress/0/IpProtocol", "tcp", []value{{"6", equivalent}, {"udp", high}}},
	{"BusPolicy", "/Statement/Effect", "Deny", []value{{"Allow", high}}},
	{"Topic", "", "", []value{{deleted, high}}},
	{nestedTable, "/BillingMode", "PROVISIONED", []value{{"PAY_PER_REQUEST", medium}}},
	{wholeTemplate, "", "", []value{{swapped, high}}},
}

var (
	plainTemplate = []awssim.Resource{
		{LogicalID: "BusPolicy", Type: "AWS::Events::EventBusPolicy"},
		{LogicalID: "Group", Type: "AWS::EC2::SecurityGroup"},
		{LogicalID: "Queue", Type: "AWS::SQS::Queue"},
		{LogicalID: "Role", Type: "AWS::IAM::Role"},
		{LogicalID: "Topic", Type: "AWS::SNS::Topic"},
	}
	nestedTemplate = append(slices.Clone(plainTemplate),
		awssim.Resource{LogicalID: "Network", Nested: []awssim.Resource{{LogicalID: "Table", Type: "AWS::DynamoDB::Table"}}})
	customTemplate = []awssim.Resource{{LogicalID: "Hook", Type: "Custom::Hook", Uncompared: true}}
)

func (p property) isList() bool { return strings.HasSuffix(p.path, "/") }

func (p property) fits(template []awssim.Resource) bool {
	id, _, _ := strings.Cut(p.resource, "/")
	return p.resource == wholeTemplate || slices.ContainsFunc(template, func(r awssim.Resource) bool { return r.LogicalID == id })
}

// place is a stack instance. In what a gap hides, it may also be a whole set,
// or the search of an account and Region.
type place struct{ set, account, region string }

func (p place) String() string { return strings.TrimSpace(p.set + " " + p.account + " " + p.region) }

// difference is one value in one instance, at whatever index of its list.
type difference struct {
	place
	resource, path, value string
}

func (d difference) String() string {
	return fmt.Sprintf("%s %s%s = %s", d.place, d.resource, d.path, d.value)
}

func (d difference) sameProperty(other difference) bool {
	d.value = other.value
	return d == other
}

func (d difference) needsRole() bool { return d.resource == nestedTable || d.resource == wholeTemplate }

func (d difference) severity() severity {
	for _, p := range properties {
		for _, v := range p.values {
			if p.resource == d.resource && v.text == d.value {
				return v.severity
			}
		}
	}
	return high
}

// told is the difference that a finding tells its reader of.
func told(f report.Finding) difference {
	d := difference{place{f.StackSet, f.Account, f.Region}, path.Join(f.NestedPath, f.LogicalID), strings.TrimRight(f.Path, "0123456789"), f.Actual}
	switch f.Kind {
	case report.KindModified:
	case report.KindDeleted:
		d.value = deleted
	case report.KindTemplateDiverged:
		d.resource, d.path, d.value = wholeTemplate, "", swapped
	default:
		d.value = string(f.Kind)
	}
	return d
}

func toldEarlier(f report.EarlierFinding) difference {
	return told(report.Finding{
		Kind: f.Kind, StackSet: f.StackSet, Account: f.Account, Region: f.Region,
		NestedPath: f.NestedPath, LogicalID: f.LogicalID, Path: f.Path, Actual: f.Actual,
	})
}
