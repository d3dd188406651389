package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

// These sequences must not end in a pass, or in silence.

func oneFinding() *awssim.Org { return with(cleanOrg(), drift("app", web, timeout("60"))) }

func TestAnOlderLookDoesNotCloseANewerGap(t *testing.T) {
	play(t, with(cleanOrg(), withSlowSet), func(u user) {
		u.overtaken(func() {
			u.Sim.Update(failing("app", web, true))
			u.do("gate app").Exits(4)
		}).Exits(4)
		u.Sim.Update(failing("app", web, false))
		u.do("run").Exits(0)

		time.Sleep(time.Hour)
		u.Sim.Update(failing("app", web, true))
		u.do("gate app").Exits(4)
		lacks(u.T, u.do("show", u.gaps()[0].ID).Stdout, "driftaudit run --resume")
		u.do("run --resume").Exits(4)
		u.do("status").Exits(4)
	})
}

func TestAResumeClosesTheGapThatAGateHadToo(t *testing.T) {
	play(t, with(cleanOrg(), failing("app", web, true)), func(u user) {
		u.do("run").Exits(4)
		u.do("gate app").Exits(4)
		u.Sim.Update(failing("app", web, false))
		u.do("run --resume").Exits(0)
		u.do("status").Exits(0)
	})
}

func TestYAMLWrittenDuringARunCoversWhatWasShownThen(t *testing.T) {
	play(t, with(oneFinding(), withSlowSet), func(u user) {
		u.do("run").Exits(3)
		line := "- {match: {id: " + u.findingOf("web").ID + "}, decision: accept, owner: web, reason: Fine, expires: " +
			lastDay + "}"
		u.Sim.Update(drift("app", web, timeout("900")))
		u.overtaken(func() {
			u.put("input/decisions/a.yaml", line)
			u.do("status").Exits(0)
		}).Exits(3)
		u.do("status").Exits(3)
	})
}

func TestOneCommandDoesNotSetTheWorkspacesPolicy(t *testing.T) {
	play(t, oneFinding(), func(u user) {
		const lax = `severity: [{match: {stack_set: "*"}, severity: info}]`
		says(u.T, u.do("gate app --policy", u.Write("lax.yaml", lax)).Exits(2).Stderr, "--policy needs --out")
		u.put("input/policy.yaml", lax)
		u.do("run").Exits(0)
		says(u.T, u.do("status").Exits(0).Stdout, "1 info")
		u.put("input/policy.yaml", "# "+lax)
		says(u.T, u.do("run").Exits(0).Stderr, "still in force")
		u.put("input/policy.yaml", "{}")
		u.do("status").Exits(3)
	})
}

func TestFewerStacksAreASpotCheck(t *testing.T) {
	org := cleanOrg()
	org.AddStack(web, home, "good")
	org.AddStack(data, home, "bad").Failures = []awssim.Failure{{}}
	playOutside(t, org, func(u user) {
		u.enter(withRole, "--stacks=*", "--stack-sets=app")
		u.do("run").Exits(4)
		u.do("gate app").Exits(0)
		u.do("status").Exits(4)
		u.Sim.Update(func(org *awssim.Org) {
			org.Stack(data, home, "bad").Failures = nil
			org.AddStack(payments, home, "hidden")
			org.Denials = []awssim.Denial{{Action: "cloudformation:DescribeStacks", Account: payments}}
		})
		u.do("run").Exits(4)
		u.Sim.Update(func(org *awssim.Org) { org.Denials = nil })
		u.do("run --stacks good")
		u.do("status").Exits(4)
		u.do("run").Exits(0)
		u.do("status").Exits(0)
	})
}

func TestAGateDoesNotTakeASetThatItCannotSeeForANewOne(t *testing.T) {
	play(t, with(driftedOrg(), func(org *awssim.Org) { org.Regions = []string{home, "eu-west-1"} }), func(u user) {
		stops := func(line string) {
			if r := u.do(line); r.Exit == 0 {
				u.T.Errorf("%s passes:\n%s", line, r.Stdout)
			}
		}
		u.Caller = web
		stops("gate logs --out " + u.NewDir())
		u.Caller = awssim.AccountID(0)
		u.do("run").Exits(3)
		stops("gate logs --admin-regions eu-west-1")
		stops("gate logs --admin-accounts web-prod")
		stops("gate Logs")
		u.Environ = []string{"DRIFTAUDIT_FAIL_ON=never"}
		stops("gate logs")
	})
}

func TestAPromotionOpensTheGateOnlyAsItWasDecided(t *testing.T) {
	play(t, oneFinding(), func(u user) {
		u.put("input/policy.yaml", "due_days: {medium: 10}")
		u.do("run").Exits(3)
		id := u.findingOf("web").ID
		u.put("input/decisions/a.yaml", "- {match: {id: "+id+"}, decision: promote}")
		says(u.T, u.do("gate app").Exits(0).Stdout, "Allowed "+id)
		check(u.T, os.Remove(u.in("input/decisions/a.yaml")))
		u.do("gate app").Exits(3)

		time.Sleep(day)
		u.do("decide --promote --expires 2000-01-01", id).Exits(1)
		u.do("decide --promote", id).Exits(0)
		u.do("gate app").Exits(0)
		u.Sim.Update(drift("app", web, timeout("900")))
		u.do("gate app").Exits(3)
		u.do("decide --promote --reason Again", id).Exits(0)
		u.do("gate app").Exits(0)
		time.Sleep(11 * day)
		u.do("gate app").Exits(3)
	})
}

func TestWiderSettingsNeedANewAudit(t *testing.T) {
	playOutside(t, cleanOrg(), func(u user) {
		u.enter(withRole, "--stack-sets=app")
		u.do("run").Exits(0)
		says(u.T, u.do("status").Exits(0).Stdout, "Scope --stack-sets app")
		u.put("input/config.yaml", "role-name: "+awssim.AuditRole)
		says(u.T, u.do("status").Exits(4).Stdout, "No audit has covered all")
		private, _ := newKey(u.T, u.Path(), "preparer")
		says(u.T, u.do("sign --key", private).Exits(0).Stderr, "INCOMPLETE today")
	})
}

func TestARepeatedCommandAcceptsNoNewValue(t *testing.T) {
	play(t, oneFinding(), func(u user) {
		u.do("run").Exits(3)
		id := u.findingOf("web").ID
		u.do("decide --revert --owner ciso", id).Exits(0)
		says(u.T, u.accept(id).Exits(0).Stdout, "replaces the decision to revert, from ciso")
		u.Sim.Update(drift("app", web, timeout("900")))
		u.do("gate app").Exits(3)
		says(u.T, u.accept(id).Exits(1).Stderr, "another --reason")
		u.do("status").Exits(3)
	})
}

func TestAStateThatWasWoundBackIsNamed(t *testing.T) {
	play(t, cleanOrg(), func(u user) {
		u.do("run").Exits(0)
		first := filepath.Base(u.newest())
		u.do("run").Exits(0)
		second := filepath.Base(u.newest())
		u.put("state/last", first+"\n")
		says(u.T, u.do("verify").Exits(0).Stdout, "later bundles do not count: "+second)
	})
}

func TestAFindingThatBecomesHighIsNews(t *testing.T) {
	play(t, with(cleanOrg(), drift("app", web, timeout("6\u009b2J\u202e0"))), func(u user) {
		u.do("run").Exits(3)
		lacks(u.T, u.do("list --json").Stdout, "\u009b", "\u202e")
		equal(u.T, "the value", u.findingOf("web").Actual, "6\u009b2J\u202e0")
		equal(u.T, "told", owners(u.notify(0)), "web")
		equal(u.T, "told again", owners(u.notify(0)), "")
		u.put("input/policy.yaml", `severity: [{match: {stack_set: "*"}, severity: high}]`)
		equal(u.T, "told once it is high", owners(u.notify(0)), "web")
	})
}

func TestAGateThatSkipsACheckLeavesItsGap(t *testing.T) {
	org := cleanOrg()
	org.Denials = []awssim.Denial{{Action: "iam:GetRole", Set: "app"}}
	play(t, org, func(u user) {
		u.do("run").Exits(4)
		u.do("gate app --no-grants").Exits(0)
		u.do("status").Exits(4)
	})
}

func TestStatusDoesNotCallInSyncWhatTheLastFullAuditMissed(t *testing.T) {
	play(t, cleanOrg(), func(u user) {
		u.do("run").Exits(0)
		u.Sim.Update(func(org *awssim.Org) { org.Denials = []awssim.Denial{{Action: "cloudformation:ListStackSets"}} })
		u.do("run").Exits(4)
		says(u.T, u.do("status").Exits(4).Stdout, "0 in sync, 0 drifted, 6 not checked")
		u.Sim.Update(func(org *awssim.Org) { org.Denials = nil })
		u.do("gate app").Exits(0)
		says(u.T, u.do("status").Stdout, "3 in sync, 0 drifted, 3 not checked")
	})
}
