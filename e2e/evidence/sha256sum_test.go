//go:build interop

package evidence

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
)

func TestSha256sumAgrees(t *testing.T) {
	play(t, driftedOrg(), func(w *clitest.World) {
		command := exec.CommandContext(w.T.Context(), "sha256sum", "-c", "SHA256SUMS")
		command.Dir, command.Env = w.Run().Dir, []string{"LC_ALL=C"}
		out, err := command.Output()
		check(w.T, err)
		equal(w.T, "files that are OK", strings.Count(string(out), ": OK"), len(sealed))
	})
}
