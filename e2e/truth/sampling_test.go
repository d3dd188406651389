package truth_test

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func TestOneSampleForEachRegion(t *testing.T) {
	org, _ := withWeb(west)
	play(t, org, func(w *clitest.World) {
		r := w.Run().Exits(0)
		equal(w, "reads", w.Sim.Stats().Calls[adminRead], 2)
		equal(w, "buckets", r.Report.Summary.Instances, report.InstanceCounts{Total: 6, InSync: 6, InSyncSampled: 4})
		equal(w, "coverage", r.Report.Summary.Coverage, report.CoverageLimited)
		equal(w, "the sample", r.Instance("web", first, west).Resources, report.ResourceCounts{Basis: report.BasisRead, Checked: 3})
		equal(w, "its peer", r.Instance("web", second, west).Resources, report.ResourceCounts{Basis: report.BasisSampled})

		for flag, reads := range map[string]int{"--all-resources": 6, withRole: 0} {
			w.Sim.ResetStats()
			r = w.Run(flag).Exits(0)
			equal(w, "reads", w.Sim.Stats().Calls[adminRead], reads)
			equal(w, "buckets", r.Report.Summary.Instances, report.InstanceCounts{Total: 6, InSync: 6})
			equal(w, "coverage", r.Report.Summary.Coverage, report.CoverageFull)
		}
	})
}

func TestDriftedThenFailedThenTheSample(t *testing.T) {
	org, web := withWeb()
	web.Instance(second, east).Failures = []awssim.Failure{{}}
	web.Instance(third, east).Drift = queueDrift()
	calls := watch(org)
	play(t, org, func(w *clitest.World) {
		w.Run().Exits(4)
		equal(w, "order", each(calls(adminRead), func(c timedCall) string { return c.Target }), []string{third, second, first})
	})
}

func TestSampleThatContradictsItsRollUp(t *testing.T) {
	org, web := withWeb(west)
	for _, account := range []string{first, third} {
		liar := web.Instance(account, west)
		liar.Drift, liar.RollUp = queueDrift(), "IN_SYNC"
	}
	play(t, org, func(w *clitest.World) {
		r := w.Run().Exits(3)
		wantTruth(w, r)
		equal(w, "reads: all in one Region, and a sample in the other", w.Sim.Stats().Calls[adminRead], 4)
	})
}

func TestSampleThatCannotBeRead(t *testing.T) {
	org, _ := withWeb()
	org.Faults = []awssim.Fault{{Action: adminRead, Account: first, Kind: awssim.ErrorReply, Code: "ValidationError", Message: "Not now"}}
	play(t, org, func(w *clitest.World) {
		r := w.Run().Exits(4)
		wantStatuses(w, r, "UNREADABLE", "IN_SYNC", "IN_SYNC")
		equal(w, "the next one stands in", r.Instance("web", second, east).Resources.Basis, report.BasisRead)
	})
}

func TestOutdatedInstanceIsNoSampleForCurrentOnes(t *testing.T) {
	org := organization()
	web := org.Deploy(awssim.StackSet{Name: "web", Resources: []awssim.Resource{uncompared("Hook")}})
	old := web.Instance(first, east)
	old.Outdated, old.Resources = true, awssim.DefaultResources()
	play(t, org, func(w *clitest.World) {
		wantStatuses(w, w.Run("--fail-on=never").Exits(0), "IN_SYNC", "NOTHING_COMPARABLE", "NOTHING_COMPARABLE")
	})
}
