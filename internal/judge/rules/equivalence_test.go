package rules

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/report"
)

const (
	root      = "arn:aws:iam::111122223333:root"
	key       = "1234abcd-12ab-34cd-56ef-1234567890ab"
	keyARN    = "arn:aws:kms:eu-west-1:111122223333:key/" + key
	trust     = "/AssumeRolePolicyDocument"
	statement = trust + "/Statement/0"
	userTag   = `{"Key":"team","Value":"web"}`
	awsTag    = `{"Key":"aws:backup:source","Value":"x"}`
	task      = "AWS::ECS::TaskDefinition"
	events    = "AWS::Events::Rule"
	group     = "AWS::EC2::SecurityGroup"
	database  = "AWS::RDS::DBInstance"
	endpoint  = "AWS::DMS::Endpoint"
	queue     = "AWS::SQS::Queue"
)

func allow(fields string) string { return `{"Statement":[{"Effect":"Allow",` + fields + `}]}` }

// Each rule's proofs are followed by its near misses, whose rule is nil.
var equivalenceCases = []struct {
	rule                                 *rule
	resourceType, path, expected, actual string
}{
	{ruleJSON, queue, "/RedrivePolicy", `{"a":1,"b":[true,null]}`, "{ \"b\": [true, null],\n\"a\": 1 }"},
	{nil, queue, "/RedrivePolicy", `{"a":1}`, `{"a":2,"a":1}`},
	{nil, queue, "/RedrivePolicy", `{"a":1}`, `{"a":1,"\u0061":1}`},
	{nil, queue, "/RedrivePolicy", `{"a":9007199254740992}`, `{"a":9007199254740993}`},
	{nil, queue, "/RedrivePolicy", `{"a":"\ud800"}`, `{"a":"\ud801"}`},
	{nil, queue, "/RedrivePolicy", "{\"a\":\"\xff\"}", "{\"a\":\"\xfe\"}"},
	{nil, queue, "/RedrivePolicy", `{"a":1}`, `{"a":1} {"b":2}`},
	{nil, queue, "/RedrivePolicy", `{"a":"x y"}`, `{"a":"x  y"}`},
	{nil, queue, "/RedrivePolicy", `{}`, `{"a":null}`},
	{nil, queue, "/RedrivePolicy", `{}`, `[]`},
	{nil, "AWS::SSM::Parameter", "/Value", `{"a":1}`, `{"a": 1}`},
	{nil, "AWS::Lambda::Function", "/Environment/Variables/CONFIG", `{"a":1}`, `{"a": 1}`},

	{ruleSingle, role, trust, allow(`"Action":["s3:Get*"]`), allow(`"Action":"s3:Get*"`)},
	{ruleSingle, role, trust, allow(`"Action":"a"`), `{"Statement":{"Effect":"Allow","Action":"a"}}`},
	{ruleSingle, role, statement + "/Action", `["s3:Get*"]`, `s3:Get*`},
	{ruleSingle, role, statement + "/Action", `["s3:Get*"]`, `"s3:Get*"`},
	{ruleSingle, role, statement + "/Condition/StringEquals/aws:PrincipalTag/team", `["web"]`, `web`},
	{ruleOrder, role, "/Policies/0/PolicyDocument", allow(`"Action":["a","b"]`), allow(`"Action":["b","a"]`)},
	{ruleOrder, role, "/Policies", `[{"PolicyDocument":` + allow(`"Action":["a","b"]`) + `}]`, `[{"PolicyDocument":` + allow(`"Action":["b","a"]`) + `}]`},
	{ruleOrder, role, trust + "/Statement", `[{"Effect":"Allow"},{"Effect":"Deny"}]`, `[{"Effect":"Deny"},{"Effect":"Allow"}]`},
	{ruleOrder, role, statement + "/Action", `["a","b"]`, `["b","a"]`},
	{nil, role, statement + "/Action", `["a","b"]`, `a`},
	{nil, role, statement + "/Action", `["a","a","b"]`, `["a","b","b"]`},
	{nil, role, trust, allow(`"Action":"a"`), allow(`"NotAction":"a"`)},
	{nil, role, trust, allow(`"Action":"a","Resource":"b"`), allow(`"Action":"b","Resource":"a"`)},
	{nil, task, "/ContainerDefinitions/0/Command", `["a","b"]`, `["b","a"]`},
	{nil, task, "/ContainerDefinitions/0/Command", `["a"]`, `a`},
	{nil, "AWS::WAFv2::WebACL", "/Rules/0", allow(`"Action":["a","b"]`), allow(`"Action":["b","a"]`)},
	{nil, "AWS::Logs::AccountPolicy", "/PolicyDocument/Statement", `[{"Sid":"a"},{"Sid":"b"}]`, `[{"Sid":"b"},{"Sid":"a"}]`},
	{nil, bucket, "/Tags/PolicyDocument", allow(`"Action":["a"]`), allow(`"Action":"a"`)},

	{ruleRoot, role, statement + "/Principal/AWS", account, root},
	{ruleRoot, role, statement + "/Principal/AWS/0", root, account},
	{ruleRoot, role, trust, allow(`"Principal":{"AWS":111122223333}`), allow(`"Principal":{"AWS":"` + root + `"}`)},
	{nil, role, statement + "/Principal/AWS", "444455556666", root},
	{nil, role, statement + "/Principal/AWS", account, "arn:aws-cn:iam::111122223333:root"},
	{nil, role, statement + "/Principal/AWS", account, "arn:aws:iam::111122223333:role/root"},
	{nil, role, statement + "/Principal/Service", account, root},
	{nil, role, statement + "/Resource", account, root},
	{nil, role, statement + "/Condition/StringEquals/aws:PrincipalArn", account, root},
	{nil, role, statement + "/Condition/StringEquals/Principal/AWS", account, root},
	{nil, role, trust, allow(`"Condition":{"ArnLike":{"AWS":"111122223333"}}`), allow(`"Condition":{"ArnLike":{"AWS":"` + root + `"}}`)},

	{ruleQuoted, queue, "/RedrivePolicy", `{"a":true,"n":12}`, `{"a":"true","n":"12"}`},
	{ruleQuoted, queue, "/RedrivePolicy/maxReceiveCount", `12`, `"12"`},
	{ruleQuoted, queue, "/RedrivePolicy/maxReceiveCount", `12`, `12`},
	{ruleQuoted, role, statement + "/Condition/Bool/aws:SecureTransport", `true`, `"true"`},
	{nil, queue, "/RedrivePolicy", `{"n":1.10}`, `{"n":1.1}`},
	{nil, queue, "/RedrivePolicy", `{"n":"1.10"}`, `{"n":1.1}`},
	{nil, queue, "/RedrivePolicy", `{"n":"012"}`, `{"n":12}`},
	{nil, queue, "/RedrivePolicy", `{"n":null}`, `{"n":"null"}`},
	{nil, queue, "/RedrivePolicy/maxReceiveCount", `012`, `12`},
	{nil, database, "/EngineVersion", `1.10`, `1.1`},
	{nil, bucket, "/Tags/0/Value", `12`, `"12"`},
	{nil, role, statement + "/Condition/StringEquals/sts:ExternalId", `12`, `"12"`},
	{nil, events, "/EventPattern", `{"detail":{"n":[12]}}`, `{"detail":{"n":["12"]}}`},
	{nil, events, "/Targets/0/InputTransformer/InputTemplate", `{"dryRun":false}`, `{"dryRun":"false"}`},
	{nil, "AWS::ApiGateway::Method", "/Integration/RequestTemplates/application/json", `{"statusCode":200}`, `{"statusCode":"200"}`},
	{nil, "AWS::ApiGateway::Model", "/Schema", `{"enum":[1]}`, `{"enum":["1"]}`},
	{nil, events, "/EventPattern/detail/n/0", `12`, `12`},
	{nil, database, "/MasterUsername", `****`, `****`},

	{ruleMemory, task, "/Memory", "1 GB", "1024 MB"},
	{ruleMemory, task, "/Memory", "2GB", "2048"},
	{ruleMemory, "AWS::AppRunner::Service", "/InstanceConfiguration", `{"Memory":"1 GB"}`, `{"Memory":"1024 MB"}`},
	{nil, task, "/Memory", "1 GB", "1000 MB"},
	{nil, "AWS::EMRServerless::Application", "/MaximumCapacity/Memory", "1 GB", "1024"},
	{nil, task, "/Tags/0/Value", "1 GB", "1024 MB"},
	{nil, task, "/Tags/Memory", "1 GB", "1024 MB"},
	{nil, task, "/Tags", `{"Memory":"1 GB"}`, `{"Memory":"1024 MB"}`},
	{ruleRate, events, "/ScheduleExpression", "rate(60 minutes)", "rate(1 hour)"},
	{nil, events, "/ScheduleExpression", "rate(61 minutes)", "rate(1 hour)"},
	{nil, events, "/Description", "rate(60 minutes)", "rate(1 hour)"},
	{nil, events, "/EventPattern/detail/Schedule", "rate(60 minutes)", "rate(1 hour)"},
	{ruleProtocol, group, "/SecurityGroupIngress/0/IpProtocol", "6", "tcp"},
	{ruleProtocol, group, "/SecurityGroupIngress/0", `{"IpProtocol":17}`, `{"IpProtocol":"udp"}`},
	{nil, group, "/SecurityGroupIngress/0/IpProtocol", "17", "tcp"},
	{nil, group, "/SecurityGroupIngress/0/Description", "6", "tcp"},

	{ruleCase, endpoint, "/S3Settings/CompressionType", "GZIP", "gzip"},
	{ruleCase, endpoint, "/S3Settings", `{"CompressionType":"GZIP"}`, `{"CompressionType":"gzip"}`},
	{ruleCase, database, "/DBInstanceIdentifier", "Orders-DB", "orders-db"},
	{nil, endpoint, "/S3Settings/BucketFolder", "GZIP", "gzip"},
	{nil, endpoint, "/S3Settings/ServiceAccessRoleArn", root, strings.ToUpper(root)},
	{nil, endpoint, "/Tags/0/Value", "GZIP", "gzip"},
	{nil, bucket, "/S3Settings/CompressionType", "GZIP", "gzip"},
	{nil, database, "/DBClusterIdentifier", "arn:aws:rds:::cluster:A", "arn:aws:rds:::cluster:a"},
	{nil, database, "/DBInstanceIdentifier", "\u212a", "k"},

	{ruleKey, queue, "/KmsMasterKeyId", key, keyARN},
	{ruleKey, bucket, "/BucketEncryption", `{"R":[{"KMSMasterKeyID":"` + keyARN + `"}]}`, `{"R":[{"KMSMasterKeyID":"` + key + `"}]}`},
	{nil, queue, "/KmsMasterKeyId", "alias/orders", keyARN},
	{nil, queue, "/KmsMasterKeyId", key, strings.Replace(keyARN, account, "444455556666", 1)},
	{nil, queue, "/KmsMasterKeyId", key, strings.Replace(keyARN, region, "eu-west-2", 1)},
	{nil, queue, "/KmsMasterKeyId", key, strings.Replace(keyARN, ":aws:", ":aws-cn:", 1)},
	{nil, bucket, "/ReplicationConfiguration/Rules/0/Destination/ReplicaKmsKeyID", key, keyARN},
	{nil, role, statement + "/Condition/StringEquals/KmsKeyId", key, keyARN},

	{ruleAWSTag, bucket, "/Tags/3", absent, awsTag},
	{ruleAWSTag, bucket, "/Tags/3/Key", absent, "aws:backup:source"},
	{ruleAWSTag, bucket, "/Tags/aws:backup:source", absent, "x"},
	{ruleAWSTag, bucket, "/Tags", absent, "[" + awsTag + "]"},
	{ruleAWSTag, bucket, "/Tags", "[" + userTag + "]", "[" + awsTag + "," + userTag + "]"},
	{ruleAWSTag, bucket, "/Tags", `{"team":"web"}`, `{"team":"web","aws:x":"y"}`},
	{nil, bucket, "/Tags/3", absent, userTag},
	{nil, bucket, "/Tags/3", absent, `{"Key":"awsome","Value":"aws:x"}`},
	{nil, bucket, "/Tags/3/Value", absent, "aws:x"},
	{nil, bucket, "/Tags/3", awsTag, absent},
	{nil, bucket, "/Tags/3", userTag, awsTag},
	{nil, bucket, "/Tags/3/Key", "team", "aws:x"},
	{nil, bucket, "/Tags", absent, "[" + awsTag + "," + userTag + "]"},
	{nil, bucket, "/Tags", "[" + userTag + "]", "[" + awsTag + "]"},
	{nil, bucket, "/Tags", `{"aws:x":"y"}`, `{"aws:x":"z"}`},
	{nil, bucket, "/LifecycleConfiguration/Rules/0/TagFilters/1", absent, awsTag},
	{nil, "AWS::FMS::Policy", "/ResourceTags/1", absent, awsTag},

	{nil, queue, "/RedrivePolicy", `{"a":"[REDACTED]","b":1}`, `{"b":1,"a":"[REDACTED]"}`},
	{nil, queue, "/RedrivePolicy", strings.Repeat("[", 40) + strings.Repeat("]", 40), strings.Repeat("[ ", 40) + strings.Repeat("]", 40)},
	{nil, queue, "/RedrivePolicy", strings.Repeat("[", 1<<17), strings.Repeat("[", 1<<17)},
	{nil, queue, "/RedrivePolicy", "[]", "[" + strings.Repeat(" ", maxValueBytes) + "]"},
}

func TestEquivalence(t *testing.T) {
	for _, c := range equivalenceCases {
		f := modified(c.resourceType, c.path, c.expected, c.actual)
		hidden := f
		hidden.Redacted = true
		if judged(hidden)[0].State != report.StateOpen {
			t.Errorf("%s: a redacted finding is not open", c.path)
		}

		f = judged(f)[0]
		right := f.State == report.StateOpen && f.Severity != report.SeverityInfo
		if c.rule != nil {
			right = f.State == report.StateEquivalent && f.Severity == report.SeverityInfo &&
				strings.Contains(f.Note, "(rule "+c.rule.name+")")
		}
		if !right {
			t.Errorf("%s: %.200s / %.200s is %s, %s, %q; want rule %v", c.path, c.expected, c.actual, f.State, f.Severity, f.Note, c.rule)
		}
	}
}

func TestAProofNamesOnlyTheRulesItNeeds(t *testing.T) {
	f := judged(modified(role, trust,
		allow(`"Action":["a","b"],"Principal":{"AWS":["111122223333"]}`),
		allow(`"Action":["a","b"],"Principal":{"AWS":"`+root+`"}`)))[0]
	if want := proofNote(ruleSingle, ruleRoot); f.Note != want {
		t.Errorf("note = %q, want %q", f.Note, want)
	}
}

func TestAKeyIsReadAgainstEachInstance(t *testing.T) {
	f := modified(queue, "/KmsMasterKeyId", key, keyARN)
	got := judged(f, in("444455556666", region, f))
	if got[0].State != report.StateEquivalent || got[1].State != report.StateOpen {
		t.Errorf("states are %s and %s", got[0].State, got[1].State)
	}
}

func TestSiblings(t *testing.T) {
	swap := func(first, second, a, b string, more ...report.Finding) []report.Finding {
		return append(more, modified(role, first, a, b), modified(role, second, b, a))
	}
	actions := func(edit func(*report.Finding), more ...report.Finding) []report.Finding {
		findings := swap(statement+"/Action/0", statement+"/Action/1", "a", "b", more...)
		edit(&findings[len(findings)-1])
		return findings
	}
	tag := func(key string) []report.Finding {
		return []report.Finding{modified(bucket, "/Tags/3/Key", absent, key), modified(bucket, "/Tags/3/Value", absent, "x")}
	}
	same := func(*report.Finding) {}
	const one, two = `{"Effect":"Allow","Action":"a"}`, `{"Effect":"Deny","Action":"b"}`
	const tests = statement + "/Condition/StringEquals/aws:PrincipalTag/"

	for want, cases := range map[report.State]map[string][]report.Finding{
		report.StateEquivalent: {
			"two actions":    actions(same),
			"two statements": swap(statement, trust+"/Statement/1", one, two),
			"AWS's tag":      tag("aws:x"),
		},
		report.StateOpen: {
			"a third action":       actions(func(f *report.Finding) { f.Actual = "c" }),
			"another resource":     actions(func(f *report.Finding) { f.LogicalID = "Other" }),
			"another account":      actions(func(f *report.Finding) { f.Account = "444455556666" }),
			"another nested stack": actions(func(f *report.Finding) { f.NestedPath = "Child" }),
			"the same index":       actions(func(f *report.Finding) { f.Path = statement + "/Action/0" }),
			"another statement":    actions(func(f *report.Finding) { f.Path = trust + "/Statement/1/Action/1" }),
			"a redacted item":      actions(func(f *report.Finding) { f.Redacted = true }),
			"an added item":        actions(same, modified(role, statement+"/Action/2", absent, "*")),
			"a change below":       swap(statement, trust+"/Statement/1", one, two, modified(role, statement+"/Resource/0", "x", "*")),
			"two effects":          swap(statement+"/Effect", trust+"/Statement/1/Effect", "Allow", "Deny"),
			"two fields":           swap(statement+"/Action", statement+"/Resource", "a", "b"),
			"two condition keys":   swap(tests+"1", tests+"2", "a", "b"),
			"no policy":            swap("/Command/0", "/Command/1", "a", "b"),
			"a user's tag":         tag("team"),
		},
	} {
		for name, findings := range cases {
			for _, f := range judged(findings...) {
				if f.State != want {
					t.Errorf("%s: %s is %s, want %s", name, f.Path, f.State, want)
				}
			}
		}
	}
}

func FuzzApply(f *testing.F) {
	for _, c := range equivalenceCases {
		if len(c.expected)+len(c.actual) < 1000 {
			f.Add(c.resourceType, c.path, c.expected, c.actual)
		}
	}
	f.Fuzz(func(t *testing.T, resourceType, path, expected, actual string) {
		for _, got := range judged(modified(resourceType, path, expected, actual), modified(resourceType, path+"1", actual, expected)) {
			if (got.State == report.StateEquivalent) != (got.Severity == report.SeverityInfo) || got.PatternID == "" {
				t.Errorf("judged as %+v", got)
			}
		}
	})
}
