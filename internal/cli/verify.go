package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/bundle/verify"
	"github.com/driftaudit/driftaudit/internal/interrupt"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/version"
)

func (a *app) verifyCommand() *cobra.Command {
	return withGroups(&cobra.Command{
		Use: "verify DIR", Short: "Check a bundle, offline", Args: oneFolder,
		Long: `Check a bundle's checksums, derive its report again from the observations, and
name whatever differs. Exits 0 if the bundle is sound, whatever its verdict,
1 if not, and 4 if an earlier release passed what today's rules do not.`,
		Example: "  driftaudit verify q1",
		RunE: a.action(func(c *cobra.Command, args []string) error {
			b, err := bundle.OpenToRender(args[0])
			if err != nil {
				return err
			}
			defer b.Close()
			v, err := interrupt.Do(c.Context(), func() (*verify.Result, error) { return verify.Bundle(b) })
			if err != nil {
				return err
			}
			a.stdout().Verification(b.Dir, v, version.String())
			if len(v.Differences) > 0 {
				a.exit = exitFailed
			} else if len(v.Lenient) > 0 {
				a.exit = judge.ExitIncomplete
			}
			return nil
		}),
	})
}
