package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

const removalAcceptedDetail = "Its removal was accepted, so it is no longer expected."

// presenceByDetail maps the sentences that the second edition wrote when something was no longer expected to the
// presence that each sentence means.
var presenceByDetail = map[string]history.Presence{
	removalAcceptedDetail:                         history.Retired,
	"The stack is now an instance of a StackSet.": history.Moved,
	"The stack had never been created whole.":     history.Retired,
	"It had no instance.":                         history.Retired,
}

func (s knownSet) subject() history.Subject {
	return history.Subject{Kind: history.StackSet, Owner: s.Owner, Region: s.Region, Name: s.Name}
}

// groups collects the history records of sets and plain stacks. Each record starts as a copy of the one
// in before, without its stacks.
type groups struct {
	before     *history.State
	bySubject  map[history.Subject]*history.Group
	sets       map[string]*history.Group   // by id
	rootStacks map[history.StackKey]string // the ids of the root stacks
}

func newGroups(before *history.State) *groups {
	return &groups{
		before, map[history.Subject]*history.Group{}, map[string]*history.Group{}, map[history.StackKey]string{},
	}
}

func (gs *groups) of(subject history.Subject) *history.Group {
	if gs.bySubject[subject] == nil {
		g := *gs.before.Group(subject)
		g.Stacks, gs.bySubject[subject] = history.Stacks{}, &g
	}
	return gs.bySubject[subject]
}

func (gs *groups) all() []*history.Group {
	return slices.SortedFunc(maps.Values(gs.bySubject), func(a, b *history.Group) int { return a.Compare(b.Subject) })
}

func (gs *groups) stack(key history.StackKey) (history.Stack, bool) {
	return cmp.Or(gs.bySubject[key.Of], &history.Group{}).Stacks.Get(key.At)
}

func (gs *groups) has(key history.StackKey) bool {
	_, ok := gs.stack(key)
	return ok
}

// addTo gives a baseline's state its accounts, its groups and its reaches.
func (p *population) addTo(s *history.State) {
	for _, id := range slices.Sorted(slices.Values(slices.Concat(p.Accounts, p.Former))) {
		_, active := slices.BinarySearch(p.Accounts, id)
		s.Accounts = append(s.Accounts, history.Account{Account: report.Account{ID: id}, Active: active})
	}
	presence := func(of history.Subject, at observed.Where) history.Presence {
		if p.Gone[strings.Join([]string{of.Owner, of.Region, of.Name, at.Account, at.Region}, " ")] {
			return history.Missing
		}
		return history.Present
	}
	gs := newGroups(&history.State{})
	for _, set := range p.Sets {
		g := gs.of(set.subject())
		g.ID, g.ServiceManaged, g.TemplateDigest = set.ID, set.ServiceManaged, set.TemplateDigest
		g.Unlisted, g.Presence = set.Unlisted, presence(g.Subject, observed.Where{})
		for region, accounts := range set.Instances {
			for _, account := range accounts {
				at := observed.Where{Account: account, Region: region}
				g.Stacks.Set(at, history.Stack{Presence: presence(g.Subject, at)})
			}
		}
	}
	for _, stack := range p.Stacks {
		at := observed.Where{Account: stack.Account, Region: stack.Region}
		g := gs.of(history.StacksLike(stack.Name, at))
		record := history.Stack{Presence: presence(g.Subject, at), ID: stack.ID, NeverCreated: stack.NeverCreated}
		record.Template = stack.TemplateDigest
		g.Stacks.Set(at, record)
	}
	s.Groups = gs.all()
	for _, g := range s.Groups {
		g.FirstSeen = s.NextPosition() // OUs were not stored, so no account may count as having joined one later
	}
	for _, stored := range p.Looks {
		reach := history.SearchedScope{Scope: stored.Scope, Sets: stored.Sets, Stacks: stored.Stacks}
		for _, set := range stored.Unlisted {
			reach.Unlisted = append(reach.Unlisted, set.subject())
		}
		s.Reaches = append(s.Reaches, reach)
	}
}

// accountsIn returns the accounts of a report that are in the organization.
func accountsIn(r *report.Report) (accounts []history.Account) {
	for _, a := range r.Accounts {
		if a.RoleARN, a.StackRegions = "", nil; a.OUPath != "" {
			closed := observed.Account{State: a.State}.Closed()
			accounts = append(accounts, history.Account{Account: a, Active: !closed, TagsRead: a.Owner != ""})
		}
	}
	return accounts
}

// groupsIn gives what a report saw of each set and plain stack, whether it was there or gone.
func groupsIn(r *report.Report, previous *history.State) *groups {
	gs := newGroups(previous)
	for _, set := range r.StackSets {
		g := gs.of(knownSet{Owner: set.OwningAccount, Region: set.AdminRegion, Name: set.Name}.subject())
		g.ID, g.ServiceManaged, g.Presence = set.ID, set.PermissionModel == observed.ServiceManaged, history.Present
		g.TemplateDigest, g.OwnerTag, g.Row = cmp.Or(set.TemplateDigest, g.TemplateDigest), set.Owner, set
		g.Unlisted, gs.sets[set.ID] = set.Outcome == report.SetNotAudited || set.FilteredOut > 0 || set.ListedInPart, g
	}
	for _, i := range r.Instances {
		if g, at := gs.sets[i.StackSetID], (observed.Where{Account: i.Account, Region: i.Region}); g != nil {
			record := history.Stack{ListedAt: r.Run.StartedAt, Status: i.Status, Reason: i.Reason, Resources: i.Resources}
			g.Stacks.Set(at, record)
			gs.rootStacks[history.StackKey{Of: g.Subject, At: at}] = i.StackID
		}
	}
	for _, s := range r.Stacks {
		at := observed.Where{Account: s.Account, Region: s.Region}
		g, neverCreated := gs.of(history.StacksLike(s.Name, at)), observed.NeverCreated(s.StackStatus)
		// If a known stack was recreated and the creation failed, the stack is not recorded as present.
		if was, known := previous.Group(g.Subject).Stacks.Get(at); !known || !neverCreated {
			record := history.Stack{ListedAt: r.Run.StartedAt, ID: s.StackID, OwnerTag: s.Owner, NeverCreated: neverCreated}
			record.Template = cmp.Or(s.TemplateDigest, was.Template)
			record.Status, record.Reason, record.Resources = s.Status, s.Reason, s.Resources
			g.Stacks.Set(at, record)
		}
	}
	gs.addRemovals(r)
	return gs
}

func (gs *groups) addRemovals(r *report.Report) {
	for _, c := range r.PopulationChanges {
		if c.Change != report.Removed || c.Subject == report.SubjectAccount {
			continue
		}
		of := knownSet{Owner: c.OwningAccount, Region: c.AdminRegion, Name: c.StackSet}.subject()
		presence := cmp.Or(presenceByDetail[c.Detail], history.Missing)
		switch c.Subject {
		case report.SubjectStackSet:
			gs.remove(history.StackKey{Of: of}, presence)
		case report.SubjectStack:
			of = history.Subject{Kind: history.PlainStacks, Name: c.StackName}
		}
		for _, place := range c.Locations {
			at, _ := history.ParsePlace(place)
			gs.remove(history.StackKey{Of: of, At: at}, presence)
		}
	}
	for _, f := range r.Resolved {
		if presence, final := presenceByDetail[f.Detail]; final && isRemoval(f.Kind) {
			gs.remove(findingRecord(f, history.Audit{}).Key(), presence)
		}
	}
}

func isRemoval(kind report.FindingKind) bool {
	return kind == report.KindStackSetRemoved || kind == report.KindInstanceRemoved || kind == report.KindStackRemoved
}

// remove records that a stack is gone. If the key has no account and Region, it records that the whole set is gone.
func (gs *groups) remove(key history.StackKey, presence history.Presence) {
	g, was := gs.of(key.Of), gs.before.Group(key.Of).Stacks
	if stack, _ := was.Get(key.At); key.At != (observed.Where{}) {
		stack.Presence = presence
		g.Stacks.Set(key.At, stack)
	} else if g.Presence = presence; presence == history.Retired {
		for at := range was {
			g.Stacks.Set(at, history.Stack{Presence: presence})
		}
	}
}

// addSetsOfFindings adds the sets that are named only in findings. The first release stored only the findings of its
// baseline, and no list of sets.
func addSetsOfFindings(s *history.State, serviceManaged map[string]bool) {
	known, gs := map[history.Subject]bool{}, newGroups(&history.State{})
	for _, g := range s.Groups {
		known[g.Subject] = true
	}
	for _, f := range s.Live() {
		if f.Of.Kind == history.StackSet && !known[f.Of] {
			g := gs.of(f.Of)
			g.ID, g.ServiceManaged, g.Unlisted, g.FirstSeen = f.StackSetID, serviceManaged[f.StackSetID], true, s.NextPosition()
			if f.Kind != report.KindMissingInstance && !isRemoval(f.Kind) {
				g.Stacks.Set(f.Key().At, history.Stack{})
			}
		}
	}
	s.Groups = append(s.Groups, gs.all()...)
}
