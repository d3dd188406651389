package compat

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/internal/version"
)

var writeFixture = flag.Bool("write-fixture", false, "write what the version that is stamped in lacks; see write-fixture.sh")

const (
	home, away = "us-east-1", "eu-west-1"
	withRole   = "--role-name=" + awssim.AuditRole
	quarter    = 91 * 24 * time.Hour
)

// story is how one bundle comes about.
type story struct {
	// org is the organization as the audit found it. Tests play it again, so it
	// must go on describing the bundles that were released.
	org func() *awssim.Org
	// write begins in org, and returns the folder to keep.
	write func(w *clitest.World) string
}

// stories holds a story for each folder of a release. There are several because
// a run ends in only one way, and has only one verdict. A bundle must verify for
// ever, so none may hold a pass that a later release could have cause to take back.
var stories = map[string]story{
	"bundle":      {organization, writePlain},
	"rich":        {richOrganization, writeRich},
	"clean":       {cleanOrganization, writeClean},
	"empty":       {emptyOrganization, writeEmpty},
	"expired":     {expiredOrganization, writeExpired},
	"interrupted": {slowOrganization, writeInterrupted},
	"killed":      {killedOrganization, writeKilled},
	"teams":       {teamsOrganization, writeTeams},
	"recheck":     {recheckOrganization, writeRecheck},
}

func thisRelease() string { return filepath.Join("testdata", version.String()) }

// unlessWritten skips a test that writes, unless that was asked for and path is still free.
func unlessWritten(t *testing.T, path string) {
	t.Helper()
	if !*writeFixture {
		t.Skip("write-fixture.sh runs this")
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
		t.Skipf("%s exists, and is left alone", path)
	}
}

func TestWriteFixture(t *testing.T) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(thisRelease(), name)
			unlessWritten(t, dir)
			clitest.Play(t, s.org(), func(w *clitest.World) {
				made := s.write(w)
				// It is not sealed, and filled.xlsx stands for its format.
				check(w.T, os.RemoveAll(filepath.Join(made, "decisions.xlsx")))
				check(w.T, os.CopyFS(dir, os.DirFS(made)))
			})
		})
	}
}
