package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/awsclient"
	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/observed/journal"
	"github.com/driftaudit/driftaudit/internal/version"
)

// request is an audit as it was asked for.
type request struct {
	out        string
	scope      observed.Scope
	settings   observed.Settings
	externalID string
	simulated  bool
	inputs     judge.Inputs
}

func (a *app) runCommand() *cobra.Command {
	r := request{settings: defaultSettings()}
	var judging judgingFlags
	var resume string
	var dryRun bool

	run := newGroup("Run")
	run.text(&r.out, "out", "DIR", text, "the bundle's folder, new or empty (default: driftaudit-<UTC time>)")
	run.toggle(&dryRun, "dry-run", "show the scope, access problems and a time estimate; start and write nothing")
	run.text(&resume, "resume", "DIR", text, "finish an interrupted or incomplete run")
	credentials := credentialsGroup(&r.settings)
	credentials.text(&r.settings.RoleName, "role-name", "NAME", roleName, "the audit role to assume in other accounts")
	credentials.text(&r.externalID, "external-id", "ID", text, "the external id that the role asks for; it is never stored")

	return withGroups(&cobra.Command{
		Use: "run [flags]", Short: "Audit the organization's StackSets", Args: cobra.NoArgs,
		Long: `Find the organization's StackSets, have AWS check them for drift, and write a
bundle of evidence. While a set is being checked, AWS refuses deployments to it.

Exit codes: 0 complete and passed, 3 open findings, 4 incomplete,
130 interrupted, 1 failed, 2 wrong usage.`,
		Example: `  driftaudit run --dry-run
  driftaudit run --role-name DriftAuditMember --out q1
  driftaudit run --call-as DELEGATED_ADMIN --ous /Workloads/Prod
  driftaudit run --baseline q1 --decisions q1/decisions.xlsx --only-new --out q2
  driftaudit run --resume q2`,
		RunE: a.action(func(c *cobra.Command, _ []string) (err error) {
			switch {
			case resume != "" && dryRun:
				return usageError("--resume and --dry-run cannot be used together")
			case resume != "":
				return a.resume(c.Context(), resume, r, &judging, c.Flags())
			case r.externalID != "" && r.settings.RoleName == "":
				return usageError("--external-id needs --role-name")
			}
			if r.inputs, err = judging.over(defaultInputs(), c.Flags()); err != nil {
				return err
			}
			a.warnOfUngivenAnswers(r.inputs.Decisions, judging.baseline)
			if dryRun {
				return a.dryRun(c.Context(), r)
			}
			return a.run(c.Context(), r)
		}),
	}, run, credentials, scopeGroup(&r.scope), paceGroup(&r.settings), judging.group(), a.general.group(true))
}

// session prepares a new run's options, from the user's AWS settings.
func (a *app) session(ctx context.Context, r request) (observe.Options, error) {
	profile, region := r.settings.Profile, r.settings.Region
	load := func(ctx context.Context) (aws.Config, error) { return a.LoadAWS(ctx, profile, region) }
	cfg, err := load(ctx)
	if err != nil {
		return observe.Options{}, fmt.Errorf("could not load the AWS settings: %s", redact.Text(err.Error()))
	}
	if cfg.Region == "" {
		return observe.Options{}, errors.New("no AWS Region is set: give --region, set AWS_REGION, or add one to the profile")
	}
	r.settings.Region, r.settings.Endpoints, r.settings.ExternalIDSet = cfg.Region, awsclient.Endpoints(cfg), r.externalID != ""
	now := time.Now().UTC().Truncate(time.Millisecond)
	options := observe.Options{
		Config: cfg, Reload: load, ExternalID: r.externalID, Baseline: r.inputs.Baseline, Progress: &observe.Progress{},
		Run:     observed.Run{ID: uuid.NewString(), StartedAt: now, Simulated: r.simulated, Scope: r.scope},
		Session: observed.Session{At: now, ToolVersion: version.String(), Settings: r.settings},
	}
	return options, nil
}

func (a *app) run(ctx context.Context, r request) error {
	options, err := a.session(ctx, r)
	if err != nil {
		return err
	}
	b, err := bundle.Create(cmp.Or(r.out, "driftaudit-"+options.Run.StartedAt.Format("20060102T150405Z")))
	if err != nil {
		return err
	}
	defer b.Close()
	r.inputs.AsOf = cmp.Or(r.inputs.AsOf, today())
	if err = b.Begin(r.inputs); err == nil {
		options.Journal, err = journal.Create(b.Path(bundle.Observations))
	}
	if err != nil {
		b.Discard()
		return err
	}
	return a.observe(ctx, b, options, r.inputs)
}

// observe runs one session, and then judges and seals whatever it came to.
func (a *app) observe(ctx context.Context, b *bundle.Bundle, options observe.Options, inputs judge.Inputs) error {
	var stop func()
	options.Log, stop = a.watch(options.Progress)
	end, err := observe.Run(ctx, options)
	stop()
	err = errors.Join(err, options.Journal.Close())
	settings, resumed := options.Session.Settings, options.Remaining != nil
	options.State = nil // the journal is read again, as verify will read it, and needs the memory

	var state *observed.State
	if _, lost := errors.AsType[observe.JournalError](err); err != nil && !lost {
		if !resumed {
			b.Discard()
		}
		return err
	}
	if err == nil {
		state, err = journal.Load(b.Path(bundle.Observations))
	}
	if err == nil {
		err = a.conclude(b, state, inputs, resumeCommand(b.Dir, settings))
	}
	if err != nil {
		return unfinished(err, b, settings)
	}
	if end == observed.Interrupted {
		a.exit = exitInterrupted
	}
	return nil
}

// unfinished adds to a failure to write what the summary would have told.
func unfinished(err error, b *bundle.Bundle, settings observed.Settings) error {
	var advice strings.Builder
	if state, err := journal.Load(b.Path(bundle.Observations)); err == nil {
		for _, line := range running(state) {
			advice.WriteString("Still running in AWS: " + line + "\n")
		}
	}
	return fmt.Errorf("%w\n%sWhat was observed is kept. Once that is fixed, finish with: %s", err, advice.String(), resumeCommand(b.Dir, settings))
}

func (a *app) dryRun(ctx context.Context, r request) error {
	options, err := a.session(ctx, r)
	if err != nil {
		return err
	}
	var stop func()
	options.Log, stop = a.watch(options.Progress)
	preview, err := observe.DryRun(ctx, options)
	stop()
	switch {
	case err != nil:
		return err
	case preview.End == observed.Interrupted:
		return fmt.Errorf("the dry run was interrupted: %w", context.Canceled)
	case preview.End == observed.TimedOut:
		return errors.New("the dry run reached its --timeout")
	case preview.End == observed.CredentialsExpired:
		return errors.New("the credentials expired during the dry run: sign in again")
	}
	a.stdout().Preview(judge.Judge(preview.State, defaultInputs()), preview)
	return nil
}
