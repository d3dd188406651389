package report

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

type workbook struct {
	*excelize.File
	t *testing.T
}

func openWorkbook(t *testing.T, data []byte) workbook {
	t.Helper()
	file, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return workbook{file, t}
}

func (w workbook) rows(name string) [][]string {
	w.t.Helper()
	rows, err := w.GetRows(name)
	if err != nil {
		w.t.Fatal(err)
	}
	return rows
}

// text gives a line for each row, with | between the cells that are not blank.
func (w workbook) text(name string) string {
	var text strings.Builder
	for _, row := range w.rows(name) {
		text.WriteString(strings.Join(slices.DeleteFunc(row, func(s string) bool { return s == "" }), "|") + "\n")
	}
	return text.String()
}

func (w workbook) wantText(name string, parts ...string) {
	w.t.Helper()
	text := w.text(name)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%s lacks %q:\n%s", name, part, text)
		}
	}
}

func TestWorkbookSummary(t *testing.T) {
	book := openWorkbook(t, written(t, sampleReport(), FormatXLSX))
	book.wantText("Summary",
		simulatedWarning, "Endpoint overrides|AWS_ENDPOINT_URL=http://127.0.0.1:4566", "INCOMPLETE. ", "Coverage|LIMITED",
		"IN SYNC|DRIFTED|NOT CHECKED\n8|4|3\nJudged from a sample: 4\nResources not checked, in all instances read: 8|",
		"HIGH|2|security-baseline|AuditRole /MaxSessionDuration: 3600 → 43200", "Blocking|1: STACK_SET_BUSY (1)",
		"SHA-256 of report.json|"+sampleDigest(t), "Started (UTC)|2026-10-01 06:00:00", "DriftAudit, in 1 of 6 accounts",
		"20 = 5 + 15|agrees", "15 = 8 + 4 + 3|agrees", "24 = 22 + 1 + 1|agrees", "16 listed; AWS counted 16 (4 drifted, 2 failed).|agrees")
	book.wantText("Settings", "--exclude-stack-sets|scratch-*", "--external-id|(not set)", "--rate|2", "--only-new|no")
	book.wantText("Method and limits", "never deploys to the management account", "SOC 2|CC7.1, CC8.1")
	for _, name := range book.GetSheetList() {
		if margins, err := book.GetHeaderFooter(name); err != nil || !strings.Contains(margins.OddHeader, "SIMULATED") {
			t.Errorf("%s prints without SIMULATED: %v", name, err)
		}
	}
}

func TestReconciliationCanFail(t *testing.T) {
	for want, spoil := range map[string]func(*Report){
		"20 = 5 + 14|DIFFERS":     func(r *Report) { r.Instances = r.Instances[1:] },
		"15 = 9 + 3 + 3|DIFFERS":  func(r *Report) { r.Instances[0].Status = InSync },
		"24 = 21 + 2 + 1|DIFFERS": func(r *Report) { r.Findings[0].State = StateAccepted },
		"2 failed).|DIFFERS":      func(r *Report) { r.StackSets[0].TiesOut = false },
	} {
		r := sampleReport()
		spoil(r)
		openWorkbook(t, written(t, r, FormatXLSX)).wantText("Summary", want)
	}
}

func TestWorkbookHasARowForEachRecord(t *testing.T) {
	r := sampleReport()
	book := openWorkbook(t, written(t, r, FormatXLSX))
	order := []string{"Summary"}
	for _, c := range []struct {
		name string
		rows int
	}{
		{"Findings", len(r.Findings)}, {"Patterns", len(r.Patterns)}, {"By owner", 3}, {"Gaps", len(r.Gaps)},
		{"StackSets", len(r.StackSets)}, {"Coverage", 6}, {"Instances", len(r.Instances)}, {"Accounts", len(r.Accounts)},
		{"Where we searched", len(r.Searches)}, {"Decisions", len(r.Decisions)}, {"Since baseline", 3},
	} {
		order = append(order, c.name)
		if got := len(book.rows(c.name)) - 1; got != c.rows {
			t.Errorf("%s has %d rows, want %d", c.name, got, c.rows)
		}
		if !slices.ContainsFunc(book.rows("Summary"), func(row []string) bool {
			return len(row) > 6 && row[0] == c.name && row[6] == strconv.Itoa(c.rows)
		}) {
			t.Errorf("the summary does not give %s %d rows", c.name, c.rows)
		}
	}
	if diff := cmp.Diff(append(order, "Settings", "Method and limits"), book.GetSheetList()); diff != "" {
		t.Error(diff)
	}
}

func TestWorkbookCells(t *testing.T) {
	book := openWorkbook(t, written(t, sampleReport(), FormatXLSX))
	for _, c := range []struct {
		sheet string
		row   int
		want  map[string]string
	}{
		{"Findings", 0, map[string]string{
			"Account": zeroLedID, "Account name": "payments-prod", "Expected": "3600", "Actual": "43200", "Decision": "",
			"Change candidates (not proof)": "Possibly UpdateRole by arn:aws:sts::000123456789:assumed-role/BreakGlass/on-call [BREAK-GLASS] at 2026-09-22T06:00:00Z (event e-1)\n" +
				"Possibly TagRole by arn:aws:iam::000123456789:role/Deployer at 2026-09-01T06:00:00Z (event e-2)\nEvents older than 90 days cannot be looked up.",
		}},
		{"Findings", 2, map[string]string{"State": "ACCEPTED", "Decision": "accept", "Expires or due": "2027-03-31", "Approver": "risk-office"}},
		{"By owner", 0, map[string]string{"Owner": "payments-team", "Open findings": "7", "High": "3", "Overdue or expired": "1", "Accepted": "1"}},
		{"Gaps", 1, map[string]string{"Blocking": "no", "Accounts": "000123456789 (payments-prod)", "Regions": "ap-south-1", "Decision": "accept"}},
		{"StackSets", 0, map[string]string{"In sync": "4", "Of which sampled": "2", "Resources not checked": "4", "AWS: total": "9", "Ties out with AWS": "yes"}},
		{"StackSets", 2, map[string]string{"AWS: total": "", "Ties out with AWS": "no counts"}},
		{"Instances", 0, map[string]string{
			"Status": "DRIFTED", "Checked by AWS (UTC)": "2026-10-01 06:03:00", "Operation ID": "0d3e5b1a-77c4-4f0e-b2a9-5c6d1e8f9a20",
			"Re-perform": "IN_ACCOUNT=000123456789 aws cloudformation describe-stack-instance --stack-set-name security-baseline --stack-instance-account 000123456789 " +
				"--stack-instance-region eu-west-1 --call-as DELEGATED_ADMIN --region us-east-1",
		}},
		{"Instances", 4, map[string]string{"Basis": "SAMPLED", "Resources not checked": ""}},
		{"Instances", 6, map[string]string{"Status": "NOT_CHECKED", "AWS status (any age)": "IN_SYNC", "Reason not checked": "ACCOUNT_SUSPENDED"}},
		{"Since baseline", 0, map[string]string{"Outcome": "UNVERIFIED"}},
		{"Since baseline", 1, map[string]string{"Outcome": "FIXED"}},
	} {
		wantFields(t, byHeader(book.rows(c.sheet))[c.row], c.want)
	}
}

func TestInstanceCommandIsQuoted(t *testing.T) {
	got := instanceCommand(&StackSet{}, &Instance{StackSet: "a; $(id) 'b'"})
	if want := ` --stack-set-name 'a; $(id) '"'"'b'"'"'' `; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestWorkbookOfACleanRealAudit(t *testing.T) {
	book := openWorkbook(t, written(t, emptyReport(), FormatXLSX))
	book.wantText("Summary", "CLEAN. ", "Coverage|FULL", "0|0|0")
	if text := book.text("Summary"); strings.Contains(text, "SIMULATED") || strings.Contains(text, "Endpoint") {
		t.Errorf("warnings that do not apply:\n%s", text)
	}
	if sheets := book.GetSheetList(); slices.Contains(sheets, "Decisions") || slices.Contains(sheets, "Since baseline") {
		t.Errorf("sheets: %v", sheets)
	}
	if rows := book.rows("Findings"); len(rows) != 1 {
		t.Errorf("Findings has %d rows, want only headers", len(rows))
	}
}

func TestWorkbookRollsOver(t *testing.T) {
	r := largeReport(250, 3)
	var out bytes.Buffer
	if err := writeXLSX(&out, r, "0", xlsx.Options{TempDir: t.TempDir(), MaxRows: 100}); err != nil {
		t.Fatal(err)
	}
	book := openWorkbook(t, out.Bytes())
	book.wantText("Summary", "Instances, Instances (2), Instances (3)|Each stack instance in scope|250")
	var got, want []string
	for _, name := range []string{"Instances", "Instances (2)", "Instances (3)"} {
		for _, record := range byHeader(book.rows(name)) {
			got = append(got, record["Stack ARN"])
		}
	}
	for _, in := range r.Instances {
		want = append(want, in.StackID)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
