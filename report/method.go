package report

import "strings"

// topic is one headed part of the prose that the workbook and the page share.
type topic struct {
	Title  string
	Intro  string
	Points []point
}

// point is a term and what it means.
type point struct{ Term, Text string }

const (
	reportTitle      = "CloudFormation StackSet drift audit"
	simulatedMark    = "SIMULATED"
	simulatedWarning = simulatedMark + ": this report describes a made-up organization. It is not evidence about any real AWS account."
)

// verdictMeanings completes the sentence that starts with the verdict.
var verdictMeanings = map[Verdict]string{
	VerdictClean:      "No gap blocked the audit, and no open finding counts against it.",
	VerdictFindings:   "No gap blocked the audit, and it found differences that need an answer.",
	VerdictIncomplete: "The audit could not see all that it set out to check, so there may be drift that it does not list.",
}

// coverageMeanings does the same for the coverage.
var coverageMeanings = map[Coverage]string{
	CoverageFull:    "There is no gap, and no instance was judged from a sample.",
	CoverageLimited: "Something was not checked, or was judged from a sample.",
}

// method tells how the audit works and what it cannot show.
var method = []topic{{
	Title: "How an instance gets its status",
	Intro: "The audit asks CloudFormation for a fresh drift detection of each StackSet and reads the result. It changes nothing in AWS. An instance is called in sync only if this audit saw it checked.",
	Points: []point{
		{"IN_SYNC", "Its check succeeded in this detection, AWS dates that check no earlier than the detection's start, it is less than 24 hours old, something in it was compared, and no resource that was read is modified, deleted or unknown."},
		{"DRIFTED", "AWS reported drift in this detection, or a resource was found modified or deleted. A resource's own result overrules the stack's."},
		{"NOT_CHECKED", "Anything else, whatever AWS remembers from an earlier check. The instance's row gives the reason, and a gap gives the remedy."},
		{"Read or sampled", "READ: the instance's own resources were read. SAMPLED: AWS freshly reported it in sync, and the resources of another instance in the same StackSet and Region show what was compared. Resource counts cover only instances that were read."},
	},
}, {
	Title: "Findings, gaps and decisions",
	Points: []point{
		{"Finding", "One difference from what a template or a StackSet's targets call for. It is OPEN, ACCEPTED by an owner until a set day, or EQUIVALENT because both values mean the same. None is left out."},
		{"Pattern", "The same change wherever it occurs in one StackSet. One decision can answer all of it."},
		{"Gap", "Something that the audit could not see. It blocks, and makes the audit INCOMPLETE, if the audit tried and failed. A limit that no rerun would lift does not block, nor does an accepted gap, but an audit that checked nothing never passes."},
		{"Change candidate", "A CloudTrail write event on the resource that may have caused the difference. It proves nothing about who did, and neither does finding none. CloudTrail keeps these events for 90 days."},
		{"Promote or revert", "Promote writes the actual value into the template; revert restores the template's value. Deploying the same template again does not undo drift. The audit prints commands for a person to review, and runs none."},
	},
}, {
	Title: "What this report does not show",
	Intro: "In sync means that what CloudFormation compared matched the template when it was checked. It does not mean secure.",
	Points: []point{
		{"Unset properties", "CloudFormation compares only properties that the template or its parameters set. A change to any other goes unseen."},
		{"Unsupported resources", "Some resource types, custom resources among them, are never compared. They are counted as not checked, and need another control, such as an AWS Config rule."},
		{"Unreadable values", "Values that a service does not hand back, such as passwords and Lambda code, are not compared. Nor is KMSKeyId."},
		{"Nested stacks", "A StackSet's detection stops at a nested stack. The audit checks inside one only where it has a role in the account."},
		{"Direct stack updates", "AWS does not call it drift when a stack is updated to another template. The audit finds that only where it has a role in the account. Parameter overrides count as expected values."},
		{"Management account", "A service-managed StackSet never deploys to the management account, so its results say nothing about that account."},
		{"Outside StackSets", "Resources and stacks that no StackSet deployed are not examined."},
		{"Between audits", "A change that was made and undone before the check leaves no difference to find."},
		{"Secrets", "Code, scripts, free-form documents, header values, the paths of endpoints, and values that are named or look like secrets are removed before anything is stored. Their findings are kept, and marked as redacted."},
	},
}, {
	Title:  "Controls that this evidence supports",
	Intro:  "The report is one piece of evidence for these controls. Whether a control is met is for an assessor to say.",
	Points: controlPoints(),
}, {
	Title: "How to check this report",
	Points: []point{
		{"Unaltered", "Run driftaudit verify on the bundle's folder. Compare the SHA-256 of report.json with a copy that was lodged elsewhere: whoever can rewrite the whole bundle can rewrite its checksums too."},
		{"Re-performed", "Instances and findings carry an AWS CLI command that shows the same row. AWS keeps only the latest detection, so a later one changes the answer."},
		{"Signed", "Sign in decisions.xlsx, which cites the digest. Any edit to a sealed file, a signature included, makes verification fail."},
	},
}}

// controls lists what the evidence supports. It never claims that one is met.
var controls = []struct {
	Standard     string
	Requirements []string
	Subject      string
}{
	{"NIST SP 800-53 r5", []string{"CM-2", "CM-2(2)", "CM-6", "CM-6(1)"}, "baseline configuration and configuration settings, and their automated upkeep"},
	{"SOC 2", []string{"CC7.1", "CC8.1"}, "detecting configuration changes, and managing change"},
	{"ISO/IEC 27001:2022", []string{"A.8.9"}, "configuration management"},
	{"PCI DSS 4.0", []string{"2.2.1", "12.4.2"}, "configuration standards, and the periodic review that they are applied"},
	{"CIS Controls v8", []string{"4.1"}, "a secure configuration process"},
}

func controlPoints() []point {
	var points []point
	for _, c := range controls {
		points = append(points, point{c.Standard, strings.Join(c.Requirements, ", ") + ": " + c.Subject + "."})
	}
	return points
}
