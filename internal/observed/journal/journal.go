// Package journal stores observations as JSON lines that survive a crash at
// any moment. Each line carries its number and a checksum, so a lost, moved or
// altered line is noticed.
package journal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
)

// format is the version that the first line states.
const format = 3

// Each line starts with {"crc":"xxxxxxxx", and the checksum covers the rest of the line.
const (
	crcPrefix = `{"crc":"`
	headSize  = len(crcPrefix) + len(`xxxxxxxx",`)
)

type line struct {
	Number int       `json:"n"`
	Format int       `json:"format,omitempty"`
	At     time.Time `json:"at"`
	observed.Record
	// Short is stored in place of the record's Instances.
	Short *shortPage `json:"instances,omitempty"`
}

func head(rest []byte) []byte {
	return fmt.Appendf(nil, `%s%08x",`, crcPrefix, crc32.ChecksumIEEE(rest))
}

// File is where a journal goes.
type File interface {
	io.WriteCloser
	Sync() error
}

// Writer appends to a journal. It is not safe for concurrent use.
type Writer struct {
	file  File
	lines int
	lists *lists
	err   error
	// prepare makes a reopened file ready for writing. It is not called until the first record is appended, so that the
	// file stays unchanged if resuming is refused.
	prepare func() error
}

// NewWriter begins a journal in an empty file.
func NewWriter(file File) *Writer {
	return &Writer{file: file, lists: newLists()}
}

// Create begins a journal at a path where there is none.
func Create(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return NewWriter(file), nil
}

// Reopen reads a journal and returns a Writer that appends to it. An incomplete last line is dropped.
//
// accept can refuse the journal by returning an error. It gets the file's current SHA-256, and also the SHA-256 that
// the file had before each session, because a killed session leaves the bundle with an older seal.
func Reopen(path string, accept func(digests []string) error) (*Writer, *observed.State, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	whole := sha256.New()
	read, err := scan(io.TeeReader(file, whole), nil)
	if err == nil {
		err = accept(append(read.digests, hex.EncodeToString(whole.Sum(nil))))
	}
	info, statErr := file.Stat()
	if err = cmp.Or(err, statErr); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	w, state := &Writer{}, read.state
	read.state = nil // the writer must not keep it in memory
	w.prepare = func() error { return w.openForAppend(path, info, read) }
	return w, state, nil
}

// openForAppend opens a journal and truncates it after its last complete line. If the file has been replaced since it
// was read, it reads the new file first.
func (w *Writer) openForAppend(path string, was fs.FileInfo, read scanned) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	w.file = file
	info, err := file.Stat()
	if err == nil && !os.SameFile(info, was) {
		read, err = scan(file, nil)
	}
	if err != nil {
		return err
	}
	w.lines, w.lists = read.lines, read.lists
	_, err = file.Seek(read.size, io.SeekStart)
	return cmp.Or(err, file.Truncate(read.size))
}

// Rewrite copies the journal at a path in the current format. It calls step on each record, which may change it, and
// adds later to the time of each line.
func Rewrite(to io.Writer, path string, step func(observed.Record), later time.Duration) error {
	w := NewWriter(unsynced{to})
	_, err := load(path, func(l line) error {
		if l.Run != nil && l.Number > 1 {
			return nil
		}
		step(l.Record)
		return w.Append(l.At.Add(later), l.Record)
	})
	return err
}

// unsynced leaves syncing and closing to the owner of the writer.
type unsynced struct{ io.Writer }

func (unsynced) Sync() error  { return nil }
func (unsynced) Close() error { return nil }

// BeforeFirst makes a reopened journal call do just before its first change to the file.
func (w *Writer) BeforeFirst(do func() error) {
	prepare := w.prepare
	w.prepare = func() error {
		if err := do(); err != nil {
			return err
		}
		return prepare()
	}
}

// Append writes a record. A Session, Intent or End record is synced to disk before Append returns. After one write
// fails, all later calls fail too, so that only the last line can be incomplete.
func (w *Writer) Append(at time.Time, record observed.Record) error {
	if prepare := w.prepare; w.err == nil && prepare != nil {
		w.prepare = nil
		w.err = prepare()
	}
	if w.err != nil {
		return w.err
	}
	l := line{Number: w.lines + 1, At: at, Record: record, Short: shorten(record.Instances)}
	if record.Run != nil {
		l.Format = format
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	w.lists.abbreviate(record)
	if err := cmp.Or(encoder.Encode(l), w.lists.expand(record)); err != nil {
		return err
	}
	rest := encoded.Bytes()[1:]
	if _, w.err = w.file.Write(append(head(rest), rest...)); w.err != nil {
		return w.err
	}
	w.lines++
	if record.Session != nil || record.Intent != nil || record.End != nil {
		w.err = w.file.Sync()
	}
	return w.err
}

// Close closes the file. It may be called again.
func (w *Writer) Close() error {
	if errors.Is(w.err, fs.ErrClosed) {
		return nil
	}
	if w.err = fs.ErrClosed; w.file == nil { // it was reopened, and never added to
		return nil
	}
	return w.file.Close()
}
