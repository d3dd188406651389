package survival

import (
	"context"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

// These tests change the organization, or leave detections running, between two sessions.

func TestResumeCountsItsRunningDetectionsAgainstTheConcurrency(t *testing.T) {
	t.Parallel()
	org := estate(2, names(12)...)
	org.CheckTime = 10 * time.Minute
	clitest.Play(t, org, func(w *clitest.World) {
		dir := interrupted(w, 15*time.Minute, "--concurrency", "3").Dir
		honest(w, org, resume(w, dir).Exits(3))
		if peak := w.Sim.Stats().PeakDetections; peak != 3 {
			w.T.Errorf("%d detections ran at once, want 3", peak)
		}
	})
}

func TestResumeKeepsSetsThatItCanNoLongerFind(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		caller int
		change func(*awssim.Org)
	}{
		"the Regions cannot be listed": {0, func(org *awssim.Org) {
			org.Denials = []awssim.Denial{{Action: "account:ListRegions"}}
		}},
		"the delegation has ended": {1, func(org *awssim.Org) { org.Accounts[1].DelegatedAdmin = false }},
	} {
		t.Run(name, func(t *testing.T) {
			org := awssim.NewOrg(3)
			org.Accounts[1].DelegatedAdmin = true
			for _, account := range org.Accounts {
				account.OptIn = []string{"af-south-1"}
			}
			org.Deploy(awssim.StackSet{Name: "own", SelfManaged: true, Admin: awssim.AccountID(c.caller)})
			slow := org.Deploy(awssim.StackSet{Name: "slow", Region: "af-south-1"}).Instances[0]
			slow.CheckTime, slow.Drift = 10*time.Minute, drift
			clitest.Play(t, org, func(w *clitest.World) {
				w.Caller = awssim.AccountID(c.caller)
				first := interrupted(w, 2*time.Minute)
				w.Sim.Update(c.change)
				got := resume(w, first.Dir).Exits(4).Report.Summary.Instances
				if want := first.Report.Summary.Instances; got.Total != want.Total {
					w.T.Errorf("%d instances have become %d", want.Total, got.Total)
				}
			})
		})
	}
}

func TestResumeChecksANestedResourceThatHasBecomeReadable(t *testing.T) {
	t.Parallel()
	org := everything()
	org.Sets[0].Instances[0].Unreadable = map[string]string{"Child/Queue": "Access denied"}
	underFault(t, org, habits{role: true}, func(r *run, truth viewpoint) {
		if first, err := r.session(r.w.T.Context()); err != nil || first.Summary.Instances.NotChecked != 1 {
			t.Fatalf("want one instance not checked: %v, %+v", err, first)
		}
		r.w.Sim.Update(func(org *awssim.Org) { org.Sets[0].Instances[0].Unreadable = nil })
		r.finishes(truth)
	})
}

func TestCtrlCAtAnyCallLeavesABundleThatResumes(t *testing.T) {
	t.Parallel()
	for _, action := range []string{
		"sts:GetCallerIdentity", "organizations:ListRoots", "cloudformation:ListStackSets", detect, roleRead,
	} {
		t.Run(action, func(t *testing.T) {
			org := estate(2, "web")
			clitest.Play(t, org, func(w *clitest.World) {
				ctx, stop := context.WithCancel(w.T.Context())
				defer stop()
				w.Sim.Update(func(org *awssim.Org) {
					org.Hook = func(c awssim.Call) {
						if c.Action == action {
							stop()
						}
					}
				})
				first := w.Command(ctx, "run", "--out", w.NewDir(), "--role-name", awssim.AuditRole).Exits(130)
				wantText(w.T, first.Stdout, "INCOMPLETE", "--resume")
				honest(w, org, resume(w, first.Dir).Exits(3))
				wantDetections(w, "web", 1)
			})
		})
	}
}

func TestADetectionThatHasEndedIsNotAdoptedFromALaggingList(t *testing.T) {
	t.Parallel()
	org := estate(2, "web")
	web := org.Sets[0]
	web.ManagedExecution, web.Instances[0].Drift, org.Unknowns.ListLag = true, nil, 20*time.Second
	web.Operations = []awssim.Operation{{Detect: true, Duration: time.Minute}}
	clitest.Play(t, org, func(w *clitest.World) {
		time.Sleep(61 * time.Second)
		w.Sim.Update(func(*awssim.Org) { web.Instances[0].Drift = drift })
		honest(w, org, w.Run().Exits(3))
	})
}

func TestAListThatIsTooOldFixesNothing(t *testing.T) {
	t.Parallel()
	for hours, fixed := range map[time.Duration]int{13: 1, 25: 0} {
		org := awssim.NewOrg(2)
		in := org.Deploy(awssim.StackSet{Name: "web"}).Instances[0]
		in.Outdated, in.CheckTime = true, 10*time.Minute
		clitest.Play(t, org, func(w *clitest.World) {
			baseline := w.Run().Exits(3).Dir
			w.Sim.Update(func(*awssim.Org) { in.Outdated = false })
			dir := interrupted(w, 2*time.Minute, "--baseline", baseline).Dir
			time.Sleep(hours * time.Hour)
			w.Sim.Update(func(*awssim.Org) { org.Denials = []awssim.Denial{{Action: "cloudformation:ListStackInstances"}} })
			if got := len(resume(w, dir).Exits(4).Report.Resolved); got != fixed {
				w.T.Errorf("after %d hours, %d findings are resolved, want %d", hours, got, fixed)
			}
		})
	}
}

func TestAStackThatTheRoleHasYetToReadIsNotJudgedByASample(t *testing.T) {
	t.Parallel()
	org := awssim.NewOrg(3)
	slow := org.Deploy(awssim.StackSet{Name: "web"}).Instances[1].Account
	org.Faults = []awssim.Fault{{Action: "cloudformation:DescribeStackResourceDrifts", Account: slow, Kind: awssim.Hang}}
	clitest.Play(t, org, func(w *clitest.World) {
		got := interrupted(w, time.Minute, "--role-name", awssim.AuditRole).Report.Summary.Instances
		if want := (report.InstanceCounts{Total: 2, InSync: 1, NotChecked: 1}); got != want {
			w.T.Errorf("got %+v, want %+v", got, want)
		}
	})
}
