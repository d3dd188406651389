package report

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"strings"
)

//go:embed page
var pageFiles embed.FS

// pageView is what page/report.html shows. The overview, provenance and method
// are plain HTML; the script builds the rest from Data.
type pageView struct {
	*Report
	Title, SimulatedWarning        string
	VerdictClass, VerdictMeaning   string
	CoverageClass, CoverageMeaning string
	Provenance, Settings           []fact
	Method                         []topic
	Data                           pageData

	Policy string
	Style  template.CSS
	Script template.JS
}

// writeHTML writes the report as one page that loads nothing else.
func writeHTML(w io.Writer, r *Report, digest string) error {
	if err := writePage(w, r, digest); err != nil {
		return fmt.Errorf("write the report as HTML: %w", err)
	}
	return nil
}

func writePage(w io.Writer, r *Report, digest string) error {
	page, err := template.New("report.html").Funcs(template.FuncMap{"count": pageCount}).ParseFS(pageFiles, "page/report.html")
	if err != nil {
		return err
	}
	style, err := pageAssets("page/*.css")
	if err != nil {
		return err
	}
	script, err := pageAssets("page/*.js")
	if err != nil {
		return err
	}
	script = "\"use strict\";\n" + script + "main();\n"
	classOf := func(word string) string { return cmp.Or(toneClasses[tones[word]], "warn") }
	verdict, coverage := r.Summary.Verdict, r.Summary.Coverage
	return page.Execute(w, pageView{
		Report: r, Data: newPageData(r),
		VerdictClass: classOf(string(verdict)), VerdictMeaning: verdictMeanings[verdict],
		CoverageClass: classOf(string(coverage)), CoverageMeaning: coverageMeanings[coverage],
		Provenance: provenance(r, digest), Settings: settings(&r.Run.Parameters),
		Title: reportTitle, SimulatedWarning: simulatedWarning, Method: method,
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
			policyHash(style), policyHash(script)),
		Style: template.CSS(style), Script: template.JS(script), //nolint:gosec // Both are embedded files, with no outside text.
	})
}

// pageAssets joins the embedded files that match a pattern.
func pageAssets(pattern string) (string, error) {
	names, err := fs.Glob(pageFiles, pattern)
	if err != nil {
		return "", err
	}
	var all strings.Builder
	for _, name := range names {
		content, err := pageFiles.ReadFile(name)
		if err != nil {
			return "", err
		}
		all.Write(content)
	}
	// A browser hashes the text after dropping the CRs that a Windows checkout adds.
	return strings.ReplaceAll(all.String(), "\r", ""), nil
}

func policyHash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func pageCount(n int) string { return formatCell("%d", n).String() }
