package template

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/property"
)

const withNoEcho = `
Parameters:
  Secret: {Type: String, NoEcho: true}
  Plain: {Type: String}
  Passed: {Type: String}
Conditions:
  Given: !Equals [!Ref Secret, ""]
Resources:
  Role: {Type: AWS::IAM::Role, Properties: {RoleName: !Sub "a-${Secret}"}}
  Db: {Type: AWS::RDS::DBInstance, Properties: {MasterUsername: !Ref Secret, DBInstanceIdentifier: db}}
  Stored: {Type: AWS::SSM::Parameter, Properties: {Value: !Ref Secret}}
  Loop: {Type: A::B::Loop, Properties: {Name: !Ref Loop}}
  Child: {Type: AWS::CloudFormation::Stack, Properties: {Parameters: {In: !Ref Secret, Inner: !Ref Plain}}}
  Filled:
    Type: A::B::C
    Properties:
      Direct: !Ref Secret
      Joined: !Join ["", [a, !Select [0, !Split [",", !Ref Secret]]]]
      Encoded: {Fn::Base64: !Sub ["${x}", {x: !Ref Secret}]}
      Branch: !If [Given, {A: b}, {B: !Ref Secret}]
      Tags: [{Key: a, Value: b}, {Key: c, Value: !Ref Passed}]
      Arn: !GetAtt Role.Arn
      Copy: !Sub "${Stored.Value}"
      Output: !GetAtt Child.Outputs.Out
      Import: !ImportValue secret
      Named: {Fn::ImportValue: !Ref Plain}
  Clear:
    Type: A::B::C
    Properties:
      Plain: !Sub "${Plain} ${!Secret} Secret"
      Shadowed: !Sub ["${Secret}", {Secret: a}]
      Switch: !If [Given, a, b]
      Others: [!Ref Db, !Ref Stored, !Ref Loop, !GetAtt Child.Outputs.Other, !ImportValue vpc,
        {Fn::ImportValue: !Sub "${Plain}-vpc"}]
Outputs:
  Leaks: {Value: !Ref Role}
  Safe: {Value: !Ref Plain}
`

func TestNoEchoIsFollowed(t *testing.T) {
	parsed, err := Parse(withNoEcho)
	if err != nil {
		t.Fatal(err)
	}
	n := parsed.NoEcho(func(name string) bool { return name == "Passed" || name == "Child.Outputs.Out" },
		func(export property.Value) bool { return export.Matches(property.Text("secret")) })
	for resource, want := range map[string][]string{
		"Filled": strings.Fields("/Arn /Branch/B /Copy /Direct /Encoded /Import /Joined /Named /Output /Tags/Value"),
		"Clear":  nil, "MadeByAMacro": {""},
	} {
		if got := n.Properties(resource); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", resource, got, want)
		}
	}
	yes := []bool{n.Named("Role"), n.Parameter("Child", "In"), n.Output("Leaks")}
	no := []bool{n.Named("Db"), n.Parameter("Child", "Inner"), n.Output("Safe")}
	if slices.Contains(yes, false) || slices.Contains(no, true) {
		t.Errorf("want all of %v and none of %v", yes, no)
	}
}
