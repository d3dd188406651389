package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/text/phrase"
)

const pageDigest = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"

func renderPage(t testing.TB, r *Report) string {
	t.Helper()
	var page bytes.Buffer
	if err := r.Write(&page, FormatHTML, WriteOptions{Digest: pageDigest}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func pagePart(t *testing.T, page, from, to string) string {
	t.Helper()
	_, rest, opened := strings.Cut(page, from)
	part, _, closed := strings.Cut(rest, to)
	if !opened || !closed {
		t.Fatalf("the page has no %s…%s", from, to)
	}
	return part
}

// pageText gives a part of the page as it reads without the script, on one line.
func pageText(t *testing.T, r *Report, from, to string) string {
	t.Helper()
	part := strings.ReplaceAll(pagePart(t, renderPage(t, r), from, to), "<td>", " ")
	return html.UnescapeString(strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(part, "")), " "))
}

const pageMarkup = `</script></style></title><!--<img src=x onerror="document.title='owned'">`

// markedUpReport has markup wherever the page shows outside text.
func markedUpReport() *Report {
	r := sampleReport()
	r.Run.ID, r.Run.AsOf, r.Run.CallerARN, r.Run.OrganizationID = pageMarkup, pageMarkup, pageMarkup, pageMarkup
	r.Run.Endpoints, r.Run.Parameters.Profile, r.Run.Baseline.AsOf = []string{pageMarkup}, pageMarkup, pageMarkup
	r.Accounts[0].Name, r.Accounts[0].OUPath, r.StackSets[0].Name = pageMarkup, pageMarkup, pageMarkup
	r.Findings[0].Owner, r.Findings[0].Note, r.Findings[0].Revert.Text, r.Gaps[0].Detail = pageMarkup, pageMarkup,
		pageMarkup, pageMarkup
	r.Gaps[0].Remedy, r.Gaps[0].ID, r.Patterns[0].Actual, r.History[0].Filters, r.History[0].AsOf = pageMarkup, pageMarkup,
		pageMarkup, pageMarkup, pageMarkup
	r.Run.Pack, r.Findings[0].AssignedTo, r.Policy[0].Value = &Pack{AssignedTo: pageMarkup + "\u202e"},
		pageMarkup, pageMarkup
	r.Stacks[0].Name, r.Findings[0].Document, r.PopulationChanges[0].Detail = pageMarkup, pageMarkup, pageMarkup
	return r
}

func TestPageIsRepeatableAndLeavesTheReportAlone(t *testing.T) {
	r := sampleReport()
	if first, second := renderPage(t, r), renderPage(t, r); first != second {
		t.Error("two pages of one report differ")
	}
	if diff := cmp.Diff(sampleReport(), r); diff != "" {
		t.Error(diff)
	}
}

func TestPageEscapesOutsideText(t *testing.T) {
	page := renderPage(t, markedUpReport())
	for markup, want := range map[string]int{
		"<script": 2, "</script": 2, "</style": 1, "</title": 1, "<img": 0, "<!--": 0, "\x00": 0, "\u202e": 0,
	} {
		if got := strings.Count(page, markup); got != want {
			t.Errorf("%q occurs %d times, want %d", markup, got, want)
		}
	}
}

func TestPagePolicyAllowsOnlyItsOwnCode(t *testing.T) {
	page := renderPage(t, sampleReport())
	policy := strings.NewReplacer("&#39;", "'", "&#43;", "+").Replace(pagePart(t, page, `Policy" content="`, `"`))
	script := pagePart(t, page, "<script>", "</script>")
	for _, want := range []string{
		"default-src 'none';", "script-src " + policyHash(script) + ";",
		"style-src " + policyHash(pagePart(t, page, "<style>", "</style>")) + ";",
	} {
		if !strings.Contains(policy, want) {
			t.Errorf("%s lacks %s", policy, want)
		}
	}
	if sink := regexp.MustCompile(`(inner|outer|Adjacent)HTML|document\.write|eval\(`).FindString(script); sink != "" {
		t.Errorf("the script uses %s", sink)
	}
}

func TestPageTellsTheVerdictWithoutItsScript(t *testing.T) {
	r := sampleReport()
	text := pageText(t, r, "<body>", "<script")
	for _, want := range []string{
		simulatedWarning, r.Run.Endpoints[0], "Verdict: INCOMPLETE", "Coverage: LIMITED", pageDigest,
		"What this report does not show",
		phrase.Number(r.Summary.Instances.InSync) + " ✓ In sync",
		phrase.Number(r.Summary.Instances.NotChecked) + " ? Not checked",
		"In sync with open findings: 4", "Stacks outside StackSets in scope: 4", "In sync with open findings: 1",
		"It lists 29 open findings", "did not examine 1 of the open findings, last seen on 2026-07-01.",
		"Close 1 blocking gap", r.Gaps[0].Remedy, "Settle 3 overdue findings", "Answer the worst of",
		"2026-01-01 FINDINGS 56 12",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if page := renderPage(t, emptyReport()); strings.Contains(page, "SIMULATED") ||
		strings.Contains(page, "Endpoints were") {
		t.Error("a real run's page carries a warning")
	}
}

func TestPageOpensBySayingThatItIsOnlyAPart(t *testing.T) {
	unowned := packReport()
	unowned.Run.Pack.AssignedTo = ""
	for r, wanted := range map[*Report][]string{
		recheckReport(): {
			"Recheck: 2 of 6 findings gone", "This is a recheck",
			"6 findings chosen: 2 gone, 3 still open, 1 could not be looked at.",
		},
		packReport(): {
			"only what is assigned to " + hostileTeam, "is not sealed", "The whole audit's verdict is INCOMPLETE", pageDigest,
		},
		unowned: {"only what has no owner"},
	} {
		text := pageText(t, r, `<section id="start">`, `<div class="steps">`)
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("%q lacks %q", text, want)
			}
		}
	}
}

func TestPackPageClaimsNothingThatAPackDoesNotKnow(t *testing.T) {
	r := packReport()
	r.Run.Full, r.Summary.Verdict = true, VerdictFindings
	text := pageText(t, r, "<body>", `<section id="method">`)
	for _, claim := range []string{
		verdictMeanings[VerdictFindings], "Regions searched", "Stacks checked", "left out by filters", r.Run.AsOf +
			" FINDINGS",
	} {
		if strings.Contains(text, claim) {
			t.Errorf("it says %q", claim)
		}
	}
}

func TestPageLeavesOutSectionsWithNothingToShow(t *testing.T) {
	emptyPack := emptyReport()
	emptyPack.Run.Pack = &Pack{}
	for want, r := range map[string]*Report{
		"":              emptyPack,
		"findings gaps": emptyReport(),
		"teams heat patterns findings gaps stacks": stacksOnlyReport(),
		"trend teams heat patterns findings gaps unchecked resolved population decisions " +
			"policy sets overrides coverage stacks": recheckReport(),
	} {
		var got []string
		for _, match := range regexp.MustCompile(`<section id="(\w+)"`).FindAllStringSubmatch(renderPage(t, r), -1) {
			got = append(got, match[1])
		}
		if diff := cmp.Diff(strings.Fields("start totals "+want+" provenance method"), got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTrendHasThisAuditOnlyIfItIsFull(t *testing.T) {
	r := sampleReport()
	if points := newTrendChart(r.View()).Points; len(points) != 4 || points[3].Open != r.Summary.Findings.Open+1 ||
		points[0].OpenY != trendTop {
		t.Errorf("got %+v", points)
	}
	if r.Run.Full = false; len(newTrendChart(r.View()).Points) != 3 {
		t.Error("an audit that is not full is drawn")
	}
	if r.History = r.History[:1]; newTrendChart(r.View()) != nil {
		t.Error("one audit makes a trend")
	}
	r.History = make([]HistoryRow, trendPoints+1)
	if chart := newTrendChart(r.View()); len(chart.Points) != trendPoints || len(chart.Audits) != trendPoints+1 ||
		chart.Points[0].OpenY != trendBottom {
		t.Errorf("a long history of clean audits gives %+v", chart)
	}
}

func TestFirstStepsGiveEachRemedyOnce(t *testing.T) {
	r := emptyReport()
	for _, remedy := range []string{"a", "b", "a", "c", "a"} {
		r.Gaps = append(r.Gaps, Gap{Kind: GapNoStackSets, Blocking: true, Remedy: remedy}, Gap{Remedy: "of a limit"})
	}
	want := firstSteps{
		Gaps: []firstGap{{Kind: "No StackSets", Remedy: "a", Alike: 2}, {Kind: "No StackSets", Remedy: "b"}}, MoreGaps: 1,
	}
	if diff := cmp.Diff(want, newFirstSteps(r.View())); diff != "" {
		t.Error(diff)
	}
}

func TestPageLayoutsNameRealColumns(t *testing.T) {
	page := renderPage(t, recheckReport())
	var data pageData
	if err := json.Unmarshal([]byte(pagePart(t, page, `id="data">`, "</script>")), &data); err != nil {
		t.Fatal(err)
	}
	for id, layout := range pageLayouts {
		if !strings.Contains(page, `<section id="`+id+`">`) {
			t.Errorf("the page has no place for %s", id)
		}
		for _, header := range slices.Concat(slices.Concat(layout.Lead...), layout.Filters, layout.Name) {
			if !slices.ContainsFunc(data.Tables[id].Columns, func(c pageColumn) bool { return c.Header == header }) {
				t.Errorf("%s has no column %q", id, header)
			}
		}
	}
}

func TestHeatMapAddsUpToTheSummary(t *testing.T) {
	r := sampleReport().View().Report
	// An unfamiliar status in an unlisted account is not checked.
	r.Instances = append(r.Instances, Instance{StackSetID: "other:1", Account: "999999999999", Status: "NOVEL"})
	i, s, f := r.Summary.Instances, r.Summary.Stacks, r.Summary.Findings
	want := heatTally{
		i.InSync + s.InSync, i.Drifted + s.Drifted, i.NotChecked + s.NotChecked + 1,
		i.InSyncWithOpenFindings + s.InSyncWithOpenFindings,
		f.High, f.Medium, f.Low,
		4, // an accepted gap affects every cell of payments-prod, including the one for plain stacks
	}
	heat := newHeatMap(r, newLookup(r))
	for _, rows := range [][]heatRow{heat.OUs, heat.Accounts} {
		var got heatTally
		for _, row := range rows {
			for _, cell := range row.Cells {
				got = got.plus(heatTally(cell[1:]))
			}
		}
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestHeatMapMarksWhereAGapIs(t *testing.T) {
	set := largeReport(1, 0).StackSets[0]
	const account = "000000007919"
	for name, c := range map[string]struct {
		gap   Gap
		cells int
	}{
		"an instance":   {Gap{Blocking: true, StackSetID: set.ID, Accounts: []string{account}}, 1},
		"a whole set":   {Gap{Blocking: true, StackSetID: set.ID}, 2},
		"an account":    {Gap{Account: account, Decision: fixtureDecision("accept", DecisionActive, "2027-03-31")}, 25},
		"an unread set": {Gap{Blocking: true, StackSetID: "other:1"}, 1},
		"a limit":       {Gap{StackSetID: set.ID}, 0},
	} {
		r := largeReport(200, 0)
		r.Gaps = []Gap{c.gap}
		tallies, _ := heatTallies(r)
		cells := 0
		for _, tally := range tallies {
			cells += tally[heatGaps]
		}
		if cells != c.cells {
			t.Errorf("%s marks %d cells, want %d", name, cells, c.cells)
		}
	}
}

func TestAControlIsInTheOUThatItTargets(t *testing.T) {
	r := sampleReport()
	r.Accounts = append(r.Accounts, Account{
		ID: "666666666666", OUPath: "/R/D/Lab", OUIDs: []string{"r-ab12", "ou-ab12-rd", "ou-ab12-lab"},
	})
	x := newLookup(r)
	for id, want := range map[string]string{
		"r-ab12": "/", "ou-ab12-work": "/Workloads", "ou-ab12-prod": "/Workloads/Prod", "ou-ab12-lab": "/R/D/Lab",
		"ou-ab12-rd": "", "ou-ab12-none": "",
	} {
		if got := x.ou("", "arn:aws:organizations::111111111111:ou/o-a1b2c3d4e5/"+id); got != want {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
}

func TestARecheckOpensWithTheGapThatItCarriesOn(t *testing.T) {
	r := recheckReport()
	r.Gaps, r.Summary.Gaps.Blocking = nil, 0
	text := pageText(t, r, `<section id="start">`, "</section>")
	for _, want := range []string{
		"Close 1 blocking gap Role unavailable in " + hostileID, "Last seen on 2026-07-01.", r.UnverifiedGaps[0].Remedy,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestTextPoolSharesPiecesAndMarksCuts(t *testing.T) {
	pool := newTextPool()
	pool.add("arn:aws:a")
	pool.add("show arn:aws:a now")
	pool.add("show arn:aws:b now")
	pool.add("x\u202ey")
	pool.add(strings.Repeat("x", pageTextBytes+1))
	want := []any{
		"", "arn:aws:a", "show ", " now", []int{2, 1, 3}, "arn:aws:b", []int{2, 5, 3},
		`x\u202ey`, strings.Repeat("x", pageTextBytes) + pageCutSuffix,
	}
	if diff := cmp.Diff(want, pool.texts); diff != "" {
		t.Error(diff)
	}
}

func TestPageReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := writeHTML(writer, emptyReport(), pageDigest); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPage(b *testing.B) {
	r := largeReport(100_000, 50_000)
	for b.Loop() {
		if err := writeHTML(io.Discard, r, pageDigest); err != nil {
			b.Fatal(err)
		}
	}
}
