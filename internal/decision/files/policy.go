package files

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/input"
	"github.com/driftaudit/driftaudit/internal/decision/yaml"
	"github.com/driftaudit/driftaudit/internal/text/textfile"
)

var errSheetAsPolicy = errors.New("this is a spreadsheet, and a policy is YAML: give a sheet of answers with --decisions")

// ReadPolicy gives the policy in a file, or an error that lists its faults, one
// to a line. A file that holds only {} gives a policy with no rules.
func ReadPolicy(path string) (*decision.Policy, error) {
	data, err := textfile.Bytes(path, input.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	f := input.File{Path: path}
	policy, err := readPolicy(&f, data)
	if err != nil {
		f.Faults = append(f.Faults, fmt.Sprintf("%s: %v", path, err))
	}
	if len(f.Faults) > 0 {
		return nil, listed(f.Faults, "the policy")
	}
	return policy, nil
}

func readPolicy(f *input.File, data []byte) (*decision.Policy, error) {
	if bytes.HasPrefix(data, zipStart) || bytes.HasPrefix(data, oleStart) {
		return nil, errSheetAsPolicy
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	policy, err := yaml.ReadPolicy(f, text)
	if (err != nil || len(f.Faults) > 0) && isCSV(text) {
		f.Faults = nil
		return nil, errSheetAsPolicy
	}
	return policy, err
}
