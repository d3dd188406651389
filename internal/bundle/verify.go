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

	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/observed/journal"
	"github.com/driftaudit/driftaudit/report"
)

// Verification is the result of checking a bundle.
type Verification struct {
	// Differences is empty if the bundle is sound.
	Differences []string
	// ChecksumOnly names the files that an earlier edition laid out, and that could not be made again.
	ChecksumOnly []string
	// Unsealed names what else is in the folder.
	Unsealed []string
	// Report is derived from the observations, and Digest is report.json's. Either may be missing.
	Report *report.Report
	Digest string
}

// Verify checks the checksums, and then, since anyone can write new ones,
// derives the report again and compares every file that is made from it.
func (b *Bundle) Verify() (*Verification, error) { return b.verify(current) }

func (b *Bundle) verify(e edition) (*Verification, error) {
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
	if s.Edition < 1 || s.Edition > e.number {
		v.Differences = append(v.Differences, fmt.Sprintf("%s names edition %d, and this driftaudit knows 1 to %d: verify it with driftaudit %s", judging, s.Edition, e.number, s.ToolVersion))
		return v, nil
	}
	v.Report = judge.Judge(state, s.Inputs)
	for _, file := range renderings {
		write := func(w io.Writer) error { return v.Report.Write(w, file.format, report.WriteOptions{Digest: v.Digest}) }
		// Files are held in memory only if they differ.
		if digest, err := digestOf(write); actual[file.name] == "" || err == nil && digest == actual[file.name] {
			continue
		}
		var derived bytes.Buffer
		if err := write(&derived); err != nil {
			return nil, err
		}
		present, err := os.ReadFile(b.Path(file.name))
		if err != nil {
			return nil, err
		}
		v.compare(file.name, present, derived.Bytes(), e, s.Edition)
	}
	return v, nil
}

// compare explains a file that differs. It allows for no more than what has changed
// since the edition that wrote the file.
func (v *Verification) compare(name string, present, derived []byte, e edition, written int) {
	switch earlier := written < e.number; {
	case name == Workbook && sameParts(present, derived):
	case name == ReportJSON && earlier && e.sameAsWritten(written, present, derived):
	case name == ReportJSON:
		v.Differences = append(v.Differences, jsonDifferences(present, derived)...)
	case earlier:
		v.ChecksumOnly = append(v.ChecksumOnly, name)
	default:
		v.Differences = append(v.Differences, name+" is not what the observations give")
	}
}

// checkSums returns the digests of the files as they are.
func (b *Bundle) checkSums(v *Verification, sealed sums) sums {
	names := []string{Observations, judging}
	for _, file := range renderings {
		names = append(names, file.name)
	}
	slices.Sort(names)
	// A file that is only listed follows from nothing, and would pass for a verified one.
	for _, name := range slices.Sorted(maps.Keys(sealed)) {
		if !slices.Contains(names, name) {
			v.Differences = append(v.Differences, name+" is listed in "+sumsFile+", but is no file that driftaudit seals")
		}
	}
	actual := sums{}
	for _, name := range names {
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
			v.Unsealed = append(v.Unsealed, name)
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
