package truth_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

// aDayLater changes the organization between two audits.
func aDayLater(w *clitest.World, change func()) {
	time.Sleep(24 * time.Hour)
	w.Sim.Update(func(*awssim.Org) { change() })
}

// acceptID accepts one finding as the baseline shows it.
func acceptID(w *clitest.World, id string) string {
	entry := "{match: {id: " + id + "}, decision: accept, owner: ops, reason: known, expires: 2000-12-31}"
	return "--decisions=" + w.Write("accepted.yaml", "decisions:\n- "+entry+"\n")
}

func divergedTemplate(w *clitest.World, r *clitest.Result) report.Finding {
	w.T.Helper()
	found := r.Findings(report.KindTemplateDiverged)
	if len(found) != 1 {
		w.T.Fatalf("want one diverged template, among %+v", r.Report.Findings)
	}
	return found[0]
}

func queueWith(properties string) []awssim.Resource {
	return []awssim.Resource{{LogicalID: "Queue", Type: "AWS::SQS::Queue", Properties: properties}}
}

func TestOutdatedInstanceIsHeldToItsOwnHistory(t *testing.T) {
	bothRoutes(t, func(t *testing.T, route string) {
		org := organization()
		old := org.Deploy(awssim.StackSet{
			Name: "AWSControlTowerBP-BASELINE-CLOUDWATCH", Resources: queueWith(`{"DelaySeconds":2}`),
			Parameters: map[string]string{"Days": "365", "DbPassword": "canary-new"},
		}).Instance(first, east)
		old.Outdated, old.Resources = true, queueWith(`{"DelaySeconds":1}`)
		old.Parameters = map[string]string{"Days": "90", "DbPassword": "canary-old"}
		play(t, org, func(w *clitest.World) {
			outdated := "OUTDATED_INSTANCE " + first
			run := func(flags ...string) *clitest.Result {
				r := w.Run(slices.Concat([]string{withRole, route, "--only-new"}, flags)...)
				wantNowhere(w, r, "canary-")
				return r
			}
			q1 := run()
			wantFindings(w, q1, outdated)
			q2 := run("--baseline", q1.Dir).Exits(0)
			wantGaps(w, q2)

			aDayLater(w, func() {
				old.Resources = queueWith(`{"DelaySeconds":9}`)
				old.Parameters = map[string]string{"Days": "90", "DbPassword": "canary-x"}
			})
			want := []string{
				outdated, "TEMPLATE_DIVERGED " + first, "PARAMETER_DIVERGED " + first + " /Parameters/DbPassword",
			}
			q3 := run("--baseline", q2.Dir).Exits(3)
			wantFindings(w, q3, want...)
			wantFindings(w, run("--baseline", q3.Dir), want...) // seeing them does not make them the reference
		})
	})
}

func TestInstanceThatMissesADeploymentKeepsItsTemplate(t *testing.T) {
	const body = "# Café\r\nResources: {Queue: {Type: AWS::SQS::Queue}}\r\n"
	org := organization()
	web := org.Deploy(awssim.StackSet{Name: "web", Resources: queueWith("{}"), Template: body})
	imported := `{"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}}`
	web.Instance(second, east).Template = imported
	play(t, org, func(w *clitest.World) {
		q1 := w.Run(withRole).Exits(0)
		aDayLater(w, func() {
			web.Template = "Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1}}}"
			web.Instance(first, east).Outdated, web.Instance(first, east).Template = true, body
			web.Instance(second, east).Outdated = true
		})
		q2 := w.Run(withRole, "--baseline", q1.Dir)
		wantFindings(w, q2, "OUTDATED_INSTANCE "+first, "OUTDATED_INSTANCE "+second)
		wantGaps(w, q2)
	})
}

func TestAccountThatJoinsAndNeverGetsTheStack(t *testing.T) {
	t.Parallel()
	for want, manual := range map[report.Severity]bool{report.SeverityMedium: false, report.SeverityInfo: true} {
		t.Run(string(want), func(t *testing.T) {
			org := organization()
			org.Account(third).OU = "/Sandbox"
			web := org.Deploy(awssim.StackSet{Name: "web", OUs: []string{"/Workloads"}, NoAutoDeployment: manual})
			web.Remove(second, east)
			play(t, org, func(w *clitest.World) {
				r := w.Run(withRole).Exits(0)
				aDayLater(w, func() { org.Account(third).OU = "/Workloads" })
				for range 2 {
					r = w.Run(withRole, "--baseline", r.Dir).Exits(map[bool]int{false: 3}[manual])
					same(w, "missing", each(r.Findings(report.KindMissingInstance), func(f report.Finding) string {
						return line(f.Account, string(f.Severity))
					}), second+" INFO", line(third, string(want)))
				}
			})
		})
	}
}

func TestOverridePutBackAndAsterisksAreFindings(t *testing.T) {
	bothRoutes(t, func(t *testing.T, route string) {
		org := organization()
		web := org.Deploy(awssim.StackSet{Name: "web", Parameters: map[string]string{"Days": "30"}})
		web.Instance(first, east).Overrides = map[string]string{"Days": "3650"}
		web.Instance(third, east).Overrides = map[string]string{"Days": "3650"}
		play(t, org, func(w *clitest.World) {
			r := w.Run(withRole, route).Exits(0)
			aDayLater(w, func() {
				web.Instance(first, east).Parameters = map[string]string{"Days": "30"}
				web.Instance(second, east).Parameters = map[string]string{"Days": "****"}
				web.Instance(third, east).Overrides = nil // by the set's administrator
			})
			for range 2 {
				r = w.Run(withRole, route, "--baseline", r.Dir).Exits(3)
				same(w, "findings", each(r.Report.Findings, func(f report.Finding) string {
					return line(f.Account, f.Path, f.Expected, f.Actual)
				}), first+" /Parameters/Days 3650 30", second+" /Parameters/Days 30 ****")
			}
		})
	})
}

func TestAcceptedTemplateThatGainsAPolicyIsOpenAgain(t *testing.T) {
	org := organization()
	base := org.Deploy(awssim.StackSet{Name: "base", Resources: []awssim.Resource{awssim.Role("Ops")}})
	in := base.Instance(first, east)
	reader := awssim.AWSManaged("ReadOnlyAccess")
	in.Resources = []awssim.Resource{awssim.Role("Ops", reader)}
	play(t, org, func(w *clitest.World) {
		q1 := w.Run(withRole).Exits(3)
		shown := divergedTemplate(w, q1)
		accepted := acceptID(w, shown.ID)
		q2 := w.Run(withRole, accepted, "--baseline", q1.Dir).Exits(0)

		aDayLater(w, func() { in.Resources = []awssim.Resource{awssim.Role("Ops", reader, administrator)} })
		now := divergedTemplate(w, w.Run(withRole, accepted, "--baseline", q2.Dir).Exits(3))
		equal(w, "what is shown", []string{now.ID, now.Actual}, []string{shown.ID, shown.Actual})
		equal(w, "the acceptance", now.Decision.Status, report.DecisionValueChanged)
	})
}

func TestInstanceThatMissesADeploymentKeepsItsParameters(t *testing.T) {
	bothRoutes(t, func(t *testing.T, route string) {
		org := organization()
		web := org.Deploy(awssim.StackSet{Name: "web", Parameters: map[string]string{"Days": "30"}})
		play(t, org, func(w *clitest.World) {
			q1 := w.Run(withRole, route).Exits(0)
			aDayLater(w, func() {
				web.Parameters = map[string]string{"Days": "365"}
				for account, days := range map[string]string{first: "30", second: "1"} {
					web.Instance(account, east).Outdated = true
					web.Instance(account, east).Parameters = map[string]string{"Days": days}
				}
			})
			q2 := w.Run(withRole, route, "--baseline", q1.Dir)
			wantFindings(w, q2, "OUTDATED_INSTANCE "+first, "OUTDATED_INSTANCE "+second,
				"PARAMETER_DIVERGED "+second+" /Parameters/Days")
			wantGaps(w, q2)
		})
	})
}

func TestAnotherKeyBlocksWhereAHiddenParameterIsHeld(t *testing.T) {
	org := organization()
	web := org.Deploy(awssim.StackSet{Name: "web", Parameters: map[string]string{"DbPassword": "canary-new"}})
	old := web.Instance(first, east)
	old.Outdated, old.Parameters = true, map[string]string{"DbPassword": "canary-old"}
	otherKey := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(otherKey, []byte(strings.Repeat("ab", 32)), 0o600); err != nil {
		t.Fatal(err)
	}
	play(t, org, func(w *clitest.World) {
		q1 := w.Run(withRole)
		q2 := w.Run(withRole, "--baseline", q1.Dir, "--fingerprint-key", otherKey).Exits(4)
		wantFindings(w, q2, "OUTDATED_INSTANCE "+first)
		says(w, q2.Report.Gaps[0].Remedy, "--fingerprint-key")
		q3 := w.Run(withRole, "--baseline", q2.Dir, "--only-new").Exits(0)
		wantGaps(w, q3)
	})
}
