package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/text/textfile"
)

// folderStore is a workspace on a file system.
type folderStore struct{ root string }

// newPrefix starts the name of a file or folder that is still being written. Workspace.list hides such names.
const newPrefix = ".new-"

func (s folderStore) path(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s folderStore) list(_ context.Context, folder string) (names []string, err error) {
	entries, err := os.ReadDir(s.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if info, err := os.Stat(s.path(folder + "/" + e.Name())); err == nil && info.IsDir() {
			names = append(names, e.Name()+"/")
		} else {
			names = append(names, e.Name())
		}
	}
	return names, err
}

func (s folderStore) read(_ context.Context, name string) ([]byte, string, error) {
	data, err := textfile.Bytes(s.path(name), maxSmallFile)
	if err != nil {
		return nil, "", err
	}
	return data, digest.ID("v", string(data)), nil
}

func (s folderStore) write(ctx context.Context, name string, data []byte, version string) error {
	folder := path.Dir(name)
	s.removeLeftovers(folder)
	temp := s.path(folder + "/" + newPrefix + rand.Text())
	defer os.Remove(temp)
	if err := cmp.Or(s.makeFolder(folder), s.makeFolder(stateFolder), s.create(temp, bytes.NewReader(data))); err != nil {
		return s.cannotWrite(name, err)
	}
	lock := flock.New(s.path("state/.lock"), flock.SetPermissions(FolderMode(s.root)&^0o111))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return s.cannotWrite(name, err)
	}
	switch _, now, err := s.read(ctx, name); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case now != version:
		return fmt.Errorf("%s: %w", s.path(name), ErrChanged)
	}
	return s.cannotWrite(name, rename(temp, s.path(name)))
}

// rename renames a file and syncs its folder, so that after a power cut state/last cannot name a bundle that was lost.
func rename(from, to string) error {
	defer syncFolder(filepath.Dir(to))
	return os.Rename(from, to)
}

// syncFolder syncs a folder to the disk. It ignores errors, since some systems cannot sync a folder.
func syncFolder(name string) {
	if folder, err := os.Open(name); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// FolderMode returns the permissions for new folders in a workspace. If the group can write to the workspace's folder,
// it gets full access, so that a group can share a workspace. Other users never get any.
func FolderMode(root string) fs.FileMode {
	info, err := os.Stat(root)
	if err != nil || info.Mode()&0o020 == 0 {
		return 0o700
	}
	return 0o770 | info.Mode()&fs.ModeSetgid
}

func (s folderStore) makeFolder(name string) error {
	if _, err := os.Stat(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := cmp.Or(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.MkdirAll(s.path(name), 0o700))
	return cmp.Or(err, os.Chmod(s.path(name), FolderMode(s.root)))
}

// create writes a new file and syncs it to the disk.
func (s folderStore) create(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Chmod(FolderMode(s.root).Perm()&^0o111), file.Sync(), file.Close())
}

func (s folderStore) cannotWrite(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.path(name), err)
	}
	return nil
}

func (s folderStore) fetch(_ context.Context, name string) error {
	_, err := os.Stat(s.path(name))
	return err
}

func (folderStore) save(context.Context, string) error { return nil }

func (s folderStore) add(_ context.Context, from string, files []string, folder string) error {
	s.removeLeftovers(path.Dir(folder))
	temp := path.Dir(folder) + "/" + newPrefix + rand.Text()
	defer os.RemoveAll(s.path(temp))
	err := cmp.Or(s.makeFolder(path.Dir(folder)), s.makeFolder(temp))
	for _, name := range files {
		if err == nil {
			err = s.copy(filepath.Join(from, name), s.path(temp+"/"+name))
		}
	}
	if err == nil {
		syncFolder(s.path(temp))
		err = rename(s.path(temp), s.path(folder))
	}
	return s.cannotWrite(folder, err)
}

func (s folderStore) copy(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.create(to, file)
}

// removeLeftovers removes what a command that was killed over a day ago had begun to copy or to remove.
func (s folderStore) removeLeftovers(folder string) {
	entries, _ := os.ReadDir(s.path(folder))
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && strings.HasPrefix(e.Name(), newPrefix) && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(s.path(folder + "/" + e.Name()))
		}
	}
}

// remove first renames the folder, so that a command that is killed cannot leave part of it under its own name.
func (s folderStore) remove(_ context.Context, folder string) error {
	s.removeLeftovers(path.Dir(folder))
	aside := s.path(path.Dir(folder) + "/" + newPrefix + rand.Text())
	if err := os.Rename(s.path(folder), aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(aside)
}

func (s folderStore) checkWritable(_ context.Context, folder string) error {
	temp := s.path(folder + "/" + newPrefix + rand.Text())
	defer os.Remove(temp)
	return s.cannotWrite(folder+"/", cmp.Or(s.makeFolder(folder), s.create(temp, strings.NewReader("\n"))))
}
