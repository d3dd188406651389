package years

import (
	"slices"
	"strconv"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

const (
	us = "us-east-1"
	eu = "eu-west-1"
	ap = "ap-south-1" // nothing is deployed there

	prodOU = "/Workloads/Prod"
	testOU = "/Workloads/Test"

	day       = 24 * time.Hour
	slowCheck = 30 * time.Hour
)

var (
	regions    = []string{us, eu, ap}
	management = awssim.AccountID(0)
	teamAdmin  = awssim.AccountID(1)
)

// estate is how the organization truly stands from one moment on. The
// simulator is made from it, and the oracle keeps every one.
type estate struct {
	since    time.Time
	accounts []account // the members
	sets     []stackSet
	stacks   []stack
	denied   []place // searches that an SCP denies
}

type account struct {
	id, ou            string
	suspended, noRole bool
}

type stackSet struct {
	name, admin, home string
	regions           []string
	template          []awssim.Resource
}

// stackSets are all that an organization may come to have. It begins with the first.
var stackSets = []stackSet{
	{"web", management, us, []string{us, eu}, plainTemplate},
	{"net", management, eu, []string{us}, nestedTemplate},
	{"edge", management, ap, []string{us}, plainTemplate},
	{"team", teamAdmin, ap, []string{eu}, plainTemplate},
	{"hooks", management, us, []string{us}, customTemplate},
}

func (s stackSet) search() place { return place{account: s.admin, region: s.home} }

func setNamed(name string) stackSet {
	return stackSets[slices.IndexFunc(stackSets, func(s stackSet) bool { return s.name == name })]
}

type stack struct {
	place
	drift [len(properties)]string // each property's value, if it differs
	fixed [len(properties)]string // what it was when it was last fixed
	index int                     // of the item that a list has gained
	obstacle
	markedSkipped bool // AWS still marks it as a suspended account's
}

// obstacle is what keeps a check from seeing a stack.
type obstacle struct {
	failing, slow     bool
	unreadable, noRow string // a resource
}

func (s stack) differences() (all []difference) {
	for n, p := range properties {
		if s.drift[n] != "" {
			all = append(all, difference{s.place, p.resource, p.path, s.drift[n]})
		}
	}
	return all
}

// followsTemplate is false for a stack that may hold other resources than its set's template.
func (s stack) followsTemplate() bool {
	return !s.markedSkipped && !slices.Contains(s.drift[:], swapped)
}

func (e estate) clone() estate {
	return estate{time.Now(), slices.Clone(e.accounts), slices.Clone(e.sets), slices.Clone(e.stacks), slices.Clone(e.denied)}
}

func (e estate) account(id string) account {
	if n := slices.IndexFunc(e.accounts, func(a account) bool { return a.id == id }); n >= 0 {
		return e.accounts[n]
	}
	return account{id: id}
}

func (e estate) stack(p place) (stack, bool) {
	if n := slices.IndexFunc(e.stacks, func(s stack) bool { return s.place == p }); n >= 0 {
		return e.stacks[n], true
	}
	return stack{}, false
}

// difference gives what d's property holds in this estate, if it differs.
func (e estate) difference(d difference) (difference, bool) {
	s, _ := e.stack(d.place)
	if same := where(s.differences(), d.sameProperty); len(same) > 0 {
		return same[0], true
	}
	return d, false
}

// deploy gives every account its instances of every set.
func (e *estate) deploy() {
	for _, set := range e.sets {
		for _, a := range e.accounts {
			for _, region := range set.regions {
				p := place{set.name, a.id, region}
				if _, exists := e.stack(p); !exists {
					e.stacks = append(e.stacks, stack{place: p})
				}
			}
		}
	}
}

// simulate makes org what the estate says.
func (e estate) simulate(org *awssim.Org) {
	org.Regions, org.Accounts, org.Sets, org.Denials = regions, []*awssim.Account{{ID: management}}, nil, nil
	for _, a := range e.accounts {
		member := &awssim.Account{ID: a.id, OU: a.ou, NoRole: a.noRole}
		if a.suspended {
			member.State = "SUSPENDED"
		}
		org.Accounts = append(org.Accounts, member)
	}
	for _, p := range e.denied {
		org.Denials = append(org.Denials, awssim.Denial{Action: "cloudformation:ListStackSets", Account: p.account, Region: p.region, SCP: true})
	}
	for _, s := range e.sets {
		set := org.Deploy(awssim.StackSet{
			Name: s.name, Admin: s.admin, Region: s.home, Regions: s.regions, Resources: s.template, Instances: []*awssim.Instance{},
		})
		for _, st := range where(e.stacks, func(st stack) bool { return st.set == s.name }) {
			st.simulate(set.Add(st.account, st.region), s.template)
		}
	}
}

func (s stack) simulate(in *awssim.Instance, template []awssim.Resource) {
	for n, p := range properties {
		switch actual := s.drift[n]; {
		case actual == "":
		case actual == swapped:
			template = append(slices.Clone(template), awssim.Resource{LogicalID: "Extra", Type: "AWS::S3::Bucket"})
			in.Resources = template
		case actual == deleted:
			in.Drift = append(in.Drift, awssim.Deleted(p.resource))
		case p.isList():
			in.Drift = append(in.Drift, awssim.Modified(p.resource, p.path+strconv.Itoa(s.index), p.expected, actual))
		default:
			in.Drift = append(in.Drift, awssim.Modified(p.resource, p.path, p.expected, actual))
		}
	}
	if s.noRow != "" {
		in.Resources = slices.Clone(template)
		in.Resources[slices.IndexFunc(template, func(r awssim.Resource) bool { return r.LogicalID == s.noRow })].Uncompared = true
	}
	if s.unreadable != "" {
		in.Unreadable = map[string]string{s.unreadable: "Internal Failure"}
	}
	if s.failing {
		in.Failures = []awssim.Failure{{}}
	}
	if s.slow {
		in.CheckTime = slowCheck
	}
	if s.markedSkipped {
		in.DetailedStatus = "SKIPPED_SUSPENDED_ACCOUNT"
	}
}
