//go:build browser

package report

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a report's page, open in Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

// openPage fails the test if the page ever asks for anything else, throws, or breaks its own policy.
func openPage(t *testing.T, r *Report) tab {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	file, page := filepath.Join(t.TempDir(), "report.html"), renderPage(t, r)
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))

	var mu sync.Mutex
	var faults []string
	listen := func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL != "file://"+file {
				faults = append(faults, "asked for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			faults = append(faults, "threw "+e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			faults = append(faults, "logged "+e.Entry.Text)
		}
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(listen))
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		stop()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error("the page", fault)
		}
	})
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1360, 900), chromedp.Navigate("file://"+file))
	t.Logf("%.1f MB, loaded in %s ms", float64(len(page))/1e6, p.eval(`Math.round(performance.getEntriesByType("navigation")[0].domComplete)`))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) eval(format string, args ...any) string {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

// press uses the keyboard, so that every control a test touches is known to work by it.
func (p tab) press(selector, keys string) {
	p.Helper()
	p.eval(`document.querySelector(%q).focus()`, selector)
	p.do(chromedp.KeyEvent(keys))
}

func (p tab) expandAll() {
	p.eval(`document.querySelectorAll(".row:not(.open) .toggle").forEach((toggle) => toggle.click())`)
}

func (p tab) wantText(selector, want string) {
	p.Helper()
	if got := p.eval(`[...document.querySelectorAll(%q)].map((node) => node.textContent).join("|")`, selector); !strings.Contains(got, want) {
		p.Errorf("%s says %.300q, want %q", selector, got, want)
	}
}

func (p tab) wantFindings(r *Report, matches func(Finding) bool) {
	p.Helper()
	n := 0
	for _, f := range r.Findings {
		n += one(matches(f))
	}
	p.wantText("#findings .pager", fmt.Sprintf("Showing 1–%d of %s (filtered", min(n, 15), pageCount(n)))
}

func (p tab) save(name string, picture chromedp.Action[[]byte]) {
	p.Helper()
	folder := os.Getenv("DRIFTAUDIT_SCREENSHOTS")
	if folder == "" {
		return
	}
	content, err := chromedp.Run(p.ctx, picture)
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name), content, 0o644)
	}
	if err != nil {
		p.Fatal(err)
	}
}

func TestBrowserSearchAndFilters(t *testing.T) {
	r := sampleReport()
	p := openPage(t, r)
	p.press("#findings input", "PAYMENTS-prod")
	p.wantFindings(r, func(f Finding) bool { return f.Account == zeroLedID })
	p.press(`#findings select[name=Severity]`, "High")
	p.wantFindings(r, func(f Finding) bool { return f.Account == zeroLedID && f.Severity == SeverityHigh })
	p.press("#findings input", " absent")
	p.wantText("#findings .pager", "Nothing matches")
	p.press("#findings .controls > button", kb.Enter)
	p.press(`#findings select[name=State]`, "Accepted")
	p.wantFindings(r, func(f Finding) bool { return f.State == StateAccepted })
	p.press("#findings .toggle", kb.Enter)
	p.wantText("#findings .detail h3", "Decision|")

	p.press("#patterns .toggle", kb.Enter)
	pattern := p.eval(`document.querySelector("#patterns .detail dd").textContent`)
	p.press("#patterns .link", kb.Enter)
	p.wantFindings(r, func(f Finding) bool { return f.PatternID == pattern })
}

func TestBrowserHeatMapLeadsToFindingsAndUncheckedInstances(t *testing.T) {
	r := sampleReport()
	p := openPage(t, r)
	p.press(`#heat select[name=Rows]`, "Accounts")
	p.do(chromedp.Click(chromedp.CSS(`#heat button[title^="security-baseline in payments-prod"]`)))
	p.wantFindings(r, func(f Finding) bool { return f.Account == zeroLedID && f.StackSet == "security-baseline" })

	p.press(`#heat button[title^="security-baseline in payments-prod"]`, kb.ArrowRight+kb.ArrowRight+kb.Enter)
	p.wantText("#findings .scope", "network-core in payments-prod ×Instances not checked here: 1.")
	p.press("#findings .scope a", kb.Enter)
	p.wantText("#unchecked .pager", "1–1 of 1")
	p.wantText("#unchecked .row", "StackSet busy")
	p.press("#findings .chip", kb.Enter)
	p.wantText("#findings .pager", fmt.Sprintf("of %d", len(r.Findings)))
}

func TestBrowserMarksWhatDiffers(t *testing.T) {
	r := largeReport(1, 1)
	f := &r.Findings[0]
	f.Expected, f.Actual = `{"n":12345678901234567890,"a":["x"],"a":{}}`, `{"n":12345678901234567891, "a":["x","y"],"a":{}}`
	p := openPage(t, r)
	p.press("#findings .toggle", " ")
	p.wantText("#findings .removed, #findings .added", `  "n": 12345678901234567890,|  "n": 12345678901234567891,|    "y"`)
	p.wantText("#findings .diff", `"a": {}`)
	p.wantText("#findings pre", f.Reperform)
	p.wantText("#findings .detail h3", "To promote|To revert|Re-perform")
}

func TestBrowserShowsHostileTextAsText(t *testing.T) {
	p := openPage(t, markedUpReport())
	p.expandAll()
	for _, selector := range []string{"title", "header", "#heat th", "#findings option", "#findings .detail", "#gaps", "#provenance-section"} {
		p.wantText(selector, pageMarkup)
	}
	p.press("#findings input", "/Tags/ @lab")
	p.expandAll()
	for _, text := range hostileTexts {
		if len(text) < pageTextBytes {
			p.wantText("#findings .added", strings.ReplaceAll(spellOutControls(text), "\n", "|"))
		}
	}
	if got := p.eval(`[document.querySelectorAll("img, i, td b, th b").length, document.scripts.length]`); got != "0,2" {
		t.Errorf("injected elements and scripts: %s", got)
	}
}

func TestBrowserFitsWideAndNarrowScreens(t *testing.T) {
	p := openPage(t, sampleReport())
	p.press("#findings .toggle", kb.Enter)
	p.eval("scrollTo(0, 0)")
	p.save("print.pdf", chromedp.PrintToPDF(chromedp.PDFPreferCSSPageSize()))
	for _, width := range []int64{1360, 980, 390} {
		p.do(chromedp.EmulateViewport(width, 900))
		p.save(fmt.Sprintf("width-%d.png", width), chromedp.FullScreenshot(100))
		if got := p.eval("document.documentElement.scrollWidth <= innerWidth"); got != "true" {
			t.Errorf("the page scrolls sideways at %d pixels", width)
		}
	}
}

func TestBrowserEmptyReport(t *testing.T) {
	p := openPage(t, emptyReport())
	p.wantText("#heat", "No stack instance")
	p.wantText("#findings", "None.")
}

func TestBrowserLargeReport(t *testing.T) {
	r := largeReport(100_000, 50_000)
	p := openPage(t, r)
	p.save("large.png", chromedp.FullScreenshot(100))
	p.press("#findings .pager button:last-child", kb.Enter)
	p.wantText("#findings .pager", "Showing 16–30 of 50,000")
	const query = "workload-0777"
	start := time.Now()
	p.press("#findings input", query)
	p.wantFindings(r, func(f Finding) bool { return f.Account == r.Accounts[777].ID })
	t.Logf("searched in %v a key", time.Since(start)/time.Duration(len(query)))
	if got := p.eval(`document.querySelectorAll("*").length < 5000`); got != "true" {
		t.Error("the page holds more than a few pages of rows")
	}
}

func TestBrowserSaysWhatItLeavesOut(t *testing.T) {
	r := emptyReport()
	r.Findings = make([]Finding, pageTableRows+7)
	r.Findings[len(r.Findings)-1] = Finding{State: StateOpen, LogicalID: "StillShown"}
	p := openPage(t, r)
	p.wantText("#findings .notice", "leaves out the last 7 of 100,007 rows")
	p.wantText("#findings .row", "StillShown")
}
