package compat

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new to testdata/flags.txt")

// holdTo compares what there is with a file of promises, one on each line.
// Recording only ever adds, so that no command can record a break.
func holdTo(t *testing.T, path string, present []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	promised := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("%s promises what was removed or changed: %s", path, line)
		}
	}
	added := slices.DeleteFunc(present, func(line string) bool { return slices.Contains(promised, line) })
	switch {
	case len(added) == 0:
	case *record:
		all := slices.Sorted(slices.Values(append(promised, added...)))
		check(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o600))
	default:
		t.Errorf("These are new, and break nothing. To promise them, run go test ./e2e/compat -record\n%s", strings.Join(added, "\n"))
	}
}
