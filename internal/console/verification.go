package console

import (
	"fmt"
	"time"

	"github.com/driftaudit/driftaudit/internal/bundle"
)

// Verification prints what verifying a bundle found, and what it cannot prove.
func (c *Console) Verification(dir string, v *bundle.Verification) {
	if len(v.Differences) > 0 {
		c.line(c.style(red, "NOT VERIFIED") + ": " + Plain(dir))
		for _, difference := range v.Differences {
			c.line("  " + Plain(difference))
		}
		return
	}
	run, s := v.Report.Run, v.Report.Summary
	c.line(c.style(green, "VERIFIED") + ": " + Plain(dir))
	c.banner(run)
	c.field("Checked", "Every sealed file matches its checksum, and report.json follows from the observations.")
	c.field("Run", fmt.Sprintf("%s, begun %s by %s", run.ID, run.StartedAt.Format(time.RFC3339), run.CallerARN))
	c.field("Verdict", fmt.Sprintf("%s: %s", s.Verdict, buckets(s)))
	c.field("Digest", v.Digest+"  (report.json)")
	c.field("Not proved", "That the observations came from AWS, or that the decisions and the baseline are the ones that were approved. "+
		"Someone who rewrote those and everything made from them would pass. Compare the digest with one lodged elsewhere at the time, and re-perform a sample.")
	for _, note := range v.Unproven {
		c.field("", note)
	}
}
