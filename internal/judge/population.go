package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Population is all that the audits along a chain of baselines have seen. What is gone
// stays in it until that has been answered, since an excuse such as a suspension may end.
type Population struct {
	Accounts []string        `json:"accounts,omitempty"` // the members that are not closed, sorted
	Former   []string        `json:"former,omitempty"`   // those that once were, sorted
	Sets     []SetPopulation `json:"sets,omitempty"`
	Stacks   []KnownStack    `json:"stacks,omitempty"`
	// Gone has the keys of the members that have been listed as removed.
	Gone map[string]bool `json:"gone,omitempty"`
	// Looks tell what is new from what no earlier audit looked for.
	Looks []Look `json:"looks,omitempty"`
}

// SetPopulation is a set and its instances.
type SetPopulation struct {
	KnownSet
	ID             string              `json:"id"`
	TemplateDigest string              `json:"template_digest,omitempty"`
	Instances      map[string][]string `json:"instances,omitempty"` // accounts by Region, sorted
	// Unlisted is true if it may have had instances that the last audit to find it did not name.
	Unlisted bool `json:"unlisted,omitempty"`
}

// KnownStack is a plain stack that an earlier audit found.
type KnownStack struct {
	observed.Where
	Name           string `json:"name"`
	ID             string `json:"id"`
	TemplateDigest string `json:"template_digest,omitempty"`
	NeverCreated   bool   `json:"never_created,omitempty"`
}

func (s KnownSet) subject() subject { return subject{instancesOfSet, s.Owner, s.Region, s.Name} }

func (s SetPopulation) locations() (all []observed.Where) {
	for region, accounts := range s.Instances {
		for _, account := range accounts {
			all = append(all, observed.Where{Account: account, Region: region})
		}
	}
	slices.SortFunc(all, observed.Where.Compare)
	return all
}

func (s SetPopulation) has(at observed.Where) bool {
	_, found := slices.BinarySearch(s.Instances[at.Region], at.Account)
	return found
}

// member is a set, if at is zero, or the stack of a subject at a location.
type member struct {
	of subject
	at observed.Where
}

func plainStack(name, account, region string) member {
	at := observed.Where{Account: account, Region: region}
	return member{stacksLike(name, at), at}
}

func (m member) key() string {
	return strings.Join([]string{m.of.owner, m.of.region, m.of.name, m.at.Account, m.at.Region}, " ")
}

// after returns the population once a report has been made. p may be nil.
func (p *Population) after(r *report.Report) *Population {
	p = cmp.Or(p, &Population{})
	gone, ended := p.goneAfter(r)
	next := &Population{Accounts: p.Accounts, Gone: gone, Looks: p.Looks}
	var accounts []string
	for _, a := range r.Accounts {
		if a.OUPath != "" && !(observed.Account{State: a.State}).Closed() {
			accounts = append(accounts, a.ID)
		}
	}
	if accounts != nil {
		next.Accounts = accounts
	}
	next.Former = slices.DeleteFunc(slices.Sorted(slices.Values(slices.Concat(p.Accounts, p.Former))), func(account string) bool {
		_, member := slices.BinarySearch(next.Accounts, account)
		return member
	})
	next.Sets, next.Stacks = p.setsAfter(r, ended), p.stacksAfter(r, ended)
	if look, ok := lookOf(r); ok {
		next.Looks = append(slices.DeleteFunc(slices.Clone(p.Looks), func(l Look) bool { return fmt.Sprint(l.Scope) == fmt.Sprint(look.Scope) }), look)
	}
	return next
}

// goneAfter gives the members that are gone once a report has been made, and those that are no longer expected at all.
func (p *Population) goneAfter(r *report.Report) (gone map[string]bool, ended map[member]bool) {
	gone, ended = map[string]bool{}, map[member]bool{}
	maps.Copy(gone, p.Gone)
	for _, c := range r.PopulationChanges {
		for _, m := range membersOf(c) {
			switch c.Change {
			case report.Added:
				delete(gone, m.key())
			case report.Removed:
				gone[m.key()], ended[m] = true, slices.Contains(finalExcuses, c.Detail)
			}
		}
	}
	for _, f := range r.Resolved {
		if isRemoval(f.Kind) && slices.Contains(finalExcuses, f.Detail) {
			ended[memberOf(f)] = true
		}
	}
	for m, ends := range ended {
		if ends {
			delete(gone, m.key())
		}
	}
	return gone, ended
}

func membersOf(c report.PopulationChange) (members []member) {
	of := subject{instancesOfSet, c.OwningAccount, c.AdminRegion, c.StackSet}
	switch c.Subject {
	case report.SubjectStackSet:
		return []member{{of: of}}
	case report.SubjectStack:
		of = subject{kind: plainStacks, name: c.StackName}
	}
	for _, location := range c.Locations {
		account, region, _ := strings.Cut(location, " ")
		members = append(members, member{of, observed.Where{Account: account, Region: region}})
	}
	return members
}

func isRemoval(kind report.FindingKind) bool {
	return kind == report.KindStackSetRemoved || kind == report.KindInstanceRemoved || kind == report.KindStackRemoved
}

func memberOf(f report.EarlierFinding) member {
	if f.Kind == report.KindStackSetRemoved {
		return member{of: subjectOf(f)}
	}
	return member{subjectOf(f), observed.Where{Account: f.Account, Region: f.Region}}
}

func knownSet(s *report.StackSet) KnownSet {
	return KnownSet{s.OwningAccount, s.AdminRegion, s.Name, s.PermissionModel == observed.ServiceManaged}
}

func (p *Population) setsAfter(r *report.Report, ended map[member]bool) []SetPopulation {
	sets, byID := map[subject]*SetPopulation{}, map[string]*SetPopulation{}
	for _, old := range p.Sets {
		if !ended[member{of: old.subject()}] {
			kept := old
			kept.Instances, sets[old.subject()] = map[string][]string{}, &kept
			for _, at := range old.locations() {
				if !ended[member{old.subject(), at}] {
					kept.Instances[at.Region] = append(kept.Instances[at.Region], at.Account)
				}
			}
		}
	}
	for n, row := range r.StackSets {
		known := knownSet(&r.StackSets[n])
		set := cmp.Or(sets[known.subject()], &SetPopulation{Instances: map[string][]string{}})
		set.KnownSet, set.ID, set.TemplateDigest = known, row.ID, cmp.Or(row.TemplateDigest, set.TemplateDigest)
		set.Unlisted = row.Outcome == report.SetNotAudited || row.FilteredOut > 0 || row.ListedInPart
		sets[known.subject()], byID[row.ID] = set, set
	}
	for _, i := range r.Instances {
		if set := byID[i.StackSetID]; set != nil {
			set.Instances[i.Region] = append(set.Instances[i.Region], i.Account)
		}
	}
	var all []SetPopulation
	for _, key := range slices.SortedFunc(maps.Keys(sets), subject.compare) {
		for region, accounts := range sets[key].Instances {
			sets[key].Instances[region] = slices.Compact(slices.Sorted(slices.Values(accounts)))
		}
		all = append(all, *sets[key])
	}
	return all
}

func (p *Population) stacksAfter(r *report.Report, ended map[member]bool) []KnownStack {
	stacks := map[member]KnownStack{}
	for _, s := range p.Stacks {
		if m := plainStack(s.Name, s.Account, s.Region); !ended[m] {
			stacks[m] = s
		}
	}
	for _, s := range r.Stacks {
		m := plainStack(s.Name, s.Account, s.Region)
		// A failed attempt to create a stack again does not end the wait for it.
		if old, known := stacks[m]; !known || !observed.NeverCreated(s.StackStatus) {
			stacks[m] = KnownStack{m.at, s.Name, s.StackID, cmp.Or(s.TemplateDigest, old.TemplateDigest), observed.NeverCreated(s.StackStatus)}
		}
	}
	return slices.SortedFunc(maps.Values(stacks), func(a, b KnownStack) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Compare(b.Where)) })
}
