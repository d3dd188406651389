package decision

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func row(reason string, revision int) Decision {
	d := sheetOf(Accept, Match{ID: "f-1"}, one("v"))
	d.Reason, d.Sheet.Revision = reason, revision
	return d
}

func prefilled(reason string, revision int) Decision {
	d := row(reason, revision)
	d.Sheet.Prefilled = true
	return d
}

func inYAML(reason string) Decision {
	d := accept(Match{ID: "f-1"})
	d.Reason = reason
	return d
}

func TestMerge(t *testing.T) {
	type list = []Decision
	withdrawal := row("gone", 2)
	withdrawal.Decision = Withdraw
	for name, c := range map[string]struct {
		earlier, given list
		want           string // reasons, with revisions
	}{
		"carried":                      {list{row("a", 1)}, nil, "a1"},
		"changed row replaces":         {list{row("a", 1)}, list{row("b", 1)}, "b2"},
		"same sheet again":             {list{row("a", 1)}, list{row("a", 1)}, "a1"},
		"copies collapse":              {nil, list{prefilled("a", 1), prefilled("a", 1)}, "a1"},
		"untouched yields to changed":  {list{row("a", 1)}, list{row("b", 2), prefilled("a", 1)}, "b2"},
		"untouched comes back late":    {list{row("b", 2)}, list{prefilled("a", 1)}, "b2"},
		"untouched, but more recent":   {list{row("a", 1)}, list{prefilled("c", 3), prefilled("b", 2)}, "c3"},
		"two changes conflict":         {list{row("a", 1)}, list{row("b", 2), row("c", 2)}, "b2 c2"},
		"a new answer ends a conflict": {list{row("b", 2), row("c", 2)}, list{row("d", 3)}, "d3"},
		"withdrawal":                   {list{row("a", 1)}, list{withdrawal, prefilled("a", 1)}, "gone2"},
		"withdrawn stays withdrawn":    {list{withdrawal}, list{prefilled("a", 1)}, "gone2"},
		"YAML is added":                {list{row("a", 1)}, list{inYAML("y")}, "a1 y"},
		"the last copy counts":         {nil, list{row("a", 1), row("b", 1), row("a", 1)}, "b1 a1"},
	} {
		got := Merge(c.earlier, c.given)
		if reasons(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, reasons(got), c.want)
		}
		if diff := cmp.Diff(got, Merge(got, nil)); diff != "" {
			t.Errorf("%s, carried: %s", name, diff)
		}
		if diff := cmp.Diff(got, Merge(got, c.given)); diff != "" && !slices.ContainsFunc(c.given, func(d Decision) bool { return !d.FromSheet() }) {
			t.Errorf("%s, given again: %s", name, diff)
		}
	}
}

func reasons(all []Decision) string {
	var words []string
	for _, d := range all {
		if d.FromSheet() {
			d.Reason += fmt.Sprint(d.Sheet.Revision)
		}
		words = append(words, d.Reason)
	}
	return strings.Join(words, " ")
}

// Old bundles hold this form and these digests.
func TestStoredForm(t *testing.T) {
	r := sample()
	b := ShownIn(r)
	got, err := json.Marshal(Merge(nil, []Decision{
		accept(Match{ID: "f-1", OU: one("/")}),
		sheetOf(Revert, Match{ID: "f-1"}, b.Words(Match{ID: "f-1"})),
		sheetOf(Accept, Match{PatternID: "p-1"}, b.Words(Match{PatternID: "p-1"})),
		sheetOf(Accept, Match{Gap: "g-1"}, b.Words(Match{Gap: "g-1"})),
	}))
	if err != nil {
		t.Fatal(err)
	}
	const answer = `"owner":"team","reason":"why","expires":"2027-01-15","source":`
	const fromSheet = answer + `{"file":"d.xlsx","row":9},"spreadsheet":`
	const want = `[{"match":{"id":"f-1","ou":["/"]},"decision":"accept",` + answer + `{"file":"d.yaml","line":2}},` +
		`{"match":{"id":"f-1"},"decision":"revert",` + fromSheet + `{"bound_to":["v-f1257feaf73ce139"],"revision":1}},` +
		`{"match":{"pattern_id":"p-1"},"decision":"accept",` + fromSheet + `{"bound_to":["v-2da3134fd45cb9d2","v-b24bd780","i-aa7ea159e8","i-c01c5ee023"],"revision":1}},` +
		`{"match":{"gap":"g-1"},"decision":"accept",` + fromSheet + `{"bound_to":["i-486a53a095","i-c92fca8b72"],"revision":1}}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
