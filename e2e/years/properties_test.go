package years

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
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
	swappedAgain  = "swapped for another" // the report describes both alike

	// A report redacts a function's variable, so reportedDiff returns the value hidden for it.
	variable = "/Environment/Variables/LOG_HOST"
	hidden   = "hidden"

	// CloudFormation's comparison sees none of these paths.
	attachedPolicy = "/ManagedPolicyArns/PowerUserAccess"
	inlinePolicy   = "/Policies/debug" // its value is the action that its document allows
	boundary       = "/PermissionsBoundary"
	parameter      = "/Parameters/Days"

	fromSet = "StackSet-" // begins the name of a stack that a set made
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
	{wholeTemplate, "", "", []value{{swapped, high}, {swappedAgain, high}}},
	{"Function", variable, "logs.corp.example", []value{{"logs2.corp.example", medium}, {"other.example", medium}}},
	{"Role", attachedPolicy, "", []value{{"arn:aws:iam::aws:policy/PowerUserAccess", high}}},
	{"Role", inlinePolicy, "", []value{{"s3:GetObject", high}, {"iam:PassRole", high}}},
	{
		"Role", boundary, "", []value{
			{"arn:aws:iam::aws:policy/ViewOnlyAccess", high}, {"arn:aws:iam::aws:policy/IAMFullAccess", high},
		},
	},
	{"Network/Flow", inlinePolicy, "", []value{{"logs:PutLogEvents", high}, {"kms:Decrypt", high}}},
	{"", parameter, "30", []value{{"7", high}, {"1", high}}},
}

var (
	flatTemplate = []awssim.Resource{
		{LogicalID: "BusPolicy", Type: "AWS::Events::EventBusPolicy"},
		{LogicalID: "Function", Type: "AWS::Lambda::Function"},
		{
			LogicalID: "Group", Type: "AWS::EC2::SecurityGroup",
			Properties: `{"SecurityGroupEgress":[{"IpProtocol":"tcp","FromPort":443,"ToPort":443,"CidrIp":"10.0.0.0/8"}]}`,
		},
		{LogicalID: "Queue", Type: "AWS::SQS::Queue"},
		{LogicalID: "Role", Type: "AWS::IAM::Role"},
		{LogicalID: "Topic", Type: "AWS::SNS::Topic"},
	}
	nestedTemplate = append(slices.Clone(flatTemplate),
		awssim.Resource{
			LogicalID: "Network", Nested: []awssim.Resource{
				{LogicalID: "Table", Type: "AWS::DynamoDB::Table"}, awssim.Role("Flow"),
			},
		})
	customTemplate = []awssim.Resource{{LogicalID: "Hook", Type: "Custom::Hook", Uncompared: true}}
)

func (p property) isList() bool { return strings.HasSuffix(p.path, "/") }

// needsSet reports whether the property can differ only by comparison with a set, as a template or a parameter does.
func (p property) needsSet() bool { return p.resource == wholeTemplate || p.path == parameter }

func (p property) fits(s stack) bool {
	if p.needsSet() {
		return s.inSet()
	}
	id, _, _ := strings.Cut(p.resource, "/")
	return slices.ContainsFunc(setNamed(s.set).template, func(r awssim.Resource) bool { return r.LogicalID == id })
}

// place is an instance or a plain stack. In a gap, it may also be a whole set, or the search of an account and Region.
type place struct{ set, account, region string }

// groupName returns the name of the set that a report's row is about, or of the set that created its stack. For any
// other stack, it returns the stack's name.
func groupName(set, stackName string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(stackName, fromSet), "-")
	return cmp.Or(set, name)
}

func (p place) stackSearch() place { return place{account: p.account, region: p.region} }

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

func (d difference) isGrant() bool {
	return d.path == attachedPolicy || d.path == inlinePolicy || d.path == boundary
}

// needsNewRole is true of what the first release's role may not read.
func (d difference) needsNewRole() bool { return d.isGrant() || d.path == parameter }

func (d difference) needsSet() bool { return property{resource: d.resource, path: d.path}.needsSet() }

func (d difference) needsRole() bool { return d.resource == nestedTable || d.isGrant() || d.needsSet() }

// isHidden is true of a value that the report does not show.
func (d difference) isHidden() bool { return d.path == variable || d.resource == wholeTemplate }

// isModelled is false for findings about an instance's placement or deployment, which orgState does not track.
func (d difference) isModelled() bool {
	_, isRemoval := d.removed()
	return isRemoval || d.resource != "" || d.path != ""
}

func (d difference) severity() severity {
	if _, is := d.removed(); is {
		return medium
	}
	for _, p := range properties {
		for _, v := range p.values {
			if p.resource == d.resource && v.text == d.value {
				return v.severity
			}
		}
	}
	return high
}

var allowedAction = regexp.MustCompile(`"Action":"(.*?)"`)

// reportedDiff returns the difference that a finding describes.
func reportedDiff(f report.Finding) difference {
	d := difference{
		place{groupName(f.StackSet, f.StackName), f.Account, f.Region}, path.Join(f.NestedPath, f.LogicalID),
		strings.TrimRight(f.Path, "0123456789"), f.Actual,
	}
	switch f.Kind {
	case report.KindModified, report.KindParameterDiverged:
		if f.Redacted {
			d.value = hidden
		}
	case report.KindUndeclaredGrant:
		if action := allowedAction.FindStringSubmatch(f.Document); action != nil {
			d.value = action[1]
		}
	case report.KindStackRemoved:
		d.path, d.value = f.StackName, string(f.Kind)
	case report.KindDeleted:
		d.value = deleted
	case report.KindTemplateDiverged:
		d.resource, d.path, d.value = wholeTemplate, "", hidden
	default:
		d.value = string(f.Kind)
	}
	return d
}
