package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

const deletedPrincipalNote = "The principal was deleted: IAM shows its unique id in place of its ARN. " +
	"A new role or user of the same name does not get this access."

var uniqueIDForm = regexp.MustCompile(`^A(ROA|IDA)[A-Z0-9]{8,}$`)

// DeletedPrincipal reports whether the actual value names a principal by its
// unique id, as IAM does once the role or user is gone. A condition may hold
// such an id on purpose, so it does not count.
func DeletedPrincipal(f *report.Finding) bool {
	if !strings.Contains(f.Actual, "AROA") && !strings.Contains(f.Actual, "AIDA") {
		return false
	}
	return slices.ContainsFunc(leavesOf(f), func(l leaf) bool {
		return strings.Contains(l.at.path, "Principal") && !l.at.inCondition() &&
			uniqueIDForm.MatchString(l.actual.text) && !strings.Contains(f.Expected, l.actual.text)
	})
}
