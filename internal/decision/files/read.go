// Package files reads decisions from YAML, from decisions.xlsx and
// from a CSV of it, in the forms that people and their programs save them.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/text/textfile"
)

// MaxRows is the most rows with content that a workbook or a CSV file may have.
const MaxRows = 50_000

// The other limits. docs/decisions.md states them all.
const (
	maxFileBytes     = 64 << 20
	maxUnzippedBytes = 256 << 20
	maxZipParts      = 1000
	maxXMLDepth      = 64
	maxSheets        = 50
	maxColumns       = 200
	maxTitleRows     = 100
	maxYAMLBytes     = 4 << 20
	maxYAMLDepth     = 16
	maxYAMLValues    = 500_000 // with aliases expanded
	maxYAMLDecisions = 10_000
	maxTextRunes     = 2000
	maxFaultsListed  = 200
)

// Read gives the decisions in the files, in order. If any file has a fault it
// gives none, and the error lists the faults of all files, one to a line.
// lookup binds the rows of a list of ids, which is refused if it is nil.
func Read(paths []string, lookup decision.Lookup) ([]decision.Decision, error) {
	r := reading{lookup: lookup}
	for _, path := range paths {
		data, err := textfile.Bytes(path, maxFileBytes)
		if err != nil {
			r.faults = append(r.faults, err.Error())
			continue
		}
		r.file(path, data)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return r.decisions, nil
}

// reading collects what the files hold.
type reading struct {
	path      string // of the file in hand
	lookup    decision.Lookup
	decisions []decision.Decision
	faults    []string
}

// file picks the reader by content, since names are often wrong.
func (r *reading) file(path string, data []byte) {
	r.path = path
	var err error
	switch {
	case len(data) == 0:
		err = errors.New("the file is empty")
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		err = r.xlsx(data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("an .xls or password-protected workbook: save it as .xlsx with no password")
	default:
		err = r.text(data)
	}
	if err != nil {
		r.faults = append(r.faults, fmt.Sprintf("%s: %v", path, err))
	}
}

// yamlStart keeps a comment that lists the keys from passing for a row of headings.
var yamlStart = regexp.MustCompile(`(?m)^decisions: *([#\[].*)?$`)

func (r *reading) text(data []byte) error {
	text, err := textfile.Decode(data)
	if err != nil {
		return err
	}
	if body, comma, ok := sniffCSV(text); ok && !yamlStart.MatchString(text) {
		return r.csv(body, comma)
	}
	switch strings.ToLower(filepath.Ext(r.path)) {
	case ".csv", ".tsv":
		if !strings.Contains(text, "decisions:") {
			return errNoHeader
		}
	}
	return r.yaml(text)
}

func (r *reading) name() string { return tidy(filepath.Base(r.path)) }

func (r *reading) fault(place, format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf("%s %s: %s", r.path, place, fmt.Sprintf(format, args...)))
}

func (r *reading) err() error {
	n := len(r.faults)
	switch {
	case n == 0:
		return nil
	case n == 1:
		return errors.New(r.faults[0])
	case n > maxFaultsListed:
		r.faults = append(r.faults[:maxFaultsListed], fmt.Sprintf("and %d more", n-maxFaultsListed))
	}
	return fmt.Errorf("%d faults in the decisions:\n  %s", n, strings.Join(r.faults, "\n  "))
}
