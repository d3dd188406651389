// Package compat holds today's driftaudit to what releases have promised: their
// files still work, and their Go API and flags are all still there.
package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachRelease plays the organization a month after each release's bundle was made of it.
func eachRelease(t *testing.T, test func(w *clitest.World, dir string, then *report.Report)) {
	dirs, _ := filepath.Glob("testdata/v*")
	if len(dirs) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			file, err := os.Open(filepath.Join(dir, "bundle", "report.json"))
			check(t, err)
			defer file.Close()
			then, err := report.Load(file)
			check(t, err)
			clitest.Play(t, organization(), func(w *clitest.World) {
				time.Sleep(time.Until(then.Run.StartedAt.AddDate(0, 1, 0)))
				w.Sim = awssim.New(organization())
				test(w, dir, then)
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

func TestTheFixtureHasEveryKindOfFinding(t *testing.T) {
	eachRelease(t, func(w *clitest.World, _ string, then *report.Report) {
		kinds := map[report.FindingKind]bool{}
		for _, f := range then.Findings {
			kinds[f.Kind] = true
		}
		if len(kinds) < 7 {
			w.T.Errorf("it has only %v", kinds)
		}
	})
}

func TestOldBundlesVerify(t *testing.T) {
	eachRelease(t, func(w *clitest.World, dir string, _ *report.Report) {
		// 4 is VERIFIED IN PART, which takes a declared new edition.
		if r := w.Command(w.T.Context(), "verify", filepath.Join(dir, "bundle")); r.Exit != 0 && r.Exit != 4 {
			w.T.Errorf("%s%s\nSee \"Changing a format or a rule\" in docs/report.md.", r.Stdout, r.Stderr)
		}
	})
}

func TestOldBundlesAreReportedAgain(t *testing.T) {
	eachRelease(t, func(w *clitest.World, dir string, then *report.Report) {
		r := w.Command(w.T.Context(), "report", filepath.Join(dir, "bundle"), "--out", w.NewDir()).Exits(3)
		if diff := cmp.Diff(states(then), states(r.Report)) + cmp.Diff(then.Summary.Instances, r.Report.Summary.Instances); diff != "" {
			w.T.Error(diff)
		}
		if verified := w.Command(w.T.Context(), "verify", r.Dir).Exits(0); !strings.HasPrefix(verified.Stdout, "VERIFIED: ") {
			w.T.Error(verified.Stdout)
		}
	})
}

func TestOldBundlesServeAsBaselines(t *testing.T) {
	eachRelease(t, func(w *clitest.World, dir string, then *report.Report) {
		now := w.Run("--config", filepath.Join(dir, "config.yaml"), "--baseline", filepath.Join(dir, "bundle"),
			"--decisions", filepath.Join(dir, "decisions.yaml"), "--only-new").Exits(0).Report
		if diff := cmp.Diff(states(then), states(now)); diff != "" {
			w.T.Error(diff)
		}
		for _, f := range now.Findings {
			if f.Change != report.ChangePersisting || !f.FirstSeen.Before(then.Run.StartedAt) {
				w.T.Errorf("%s %s is %s, first seen %s", f.Kind, f.ID, f.Change, f.FirstSeen)
			}
		}
		if len(now.Unverified) != 1 || len(now.Resolved) != 0 {
			w.T.Errorf("unverified %v, resolved %v", now.Unverified, now.Resolved)
		}
	})
}

func TestOldConfigsAndDecisionsMeanTheSame(t *testing.T) {
	eachRelease(t, func(w *clitest.World, dir string, then *report.Report) {
		now := w.Run("--config", filepath.Join(dir, "config.yaml"),
			"--decisions", filepath.Join(dir, "decisions.yaml"), "--decisions", filepath.Join(dir, "filled.xlsx")).Exits(3).Report
		if diff := cmp.Diff(states(then), states(now)) + cmp.Diff(then.Run.Parameters, now.Run.Parameters); diff != "" {
			w.T.Error(diff)
		}
	})
}
