package bundle

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// asEarlier copies the first release's bundle, rewrites its report.json, and seals it again.
func asEarlier(t *testing.T, rewrite func(string) string) *Bundle {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	b := &Bundle{Dir: t.TempDir()}
	check(os.CopyFS(b.Dir, os.DirFS("../../e2e/compat/testdata/v1.0.0/bundle")))
	content, err := os.ReadFile(b.Path(ReportJSON))
	check(err)
	check(os.WriteFile(b.Path(ReportJSON), []byte(rewrite(string(content))), 0o600))
	sealed, err := b.readSums()
	check(err)
	sealed[ReportJSON], err = b.digest(ReportJSON)
	check(err)
	_, err = b.stage(sumsFile, sealed.write)
	check(err)
	check(b.publish(sumsFile, sumsFile))
	return b
}

// The test plays a later edition, to which the fixture's second_try is a new name.
func TestAnEarlierEditionMayLackOnlyLaterNames(t *testing.T) {
	later := edition{number: current.number + 1, added: map[string]int{"instances[].second_try": current.number + 1}}
	for name, since := range current.added {
		later.added[name] = since
	}
	earlier := func(s string) string { return regexp.MustCompile(`"second_try":\w+,`).ReplaceAllString(s, "") }
	doctored := func(from, to string) func(string) string {
		return func(s string) string { return strings.Replace(earlier(s), from, to, 1) }
	}
	for name, c := range map[string]struct {
		by      edition
		rewrite func(string) string
		sound   bool
	}{
		"as it was written":            {later, earlier, true},
		"its own edition has the name": {current, earlier, false},
		"a value is changed":           {later, doctored(`"DRIFTED"`, `"IN_SYNC"`), false},
		"an old name is gone":          {later, doctored(`"redacted":false,`, ""), false},
		"a name is given twice":        {later, doctored(`"verdict":`, `"verdict":"CLEAN","verdict":`), false},
		"the later name is made up":    {later, doctored(`"resources":{"basis"`, `"second_try":true,"resources":{"basis"`), false},
		"a record is added":            {later, doctored(`"resolved": [`, `"resolved": [{},`), false},
		"more follows":                 {later, func(s string) string { return earlier(s) + "{}" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			v, err := asEarlier(t, c.rewrite).verify(c.by)
			if err != nil {
				t.Fatal(err)
			}
			if sound := !strings.Contains(strings.Join(v.Differences, "\n"), ReportJSON); sound != c.sound {
				t.Errorf("differences: %q", v.Differences)
			}
			// The page cites the old digest, so it cannot be made again, and that must be said.
			if c.sound && (len(v.Differences) > 0 || !strings.Contains(strings.Join(v.ChecksumOnly, " "), Page)) {
				t.Errorf("differences %q, checksum only %q", v.Differences, v.ChecksumOnly)
			}
		})
	}
}
