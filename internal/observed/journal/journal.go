// Package journal stores observations as JSON lines that survive a crash at
// any moment. Each line carries its number and a checksum, so a lost, moved or
// altered line is noticed.
package journal

import (
	"bytes"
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
const format = 1

// A line is {"crc":"xxxxxxxx", and then the rest of a line's JSON, which the checksum covers.
const (
	crcPrefix = `{"crc":"`
	headSize  = len(crcPrefix) + len(`xxxxxxxx",`)
)

type line struct {
	Number int       `json:"n"`
	Format int       `json:"format,omitempty"`
	At     time.Time `json:"at"`
	observed.Record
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
	err   error
	// mend drops a torn last line. It waits for the first record, so that a
	// resumption which is refused leaves the file as it was.
	mend func() error
}

// NewWriter begins a journal in an empty file.
func NewWriter(file File) *Writer { return &Writer{file: file} }

// Create begins a journal at a path where there is none.
func Create(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return NewWriter(file), nil
}

// Reopen reads a journal and makes it ready for more, dropping a torn last line.
func Reopen(path string) (*Writer, *observed.State, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	read, err := scan(file)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	mend := func() error {
		if err := file.Truncate(read.size); err != nil {
			return err
		}
		_, err := file.Seek(read.size, io.SeekStart)
		return err
	}
	return &Writer{file: file, lines: read.lines, mend: mend}, read.state, nil
}

// Append writes a record. One that starts something, or ends a session, is on
// the disk when Append returns. After one failure every call fails, so that a
// torn line can only be the last.
func (w *Writer) Append(at time.Time, record observed.Record) error {
	if w.err == nil && w.mend != nil {
		w.err, w.mend = w.mend(), nil
	}
	if w.err != nil {
		return w.err
	}
	l := line{Number: w.lines + 1, At: at, Record: record}
	if w.lines == 0 {
		l.Format = format
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(l); err != nil {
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
	w.err = fs.ErrClosed
	return w.file.Close()
}
