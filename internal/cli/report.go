package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/job"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	var judging job.Judging
	output := newGroup("Output")
	output.text(&out, "out", "DIR", text, "the new bundle's folder, new or empty (required)")
	return withGroups(&cobra.Command{
		Use: "report DIR --out NEW [flags]", Short: "Judge and render a bundle again, offline", Args: oneFolder,
		Long: `Judge a bundle's observations again, with its own settings and any judging flags
that you give, and write a new bundle. It calls nothing, and exits as run does.`,
		Example: `  driftaudit report q1 --decisions q1/decisions.xlsx --out q1-decided
  driftaudit report q2 --baseline q1-decided --only-new --out q2-gate`,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if out == "" {
				return usageError("report needs --out, a new folder: it never changes the bundle that it reads")
			}
			return a.summarize(a.runner().Report(c.Context(), args[0], out, judging))
		}),
	}, output, judgingGroup(&judging), a.general.group(true))
}
