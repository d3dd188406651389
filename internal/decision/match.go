package decision

import (
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/glob"
	"github.com/driftaudit/driftaudit/report"
)

// rank orders the ways to match. The higher one wins.
type rank int

const (
	byGlob rank = iota
	// byProperty is a spreadsheet's decision on a pattern, meeting a value of the
	// same property that the person never saw. It keeps globs from hiding it.
	byProperty
	byPattern
	byTeamPattern
	byID
)

// candidate is a decision, by its position, that fits a finding or a gap.
type candidate struct {
	index int
	rank  rank
}

// facet is a field with few distinct values, so each value is tried against
// the globs once.
type facet struct {
	value func(*report.Finding) string
	fits  func(*Match, string) bool
	known map[string]*big.Int // bit i stands for matcher.globs[i]
}

// matcher indexes decisions.
type matcher struct {
	decisions  []Decision
	ous        map[string][]string // account to every name of the OUs above it
	targets    map[string][]int
	teams      map[string][]int // the answers from packs, by their whole pattern's target
	properties map[string][]int
	globs      []int
	facets     []facet
}

func newMatcher(accounts []report.Account, decisions []Decision, skip func(int) bool) *matcher {
	m := &matcher{decisions: decisions, ous: map[string][]string{}, targets: map[string][]int{}, teams: map[string][]int{}, properties: map[string][]int{}}
	for _, a := range accounts {
		m.ous[a.ID] = ouNames(a)
	}
	for i, d := range decisions {
		switch target := d.Match.Target(); {
		case skip(i):
		case target != "":
			if whole, _, ofTeam := strings.Cut(target, forTeam); ofTeam && d.Match.Team != "" {
				m.teams[whole] = append(m.teams[whole], i)
			} else {
				m.targets[target] = append(m.targets[target], i)
			}
			if d.Sheet != nil && d.Match.PatternID != "" && len(d.Sheet.BoundTo) > 0 {
				m.properties[d.Sheet.BoundTo[0]] = append(m.properties[d.Sheet.BoundTo[0]], i)
			}
		case d.Match.String() != "":
			m.globs = append(m.globs, i)
		}
	}
	add := func(value func(*report.Finding) string, fits func(*Match, string) bool) {
		m.facets = append(m.facets, facet{value, fits, map[string]*big.Int{}})
	}
	type finding = *report.Finding
	add(func(f finding) string { return f.StackSet }, func(x *Match, v string) bool { return allows(x.StackSet, v) })
	add(func(f finding) string { return f.StackName }, allowsStack)
	add(func(f finding) string { return string(f.Kind) }, func(x *Match, v string) bool { return allows(x.Kind, v) })
	add(func(f finding) string { return f.Account }, m.allowsAccount)
	add(func(f finding) string { return f.Region }, func(x *Match, v string) bool { return allows(x.Region, v) })
	add(func(f finding) string { return f.ResourceType }, func(x *Match, v string) bool { return allows(x.ResourceType, v) })
	add(func(f finding) string { return f.LogicalID }, func(x *Match, v string) bool { return allows(x.LogicalID, v) })
	add(func(f finding) string { return f.Path }, func(x *Match, v string) bool { return allows(x.Path, v) })
	return m
}

// ouNames lists the ids and paths of the root and of each OU down to the account.
func ouNames(a report.Account) []string {
	names := slices.Clone(a.OUIDs)
	if a.OUPath == "" {
		return names
	}
	names = append(names, "/")
	for i, c := range a.OUPath + "/" {
		if c == '/' && i > 1 {
			names = append(names, a.OUPath[:i], a.OUPath[1:i])
		}
	}
	return names
}

// finding gives the decisions that fit f, with every team's answer on its pattern.
func (m *matcher) finding(f *report.Finding) (found []candidate) {
	named := func(target Match, r rank) {
		for _, i := range m.targets[target.Target()] {
			x := &m.decisions[i].Match
			fitsFacets := every(m.facets, func(c facet) bool { return c.fits(x, c.value(f)) })
			if fitsFacets && fits(x.PatternID, f.PatternID) && allowsActual(x, f) {
				found = append(found, candidate{i, r})
			}
		}
	}
	named(Match{ID: f.ID}, byID)
	named(Match{PatternID: f.PatternID}, byPattern)
	for _, i := range m.teams[Match{PatternID: f.PatternID}.Target()] {
		found = append(found, candidate{i, byTeamPattern})
	}
	if len(m.properties) > 0 {
		mark := patternMark(f.PatternID)
		for _, i := range m.properties[property(f)] {
			if d := &m.decisions[i]; !slices.Contains(d.Sheet.BoundTo, mark) && (d.Match.Team == "" || d.Match.Team == TeamOf(f.AssignedTo)) {
				found = append(found, candidate{i, byProperty})
			}
		}
	}
	for w, word := range m.globsFor(f).Bits() {
		for ; word != 0; word &= word - 1 {
			i := m.globs[w*bits.UintSize+bits.TrailingZeros(uint(word))]
			if allowsActual(&m.decisions[i].Match, f) {
				found = append(found, candidate{i, byGlob})
			}
		}
	}
	return found
}

// Matching gives, by id, where each decision was written that matches a finding or a gap, whichever wins.
func Matching(r *report.Report, decisions []Decision) map[string][]string {
	m, sources := newMatcher(r.Accounts, decisions, func(int) bool { return false }), map[string][]string{}
	note := func(id string, found []candidate) {
		for _, c := range found {
			sources[id] = append(sources[id], decisions[c.index].Source.String())
		}
	}
	for i, f := range r.Findings {
		note(f.ID, m.finding(&r.Findings[i]))
	}
	for i, g := range r.Gaps {
		note(g.ID, m.gap(nil, &r.Gaps[i]))
	}
	return sources
}

// Opposed gives the ids of the findings that an answer other than an acceptance matches.
func Opposed(findings []report.Finding, decisions []Decision) (ids []string) {
	m := newMatcher(nil, decisions, func(i int) bool { return decisions[i].Decision == Accept })
	for i, f := range findings {
		if len(m.finding(&findings[i])) > 0 {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// globsFor gives the set of glob decisions that fit every facet of f.
func (m *matcher) globsFor(f *report.Finding) *big.Int {
	all := big.NewInt(-1)
	for _, c := range m.facets {
		value := c.value(f)
		set := c.known[value]
		if set == nil {
			set = new(big.Int)
			for bit, i := range m.globs {
				if c.fits(&m.decisions[i].Match, value) {
					set.SetBit(set, bit, 1)
				}
			}
			c.known[value] = set
		}
		if all.And(all, set).Sign() == 0 {
			break
		}
	}
	return all
}

// gap appends the decisions that fit the whole of g.
func (m *matcher) gap(found []candidate, g *report.Gap) []candidate {
	accounts, regions := union(g.Account, g.Accounts), union(g.Region, g.Regions)
	named := func(name string, r rank) {
		for _, i := range m.targets[Match{Gap: name}.Target()] {
			x := &m.decisions[i].Match
			switch {
			case x.needsFinding():
			case !allows(x.StackSet, g.StackSet), !allowsStack(x, g.StackName), !allows(x.LogicalID, g.LogicalID):
			case len(accounts) == 0 && len(x.Account)+len(x.OU) > 0, len(regions) == 0 && len(x.Region) > 0:
			case !every(accounts, func(a string) bool { return m.allowsAccount(x, a) }):
			case !every(regions, func(r string) bool { return allows(x.Region, r) }):
			default:
				found = append(found, candidate{i, r})
			}
		}
	}
	named(g.ID, byID)
	named(string(g.Kind), byGlob)
	return found
}

func (m *matcher) allowsAccount(x *Match, account string) bool {
	inOU := len(x.OU) == 0 || slices.ContainsFunc(m.ous[account], func(name string) bool { return glob.Any(x.OU, name) })
	return inOU && allows(x.Account, account)
}

// allowsStack keeps even stack_name: "*" to plain stacks.
func allowsStack(x *Match, name string) bool {
	return len(x.StackName) == 0 || name != "" && glob.Any(x.StackName, name)
}

// allowsActual never lets a glob speak for a value that is hidden.
func allowsActual(x *Match, f *report.Finding) bool {
	return len(x.Actual) == 0 || !f.Redacted && glob.Any(x.Actual, f.Actual)
}

func allows(globs []string, value string) bool { return len(globs) == 0 || glob.Any(globs, value) }

func fits(wanted, id string) bool { return wanted == "" || strings.EqualFold(wanted, id) }

func every[T any](list []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(list, func(v T) bool { return !ok(v) })
}
