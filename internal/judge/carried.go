package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/report"
)

// This file has what a run hands on to the next, so that a look at a part loses nothing.

// News is what no exit code has spoken of yet: what a recheck saw
// first, or an acceptance that ended while its finding was unverified.
type News struct {
	Change report.Change `json:"change"`
	Lapsed bool          `json:"lapsed,omitempty"`
}

func newsAfter(r *report.Report, before *Baseline) map[string]News {
	news, earlier := map[string]News{}, map[string]*report.EarlierFinding{}
	for n, f := range before.Findings {
		earlier[f.ID] = &before.Findings[n]
	}
	for _, f := range r.Unverified {
		n := before.News[f.ID]
		if was := earlier[f.ID]; was != nil && lapsed(was, decision.AsFinding(&f)) {
			n.Lapsed = true
		}
		if n != (News{}) {
			news[f.ID] = n
		}
	}
	for _, f := range r.Findings {
		if r.Run.Partial && (f.Change != report.ChangePersisting || f.Lapsed) {
			news[f.ID] = News{f.Change, f.Lapsed}
		}
	}
	return news
}

func resolvedAfter(r *report.Report, before []report.EarlierFinding) (all []report.EarlierFinding) {
	if !r.Run.Partial {
		return nil
	}
	back := map[string]bool{}
	for _, f := range r.Findings {
		back[f.ID] = true
	}
	all = slices.DeleteFunc(slices.Clone(before), func(f report.EarlierFinding) bool { return back[f.ID] })
	for _, f := range r.Resolved {
		f.Detail += " The recheck of " + r.Run.AsOf + " saw that."
		all = append(all, f)
	}
	return all
}

// gapsAfter gives the gaps that block or were answered. Of a recheck's own, it takes those of
// a set or a stack: any other has left the chosen findings unverified, and those stand for it.
func gapsAfter(r *report.Report) []report.Gap {
	all := slices.Clone(r.UnverifiedGaps)
	for _, g := range r.Gaps {
		if !g.Blocking && g.Decision == nil || r.Run.Partial && (g.StackSet+g.StackName == "" || len(g.Accounts) == 0) {
			continue
		}
		if n := slices.IndexFunc(r.UnverifiedGaps, func(was report.Gap) bool { return was.ID == g.ID }); n >= 0 {
			all[n] = widened(all[n], g)
		} else {
			all = append(all, g)
		}
	}
	return all
}

func widened(g, by report.Gap) report.Gap {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	before := len(g.Covers)
	g.Covers, g.Accounts, g.Regions = union(g.Covers, by.Covers), union(g.Accounts, by.Accounts), union(g.Regions, by.Regions)
	if len(g.Covers) == before {
		return g
	}
	same := func(a, b string) string {
		if a != b {
			return ""
		}
		return a
	}
	g.Count, g.Shares = g.Count+len(g.Covers)-before, slices.Clone(g.Shares)
	g.Account, g.Region, g.AssignedTo = same(g.Account, by.Account), same(g.Region, by.Region), same(g.AssignedTo, by.AssignedTo)
	for _, share := range by.Shares {
		n, found := slices.BinarySearchFunc(g.Shares, share, func(a, b report.GapShare) int { return cmp.Compare(a.AssignedTo, b.AssignedTo) })
		if !found {
			g.Shares = slices.Insert(g.Shares, n, share)
		}
		g.Shares[n].Accounts, g.Shares[n].Regions = union(g.Shares[n].Accounts, share.Accounts), union(g.Shares[n].Regions, share.Regions)
	}
	return g
}

// notLookedAt drops the gaps of which r has checked every stack. Whatever is still wrong there is a gap of r's own.
func notLookedAt(gaps []report.Gap, r *report.Report) []report.Gap {
	checked := map[[3]string]bool{}
	for _, i := range r.Instances {
		checked[[3]string{i.StackSetID, "", decision.Location(i.Account, i.Region)}] = i.Status != report.NotChecked
	}
	for _, s := range r.Stacks {
		checked[[3]string{"", s.Name, decision.Location(s.Account, s.Region)}] = s.Status != report.NotChecked
	}
	return slices.DeleteFunc(slices.Clone(gaps), func(g report.Gap) bool {
		return len(g.Covers) > 0 && !slices.ContainsFunc(g.Covers, func(at string) bool {
			account, region, _ := strings.Cut(at, " ")
			return !checked[[3]string{g.StackSetID, rules.Unmask(g.StackName, account, region), at}]
		})
	})
}
