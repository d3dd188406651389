package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/job"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observed"
)

func (a *app) recheckCommand() *cobra.Command {
	r := job.Audit{Settings: defaultSettings()}
	var choice judge.Choice
	output, chosen, pace := newGroup("Output"), newGroup("Findings (default: all that are open; lists take commas or repeats)"), newGroup("Pace")
	output.text(&r.Out, "out", "DIR", text, "the new bundle's folder, new or empty (required)")
	chosen.Var(list{&choice.Owners, "NAMES", text, func(line string) []string { return []string{line} }}, "owners", "those assigned to these teams")
	chosen.list(&choice.Accounts, "accounts", "IDS", accountID, "those in these accounts")
	chosen.list(&choice.IDs, "findings", "IDS", text, "these findings, or those of these patterns")
	for _, name := range []string{"rate", "timeout"} {
		pace.AddFlag(paceGroup(&r.Settings).Lookup(name))
	}
	return withGroups(&cobra.Command{
		Use: "recheck DIR --out NEW [flags]", Short: "Confirm fixes, by checking only the stacks that had findings", Args: oneFolder,
		Long: `Check each stack that holds one of a bundle's open findings, in its own account,
with that bundle's role, settings, decisions and policy. It holds no StackSet.
The new bundle carries all else on as unverified, and can be the next baseline.

Exit codes, for the chosen findings: 0 gone, 3 still open, 4 could not look.`,
		Example: `  driftaudit recheck q1-decided --owners payments --out q1-fixed`,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if r.Out == "" {
				return usageError("recheck needs --out, a new folder: it never changes the bundle that it reads")
			}
			return a.summarize(a.runner().Recheck(c.Context(), args[0], choice, func(s observed.Settings) (job.Audit, error) { return withSettings(r, s, c.Flags()) }))
		}),
	}, output, chosen, a.roleGroup(&r), pace, a.general.group(true))
}
