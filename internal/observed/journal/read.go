package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/driftaudit/driftaudit/internal/migrate/records"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// maxLine is far above any line that the audit writes.
const maxLine = 256 << 20

// ErrEmpty means that the journal ends before the run's scope and settings. Those are written before the first call
// to AWS, so nothing was observed.
var ErrEmpty = errors.New(
	"the run was stopped before it began, so there is nothing to keep: delete the folder and run again")

// Load reads the journal at a path.
func Load(path string) (*observed.State, error) { return load(path, nil) }

// LoadChanged is like Load, but first calls step on each record, which may change it.
func LoadChanged(path string, step func(observed.Record)) (*observed.State, error) {
	return load(path, func(l line) error {
		step(l.Record)
		return nil
	})
}

func load(path string, visit func(line) error) (*observed.State, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	read, err := scan(file, visit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return read.state, nil
}

type scanned struct {
	state *observed.State
	lists *lists
	lines int
	size  int64 // of the whole lines
	// digests holds the SHA-256 of the lines before each session, and of all the whole lines.
	digests []string
}

// scan reads a journal and builds its state. A last line with no line feed was cut off by a crash, and is dropped. Any
// other damage is an error. If visit is not nil, it is called on each line before the line is applied.
func scan(r io.Reader, visit func(line) error) (scanned, error) {
	s := scanned{state: observed.NewState(), lists: newLists()}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), maxLine)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end+1], nil
		}
		return 0, nil, nil
	})
	hash := sha256.New()
	for scanner.Scan() {
		l, err := parse(scanner.Bytes(), s.lines+1, s.state.Format)
		if err == nil {
			err = cmp.Or(s.validate(l), s.lists.expand(l.Record))
		}
		if err == nil && visit != nil {
			err = visit(l)
		}
		if err != nil {
			return s, fmt.Errorf("line %d: %w", s.lines+1, err)
		}
		if l.Session != nil || l.Run != nil {
			s.digests = append(s.digests, hex.EncodeToString(hash.Sum(nil)))
		}
		hash.Write(scanner.Bytes())
		s.state.Apply(l.At, l.Record)
		s.state.Format = max(s.state.Format, l.Format)
		s.lines++
		s.size += int64(len(scanner.Bytes()))
	}
	if err := scanner.Err(); err != nil {
		return s, fmt.Errorf("line %d: %w", s.lines+1, err)
	}
	s.digests = append(s.digests, hex.EncodeToString(hash.Sum(nil)))
	if len(s.state.Sessions) == 0 {
		return s, ErrEmpty
	}
	return s, nil
}

// parse decodes one line. formatSoFar is the format that the earlier lines declared.
func parse(text []byte, number, formatSoFar int) (line, error) {
	var l line
	if len(text) < headSize || !bytes.HasPrefix(text, []byte(crcPrefix)) {
		return l, errors.New("not a journal record")
	}
	if !bytes.Equal(text[:headSize], head(text[headSize:])) {
		if bytes.HasSuffix(text, []byte("\r\n")) {
			return l, errors.New("the line ends were changed to CRLF; restore the file from a binary copy")
		}
		return l, errors.New("the record does not match its checksum: it was damaged or edited")
	}
	// Unknown fields are an error, because a field from a newer version may be the reason that the audit must not pass.
	decoder := json.NewDecoder(bytes.NewReader(records.Upgrade(formatSoFar, append([]byte("{"), text[headSize:]...))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&l)
	switch l.Instances = l.Short.inFull(); {
	case l.Format > format:
		return l, fmt.Errorf("the journal has format %d, and this driftaudit reads up to %d: use a newer one",
			l.Format, format)
	case err != nil || l.Record == observed.Record{}:
		return l, fmt.Errorf("a record that this driftaudit does not know (%w): if a newer one wrote it, use that",
			cmp.Or(err, errors.New("it is empty")))
	case l.Number != number:
		return l, fmt.Errorf("found record %d: a line was removed, added or moved", l.Number)
	}
	return l, nil
}

// validate returns an error if a record lacks a required field, or comes before a record that it depends on.
func (s *scanned) validate(l line) error {
	switch {
	case l.Run == nil && (l.Number == 1 || l.Format != 0),
		l.Run != nil && (l.Format <= s.state.Format || l.Number > 1 && !sameRun(*l.Run, s.state.Run)):
		return errors.New("the run must be the first record, with the format, and is repeated only to raise that")
	case l.Plan != nil && s.state.Identity == nil:
		return errors.New("a plan comes before the caller's identity")
	case l.StackSearch != nil && (s.state.Plan == nil || s.state.StackEntries[l.StackSearch.Account] == nil):
		return errors.New("a search for stacks comes before its plan or its account's entry")
	case l.SetFailure != nil && l.SetFailure.Failure == nil:
		return errors.New("a StackSet's failure has no cause")
	}
	return nil
}

// sameRun compares two runs, ignoring the owner tag, which the visit function of scan may have changed.
func sameRun(a, b observed.Run) bool {
	a.OwnerTag = b.OwnerTag
	return reflect.DeepEqual(a, b)
}
