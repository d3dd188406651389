package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/textfile"
)

// sums holds the SHA-256 of files, by name.
type sums map[string]string

var sumLine = regexp.MustCompile(`^([0-9a-fA-F]{64}) [ *](?:\./)?([^/\\]+)$`)

func (b *Bundle) readSums() (sums, error) {
	if _, err := os.Stat(b.Path(sumsFile)); err != nil {
		return nil, err
	}
	text, err := textfile.Read(b.Path(sumsFile), 1<<20)
	if err != nil {
		return nil, err
	}
	all := sums{}
	for n, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		m := sumLine.FindStringSubmatch(line)
		if m == nil || all[m[2]] != "" {
			return nil, fmt.Errorf("%s: line %d: want a SHA-256 and the name of a file in the bundle, each file once", b.Path(sumsFile), n+1)
		}
		all[m[2]] = strings.ToLower(m[1])
	}
	return all, nil
}

func (s sums) write(w io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if _, err := fmt.Fprintf(w, "%s  %s\n", s[name], name); err != nil {
			return err
		}
	}
	return nil
}

// digestOf returns the SHA-256 of what write writes.
func digestOf(write func(io.Writer) error) (string, error) {
	hash := sha256.New()
	err := write(hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (b *Bundle) digest(name string) (string, error) { return digestOf(b.copyOf(name)) }

func (b *Bundle) copyOf(name string) func(io.Writer) error {
	return func(w io.Writer) error {
		// Opening a pipe or a device could block, or never end.
		if info, err := os.Stat(b.Path(name)); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", b.Path(name))
		}
		file, err := os.Open(b.Path(name))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}
}
