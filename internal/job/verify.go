package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/bundle/sign"
	"github.com/driftaudit/driftaudit/internal/bundle/verify"
	"github.com/driftaudit/driftaudit/internal/interrupt"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/internal/workspace"
	"github.com/driftaudit/driftaudit/report"
)

// Verified is the result of verifying a bundle.
type Verified struct {
	*verify.Result
	Dir string
	// Chain is empty unless the bundle is in a workspace. It says how far back the chain of baselines is intact.
	Chain string
}

// Verify checks the bundle in dir. Each key in keyFiles must have signed it.
func Verify(ctx context.Context, dir string, keyFiles []string) (*Verified, error) {
	b, err := bundle.OpenToRender(dir)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	return verifyBundle(ctx, b, keyFiles)
}

// VerifyChain checks the bundle of a workspace's newest full audit, the ledger, and the links of the whole chain.
func VerifyChain(ctx context.Context, s *Source, keyFiles []string) (*Verified, error) {
	b, err := s.openLastFull(ctx)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	v, err := verifyBundle(ctx, b, keyFiles)
	if err != nil {
		return nil, err
	}
	_, _, ledgerErr := s.ReadLedger(ctx, nil)
	v.Chain, err = s.followLinks(ctx)
	later, laterErr := s.laterBundles(ctx)
	v.Chain = strings.TrimSpace(v.Chain + " " + later)
	for _, fault := range []error{ledgerErr, err, laterErr} {
		if ctx.Err() != nil {
			return nil, interrupt.ErrInterrupted
		} else if fault != nil {
			v.Differences = append(v.Differences, strings.Split(fault.Error(), "\n")...)
		}
	}
	return v, nil
}

func verifyBundle(ctx context.Context, b *bundle.Bundle, keyFiles []string) (*Verified, error) {
	result, err := interrupt.Do(ctx, func() (_ *verify.Result, err error) {
		keys := map[string]sign.PublicKey{}
		for _, file := range keyFiles {
			if keys[file], err = sign.ReadPublicKey(file); err != nil {
				return nil, err
			}
		}
		return verify.Bundle(b, keys)
	})
	return &Verified{Result: result, Dir: b.Dir}, err
}

func (s *Source) openLastFull(ctx context.Context) (*bundle.Bundle, error) {
	n, err := s.openAudited(ctx)
	if err != nil {
		return nil, err
	}
	file := workspace.BundleFolder(n.lastFull()) + "/" + bundle.ReportJSON
	if n.lastFull() == "" || errors.Is(s.Fetch(ctx, file), fs.ErrNotExist) {
		return nil, errors.New("the workspace has no bundle of a full audit: " +
			"make one with driftaudit run, without filter flags")
	}
	dir, err := s.FetchBundle(ctx, n.lastFull())
	if err != nil {
		return nil, err
	}
	return bundle.Frozen(dir).WithTempDir()
}

// followLinks follows the chain of baselines back from the newest bundle, by their digests, and describes
// where it ends.
func (s *Source) followLinks(ctx context.Context) (string, error) {
	byDigest, err := s.bundlesByDigest(ctx)
	if err != nil {
		return "", err
	}
	for name, count := s.newest.Bundle, 1; ; count++ {
		baseline, err := s.baselineOf(ctx, name)
		links := phrase.Count(count, "bundle") + ", back to " + name
		switch {
		case err != nil:
			return "", err
		case baseline == nil:
			return "The links hold through " + links + ", which has no baseline.", nil
		case byDigest[baseline.SHA256] != "":
			name = byDigest[baseline.SHA256]
			continue
		}
		// The baseline is missing. That is fine if the oldest bundles were deleted, so no older one should be
		// left. The exception is a bundle with the same baseline: it is an earlier report of the same audit, or
		// lost a race to be added.
		for _, other := range slices.Sorted(maps.Values(byDigest)) {
			if other >= name {
				break
			}
			if theirs, err := s.baselineOf(ctx, other); err != nil || theirs == nil || *theirs != *baseline {
				return "", fmt.Errorf("the baseline of %s, from %s, was removed or changed, although older bundles are still there",
					name, baseline.AsOf)
			}
		}
		return "The links hold through " + links + ". Its baseline, from " + baseline.AsOf + ", is no longer here.", nil
	}
}

// laterBundles returns a sentence about the bundles that are newer than the one in state/last, or "" if there are none.
func (s *Source) laterBundles(ctx context.Context) (string, error) {
	names, err := s.Bundles(ctx)
	if names = slices.DeleteFunc(names, func(name string) bool { return name <= s.newest.Bundle }); len(names) == 0 {
		return "", err
	}
	later := phrase.FirstFew(names, 3)
	return "state/last names " + s.newest.Bundle + ", so these later bundles do not count: " + later + ".", err
}

func (s *Source) bundlesByDigest(ctx context.Context) (map[string]string, error) {
	names, err := s.Bundles(ctx)
	byDigest := map[string]string{}
	for _, name := range names {
		digest, fetchErr := "", s.FetchSeal(ctx, name)
		if fetchErr == nil {
			digest, fetchErr = bundle.Frozen(s.Path(workspace.BundleFolder(name))).SealedDigest()
		}
		if fetchErr == nil {
			byDigest[digest] = name
		} else if !errors.Is(fetchErr, fs.ErrNotExist) { // else it is not a bundle yet
			return nil, fetchErr
		}
	}
	return byDigest, err
}

func (s *Source) baselineOf(ctx context.Context, name string) (*report.Baseline, error) {
	folder := workspace.BundleFolder(name)
	defer s.RemoveLocalCopy(folder + "/" + bundle.ReportJSON)
	if err := s.Fetch(ctx, folder+"/"+bundle.ReportJSON); err != nil {
		return nil, err
	}
	return interrupt.Do(ctx, bundle.Frozen(s.Path(folder)).Baseline)
}
