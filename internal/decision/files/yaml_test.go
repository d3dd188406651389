package files

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/decision"
)

func parse(name, content string) ([]decision.Decision, error) {
	var r reading
	r.file(name, []byte(content))
	return r.decisions, r.err()
}

func wantFault(t *testing.T, name, content, want string) {
	t.Helper()
	if _, err := parse(name, content); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q:\n got %v\nwant %s", content, err, want)
	}
}

const sampleYAML = `decisions:
  - &usual
    match: {Stack-Set: "web-*", account: [012345670123, 12345678, 1111-2222-3333], kind: modified, actual: 1e3}
    Decision: ACCEPT
    owner: " platform-team "
    reason: >
      Scaling policy
      sets it
    expires: 2027-03-31
    ticket: 0042
  - <<: *usual
    match: {gap: CHECK_FAILED, ou: /Sandbox/, region: EU-*}
    expires: 30 June 2027
---
- {match: {id: f-1}, decision: revert, approver: ~}
`

func TestYAML(t *testing.T) {
	usual := decision.Answer{Decision: "accept", Owner: "platform-team", Reason: "Scaling policy sets it", Expires: "2027-03-31", Ticket: "0042"}
	later := usual
	later.Expires = "2027-06-30"
	want := []decision.Decision{
		{Answer: usual, Source: decision.Source{File: "d.yaml", Line: 2}, Match: decision.Match{
			StackSet: []string{"web-*"}, Account: []string{"012345670123", "000012345678", "111122223333"},
			Kind: []string{"MODIFIED"}, Actual: []string{"1e3"},
		}},
		{Answer: later, Source: decision.Source{File: "d.yaml", Line: 11}, Match: decision.Match{
			Gap: "CHECK_FAILED", OU: []string{"/Sandbox"}, Region: []string{"eu-*"},
		}},
		{Answer: decision.Answer{Decision: "revert"}, Source: decision.Source{File: "d.yaml", Line: 15}, Match: decision.Match{ID: "f-1"}},
	}
	for _, text := range []string{sampleYAML, "\ufeff" + strings.NewReplacer("\n", "\r\n", "  ", "\u00a0\u00a0").Replace(sampleYAML)} {
		got, err := parse("dir/d.yaml", text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	for _, text := range []string{"decisions: []", "decisions:\n# none yet\n"} {
		if got, err := parse("d.yaml", text); len(got) > 0 || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestYAMLFaults(t *testing.T) {
	revert := func(match string) string { return "decisions:\n- decision: revert\n  match: " + match }
	bomb := "- &a [x,x,x,x,x,x,x,x,x]\n"
	for _, name := range "bcdefgh" {
		bomb += "- &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"":                                       "d.yaml: the file is empty",
		"decision: []":                           `line 1: unknown key "decision": did you mean "decisions"?`,
		"# nothing":                              `write "decisions: []"`,
		"{}":                                     `no "decisions" key`,
		"decisions: {match: {id: a}}":            "must be a list",
		"decisions: [accept]":                    "must be a mapping",
		revert("{stackset: a}"):                  `line 3: unknown key "stackset": did you mean "stack_set"?`,
		revert("{colour: a}"):                    "use one of id, pattern_id",
		revert("{id: a, ID: b}"):                 `the key "id" is given twice`,
		revert("{}"):                             "line 2: match is missing or empty",
		revert("{<<: {}}"):                       "match is empty",
		revert("{path: /A, stack_set: }"):        "stack_set is empty",
		revert("{path: /A, region: []}"):         "region must be a single value",
		revert(`{actual: ["0.0.0.0/0"]}`):        "actual must be a single value",
		revert("{actual: !Ref A}"):               "YAML tag",
		revert("{account: 1.23457E+11}"):         "neither an id of 12 digits",
		revert("{id: f-*}"):                      "id takes no glob",
		revert("{gap: g-1, path: /A}"):           "path applies to findings",
		revert("{path: *}"):                      "put quotes around a glob",
		revert("{id: a}\n  expires: 3/4/2027"):   `line 4: expires "3/4/2027" is ambiguous: write 2027-03-04 or 2027-04-03`,
		"- {match: {id: a}, decision: accepted}": `did you mean "accept"?`,
		"- {match: {id: a}, decision: withdraw}": "use one of accept, promote, revert",
		"- {match: {id: a}, decision: accept}":   "missing: owner, reason, expires",
		"- {match: {id: a}}":                     "there is no decision",

		revert("{id: a}\n  reason: " + strings.Repeat("é", maxTextRunes+1)): "reason is longer than the limit",
		"&a [*a]": "nested deeper than the limit",
		strings.Repeat("[", 20) + strings.Repeat("]", 20): "nested deeper than the limit",
		bomb:                                "once aliases are expanded",
		strings.Repeat("#", maxYAMLBytes+1): "limit of 4 MiB",
		strings.Repeat("- {}\n", maxYAMLDecisions+1): "limit of 10000 decisions",
		strings.Repeat("- a\n", maxFaultsListed+5):   "\n  and 5 more",
	} {
		wantFault(t, "d.yaml", text, want)
	}
}

func TestReadListsTheFaultsOfAllFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"good.csv": sampleYAML, "a.yaml": "- {match: {id: a}, decision: rvert}\n- {decision: revert}", "b.csv": "x,y\n"}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Read([]string{"good.csv", "a.yaml", "missing.yaml", "b.csv"}, nil)
	if got != nil || err == nil {
		t.Fatalf("got %v, %v", got, err)
	}
	lines := strings.Split(err.Error(), "\n  ")
	want := []string{"4 faults", "a.yaml line 1: unknown decision", "a.yaml line 2: match is missing", "missing.yaml: ", "b.csv: no row"}
	if !cmp.Equal(lines, want, cmp.Comparer(func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })) {
		t.Errorf("got %v", err)
	}
}

func TestDates(t *testing.T) {
	for _, text := range []string{
		"2027-03-31", "2027/3/31", "20270331", "2027–03–31", "31.03.2027", "3/31/2027", "3/31/27", "31-Mar-27", "31 MARCH 2027",
		"Wednesday, March 31st, 2027", "2027-03-31T00:00:00Z", "3/31/2027 12:00:00 AM", "'2027-03-31", "46477", "46477.99", "46477.9999999",
	} {
		if got, err := parseDate(text, new(false)); got != "2027-03-31" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"01/02/2027", "01.02.2027", "31/03/27", "2027-02-30", "2027", "March 2027", "Q1", "never", "NaN", "-1", "1927-03-31", "36525", "2958466"} {
		if got, err := parseDate(text, new(false)); err == nil {
			t.Errorf("%q: got %q", text, got)
		}
	}
	if got, err := parseDate("46477", nil); err == nil {
		t.Errorf("a number in plain text: got %q", got)
	}
}
