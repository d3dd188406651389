package survival

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

var zeroFields = regexp.MustCompile(`"\w+":(null|false|0|""),?`)

// scenario is one case of the property test. The organization is made from a
// seed, since each case needs it twice.
type scenario struct {
	habits
	seed           uint64
	accounts, sets int
	delegated      bool
	faults         []awssim.Fault
	kills          []kill
}

func drawScenario(t *rapid.T) scenario {
	s := scenario{
		seed: rapid.Uint64().Draw(t, "seed"), accounts: rapid.IntRange(3, 5).Draw(t, "accounts"), sets: rapid.IntRange(1, 3).Draw(t, "sets"),
		delegated: rapid.Bool().Draw(t, "delegated"),
	}
	// rapid favours small numbers. Mixing the shape in keeps those cases apart.
	s.seed ^= uint64(rapid.Uint32().Draw(t, "salt"))<<32 + uint64(s.accounts*4+s.sets)<<24
	d := s.dice(1)
	s.habits = habits{role: rapid.Bool().Draw(t, "role"), allResources: d.oneIn(5), rendered: d.oneIn(10)}
	for range rapid.IntRange(0, 4).Draw(t, "faults") {
		s.faults = append(s.faults, d.fault())
	}
	d = s.dice(2)
	for range rapid.IntRange(0, 3).Draw(t, "kills") {
		s.kills = append(s.kills, kill{call: 1 + d.IntN(20+25*s.sets), delivered: d.oneIn(2), lost: d.IntN(2) * d.IntN(1<<20)})
	}
	return s
}

type dice struct{ *rand.Rand }

func (s scenario) dice(stream uint64) dice { return dice{rand.New(rand.NewPCG(s.seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) seconds(most int) time.Duration { return time.Duration(d.IntN(most+1)) * time.Second }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

func (d dice) fault() awssim.Fault {
	f := awssim.Fault{Action: pick(d, actions...), Kind: pick(d, faultKinds...).kind, Times: pick(d, 0, 1, 3, 9)}
	if d.oneIn(4) {
		f.Action = "cloudformation:*"
	}
	if d.oneIn(4) {
		f.Account = awssim.AccountID(d.IntN(3))
	}
	if d.oneIn(5) { // a right that is granted later
		f.Kind, f.Code, f.Account = awssim.ErrorReply, "AccessDenied", awssim.AccountID(2)
		f.Action = pick(d, "sts:AssumeRole", "cloudformation:*", roleRead, adminRead, "cloudformation:ListStackResources")
	}
	if d.oneIn(3) {
		f.From = d.seconds(30)
		f.Until = f.From + time.Second + d.seconds(120)
	}
	return f
}

func (s scenario) caller() string {
	if s.delegated {
		return awssim.AccountID(1)
	}
	return awssim.AccountID(0)
}

// org builds the organization, without its faults. In half of them every check
// succeeds, so that many reports have no blocking gap to hide behind.
func (s scenario) org() *awssim.Org {
	d := s.dice(0)
	org := awssim.NewOrg(s.accounts)
	org.Regions, org.CheckTime = []string{"us-east-1", "eu-west-1"}, 5*time.Second
	org.Accounts[1].DelegatedAdmin = true
	org.Unknowns = awssim.RandomUnknowns(d.Uint64())
	org.PageSize, org.Latency = pick(d, 0, 0, 2), pick(d, 0, 100*time.Millisecond)
	org.ClockSkew = pick(d, 0, 0, -3*time.Minute, 3*time.Minute, -2*time.Hour, 2*time.Hour)
	rough := d.oneIn(2)
	if last := org.Accounts[s.accounts-1]; s.accounts > 3 && d.oneIn(2) {
		last.State = "SUSPENDED"
	}
	if rough && d.oneIn(3) {
		pick(d, org.Accounts...).NoRole = true
	}
	if d.oneIn(3) {
		org.Tower = &awssim.Tower{Controls: []awssim.Control{{OU: "/Workloads", Name: "AWS-GR_RESTRICT_ROOT_USER", Drift: "DRIFTED"}}}
	}
	for n := range s.sets {
		set := d.set(org, fmt.Sprintf("set-%d", n))
		for _, in := range set.Instances {
			d.change(set, in)
			if rough && d.oneIn(4) {
				d.obstruct(set, in)
			}
			if s.allResources && d.oneIn(4) && in.Failures == nil && in.Unreadable == nil {
				in.RollUp = "IN_SYNC" // only rows can show this up, and sampling does not read them all
			}
		}
		if rough && len(set.Instances) > 2 && d.oneIn(2) { // last quarter's pass, where sampling would not look
			last := set.Instances[len(set.Instances)-1]
			*last = awssim.Instance{Account: last.Account, Region: last.Region, OU: last.OU, Stale: "IN_SYNC", Failures: []awssim.Failure{{}}}
		}
		if d.oneIn(5) {
			set.Operations = []awssim.Operation{{Detect: rough && d.oneIn(2), After: d.seconds(25), Duration: time.Second + d.seconds(60)}}
		}
	}
	return org
}

func (d dice) set(org *awssim.Org, name string) *awssim.StackSet {
	set := awssim.StackSet{
		Name: name, Region: pick(d, org.Regions...), Regions: org.Regions[:1+d.IntN(2)],
		Resources: awssim.DefaultResources(), ManagedExecution: d.oneIn(3),
	}
	if set.SelfManaged = d.oneIn(4); set.SelfManaged {
		set.Admin = awssim.AccountID(d.IntN(3))
	} else {
		set.OUs = []string{"/Workloads"}
	}
	switch d.IntN(8) {
	case 0:
		for i := range set.Resources {
			set.Resources[i].Uncompared = true
		}
	case 1:
		set.Resources[0].Uncompared = true
	case 2, 3:
		inner := awssim.Resource{LogicalID: "Inner", Nested: awssim.DefaultResources()[1:2]}
		set.Resources = append(set.Resources, awssim.Resource{LogicalID: "Child", Nested: append(awssim.DefaultResources()[1:], inner)})
	}
	deployed := org.Deploy(set)
	if !set.SelfManaged && d.oneIn(5) {
		deployed.Remove(awssim.AccountID(2), set.Regions[0])
	}
	if !set.SelfManaged && d.oneIn(5) {
		sandbox := &awssim.Account{ID: awssim.AccountID(len(org.Accounts)), OU: "/Sandbox"}
		org.Accounts = append(org.Accounts, sandbox)
		deployed.Add(sandbox.ID, set.Regions[0])
	}
	return deployed
}

func nested(set *awssim.StackSet) bool { return set.Resources[len(set.Resources)-1].Nested != nil }

// change makes an instance differ from its set, or from last quarter.
func (d dice) change(set *awssim.StackSet, in *awssim.Instance) {
	in.Stale, in.CheckTime = pick(d, "", "IN_SYNC", "IN_SYNC", "DRIFTED"), d.seconds(15)
	places := []string{"Bucket", "Queue"}
	if nested(set) {
		places = append(places, "Child/Queue", "Child/Inner/Queue")
	}
	switch d.IntN(6) {
	case 0:
		in.Drift = []awssim.Drift{awssim.Deleted(pick(d, places...))}
	case 1:
		in.Drift = []awssim.Drift{awssim.Modified(pick(d, places...), "/Size", "30", "60")}
	}
	if d.oneIn(6) {
		in.Outdated, in.Resources = d.oneIn(2), slices.Clone(set.Resources)
		in.Resources[1].Properties = `{"DelaySeconds":7}`
	}
}

// obstruct stops an instance from being checked, for good or for a while.
func (d dice) obstruct(set *awssim.StackSet, in *awssim.Instance) {
	switch n := d.IntN(7); {
	case n == 0:
		in.Failures = []awssim.Failure{awssim.DeniedBySCP(in.Account, "sqs:GetQueueAttributes")}
	case n == 1:
		in.Unreadable = map[string]string{"Role": "Access denied"}
	case n == 2:
		in.NoStack = true
	case n == 3 && nested(set):
		in.Failures = []awssim.Failure{{Nested: "Child", Times: d.IntN(3)}}
	case n == 4 && !set.Resources[2].Uncompared:
		in.Failures = []awssim.Failure{{Resources: []string{"Role"}, Times: 1}}
	default:
		in.Failures = []awssim.Failure{{Times: d.IntN(3)}}
	}
}

func (s scenario) String() string {
	org := s.org()
	text, _ := json.Marshal([]any{org.Accounts, org.Sets})
	return fmt.Sprintf("habits %+v, delegated %t\nfaults %+v\nkills %+v\nunknowns %+v\nskew %s, pages of %d\n%s",
		s.habits, s.delegated, s.faults, s.kills, org.Unknowns, org.ClockSkew, org.PageSize, zeroFields.ReplaceAll(text, nil))
}
