package observed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/glob"
)

// Scope is what the run covers. A resumed run keeps it.
type Scope struct {
	CallAs           string   `json:"call_as"`
	AdminAccounts    []string `json:"admin_accounts,omitempty"`
	AdminRegions     []string `json:"admin_regions,omitempty"`
	StackSets        []string `json:"stack_sets,omitempty"`
	ExcludeStackSets []string `json:"exclude_stack_sets,omitempty"`
	Accounts         []string `json:"accounts,omitempty"`
	ExcludeAccounts  []string `json:"exclude_accounts,omitempty"`
	OUs              []string `json:"ous,omitempty"`
	Regions          []string `json:"regions,omitempty"`
	AllResources     bool     `json:"all_resources,omitempty"`
	NoCloudTrail     bool     `json:"no_cloudtrail,omitempty"`
}

// IncludesSet applies the filters on names.
func (s Scope) IncludesSet(name string) bool {
	return (len(s.StackSets) == 0 || glob.Any(s.StackSets, name)) && !glob.Any(s.ExcludeStackSets, name)
}

// NamesInstances reports whether an include filter chooses among instances.
func (s Scope) NamesInstances() bool { return len(s.Accounts)+len(s.OUs)+len(s.Regions) > 0 }

// Filter decides which instances count.
type Filter struct {
	scope              Scope
	directory          *Directory
	units              map[string]bool // named by --ous
	included, excluded map[string]bool
}

// NewFilter resolves the scope's OUs against the directory. An account counts
// if --accounts or --ous names it, and --exclude-accounts does not.
func NewFilter(scope Scope, directory *Directory) *Filter {
	f := &Filter{scope, directory, map[string]bool{}, map[string]bool{}, map[string]bool{}}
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

func (f *Filter) namesUnit(id string) bool {
	return len(f.units) > 0 && slices.ContainsFunc(f.directory.Lineage(id), func(u Unit) bool { return f.units[u.ID] })
}

func (f *Filter) wholeOrganization() bool { return len(f.scope.Accounts)+len(f.scope.OUs) == 0 }

// Unit reports whether an OU as a whole is in scope.
func (f *Filter) Unit(id string) bool { return f.wholeOrganization() || f.namesUnit(id) }

// Account reports whether an account is in scope.
func (f *Filter) Account(id string) bool {
	return !f.excluded[id] && (f.wholeOrganization() || f.included[id])
}

// Includes reports whether an instance is in scope.
func (f *Filter) Includes(at Where) bool {
	return f.Account(at.Account) && (len(f.scope.Regions) == 0 || slices.Contains(f.scope.Regions, at.Region))
}

// IncludesAny reports whether one of the instances is in scope.
func (f *Filter) IncludesAny(instances []Instance) bool {
	return slices.ContainsFunc(instances, func(i Instance) bool { return f.Includes(i.Where) })
}

// Resolve returns the ids of the units that an id or a path stands for. A
// path may leave out its first slash or start with Root, and its letter case
// matters only where that tells two OUs apart.
func (d *Directory) Resolve(name string) []string {
	if d == nil {
		return nil
	}
	want := "/" + strings.Trim(name, "/")
	var exact, loose []string
	for _, u := range d.Units {
		path := d.Path(u.ID)
		switch {
		case u.ID == name || path == want:
			exact = append(exact, u.ID)
		case strings.EqualFold(path, want) || strings.EqualFold(strings.TrimSuffix("/Root"+path, "/"), want):
			loose = append(loose, u.ID)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// UnmatchedFilter describes the first filter that names nothing, or is empty.
// hasInstance tells whether a set in scope has one in an account, or in a Region:
// it can be outside the organization, or in a Region that the caller has not enabled.
func (s *State) UnmatchedFilter(hasInstance func(Where) bool) string {
	scope, found := s.Run.Scope, s.Found()
	for _, pattern := range scope.StackSets {
		if !slices.ContainsFunc(found, func(f Found) bool { return glob.Match(pattern, f.Name) }) {
			return fmt.Sprintf("--stack-sets %q matches no StackSet; a pattern must match the whole name, in the same letter case", pattern)
		}
	}
	if len(found) > 0 && !slices.ContainsFunc(found, func(f Found) bool { return scope.IncludesSet(f.Name) }) {
		return "--stack-sets and --exclude-stack-sets leave no StackSet to audit"
	}
	for _, account := range scope.Accounts {
		if _, ok := s.Directory.Account(account); !ok && !hasInstance(Where{Account: account}) {
			return fmt.Sprintf("--accounts %s matches no account of the organization and no stack instance", account)
		}
	}
	enabled := s.Plan.Regions
	if entry := s.Entries[s.Identity.Account]; enabled == nil && entry != nil && len(scope.AdminRegions) == 0 {
		enabled = entry.Regions
	}
	for _, region := range scope.Regions {
		if enabled != nil && !slices.Contains(enabled, region) && !hasInstance(Where{Region: region}) {
			return fmt.Sprintf("--regions %q matches no enabled Region and no stack instance", region)
		}
	}
	return ""
}
