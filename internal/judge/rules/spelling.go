package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// spelling is an equivalence between single values. Where it applies, usual
// returns the one spelling that all equal values share.
type spelling struct {
	rule    *rule
	applies func(position) bool
	usual   func(text string, h home) (string, bool)
}

var spellings = []spelling{
	{ruleRoot, func(at position) bool { return at.policy == policyAccounts && !at.text }, rootARN},
	{ruleMemory, property(sites("", "/Memory", "/MemorySize")), megabytes},
	{ruleMemory, property(
		sites("AWS::ECS::TaskDefinition", "/Memory"),
		sites("AWS::AppRunner::Service", "/InstanceConfiguration/Memory"),
	), bareMegabytes},
	{ruleRate, property(sites("", "/ScheduleExpression", "/Schedule")), minutes},
	{ruleProtocol, property(sites("AWS::EC2::", "/IpProtocol")), protocolNumber},
	{ruleCase, property(
		sites("AWS::DMS::Endpoint", "/EndpointType", "/EngineName", "Settings/CompressionType",
			"Settings/DataFormat", "Settings/EncodingType", "Settings/EncryptionMode",
			"Settings/MessageFormat", "Settings/ParquetVersion", "Settings/DatePartitionDelimiter",
			"Settings/DatePartitionSequence", "Settings/CannedAclForObjects"),
		sites("AWS::RDS::", "/DBInstanceIdentifier", "/DBClusterIdentifier", "/DBSubnetGroupName",
			"/DBParameterGroupName", "/DBClusterParameterGroupName"),
	), lowerCase},
	{ruleKey, holdsLocalKey, keyID},
}

// property matches a resource's own settings, never the same name in a
// document that something else interprets.
func property(lists ...[]site) func(position) bool {
	all := slices.Concat(lists...)
	return func(at position) bool { return at.policy == outsidePolicy && !at.typed && at.isAt(all) }
}

var holdsKey = property(sites("",
	"KmsKeyId", "KMSKeyId", "KmsKeyID", "KmsKeyArn", "KMSKeyArn", "KMSKeyARN", "/KmsKey", "/KmsKeyIdentifier",
	"/KmsMasterKeyId", "/KMSMasterKeyId", "/KMSMasterKeyID", "/TargetKeyId"))

// holdsLocalKey leaves out replicas, where a bare id names a key in another Region.
func holdsLocalKey(at position) bool {
	return holdsKey(at) && !strings.Contains(at.path, "Replica") && !strings.Contains(at.path, "CrossRegion")
}

func isAccountID(text string) bool { return len(text) == 12 && isDigits(text) }

func rootARN(text string, h home) (string, bool) {
	return "arn:" + h.partition + ":iam::" + text + ":root", h.partition != "" && isAccountID(text)
}

var (
	memoryForm = regexp.MustCompile(`^([1-9][0-9]{0,8}) ?(MB|GB)$`)
	rateForm   = regexp.MustCompile(`^rate\(([1-9][0-9]{0,8}) (minute|hour|day)s?\)$`)
	keyIDForm  = regexp.MustCompile(`^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32})$`)
	wordForm   = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

	unitSizes = map[string]int64{"MB": 1, "GB": 1024, "minute": 1, "hour": 60, "day": 24 * 60}
	protocols = map[string]string{"icmp": "1", "tcp": "6", "udp": "17", "icmpv6": "58"}
)

// amount reads a count and a unit, and returns the count in the smallest unit.
func amount(form *regexp.Regexp, text string) (string, bool) {
	m := form.FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	count, err := strconv.ParseInt(m[1], 10, 64)
	return strconv.FormatInt(count*unitSizes[m[2]], 10), err == nil
}

func megabytes(text string, _ home) (string, bool) {
	count, ok := amount(memoryForm, text)
	return count + " MB", ok
}

func bareMegabytes(text string, _ home) (string, bool) { return text + " MB", isDigits(text) }

func minutes(text string, _ home) (string, bool) {
	count, ok := amount(rateForm, text)
	return "rate(" + count + " minutes)", ok
}

func protocolNumber(text string, _ home) (string, bool) {
	number, ok := protocols[text]
	return number, ok
}

// lowerCase folds plain words only, so never an ARN or a path.
func lowerCase(text string, _ home) (string, bool) {
	return strings.ToLower(text), wordForm.MatchString(text)
}

func keyID(text string, h home) (string, bool) {
	id, local := strings.CutPrefix(text, "arn:"+h.partition+":kms:"+h.region+":"+h.account+":key/")
	return id, local && keyIDForm.MatchString(id)
}
