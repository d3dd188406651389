package years

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

// scope is what an audit is asked to look at.
type scope struct {
	role, allResources bool
	filter             filter
}

// filter is one flag. The zero filter selects everything.
type filter struct {
	flag     string
	names    []string
	mistyped bool
}

func (y *years) drawFilter() filter {
	e := y.now()
	set, a := pick(y.dice, e.sets...), pick(y.dice, e.accounts...)
	return pick(y.dice,
		filter{flag: "--stack-sets", names: []string{set.name}},
		filter{flag: "--exclude-stack-sets", names: []string{set.name}},
		filter{flag: "--accounts", names: []string{a.id}},
		filter{flag: "--exclude-accounts", names: []string{a.id}},
		filter{flag: "--ous", names: []string{a.ou}},
		filter{flag: "--regions", names: []string{pick(y.dice, us, eu)}},
		filter{flag: "--admin-regions", names: []string{us, set.home}},
	)
}

func (y *years) drawMistypedFilter() filter {
	return pick(y.dice,
		filter{"--regions", []string{"us-esat-1"}, true},
		filter{"--regions", []string{eu, "us-esat-1"}, true},
		filter{"--stack-sets", []string{"wbe"}, true},
		filter{"--stack-sets", []string{"web", "nte"}, true},
		filter{"--accounts", []string{teamAdmin, "999999999999"}, true},
		filter{"--ous", []string{"/Workloads/Prdo"}, true},
	)
}

func (s scope) flags() []string {
	flags := []string{"--no-cloudtrail"}
	if s.role {
		flags = append(flags, "--role-name", awssim.AuditRole)
	}
	if s.allResources {
		flags = append(flags, "--all-resources")
	}
	if s.filter.flag != "" {
		flags = append(flags, s.filter.flag, strings.Join(s.filter.names, ","))
	}
	return flags
}

// allows reports whether the filter, if it is this flag, lets the name through.
func (f filter) allows(flag, name string) bool {
	return f.flag != flag || slices.Contains(f.names, name) != strings.HasPrefix(flag, "--exclude")
}

func (s scope) includesAccount(a account) bool {
	return s.filter.allows("--accounts", a.id) && s.filter.allows("--exclude-accounts", a.id) && s.filter.allows("--ous", a.ou)
}

func (s scope) includes(e estate, p place) bool {
	set, f := setNamed(p.set), s.filter
	return (s.role || set.admin == management) && f.allows("--admin-regions", set.home) &&
		f.allows("--stack-sets", p.set) && f.allows("--exclude-stack-sets", p.set) &&
		f.allows("--regions", p.region) && s.includesAccount(e.account(p.account))
}
