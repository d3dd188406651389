package redact

import "strings"

// A scope is what a value's place in a resource says about it.
type scope uint8

const (
	open        scope = iota // judged by look alone
	environment              // a bag if it has members, else a word such as "prod"
	bag                      // user-chosen names with secret values, as a map or a list of pairs
	pair                     // one item of such a list: its label is shown, the rest is hidden
	named                    // under a secret's name: hidden, unless a switch or an ARN
	hidden                   // always hidden
)

// places gives the scope of a property, by its name in lower case. The first
// row whose type is a prefix of the resource's type wins.
var places = map[string][]struct {
	resourceType string
	scope        scope
}{
	"environment":                   {{"AWS::CodeBuild::", open}, {"", environment}},
	"env":                           {{"", environment}},
	"variables":                     {{"", bag}},
	"envvars":                       {{"", bag}},
	"environmentvariables":          {{"", bag}},
	"containerenvironmentvariables": {{"", bag}},
	"environmentoverride":           {{"", bag}},
	"environmentparameters":         {{"", bag}},
	"inferenceenvironment":          {{"", environment}},
	"environmentproperties":         {{"", bag}},
	"runtimeenvironmentvariables":   {{"", bag}},
	"stagevariables":                {{"", bag}},
	"stagevariableoverrides":        {{"", bag}},
	"optionsettings":                {{"AWS::ElasticBeanstalk::", bag}},
	"airflowconfigurationoptions":   {{"", bag}},
	"arguments":                     {{"AWS::Glue::", bag}},
	"defaultarguments":              {{"", bag}},
	"nonoverridablearguments":       {{"", bag}},
	"parameters":                    {{"AWS::CloudFormation::", bag}, {"AWS::SSM::Association", bag}, {"AWS::SSM::MaintenanceWindowTask", bag}, {"AWS::ImageBuilder::", bag}, {"AWS::Serverless::Application", bag}},
	"taskparameters":                {{"", bag}},
	"defaultrunproperties":          {{"", bag}},
	"bodyparameters":                {{"", bag}},
	"querystringparameters":         {{"", bag}},
	"parameteroverrides":            {{"", bag}},
	"provisioningparameters":        {{"", bag}},
	"origincustomheaders":           {{"", bag}},
	"headerparameters":              {{"", bag}},
	"httpheaderconfig":              {{"", pair}},           // a load balancer knows its CDN by a secret header
	"searchstring":                  {{"AWS::WAF", hidden}}, // and so does a firewall
	"searchstringbase64":            {{"AWS::WAF", hidden}},
	"parametervalue":                {{"", hidden}},
	"userdata":                      {{"", hidden}},
	"userdataoverride":              {{"", hidden}},
	"oncreate":                      {{"AWS::SageMaker::", hidden}}, // scripts, like user data
	"onstart":                       {{"AWS::SageMaker::", hidden}},
	"securitydbencryption":          {{"", hidden}},
	"customjson":                    {{"", hidden}},
	"secretstring":                  {{"", hidden}},
	"secretbinary":                  {{"", hidden}},
	"generatesecretstring":          {{"", open}},
}

// secretProperties are top-level properties whose names are too plain to tell by.
var secretProperties = map[string]string{
	"AWS::SSM::Parameter":     "Value",
	"AWS::ApiGateway::ApiKey": "Value",
}

// The members of a {Name, Value} pair, in lower case.
var (
	pairNames  = setOf("name key optionname headername httpheadername parameterkey parametername")
	pairValues = setOf("value values headervalue stringvalue")
	pairNotes  = setOf("type namespace resourcename valuefrom isvaluesecret")
)

// scopeOf follows a difference's path, such as /Environment/Variables/DB_URL.
func scopeOf(resourceType, path string) scope {
	path = strings.TrimPrefix(path, "/")
	if secret, ok := secretProperties[resourceType]; ok && path == secret {
		return hidden
	}
	at := open
	for step := range strings.SplitSeq(path, "/") {
		switch {
		case step == "":
		case strings.Trim(step, "0123456789") == "":
			at = at.item()
		default:
			at = at.member(resourceType, step)
		}
	}
	return at
}

// item is the scope of an element of a list in s.
func (s scope) item() scope {
	if s == bag || s == environment {
		return pair
	}
	return s
}

// member is the scope of the named member of an object in s.
func (s scope) member(resourceType, name string) scope {
	if s == hidden || s == bag || s == environment {
		return hidden
	}
	lower := strings.ToLower(name)
	if s == pair {
		if pairNames[lower] || pairNotes[lower] {
			return open
		}
		return hidden
	}
	for _, row := range places[lower] {
		if strings.HasPrefix(resourceType, row.resourceType) && (s == open || row.scope >= bag) {
			return row.scope
		}
	}
	if s == named && lower != "name" && !pairNotes[lower] || mentionsSecret(lower) && secretName(name) {
		return named
	}
	return open
}

// hides reports whether a plain value in s is secret whatever it looks like.
func (s scope) hides(value string) bool {
	switch s {
	case open:
		return false
	case environment:
		return strings.ContainsAny(value, "={[")
	case named:
		return !isSwitch(value) && !isARN(value)
	default:
		return true
	}
}

var switches = setOf("true false null none required optional enabled disabled")

func isSwitch(s string) bool { return len(s) <= len("disabled") && switches[strings.ToLower(s)] }

func isARN(s string) bool {
	return strings.HasPrefix(s, "arn:aws") && strings.Count(s, ":") >= 5 && !strings.ContainsAny(s, " \t\n")
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
