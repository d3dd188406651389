//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTemplatesPassCfnLint(t *testing.T) {
	t.Parallel()
	templates, err := filepath.Glob("../deploy/*.yaml")
	if err != nil || len(templates) == 0 {
		t.Fatalf("found no template: %v", err)
	}
	launcher, err := exec.LookPath("cfn-lint")
	if err != nil {
		t.Fatal(err)
	}
	// The launcher of conda-forge's 1.47.1 is broken, so the Python beside it does its work.
	lint := []string{launcher}
	python := filepath.Join(filepath.Dir(launcher), "python")
	if _, err := os.Stat(python); err == nil {
		lint = []string{python, "-c", "from cfnlint.runner import main; main()"}
	}
	sh := newShell(t)
	sh.exits(0, append(lint, templates...)...)

	// A silent success proves nothing unless a bad template fails.
	bad := filepath.Join(t.TempDir(), "bad.yaml")
	if err := os.WriteFile(bad, []byte("Resources: {Role: {Type: AWS::IAM::Role}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sh.exits(2, append(lint, bad)...)
}
