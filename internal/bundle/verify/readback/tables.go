package readback

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

// table is what one table must show of report.json.
type table struct {
	sheet, page string // its name in the workbook, and its id in the page if it is there
	headers     []string
	rows        [][]string
}

// newTable takes the headers joined by commas, and a function that gives a record's cells in that order.
func newTable[T any](sheet, page, headers string, records []T, cells func(T) []string) table {
	t := table{sheet: sheet, page: page, headers: strings.Split(headers, ",")}
	for _, record := range records {
		t.rows = append(t.rows, cells(record))
	}
	return t
}

const decisionHeaders = ",Decision,Decision status,Decision owner,Decision reason,Expires or due,Approver,Ticket"

func decided(d *report.Decision, cells ...string) []string {
	d = cmp.Or(d, &report.Decision{})
	return append(cells, d.Decision, string(d.Status), d.Owner, d.Reason, d.Expires, d.Approver, d.Ticket)
}

func counted(cells []string, counts ...int) []string {
	for _, n := range counts {
		cells = append(cells, strconv.Itoa(n))
	}
	return cells
}

func yes(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func findingsTable(r *report.Report) table {
	return newTable("Findings", "findings", "Finding ID,Severity,State,Kind,StackSet,Account,Region,Nested path,Logical ID,Property path,Expected,Actual,"+
		"Resource type,Difference,Redacted,Owner,Since baseline,Acceptance lapsed,First seen (UTC),Checked by AWS (UTC),Physical ID,Stack ARN,Pattern ID"+decisionHeaders,
		r.Findings, func(f report.Finding) []string {
			return decided(f.Decision, f.ID, string(f.Severity), string(f.State), string(f.Kind), f.StackSet, f.Account, f.Region, f.NestedPath, f.LogicalID, f.Path, f.Expected, f.Actual,
				f.ResourceType, f.DifferenceType, yes(f.Redacted), f.Owner, string(f.Change), yes(f.Lapsed), moment(f.FirstSeen), moment(f.CheckedAt), f.PhysicalID, f.StackID, f.PatternID)
		})
}

func instancesTable(page string, instances []report.Instance) table {
	return newTable("Instances", page, "StackSet,Account,Region,Status,Reason not checked,Basis,AWS status (any age),Checked by AWS (UTC),Stack ARN,Resources checked,Resources not checked",
		instances, func(i report.Instance) []string {
			cells := []string{i.StackSet, i.Account, i.Region, string(i.Status), string(i.Reason), string(i.Resources.Basis), i.AWSStatus, moment(i.CheckedAt), i.StackID}
			if i.Resources.Basis != report.BasisRead {
				return append(cells, "", "")
			}
			return counted(cells, i.Resources.Checked, i.Resources.NotChecked)
		})
}

// tables lists all but the instances, of which the page has only some.
func tables(r *report.Report) []table {
	var coverage [][]string
	for _, set := range r.StackSets {
		for _, res := range set.Resources {
			coverage = append(coverage, []string{set.Name, res.LogicalID, res.ResourceType, string(res.Coverage)})
		}
	}
	byOwner := map[string]map[string]int{}
	for _, f := range r.Findings {
		owner := cmp.Or(f.Owner, "(no owner)")
		if byOwner[owner] == nil {
			byOwner[owner] = map[string]int{}
		}
		byOwner[owner][string(f.State)]++
		byOwner[owner][string(f.State)+" "+string(f.Severity)]++
	}
	return []table{
		findingsTable(r),
		{"Coverage", "coverage", []string{"StackSet", "Logical ID", "Resource type", "Coverage"}, coverage},
		newTable("Patterns", "patterns", "Pattern ID,Severity,Kind,StackSet,Logical ID,Property path,Expected,Actual,Open,Findings,Accepted,Equivalent,Accounts",
			r.Patterns, func(p report.Pattern) []string {
				return counted([]string{p.ID, string(p.Severity), string(p.Kind), p.StackSet, p.LogicalID, p.Path, p.Expected, p.Actual}, p.Open, p.Findings, p.Accepted, p.Equivalent, p.Accounts)
			}),
		newTable("By owner", "owners", "Owner,Open findings,High,Medium,Low,Info,Accepted,Equivalent", slices.Collect(maps.Keys(byOwner)), func(owner string) []string {
			n := byOwner[owner]
			return counted([]string{owner}, n["OPEN"], n["OPEN HIGH"], n["OPEN MEDIUM"], n["OPEN LOW"], n["OPEN INFO"], n["ACCEPTED"], n["EQUIVALENT"])
		}),
		newTable("Gaps", "gaps", "Gap ID,Kind,Blocking,Count,StackSet,Logical ID"+decisionHeaders, r.Gaps, func(g report.Gap) []string {
			return decided(g.Decision, g.ID, string(g.Kind), yes(g.Blocking), strconv.Itoa(g.Count), g.StackSet, g.LogicalID)
		}),
		newTable("StackSets", "sets", "StackSet,StackSet ID,Outcome,Operation ID,Ties out with AWS,Instances in scope,In sync,Of which sampled,Drifted,Not checked,Filtered out",
			r.StackSets, func(s report.StackSet) []string {
				n, tiesOut := s.Instances, yes(s.TiesOut)
				if s.AWSCounts == nil {
					tiesOut = "no counts"
				}
				return counted([]string{s.Name, s.ID, string(s.Outcome), s.OperationID, tiesOut}, n.Total, n.InSync, n.InSyncSampled, n.Drifted, n.NotChecked, s.FilteredOut)
			}),
		newTable("Decisions", "decisions", "Applies to,Source,Findings,Gaps"+decisionHeaders, r.Decisions, func(d report.DecisionUse) []string {
			return decided(&d.Decision, counted([]string{d.Match, d.Source}, d.Findings, d.Gaps)...)
		}),
		newTable("Since baseline", "earlier", "Finding ID,Outcome,State then,Kind,StackSet,Account,Region,Logical ID,Property path,Expected,Actual then"+decisionHeaders,
			slices.Concat(r.Unverified, r.Resolved), func(f report.EarlierFinding) []string {
				return decided(f.Decision, f.ID, string(cmp.Or(f.Reason, "UNVERIFIED")), string(f.State), string(f.Kind), f.StackSet, f.Account, f.Region, f.LogicalID, f.Path, f.Expected, f.Actual)
			}),
		newTable("Accounts", "", "Account,Account name,State,OU", r.Accounts, func(a report.Account) []string { return []string{a.ID, a.Name, a.State, a.OUPath} }),
		newTable("Where we searched", "", "Account,Called as,Regions searched,Regions that could not be searched,StackSets found", r.Searches, func(s report.Search) []string {
			return counted([]string{s.Account, s.CallAs, strings.Join(s.Regions, ", "), strings.Join(s.FailedRegions, ", ")}, s.StackSets)
		}),
	}
}
