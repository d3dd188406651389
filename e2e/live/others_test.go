package live_test

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

// One stack has the resources, and another has what is put on them.
const owned = `
  Role: {Type: AWS::IAM::Role, Properties: {RoleName: app}}
  Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: !Sub "logs-${AWS::AccountId}"}}
  Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: alerts}}
Outputs:
  Topic: {Value: !Ref Topic, Export: {Name: alerts}}`

var (
	givenToRole = `
  Read:
    Type: AWS::IAM::Policy
    Properties: {PolicyName: read, Roles: [app], PolicyDocument: ` + strings.Replace(reading, "VALUE", "*", 1) + `}
  Queue: {Type: AWS::SQS::Queue}`
	given = givenToRole + strings.ReplaceAll(`
  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties: {Bucket: !Sub "logs-${AWS::AccountId}", PolicyDocument: `+document+`}
  TopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties: {Topics: [!ImportValue alerts], PolicyDocument: `+document+`}`, "VALUE", "o-ours")
)

func TestWhatAnotherSetDeclaresIsNoFinding(t *testing.T) {
	org := organization(2)
	base, extras := deploy(org, "base", owned), deploy(org, "extras", given)
	play(t, org, func(u *user) {
		for _, command := range [][]string{{"run"}, {"run", "--stack-sets=base"}, {"gate", "base"}} {
			u.follow(command[0], command[1:]...)
			u.wantFindings()
			u.last.Exits(0)
		}

		u.later(func() { base.Instances[0].Changes = []awssim.Change{awssim.Expiring("Bucket", 1)} })
		u.audit().Exits(3)
		u.recheck().Exits(3)
		u.wantFindings(line(first, "s3-expiry", add))

		u.later(func() {
			base.Instances[0].Changes = nil
			extras.Instances[1].Changes = []awssim.Change{awssim.DroppedStatement("BucketPolicy", `{"Effect":"Deny"}`)}
		})
		u.audit().Exits(3)
		u.wantFindings(line(second, "s3-policy", remove))
		f := u.finding(second, "s3-policy")
		u.says("the lost Deny", line(f.StackSet, f.LogicalID, f.Expected), "extras BucketPolicy", "Deny")
	})
}

func TestAStackThatAMemberCouldControlOnlyEarnsANote(t *testing.T) {
	org := organization(3)
	deploy(org, "base", owned)
	extras := org.Deploy(template("\n  Queue: {Type: AWS::SQS::Queue}").Set(awssim.StackSet{
		Name: "extras", Accounts: []string{first},
	}))
	extras.Instances[0].Use(template(givenToRole))
	org.Deploy(template(givenToRole).Set(awssim.StackSet{Name: "theirs", Admin: second, Accounts: []string{second}}))
	org.AddStack(third, east, "handmade").Use(template(givenToRole))
	play(t, org, func(u *user) {
		u.audit("--stacks=*")
		for account, giver := range map[string]string{first: "extras", second: "StackSet in " + second, third: "handmade"} {
			f := u.finding(account, "iam-role")
			u.says(account, line(string(f.State), f.StackSet, f.Actual, f.Note), "OPEN base read", giver)
		}
	})
}

func TestAChangeThatCloudFormationReportsIsOneFinding(t *testing.T) {
	org := organization(3)
	set := deploy(org, "base", key[:len(key)-1]+`, Properties: {Enabled: true}}
  Role: {Type: AWS::IAM::Role, Properties: {ManagedPolicyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"]}}
  Queue: {Type: AWS::SQS::Queue}`)
	set.Instances[0].Changes = []awssim.Change{awssim.DisabledKey("It")}
	set.Instances[0].Drift = []awssim.Drift{awssim.Modified("It", "/Enabled", "true", "false")}
	set.Instances[1].Grants = []awssim.Grant{awssim.Attached("Role", awssim.AWSManaged("AdministratorAccess"))}
	set.Instances[2].Drift = []awssim.Drift{awssim.Deleted("Queue")}
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.wantFindings(line(first, notEqual), line(second, add), third)
	})
}

const onlyAQueue = "\n  Queue: {Type: AWS::SQS::Queue}"

func TestANestedStackThatWasUpdatedByItselfExplainsNothing(t *testing.T) {
	org := organization(1)
	base := deploy(org, "base", owned)
	extras := org.Deploy(template(child).WithNested("Child", template(onlyAQueue)).Set(awssim.StackSet{Name: "extras"}))
	play(t, org, func(u *user) {
		u.audit().Exits(0)
		u.later(func() {
			const read = `{"Version":"2012-10-17","Statement":[{"Sid":"Ours","Effect":"Allow","Action":"s3:GetObject",` +
				`"Resource":"*"}]}`
			base.Instances[0].Changes = []awssim.Change{awssim.PutInline("Role", "read", read)}
			extras.Instances[0].DirectNested = map[string]awssim.Template{"Child": template(givenToRole)}
		})
		u.last = nil
		u.audit().Exits(3)
		u.wantFindings(line(first, "iam-role ADD"))
	})
}

func TestAnotherSetExplainsOnlyWhatItDeclares(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned)
	extras := deploy(org, "extras", givenToRole)
	extras.Instances[0].Changes = []awssim.Change{awssim.PutInline("Read", "read", awssim.Allow("*"))}
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.follow("gate", "base").Exits(3)
		u.wantFindings(line(first, "iam-role ADD"))
	})
}

func TestATargetIsKnownByItsAccountAndRegion(t *testing.T) {
	subscribed := func(arn string) string {
		return onlyAQueue + `
  Reader:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Sub "` + arn + `", Protocol: sqs, Endpoint: !GetAtt Queue.Arn}`
	}
	org := organization(1)
	org.Regions = append(org.Regions, "eu-west-1")
	const alerts = "\n  It: {Type: AWS::SNS::Topic, Properties: {TopicName: alerts}}"
	org.Deploy(template(alerts + subscribed("arn:aws:sns:us-east-1:"+outsider+":alerts")).
		Set(awssim.StackSet{Name: "base", Regions: []string{east}}))
	org.Deploy(template(subscribed("arn:aws:sns:us-east-1:${AWS::AccountId}:alerts")).
		Set(awssim.StackSet{Name: "readers", Regions: []string{"eu-west-1"}}))
	play(t, org, func(u *user) {
		u.audit().Exits(0)
		u.wantFindings()
	})
}
