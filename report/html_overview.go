package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// pageOverview is the part of the page that can be read without its script.
type pageOverview struct {
	VerdictClass, VerdictMeaning   string
	CoverageClass, CoverageMeaning string
	Provenance, Settings           []point
}

func newPageOverview(r *Report, digest string) pageOverview {
	classOf := func(word string) string { return cmp.Or(toneClasses[tones[word]], "warn") }
	verdict, coverage := r.Summary.Verdict, r.Summary.Coverage
	return pageOverview{
		VerdictClass: classOf(string(verdict)), VerdictMeaning: verdictMeanings[verdict],
		CoverageClass: classOf(string(coverage)), CoverageMeaning: coverageMeanings[coverage],
		Provenance: pageProvenance(r, digest), Settings: settings(&r.Run.Parameters),
	}
}

func pageProvenance(r *Report, digest string) []point {
	run := &r.Run
	utc := func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
	modes, regions := map[string]bool{}, map[string]bool{}
	for _, search := range r.Searches {
		modes[search.CallAs] = true
		for _, region := range search.Regions {
			regions[region] = true
		}
	}
	list := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), ", ") }
	points := []point{
		{"SHA-256 of report.json", digest},
		{"Run", run.ID},
		{"Made by", fmt.Sprintf("driftaudit %s, rules version %d", run.ToolVersion, run.RulesVersion)},
		{"Organization", cmp.Or(run.OrganizationID, "none known")},
		{"Management account", cmp.Or(run.ManagementAccount, "none known")},
		{"Caller", run.CallerARN + " (" + run.CallerKind + ")"},
		{"Called as", cmp.Or(list(modes), "none")},
		{"Regions searched", cmp.Or(list(regions), "none")},
		{"Started", utc(run.StartedAt)},
	}
	for _, resume := range run.Resumes {
		points = append(points, point{"Resumed", utc(resume.At) + " by " + resume.CallerARN})
	}
	points = append(points, point{"Finished", utc(run.FinishedAt)}, point{"Decisions judged as of", run.AsOf})
	if b := run.Baseline; b != nil {
		points = append(points, point{"Baseline", fmt.Sprintf("Run %s, as of %s\nSHA-256 %s", b.RunID, b.AsOf, b.SHA256)})
	}
	return points
}

func pageCount(n int) string { return message.NewPrinter(language.English).Sprint(n) }
