package worksheet_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/worksheet"
	"github.com/driftaudit/driftaudit/internal/decision/worksheet/worksheettest"
	"github.com/driftaudit/driftaudit/report"
)

const (
	asOf   = "2027-01-15"
	digest = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// audit judges a small organization in which the lone finding has this value.
func audit(value string, decisions []decision.Decision) *report.Report {
	r := &report.Report{
		Run:      report.Run{ID: "run-1", OrganizationID: "o-example", AsOf: asOf, Simulated: true},
		Accounts: []report.Account{{ID: "011111111111", Name: "payments-prod"}, {ID: "222222222222", Name: "sandbox"}},
		Gaps: []report.Gap{
			{ID: "g-suspended", Kind: report.GapAccountSuspended},
			{
				ID: "g-failed", Kind: report.GapCheckFailed, Blocking: true, StackSet: "web-app", Accounts: []string{"011111111111", "222222222222"},
				Regions: []string{"eu-west-1"}, Detail: "The execution role could not be assumed.", Remedy: "Restore the role, then resume.",
			},
		},
	}
	add := func(name, path, actual string, state report.State, accounts int) {
		redacted := name == "secret"
		for i, account := range r.Accounts[:accounts] {
			r.Findings = append(r.Findings, report.Finding{
				ID: fmt.Sprint("f-", name, i), PatternID: "p-" + name + actual[:1], Kind: report.KindModified, State: state, Severity: report.SeverityMedium,
				StackSet: "web-app", Account: account.ID, Region: "eu-west-1", LogicalID: "Group", Owner: "web-team", Redacted: redacted,
				ResourceType: "AWS::AutoScaling::AutoScalingGroup", Path: path, Expected: "2", Actual: actual,
			})
		}
		r.Patterns = append(r.Patterns, report.Pattern{
			ID: "p-" + name + actual[:1], StackSet: "web-app", Severity: report.SeverityMedium, Expected: "2", Actual: actual, Redacted: redacted,
			Accounts: accounts, Regions: []string{"eu-west-1"}, Owners: []string{"web-team"},
		})
	}
	add("size", "/DesiredCapacity", "5", report.StateOpen, 2)
	add("same", "/MinSize", "2.0", report.StateEquivalent, 2)
	add("secret", "/UserData", "[redacted]", report.StateOpen, 1)
	if value != "" {
		add("lone", "/MaxSize", value, report.StateOpen, 1)
	}
	decision.Apply(r, decisions, bind(r, decisions), decision.Terms{AsOf: asOf})
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func save(t *testing.T, r *report.Report, decisions []decision.Decision) string {
	t.Helper()
	var out bytes.Buffer
	path := filepath.Join(t.TempDir(), "decisions.xlsx")
	if err := worksheet.Write(&out, r, decisions, bind(r, decisions), digest, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func sheetFor(t *testing.T, value string, decisions []decision.Decision) string {
	t.Helper()
	return save(t, audit(value, decisions), decisions)
}

// returned merges the files into what was carried, by way of JSON as a bundle does.
func returned(t *testing.T, carried []decision.Decision, paths ...string) (all []decision.Decision) {
	t.Helper()
	given, err := readFiles(paths...)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(must(json.Marshal(decision.Merge(carried, given))), &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func acceptance() map[string]string {
	return map[string]string{"decision": "accept", "owner": "équipe-web", "reason": `=Scaling; "planned", see runbook`, "expires": "2027-03-04", "ticket": "0042"}
}

func wantAccepted(t *testing.T, value string, decisions []decision.Decision, want ...string) {
	t.Helper()
	var got []string
	r := audit(value, decisions)
	for _, f := range r.Findings {
		if f.State == report.StateAccepted {
			got = append(got, f.ID)
		}
	}
	if !r.Gaps[1].Blocking {
		got = append(got, r.Gaps[1].ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("accepted %v, want %v", got, want)
	}
}

func column(t *testing.T, path, heading string) (cells []string) {
	t.Helper()
	f := must(excelize.OpenFile(path))
	defer f.Close()
	rows := must(f.GetRows(worksheet.DecisionsSheet))
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], heading)])
	}
	return cells
}

func TestLayout(t *testing.T) {
	path := sheetFor(t, "=1+1"+strings.Repeat("é", 40_000), nil)
	if got, want := column(t, path, "ID"), []string{"p-size5", "g-failed", "f-secret0", "f-lone0", "f-size0", "f-size1"}; !slices.Equal(got, want) {
		t.Errorf("rows %v, want %v", got, want)
	}
	if got := column(t, path, "Actual")[3]; !strings.HasPrefix(got, "=1+1é") || !strings.HasSuffix(got, worksheet.CutMark) {
		t.Errorf("a long value became %.40q", got)
	}
	if got := column(t, path, "Notes")[2]; got != decision.HiddenValueNote {
		t.Errorf("a redacted finding's notes: %q", got)
	}
	f := must(excelize.OpenFile(path))
	defer f.Close()
	var rules []string
	for _, rule := range must(f.GetDataValidations(worksheet.DecisionsSheet)) {
		rules = append(rules, rule.Type+" "+rule.Sqref)
	}
	if want := []string{"list J2:J7", "date M2:M7"}; !slices.Equal(rules, want) {
		t.Errorf("rules %v, want %v", rules, want)
	}
	for name, wants := range map[string][]string{worksheet.DecisionsSheet: {"SIMULATED"}, worksheet.GuideSheet: {"SIMULATED", digest, "Prepared by", "Reviewed by"}} {
		for _, want := range wants {
			if !strings.Contains(fmt.Sprint(must(f.GetRows(name))), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestAnInlinePolicyIsShownWhole(t *testing.T) {
	document := `{"Statement":[` + strings.Repeat(`{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"},`, 170) + `{"Action":"*"}]}`
	r := audit("7", nil)
	p := &r.Patterns[0]
	p.StackSet, p.StackName, p.Document = "", "app-masked", document
	for i := range r.Findings[:2] {
		f := &r.Findings[i]
		f.Kind, f.StackSet, f.StackName, f.Document = report.KindUndeclaredGrant, "", "app-"+f.Account, document
	}
	r.Findings[5].Document = "{}"
	r.Gaps[1].StackSet, r.Gaps[1].StackName = "", "legacy"
	path := save(t, r, nil)
	long := "LONG: select this cell to read to the end.\n" + document
	if got := column(t, path, "Policy document"); !slices.Equal(got, []string{long, "", "", "{}", long, long}) {
		t.Errorf("documents %.80q", got)
	}
	want := []string{"app-masked (stack)", "legacy (stack)", "web-app", "web-app", "app-011111111111 (stack)", "app-222222222222 (stack)"}
	if got := column(t, path, "StackSet or stack"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	worksheettest.Fill(t, path, p.ID, acceptance())
	if got := returned(t, nil, path); len(got) != 1 || got[0].Match.PatternID != p.ID || got[0].Decision != decision.Accept {
		t.Errorf("read back %+v", got)
	}
}

func TestEqualInputGivesEqualBytes(t *testing.T) {
	first := must(os.ReadFile(sheetFor(t, "7", nil)))
	for range 5 {
		if !bytes.Equal(first, must(os.ReadFile(sheetFor(t, "7", nil)))) {
			t.Fatal("the bytes differ")
		}
	}
}

func TestAnUntouchedSheetSaysNothing(t *testing.T) {
	yaml := []decision.Decision{{
		Match:  decision.Match{StackSet: []string{"*"}},
		Answer: decision.Answer{Decision: "accept", Owner: "team", Reason: "=監査 _x0041_ <&> 😀", Ticket: "1e3", Expires: "2027-03-04"},
	}}
	prefilled := sheetFor(t, "7", yaml)
	if got, want := column(t, prefilled, "Decision"), []string{"accept", "", "accept", "accept", "", ""}; !slices.Equal(got, want) {
		t.Errorf("prefilled %q, want %q", got, want)
	}
	if got := returned(t, nil, sheetFor(t, "7", nil), prefilled, save(t, &report.Report{}, nil)); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
	worksheettest.Fill(t, prefilled, "f-lone0", map[string]string{"expires": "2027-12-31"})
	wantAccepted(t, "7", returned(t, nil, prefilled), "f-lone0")
}

func TestQuarters(t *testing.T) {
	first := sheetFor(t, "7", nil)
	for _, id := range []string{"p-size5", "p-lone7", "g-failed"} {
		worksheettest.Fill(t, first, id, acceptance())
	}
	worksheettest.Fill(t, first, "f-size1", map[string]string{"Decision": "revert"})
	carried := returned(t, nil, first)
	wantAccepted(t, "7", carried, "f-size0", "f-lone0", "g-failed")

	// The prefilled sheet is enough by itself, and adds nothing to what is carried.
	untouched := sheetFor(t, "7", carried)
	wantAccepted(t, "7", returned(t, nil, untouched), "f-size0", "f-lone0", "g-failed")
	if again := returned(t, carried, untouched, untouched); !bytes.Equal(must(json.Marshal(again)), must(json.Marshal(carried))) {
		t.Errorf("an untouched sheet changed the decisions to %+v", again)
	}

	// The value changes. Only choosing again accepts the new one.
	changed := sheetFor(t, "8", carried)
	wantAccepted(t, "8", returned(t, carried, changed, untouched), "f-size0", "g-failed")
	worksheettest.Fill(t, changed, "f-lone0", map[string]string{"decision": "accept"})
	wantAccepted(t, "8", returned(t, carried, changed), "f-size0", "f-lone0", "g-failed")

	// One copy withdraws, in both ways, while the finding is absent. An untouched copy does not undo that.
	withdrawn := sheetFor(t, "", carried)
	worksheettest.Fill(t, withdrawn, "f-lone0", map[string]string{"decision": "withdraw"})
	worksheettest.Fill(t, withdrawn, "f-size1", map[string]string{"decision": ""})
	carried = returned(t, returned(t, carried, withdrawn, untouched), untouched)
	wantAccepted(t, "7", carried, "f-size0", "f-size1", "g-failed")
	if got, want := column(t, sheetFor(t, "7", carried), "Decision"), []string{"accept", "accept", "", "", "", ""}; !slices.Equal(got, want) {
		t.Errorf("prefilled %q, want %q", got, want)
	}
}

func largePattern(findings int, value string) *report.Report {
	r := &report.Report{Patterns: []report.Pattern{{ID: "p-1"}}}
	for i := range findings {
		r.Findings = append(r.Findings, report.Finding{ID: fmt.Sprint("f-", i), PatternID: "p-1", Expected: value, Actual: value})
	}
	return r
}

func TestLongValuesLeaveFewerRows(t *testing.T) {
	rows, leftOut := worksheet.BuildRows(largePattern(worksheet.MaxWrittenRows, strings.Repeat("界", worksheet.MaxShownRunes)), nil, nil)
	if want := worksheet.MaxTextBytes / (6 * worksheet.MaxShownRunes); len(rows) > want+2 || len(rows)+leftOut != worksheet.MaxWrittenRows+1 {
		t.Errorf("%d rows and %d left out, want about %d rows", len(rows), leftOut, want)
	}
}

func TestTheLargestSheetSaysWhatItLeavesOutAndIsRead(t *testing.T) {
	path := save(t, largePattern(worksheet.MaxWrittenRows+6, "1"), nil)
	if got := returned(t, nil, path); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
	f := must(excelize.OpenFile(path))
	defer f.Close()
	rows := must(f.Rows(worksheet.DecisionsSheet))
	defer rows.Close()
	for range 2 {
		rows.Next()
	}
	if got := must(rows.Columns())[1]; got != worksheet.LeftOutText(7) {
		t.Errorf("the first row says %q", got)
	}
}

func BenchmarkWrite(b *testing.B) {
	r := largePattern(100_000, strings.Repeat("x", 100))
	for b.Loop() {
		if err := worksheet.Write(io.Discard, r, nil, nil, digest, b.TempDir()); err != nil {
			b.Fatal(err)
		}
	}
}

func bind(r *report.Report, decisions []decision.Decision) decision.Bindings {
	return decision.Bindings{}.Bind(decisions, r, decision.History{})
}
