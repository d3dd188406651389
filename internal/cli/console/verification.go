package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/bundle"
)

// Verification prints what verifying a bundle found, and what it cannot prove. version is this program's.
func (c *Console) Verification(dir string, v *bundle.Verification, version string) {
	if len(v.Differences) > 0 {
		c.line(c.style(red, "NOT VERIFIED") + ": " + Plain(dir))
		for _, difference := range v.Differences {
			c.line("  " + Plain(difference))
		}
		if v.Report != nil && v.Report.Run.ToolVersion != version {
			c.field("Note", fmt.Sprintf("The bundle says that driftaudit %s wrote it, and this is %s. If that one is newer, verify with it.", v.Report.Run.ToolVersion, version))
		}
		return
	}
	run, s := v.Report.Run, v.Report.Summary
	if len(v.ChecksumOnly) > 0 {
		c.line(c.style(yellow, "VERIFIED IN PART") + ": " + Plain(dir))
		c.field("Do not rely", fmt.Sprintf("on %s, which driftaudit %s laid out in another way: only their checksums were checked. "+
			"Verify with that version, or make new ones with driftaudit report.", strings.Join(v.ChecksumOnly, ", "), run.ToolVersion))
	} else {
		c.line(c.style(green, "VERIFIED") + ": " + Plain(dir))
	}
	c.banner(run)
	c.field("Checked", "Every sealed file matches its checksum, and report.json follows from the observations.")
	c.field("Run", fmt.Sprintf("%s, begun %s by %s", run.ID, run.StartedAt.Format(time.RFC3339), run.CallerARN))
	c.field("Verdict", fmt.Sprintf("%s: %s", s.Verdict, buckets(s)))
	c.digest(v.Digest)
	c.field("Not proved", "That the observations came from AWS, or that the decisions and the baseline are the ones that were approved. "+
		"Someone who rewrote those and everything made from them would pass. Compare the digest with one lodged elsewhere at the time, and re-perform a sample.")
	if len(v.Unsealed) > 0 {
		c.field("Not sealed", strings.Join(v.Unsealed, ", "))
	}
}
