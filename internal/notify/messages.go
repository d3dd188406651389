// Package notify tells each owner what an audit found since its baseline,
// through an SNS topic.
package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

// unowned stands for the empty owner, since SNS refuses an empty attribute.
const unowned = "(unowned)"

// Message is what one owner is told. It is within SNS's limits, and its
// subject, body and attributes are safe to print on a terminal.
type Message struct {
	// Owner is as in the report, and is empty for findings that have none.
	Owner   string
	Subject string
	Body    string
	// Attributes number at most 10, all that SQS takes in raw delivery.
	Attributes map[string]string
}

// numeric lists the attributes that a filter policy can compare as numbers.
var numeric = []string{"findings", "patterns", "not_checked", "blocking_gaps"}

// Messages returns one message for each owner of new or changed findings, sorted by owner.
// digest is the SHA-256 of report.json. An incomplete audit always gives the
// message that has no owner, so that it is not mistaken for a clean one.
func Messages(r *report.Report, digest string) []Message {
	byOwner := map[string][]*report.Finding{}
	if incomplete(r) {
		byOwner[""] = nil
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; isNewOrChanged(r, f) {
			byOwner[f.Owner] = append(byOwner[f.Owner], f)
		}
	}
	patterns := make(map[string]*report.Pattern, len(r.Patterns))
	for i := range r.Patterns {
		patterns[r.Patterns[i].ID] = &r.Patterns[i]
	}
	var messages []Message
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		n := content{
			report: r, digest: digest, owner: cmp.Or(owner, unowned),
			findings: len(byOwner[owner]), groups: grouped(byOwner[owner], patterns),
		}
		messages = append(messages, Message{Owner: owner, Subject: n.subject(), Body: n.body(), Attributes: n.attributes()})
	}
	return messages
}

// incomplete is true of an unfamiliar verdict too.
func incomplete(r *report.Report) bool {
	return r.Summary.Verdict != report.VerdictClean && r.Summary.Verdict != report.VerdictFindings
}

func isNewOrChanged(r *report.Report, f *report.Finding) bool {
	return f.State == report.StateOpen && (r.Run.Baseline == nil || f.Lapsed || f.Change != report.ChangePersisting)
}

// content is what one message reports.
type content struct {
	report        *report.Report
	digest, owner string
	findings      int
	groups        []*group // the worst first
}

// group is one owner's findings in one pattern.
type group struct {
	findings         []*report.Finding
	severity         report.Severity
	expected, actual string
}

func grouped(findings []*report.Finding, patterns map[string]*report.Pattern) []*group {
	var groups []*group
	byPattern := map[string]*group{}
	for _, f := range findings {
		id := cmp.Or(f.PatternID, f.ID)
		g := byPattern[id]
		if g == nil {
			g = &group{severity: f.Severity, expected: f.Expected, actual: f.Actual}
			if p := patterns[id]; p != nil {
				g.expected, g.actual = p.Expected, p.Actual // masked, so true of every finding
			}
			byPattern[id], groups = g, append(groups, g)
		}
		g.findings = append(g.findings, f)
		if f.Severity.Rank() > g.severity.Rank() {
			g.severity = f.Severity
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.severity.Rank(), a.severity.Rank()), cmp.Compare(len(b.findings), len(a.findings)))
	})
	return groups
}

func (n content) severity() string {
	if len(n.groups) == 0 {
		return "NONE"
	}
	return string(n.groups[0].severity)
}

// subject puts the owner last, where a cut loses least.
func (n content) subject() string {
	s := "driftaudit: "
	if n.report.Run.Simulated {
		s += "SIMULATED, "
	}
	if incomplete(n.report) {
		s += "INCOMPLETE, "
	}
	s += fmt.Sprintf("%s, %d not checked", phrase.Count(n.findings, "new finding"), n.report.Summary.Instances.NotChecked)
	if n.findings > 0 {
		s += " - " + n.owner
	}
	return cut(ascii(s), maxSubject)
}

func (n content) attributes() map[string]string {
	summary := n.report.Summary
	attributes := map[string]string{
		"owner":         n.owner,
		"verdict":       string(summary.Verdict),
		"severity":      n.severity(),
		"findings":      strconv.Itoa(n.findings),
		"patterns":      strconv.Itoa(len(n.groups)),
		"not_checked":   strconv.Itoa(summary.Instances.NotChecked),
		"blocking_gaps": strconv.Itoa(summary.Gaps.Blocking),
		"simulated":     strconv.FormatBool(n.report.Run.Simulated),
		"run_id":        n.report.Run.ID,
		"report_sha256": n.digest,
	}
	for name, value := range attributes {
		attributes[name] = cmp.Or(oneLine(value), "(none)")
	}
	return attributes
}
