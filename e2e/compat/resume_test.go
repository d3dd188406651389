package compat

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func TestOldRunsResume(t *testing.T) {
	t.Parallel()
	for name, unfinished := range map[string]string{"killed": "web", "interrupted": "slow"} {
		for _, dir := range fixtures(t, "testdata", "v*", name) {
			release := filepath.Base(filepath.Dir(dir))
			t.Run(release+"/"+name+"/AWS knows the detection", func(t *testing.T) {
				resume(t, dir, replay, map[string]int{})
			})
			// Nothing then vouches for what was read, so the set is checked anew.
			t.Run(release+"/"+name+"/AWS does not", func(t *testing.T) {
				resume(t, dir, func(*clitest.World, *report.Report) {}, map[string]int{unfinished: 1})
			})
		}
	}
}

// replay starts a run's detections in today's simulator, with their ids and at their times.
func replay(w *clitest.World, then *report.Report) {
	byStart := func(a, b report.StackSet) int { return a.OperationStartedAt.Compare(b.OperationStartedAt) }
	for _, set := range slices.SortedFunc(slices.Values(then.StackSets), byStart) {
		time.Sleep(time.Until(set.OperationStartedAt))
		_, err := w.Sim.Start(set.Name, awssim.Operation{
			Detect: true, ID: set.OperationID, Preferences: awssim.Preferences{SoftTolerance: true, MaxConcurrentPercentage: 100},
		})
		check(w.T, err)
	}
}

func resume(t *testing.T, dir string, prepare func(*clitest.World, *report.Report), detections map[string]int) {
	t.Parallel()
	clitest.Play(t, stories[filepath.Base(dir)].org(), func(w *clitest.World) {
		dir := copyOf(w, dir)
		// A killed run has no report.json to tell how far it came.
		then := w.Command(w.T.Context(), "report", dir, "--out", w.NewDir()).Exits(4).Report
		prepare(w, then)
		time.Sleep(time.Until(then.Run.FinishedAt.Add(5 * time.Minute)))

		now := w.Command(w.T.Context(), "run", "--resume", dir).Exits(3).Report
		if now.Run.ID != then.Run.ID || len(now.Run.Resumes) != 1 {
			w.T.Errorf("it is not the same run, resumed once: %+v", now.Run)
		}
		if diff := cmp.Diff(detections, w.Sim.Stats().Detections); diff != "" {
			w.T.Errorf("detections (-want +got):\n%s", diff)
		}
		isTrue(w, now)
		verifies(w, dir)
	})
}

func isTrue(w *clitest.World, r *report.Report) {
	w.T.Helper()
	withNested := r.Run.Parameters.RoleName != ""
	truth := map[string]report.Status{}
	var want, got []string
	for _, i := range w.Sim.Truth() {
		truth[key(i.Set, i.Account, i.Region)] = report.Status(i.Status(withNested))
		for _, d := range i.Differences {
			want = append(want, key(i.Set, i.Account, i.Region, d.NestedPath, d.LogicalID, d.Path, d.Actual))
		}
	}
	for _, f := range r.Findings {
		if f.Kind == report.KindDeleted {
			f.Actual = "" // the simulator has no words for it
		}
		got = append(got, key(f.StackSet, f.Account, f.Region, f.NestedPath, f.LogicalID, f.Path, f.Actual))
	}
	if diff := cmp.Diff(truth, statuses(r)) + cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		w.T.Errorf("(-truth +report):\n%s", diff)
	}
}
