// Package compat holds today's driftaudit to what releases have promised: their
// files still work, and their Go API and flags are all still there.
package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/internal/version"
	"github.com/driftaudit/driftaudit/report"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixtures returns the paths that match, and stops the test if there is none.
func fixtures(t *testing.T, pattern ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pattern...))
	check(t, err)
	if len(paths) == 0 {
		t.Fatalf("there is no fixture %s", filepath.Join(pattern...))
	}
	return paths
}

func load(t *testing.T, path string) *report.Report {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	r, err := report.Load(file)
	check(t, err)
	return r
}

// old is a sealed bundle of a release.
type old struct {
	release string // the folder with config.yaml
	dir     string // a copy, so that no fault of today's can change the fixture
	*report.Report
}

func copyOf(w *clitest.World, dir string) string {
	to := w.NewDir()
	check(w.T, os.CopyFS(to, os.DirFS(dir)))
	return to
}

// eachBundle plays the organization a month after each sealed bundle was made of it. The name is a glob.
func eachBundle(t *testing.T, name string, test func(w *clitest.World, then old)) {
	eachBundleUpTo(t, version.Edition, name, test)
}

// eachEarlierBundle leaves out today's edition, which is compared byte for byte.
func eachEarlierBundle(t *testing.T, name string, test func(w *clitest.World, then old)) {
	eachBundleUpTo(t, version.Edition-1, name, test)
}

func eachBundleUpTo(t *testing.T, edition int, name string, test func(w *clitest.World, then old)) {
	t.Parallel()
	for _, path := range fixtures(t, "testdata", "v*", name, "report.json") {
		dir, then := filepath.Dir(path), load(t, path)
		if then.Run.RulesVersion > edition {
			continue
		}
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "testdata/"), func(t *testing.T) {
			t.Parallel()
			org := stories[filepath.Base(dir)].org
			clitest.Play(t, org(), func(w *clitest.World) {
				time.Sleep(time.Until(then.Run.StartedAt.AddDate(0, 1, 0)))
				w.Sim = awssim.New(org())
				test(w, old{filepath.Dir(dir), copyOf(w, dir), then})
			})
		})
	}
}

func states(r *report.Report) map[string]report.State {
	all := map[string]report.State{}
	for _, f := range r.Findings {
		all[f.ID] = f.State
	}
	return all
}

func statuses(r *report.Report) map[string]report.Status {
	all := map[string]report.Status{}
	for _, i := range r.Instances {
		all[key(i.StackSet, i.Account, i.Region)] = i.Status
	}
	return all
}

// blocking tells of each gap, by its id, whether it blocks.
func blocking(r *report.Report) map[string]bool {
	all := map[string]bool{}
	for _, g := range r.Gaps {
		all[g.ID] = g.Blocking
	}
	return all
}

func key(parts ...string) string { return strings.Join(parts, " ") }

// finding returns a set's first finding on a property.
func finding(t *testing.T, r *report.Report, set, path string) report.Finding {
	t.Helper()
	n := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.StackSet == set && f.Path == path })
	if n < 0 {
		t.Fatalf("%s has no finding on %s", set, path)
	}
	return r.Findings[n]
}

func verifies(w *clitest.World, dir string) {
	w.T.Helper()
	if r := w.Command(w.T.Context(), "verify", dir); r.Exit != 0 || !strings.HasPrefix(r.Stdout, "VERIFIED: ") {
		w.T.Errorf("exit code %d\n%s%s\nSee \"What must keep working\" in CONTRIBUTING.md.", r.Exit, r.Stdout, r.Stderr)
	}
}

func TestOldBundlesVerify(t *testing.T) {
	eachBundle(t, "*", func(w *clitest.World, then old) { verifies(w, then.dir) })
}

var addedSince = cmpopts.IgnoreFields(report.InstanceCounts{}, "InSyncWithOpenFindings")

func TestOldBundlesAreReportedAgain(t *testing.T) {
	exits := map[report.Verdict]int{report.VerdictClean: 0, report.VerdictFindings: 3, report.VerdictIncomplete: 4}
	eachBundle(t, "*", func(w *clitest.World, then old) {
		exit := exits[then.Summary.Verdict]
		if then.Run.Partial { // all that it chose is gone
			exit = 0
		}
		r := w.Command(w.T.Context(), "report", then.dir, "--out", w.NewDir()).Exits(exit)
		if diff := cmp.Diff(states(then.Report), states(r.Report)) + cmp.Diff(statuses(then.Report), statuses(r.Report)) +
			cmp.Diff(blocking(then.Report), blocking(r.Report)) + cmp.Diff(then.Summary.Instances, r.Report.Summary.Instances, addedSince); diff != "" {
			w.T.Error(diff)
		}
		verifies(w, r.Dir)
	})
}

func TestOldConfigsAndDecisionsMeanTheSame(t *testing.T) {
	eachBundle(t, "bundle", func(w *clitest.World, then old) {
		now := w.Run("--config", filepath.Join(then.release, "config.yaml"),
			"--decisions", filepath.Join(then.release, "decisions.yaml"), "--decisions", filepath.Join(then.release, "filled.xlsx")).Exits(3).Report
		if diff := cmp.Diff(states(then.Report), states(now)) + cmp.Diff(then.Run.Parameters, now.Run.Parameters, cmpopts.EquateEmpty()); diff != "" {
			w.T.Error(diff)
		}
	})
}
