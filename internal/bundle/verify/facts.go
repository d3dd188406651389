package verify

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/bundle/verify/readback"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/report"
)

// facts names what in report.json is observed or given, and so is the same
// under any rules. A name that ends in [] stands for which records there are.
// Findings, gaps and earlier findings may come and go with the rules.
var facts = map[string]string{
	"": "accounts[] searches[] stack_sets[] instances[] stacks[] decisions[] history unverified_gaps",
	"run.": "id tool_version started_at finished_at as_of caller_arn caller_kind organization_id management_account " +
		"simulated grants partial endpoints resumes baseline parameters",
	"summary.":    "filtered_out",
	"accounts[].": "id name state ou_path ou_ids owner role_arn stack_regions",
	"searches[].": "account call_as regions failed_regions stack_sets",
	"stack_sets[].": "name admin_account owning_account admin_region permission_model call_as control_tower owner " +
		"operation_id operation_status adopted operation_started_at operation_ended_at filtered_out aws_counts template_digest listed_in_part",
	"instances[].": "stack_set_id stack_set account region stack_id aws_status",
	"stacks[].":    "account region name stack_id stack_status owner template_digest aws_status",
	"findings[].": "kind stack_set_id stack_set stack_name document account region stack_id nested_path logical_id physical_id resource_type " +
		"path difference_type expected actual redacted checked_at pattern_id change_candidates",
	"gaps[].":      "kind stack_set_id stack_set stack_name logical_id",
	"decisions[].": "decision owner reason expires approver ticket source match first_applied moved_from",
}

// totals names what follows from a report's own records.
var totals = map[string]string{
	"":              "summary patterns[]",
	"stack_sets[].": "instances",
	"patterns[].": "kind severity stack_set_id stack_set nested_path logical_id resource_type path expected actual redacted " +
		"findings open accepted equivalent accounts regions owners",
}

// compareNames reports where stored differs from a report in one of the names.
// added tells whether one that stored lacks may have been added since.
func (v *Result) compareNames(stored []byte, r *report.Report, names map[string]string, source string, added func(difference) bool) error {
	var derived bytes.Buffer
	if err := r.Write(&derived, report.FormatJSON, report.WriteOptions{}); err != nil {
		return err
	}
	var listed []string
	for parent, members := range names {
		for member := range strings.FieldsSeq(members) {
			listed = append(listed, "."+parent+member)
		}
	}
	for _, d := range diffJSON(nil, difference{stored: stored, derived: derived.Bytes()}) {
		within := func(name string) bool {
			return d.name == name || d.name+"[]" == name || strings.HasPrefix(d.name, name+"[") || strings.HasPrefix(d.name, name+".") && !strings.HasSuffix(name, "[]")
		}
		if slices.ContainsFunc(listed, within) && (d.stored != nil || !added(d)) {
			v.Differences = append(v.Differences, d.against(source))
		}
	}
	return nil
}

// compareMeaning holds an earlier edition's files against each other, and against today's report.
func (v *Result) compareMeaning(b *bundle.Bundle, judging bundle.Judging) error {
	today := v.Report
	text, err := os.ReadFile(b.Path(bundle.ReportJSON))
	if err != nil {
		return err
	}
	stored, err := report.Load(bytes.NewReader(text))
	if err = cmp.Or(err, readback.Unambiguous(text)); err != nil {
		v.differs("%s: %v", bundle.ReportJSON, err)
		return nil
	}
	if v.Report = stored; stored.Run.RulesVersion != judging.Edition {
		v.differs("%s is of edition %d, and judging.json names edition %d", bundle.ReportJSON, stored.Run.RulesVersion, judging.Edition)
	}
	judge.Summarize(stored)
	isEmpty := func(d difference) bool { return slices.Contains([]string{`""`, "[]", "0", "false"}, string(d.derived)) }
	isField := func(d difference) bool { return !strings.HasSuffix(d.name, "[]") } // and not a whole record
	err = errors.Join(v.compareNames(text, today, facts, "the observations", isEmpty), v.compareNames(text, stored, totals, "its own records", isField))
	v.compareJudgements(stored, today, judging.Inputs)
	v.Differences = append(v.Differences, readback.Compare(b, stored, v.Digest)...)
	return err
}
