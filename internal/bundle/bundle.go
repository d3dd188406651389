// Package bundle keeps an audit's folder of evidence: it locks it, writes and
// seals its files, and reads them back.
package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// The files of a bundle that other packages name.
const (
	Observations = "observations.jsonl"
	ReportJSON   = "report.json"
	Workbook     = "report.xlsx"
	Page         = "report.html"
	CSV          = "findings.csv"
	OCSF         = "findings.ocsf.jsonl"
	Worksheet    = "decisions.xlsx"
)

const (
	judging  = "judging.json"
	sumsFile = "SHA256SUMS"
	lockFile = ".lock"
	// scratch holds files until they are whole, and whatever the writers spill.
	scratch = ".partial"
)

// Bundle is a folder that this process has locked.
type Bundle struct {
	Dir     string
	lock    *flock.Flock
	writer  bool
	created bool
}

// Path returns the path of one of the bundle's files.
func (b *Bundle) Path(name string) string { return filepath.Join(b.Dir, name) }

// Create takes a folder that is new or empty.
func Create(dir string) (*Bundle, error) {
	_, missing := os.Stat(dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use %s as the bundle's folder: %w", dir, cause(err))
	}
	b, err := lock(dir, true)
	if err != nil {
		return nil, err
	}
	b.created = missing != nil
	entries, err := os.ReadDir(dir)
	// A run that was killed before its journal began leaves only these.
	leftovers := []string{lockFile, scratch, judging}
	switch {
	case err != nil:
		err = fmt.Errorf("cannot use %s as the bundle's folder: %w", dir, cause(err))
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == Observations }):
		err = fmt.Errorf("%s already holds an audit: name a new folder, or finish that audit with --resume", dir)
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(leftovers, e.Name()) }):
		err = fmt.Errorf("%s is not empty: name a new or empty folder", dir)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Reopen takes an existing bundle, to add to it.
func Reopen(dir string) (*Bundle, error) { return open(dir, true) }

// Open takes an existing bundle, to read it. It works on read-only media.
func Open(dir string) (*Bundle, error) { return open(dir, false) }

func open(dir string, writer bool) (*Bundle, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the bundle %s: %w", dir, cause(err))
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the bundle's folder", dir)
	}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return !errors.Is(err, fs.ErrNotExist)
	}
	if !exists(Observations) && !exists(sumsFile) {
		return nil, fmt.Errorf("%s is not a bundle: it has no %s", dir, Observations)
	}
	if !writer && !exists(lockFile) {
		return &Bundle{Dir: dir}, nil
	}
	return lock(dir, writer)
}

func lock(dir string, writer bool) (*Bundle, error) {
	path := filepath.Join(dir, lockFile)
	l := flock.New(path)
	try := l.TryRLock
	if writer {
		try = l.TryLock
	}
	locked, err := try()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the folder %s: %w", dir, cause(err))
	}
	// The last holder removes the file, so the one that was locked may be gone.
	held, _ := l.Stat()
	present, _ := os.Stat(path)
	if !locked || !os.SameFile(held, present) {
		return nil, errors.Join(fmt.Errorf("%s is in use by another driftaudit", dir), l.Close())
	}
	return &Bundle{Dir: dir, lock: l, writer: writer}, nil
}

// Close unlocks the bundle. What it cannot tidy does no harm, so it reports nothing.
func (b *Bundle) Close() {
	if b.lock == nil {
		return
	}
	stuck := false
	if b.writer {
		_ = os.RemoveAll(b.Path(scratch))
		stuck = os.Remove(b.Path(lockFile)) != nil
	}
	_ = b.lock.Close()
	if stuck { // Windows removes no open file
		_ = os.Remove(b.Path(lockFile))
	}
	b.lock = nil
}

// Discard undoes Create, for a run that could not begin.
func (b *Bundle) Discard() {
	_ = os.Remove(b.Path(Observations))
	_ = os.Remove(b.Path(judging))
	b.Close()
	if b.created {
		_ = os.Remove(b.Dir)
	}
}

// cause drops the path from an error that is about to be given one.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
