package live_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func TestNoSecretReachesTheBundle(t *testing.T) {
	const hidden = "Parameters:\n  Word: {Type: String, NoEcho: true}\n"
	resources := strings.ReplaceAll(bucket+`
  Policy: {Type: AWS::S3::BucketPolicy, Properties: {Bucket: !Ref It, PolicyDocument: `+document+`}}
  Role: {Type: AWS::IAM::Role}
  Read: {Type: AWS::IAM::Policy, Properties: {PolicyName: read, Roles: [!Ref Role], PolicyDocument: `+reading+`}}
  Topic: {Type: AWS::SNS::Topic}
  Pager:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref Topic, Protocol: https, Endpoint: !Sub "https://example.com/${Word}"}
  Chat:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref Topic, Protocol: https, Endpoint: "https://example.org/hook"}
  Function:
    Type: AWS::Lambda::Function
    Properties: {Code: {ZipFile: pass}, Environment: {Variables: {MODE: "VALUE"}}}`, `"VALUE"`, "!Ref Word")
	org := organization(2)
	set := org.Deploy(awssim.FromTemplate(hidden + "Resources:" + resources).Set(awssim.StackSet{
		Name: "base", Parameters: map[string]string{"Word": "marmalade"},
	}))
	play(t, org, func(u *user) {
		u.wantNowhere(u.audit().Exits(0).Dir, "marmalade")
		u.later(func() {
			set.Instances[0].Changes = []awssim.Change{
				awssim.Put("It", "/Policy/Statement/0/Action", `"s3:*"`),
				awssim.Put("Role", "/Policies/read/Statement/0/Action", `"s3:*"`),
				awssim.Subscribed("Topic", "https", "https://me:quince@example.net/damson?key=medlar"),
			}
			set.Instances[1].Changes = []awssim.Change{
				awssim.Put("It", "/Policy/Statement/0/Condition/StringEquals/aws:PrincipalOrgID", `"greengage"`),
				awssim.Subscribed("Topic", "https", "https://example.net/damson"),
			}
		})
		u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "quince", "damson", "medlar", "greengage")
		u.wantFindings(
			line(first, "s3-policy", notEqual), line(first, "iam-role", notEqual), line(first, "sns-subscribers", add),
			line(second, "s3-policy", notAsFirstSeen), line(second, "sns-subscribers", add))
	})
}

var (
	secretOnRole = onlyAQueue + `
  Read:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: read
      Roles: [app]
      PolicyDocument: ` + strings.Replace(reading, `"VALUE"`, `!Sub "arn:aws:s3:::x/${B}"`, 1)
	secretOnBoth = secretOnRole + `
  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Sub "logs-${AWS::AccountId}"
      PolicyDocument: ` + strings.ReplaceAll(document, `"VALUE"`, "!Ref A")
)

// addWithSecrets adds a plain stack that has two NoEcho parameters.
func addWithSecrets(org *awssim.Org, region string, t awssim.Template) {
	st := org.AddStack(first, region, "handmade")
	st.Use(t)
	st.Parameters = map[string]string{"A": "marmalade", "B": "greengage"}
}

func TestASecretThatAnotherSetPutsOnAResourceIsHidden(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned)
	deployWithSecrets(org, "extras", secretOnBoth, "marmalade", "greengage")
	play(t, org, func(u *user) {
		u.wantNowhere(u.audit("--stack-sets=base").Exits(3).Dir, "marmalade", "greengage")
		u.last = nil
		for _, flags := range [][]string{{"--direct"}, nil, {"--stack-sets=base"}} {
			u.audit(flags...).Exits(0)
			u.wantNowhere(u.last.Dir, "marmalade", "greengage")
		}
	})
}

func TestASecretThatAnyOtherStackPutsOnAResourceIsHidden(t *testing.T) {
	const (
		west     = "us-west-2"
		ordinary = "Parameters:\n  A: {Type: String}\n  B: {Type: String}\nResources:"
		passing  = "\n  Child: {Type: AWS::CloudFormation::Stack, Properties: {Parameters: {A: !Ref A, B: !Ref B}}}"
	)
	for name, add := range map[string]func(*awssim.Org){
		"a plain stack": func(org *awssim.Org) { addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+secretOnBoth)) },
		"a nested stack": func(org *awssim.Org) {
			nested := awssim.FromTemplate(ordinary + secretOnBoth)
			addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+passing).WithNested("Child", nested))
		},
		"a stack in another Region": func(org *awssim.Org) {
			org.Regions = append(org.Regions, west)
			org.Deploy(template(onlyAQueue).Set(awssim.StackSet{Name: "queues", Regions: []string{west}}))
			addWithSecrets(org, west, awssim.FromTemplate(twoSecrets+secretOnRole))
		},
		"a stack that imports it": func(org *awssim.Org) {
			addWithSecrets(org, east, exporting)
			org.AddStack(first, east, "importer").Use(template(strings.Replace(secretOnRole,
				`!Sub "arn:aws:s3:::x/${B}"`, "!ImportValue word", 1)))
		},
		"a stack that imports it at second hand": func(org *awssim.Org) {
			addWithSecrets(org, east, exporting)
			org.AddStack(first, east, "relay").Use(template(onlyAQueue +
				"\nOutputs:\n  Again: {Value: !ImportValue word, Export: {Name: again}}"))
			org.AddStack(first, east, "importer").Use(template(strings.Replace(secretOnRole,
				`!Sub "arn:aws:s3:::x/${B}"`, "!ImportValue again", 1)))
		},
		"a managed policy": func(org *awssim.Org) {
			addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+asManaged(secretOnRole)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			org := organization(1)
			deploy(org, "base", owned)
			add(org)
			play(t, org, func(u *user) {
				u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "greengage")
				u.says("the policy", u.finding(first, "iam-role").Document, "s3:GetObject", "[REDACTED]")
			})
		})
	}
}

func TestASecretOfAnOlderTemplateIsHidden(t *testing.T) {
	org := organization(3)
	set := deploy(org, "base", onlyAQueue)
	for _, in := range set.Instances[:2] {
		in.Use(awssim.FromTemplate(twoSecrets + onlyAQueue))
		in.Parameters = map[string]string{"A": "marmalade", "B": "greengage"}
		in.Outdated, in.StatusReason = true, "ResourceLogicalId:Queue, ResourceStatusReason:marmalade is invalid"
	}
	set.Instances[0].Unreadable = map[string]string{"Queue": "Invalid value 'greengage'."}
	set.Instances[2].Outdated, set.Instances[2].StatusReason = true, "night-jobs already exists"
	play(t, org, func(u *user) {
		for _, flags := range [][]string{{"--exclude-accounts=" + second}, nil, {"--direct"}} {
			r := u.audit(flags...).Exits(4)
			u.wantNowhere(r.Dir, "marmalade", "greengage")
			u.says("the notes", line(each(r.Report.Findings, func(f report.Finding) string { return f.Note })...),
				"[REDACTED]~", " is invalid", "night-jobs")
		}
	})
}

func TestStacksThatCannotBeSearchedForSecretsAreAGap(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned)
	addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+secretOnBoth))
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.later(func() { org.Denials = []awssim.Denial{{Action: "cloudformation:ListStacks"}} })
		r := u.audit().Exits(4)
		u.wantNowhere(r.Dir, "marmalade", "greengage")
		u.wantFindings()
		equal(u, "unverified and resolved", []int{len(r.Report.Unverified), len(r.Report.Resolved)}, []int{3, 0})
		u.says("the gap", r.Report.Gaps[0].Detail, "cloudformation:ListStacks")
	})
}

func TestAnItemIsNotFixedBecauseMoreOfItIsHidden(t *testing.T) {
	org := organization(1)
	deploy(org, "base", owned).Instances[0].Changes = []awssim.Change{
		awssim.Subscribed("Topic", "sqs", "arn:aws:sqs:us-east-1:999999999999:theirs"),
	}
	play(t, org, func(u *user) {
		u.audit().Exits(3)
		u.later(func() {
			addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+`
  Pager:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: "arn:aws:sns:us-east-1:999999999999:other", Protocol: email, Endpoint: !Ref A}`))
		})
		equal(u, "how it ended", u.audit().Exits(3).Report.Resolved[0].Reason, report.ResolvedRemoved)
	})
}

func TestHiddenMessagesStayApart(t *testing.T) {
	org := organization(6)
	set := deployWithSecrets(org, "secret", onlyAQueue, "marmalade", "greengage")
	for n, reason := range []string{
		"not authorized to perform: kms:Decrypt", "not authorized to perform: sqs:getqueueattributes",
		"Bad quince in 111", "Bad quince in 222", "Bad damson in 333",
	} {
		set.Instances[n].Unreadable = map[string]string{"Queue": reason}
	}
	set.Instances[5].Failures = []awssim.Failure{{Reason: "ServiceUnavailable", Times: 1}}
	play(t, org, func(u *user) {
		r := u.audit().Exits(4).Report
		equal(u, "gaps and stacks not checked", []int{r.Summary.Gaps.Blocking, r.Summary.Instances.NotChecked}, []int{4, 5})
	})
}

var exporting = awssim.FromTemplate(twoSecrets + onlyAQueue + `
Outputs:
  Word: {Value: !Ref A, Export: {Name: word}}
  Key: {Value: "arn:aws:kms:us-east-1:111111111111:alias/ours", Export: {Name: key}}
  Team: {Value: payments, Export: {Name: team}}`)

func TestAnImportedSecretIsHidden(t *testing.T) {
	org := organization(1)
	addWithSecrets(org, east, exporting)
	in := deploy(org, "app", bucket+`
  Policy:
    Type: AWS::S3::BucketPolicy
    Properties: {Bucket: !Ref It, PolicyDocument: `+strings.Replace(document, `"VALUE"`, "!ImportValue word", 1)+`}
  Topic:
    Type: AWS::SNS::Topic
    Properties: {DisplayName: !ImportValue word, Note: {Fn::ImportValue: !Sub "team"}}
  Queue:
    Type: AWS::SQS::Queue
    Properties: {KmsMasterKeyId: !ImportValue key, Tags: [{Key: a, Value: !ImportValue team}, {Key: b, Value: blue}]}`,
	).Instances[0]
	in.Outdated, in.StatusReason = true, "ResourceLogicalId:Topic, ResourceStatusReason:marmalade is invalid"
	in.Changes = []awssim.Change{awssim.Put("It", "/Policy/Statement/0/Action", `"s3:*"`)}
	in.Drift = []awssim.Drift{{Resource: "Topic", Differences: []awssim.Difference{
		{Path: "/DisplayName", Expected: "marmalade", Actual: "quince"},
		{Path: "/Note", Expected: "payments", Actual: "web"},
	}}, {Resource: "Queue", Differences: []awssim.Difference{
		{Path: "/KmsMasterKeyId", Expected: "arn:aws:kms:us-east-1:111111111111:alias/ours", Actual: "null"},
		{Path: "/Tags/1/Value", Expected: "blue", Actual: "green"},
	}}}
	expected := func(f report.Finding) string { return f.Expected }
	play(t, org, func(u *user) {
		u.wantNowhere(u.audit().Exits(3).Dir, "marmalade", "quince")
		u.says("with the role", line(each(u.last.Report.Findings, expected)...), "alias/ours", "payments", "PrincipalOrgID")

		withoutRole := u.Run().Exits(3)
		u.wantNowhere(withoutRole.Dir, "marmalade", "quince")
		u.says("without it", line(each(withoutRole.Report.Findings, expected)...), "alias/ours", "blue")
	})
}

func TestASecretThatAWSRepeatsIsHidden(t *testing.T) {
	const refusal = "User is not authorized to perform: sqs:GetQueueAttributes on resource: marmalade"
	org := organization(3)
	secret, open := deployWithSecrets(org, "secret", onlyAQueue, "marmalade", "greengage"), deploy(org, "open", onlyAQueue)
	secret.Instances[0].Unreadable = map[string]string{"Queue": refusal}
	secret.Instances[1].Failures = []awssim.Failure{{Reason: "Invalid value 'greengage'."}}
	secret.Instances[2].Outdated, open.Instances[2].Outdated = true, true
	secret.Instances[2].StatusReason = "ResourceLogicalId:Queue, ResourceStatusReason:marmalade-jobs already exists"
	open.Instances[2].StatusReason = "ResourceLogicalId:Queue, ResourceStatusReason:night-jobs already exists"
	addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+onlyAQueue))
	org.Stack(first, east, "handmade").Unreadable = map[string]string{"Queue": refusal}
	play(t, org, func(u *user) {
		for _, r := range []*clitest.Result{u.Run(), u.audit("--stacks=handmade"), u.audit("--direct", "--stacks=handmade")} {
			u.wantNowhere(r.Exits(4).Dir, "marmalade", "greengage")
			u.says("the notes", line(each(r.Report.Findings, func(f report.Finding) string { return f.Note })...),
				"ResourceLogicalId:Queue, ResourceStatusReason:[REDACTED]~", " already exists", "night-jobs")
		}
		u.says("the gaps", line(each(u.last.Report.Gaps, func(g report.Gap) string { return g.Detail })...),
			"sqs:GetQueueAttributes was denied")
	})
}

// wantNowhere searches a bundle's files, and those inside its workbooks.
func (u *user) wantNowhere(dir string, secrets ...string) {
	u.T.Helper()
	var search func(fs.FS) error
	search = func(files fs.FS) error {
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			if inner, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err == nil {
				return search(inner)
			}
			for _, secret := range secrets {
				if at := bytes.Index(content, []byte(secret)); at >= 0 {
					u.T.Errorf("%s has a secret: %s", name, content[max(0, at-100):at+len(secret)])
				}
			}
			return nil
		})
	}
	if err := search(os.DirFS(dir)); err != nil {
		u.T.Fatal(err)
	}
}

// CloudFormation reports this attachment itself, so the policy's text is held and is not part of a finding.
func TestASecretCopiedIntoAnAttachedPolicyIsHidden(t *testing.T) {
	const role = `
  Role: {Type: AWS::IAM::Role, Properties: {RoleName: app, ManagedPolicyArns: ["arn:aws:iam::aws:policy/X"]}}`
	const copied = `{"Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::x/greengage"}]}`
	byRef := strings.Replace(secretOnRole, "[app]", "[!Ref Role]", 1)
	for name, own := range map[string]string{"another stack's": "", "the stack's own": byRef} {
		t.Run(name, func(t *testing.T) {
			org := organization(1)
			org.Policies = map[string]string{"copy": copied}
			in := deployWithSecrets(org, "base", role+own, "marmalade", "greengage").Instances[0]
			in.Grants = []awssim.Grant{awssim.Attached("Role", "arn:aws:iam::"+first+":policy/copy")}
			if own == "" {
				addWithSecrets(org, east, awssim.FromTemplate(twoSecrets+secretOnRole))
			}
			play(t, org, func(u *user) {
				u.wantNowhere(u.audit().Exits(3).Dir, "greengage")
				u.says("first sight", u.shownOnce(), "/PolicyText/", "s3:GetObject", "[REDACTED]")
			})
		})
	}
}
