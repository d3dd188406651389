package cli

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/bundle"
)

// No whole command can show this until there is a second edition.
func TestFilesThatWereOnlySummedDoNotPass(t *testing.T) {
	v := &bundle.Verification{ChecksumOnly: []string{bundle.Workbook}}
	if got := verifyExit(v); got != 4 {
		t.Errorf("exit code %d, want 4", got)
	}
}
