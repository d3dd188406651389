// Package throttle keeps the SDK's calls within AWS's quotas and this
// machine's sockets, and retries the ones that fail for a transient reason. The
// limits sit in the client, where nested fan-outs cannot multiply them.
package throttle

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
)

// maxInFlight limits the requests in progress. Even with as many idle connections again, the process stays
// within a limit of 1,024 open files.
const maxInFlight = 448

type key struct{ account, region, action string }

type limiter struct {
	scale    float64
	inFlight semaphore
	outages  outages

	mu      sync.Mutex
	buckets map[key]*bucket
	sweptAt time.Time
}

// Apply returns cfg with pacing, retries and one shared HTTP client. The rate is in requests a second to each StackSet
// API, and the other APIs' rates scale with it. warn is called with a message when endpoints do not answer.
func Apply(cfg aws.Config, rate float64, warn func(string)) aws.Config {
	l := &limiter{
		scale: rate / StackSetQuota, inFlight: semaphore{free: maxInFlight}, outages: outages{byAPI: map[key]*outage{}},
		buckets: map[key]*bucket{},
	}
	cfg.HTTPClient = sharedClient(cfg.HTTPClient)
	retryer := newRetryer()
	cfg.Retryer, cfg.RetryMaxAttempts = func() aws.Retryer { return retryer }, 0
	pace := middleware.FinalizeMiddlewareFunc("Pace", l.pace)
	limitInFlight := middleware.FinalizeMiddlewareFunc("InFlight", l.limitInFlight)
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error {
		// Inside Retry, so that each attempt is paced, and before signing, so
		// that no signature goes stale in a queue.
		if err := stack.Finalize.Insert(pace, "Retry", middleware.After); err != nil {
			return err
		}
		// After the credentials, whose renewal needs an in-flight slot of its own.
		return stack.Finalize.Insert(limitInFlight, "GetIdentity", middleware.After)
	}, (&replyWatcher{warn: warn, waiting: map[*pending]bool{}, warned: map[string]time.Time{}}).addTo)
	return cfg
}

type accountKey struct{}

// InAccount charges cfg's calls to the quotas of an account other than the caller's.
func InAccount(cfg aws.Config, account string) aws.Config {
	step := middleware.InitializeMiddlewareFunc("Account", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		return next.HandleInitialize(middleware.WithStackValue(ctx, accountKey{}, account), in)
	})
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(step, middleware.After)
	})
	return cfg
}

func (l *limiter) pace(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	b := l.bucket(ctx)
	if err := b.wait(ctx); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, err
	}
	sent := time.Now()
	out, metadata, err := next.HandleFinalize(ctx, in)
	switch {
	case err == nil:
		b.succeeded()
	case isThrottle(err):
		b.throttled(sent)
	}
	return out, metadata, err
}

func (l *limiter) limitInFlight(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	if err := l.inFlight.acquire(ctx); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, err
	}
	defer l.inFlight.release()
	k := keyOf(ctx)
	if err := l.outages.check(k); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, err
	}
	out, metadata, err := next.HandleFinalize(ctx, in)
	l.outages.record(k, err)
	return out, metadata, err
}

// keyOf returns the call's account, Region and IAM action. The account is empty for the caller's own.
func keyOf(ctx context.Context) key {
	account, _ := middleware.GetStackValue(ctx, accountKey{}).(string)
	return key{
		account, awsmiddleware.GetRegion(ctx),
		awserr.Action(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx)),
	}
}

func (l *limiter) bucket(ctx context.Context) *bucket {
	k := keyOf(ctx)
	service, _, _ := strings.Cut(k.action, ":")
	q := cmp.Or(quotas[k.action], quotas[service], quota{perSecond: StackSetQuota})
	if q.global {
		k.region = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.sweptAt) > idleTime {
		maps.DeleteFunc(l.buckets, func(_ key, b *bucket) bool { return b.isAsNew() })
		l.sweptAt = now
	}
	if l.buckets[k] == nil {
		l.buckets[k] = newBucket(q.perSecond * l.scale)
	}
	l.buckets[k].askedAt = now
	return l.buckets[k]
}
