package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/awssim/demo"
	"github.com/driftaudit/driftaudit/internal/job"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observed"
)

func (a *app) demoCommand() *cobra.Command {
	r := job.Audit{Simulated: true, Scope: observed.Scope{CallAs: observed.Auto}, Settings: defaultSettings()}
	output := newGroup("Output")
	output.text(&r.Out, "out", "DIR", text, "the bundle's folder, new or empty (default: driftaudit-<UTC time>)")
	return withGroups(&cobra.Command{
		Use: "demo [flags]", Short: "Audit a simulated organization, with no AWS account", Args: cobra.NoArgs,
		Long: `Run the real audit against a made-up organization that is served on this
machine. Your AWS settings are not read. It exits 0 if it worked, whatever the
verdict.`,
		Example: "  driftaudit demo --out demo",
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			organization, err := demo.Start()
			if err != nil {
				return err
			}
			a.LoadAWS = organization.LoadAWS
			r.Settings.RoleName = demo.AuditRole
			r.Judging.Override = func(inputs *judge.Inputs) {
				inputs.BreakGlassRoles, inputs.Decisions = []string{demo.BreakGlassRole}, demo.Decisions(time.Now().UTC())
			}
			err = errors.Join(a.summarize(a.runner().Run(c.Context(), r)), organization.Close())
			a.exit = 0
			return err
		}),
	}, output, a.general.group(false))
}
