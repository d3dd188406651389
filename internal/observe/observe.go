// Package observe makes the calls to AWS: it finds an organization's StackSets, has AWS check them, reads the results,
// and appends each fact to a journal. It judges nothing. A failed call is recorded like any other fact. An error is
// returned only when the whole run must stop.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/renew"
	"github.com/driftaudit/driftaudit/internal/awsclient/secrets"
	"github.com/driftaudit/driftaudit/internal/awsclient/throttle"
	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observe/fingerprint"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/observed/journal"
	"github.com/driftaudit/driftaudit/org"
)

// Options describe one session of a run.
type Options struct {
	// Config holds the caller's credentials and Region. Reload loads it again
	// when the credentials expire.
	Config aws.Config
	Reload func(context.Context) (aws.Config, error)

	Run        observed.Run
	Session    observed.Session
	ExternalID string
	Secrets    *secrets.Set
	Key        *fingerprint.Key // nil for a dry run and the demo
	Journal    *journal.Writer  // nil for a dry run

	// State is what earlier sessions saw, and is nil for a new run. The audit adds to it. Remaining is set whenever State
	// is, and returns the work that is left.
	State     *observed.State
	Remaining func(*observed.State) observed.RemainingWork
	Baseline  Baseline

	Log      zerolog.Logger
	Progress *Progress
}

// Baseline gives the information that observing needs from the earlier audit, if there is one.
type Baseline interface {
	// FitsOrganization refuses an audit of another organization.
	FitsOrganization(*observed.Identity) error
	// HasFindings reports whether an instance must be read even if AWS reports it as in sync.
	HasFindings(observed.Found, observed.Where) bool
	// WatchedStacks gives the stacks of the instances that have findings, each with its set's name.
	WatchedStacks() map[observed.NamedStack]string
	// HadOverrides reports whether an instance's overrides must be read even if it has the set's values.
	HadOverrides(observed.Found, observed.Where) bool
	// HeldInInstance and HeldInStack return the values that were first seen in a stack (see observed.Held). If one has
	// changed, the audit looks the change up in CloudTrail.
	HeldInInstance(observed.Found, observed.Where) observed.References
	HeldInStack(name string, at observed.Where) observed.References
	// SetRegions returns the Regions of every set in the baseline, including those that this audit leaves out.
	SetRegions() []string
	// Names and HasAny are used to distinguish a mistyped filter from one that names something deleted since the baseline.
	Names() observed.Names
	HasAny(observed.Scope, *observed.Filter) bool
}

// ScopeError means that the scope which was asked for is wrong or matches nothing.
type ScopeError string

func (e ScopeError) Error() string { return string(e) }

// JournalError means that an observation could not be recorded. Detections may be running.
type JournalError struct{ error }

func (e JournalError) Error() string { return "could not record observations: " + e.error.Error() }

// stopCause is why a session ended early. A bundle is still written after such an end.
type stopCause struct {
	reason observed.EndReason
	detail string
}

func (s stopCause) Error() string { return string(s.reason) }

type auditor struct {
	Options
	scope    observed.Scope
	settings observed.Settings
	cancel   context.CancelCauseFunc

	// These are set by the survey, before any set is worked on.
	cfg       aws.Config
	identity  *observed.Identity
	access    *org.Access
	directory *observed.Directory
	filter    *observed.Filter
	regions   regionList

	leftovers  observed.RemainingWork
	accounts   live.Accounts
	neighbours *stack.Neighbours

	memberReads, ownChecks *semaphore.Weighted
	// readTurn lets one set at a time start its reads in member accounts, so that few sets are half read at once.
	readTurn *semaphore.Weighted

	mu sync.Mutex // guards Journal and State
}

// Run runs one session, and returns why it ended. Cancelling ctx interrupts it. An error means that no
// audit could be made or recorded.
func Run(ctx context.Context, options Options) (observed.EndReason, error) {
	return session(ctx, options, (*auditor).audit)
}

func session(
	parent context.Context, options Options, work func(*auditor, context.Context, []observed.Found) error,
) (observed.EndReason, error) {
	// The limiter gives up early near a context's deadline, so the timeout is a timer.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	defer cancel(nil)
	defer context.AfterFunc(parent, func() { cancel(stopCause{reason: observed.Interrupted}) })()
	defer time.AfterFunc(options.Session.Settings.Timeout, func() { cancel(stopCause{reason: observed.TimedOut}) }).Stop()

	a := &auditor{
		Options: options, scope: options.Run.Scope, settings: options.Session.Settings, cancel: cancel,
		memberReads: semaphore.NewWeighted(maxMemberReads), ownChecks: semaphore.NewWeighted(maxOwnChecks),
		readTurn: semaphore.NewWeighted(1),
	}
	log := options.Log // idle connections keep this callback, which must not keep the state
	paced := throttle.Apply(options.Config, a.settings.Rate, func(warning string) { log.Warn().Msg(warning) })
	a.cfg = renew.Reloading(paced, options.Reload, func(err error) {
		cancel(stopCause{observed.CredentialsExpired, awserr.Failure(err).Error()})
	})
	if a.State == nil {
		a.State = observed.NewState()
		run, session := observed.Record{Run: &a.Run}, observed.Record{Session: &a.Session}
		if err := cmp.Or(a.write(a.redactor(), run), a.write(a.redactor(), session)); err != nil {
			return "", errors.New(err.Error()) // nothing has begun, so there is nothing to keep
		}
	}
	sets, err := a.survey(ctx)
	if err == nil {
		err = work(a, ctx, sets)
	}
	return a.finish(ctx, err)
}

func (a *auditor) finish(ctx context.Context, err error) (observed.EndReason, error) {
	end := observed.End{At: now(), Reason: observed.Completed}
	cause := context.Cause(ctx)
	s, stopped := errors.AsType[stopCause](cause)
	switch {
	case stopped && s.reason == observed.CredentialsExpired && a.identity == nil:
		return "", noCredentials(s.detail)
	case stopped && a.identity == nil && a.State.Identity != nil:
		return s.reason, nil // a resumed run that never got started
	case stopped:
		end.Reason, end.Detail = s.reason, s.detail
	case cause != nil:
		return "", cause
	case err != nil:
		return "", err
	}
	return end.Reason, a.write(a.redactor(), observed.Record{End: &end})
}

func noCredentials(detail string) error {
	// The SDK tries instance metadata last, so a failure there only means that no other credentials were configured.
	if strings.HasPrefix(detail, "ec2imds:") {
		return errors.New("no AWS credentials were found: sign in, name a --profile, or set AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY")
	}
	return fmt.Errorf("no usable AWS credentials: sign in again or name another --profile (%s)", detail)
}

// audit works on all sets concurrently. The schedulers and the rate limiter decide the order.
func (a *auditor) audit(ctx context.Context, sets []observed.Found) error {
	runs := a.prepare(sets)
	a.neighbours = stack.NewNeighbours(a.gatherSetRegions(runs))
	var all sync.WaitGroup
	all.Go(func() { a.readTags(ctx, a.State.Plan.Tags) })
	all.Go(func() { a.readTower(ctx) })
	a.Progress.Sets.Store(int64(len(sets)))
	var working sync.WaitGroup
	for _, run := range runs {
		working.Go(func() {
			run.run(ctx)
			a.Progress.SetsDone.Add(1)
		})
	}
	working.Wait()
	a.lookForFormerStacks(ctx)
	a.checkPlainStacks(ctx) // last, because plain stacks are those that no set lists as an instance
	all.Wait()
	return a.checkSomethingInScope(sets)
}

// record writes a record, and reports whether the work should go on. It writes nothing once the session is ending,
// because calls then fail for a reason that has nothing to do with AWS.
func (a *auditor) record(ctx context.Context, record observed.Record) bool {
	return a.recordWith(ctx, a.redactor(), record)
}

func (a *auditor) recordWith(ctx context.Context, redactor redact.Redactor, record observed.Record) bool {
	if ctx.Err() != nil {
		return false
	}
	if err := a.write(redactor, record); err != nil {
		a.cancel(err)
		return false
	}
	return true
}

func (a *auditor) redactor() redact.Redactor {
	return redact.Redactor{Run: a.Run, Given: a.Secrets.Scrub, Key: a.Key}
}

func (a *auditor) write(redactor redact.Redactor, record observed.Record) error {
	redactor.Record(record)
	a.mu.Lock()
	defer a.mu.Unlock()
	at := now()
	if a.Journal != nil {
		if err := a.Journal.Append(at, record); err != nil {
			return JournalError{err}
		}
	}
	a.State.Apply(at, record)
	return nil
}

// locked reads the state while other goroutines may be adding to it.
func locked[T any](a *auditor, read func() T) T {
	a.mu.Lock()
	defer a.mu.Unlock()
	return read()
}

// config returns the AWS configuration for an account and Region. Its calls count against that account's quotas.
func (a *auditor) config(ctx context.Context, account, region string) (aws.Config, error) {
	cfg, err := a.access.Config(ctx, account, region)
	if err != nil || account == a.identity.Account {
		return cfg, err
	}
	return throttle.InAccount(cfg, account), nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
