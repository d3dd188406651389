package console

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/bundle/verify"
	"github.com/driftaudit/driftaudit/report"
)

const shownDifferences = 25

// Verification prints what verifying a bundle found, and what it cannot prove. version is this program's.
func (c *Console) Verification(dir string, v *verify.Result, version string) {
	list := func(style, result string, lines []string) {
		c.line(c.style(style, result) + ": " + Plain(dir))
		for _, line := range lines {
			c.line("  " + Plain(line))
		}
	}
	switch {
	case len(v.Differences) > 0:
		list(red, "NOT VERIFIED", first(v.Differences, shownDifferences))
		if v.Report != nil && !v.Earlier && v.Report.Run.ToolVersion != version {
			c.field("Note", fmt.Sprintf("The bundle says that driftaudit %s wrote it, and this is %s. If that one is newer, verify with it.", v.Report.Run.ToolVersion, version))
		}
		return
	case len(v.Lenient) > 0:
		list(yellow, "VERIFIED IN PART", v.Lenient)
		c.field("Do not rely", "on those results. Judge the observations again, and use the new bundle:")
		c.labelled("", Plain(shellescape.QuoteCommand([]string{"driftaudit", "report", dir, "--out", filepath.Clean(dir) + "-rejudged"})))
	default:
		list(green, "VERIFIED", nil)
	}
	run, s := v.Report.Run, v.Report.Summary
	c.banner(run)
	if v.Earlier {
		c.field("Checked", "Every sealed file matches its checksum. The facts in report.json are those observed, and the other files show its verdict, totals, statuses, ids, states and values.")
		c.field("Not checked", "driftaudit "+run.ToolVersion+" wrote it, in an earlier edition. Wording, advice, severities, layout, the lists of settings and the page's script were not compared with today's.")
	} else {
		c.field("Checked", "Every sealed file matches its checksum, and follows from the observations byte for byte.")
	}
	c.field("Run", fmt.Sprintf("%s, begun %s by %s", run.ID, run.StartedAt.Format(time.RFC3339), run.CallerARN))
	c.field("Verdict", fmt.Sprintf("%s: %s", s.Verdict, statusCounts(s)))
	c.field("As of", run.AsOf+", for the expiry of decisions")
	c.field("Filters", filters(run.Parameters))
	if n := s.Findings.Unverified; n > 0 {
		c.field("Unverified", plural(n, "finding")+" of the baseline, which this audit could not look at")
	}
	c.digest(v.Digest)
	c.field("Not proved", "That the observations came from AWS, or that the decisions and the baseline are the ones that were approved. "+
		"Someone who rewrote those and everything made from them would pass. Compare the digest with one lodged elsewhere at the time, and re-perform a sample.")
	if len(v.Unsealed) > 0 {
		c.field("Not sealed", strings.Join(v.Unsealed, ", "))
	}
}

// filters gives the flags that narrowed an audit.
func filters(p report.Parameters) string {
	var flags []string
	for flag, values := range map[string][]string{
		"admin-accounts": p.AdminAccounts, "admin-regions": p.AdminRegions, "stack-sets": p.StackSets, "exclude-stack-sets": p.ExcludeStackSets,
		"accounts": p.Accounts, "exclude-accounts": p.ExcludeAccounts, "ous": p.OUs, "regions": p.Regions,
		"call-as": strings.Fields(strings.TrimPrefix(p.CallAs, "auto")),
	} {
		if len(values) > 0 {
			flags = append(flags, "--"+flag+" "+strings.Join(values, ","))
		}
	}
	slices.Sort(flags)
	return cmp.Or(strings.Join(flags, " "), "none")
}
