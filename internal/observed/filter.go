package observed

import (
	"maps"
	"slices"
)

// Filter decides which instances count.
type Filter struct {
	scope              Scope
	directory          *Directory
	units              map[string]bool // named by --ous
	included, excluded map[string]bool
	// only, if set, takes the place of the scope. It has a recheck's locations, and each one's account and Region alone.
	only map[Where]bool
}

// NewFilter resolves the scope's OUs against the directory. An account counts
// if --accounts or --ous names it, and --exclude-accounts does not.
func NewFilter(scope Scope, directory *Directory) *Filter {
	f := &Filter{scope, directory, map[string]bool{}, map[string]bool{}, map[string]bool{}, nil}
	for _, name := range scope.OUs {
		for _, id := range directory.Resolve(name) {
			f.units[id] = true
		}
	}
	for _, a := range directory.Members() {
		f.included[a.ID] = f.namesUnit(a.Parent)
	}
	for _, id := range scope.Accounts {
		f.included[id] = true
	}
	for _, id := range scope.ExcludeAccounts {
		f.excluded[id] = true
	}
	return f
}

// ForSet is the filter for one set's instances.
func (f *Filter) ForSet(name string) *Filter {
	return f.within(func(r *Recheck) [][]Where { return [][]Where{r.Sets[name]} })
}

// ForStack is the filter for the plain stacks of one name.
func (f *Filter) ForStack(name string) *Filter {
	return f.within(func(r *Recheck) [][]Where { return [][]Where{r.Stacks[name]} })
}

// ForStacks is the filter for all plain stacks.
func (f *Filter) ForStacks() *Filter {
	return f.within(func(r *Recheck) [][]Where { return slices.Collect(maps.Values(r.Stacks)) })
}

// ForAll is the filter for instances and plain stacks alike.
func (f *Filter) ForAll() *Filter {
	return f.within(func(r *Recheck) [][]Where {
		return slices.AppendSeq(slices.Collect(maps.Values(r.Sets)), maps.Values(r.Stacks))
	})
}

// within narrows the filter to some of a recheck's locations. In any other audit it changes nothing.
func (f *Filter) within(locations func(*Recheck) [][]Where) *Filter {
	if f.scope.Recheck == nil {
		return f
	}
	narrow := *f
	narrow.only = map[Where]bool{}
	for _, at := range slices.Concat(locations(f.scope.Recheck)...) {
		narrow.only[at], narrow.only[Where{Account: at.Account}], narrow.only[Where{Region: at.Region}] = true, true, true
	}
	return &narrow
}

func (f *Filter) namesUnit(id string) bool {
	return len(f.units) > 0 && slices.ContainsFunc(f.directory.Lineage(id), func(u Unit) bool { return f.units[u.ID] })
}

func (f *Filter) wholeOrganization() bool { return len(f.scope.Accounts)+len(f.scope.OUs) == 0 }

// Unit reports whether an OU as a whole is in scope.
func (f *Filter) Unit(id string) bool { return f.wholeOrganization() || f.namesUnit(id) }

// Account reports whether an account is in scope.
func (f *Filter) Account(id string) bool {
	if f.only != nil {
		return f.only[Where{Account: id}]
	}
	return !f.excluded[id] && (f.wholeOrganization() || f.included[id])
}

// Named lists the accounts in scope, unless that is all but some.
func (f *Filter) Named() (accounts []string, ok bool) {
	if f.only != nil {
		for _, at := range slices.SortedFunc(maps.Keys(f.only), Where.Compare) {
			if at.Region == "" {
				accounts = append(accounts, at.Account)
			}
		}
		return accounts, true
	}
	accounts = slices.DeleteFunc(slices.Sorted(maps.Keys(f.included)), func(id string) bool { return !f.Account(id) })
	return accounts, !f.wholeOrganization()
}

// Region reports whether a Region is in scope.
func (f *Filter) Region(name string) bool {
	if f.only != nil {
		return f.only[Where{Region: name}]
	}
	return len(f.scope.Regions) == 0 || slices.Contains(f.scope.Regions, name)
}

// Includes reports whether an instance is in scope.
func (f *Filter) Includes(at Where) bool {
	return f.Account(at.Account) && f.Region(at.Region) && (f.only == nil || f.only[at])
}

// IncludesAny reports whether one of the instances is in scope.
func (f *Filter) IncludesAny(instances []Instance) bool {
	return slices.ContainsFunc(instances, func(i Instance) bool { return f.Includes(i.Where) })
}
