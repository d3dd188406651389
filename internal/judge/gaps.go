package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// weight is what a kind of gap means for the run.
type weight int

const (
	limit    weight = iota // no rerun would lift it, so it does not block
	retry                  // blocks; resuming makes the failed calls again
	redetect               // blocks; resuming runs a new detection on the set
)

// weight lets only the kinds that it names as limits pass.
func (c cause) weight() weight {
	if c.blocks {
		return retry
	}
	switch c.kind {
	case report.GapAccountSuspended, report.GapNothingComparable, report.GapResourceNotCompared, report.GapNestedStackNotChecked,
		report.GapCoverageUncertain, report.GapTemplateUnreadable, report.GapRegionDenied, report.GapRegionsAssumed,
		report.GapNotVisible, report.GapOwnerTagsUnreadable, report.GapControlNotChecked, report.GapControlTowerUnreadable,
		report.GapCloudTrailUnavailable, report.GapRoleOutdated, report.GapGrantUncertain, report.GapStackNotCheckable:
		return limit
	case report.GapDetectionFailed, report.GapCheckFailed, report.GapCheckCancelled, report.GapStaleResult,
		report.GapNoStack, report.GapResourceUnknown, report.GapSuperseded, report.GapCountMismatch:
		return redetect
	}
	return retry
}

// cause is why something could not be seen. Within a group, causes with the same
// kind, resource and key are one gap, which shows the first one's words.
type cause struct {
	kind      report.GapKind
	logicalID string
	key       string
	detail    string
	blocks    bool          // although its kind is a limit
	remedy    advice.Remedy // if the kind's will not do
}

// failed is the cause for a call that failed. A refusal is ACCESS_DENIED, and anything else the given kind.
func failed(kind report.GapKind, what string, f *observed.Failure) cause {
	if f.Denied() {
		kind = report.GapAccessDenied
	}
	return failedAs(kind, what, f)
}

func failedAs(kind report.GapKind, what string, f *observed.Failure) cause {
	return cause{kind: kind, key: f.Action + " " + f.Code, detail: what + ": " + f.Error()}
}

var (
	deniedAction = regexp.MustCompile(`not authorized to perform:? ([\w-]+:\w+)`)
	// particulars are the parts of a reason that differ from instance to instance.
	particulars = regexp.MustCompile(`arn:\S+|\S*\d\S*`)
)

// because is the cause for a reason in AWS's words.
func because(kind report.GapKind, logicalID, what, reason string) cause {
	c := cause{kind: kind, logicalID: logicalID, detail: what + "."}
	if reason == "" {
		return c
	}
	c.key, c.detail = particulars.ReplaceAllString(reason, "*"), what+": "+reason
	if m := deniedAction.FindStringSubmatch(reason); m != nil {
		c.key, c.detail = m[1], what+", since "+m[1]+" was denied: "+reason
		if strings.Contains(reason, "service control policy") {
			c.remedy = advice.ExemptFromSCP(m[1])
		}
	}
	return c
}

type gapKey struct {
	kind                report.GapKind
	of                  subject
	set, logicalID, key string
}

type gap struct {
	report.Gap
	accounts, regions, covers map[string]bool
}

type gapList map[gapKey]*gap

// add counts one occurrence of a cause, in a group or in none.
func (l gapList) add(c cause, in *group, at observed.Where) *gap {
	key := gapKey{kind: c.kind, logicalID: c.logicalID, key: c.key}
	if in != nil {
		key.of, key.set = in.subject, in.setID
	}
	g := l[key]
	if g == nil {
		g = &gap{report.Gap{
			ID:   digest.ID("G", string(c.kind), key.of.owner, key.of.region, key.of.name, c.logicalID, c.key),
			Kind: c.kind, Blocking: c.weight() != limit, StackSetID: key.set, StackSet: key.of.name, LogicalID: c.logicalID, Detail: c.detail,
		}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
		if key.of.kind == plainStacks {
			g.StackSet, g.StackName = "", key.of.name
		}
		g.Remedy = c.remedy.For(c.kind, g.StackSet, in != nil && in.ownChecks())
		l[key] = g
	}
	g.Count++
	g.accounts[at.Account], g.regions[at.Region] = true, true
	if g.Blocking {
		g.covers[decision.Location(at.Account, at.Region)] = true
	}
	return g
}

func (l gapList) has(c cause, in *group) bool {
	return l[gapKey{c.kind, in.subject, in.setID, c.logicalID, c.key}] != nil
}

func (l gapList) rows() []report.Gap {
	rows := make([]report.Gap, 0, len(l))
	for _, g := range l {
		g.Accounts, g.Account = listAndSole(g.accounts)
		g.Regions, g.Region = listAndSole(g.regions)
		g.Covers = slices.Sorted(maps.Keys(g.covers))
		rows = append(rows, g.Gap)
	}
	sortGaps(rows)
	return rows
}

func listAndSole(set map[string]bool) (all []string, sole string) {
	delete(set, "")
	if all = slices.Sorted(maps.Keys(set)); len(all) == 1 {
		sole = all[0]
	}
	return all, sole
}

func sortGaps(gaps []report.Gap) {
	slices.SortFunc(gaps, func(a, b report.Gap) int {
		switch {
		case a.Blocking && !b.Blocking:
			return -1
		case b.Blocking && !a.Blocking:
			return 1
		}
		return slices.Compare(
			[]string{string(a.Kind), a.StackSet, a.StackSetID, a.StackName, a.LogicalID, a.ID},
			[]string{string(b.Kind), b.StackSet, b.StackSetID, b.StackName, b.LogicalID, b.ID})
	})
}
