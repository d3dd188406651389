package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/driftaudit/driftaudit/internal/bundle"
)

// packsFolder is a folder that was new or empty. Packs wait in scratch until all are whole.
type packsFolder struct {
	dir, scratch string
	created      []string // dir and its parents, where they were missing
	published    []string
}

func claimFolder(dir string) (*packsFolder, error) {
	f := &packsFolder{dir: dir}
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			f.created = append(f.created, path)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // any other fault shows below
		return nil, fmt.Errorf("%s is not empty: name a new or empty folder", dir)
	}
	// Only one of two commands that start together can make the scratch folder.
	scratch := filepath.Join(dir, ".partial")
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Mkdir(scratch, 0o700)
	}
	if err != nil {
		f.release(false)
		return nil, fmt.Errorf("cannot use %s as the packs' folder: %w", dir, err)
	}
	f.scratch = scratch
	return f, nil
}

func (f *packsFolder) publish(name string) error {
	path := filepath.Join(f.dir, name)
	if err := os.Rename(filepath.Join(f.scratch, name), path); err != nil {
		return err
	}
	f.published = append(f.published, path)
	return nil
}

func (f *packsFolder) release(keep bool) {
	bundle.RemoveScratch(f.scratch)
	if keep {
		return
	}
	for _, path := range f.published {
		_ = os.RemoveAll(path)
	}
	for _, path := range f.created {
		_ = os.Remove(path)
	}
}
