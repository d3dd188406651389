package cli

import (
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/awssim/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var out string
	output := newGroup("Output")
	output.text(&out, "out", "DIR", text, "the bundle's folder, new or empty (default: driftaudit-<UTC time>)")
	return withGroups(&cobra.Command{
		Use: "demo [flags]", Short: "Audit a simulated organization, with no AWS account", Args: cobra.NoArgs,
		Long: `Run the real audit against a made-up organization that is served on this
machine. Three earlier quarters are audited first, so the report has a trend.
Your AWS settings are not read. It exits 0 if it worked, whatever the verdict.`,
		Example: "  driftaudit demo --out demo",
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			level, _ := zerolog.ParseLevel(a.general.logLevel) // the flag has checked it
			err := a.summarize(demo.Run(c.Context(), a.runner(), a.logger(a.Stderr, level), out, defaultSettings()))
			a.exit = 0
			return err
		}),
	}, output, a.general.group(false))
}
