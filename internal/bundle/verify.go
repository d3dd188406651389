package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/driftaudit/driftaudit/internal/journal"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/report"
)

// Verification is the result of checking a bundle.
type Verification struct {
	// Differences is empty if the bundle is sound.
	Differences []string
	// Unproven names the files of this bundle that were not checked in full.
	Unproven []string
	// Report is derived from the observations, and Digest is report.json's. Either may be missing.
	Report *report.Report
	Digest string
}

// Verify checks the checksums, and then, since anyone can write new ones,
// derives the report again and compares every file that is made from it.
// version is this program's: another version may lay its files out differently.
func (b *Bundle) Verify(version string) (*Verification, error) {
	sealed, err := b.readSums()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, b.unsealed()
	}
	if err != nil {
		return nil, err
	}
	v := &Verification{}
	actual := b.checkSums(v, sealed)
	v.Digest = actual[ReportJSON]
	state, stateErr := journal.Load(b.Path(Observations))
	s, inputsErr := b.readStored()
	if err := errors.Join(stateErr, inputsErr); err != nil {
		v.Differences = append(v.Differences, "the report cannot be derived again: "+err.Error())
		return v, nil //nolint:nilerr // It is a result of the verification.
	}
	v.Report = judge.Judge(state, s.Inputs)
	for _, file := range renderings {
		if actual[file.name] == "" {
			continue
		}
		var derived bytes.Buffer
		if err := v.Report.Write(&derived, file.format, report.WriteOptions{Digest: v.Digest}); err != nil {
			return nil, err
		}
		present, err := os.ReadFile(b.Path(file.name))
		if err != nil {
			return nil, err
		}
		switch {
		case bytes.Equal(present, derived.Bytes()), file.format == report.FormatXLSX && sameParts(present, derived.Bytes()):
		case file.format == report.FormatJSON:
			v.Differences = append(v.Differences, jsonDifferences(present, derived.Bytes())...)
		case s.ToolVersion != version:
			v.Unproven = append(v.Unproven, fmt.Sprintf("%s was written by driftaudit %s and is not as %s would write it, so only its checksum was checked. driftaudit report makes a new one.", file.name, s.ToolVersion, version))
		default:
			v.Differences = append(v.Differences, file.name+" is not what the observations give")
		}
	}
	return v, nil
}

// checkSums returns the digests of the files as they are.
func (b *Bundle) checkSums(v *Verification, sealed sums) sums {
	names := append(slices.Collect(maps.Keys(sealed)), Observations, judging)
	for _, file := range renderings {
		names = append(names, file.name)
	}
	slices.Sort(names)
	actual := sums{}
	for _, name := range slices.Compact(names) {
		digest, err := b.digest(name)
		switch {
		case err != nil:
			v.Differences = append(v.Differences, fmt.Sprintf("%s cannot be read: %v", name, cause(err)))
			continue
		case sealed[name] == "":
			v.Differences = append(v.Differences, name+" is not listed in "+sumsFile)
		case sealed[name] != digest:
			v.Differences = append(v.Differences, name+" does not match its checksum")
		}
		actual[name] = digest
	}
	entries, _ := os.ReadDir(b.Dir) // only to say what else is there
	for _, e := range entries {
		if name := e.Name(); !slices.Contains(names, name) && !slices.Contains([]string{sumsFile, lockFile, Worksheet}, name) {
			v.Unproven = append(v.Unproven, name+" is not part of the sealed bundle.")
		}
	}
	return actual
}

// sameParts compares two workbooks by content, since Go releases compress differently.
func sameParts(a, b []byte) bool {
	present, presentErr := zip.NewReader(bytes.NewReader(a), int64(len(a)))
	derived, derivedErr := zip.NewReader(bytes.NewReader(b), int64(len(b)))
	return presentErr == nil && derivedErr == nil && slices.EqualFunc(present.File, derived.File, func(p, d *zip.File) bool {
		if p.Name != d.Name || p.UncompressedSize64 != d.UncompressedSize64 {
			return false
		}
		first, firstErr := partDigest(p)
		second, secondErr := partDigest(d)
		return firstErr == nil && secondErr == nil && first == second
	})
}

func partDigest(part *zip.File) (string, error) {
	return digestOf(func(w io.Writer) error {
		content, err := part.Open()
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(w, content) //nolint:gosec // The reader stops at the stated size, which equals that of our own part.
		return err
	})
}
