package redact

import (
	"encoding/json"
	"strings"
	"testing"
)

// Look-alike credentials are put together here so that scanners do not report this file.
var (
	accessKey = "AKIA" + "IOSFODNN7EXAMPLE"
	secretKey = "wJalrXUtnFEMI/K7MDENG" + "/bPxRfiCYEXAMPLEKEY"
	pemKey    = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIhunter2\n-----END RSA PRIVATE KEY-----"
	filler    = strings.Repeat("a1B2", 9)
)

const (
	secretARN = "arn:aws:secretsmanager:us-east-1:111122223333:secret:prod/db-password-AbCdEf"
	reference = "{{resolve:secretsmanager:prod/db:SecretString:password}}"
)

func at(resourceType, path string) Property { return Property{ResourceType: resourceType, Path: path} }

// In want, # stands for the Mark.
var hiddenByPlace = []struct{ resourceType, path, value, want string }{
	{"AWS::Lambda::Function", "/Environment/Variables/DB_URL", "postgres://app:hunter2@db/x", "#"},
	{"AWS::Lambda::Function", "/Environment/Variables/Name", "x", "#"},
	{"AWS::Lambda::Function", "/Environment/Variables/A", reference + "x" + reference, "#"},
	{
		"AWS::Lambda::Function", "/Environment", `{"Variables": {"A": "x",  "B": 1234, "C": null}}`,
		`{"Variables": {"A": "#",  "B": "#", "C": null}}`,
	},
	{"AWS::Lambda::Function", "/Environment", `{"Variables": {"A": "x`, "#"},
	{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Environment/3/Value", "x", "#"},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0", `{"Image":"web:1","Environment":[{"Value":"x","Name":"A"}]}`,
		`{"Image":"web:1","Environment":[{"Value":"#","Name":"A"}]}`,
	},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions", `[{"Environment":[{"Name":"A","Value":"cut sho`,
		`[{"Environment":[{"Name":"A","Value":"#`,
	},
	{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Command", `["run","--db-password","x","-v"]`, "#"},
	{
		"AWS::CodeBuild::Project", "/Environment",
		`{"Image":"i","EnvironmentVariables":[{"Name":"A","Type":"PLAINTEXT","Value":"x"}]}`,
		`{"Image":"i","EnvironmentVariables":[{"Name":"A","Type":"PLAINTEXT","Value":"#"}]}`,
	},
	{
		"AWS::AppRunner::Service",
		"/SourceConfiguration/ImageRepository/ImageConfiguration/RuntimeEnvironmentVariables/0/Value", "x", "#",
	},
	{"AWS::SageMaker::Model", "/PrimaryContainer/Environment/MODE", "x", "#"},
	{
		"AWS::ElasticBeanstalk::Environment", "/OptionSettings/2", `{"Namespace":"n","OptionName":"A","Value":"x"}`,
		`{"Namespace":"n","OptionName":"A","Value":"#"}`,
	},
	{"AWS::Glue::Job", "/DefaultArguments/--conf", "x", "#"},
	{"AWS::Glue::Connection", "/ConnectionInput/ConnectionProperties/PASSWORD", "x", "#"},
	{"AWS::RDS::DBInstance", "/MasterUserPassword", "12345678", "#"},
	{"AWS::ElastiCache::ReplicationGroup", "/AuthToken", "x", "#"},
	{"AWS::EC2::VPNConnection", "/VpnTunnelOptionsSpecifications/0/PreSharedKey", "x", "#"},
	{"AWS::EC2::LaunchTemplate", "/LaunchTemplateData", `{"UserData":"IyEv"}`, `{"UserData":"#"}`},
	{"AWS::SSM::Parameter", "/Value", "x", "#"},
	{"AWS::CloudFormation::Stack", "/Parameters/Size", "x", "#"},
	{"AWS::CloudFront::Distribution", "/DistributionConfig/Origins/0/OriginCustomHeaders/0/HeaderValue", "x", "#"},
	{
		"AWS::Events::Connection", "/AuthParameters", `{"ApiKeyAuthParameters":{"ApiKeyName":"k","ApiKeyValue":"x"}}`,
		`{"ApiKeyAuthParameters":{"ApiKeyName":"k","ApiKeyValue":"#"}}`,
	},
	{"AWS::Events::Connection", "/AuthParameters/InvocationHttpParameters/BodyParameters/0/Value", "x", "#"},
	{
		"AWS::SageMaker::AppImageConfig", "/JupyterLabAppImageConfig/ContainerConfig/ContainerEnvironmentVariables/0/Value",
		"x", "#",
	},
	{"AWS::SageMaker::NotebookInstanceLifecycleConfig", "/OnStart/0/Content", "IyEv", "#"},
	{"AWS::GameLift::ContainerGroupDefinition", "/GameServerContainerDefinition/EnvironmentOverride/0/Value", "x", "#"},
	{"AWS::ImageBuilder::ImageRecipe", "/AdditionalInstanceConfiguration/UserDataOverride", "IyEv", "#"},
	{
		"AWS::ImageBuilder::ImageRecipe", "/Components/0/Parameters/0", `{"Name":"A","Value":["x"]}`,
		`{"Name":"A","Value":["#"]}`,
	},
	{"AWS::SSM::MaintenanceWindowTask", "/TaskParameters/commands/Values/0", "x", "#"},
	{
		"AWS::ElasticLoadBalancingV2::ListenerRule", "/Conditions/0/HttpHeaderConfig",
		`{"HttpHeaderName":"X-From","Values":["x"]}`, `{"HttpHeaderName":"X-From","Values":["#"]}`,
	},
	{"AWS::WAFv2::WebACL", "/Rules/0/Statement/ByteMatchStatement/SearchString", "x", "#"},
	{"AWS::IVS::IngestConfiguration", "/StreamKey", "x", "#"},
	{
		"Any", "/Tags", `[{"Value":"x","Key":"db_password"},{"Key":"Team","Value":"web"}]`,
		`[{"Value":"#","Key":"db_password"},{"Key":"Team","Value":"web"}]`,
	},
	{"Any", "/Tags", `[{"Value":"x","Ke`, `[{"Value":"#","Ke`},
	{"Any", "/Headers", `[{"Name":"Authorization","Values":["x","y"]}]`, `[{"Name":"Authorization","Values":["#","#"]}]`},
	{"Any", "/Targets/0", `{"Input":"{\"a\":1,\"apiKey\":\"x\"}"}`, `{"Input":"{\"a\":1,\"apiKey\":\"#\"}"}`},
	{"Any", "/Targets/0", `{"Input":"{\"apiKey\":\"x\`, `{"Input":"{\"apiKey\":\"#`},
	{"Any", "/Config", `{"pass\u0077ord":"x","password":"y","n":1e999}`, `{"pass\u0077ord":"#","password":"#","n":1e999}`},
	{"Any", "/Config", `{"Note":"https:\/\/u:x@example.com\/?a&b"}`, `{"Note":"https://u:#@example.com/?a&b"}`},

	// Code and documents are hidden whole, including their keys, wherever they are.
	{"AWS::Lambda::Function", "/Code", `{"ZipFile":"k = 'x'","S3Key":"a"}`, `{"ZipFile":"#","S3Key":"a"}`},
	{"AWS::SSM::Document", "/Content", `{"mainSteps":[{"inputs":{"runCommand":["net user a x"]}}]}`, "#"},
	{"AWS::SSM::Document", "/Content/mainSteps/0/name", "x", "#"},
	{"AWS::AppConfig::HostedConfigurationVersion", "/Content", "password: |\n  x", "#"},
	{
		"AWS::CodeBuild::Project", "/SecondarySources", `[{"BuildSpec":"docker login -p x","Type":"S3"}]`,
		`[{"BuildSpec":"#","Type":"S3"}]`,
	},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0", `{"EntryPoint":["sh",{"x":1}],"Cpu":1}`,
		`{"EntryPoint":"#","Cpu":1}`,
	},
	{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0", `{"Command":["sh","x`, `{"Command":"#"`},
	{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Command/2", "42", "#"},
	{"AWS::Events::Rule", "/Targets/0", `{"Id":"a","Input":"{\"k\":\"x\"}"}`, `{"Id":"a","Input":"#"}`},
	{"AWS::StepFunctions::StateMachine", "/DefinitionString", `{"StartAt":"a"}`, "#"},
	{"AWS::EKS::Addon", "/ConfigurationValues", "env:\n  K: x", "#"},
	{"AWS::FIS::ExperimentTemplate", "/Actions/a/Parameters/documentParameters", `{"a":"x"}`, "#"},
	{"AWS::Batch::JobDefinition", "/Parameters", `{"db":"x"}`, `{"db":"#"}`},
	{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/DockerLabels/basicauth.users", "u:x", "#"},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/LogConfiguration/Options", `{"Host":"h","URI":"/v1/x"}`,
		`{"Host":"h","URI":"#"}`,
	},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Image", "https://u:x@example.com/a", "https://u:#@example.com/a",
	},
	{"AWS::AppSync::ApiKey", "/Arn", "apis/a/apikeys/da2-" + strings.Repeat("a1", 13), "apis/a/apikeys/#"},

	// Headers.
	{"AWS::CloudFront::Distribution", "/DistributionConfig/Origins/0/OriginCustomHeaders/0/HeaderValue", "42", "#"},
	{
		"AWS::CloudFront::ResponseHeadersPolicy", "/ResponseHeadersPolicyConfig/CustomHeadersConfig/Items/0",
		`{"Header":"A","Value":"x"}`, `{"Header":"A","Value":"#"}`,
	},
	{
		"AWS::IoT::TopicRule", "/TopicRulePayload/Actions/0/Http/Headers", `[{"Key":"A","Value":"x"}]`,
		`[{"Key":"A","Value":"#"}]`,
	},
	{"AWS::ApiGateway::Method", "/Integration/RequestParameters/integration.request.header.A", "'x'", "#"},

	// Endpoints.
	{"AWS::SNS::Subscription", "/Endpoint", "https://in.example.com:8443/v1/x", "https://in.example.com:8443/#"},
	{
		"AWS::SNS::Topic", "/Subscription", `[{"Endpoint":"HTTPS://u@example.com?x"}]`,
		`[{"Endpoint":"HTTPS://#@example.com/#"}]`,
	},
	{"AWS::Events::ApiDestination", "/InvocationEndpoint", "https://u:a/b@example.com/x", "https://#@example.com/#"},
	{
		"AWS::Glue::Connection", "/ConnectionInput/ConnectionProperties/JDBC_CONNECTION_URL", "jdbc:sqlserver://db:1433;p=x",
		"jdbc:sqlserver://db:1433/#",
	},
	{"Any", "/Config", `{"db_url":"app/x"}`, `{"db_url":"#"}`},

	// Conditions that let a caller in.
	{"AWS::IAM::Role", "/AssumeRolePolicyDocument/Statement/0/Condition/StringEquals/sts:ExternalId", "42", "#"},
	{
		"AWS::IAM::Role", "/AssumeRolePolicyDocument/Statement/0/Condition",
		`{"StringEquals":{"STS:externalid":["x","y"],"aws:SourceVpc":"v"}}`,
		`{"StringEquals":{"STS:externalid":"#","aws:SourceVpc":"v"}}`,
	},
	{"AWS::S3::BucketPolicy", "/PolicyDocument/Statement/0/Condition/StringLike/aws:Referer/0", "x", "#"},
	{"AWS::Cognito::UserPool", "/SmsConfiguration/ExternalId", secretARN, "#"},

	// Near misses of what is shown.
	{
		"AWS::IAM::Role", "/Policies/0/PolicyDocument/Statement/0/Condition/StringEquals/aws:RequestTag/DbPassword", "x", "#",
	},
	{"AWS::Redshift::ClusterParameterGroup", "/Parameters/0/ParameterValue", "x", "#"},
	{"AWS::Redshift::ClusterParameterGroup", "/Parameters/0/ParameterValue", "482913", "#"},
	{
		"AWS::Redshift::ClusterParameterGroup", "/Parameters/0", `{"ParameterValue":"12","ParameterName":"password"}`,
		`{"ParameterValue":"#","ParameterName":"password"}`,
	},
	{"AWS::CloudFormation::StackSet", "/Parameters/0/ParameterValue", "4821", "#"},
	{"AWS::Lambda::Function", "/Environment/Variables/DOOR_PIN", "123", "#"},
	{
		"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Environment/0", `{"Name":"DB_PASS","Value":7}`,
		`{"Name":"DB_PASS","Value":"#"}`,
	},
	{"AWS::SSM::Parameter", "/Value", `{"password":7,"retries":7}`, `{"password":"#","retries":7}`},
	{"AWS::SecretsManager::Secret", "/SecretString", "7", "#"},
	{"AWS::IAM::User", "/LoginProfile/Password", "7", "#"},
	{"AWS::Cognito::UserPool", "/Policies/PasswordHistory", "x", "#"},
	{"AWS::Cognito::UserPoolClient", "/TokenValidityUnits/AccessToken", "x", "#"},
	{"AWS::RDS::DBInstance", "/MasterUserSecret", `{"KmsKeyId":"k","Value":"x"}`, `{"KmsKeyId":"k","Value":"#"}`},
	{
		"Any", "/Credentials", `{"Environment":"x","SecretId":"y","ParameterValue":1}`,
		`{"Environment":"#","SecretId":"#","ParameterValue":"#"}`,
	},
}

func TestDifferenceHidesByPlace(t *testing.T) {
	for _, c := range hiddenByPlace {
		want := strings.ReplaceAll(c.want, "#", Placeholder)
		if e, a, redacted := Difference(at(c.resourceType, c.path), "null", c.value); e != "null" || a != want ||
			!redacted {
			t.Errorf("%s, actual %s: got %s, %s, %v; want %s", c.path, c.value, e, a, redacted, want)
		}
		if e, _, redacted := Difference(at(c.resourceType, c.path), c.value, "null"); e != want || !redacted {
			t.Errorf("%s, expected %s: got %s, %v; want %s", c.path, c.value, e, redacted, want)
		}
	}
}

func TestDifferenceKeepsInnocentValues(t *testing.T) {
	for _, c := range []struct{ resourceType, path, value string }{
		{"AWS::Lambda::Function", "/Environment/Variables/A", reference},
		{"AWS::Lambda::Function", "/Environment", `{"Variables":{"A":"` + reference + `"}}`},
		{"AWS::CodeBuild::Project", "/Environment/ComputeType", "BUILD_GENERAL1_SMALL"},
		{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Environment/3/Name", "DB_PASSWORD"},
		{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0/Secrets", `[{"Name":"DB_PASSWORD","ValueFrom":"/prod/db"}]`},
		{"AWS::Redshift::ClusterParameterGroup", "/Parameters/0/ParameterValue", "false"},
		{
			"AWS::Redshift::ClusterParameterGroup", "/Parameters",
			`[{"ParameterName":"statement_timeout","ParameterValue":"60000"}]`,
		},
		{"AWS::Lambda::Function", "/Environment", `{"Variables":{"REQUIRE_AUTH":"off","RETRIES":"3"}}`},
		{"AWS::SSM::Parameter", "/Value", "true"},
		{"AWS::ECS::TaskDefinition", "/ContainerDefinitions/0", `{"Command":[]}`},
		{"AWS::SSM::Document", "/Content/inputs/s3EncryptionEnabled", "false"},
		{
			"AWS::IAM::Role", "/Policies/0/PolicyDocument/Statement/0/Condition/StringEquals/aws:ResourceTag/Environment/0",
			"test",
		},
		{
			"AWS::IAM::Role", "/Policies/0/PolicyDocument/Statement/0/Condition/StringEquals/aws:PrincipalTag/Env",
			`["test","*"]`,
		},
		{
			"AWS::IAM::Role", "/AssumeRolePolicyDocument/Statement/0/Condition",
			`{"Null":{"sts:ExternalId":"false"},"StringLike":{"aws:ResourceTag/Command":"a"}}`,
		},
		{"AWS::Cognito::UserPool", "/Policies/PasswordPolicy/PasswordHistorySize", "24"},
		{"AWS::Cognito::UserPoolClient", "/TokenValidityUnits", `{"AccessToken":"hours","RefreshToken":"days"}`},
		{"AWS::Cognito::UserPoolClient", "/CallbackURLs/0", "https://example.com/signed-in"},
		{"AWS::RDS::DBCluster", "/MasterUserSecret/KmsKeyId", "alias/db"},
		{"AWS::RDS::DBProxy", "/Auth/0", `{"AuthScheme":"SECRETS","ClientPasswordAuthType":"POSTGRES_MD5"}`},
		{"AWS::Organizations::Policy", "/Content", `{"Statement":[{"Effect":"Deny"}]}`},
		{"AWS::IoT::TopicRule", "/TopicRulePayload/Actions/0/Sns/TargetArn", "a"},
		{"AWS::Glue::Job", "/Command/ScriptLocation", "s3://a/b.py"},
		{"AWS::EMR::Cluster", "/LogUri", "s3://a/b"},
		{
			"AWS::SNS::Topic", "/Subscription", `[{"Endpoint":"a@example.com"},{"Endpoint":"https://example.com/"},` +
				`{"Endpoint":"arn:aws:sqs:us-east-1:111122223333:q"}]`,
		},
		{"AWS::CloudFront::Distribution", "/DistributionConfig/DefaultCacheBehavior/ForwardedValues/Headers", `["Host"]`},
		{"AWS::ApiGateway::Method", "/Integration/RequestParameters/integration.request.path.id", "method.request.path.id"},
		{"Any", "/Tags", `{"Script":"backup","Url":"https://example.com/a"}`},
		{"AWS::RDS::DBParameterGroup", "/Parameters/rds.force_ssl", "0"},
		{"AWS::RDS::DBInstance", "/ManageMasterUserPassword", "false"},
		{"AWS::SSM::Parameter", "/Tags/0/Value", "web"},
		{"AWS::ApiGateway::Method", "/AuthorizationType", "AWS_IAM"},
		{"AWS::ApiGateway::Method", "/Integration/Credentials", "arn:aws:iam::111122223333:role/api"},
		{"Any", "/MetadataOptions/HttpTokens", "required"},
		{
			"Any", "/Policies/PasswordPolicy", `{"MinimumPasswordLength":14,"RequireSymbols":true,` +
				`"AllowUsersToChangePassword":true,"PasswordReusePrevention":24}`,
		},
		{"Any", "/GenerateSecretString", `{"PasswordLength":32,"ExcludeCharacters":"\"@/"}`},
		{"Any", "/SecretArn", secretARN},
		{"Any", "/KMSMasterKeyID", "1234abcd-12ab-34cd-56ef-1234567890ab"},
		{"Any", "/Tags", `{"Environment":"prod"}`},
		{"Any", "/Tags/0", `{"Key":"Environment","Value":"prod"}`},
		{"Any", "/Doc", "{ \"a\":1, \"a\":2,\n\"n\":12345678901234567890.10, \"s\":\"\\u00e9\\/\" }"},
		{"Any", "/PolicyDocument",
			`{"Action":["secretsmanager:GetSecretValue","sts:GetSessionToken","iam:ChangePassword"],"Resource":"` + secretARN +
				`","Condition":{"StringLike":{"token.actions.githubusercontent.com:sub":"repo:a/b:*","aws:TokenIssueTime":"2020",` +
				`"secretsmanager:SecretId":"x"}}}`},
	} {
		if e, a, redacted := Difference(at(c.resourceType, c.path), c.value, c.value); e != c.value ||
			a != c.value || redacted {
			t.Errorf("%s: %s became %s, %s, %v", c.path, c.value, e, a, redacted)
		}
	}
}

func TestDifferenceHidesWhatASecretReferenceResolvedTo(t *testing.T) {
	for _, c := range []struct{ expected, actual, want string }{
		{reference, "hunter2", Placeholder},
		{"postgres://app:" + reference + "@db", "hunter2", Placeholder},
		{`{"User":"` + reference + `","Port":1}`, `{"User":"hunter2","Port":2}`, `{"User":"` + Placeholder + `","Port":2}`},
		{`{"Users":["a","` + reference + `"]}`, `{"Users":["hunter2"]}`, `{"Users":["` + Placeholder + `"]}`},
		{"{{resolve:ssm:/images/latest}}", "ami-0123", "ami-0123"},
	} {
		if e, a, _ := Difference(at("Any", "/Setting"), c.expected, c.actual); e != c.expected || a != c.want {
			t.Errorf("%s: got %s, %s; want %s", c.expected, e, a, c.want)
		}
	}
}

var hiddenByLook = []struct{ text, want string }{
	{"dial postgres://app:hunter2@db/x failed", "dial postgres://app:#@db/x failed"},
	{"redis://:p@ss@cache:6379", "redis://:#@cache:6379"},
	{"amqp://u:a/b@mq", "amqp://u:#@mq"},
	{"https://" + filler + "@example.com/r.git", "https://#@example.com/r.git"},
	{"jdbc:oracle:thin:app/hunter2@db", "jdbc:oracle:thin:app/#@db"},
	{"app:hunter2@tcp(db:3306)/x", "app:#@tcp(db:3306)/x"},
	{"id " + accessKey + " and " + secretKey + ".", "id # and #."},
	{"a " + pemKey + " b", "a # b"},
	{"a " + pemKey[:40], "a #"},
	{"eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln", "#"},
	{"ghp_" + filler + " xoxb-" + filler + " sk_live_" + filler + " glpat-" + filler, "# # # #"},
	{"https://hooks.slack.com/services/T0/B0/x", "https://hooks.slack.com/services/#"},
	{
		"https://example.com/o?X-Amz-Signature=0123abcd&X-Amz-Security-Token=x&v=1",
		"https://example.com/o?X-Amz-Signature=#&X-Amz-Security-Token=#&v=1",
	},
	{"Server=db;Password=a&b;Port=1", "Server=db;Password=#;Port=1"},
	{"export PGPASSWORD=a;b&c next", "export PGPASSWORD=# next"},
	{`client_secret = 'two words' ok`, `client_secret = '#' ok`},
	{"Value 'a b' at 'externalId' failed", "Value '#' at 'externalId' failed"},
	{"Value 'it's' at 'password' failed; Value 'x' at 'name' too",
		"Value '#' at 'password' failed; Value 'x' at 'name' too"},
	{"Value 'a b' at 'loginProfile.masterUserPassword' failed",
		"Value '#' at 'loginProfile.masterUserPassword' failed"},
	{"Value '{A=b}' at 'environment.variables' failed", "Value '#' at 'environment.variables' failed"},
	{"Value (a b) for parameter userData is invalid", "Value (#) for parameter userData is invalid"},
	{`Invalid value "a b" for AuthToken.`, `Invalid value "#" for AuthToken.`},
	{"uses " + strings.Repeat("9f3c", 8) + ", see https://example.com/ingest/" + filler + "/logs",
		"uses #, see https://example.com/ingest/#/logs"},
	{"{'user': 'app', 'password': 'a b'}", "{'user': 'app', 'password': '#'}"},
	{"use api_key:abc123 here", "use api_key:# here"},
	{"auth_mode=a,password=b", "auth_mode=a,password=#"},
	{"password: swordfish", "password: #"},
	{"/db/password: three plain words\nuser: app", "/db/password: #\nuser: app"},
	{"token: 1234abcd-12ab-34cd-56ef-1234567890ab", "token: #"},
	{"X-Api-Key: abc123 was refused", "X-Api-Key: # was refused"},
	{"Authorization: Bearer abc", "Authorization: Bearer #"},
	{"sent Bearer abc123def", "sent Bearer #"},
	{"mysql --password hunter2 db", "mysql --password # db"},
	{"mysqldump -u app -phunter2 db; mysql -p db; mkdir -pv x", "mysqldump -u app -p# db; mysql -p db; mkdir -pv x"},
	{"redis-server --requirepass hunter2", "redis-server --requirepass #"},
	{"<user>app</user><keyPassword>a b</keyPassword>", "<user>app</user><keyPassword>#</keyPassword>"},
	{
		"https://alert.victorops.com/integrations/cloudwatch/20131130/alert/0a-1b/team",
		"https://alert.victorops.com/integrations/cloudwatch/20131130/alert/#/team",
	},
	{`bad input {"Name":"API_TOKEN","Value":"x"} given`, `bad input {"Name":"API_TOKEN","Value":"#"} given`},
	{`bad input {\"password\":\"x\"}`, `bad input {\"password\":\"#\"}`},
}

func TestTextHidesByLook(t *testing.T) {
	for _, c := range hiddenByLook {
		if got, want := Text(c.text), strings.ReplaceAll(c.want, "#", Placeholder); got != want {
			t.Errorf("Text(%q) = %q, want %q", c.text, got, want)
		}
	}
}

func TestTextKeepsInnocentText(t *testing.T) {
	for _, s := range []string{
		"User: arn:aws:sts::111122223333:assumed-role/Audit/s is not authorized to perform: secretsmanager:GetSecretValue " +
			"on resource: " +
			secretARN + " with an explicit deny in a service control policy",
		"api error ExpiredToken: The security token included in the request is expired",
		"api error InvalidClientTokenId: The security token included in the request is invalid.",
		"get identity: get credentials: failed to refresh cached credentials, no EC2 IMDS role found",
		"failed to refresh cached SSO token: operation error SSO OIDC: CreateToken",
		`Resource handler returned message: "Rate exceeded" (RequestToken: 1234abcd-12ab-34cd-56ef-1234567890ab, ` +
			`HandlerErrorCode: Throttling)`,
		`{"Summary":"Failed to detect drift on resources [Secret,ApiKey]","Failures":[{"Resource":"Secret",` +
			`"FailureReason":"Rate exceeded"}]}`,
		"app-secrets:1234abcd-12ab-34cd-56ef-1234567890ab", "load credentials: EOF",
		"/aws/lambda/rotate-secret:*", "token.actions.githubusercontent.com:sub",
		"db-password:1234abcd-12ab-34cd-56ef-1234567890ab",
		"AWS::SecretsManager::Secret", "HttpTokens=required", "MinimumPasswordLength=14", "password=" + reference,
		"OrganizationAuditTrailBucketPolicy1A2B3C", "sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709",
		"https://example.com:8443/users/team@example.com", "Basic authentication is off", "AROAIOSFODNN7EXAMPLE",
	} {
		if got := Text(s); got != s {
			t.Errorf("Text(%q) = %q", s, got)
		}
	}
}

func TestDifferenceHidesByOrigin(t *testing.T) {
	tags, user := []string{"/Tags/Value"}, []string{"/Config/Users/Login"}
	for _, c := range []struct {
		at                     Property
		expected, actual, want string
	}{
		{Property{Path: "/Tags/0/Value", PairNames: []string{"DbPassword"}}, "a", "b", "#"},
		{Property{Path: "/Tags/0/Value", PairNames: []string{"Team"}}, "a", "b", "b"},
		{Property{Path: "/Environment/0/Value", PairNames: []string{"REQUIRE_AUTH"}}, "on", "off", "off"},
		{Property{Path: "/Tags/3/Value", NoEcho: tags}, "a", "b", "#"},
		{Property{Path: "/Tags/3/Value", NoEcho: tags}, "a", "false", "false"},
		{Property{Path: "/Tags/3/Key", NoEcho: tags}, "a", "b", "b"},
		{Property{Path: "/Tags/3/ValueKind", NoEcho: tags}, "a", "b", "b"},
		{Property{Path: "/Tags", NoEcho: tags}, "null", `[{"Key":"A","Value":7}]`, `[{"Key":"A","Value":"#"}]`},
		{Property{Path: "/Config", NoEcho: user}, "null", `{"Users":[{"Login":"b","Id":1}]}`,
			`{"Users":[{"Login":"#","Id":1}]}`},
		{Property{Path: "/Config", NoEcho: user}, "null", `{"Role":"r","Users":[{"Login":"b`,
			`{"Role":"r","Users":[{"Login":"#`},
		{Property{Path: "/Config", NoEcho: user}, "null", "Users: [{Login: b}]", "#"},
		{Property{Path: "/If/aws:Tag/Site/0", NoEcho: []string{"/If/aws:Tag/Site"}}, "a", "b", "#"},
		{Property{Path: "/Any", NoEcho: []string{""}}, "a", `{"Role":"b"}`, `{"Role":"#"}`},
		{Property{Path: "/Login"}, "****", "b", "#"},
		{Property{Path: "/Login"}, "app-****", "app-b", "#"},
		{Property{Path: "/Config"}, `{"Login":"****","Id":1}`, `{"Login":"b","Id":2}`, `{"Login":"#","Id":2}`},
		{Property{Path: "/Config"}, `{"Login":"****"}`, `{"Login": "****"}`, `{"Login": "#"}`},
	} {
		e, a, _ := Difference(c.at, c.expected, c.actual)
		if want := strings.ReplaceAll(c.want, "#", Placeholder); a != want {
			t.Errorf("%+v: got %s, want %s", c.at, a, want)
		}
		// A stored record has no origin.
		if e2, a2, _ := Difference(Property{Path: c.at.Path}, e, a); e2 != e || a2 != a {
			t.Errorf("%+v: a second pass changed %s, %s to %s, %s", c.at, e, a, e2, a2)
		}
	}
}

func TestTag(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"Owner", "platform@example.com", "platform@example.com"},
		{"Environment", "prod", "prod"},
		{"SecretArn", secretARN, secretARN},
		{"Bypass", "waf", "waf"},
		{"team:db-password-old", "x", Placeholder},
		{"DB_PASS", "x", Placeholder},
		{"Note", accessKey, Placeholder},
	} {
		if got := Tag(c.key, c.value); got != c.want {
			t.Errorf("Tag(%q, %q) = %q, want %q", c.key, c.value, got, c.want)
		}
	}
}

func TestNoCutOrNestingLetsASecretThrough(t *testing.T) {
	doc := `{"a":[{"Value":"hunter2","Name":"DB_PASSWORD"}],"Environment":{"Variables":{"A":"hunter2"}}}`
	for level := range maxNesting + 2 {
		for n := len(doc); n > 0 && (level < 3 || n == len(doc)); n-- {
			if _, got, _ := Difference(at("Any", "/Input"), "null", doc[:n]); strings.Contains(got, "hun") {
				t.Fatalf("%s became %s", doc[:n], got)
			}
		}
		doc = `{"Input":` + quote(doc) + `}`
	}
}

func FuzzDifference(f *testing.F) {
	for _, c := range hiddenByPlace {
		f.Add(c.resourceType, c.path, reference, c.value)
	}
	for _, c := range hiddenByLook {
		f.Add("Any", "/Description", c.text, c.want)
	}
	f.Fuzz(func(t *testing.T, resourceType, path, expected, actual string) {
		e, a, redacted := Difference(at(resourceType, path), expected, actual)
		if !redacted && (e != expected || a != actual) {
			t.Errorf("changed in silence to %q, %q", e, a)
		}
		if e2, a2, again := Difference(at(resourceType, path), e, a); e2 != e || a2 != a || again != redacted {
			t.Errorf("a second pass changed %q, %q to %q, %q", e, a, e2, a2)
		}
		if isDocument(actual) && a != Placeholder && !json.Valid([]byte(a)) {
			t.Errorf("no longer JSON: %q", a)
		}
		planted := `{"a":` + quote(actual) + `,"Password":"planted-7f3a"}`
		if _, got, _ := Difference(at(resourceType, path), expected, planted); strings.HasSuffix(got,
			`"planted-7f3a"}`) {
			t.Errorf("the password survived in %q", got)
		}
	})
}

func BenchmarkOrdinaryDifference(b *testing.B) {
	for b.Loop() {
		Difference(at("AWS::S3::Bucket", "/VersioningConfiguration/Status"), "Enabled", "Suspended")
	}
}

// The speed in MB/s should not fall as the text grows.
func BenchmarkRepetitiveText(b *testing.B) {
	for _, unit := range []string{
		`{"Value":`, `{"Value":1,"Value":`, "token=", "secret: a ", "://a:b@", "://a:b/", "eyJaaaaaaa-", ` --token "`,
	} {
		for name, size := range map[string]int{"small": 1 << 14, "large": 1 << 18} {
			text := strings.Repeat(unit, size/len(unit)) + "@"
			b.Run(unit+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text(text)
				}
			})
		}
	}
}
