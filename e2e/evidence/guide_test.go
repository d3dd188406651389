package evidence

import (
	"crypto/elliptic"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
)

func TestTheGuidesCommandsWork(t *testing.T) {
	guide, err := os.ReadFile("../../docs/quarter.md")
	check(t, err)
	org, _ := threeTeams()
	play(t, org, func(w *clitest.World) {
		w.Write("policy.yaml", "owners: [{match: {ou: /Workloads/payments}, owner: payments}]")
		key := newKey(w, "preparer", elliptic.P256())
		isPath := regexp.MustCompile(`^(q\d.*|packs|plans|policy.yaml)$`)
		var exits []int
		var first *clitest.Result
		for _, command := range regexp.MustCompile(`(?m)^driftaudit ([^#\n]+)`).FindAllStringSubmatch(string(guide), -1) {
			args := strings.Fields(strings.NewReplacer("preparer.pem", key.private, "preparer.pub", key.public).Replace(command[1]))
			for n, arg := range args {
				if isPath.MatchString(arg) {
					args[n] = w.Path(arg)
				}
			}
			time.Sleep(time.Hour)
			r := w.Command(w.T.Context(), args...)
			switch exits = append(exits, r.Exit); r.Dir {
			case w.Path("q1"):
				first = r
			case w.Path("packs"):
				fillPack(w.T, r, "_no-owner", first.Report.Patterns[0].ID, "accept", "2000-12-31")
			case w.Path("plans"):
				w.Sim.Update(func(org *awssim.Org) {
					drift(org, three)
					drift(org, awssim.AccountID(4))
				})
			}
		}
		// All is accepted or fixed by the second audit, and the acceptances have ended by the day of the look ahead.
		equal(w.T, "exit codes", exits, []int{0, 3, 0, 3, 0, 0, 0, 0, 0, 0, 3})
	})
}
