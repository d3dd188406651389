package decision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// What a report shows of a target is a list of items: a finding's values, a
// pattern's findings, or a gap's locations. Sheets and bundles store them as
// short words, and a golden test pins those.

// A row's words have to fit in one spreadsheet cell.
const (
	maxSiblings = 200
	maxItems    = 2000
)

const (
	itemPrefix = "i"
	// allPrefix starts the one word that stands for more than maxItems.
	allPrefix = "all"
)

func item(text string) string { return digest.ID(itemPrefix, text)[:12] }

func allOf(items []string) string { return digest.ID(allPrefix, items...) }

// Location names one thing that a gap covers.
func Location(account, region string) string {
	return cmp.Or(strings.TrimSpace(account+" "+region), "everywhere")
}

// Shown is what a report shows of each target.
type Shown struct {
	items      map[string][]string // by target, sorted
	properties map[string]string   // pattern id to its property
	siblings   map[string][]string // property to the marks of all patterns on it
	gaps       map[string]*report.Gap
	// unlisted has what is unverified, and that a pattern's or a gap's row leaves out: they are not gone, and not shown.
	unlisted map[string][]string
	// returned has the Unix time at which a finding came back after a fix, by its target and by its item.
	returned map[string]int64
}

// heldSince is held, less what was fixed and came back after a Unix time, if that is known.
func (s *Shown) heldSince(target string, at int64) []string {
	return slices.DeleteFunc(s.held(target), func(item string) bool { return at != 0 && max(s.returned[target], s.returned[item]) > at })
}

// held gives the items of a target that are not known to be gone, sorted. A finding that another team has now is not gone.
func (s *Shown) held(target string) []string {
	target, _, _ = strings.Cut(target, forTeam)
	return union("", slices.Concat(s.items[target], s.unlisted[target]))
}

// ShownIn counts the findings and gaps that a report carries on unverified as shown too.
func ShownIn(r *report.Report) *Shown {
	s := &Shown{map[string][]string{}, map[string]string{}, map[string][]string{}, map[string]*report.Gap{}, map[string][]string{}, map[string]int64{}}
	add := func(m Match, item string) { s.items[m.Target()] = append(s.items[m.Target()], item) }
	addFinding := func(f *report.Finding) {
		m := Match{ID: f.ID}
		if add(m, valueMark(f)); f.Returned {
			s.returned[m.Target()], s.returned[item(f.ID)] = f.FirstSeen.Unix(), f.FirstSeen.Unix()
		}
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		addFinding(f)
		add(Match{PatternID: f.PatternID}, item(f.ID))
		add(Match{PatternID: f.PatternID, Team: TeamOf(f.AssignedTo)}, item(f.ID))
		if _, ok := s.properties[f.PatternID]; !ok {
			s.properties[f.PatternID] = property(f)
			s.siblings[property(f)] = append(s.siblings[property(f)], patternMark(f.PatternID))
		}
	}
	for _, f := range r.Unverified {
		addFinding(AsFinding(&f))
		if pattern := (Match{PatternID: f.PatternID}); s.properties[f.PatternID] == "" {
			add(pattern, item(f.ID))
		} else {
			s.unlisted[pattern.Target()] = append(s.unlisted[pattern.Target()], item(f.ID))
		}
	}
	for _, gaps := range [][]report.Gap{r.UnverifiedGaps, r.Gaps} {
		for i, g := range gaps {
			target := Match{Gap: g.ID}.Target()
			s.gaps[target], s.unlisted[target], s.items[target] = &gaps[i], s.items[target], nil
			for _, location := range locations(r, &gaps[i]) {
				add(Match{Gap: g.ID}, item(location))
			}
		}
	}
	for _, items := range s.items {
		slices.Sort(items)
	}
	return s
}

// locations gives what a gap covers. The first edition listed only its accounts
// and its Regions, so where there are several of both, the instances must tell.
func locations(r *report.Report, g *report.Gap) []string {
	if len(g.Covers) > 0 {
		return g.Covers
	}
	accounts, regions := union(g.Account, g.Accounts), union(g.Region, g.Regions)
	if len(accounts) > 1 && len(regions) > 1 {
		var all []string
		for _, i := range r.Instances {
			if i.StackSetID == g.StackSetID && i.Reason == g.Kind && slices.Contains(accounts, i.Account) && slices.Contains(regions, i.Region) {
				all = append(all, Location(i.Account, i.Region))
			}
		}
		return all
	}
	var all []string
	for n := range max(len(accounts), len(regions), 1) {
		all = append(all, Location(nth(accounts, n), nth(regions, n)))
	}
	return all
}

func nth(list []string, n int) string {
	if len(list) == 0 {
		return ""
	}
	return list[n%len(list)]
}

// Words gives what a row for the target shows. A pattern's start with its
// property and every value that it had, so that a later audit can tell a
// value that has changed since from one that was already there.
func (s *Shown) Words(m Match) (words []string) {
	if p, ok := s.properties[m.PatternID]; ok && len(s.siblings[p]) <= maxSiblings {
		words = append([]string{p}, slices.Sorted(slices.Values(s.siblings[p]))...)
	}
	if g := s.gaps[m.Target()]; g != nil && len(g.Covers) == 0 {
		return accountsAndRegions(g)
	}
	if items := s.items[m.Target()]; len(items) <= maxItems {
		return append(words, items...)
	}
	return append(words, allOf(s.items[m.Target()]))
}

// accountsAndRegions are the words of a gap's row in the first edition.
func accountsAndRegions(g *report.Gap) []string {
	accounts, regions := union(g.Account, g.Accounts), union(g.Region, g.Regions)
	if len(accounts) == 0 {
		accounts = []string{"any-account"}
	}
	if len(regions) == 0 {
		regions = []string{"any-region"}
	}
	return append(accounts, regions...)
}

func union(one string, many []string) []string {
	all := slices.Clone(many)
	if one != "" {
		all = append(all, one)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func valueMark(f *report.Finding) string {
	if f.Document != "" {
		return mark(f.Expected, f.Actual, f.Document)
	}
	return mark(f.Expected, f.Actual)
}

func patternMark(id string) string { return mark(id)[:10] }

func property(f *report.Finding) string {
	return mark(cmp.Or(f.StackSet, f.StackName), f.NestedPath, f.LogicalID, string(f.Kind), f.Path)
}

func mark(parts ...string) string { return digest.ID("v", parts...) }
