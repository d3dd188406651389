package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/driftaudit/driftaudit/internal/awsclient/throttle"
	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/bundle/sign"
	"github.com/driftaudit/driftaudit/internal/bundle/verify"
	"github.com/driftaudit/driftaudit/internal/interrupt"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
)

// Signing is a signature as it was asked for.
type Signing struct {
	Key     string // a PEM file, or the ARN of a KMS key
	Name    string
	Profile string
}

// Signed is what signing came to. File is empty if the bundle does not verify in full.
type Signed struct {
	*verify.Result
	File, Fingerprint string
}

// Sign signs the seal of the bundle in dir, if that verifies.
func (r Runner) Sign(ctx context.Context, dir string, s Signing) (*Signed, error) {
	signer, err := interrupt.Do(ctx, func() (sign.Signer, error) { return r.signer(ctx, s) })
	if err != nil {
		return nil, err
	}
	b, err := bundle.Reopen(dir)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	v, err := interrupt.Do(ctx, func() (*verify.Result, error) { return verify.Bundle(b, nil) })
	if err != nil || len(v.Differences)+len(v.Lenient) > 0 {
		return &Signed{Result: v}, err
	}
	file, err := b.Sign(ctx, signer, s.Name)
	return &Signed{v, b.Path(file), signer.Public.Fingerprint}, err
}

func (r Runner) signer(ctx context.Context, s Signing) (sign.Signer, error) {
	region := kmsRegion(s.Key)
	switch {
	case region == "" && strings.HasPrefix(s.Key, "arn:"):
		return sign.Signer{}, fmt.Errorf("%q is not the ARN of a KMS key or alias", s.Key)
	case region == "":
		return sign.ReadSigner(s.Key)
	}
	cfg, err := r.LoadAWS(ctx, s.Profile, region)
	if err != nil {
		return sign.Signer{}, fmt.Errorf("could not load the AWS settings: %s", redact.Text(err.Error()))
	}
	return kmsSigner(ctx, throttle.Apply(cfg, throttle.StackSetQuota, r.Warn), s.Key)
}

func (r Runner) unsign(b *bundle.Bundle) error {
	removed, err := b.Unsign()
	if len(removed) > 0 {
		r.Warn("resuming changes the bundle, so its signatures were removed, and it must be signed again: " + strings.Join(removed, ", "))
	}
	return err
}
