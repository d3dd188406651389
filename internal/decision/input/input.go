// Package input holds what the readers of decision files share: the file that
// is being read, and the checks on text, answers and dates that people type.
package input

import (
	"fmt"
	"path/filepath"

	"github.com/driftaudit/driftaudit/internal/decision"
)

// The limits for every format. docs/decisions.md states them all.
const (
	MaxFileBytes = 64 << 20
	MaxTextRunes = 2000
)

// File collects the decisions and the faults of one file.
type File struct {
	Path      string
	Decisions []decision.Decision
	IsYAML    bool
	Faults    []string
}

// Name is how a decision's Source names the file.
func (f *File) Name() string { return Tidy(filepath.Base(f.Path)) }

// Fault notes what is wrong at a position, such as "line 3".
func (f *File) Fault(position, text string) {
	f.Faults = append(f.Faults, fmt.Sprintf("%s %s: %s", f.Path, position, text))
}
