package workspace

import (
	"regexp"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

// wantedFrom gives the text of the box at the top of a team's page.
func (u user) wantedFrom(packs, team string) string {
	page := read(u.T, u.Path(packs, team, "report.html"))
	box := regexp.MustCompile(`(?s)<div class="wanted">.*?</div>`).FindString(page)
	return regexp.MustCompile(`<[^>]*>`).ReplaceAllString(box, "")
}

func TestAPackSaysWhatIsWantedFromItsTeam(t *testing.T) {
	play(t, driftedOrg(), func(u user) {
		u.put("input/policy.yaml", "due_days: {high: 30}")
		u.do("run").Exits(3)
		u.do("split --out", u.Path("first")).Exits(0)
		says(t, u.wantedFrom("first", "data"), "Answer 1 finding in decisions.xlsx",
			"Send decisions.xlsx to whoever sent you this folder by 2000-01-31.", "fix.sh")
		says(t, u.wantedFrom("first", "web"), "No date is set")

		u.do("decide --revert --expires 2000-01-20", u.findingOf("data").ID).Exits(0)
		u.do("decide --accept --owner web --reason known --expires", lastDay, u.findingOf("web").ID).Exits(0)
		out := u.do("split --reply-by 2000-01-15 --reply-to", "<b>cloud@example.com",
			"--out", u.Path("second")).Exits(0).Stdout
		says(t, out, "data FINDINGS 1 1 0 0 revert 1", "payments FINDINGS 1 0 0 0 answer 1", "web CLEAN 0 0 0 0 nothing",
			"each team that has something to do")
		says(t, u.wantedFrom("second", "payments"), "Send decisions.xlsx to &lt;b&gt;cloud@example.com by 2000-01-15.")
		says(t, u.wantedFrom("second", "data"), "Revert 1 finding by 2000-01-20. Run sh fix.sh")
		lacks(t, u.wantedFrom("second", "data"), "Answer")
		says(t, u.wantedFrom("second", "web"), "Nothing is wanted from you")
		page := read(t, u.Path("second", "web", "report.html"))
		says(t, page, "Accepted for a time, and not fixed: 1 finding.")
		lacks(t, page, "no counts", "AWS: total")
	})
}

func TestAPackTellsOfDatesThatHavePassedOrAreNear(t *testing.T) {
	play(t, driftedOrg(), func(u user) {
		u.put("input/policy.yaml", "due_days: {high: 5, medium: 5}")
		u.do("run").Exits(3)
		u.do("split --out", u.Path("at once")).Exits(0)
		u.do("decide --revert", u.findingOf("data").ID).Exits(0)
		u.accept(u.findingOf("web").ID, "--expires=2000-02-01").Exits(0)
		time.Sleep(10 * day)
		says(t, u.do("split --out", u.Path("packs")).Exits(0).Stdout, "web CLEAN 0 0 0 0 renew 1")
		says(t, u.wantedFrom("packs", "web"), "Renew or fix 1 accepted finding. The first acceptance ends on 2000-02-01.")
		says(t, u.wantedFrom("packs", "data"), "by 2000-01-06. That day has passed.")
		says(t, u.wantedFrom("packs", "payments"), "this folder now. The first answer was due on 2000-01-06.")
		lacks(t, read(t, u.Path("at once", "web", "report.html")), `<section id="trend"`) // there has been one audit
		says(t, read(t, u.Path("packs", "web", "report.html")), `<section id="trend"`)
	})
}

func TestAFixIsMeasuredByTheDecisionsAndThePolicyOfItsDay(t *testing.T) {
	const revert, accept = "decide --revert --ticket T-1 --expires ", "decide --accept --owner o --reason r --expires "
	for name, c := range map[string]struct{ decide, policy, want string }{
		"the team's earlier date": {revert + "2000-01-10", "due_days: {medium: 90}", "2000-01-10 T-1"},
		"a new policy":            {revert + "2000-03-01", "due_days: {medium: 5}", "2000-01-06 T-1"},
		"an expired acceptance":   {accept + "2000-01-20", "due_days: {medium: 10}", "2000-01-11 "},
		"an acceptance in force":  {accept + "2000-06-30", "due_days: {medium: 10}", "2000-06-30 "},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, driftedOrg(), func(u user) {
				u.do("run").Exits(3)
				u.do(c.decide, u.findingOf("web").ID).Exits(0)
				u.put("input/policy.yaml", c.policy)
				time.Sleep(30 * day)
				u.Sim.Update(drift("app", web))
				u.do("gate app").Exits(3)
				u.do("run").Exits(3)
				fixes := u.newestReport().Fixes
				equal(u.T, "fixes", len(fixes), 1)
				equal(u.T, "deadline and ticket", fixes[0].Due+" "+fixes[0].Ticket, c.want)
			})
		})
	}
}

func TestAPackKnowsTheOUOfAControlTowerFinding(t *testing.T) {
	org := cleanOrg()
	org.Tower = &awssim.Tower{Drifted: true, Controls: []awssim.Control{{Name: "GR", OU: "/Workloads", Drift: "DRIFTED"}}}
	play(t, org, func(u user) {
		u.do("run").Exits(3)
		u.do("split --out", u.Path("packs")).Exits(0)
		page := read(t, u.Path("packs", "_no-owner", "report.html"))
		says(t, page, `"name":"/Workloads"`)
		lacks(t, page, "(no known OU)")
	})
}

func TestTheReportListsAYearsFixesEvenIfTheyWereUndone(t *testing.T) {
	play(t, driftedOrg(), func(u user) {
		u.put("input/policy.yaml", "due_days: {medium: 10}")
		auditAfter := func(days time.Duration, changes ...func(*awssim.Org)) (fixes []string) {
			time.Sleep(days * day)
			u.Sim.Update(func(org *awssim.Org) { with(org, changes...) })
			u.do("run").Exits(3)
			for _, f := range u.newestReport().Fixes {
				fixes = append(fixes, f.AssignedTo+" "+f.FirstSeen+" "+f.Due+" "+f.FixedOn)
			}
			return fixes
		}
		const first, second = "web 2000-01-01 2000-01-11 2000-01-21", "web 2000-01-31 2000-02-10 2000-02-05"
		equal(t, "at first", auditAfter(0), nil)
		equal(t, "once fixed", auditAfter(20, drift("app", web)), []string{first})
		equal(t, "once it is back", auditAfter(10, drift("app", web, timeout("60"))), []string{first})
		equal(t, "once fixed again", auditAfter(5, drift("app", web)), []string{second, first})
		equal(t, "a year after the first", auditAfter(360), []string{second})
		u.do("verify").Exits(0)
	})
}

func TestDecideNamesThePolicysDeadlineIfThatIsEarlier(t *testing.T) {
	play(t, driftedOrg(), func(u user) {
		u.put("input/policy.yaml", "due_days: {medium: 10}")
		u.do("run").Exits(3)
		printed := u.do("decide --revert --expires 2000-03-01", u.findingOf("web").ID).Exits(0).Stdout
		says(t, printed, "by 2000-01-11 (an earlier deadline applies)")
	})
}
