package sample

import (
	"embed"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

//go:embed templates
var templates embed.FS

const bastionGroup = "sg-0b7e41c9a52d6f380"

// nameProperties give a resource its physical id.
var nameProperties = []string{"RoleName", "BucketName", "LogGroupName", "AlarmName", "FunctionName", "AutoScalingGroupName", "BackupVaultName", "Name"}

// assignedIDs are the physical ids that AWS would choose, by logical id.
var assignedIDs = map[string]string{
	"Vpc":                  "vpc-04d19f6be27a83c55",
	"BastionSecurityGroup": bastionGroup,
	"FlowLog":              "fl-0a63c8d1f94e7b202",
	"VaultKey":             "6f1c2b8e-93d4-4a57-b0e6-2d7c5a9f4e13",
	"ReadOnlyBoundary":     "arn:aws:iam::${AWS::AccountId}:policy/ReadOnlyBoundary",
	"OrderQueue":           "https://sqs.${AWS::Region}.amazonaws.com/${AWS::AccountId}/orders",
	"ForwardTopic":         "arn:aws:sns:${AWS::Region}:${AWS::AccountId}:aws-controltower-SecurityNotifications",
}

// check stops at a mistake in the embedded templates, which any test of the package would meet.
func check(err error) {
	if err != nil {
		panic("sample: " + err.Error())
	}
}

func templateText(name string) string {
	text, err := templates.ReadFile("templates/" + name + ".yaml")
	check(err)
	// A checkout may have changed the line endings.
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// template is what the simulator needs to know of a template's text.
type template struct {
	text, description string
	parameters        []awssim.Parameter
	resources         []awssim.Resource
}

type declaration struct {
	Type       string         `yaml:"Type"`
	Properties map[string]any `yaml:"Properties"`
}

// readTemplate takes the parameters and resources from the text, so that they cannot disagree with it.
func readTemplate(text string) template {
	var sections struct {
		Description string `yaml:"Description"`
		Parameters  map[string]struct {
			Type string `yaml:"Type"`
		} `yaml:"Parameters"`
		Resources map[string]declaration `yaml:"Resources"`
	}
	check(yaml.Unmarshal([]byte(text), &sections))
	t := template{text: text, description: sections.Description}
	for _, name := range slices.Sorted(maps.Keys(sections.Parameters)) {
		t.parameters = append(t.parameters, awssim.Parameter{Name: name, Type: sections.Parameters[name].Type})
		text = strings.ReplaceAll(text, "!Ref "+name+"\n", "${"+name+"}\n")
	}
	// Read again, now that the simulator can fill the parameters in.
	check(yaml.Unmarshal([]byte(text), &sections))
	for _, id := range slices.Sorted(maps.Keys(sections.Resources)) {
		t.resources = append(t.resources, sections.Resources[id].resource(id))
	}
	return t
}

func (d declaration) resource(id string) awssim.Resource {
	properties, err := json.Marshal(d.Properties)
	check(err)
	if d.Type == "AWS::IAM::Policy" {
		var policy struct {
			PolicyName     string
			PolicyDocument json.RawMessage
			Roles          []string // a !Ref reads as its logical id
		}
		check(json.Unmarshal(properties, &policy))
		r := awssim.IAMPolicy(id, policy.PolicyName, policy.Roles...)
		r.Policy.Document = string(policy.PolicyDocument)
		return r
	}
	r := awssim.Resource{
		LogicalID: id, Type: d.Type, Properties: string(properties), PhysicalID: assignedIDs[id],
		Uncompared: strings.HasPrefix(d.Type, "Custom::"),
	}
	for _, property := range nameProperties {
		if name, ok := d.Properties[property].(string); ok {
			r.PhysicalID = name
		}
	}
	if url, ok := d.Properties["TemplateURL"].(string); ok {
		nested := readTemplate(templateText(strings.TrimSuffix(path.Base(url), ".yaml")))
		r.Nested, r.NestedTemplate = nested.resources, nested.text
	}
	return r
}
