package yaml_test

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
	"github.com/driftaudit/driftaudit/internal/decision/input"
)

//go:embed testdata/sample.yaml
var sampleYAML string

func parse(t *testing.T, name, content string) ([]decision.Decision, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	decisions, _, err := files.Read([]string{path}, nil)
	return decisions, err
}

func wantFault(t *testing.T, name, content, want string) {
	t.Helper()
	if _, err := parse(t, name, content); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q:\n got %v\nwant %s", content, err, want)
	}
}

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
		got, err := parse(t, "d.yaml", text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	for _, text := range []string{"decisions: []", "decisions:\n# none yet\n"} {
		if got, err := parse(t, "d.yaml", text); len(got) > 0 || err != nil {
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

		revert("{id: a}\n  reason: " + strings.Repeat("é", input.MaxTextRunes+1)): "reason is longer than the limit",
		"&a [*a]": "nested deeper than the limit",
		strings.Repeat("[", 20) + strings.Repeat("]", 20): "nested deeper than the limit",
		bomb:                               "once aliases are expanded",
		strings.Repeat("#", 4<<20+1):       "limit of 4 MiB",
		strings.Repeat("- {}\n", 10_000+1): "limit of 10000 decisions",
		strings.Repeat("- a\n", 200+5):     "\n  and 5 more",
	} {
		wantFault(t, "d.yaml", text, want)
	}
}
