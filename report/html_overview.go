package report

import "cmp"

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

func pageProvenance(r *Report, digest string) (points []point) {
	for _, f := range provenance(r, digest) {
		points = append(points, point{f.label, f.value.String()})
	}
	return points
}

func pageCount(n int) string { return counted("%d", n).String() }
