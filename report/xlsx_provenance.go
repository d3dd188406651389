package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/sheet"
)

func (s summarySheet) provenance(digest string) {
	run := &s.r.Run
	s.section("Where this report comes from")
	s.fact("Run", sheet.Text(run.ID))
	s.fact("Made by", sheet.Text(fmt.Sprintf("driftaudit %s, rules version %d", run.ToolVersion, run.RulesVersion)))
	s.fact("Organization", sheet.Text(cmp.Or(run.OrganizationID, "none known")))
	s.fact("Management account", sheet.ID(cmp.Or(run.ManagementAccount, "none known")))
	s.fact("Caller", sheet.Text(run.CallerARN+" ("+run.CallerKind+")"))
	modes := map[string]bool{}
	for _, search := range s.r.Searches {
		modes[search.CallAs] = true
	}
	s.fact("Called as", sheet.Text(strings.Join(slices.Sorted(maps.Keys(modes)), ", ")))
	entered := 0
	for _, account := range s.r.Accounts {
		if account.RoleARN != "" {
			entered++
		}
	}
	if role := run.Parameters.RoleName; role == "" {
		s.fact("Role assumed", sheet.Text("none"))
	} else {
		s.fact("Role assumed", counted("%s, in %d of %d accounts", role, entered, len(s.r.Accounts)))
	}
	s.fact("Started (UTC)", sheet.Time(run.StartedAt))
	for _, resume := range run.Resumes {
		s.fact("Resumed (UTC)", sheet.Text(resume.At.UTC().Format(time.DateTime)+" by "+resume.CallerARN))
	}
	s.fact("Finished (UTC)", sheet.Time(run.FinishedAt))
	s.fact("Decisions judged as of", sheet.Date(run.AsOf))
	if b := run.Baseline; b != nil {
		s.fact("Baseline", sheet.Text(fmt.Sprintf("Run %s, as of %s\nSHA-256 %s", b.RunID, b.AsOf, b.SHA256)))
	}
	s.fact("SHA-256 of report.json", sheet.ID(digest))
}

// reconciliation counts the records again, so that it can disagree with the summary.
func (s summarySheet) reconciliation() {
	summary := &s.r.Summary
	statuses := map[Status]int{}
	for i := range s.r.Instances {
		statuses[s.r.Instances[i].Status]++
	}
	states := map[State]int{}
	for i := range s.r.Findings {
		states[s.r.Findings[i].State]++
	}
	var found, withCounts, tied, listed int
	var aws AWSCounts
	for i := range s.r.StackSets {
		set := &s.r.StackSets[i]
		found += set.Instances.Total + set.FilteredOut
		if set.AWSCounts == nil {
			continue
		}
		withCounts++
		listed += set.Instances.Total + set.FilteredOut
		aws.Total += set.AWSCounts.Total
		aws.Drifted += set.AWSCounts.Drifted
		aws.Failed += set.AWSCounts.Failed
		if set.TiesOut {
			tied++
		}
	}

	s.section("Reconciliation")
	row := s.table([]int{3, 5, 1}, -1, "Check", "Figures", "Result")
	sum := func(check string, total int, stated []int, rows ...int) {
		var parts []string
		left := total
		for _, n := range rows {
			parts, left = append(parts, counted("%d", n).String()), left-n
		}
		row(sheet.Text(check), counted("%d = %s", total, strings.Join(parts, " + ")), agreement(left == 0 && slices.Equal(stated, rows)))
	}
	in, f := summary.Instances, summary.Findings
	sum("Instances found = filtered out + in scope", found,
		[]int{summary.Filtered.Instances, in.Total}, summary.Filtered.Instances, len(s.r.Instances))
	sum("In scope = in sync + drifted + not checked", in.Total,
		[]int{in.InSync, in.Drifted, in.NotChecked}, statuses[InSync], statuses[Drifted], statuses[NotChecked])
	sum("Findings = open + accepted + equivalent", f.Total,
		[]int{f.Open, f.Accepted, f.Equivalent}, states[StateOpen], states[StateAccepted], states[StateEquivalent])
	result := agreement(tied == withCounts)
	if withCounts == 0 {
		result = sheet.Text("no counts").With(sheet.Muted)
	}
	row(sheet.Text("StackSets tie out with AWS's own counts"),
		counted("AWS gave counts for %d of %d sets, and %d tie out.\nTheir instances: %d listed; AWS counted %d (%d drifted, %d failed).",
			withCounts, len(s.r.StackSets), tied, listed, aws.Total, aws.Drifted, aws.Failed), result)
}

func agreement(agrees bool) sheet.Cell {
	if agrees {
		return sheet.Text("agrees").With(sheet.Good)
	}
	return sheet.Text("DIFFERS").With(sheet.Bad)
}

func (s summarySheet) contents(book *sheet.Book, tables []listing) {
	s.section("In this workbook")
	row := s.table([]int{2, 4, 1, 2}, 2, "Sheet", "Holds", "Rows", "= records in report.json")
	for _, t := range tables {
		row(sheet.Text(strings.Join(book.Names(t.name, t.rows), ", ")), sheet.Text(t.holds), sheet.Int(t.rows), sheet.Text(t.source))
	}
	row(sheet.Text("Settings"), sheet.Text("Every setting that was in force"), sheet.Cell{}, sheet.Cell{})
	row(sheet.Text("Method and limits"), sheet.Text("How status is given, and what is not shown"), sheet.Cell{}, sheet.Cell{})
	s.Row()
	s.text(sheet.Note, "A row shows only the first lines of a long value: select the cell to read the rest. "+
		"A value too long for any cell ends with a mark, and is whole in report.json.")
}
