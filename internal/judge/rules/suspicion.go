package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// A suspicion names a usual, harmless cause that the values cannot prove. It
// adds a note, and changes neither state nor severity.
var suspicions = []struct {
	matches func(leaf) bool
	note    string
}{
	{isCapacity, "Suspect: a scaling policy or a schedule usually moves this capacity."},
	{isMinorUpgrade, "Suspect: an automatic minor upgrade usually raises the engine version."},
	{isReference, "Suspect: the template has a dynamic reference, which is usually compared unresolved."},
	{isKeyAlias, "Suspect: the alias may point to this very key; the values cannot show that."},
	{looksTheSame, "Suspect: AWS reports a difference between values that read the same."},
}

const unreadNote = "Suspect: it is absent in every checked instance, so CloudFormation may never read it back. " +
	"A real removal looks the same."

func suspect(leaves []leaf) string {
	var notes []string
	for _, s := range suspicions {
		if slices.ContainsFunc(leaves, s.matches) {
			notes = append(notes, s.note)
		}
	}
	return strings.Join(notes, " ")
}

var holdsCapacity = property(
	sites("AWS::AutoScaling::AutoScalingGroup", "/DesiredCapacity"),
	sites("AWS::ECS::Service", "/DesiredCount"),
	sites("AWS::EKS::Nodegroup", "/DesiredSize"),
	sites("AWS::DynamoDB::", "/ReadCapacityUnits", "/WriteCapacityUnits"),
)

func isCapacity(l leaf) bool {
	return holdsCapacity(l.at) && isDigits(l.expected.text) && isDigits(l.actual.text)
}

var holdsVersion = property(sites("", "/EngineVersion"))

// isMinorUpgrade takes the major version to be 15 in 15.4, and 8.0 in 8.0.35.
func isMinorUpgrade(l leaf) bool {
	if !holdsVersion(l.at) {
		return false
	}
	from, to := versionNumbers(l.expected.text), versionNumbers(l.actual.text)
	major := min(len(from), len(to)-1, 2)
	return major > 0 && slices.Equal(from[:major], to[:major]) && slices.Compare(from, to) < 0
}

func versionNumbers(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func isReference(l leaf) bool { return strings.Contains(l.expected.text, "{{resolve:") }

func isKeyAlias(l leaf) bool {
	isAlias := func(v value) bool { return strings.HasPrefix(v.text, "alias/") || strings.Contains(v.text, ":alias/") }
	return holdsKey(l.at) && l.expected.text != "" && l.actual.text != "" && isAlias(l.expected) != isAlias(l.actual)
}

func looksTheSame(l leaf) bool {
	return l.expected.shape == l.actual.shape && l.expected.text == l.actual.text &&
		l.actual.text != "" && !strings.Contains(l.actual.text, redactionMark)
}

// propertyKey names one property of a set's template.
type propertyKey struct{ stackSetID, nestedPath, logicalID, path string }

func propertyOf(f *report.Finding) propertyKey {
	return propertyKey{f.StackSetID, f.NestedPath, f.LogicalID, f.Path}
}

// neverReadBack returns the properties that are absent in every checked
// instance of their set. One instance alone suggests nothing.
func neverReadBack(r *report.Report) map[propertyKey]bool {
	absentIn := map[propertyKey]map[instanceKey]bool{}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Kind == report.KindModified && f.Actual == absent && f.Expected != absent {
			key := propertyOf(f)
			if absentIn[key] == nil {
				absentIn[key] = map[instanceKey]bool{}
			}
			absentIn[key][instanceOf(f)] = true
		}
	}
	checked := map[string]int{}
	for i := range r.Instances {
		if in := &r.Instances[i]; in.Status != report.NotChecked {
			checked[in.StackSetID]++
		}
	}
	unread := map[propertyKey]bool{}
	for key, instances := range absentIn {
		unread[key] = len(instances) > 1 && len(instances) == checked[key.stackSetID]
	}
	return unread
}
