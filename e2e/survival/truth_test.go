package survival

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/report"
)

// viewpoint decides what of the truth an audit can be expected to see.
type viewpoint struct {
	sim    *awssim.Sim
	org    *awssim.Org
	caller string
	role   bool
}

func (v viewpoint) enters(account string) bool {
	return account == v.caller || v.role && !v.org.Account(account).NoRole
}

func (v viewpoint) sees(t awssim.InstanceTruth) bool {
	return !t.SelfManaged || v.enters(t.AdminAccount)
}

func key(parts ...string) string { return strings.Join(parts, " ") }

// check holds a report against the truth. No report may pass an instance
// wrongly, double one or invent a finding. One with no blocking gap must be the
// whole truth, and one that names all its sets must name all their instances.
func (v viewpoint) check(r *report.Report) error {
	var errs []error
	fail := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }
	complete := r.Summary.Gaps.Blocking == 0
	got := map[string]report.Instance{}
	for _, i := range r.Instances {
		at := key(i.StackSet, i.Account, i.Region)
		if _, twice := got[at]; twice {
			fail("%s is doubled", at)
		}
		got[at] = i
	}
	for _, t := range v.sim.Truth() {
		at := key(t.Set, t.Account, t.Region)
		i, listed := got[at]
		delete(got, at)
		audited := slices.ContainsFunc(r.StackSets, func(s report.StackSet) bool { return s.ID == t.SetID && s.Outcome != report.SetNotAudited })
		want := report.Status(t.Status(v.role))
		switch {
		case !listed && (audited || complete && v.sees(t)):
			fail("%s is lost", at)
		case !listed:
		case i.Status == report.InSync && want != report.InSync:
			fail("%s is a false pass: it is truly %s", at, want)
		case i.Status == report.InSync && !v.checkedInThisAudit(r, i):
			fail("%s is a false pass: it was last checked at %s", at, i.CheckedAt)
		case i.Status == report.Drifted && !t.DriftedWithNested:
			fail("%s is called drifted, and has not drifted", at)
		case complete && i.Status != want:
			fail("%s is %s (%s) with no blocking gap, and is truly %s", at, i.Status, i.Reason, want)
		case i.Status == report.NotChecked && !slices.ContainsFunc(r.Gaps, func(g report.Gap) bool { return g.Kind == i.Reason }):
			fail("%s is not checked, and no gap gives its reason %q", at, i.Reason)
		}
	}
	for at := range got {
		fail("%s does not exist", at)
	}
	want, found := v.findings(r), findings(r)
	if diff := cmp.Diff(want, found); complete && diff != "" {
		fail("with no blocking gap, the findings are not the truth (-truth +report):\n%s", diff)
	}
	for _, f := range found {
		if !slices.Contains(want, f) {
			fail("the finding %q is invented", f)
		}
	}
	if len(errs) > 0 {
		fail("the gaps:\n%s", describeGaps(r))
	}
	return errors.Join(errs...)
}

func (v viewpoint) checkedInThisAudit(r *report.Report, i report.Instance) bool {
	return slices.ContainsFunc(r.StackSets, func(s report.StackSet) bool {
		return s.ID == i.StackSetID && !i.CheckedAt.Add(v.org.Unknowns.Backdate).Before(s.OperationStartedAt)
	})
}

func describeGaps(r *report.Report) string {
	var lines []string
	for _, g := range r.Gaps {
		lines = append(lines, fmt.Sprintln(" ", g.Kind, g.Blocking, g.StackSet, g.Accounts, g.Regions, g.LogicalID, g.Detail))
	}
	return strings.Join(lines, "")
}

func findings(r *report.Report) (all []string) {
	for _, f := range r.Findings {
		switch kind := string(f.Kind); f.Kind {
		case report.KindControlTower:
			all = append(all, kind)
		case report.KindModified, report.KindDeleted:
			all = append(all, key(kind, f.StackSet, f.Account, f.Region, f.NestedPath, f.LogicalID, f.Path))
		default:
			all = append(all, key(kind, f.StackSet, f.Account, f.Region))
		}
	}
	slices.Sort(all)
	return all
}

// findings lists the true findings, in the form that findings gives a report's.
func (v viewpoint) findings(r *report.Report) (all []string) {
	for _, t := range v.sim.Truth() {
		if t.Suspended || !v.sees(t) {
			continue
		}
		at, inside := key(t.Set, t.Account, t.Region), v.role && v.enters(t.Account)
		for kind, holds := range map[report.FindingKind]bool{
			report.KindOutdatedInstance: t.Outdated, report.KindOrphanedInstance: t.Orphaned, report.KindTemplateDiverged: t.Diverged && inside && !templateUnseen(r, t),
		} {
			if holds {
				all = append(all, key(string(kind), at))
			}
		}
		for _, d := range t.Differences {
			kind := map[bool]string{false: "MODIFIED", true: "DELETED"}[d.Deleted]
			if d.NestedPath == "" || inside {
				all = append(all, key(kind, at, d.NestedPath, d.LogicalID, d.Path))
			}
		}
	}
	for _, m := range v.sim.Missing() {
		all = append(all, key(string(report.KindMissingInstance), m.Set, m.Account, m.Region))
	}
	// Where Control Tower never answers, the report says so in a gap that does not block.
	silent := slices.ContainsFunc(r.Gaps, func(g report.Gap) bool { return g.Kind == report.GapControlTowerUnreadable })
	if v.org.Tower != nil && v.enters(v.org.Accounts[0].ID) && !silent {
		all = append(all, slices.Repeat([]string{string(report.KindControlTower)}, len(v.org.Tower.Controls))...)
	}
	slices.Sort(all)
	return all
}

// templateUnseen reports a template that was left alone because the role may
// not read the stack. The report names that as a limit, which does not block.
func templateUnseen(r *report.Report, t awssim.InstanceTruth) bool {
	return slices.ContainsFunc(r.Gaps, func(g report.Gap) bool {
		return g.Kind == report.GapTemplateUnreadable && g.StackSetID == t.SetID && slices.Contains(g.Accounts, t.Account) && slices.Contains(g.Regions, t.Region)
	}) && !slices.Contains(findings(r), key(string(report.KindTemplateDiverged), t.Set, t.Account, t.Region))
}

// outcome is all of a report that must not depend on how the run went.
func outcome(r *report.Report) []string {
	lines := []string{string(r.Summary.Verdict)}
	for _, i := range r.Instances {
		lines = append(lines, key(i.StackSet, i.Account, i.Region, string(i.Status), string(i.Reason)))
	}
	for _, f := range r.Findings {
		lines = append(lines, key(f.ID, string(f.Kind), string(f.State), f.StackSet, f.Account, f.Region, f.LogicalID, f.Actual))
	}
	for _, g := range r.Gaps {
		if g.Blocking {
			lines = append(lines, key(string(g.Kind), g.StackSet, g.LogicalID, strings.Join(g.Accounts, ",")))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
