package rules

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// kindSeverities ranks every kind but MODIFIED, which topics ranks.
var kindSeverities = map[report.FindingKind]report.Severity{
	report.KindDeleted:          report.SeverityHigh,
	report.KindControlTower:     report.SeverityHigh,
	report.KindTemplateDiverged: report.SeverityHigh,
	report.KindOutdatedInstance: report.SeverityMedium,
	report.KindOrphanedInstance: report.SeverityMedium,
	report.KindMissingInstance:  report.SeverityInfo,
}

func kindSeverity(kind report.FindingKind) report.Severity {
	if severity, ok := kindSeverities[kind]; ok {
		return severity
	}
	return report.SeverityHigh
}

// topic is what a changed property is about.
type topic struct {
	name     string
	severity report.Severity
	// A property is on the topic if its resource type, less "AWS::", starts
	// with one of types; or its path holds one of words; or holds says so.
	types, words []string
	holds        func(position) bool
}

// The first topic that matches decides.
var topics = []topic{
	{name: "Tags", severity: report.SeverityLow, holds: position.inTags},
	{name: "Descriptions", severity: report.SeverityLow, holds: func(at position) bool {
		return at.policy == outsidePolicy && !at.typed && (at.key == "Description" || at.key == "GroupDescription")
	}},
	{
		name: "Access", severity: report.SeverityHigh,
		types: []string{"IAM::", "SSO::", "Organizations::", "RAM::", "AccessAnalyzer::", "Lambda::Permission"},
		words: []string{"Role", "Iam", "IAM", "Principal", "PolicyDocument", "Permission", "PublicAccess", "AccessControl", "Auth"},
		holds: func(at position) bool { return at.policy != outsidePolicy },
	},
	{
		name: "Keys and encryption", severity: report.SeverityHigh,
		types: []string{"KMS::", "SecretsManager::", "CertificateManager::"},
		words: []string{"Kms", "KMS", "Encrypt", "SSE", "Sse", "Ssl", "SSL", "Tls", "TLS", "HTTPS", "Certificate"},
	},
	{
		name: "Logging and detection", severity: report.SeverityHigh,
		types: []string{"CloudTrail::", "Config::", "Logs::", "GuardDuty::", "SecurityHub::", "EC2::FlowLog"},
		words: []string{"Logging", "Logs", "LogGroup", "LogConfig", "LogPublishing", "AccessLog", "Audit"},
	},
	{
		name: "Network", severity: report.SeverityHigh,
		types: []string{
			"EC2::SecurityGroup", "EC2::Network", "EC2::VPC", "EC2::VPN", "EC2::Subnet", "EC2::Route",
			"EC2::InternetGateway", "EC2::NatGateway", "EC2::TransitGateway", "EC2::PrefixList",
			"ElasticLoadBalancing", "NetworkFirewall::", "Route53", "WAF",
		},
		words: []string{"SecurityGroup", "Subnet", "Vpc", "VPC", "Cidr", "Network", "Publicly", "PublicIp", "WebACL"},
	},
	{name: "Anything else", severity: report.SeverityMedium, holds: func(position) bool { return true }},
}

func (t topic) covers(l leaf) bool {
	if t.holds != nil && t.holds(l.at) {
		return true
	}
	service := strings.TrimPrefix(l.at.resourceType, "AWS::")
	return slices.ContainsFunc(t.types, func(start string) bool { return strings.HasPrefix(service, start) }) ||
		slices.ContainsFunc(t.words, l.mentions)
}

// mentions looks in the path, and in the text of a document that was not parsed.
func (l leaf) mentions(word string) bool {
	return strings.Contains(l.at.path, word) ||
		l.expected.shape == shapeOpaque && strings.Contains(l.expected.text, word) ||
		l.actual.shape == shapeOpaque && strings.Contains(l.actual.text, word)
}

// worstSeverity ranks a difference by the gravest thing that changed in it.
func worstSeverity(leaves []leaf) report.Severity {
	worst := report.SeverityLow
	for i, l := range leaves {
		if i > 0 && l.at == leaves[i-1].at {
			continue // A long list costs no more than its first item.
		}
		t := topics[slices.IndexFunc(topics, func(t topic) bool { return t.covers(l) })]
		if t.severity.Rank() > worst.Rank() {
			worst = t.severity
		}
	}
	return worst
}
