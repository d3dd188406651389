package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// Choice selects open findings to recheck. Each list that is given must fit.
type Choice struct {
	Owners, Accounts []string
	IDs              []string // of findings or patterns
}

// isOpen allows that an acceptance may have ended since the finding was last seen.
func isOpen(f *report.EarlierFinding, asOf string) bool {
	return f.State == report.StateOpen || f.State == report.StateAccepted && f.Decision != nil && f.Decision.Expires < asOf
}

// Choose gives the scope that rechecks the chosen findings. An INFO finding, which never gates, is chosen only by its id.
func (b *Baseline) Choose(c Choice, management, asOf string) (*observed.Recheck, error) {
	c.Owners = b.splitOwners(c.Owners)
	r, used := &observed.Recheck{Sets: map[string][]observed.Where{}, Stacks: map[string][]observed.Where{}}, map[string]bool{}
	flags, wanted := []string{"--owners", "--accounts", "--findings"}, [][]string{c.Owners, c.Accounts, c.IDs}
	for n := range b.Findings {
		f := &b.Findings[n]
		if !isOpen(f, asOf) || f.Severity == report.SeverityInfo && len(c.IDs) == 0 {
			continue
		}
		if words, fit := fitting(wanted, [][]string{{f.AssignedTo}, {f.Account}, {f.ID, f.PatternID}}); fit {
			b.include(r, f, management)
			for _, w := range words {
				used[w] = true
			}
		}
	}
	for _, account := range cmp.Or(b.Population, &Population{}).Accounts { // one of a team's may have nothing open
		used[account] = true
	}
	for n, flag := range flags {
		for _, w := range wanted[n] {
			if !used[w] {
				return nil, fmt.Errorf("%s %q matches no open finding, among those that are chosen", flag, w)
			}
		}
	}
	if len(r.Findings) == 0 {
		return nil, errors.New("no open finding fits, so there is nothing to recheck")
	}
	slices.Sort(r.Accounts)
	slices.Sort(r.Regions)
	r.Accounts, r.Regions = slices.Compact(r.Accounts), slices.Compact(r.Regions)
	return r, nil
}

// fitting gives the words that name one of the values of their list, if each list that has words has such a one.
func fitting(lists, values [][]string) (words []string, fit bool) {
	for n, list := range lists {
		before := len(words)
		for _, w := range list {
			if slices.ContainsFunc(values[n], func(v string) bool { return team.Key(v) == team.Key(w) }) {
				words = append(words, w)
			}
		}
		if len(list) > 0 && len(words) == before {
			return nil, false
		}
	}
	return words, true
}

// splitOwners splits lists at their commas, unless a team has that very name.
func (b *Baseline) splitOwners(lists []string) (owners []string) {
	for _, list := range lists {
		if slices.ContainsFunc(b.Findings, func(f report.EarlierFinding) bool { return team.Key(f.AssignedTo) == team.Key(list) }) {
			owners = append(owners, list)
		} else {
			owners = append(owners, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
		}
	}
	return owners
}

func (b *Baseline) include(r *observed.Recheck, f *report.EarlierFinding, management string) {
	r.Findings = append(r.Findings, f.ID)
	add := func(to map[string][]observed.Where, name string) {
		at := observed.Where{Account: f.Account, Region: f.Region}
		if n, found := slices.BinarySearchFunc(to[name], at, observed.Where.Compare); !found {
			to[name] = slices.Insert(to[name], n, at)
		}
	}
	switch subjectOf(*f).kind {
	case controls:
		r.Controls, r.Accounts, r.Regions = true, append(r.Accounts, management), append(r.Regions, f.Region)
	case plainStacks:
		add(r.Stacks, f.StackName)
	default:
		add(r.Sets, f.StackSet)
		if r.Regions = append(r.Regions, f.AdminRegion); !b.ServiceManaged[f.StackSetID] { // else the caller sees it
			r.Accounts = append(r.Accounts, f.OwningAccount)
		}
	}
}

// concludeRecheck counts what became of the chosen findings.
func (j *judge) concludeRecheck() {
	recheck := j.state.Run.Scope.Recheck
	if recheck == nil {
		return
	}
	stillOpen, open := map[string]bool{}, map[member][]report.EarlierFinding{}
	for n, f := range j.out.Findings {
		if was := j.was[f.ID]; was != nil {
			stillOpen[was.ID] = f.State != report.StateEquivalent // to accept it is no fix
		}
		if f.State == report.StateOpen && f.Severity != report.SeverityInfo {
			now := asEarlier(&j.out.Findings[n])
			open[stackOf(now)] = append(open[stackOf(now)], now)
		}
	}
	blind := blindSpots(j.out)
	for _, f := range j.out.Resolved {
		replaced := slices.ContainsFunc(slices.Concat(open[stackOf(f)], open[member{of: stackOf(f).of}]), func(now report.EarlierFinding) bool { return j.replaces(now, f) })
		// A listing shows that an instance is back or current, and only a check shows that it is sound.
		if replaced || f.LogicalID != "" || !blind[stackOf(f)] {
			stillOpen[f.ID] = replaced
		}
	}
	counts := &report.RecheckCounts{Chosen: len(recheck.Findings)}
	for _, id := range recheck.Findings {
		switch still, seen := stillOpen[id]; {
		case !seen:
			counts.Unverified++
		case still:
			counts.Open++
		default:
			counts.Gone++
		}
	}
	j.out.Summary.Recheck = counts
}

// blindSpots gives the stacks that went unchecked for a gap that blocks.
func blindSpots(r *report.Report) map[member]bool {
	blocking, blind := map[report.GapKind]bool{}, map[member]bool{}
	for _, g := range r.Gaps {
		blocking[g.Kind] = blocking[g.Kind] || g.Blocking
	}
	for _, i := range r.Instances {
		blind[stackOf(report.EarlierFinding{StackSet: i.StackSet, Account: i.Account, Region: i.Region})] = blocking[i.Reason]
	}
	for _, s := range r.Stacks {
		blind[plainStack(s.Name, s.Account, s.Region)] = blocking[s.Reason]
	}
	return blind
}

// stackOf is memberOf by names alone, which a finding has too.
func stackOf(f report.EarlierFinding) member {
	f.OwningAccount, f.AdminRegion = "", ""
	return memberOf(f)
}

// replaces reports whether an open finding in the same stack is why another is gone: the stack was removed or
// given another definition, its new deployment failed, or the resource was deleted or differs in another way. None of those is a fix.
func (j *judge) replaces(now, gone report.EarlierFinding) bool {
	switch now.Kind {
	case report.KindTemplateDiverged, report.KindParameterDiverged:
		was := j.was[now.ID]
		return was == nil || was.Actual != now.Actual
	case report.KindStackSetRemoved, report.KindInstanceRemoved, report.KindStackRemoved:
		return true
	case report.KindOutdatedInstance:
		return gone.LogicalID == ""
	}
	return gone.Reason == report.ResolvedRemoved && now.NestedPath == gone.NestedPath && now.LogicalID == gone.LogicalID
}
