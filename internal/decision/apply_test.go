package decision

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/report"
)

const (
	today = "2027-01-15"
	prod  = "111111111111"
	dev   = "222222222222"
)

func sample() *report.Report {
	finding := func(id, pattern, account, path, actual string) report.Finding {
		return report.Finding{
			ID: id, PatternID: pattern, Account: account, Path: path, Expected: "2", Actual: actual, Owner: "tagged",
			Kind: report.KindModified, State: report.StateOpen, StackSet: "web-app", Region: "eu-west-1",
			LogicalID: "Group", ResourceType: "AWS::AutoScaling::AutoScalingGroup",
		}
	}
	r := &report.Report{
		Accounts: []report.Account{
			{ID: prod, OUPath: "/Workloads/Prod", OUIDs: []string{"r-1", "ou-w", "ou-p"}},
			{ID: dev, OUPath: "/WorkloadsDev", OUIDs: []string{"r-1", "ou-d"}},
		},
		Findings: []report.Finding{
			finding("f-1", "p-1", prod, "/Size", "5"), finding("f-2", "p-1", dev, "/Size", "5"),
			finding("f-3", "p-2", dev, "/Secret", "[redacted]"), finding("f-4", "p-3", dev, "/Same", "2.0"),
		},
		Gaps: []report.Gap{
			{ID: "g-1", Kind: report.GapCheckFailed, Blocking: true, Accounts: []string{prod, dev}, Regions: []string{"eu-west-1"}, Covers: []string{prod + " eu-west-1", dev + " eu-west-1"}},
			{ID: "g-2", Kind: report.GapCheckFailed, Blocking: true, Account: prod, Region: "us-east-1", Covers: one(prod + " us-east-1")},
			{ID: "g-3", Kind: report.GapNoStackSets, Blocking: true, Covers: one("everywhere")},
		},
	}
	r.Findings[2].Redacted, r.Findings[3].State = true, report.StateEquivalent
	return r
}

func one(s string) []string { return []string{s} }

func yamlOf(answer, expires string, m Match) Decision {
	return Decision{Match: m, Answer: Answer{Decision: answer, Owner: "team", Reason: "why", Expires: expires}, Source: Source{File: "d.yaml", Line: 2}}
}

func accept(m Match) Decision { return yamlOf(Accept, today, m) }

func sheetOf(answer string, m Match, boundTo []string) Decision {
	d := yamlOf(answer, today, m)
	d.Source, d.Sheet = Source{File: "d.xlsx", Row: 9}, &Sheet{BoundTo: boundTo, Revision: 1}
	return d
}

// outcome names what was accepted, and then each decision's status.
func outcome(r *report.Report, decisions ...Decision) string {
	Apply(r, decisions, Bindings{}.Bind(decisions, r, History{}), Terms{AsOf: today})
	var words []string
	for _, f := range r.Findings {
		if f.State == report.StateAccepted {
			words = append(words, f.ID)
		}
	}
	for _, g := range r.Gaps {
		if !g.Blocking {
			words = append(words, g.ID)
		}
	}
	for _, d := range r.Decisions {
		words = append(words, string(d.Status))
	}
	return strings.Join(words, " ")
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		match Match
		want  string
	}{
		{Match{}, "UNUSED"},
		{Match{ID: "F-1"}, "f-1 ACTIVE"},
		{Match{ID: "f-1", Account: one(dev)}, "UNUSED"},
		{Match{ID: "f-1", PatternID: "p-2"}, "UNUSED"},
		{Match{ID: "f-4"}, "UNUSED"},
		{Match{ID: "g-1"}, "UNUSED"},
		{Match{PatternID: "p-1"}, "f-1 f-2 ACTIVE"},
		{Match{PatternID: "p-1", OU: one("ou-d")}, "f-2 ACTIVE"},
		{Match{StackSet: one("*")}, "f-1 f-2 f-3 ACTIVE"},
		{Match{StackSet: one("web")}, "UNUSED"},
		{Match{Kind: one("DELETED")}, "UNUSED"},
		{Match{Region: one("us-*")}, "UNUSED"},
		{Match{ResourceType: one("AWS::IAM::*")}, "UNUSED"},
		{Match{LogicalID: one("Role")}, "UNUSED"},
		{Match{Path: []string{"/Other", "/Sec*"}}, "f-3 ACTIVE"},
		{Match{OU: one("/Workloads")}, "f-1 ACTIVE"},
		{Match{OU: one("Workloads/Prod")}, "f-1 ACTIVE"},
		{Match{OU: one("ou-w")}, "f-1 ACTIVE"},
		{Match{OU: one("/")}, "f-1 f-2 f-3 ACTIVE"},
		{Match{Actual: one("*")}, "f-1 f-2 ACTIVE"},
		{Match{ID: "f-3", Actual: one("*")}, "UNUSED"},
		{Match{Gap: "g-1"}, "g-1 ACTIVE"},
		{Match{Gap: "check_failed"}, "g-1 g-2 ACTIVE"},
		{Match{Gap: "CHECK_FAILED", Account: one(prod)}, "g-2 ACTIVE"},
		{Match{Gap: "CHECK_FAILED", Account: []string{prod, dev}}, "g-1 g-2 ACTIVE"},
		{Match{Gap: "CHECK_FAILED", OU: one("ou-w")}, "g-2 ACTIVE"},
		{Match{Gap: "CHECK_FAILED", Region: one("eu-*")}, "g-1 ACTIVE"},
		{Match{Gap: "CHECK_FAILED", StackSet: one("web-*")}, "UNUSED"},
		{Match{Gap: "CHECK_FAILED", Path: one("*")}, "UNUSED"},
		{Match{Gap: "NO_STACK_SETS", Account: one("*")}, "UNUSED"},
	} {
		if got := outcome(sample(), accept(c.match)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.match, got, c.want)
		}
	}
}

func TestPrecedenceAndStatus(t *testing.T) {
	const yesterday = "2027-01-14"
	id, pattern, size := Match{ID: "f-1"}, Match{PatternID: "p-1"}, Match{Path: one("/Size")}
	for name, c := range map[string]struct {
		decisions []Decision
		want      string
	}{
		"id beats pattern":      {[]Decision{yamlOf(Revert, "", id), accept(pattern)}, "f-2 ACTIVE ACTIVE"},
		"pattern beats glob":    {[]Decision{yamlOf(Promote, today, pattern), accept(size)}, "ACTIVE UNUSED"},
		"gap id beats kind":     {[]Decision{yamlOf(Revert, "", Match{Gap: "g-1"}), accept(Match{Gap: "CHECK_FAILED"})}, "g-2 ACTIVE ACTIVE"},
		"last wins":             {[]Decision{accept(id), yamlOf(Revert, "", id)}, "CONFLICTING ACTIVE"},
		"agreement":             {[]Decision{accept(id), accept(id)}, "f-1 UNUSED ACTIVE"},
		"expiry is not hidden":  {[]Decision{yamlOf(Accept, yesterday, id), accept(size)}, "f-2 EXPIRED ACTIVE"},
		"expired gap":           {[]Decision{yamlOf(Accept, yesterday, Match{Gap: "g-1"})}, "EXPIRED"},
		"no expiry, no accept":  {[]Decision{yamlOf(Accept, "", id)}, "EXPIRED"},
		"overdue":               {[]Decision{yamlOf(Revert, yesterday, id)}, "OVERDUE"},
		"done is not overdue":   {[]Decision{yamlOf(Revert, yesterday, Match{ID: "f-gone"})}, "UNUSED"},
		"withdrawn in one copy": {[]Decision{sheetOf(Accept, pattern, nil), sheetOf(Withdraw, pattern, nil)}, "CONFLICTING"},
		"YAML is not withdrawn": {[]Decision{accept(id), sheetOf(Withdraw, id, nil)}, "f-1 ACTIVE"},
	} {
		if got := outcome(sample(), c.decisions...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestApplyRecordsTheDecision(t *testing.T) {
	r := sample()
	unowned := yamlOf(Revert, "", Match{ID: "f-1"})
	unowned.Owner = ""
	outcome(r, accept(Match{ID: "f-3"}), unowned)
	shown := report.Decision{Decision: Accept, Owner: "team", Reason: "why", Expires: today, Source: "d.yaml line 2", Status: report.DecisionActive}
	if diff := cmp.Diff(report.DecisionUse{Decision: shown, Match: "id=f-3", Findings: 1, Detail: HiddenValueNote}, r.Decisions[0]); diff != "" {
		t.Error(diff)
	}
	if f := r.Findings[2]; *f.Decision != shown || f.Owner != "team" || f.Note != HiddenValueNote {
		t.Errorf("got %+v", f)
	}
	if got := r.Findings[0].Owner; got != "tagged" {
		t.Errorf("a decision with no owner left the owner %q", got)
	}
}

func TestASpreadsheetDecisionIsBoundToWhatWasSeen(t *testing.T) {
	seen := sample()
	seen.Findings[2].Path = "/Size" // another value, there all along
	b := ShownIn(seen)
	finding := sheetOf(Accept, Match{ID: "f-1"}, b.Words(Match{ID: "f-1"}))
	pattern := sheetOf(Accept, Match{PatternID: "p-1"}, b.Words(Match{PatternID: "p-1"}))
	gap := sheetOf(Accept, Match{Gap: "g-1"}, b.Words(Match{Gap: "g-1"}))
	broad := accept(Match{Path: one("/Size")})
	change := func(indexes ...int) func(*report.Report) {
		return func(r *report.Report) {
			for _, i := range indexes {
				r.Findings[i].Actual, r.Findings[i].PatternID = "9", "p-9"
			}
		}
	}
	for name, c := range map[string]struct {
		change    func(*report.Report)
		decisions []Decision
		want      string
	}{
		"unchanged":        {change(), []Decision{finding, pattern, gap}, "f-1 f-2 g-1 ACTIVE ACTIVE ACTIVE"},
		"actual changed":   {change(0), []Decision{finding, broad}, "f-2 VALUE_CHANGED ACTIVE"},
		"expected changed": {func(r *report.Report) { r.Findings[0].Expected = "3" }, []Decision{finding}, "VALUE_CHANGED"},
		"part of pattern":  {change(0), []Decision{pattern, broad}, "f-2 ACTIVE UNUSED"},
		"whole pattern":    {change(0, 1), []Decision{pattern, broad}, "VALUE_CHANGED UNUSED"},
		"spread":           {func(r *report.Report) { r.Findings[1].ID = "f-9" }, []Decision{pattern, broad}, "f-1 ACTIVE UNUSED"},
		"new value taken":  {change(0, 1), []Decision{accept(Match{PatternID: "p-9"}), pattern}, "f-1 f-2 ACTIVE UNUSED"},
		"known sibling":    {func(r *report.Report) { r.Findings[2].Path = "/Size" }, []Decision{pattern, broad}, "f-1 f-2 f-3 ACTIVE ACTIVE"},
		"fewer accounts":   {func(r *report.Report) { r.Gaps[0].Covers = r.Gaps[0].Covers[1:] }, []Decision{gap}, "g-1 ACTIVE"},
		"more accounts":    {func(r *report.Report) { r.Gaps[0].Covers[0] = "3 eu-west-1" }, []Decision{gap, accept(Match{Gap: "CHECK_FAILED"})}, "g-2 VALUE_CHANGED ACTIVE"},
		"more Regions":     {func(r *report.Report) { r.Gaps[0].Covers[0] = prod + " us-east-1" }, []Decision{gap}, "VALUE_CHANGED"},
	} {
		r := sample()
		c.change(r)
		if got := outcome(r, c.decisions...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAVastGapIsBoundByDigest(t *testing.T) {
	vast := func(n int) *report.Report {
		g := report.Gap{ID: "g-1", Blocking: true}
		for i := range n {
			g.Covers = append(g.Covers, fmt.Sprintf("%012d", i))
		}
		return &report.Report{Gaps: []report.Gap{g}}
	}
	d := sheetOf(Accept, Match{Gap: "g-1"}, ShownIn(vast(5000)).Words(Match{Gap: "g-1"}))
	if got := outcome(vast(5000), d); len(d.Sheet.BoundTo) != 1 || got != "g-1 ACTIVE" {
		t.Errorf("bound to %d words: %s", len(d.Sheet.BoundTo), got)
	}
	if got := outcome(vast(5001), d); got != "VALUE_CHANGED" {
		t.Errorf("with one more account: %s", got)
	}
}

func TestTheOrderOfFilesDecidesNothing(t *testing.T) {
	const yesterday = "2027-01-14"
	id := Match{ID: "f-1"}
	sheet := func(answer, expires string) Decision {
		d := sheetOf(answer, id, ShownIn(sample()).Words(id))
		d.Expires = expires
		return d
	}
	other := func(d Decision) Decision { d.Source.Namesake = 1; return d }
	for name, c := range map[string]struct {
		a, b     Decision
		accepted bool
	}{
		"sheets disagree":               {sheet(Accept, today), sheet(Revert, ""), false},
		"one withdraws":                 {sheet(Accept, today), sheet(Withdraw, ""), false},
		"both dates are ahead":          {sheet(Accept, today), sheet(Accept, "2027-12-31"), true},
		"the earlier date has passed":   {sheet(Accept, today), sheet(Accept, yesterday), false},
		"YAML objects":                  {sheet(Accept, today), yamlOf(Promote, "", id), false},
		"a sheet objects":               {sheet(Revert, ""), accept(id), false},
		"a sheet renews YAML":           {sheet(Accept, today), yamlOf(Accept, yesterday, id), true},
		"YAML renews a sheet":           {sheet(Accept, yesterday), accept(id), true},
		"YAML files of a name disagree": {accept(id), other(yamlOf(Revert, "", id)), false},
	} {
		for _, order := range [][]Decision{{c.a, c.b}, {c.b, c.a}} {
			if got := outcome(sample(), Merge(nil, order)...); strings.HasPrefix(got, "f-1") != c.accepted {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

// The first edition's sheets bind a gap to its accounts and, apart from them, its Regions.
func TestAnOlderSheetCoversOnlyWhatItProves(t *testing.T) {
	for name, c := range map[string]struct {
		words    []string
		released bool
		want     string
	}{
		"one Region":                          {[]string{prod, dev, "eu-west-1"}, false, "g-1 ACTIVE"},
		"fewer accounts":                      {[]string{prod, "eu-west-1"}, true, "VALUE_CHANGED"},
		"several of both":                     {[]string{prod, dev, "eu-west-1", "us-east-1"}, false, "VALUE_CHANGED"},
		"several of both, and its own report": {[]string{prod, dev, "eu-west-1", "us-east-1"}, true, "g-1 ACTIVE"},
	} {
		r, decisions := sample(), []Decision{sheetOf(Accept, Match{Gap: "g-1"}, c.words)}
		Apply(r, decisions, Bindings{}.Bind(decisions, r, History{Released: c.released}), Terms{AsOf: today})
		if got := strings.TrimPrefix(c.want, "g-1 "); string(r.Decisions[0].Status) != got || r.Gaps[0].Blocking == (got == "ACTIVE") {
			t.Errorf("%s: %s", name, r.Decisions[0].Status)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	findings := make([]report.Finding, 100_000)
	for i := range findings {
		findings[i] = report.Finding{
			ID: fmt.Sprint("f-", i), PatternID: fmt.Sprint("p-", i%5000), StackSet: fmt.Sprint("set-", i%200), State: report.StateOpen,
			Account: fmt.Sprintf("%012d", i%1000), Path: fmt.Sprint("/P", i%700), Actual: fmt.Sprint(i),
		}
	}
	shown := ShownIn(&report.Report{Findings: findings})
	var decisions []Decision
	for i := range 2000 {
		f := &findings[i*7]
		decisions = append(decisions, sheetOf(Accept, Match{ID: f.ID}, shown.Words(Match{ID: f.ID})),
			sheetOf(Accept, Match{PatternID: f.PatternID}, shown.Words(Match{PatternID: f.PatternID})),
			accept(Match{StackSet: one("set-*"), Account: one(f.Account), Actual: one("1*")}))
	}
	for b.Loop() {
		outcome(&report.Report{Findings: findings}, Merge(nil, decisions)...)
	}
}
