// Package files reads the decision and policy files that a user names. It picks
// the reader for each, and lists the faults of all.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/input"
	"github.com/driftaudit/driftaudit/internal/decision/worksheet"
	"github.com/driftaudit/driftaudit/internal/decision/yaml"
	"github.com/driftaudit/driftaudit/internal/text/textfile"
)

const maxFaultsListed = 200

// Read gives the decisions in the files, in order, and tells whether one was
// YAML, if only an empty list. If any file has a fault it gives none,
// and the error lists the faults of all files, one to a line.
// lookup binds the rows of a list of ids, which is refused if it is nil.
func Read(paths []string, lookup decision.Lookup) (decisions []decision.Decision, hasYAML bool, err error) {
	var faults []string
	namesakes := map[string]int{}
	for _, path := range paths {
		f := input.File{Path: path}
		if data, err := textfile.Bytes(path, input.MaxFileBytes); err != nil {
			f.Faults = append(f.Faults, err.Error())
		} else if err := read(&f, data, lookup); err != nil {
			f.Faults = append(f.Faults, fmt.Sprintf("%s: %v", path, err))
		}
		for n := range f.Decisions {
			f.Decisions[n].Source.Namesake = namesakes[f.Name()]
		}
		namesakes[f.Name()]++
		hasYAML = hasYAML || f.IsYAML
		decisions, faults = append(decisions, f.Decisions...), append(faults, f.Faults...)
	}
	if len(faults) > 0 {
		return nil, false, listed(faults, "the decisions")
	}
	return decisions, hasYAML, nil
}

func listed(faults []string, where string) error {
	n := len(faults)
	switch {
	case n == 1:
		return errors.New(faults[0])
	case n > maxFaultsListed:
		faults = append(faults[:maxFaultsListed], fmt.Sprintf("and %d more", n-maxFaultsListed))
	}
	return fmt.Errorf("%d faults in %s:\n  %s", n, where, strings.Join(faults, "\n  "))
}

// What a file starts with, if it is an .xlsx workbook, or an .xls or encrypted one.
var zipStart, oleStart = []byte("PK\x03\x04"), []byte("\xd0\xcf\x11\xe0")

// yamlStart keeps a comment that lists the keys from being taken for a row of headings.
var yamlStart = regexp.MustCompile(`(?m)^(decisions|owners|severity|due_days|acceptance): *([#\[{].*)?$`)

func isCSV(text string) bool { return worksheet.IsCSV(text) && !yamlStart.MatchString(text) }

// read picks the reader by content, since names are often wrong.
func read(f *input.File, data []byte, lookup decision.Lookup) error {
	switch {
	case len(data) == 0:
		return errors.New("the file is empty")
	case bytes.HasPrefix(data, zipStart):
		return worksheet.ReadWorkbook(f, data, lookup)
	case bytes.HasPrefix(data, oleStart):
		return errors.New("an .xls or password-protected workbook: save it as .xlsx with no password")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return err
	}
	ext := strings.ToLower(filepath.Ext(f.Path))
	namedCSV := ext == ".csv" || ext == ".tsv"
	if isCSV(text) || namedCSV && !strings.Contains(text, "decisions:") {
		return worksheet.ReadCSV(f, text, lookup)
	}
	f.IsYAML = true
	return yaml.Read(f, text)
}
