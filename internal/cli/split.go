package cli

import "github.com/spf13/cobra"

func (a *app) splitCommand() *cobra.Command {
	var out string
	output := newGroup("Output")
	output.text(&out, "out", "DIR", text, "the packs' folder, new or empty (required)")
	return withGroups(&cobra.Command{
		Use: "split DIR --out NEW", Short: "Write a pack for each team, offline", Args: oneFolder,
		Long: `Write a folder for each team, with its own findings and gaps alone: report.html to
read, decisions.xlsx to answer in, and fix.sh, a plan for reverting. It calls
nothing, and exits 0 whatever the verdict.`,
		Example: `  driftaudit split q1 --out q1-teams
  driftaudit report q1 --decisions q1-teams/web/decisions.xlsx --out q1-decided`,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if out == "" {
				return usageError("split needs --out, a new folder for the packs")
			}
			packs, err := a.runner().Split(c.Context(), args[0], out)
			if err == nil {
				a.stdout().Packs(out, packs)
			}
			return err
		}),
	}, output, a.general.group(true))
}
