package workspace

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

// fits wants each line within 80 columns, except a command or a single word, which must stay whole to be copied.
func fits(t *testing.T, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.Fields(line[min(len(line), len("Physical id")):])
		if runewidth.StringWidth(line) > 80 && len(words) > 1 && !strings.Contains(line, "aws ") {
			t.Errorf("wider than 80 columns: %s", line)
		}
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("not plain text: %q", line)
		}
	}
}

func TestListFilters(t *testing.T) {
	org := driftedOrg()
	drift("logs", web, awssim.Modified("Queue", "/Tags/0/Value", "web", "batch"))(org)
	drift("logs", payments, timeout("90"))(org)
	org.Set("app").Remove(data, home)
	play(t, org, func(u user) {
		t := u.T
		u.do("run").Exits(3)
		time.Sleep(40 * day)
		u.Sim.Update(drift("logs", payments))
		u.Sim.Update(drift("app", web, timeout("61")))
		u.do("run").Exits(3)
		u.put("input/policy.yaml", "due_days: {high: 30}")
		u.accept(u.findings("--severity=low")[0].ID).Exits(0)
		u.do("decide --promote", u.findingOf("payments").ID).Exits(0)
		u.Sim.ResetStats()
		for flags, want := range map[string]string{
			"":                                   "app/payments app/web logs/data",
			"--state=no-reply":                   "app/web logs/data",
			"--state=answered":                   "app/payments",
			"--state=overdue":                    "logs/data",
			"--state=accepted,fixed":             "logs/payments logs/web",
			"--state=info":                       "app/data",
			"--state=removed --state=equivalent": "",
			"--state=all --owners=data":          "app/data logs/data",
			"--severity=high":                    "logs/data",
			"--severity=Info,MEDIUM":             "app/data app/payments app/web",
			"--owners=Payments,data":             "app/payments logs/data",
			"--owners=none":                      "",
			"--accounts=WEB-prod," + data:        "app/web logs/data",
			"--stack-sets=l*":                    "logs/data",
			"--since=2000-02-01":                 "app/web",
			"--since=2000-02-01 --state=all":     "app/web logs/payments",
			"--stack-sets=app --owners=data":     "",
		} {
			equal(t, "list "+flags, u.listed(strings.Fields(flags)...), want)
			fits(t, u.do("list "+flags).Exits(0).Stdout)
		}
		equal(t, "the worst", u.findings()[0].Severity, report.SeverityHigh)
		for _, typo := range []string{
			"--owners=paymnts", "--accounts=web-prd", "--accounts=999999999999", "--stack-sets=ap", "--state=opn",
			"--since=yesterday", "--gaps --patterns", "--gaps --state=no-reply",
		} {
			equal(t, "the list for "+typo, u.do("list "+typo).Exits(2).Stdout, "")
		}
		_, hint, _ := strings.Cut(u.do("list --patterns --state=fixed").Exits(0).Stdout, "driftaudit ")
		says(t, u.do(hint).Exits(0).Stdout, "fixed", "the difference is gone")
		equal(t, "calls", awssim.Total(u.Sim.Stats().Calls), 0)
	})
}

func TestListPatternsAndGaps(t *testing.T) {
	play(t, with(driftedOrg(), failing("logs", web, true)), func(u user) {
		t := u.T
		u.do("run").Exits(4)
		says(t, u.do("list --patterns").Exits(0).Stdout, "2 findings in 2 accounts", "2 teams", "2 patterns")
		patterns := records[report.Pattern](t, u.do("list --patterns --json --owners web").Exits(0))
		equal(t, "the pattern", []string{patterns[0].ID}, []string{u.findingOf("web").PatternID})
		says(t, u.do("list --gaps").Exits(0).Stdout, "blocking web-prod")
		for flags, want := range map[string]int{
			"--owners=web": 1, "--owners=data": 0, "--accounts=web-prod": 1, "--accounts=data-prod": 0,
			"--stack-sets=logs": 1, "--stack-sets=app": 0, "--state=accepted": 0,
		} {
			equal(t, "gaps with "+flags, len(u.gaps(flags)), want)
		}
		says(t, u.do("list --severity low").Exits(0).Stdout, "No finding matches", "there may be more")
		gap := u.gaps()[0].ID
		says(t, u.do("show", gap[:6]).Exits(0).Stdout, "CHECK_FAILED blocking", "web-prod", "run --resume")
		equal(t, "show --json", records[report.Gap](t, u.do("show --json", gap).Exits(0))[0].ID, gap)
		says(t, u.do("status").Exits(4).Stdout, "1 blocking", "driftaudit list --gaps")
		u.accept(gap).Exits(0)
		equal(t, "accepted gaps", len(u.gaps("--state=accepted")), 1)
	})
}

func TestShow(t *testing.T) {
	org := driftedOrg()
	org.Set("app").Resources = []awssim.Resource{{LogicalID: "Queue", Type: "AWS::SQS::Queue", PhysicalID: "orders"}}
	org.Events = []awssim.Event{{
		Account: web, Source: "sqs.amazonaws.com", Name: "SetQueueAttributes", Resources: []string{"orders"},
		Ago: day, Role: "BreakGlass", Session: "on-call",
	}}
	play(t, org, func(u user) {
		t := u.T
		u.do("run --break-glass-roles Break*").Exits(3)
		f := u.findingOf("web")
		u.do("decide --revert --ticket OPS-7 --expires 2000-02-01", f.ID).Exits(0)
		for _, id := range []string{f.ID, f.ID[:7], strings.ToLower(f.ID), f.ID[2:8]} {
			says(t, u.do("show --commands", id).Exits(0).Stdout, f.ID, "web-prod", "- 30 + 60", "SetQueueAttributes break-glass",
				"on-call", "2000-01-01 First seen", "2000-02-01 Due", "OPS-7", "aws cloudformation", "recheck --findings")
		}
		shown := records[report.Finding](t, u.do("show --json", f.ID[:7]).Exits(0))[0]
		equal(t, "show --json", []string{shown.Actual, shown.Decision.Ticket}, []string{"60", "OPS-7"})
		equal(t, "it has the fix", len(shown.Revert.Commands) > 0, true)
		says(t, u.do("show", f.PatternID).Exits(0).Stdout, "2 of 2 findings open", "payments-prod", "web-prod")
		says(t, u.do("show F-").Exits(1).Stderr, "several ids")
		says(t, u.do("show F-zz").Exits(1).Stderr, "no finding, pattern or gap")
		u.do("show", "").Exits(1)
		equal(t, "break-glass", u.listed("--break-glass"), "app/web")
		equal(t, "break-glass since", u.listed("--break-glass", "--since=2000-01-01"), "")
	})
}

func TestStatusAsJSON(t *testing.T) {
	play(t, driftedOrg(), func(u user) {
		says(u.T, u.do("status --json").Exits(4).Stdout, `"verdict":"INCOMPLETE"`, `"owners":[]`)
		u.do("run --fail-on never").Exits(0)
		u.accept(u.findingOf("web").ID).Exits(0)
		type status struct {
			report.Summary
			Owners []map[string]json.RawMessage
		}
		s := records[status](u.T, u.do("status --json").Exits(3))[0]
		equal(u.T, "counts", []int{s.Findings.Open, s.Findings.Accepted, s.Instances.Total}, []int{2, 1, 6})
		first := s.Owners[0]
		equal(u.T, "the first team", string(first["assigned_to"])+string(first["no_reply"]), `"data"1`)
	})
}

func TestStatusGoesByToday(t *testing.T) {
	play(t, with(cleanOrg(), drift("app", web, timeout("60"))), func(u user) {
		u.do("run").Exits(3)
		u.accept(u.findingOf("web").ID, "--expires=2000-01-10").Exits(0)
		u.do("run").Exits(0)
		time.Sleep(9 * day)
		u.do("status").Exits(0)
		time.Sleep(day)
		u.do("status").Exits(3)
		u.do("status --bundle", u.newest()).Exits(3)
	})
}

func TestLookingAtOneBundle(t *testing.T) {
	playOutside(t, driftedOrg(), func(u user) {
		dir := u.Run().Exits(3).Dir
		says(u.T, u.do("status").Exits(2).Stderr, "--bundle", "driftaudit init")
		says(u.T, u.do("status --bundle", dir).Exits(3).Stdout, "driftaudit list --bundle")
		equal(u.T, "list", u.listed("--bundle", dir), "app/payments app/web logs/data")
		lacks(u.T, u.do("show --bundle", dir, u.findings("--bundle", dir)[0].ID).Exits(0).Stdout, "driftaudit decide")
		for _, release := range []string{"v1.0.0", "v1.1.0"} {
			old := filepath.Join(released, release, "bundle")
			fits(u.T, u.do("show --bundle", old, u.findings("--bundle", old)[0].ID).Exits(0).Stdout)
			says(u.T, u.do("status --bundle", old).Stdout, "Full audit")
		}
	})
}

func TestTheShellCompletesWhatTheWorkspaceKnows(t *testing.T) {
	org := driftedOrg()
	org.Account(data).Tags["Owner"] = "$(data)"
	play(t, org, func(u user) {
		complete := func(line, start string) (words []string) {
			for line := range strings.Lines(u.do("__complete "+line, start).Exits(0).Stdout) {
				if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
					words = append(words, word)
				}
			}
			return words
		}
		equal(u.T, "before an audit", complete("show", ""), nil)
		u.do("run").Exits(3)
		id := u.findingOf("web").ID
		for _, line := range []string{"show", "decide", "decide --revert", "recheck --findings"} {
			equal(u.T, line, complete(line, id[:8]), []string{id})
		}
		for _, line := range []string{"list --owners", "recheck --owners"} {
			equal(u.T, line, complete(line, ""), []string{"payments", "web"})
		}
		for _, line := range []string{"gate", "list --stack-sets", "run --stack-sets"} {
			equal(u.T, line, complete(line, ""), []string{"app", "logs"})
		}
		says(u.T, strings.Join(complete("list --accounts", ""), " "), "payments-prod web-prod data-prod")
	})
}

func TestOutsideTextIsPrintedAsText(t *testing.T) {
	const hostile = "\x1b[2J\u202e\r\n界界界界界界界界界界 "
	long := strings.Repeat(hostile, 4)
	org := driftedOrg()
	org.Account(web).Name, org.Account(web).Tags["Owner"] = long, long
	drift("app", web, awssim.Modified("Queue", "/Policy/"+long, `{"a":["b"]}`, long+"\n@@ -1 +1 @@\n\n"))(org)
	org.Set("logs").Instance(web, home).Failures = []awssim.Failure{{Reason: long}}
	play(t, org, func(u user) {
		u.do("run").Exits(4)
		lines := []string{"status", "list", "list --patterns", "list --gaps", "gate app", "show " + u.gaps()[0].ID}
		for _, f := range u.findings() {
			fits(u.T, u.do("decide --revert --reason", long, f.ID).Exits(0).Stdout)
			lines = append(lines, "show "+f.ID, "show "+f.PatternID)
		}
		for _, line := range lines {
			out := u.do(line).Stdout
			fits(u.T, out)
			says(u.T, out, "Next")
		}
	})
}
