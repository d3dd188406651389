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

// readTemplate takes the resources from a template's text, so that the two cannot disagree.
func readTemplate(text string) (description string, resources []awssim.Resource) {
	var template struct {
		Description string `yaml:"Description"`
		Resources   map[string]struct {
			Type       string         `yaml:"Type"`
			Properties map[string]any `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	check(yaml.Unmarshal([]byte(text), &template))
	for _, id := range slices.Sorted(maps.Keys(template.Resources)) {
		declared := template.Resources[id]
		properties, err := json.Marshal(declared.Properties)
		check(err)
		r := awssim.Resource{
			LogicalID: id, Type: declared.Type, Properties: string(properties), PhysicalID: assignedIDs[id],
			Uncompared: strings.HasPrefix(declared.Type, "Custom::"),
		}
		for _, property := range nameProperties {
			if name, ok := declared.Properties[property].(string); ok {
				r.PhysicalID = name
			}
		}
		if url, ok := declared.Properties["TemplateURL"].(string); ok {
			_, r.Nested = readTemplate(templateText(strings.TrimSuffix(path.Base(url), ".yaml")))
		}
		resources = append(resources, r)
	}
	return template.Description, resources
}
