package judge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// Choice selects open findings to recheck. Each list that is given must fit.
type Choice struct {
	Owners, Accounts []string
	IDs              []string // of findings or patterns
}

// flagValues holds one flag's values. named has their keys, and used has the keys that matched a chosen finding.
type flagValues struct {
	flag        string
	values      []string
	named, used map[string]bool
}

func newFlagValues(flag string, values []string) flagValues {
	w := flagValues{flag, values, map[string]bool{}, map[string]bool{}}
	for _, value := range values {
		w.named[team.Key(value)] = true
	}
	return w
}

func (w flagValues) fits(keys ...string) bool {
	return len(w.values) == 0 || slices.ContainsFunc(keys, func(key string) bool { return w.named[key] })
}

// Scope returns the scope that rechecks the chosen findings. An INFO finding never fails an audit, so
// it is chosen only by its id.
func (c Choice) Scope(state *history.State, management string) (*observed.Recheck, error) {
	owners := newFlagValues("--owners", c.Owners)
	accounts, ids := newFlagValues("--accounts", c.Accounts), newFlagValues("--findings", c.IDs)
	r := &observed.Recheck{Sets: map[string][]observed.Where{}, Stacks: map[string][]observed.Where{}}
	for _, f := range state.Live() {
		open := f.State == report.StateOpen
		owner, names := team.Key(f.AssignedTo), []string{strings.ToLower(f.ID), strings.ToLower(f.PatternID)}
		eligible := open && (canFailAudit(f) || len(c.IDs) > 0)
		if eligible && owners.fits(owner) && accounts.fits(f.Account) && ids.fits(names...) {
			include(r, f, state, management)
			owners.used[owner], accounts.used[f.Account], ids.used[names[0]], ids.used[names[1]] = true, true, true, true
		}
	}
	for _, account := range state.Accounts { // it is not an error to name an account that has no open finding
		accounts.used[account.ID] = true
	}
	for _, w := range []flagValues{owners, accounts, ids} {
		if at := slices.IndexFunc(w.values, func(value string) bool { return !w.used[team.Key(value)] }); at >= 0 {
			return nil, fmt.Errorf("%s %q matches no open finding to recheck\n"+
				"driftaudit list shows the open findings, with their ids and teams", w.flag, w.values[at])
		}
	}
	if len(r.Findings) == 0 {
		return nil, errors.New("no open finding matches, so there is nothing to recheck")
	}
	for _, byName := range []map[string][]observed.Where{r.Sets, r.Stacks} {
		for name, places := range byName {
			byName[name] = slices.Compact(slices.SortedFunc(slices.Values(places), observed.Where.Compare))
		}
	}
	slices.Sort(r.Accounts)
	slices.Sort(r.Regions)
	r.Accounts, r.Regions = slices.Compact(r.Accounts), slices.Compact(r.Regions)
	return r, nil
}

func include(r *observed.Recheck, f *history.Finding, state *history.State, management string) {
	r.Findings = append(r.Findings, f.ID)
	at := observed.Where{Account: f.Account, Region: f.Region}
	switch f.Of.Kind {
	case history.ControlTower:
		r.Controls, r.Accounts, r.Regions = true, append(r.Accounts, management), append(r.Regions, f.Region)
	case history.PlainStacks:
		r.Stacks[f.StackName] = append(r.Stacks[f.StackName], at)
	default:
		r.Sets[f.StackSet], r.Regions = append(r.Sets[f.StackSet], at), append(r.Regions, f.Of.Region)
		if f.Kind == report.KindStackSetRemoved { // a set counts as restored only if its instances are too
			r.Sets[f.StackSet] = append(r.Sets[f.StackSet], state.Group(f.Of).Stacks.Expected()...)
		}
		if !state.Group(f.Of).ServiceManaged { // the caller can see a service-managed set from its own account
			r.Accounts = append(r.Accounts, f.Of.Owner)
		}
	}
}

// countRecheck counts the chosen findings as open, gone or unverified. A finding counts as open while its resource,
// stack or set has a new open finding, because swapping one policy for another, or removing the stack, is not a fix. A
// finding about a whole stack or set also counts as open while anything inside it has a new open finding.
func countRecheck(chosen []string, state *history.State, gaps *gapList) *report.RecheckCounts {
	type resource struct {
		history.StackKey
		path string
	}
	records, hasNew := map[string]*history.Finding{}, map[resource]bool{}
	newWithin := map[history.StackKey]bool{}
	for _, f := range state.Findings {
		if f.Before != nil {
			records[f.Before.ID] = f
		}
		if f.Seen && f.IsOpen() && f.Change != report.ChangePersisting {
			hasNew[resource{f.Key(), join(f.NestedPath, f.LogicalID)}] = true
			newWithin[f.Key()], newWithin[history.StackKey{Of: f.Of}] = true, true
		}
	}
	failedWithin := map[history.StackKey]bool{}
	for key := range gaps.failedAt {
		failedWithin[key], failedWithin[history.StackKey{Of: key.Of}] = true, true
	}
	counts := &report.RecheckCounts{Chosen: len(chosen)}
	for _, id := range chosen {
		f := records[id]
		if f == nil { // another item of its list has taken its id
			counts.Open++
			continue
		}
		newOnResource := hasNew[resource{f.Key(), join(f.NestedPath, f.LogicalID)}] && f.Of.Kind != history.ControlTower
		newOnStack, newOnSet := hasNew[resource{f.Key(), ""}], hasNew[resource{history.StackKey{Of: f.Of}, ""}]
		newInside := f.LogicalID == "" && newWithin[f.Key()]
		replaced := newOnResource || newOnStack || newOnSet || newInside
		switch {
		case replaced, f.Ending == history.Replaced, f.Seen && f.State != report.StateEquivalent: // accepting is not fixing
			counts.Open++
		// A listing can show that an instance is back or current, but only a check can show that it has not drifted.
		case !f.Seen && f.Ending == "", (f.LogicalID == "" || f.Ending == history.StackDeleted) && failedWithin[f.Key()]:
			counts.Unverified++
		default:
			counts.Gone++
		}
	}
	return counts
}
