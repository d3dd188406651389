package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/bundle/sign"
	"github.com/driftaudit/driftaudit/internal/bundle/verify"
	"github.com/driftaudit/driftaudit/internal/interrupt"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/version"
)

func (a *app) verifyCommand() *cobra.Command {
	var keyFiles []string
	signatures := newGroup("Signatures")
	signatures.Var(list{&keyFiles, "FILE", text, splitPaths}, "public-key", "a PEM file whose key must have signed the bundle; repeat it for each signer")
	return withGroups(&cobra.Command{
		Use: "verify DIR [flags]", Short: "Check a bundle, offline", Args: oneFolder,
		Long: `Check a bundle's checksums, derive its report again from the observations, and
name whatever differs. Exits 0 if the bundle is sound, whatever its verdict,
1 if not, and 4 if an earlier release passed what today's rules do not.`,
		Example: `  driftaudit verify q1
  driftaudit verify q1 --public-key preparer.pub --public-key reviewer.pub`,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			b, err := bundle.OpenToRender(args[0])
			if err != nil {
				return err
			}
			defer b.Close()
			v, err := interrupt.Do(c.Context(), func() (_ *verify.Result, err error) {
				keys := map[string]sign.PublicKey{}
				for _, file := range keyFiles {
					if keys[file], err = sign.ReadPublicKey(file); err != nil {
						return nil, err
					}
				}
				return verify.Bundle(b, keys)
			})
			if err == nil {
				a.showVerification(b.Dir, v)
			}
			return err
		}),
	}, signatures)
}

func (a *app) showVerification(dir string, v *verify.Result) {
	a.stdout().Verification(dir, v, version.String())
	if len(v.Differences) > 0 {
		a.exit = exitFailed
	} else if len(v.Lenient) > 0 {
		a.exit = judge.ExitIncomplete
	}
}
