package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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

const pageMarkup = `</script></style></title><!--<img src=x onerror="document.title='owned'">`

// markedUpReport has markup wherever the page shows outside text.
func markedUpReport() *Report {
	r := sampleReport()
	r.Run.ID, r.Run.AsOf, r.Run.CallerARN, r.Run.OrganizationID = pageMarkup, pageMarkup, pageMarkup, pageMarkup
	r.Run.Endpoints, r.Run.Parameters.Profile, r.Run.Baseline.AsOf = []string{pageMarkup}, pageMarkup, pageMarkup
	r.Accounts[0].Name, r.Accounts[0].OUPath, r.StackSets[0].Name = pageMarkup, pageMarkup, pageMarkup
	r.Findings[0].Owner, r.Findings[0].Note, r.Findings[0].Revert.Text, r.Gaps[0].Detail = pageMarkup, pageMarkup, pageMarkup, pageMarkup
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
	for markup, want := range map[string]int{"<script": 2, "</script": 2, "</style": 1, "</title": 1, "<img": 0, "<!--": 0, "\x00": 0, "\u202e": 0} {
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
		"default-src 'none';", "script-src " + policyHash(script) + ";", "style-src " + policyHash(pagePart(t, page, "<style>", "</style>")) + ";",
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
	text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(pagePart(t, renderPage(t, r), "<body>", "<script"), "")
	for _, want := range []string{
		simulatedWarning, r.Run.Endpoints[0], "Verdict: INCOMPLETE", "Coverage: LIMITED", pageDigest, "What this report does not show",
		pageCount(r.Summary.Instances.InSync) + " ✓ In sync", pageCount(r.Summary.Instances.NotChecked) + " ? Not checked",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if page := renderPage(t, emptyReport()); strings.Contains(page, "SIMULATED") || strings.Contains(page, "Endpoints were") {
		t.Error("a real run's page carries a warning")
	}
}

func TestPageLayoutsNameRealColumns(t *testing.T) {
	page := renderPage(t, sampleReport())
	var data pageData
	if err := json.Unmarshal([]byte(pagePart(t, page, `id="data">`, "</script>")), &data); err != nil {
		t.Fatal(err)
	}
	for id, layout := range pageLayouts {
		if !strings.Contains(page, `<div id="`+id+`">`) {
			t.Errorf("the page has no place for %s", id)
		}
		for _, header := range append(slices.Concat(layout.Lead...), layout.Filters...) {
			if !slices.ContainsFunc(data.Tables[id].Columns, func(c pageColumn) bool { return c.Header == header }) {
				t.Errorf("%s has no column %q", id, header)
			}
		}
	}
}

func TestHeatMapAddsUpToTheSummary(t *testing.T) {
	r := sampleReport()
	// An unfamiliar status in an unlisted account is not checked.
	r.Instances = append(r.Instances, Instance{StackSetID: "other:1", Account: "999999999999", Status: "NOVEL"})
	counts := r.Summary.Instances
	heat := newHeatMap(r, newLookup(r))
	for _, rows := range [][]heatRow{heat.OUs, heat.Accounts} {
		var got heatTally
		for _, row := range rows {
			for _, cell := range row.Cells {
				got = got.plus(heatTally(cell[1:]))
			}
		}
		if want := (heatTally{counts.InSync, counts.Drifted, counts.NotChecked + 1}); got != want {
			t.Errorf("got %v, want %v", got, want)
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
		`x\u202ey`, strings.Repeat("x", pageTextBytes) + pageCutMark,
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
