//go:build bench

package bench

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

// TestRecheck confirms one team's fix of two stacks in each set, while the other teams' drift stays.
func TestRecheck(t *testing.T) {
	const team, teamAccounts, stacks = "payments", 10, 2 * sets
	org := organization(accounts, 0.05, true)
	for n := 1; n <= teamAccounts; n++ {
		org.Accounts[n].Tags = map[string]string{"Owner": team}
	}
	fix := func(org *awssim.Org) {
		for _, set := range org.Sets {
			for n := 1; n <= teamAccounts; n++ {
				for _, region := range set.Regions {
					set.Instance(awssim.AccountID(n), region).Drift = nil
				}
			}
		}
	}
	fix(org)
	for n := range stacks {
		set := org.Sets[n/2]
		set.Instance(awssim.AccountID(1+n%teamAccounts), set.Regions[n%regions]).Drift = []awssim.Drift{awssim.Modified("Logs", "/RetentionInDays", "365", "30")}
	}
	clitest.Play(t, org, func(w *clitest.World) {
		audited := w.Run("--role-name", awssim.AuditRole, "--log-level", "error").Exits(3)
		w.Sim.Update(fix)
		w.Sim.ResetStats()
		result := w.Command(w.T.Context(), "recheck", audited.Dir, "--owners", team, "--out", w.NewDir(), "--log-level", "error").Exits(0)
		m := measure(w, result.Took, result.Report.Summary.Instances.InSync)
		w.T.Logf("recheck: %s", m)
		if got, want := *result.Report.Summary.Recheck, (report.RecheckCounts{Chosen: stacks, Gone: stacks}); got != want {
			w.T.Errorf("the recheck has %+v, want %+v", got, want)
		}
		if carried := len(result.Report.Unverified); carried != m.drifted {
			w.T.Errorf("it carries on %d of the other teams' %d findings", carried, m.drifted)
		}
		atMost(w.T, "checks", float64(m.stats.StackDetections), stacks)
		atMost(w.T, "StackSet operations", float64(m.stats.Calls["cloudformation:DetectStackSetDrift"]), 0)
		atMost(w.T, "seconds", m.took.Seconds(), 120)
	})
}
