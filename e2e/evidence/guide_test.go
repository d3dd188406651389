package evidence

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
)

func TestTheGuidesCommandsWork(t *testing.T) {
	guide, err := os.ReadFile("../../docs/quarter.md")
	check(t, err)
	play(t, driftedOrg(), func(w *clitest.World) {
		isPath := regexp.MustCompile(`^q\d|\.xlsx$`)
		var exits []int
		for _, command := range regexp.MustCompile(`(?m)^driftaudit ([^#\n]+)`).FindAllStringSubmatch(string(guide), -1) {
			args := strings.Fields(command[1])
			for n, arg := range args {
				if isPath.MatchString(arg) {
					args[n] = w.Path(arg)
				}
			}
			r := w.Command(w.T.Context(), args...)
			exits = append(exits, r.Exit)
			if r.Dir == w.Path("q1") { // the owners answer
				w.Write("data-team.xlsx", files(w.T, r.Dir)["decisions.xlsx"])
				accept(w.T, r, r.Report.Findings[0].ID, "2000-12-31")
				w.Write("web-team.xlsx", files(w.T, r.Dir)["decisions.xlsx"])
			}
		}
		equal(w.T, "exit codes", exits, []int{0, 3, 0, 0, 0, 3, 0})
	})
}
