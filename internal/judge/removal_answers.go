package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/report"
)

// answeredRemovals gives the ids of those that the baseline accepted for what they
// are, where that acceptance has not run out, and no decision now says otherwise.
func answeredRemovals(inputs Inputs) map[string]bool {
	answered := map[string]bool{}
	var findings []report.Finding
	for _, f := range cmp.Or(inputs.Baseline, &Baseline{}).Findings {
		if isRemoval(f.Kind) && !isOpen(&f, inputs.AsOf) && slices.Contains(inputs.Baseline.AcceptedRemovals, f.ID) {
			answered[f.ID], findings = true, append(findings, *decision.AsFinding(&f))
		}
	}
	for _, id := range decision.Opposed(findings, inputs.Decisions) {
		delete(answered, id)
	}
	return answered
}

// acceptedRemovals leaves out what a glob took in that names no kind. That may be older
// than the removal, so it must not end the wait for good.
func acceptedRemovals(r *report.Report, before []string) (ids []string) {
	aimed := map[string]bool{}
	for _, use := range r.Decisions {
		for field := range strings.FieldsSeq(use.Match) {
			if key, _, _ := strings.Cut(field, "="); key == "id" || key == "pattern_id" || key == "kind" {
				aimed[use.Source] = true
			}
		}
	}
	for _, f := range r.Findings {
		if isRemoval(f.Kind) && f.State == report.StateAccepted && aimed[f.Decision.Source] {
			ids = append(ids, f.ID)
		}
	}
	for _, f := range r.Unverified {
		if slices.Contains(before, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}
