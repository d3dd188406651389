package live

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observe/trail"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/property"
)

// Tree is a root stack and those nested in it.
type Tree struct {
	Place
	AWS    aws.Config
	Stacks []*Stack
	// Partial is true if the resources of some nested stack are not known.
	Partial bool
	// LookupFailure gives the first call for a template, a parameter or an export that has failed, or nil.
	LookupFailure func() *observed.Failure
	// Search asks CloudTrail about a resource. It may be nil.
	Search func(resourceType, id string) *trail.History
	// SecretsGiven returns SecretsInOtherStacks for all the account's stacks in this Region or, if global is true, in
	// every Region that has sets.
	SecretsGiven func(global bool) ([]Secrets, *observed.Failure)
	// Held has the values that earlier audits first saw in this tree. See observed.Held.
	Held     observed.References
	Accounts *Accounts
	Redactor redact.Redactor
}

// Stack is one stack of a tree. Examine fills in Live.
type Stack struct {
	Path, ID  string
	Resources []*Resource
	Live      *observed.Live
}

// part is one check of one target. resource is the target itself or, if that is outside the tree, the sibling that
// names it.
type part struct {
	check    *Check
	resource *Resource
	target   *target
	sources  []source
	outside  bool
	// onlyMissing is true if only missing items count, because other stacks may legitimately add to the target.
	onlyMissing, secretName bool
}

// source is a resource that declares items for a part's target, or may do so.
type source struct {
	*Resource
	declared  declaration
	uncertain bool
}

// Examine makes the plan's live checks.
func (t *Tree) Examine(ctx context.Context, plan *observed.Plan) {
	examined := map[*Resource]bool{}
	for _, s := range t.Stacks {
		s.Live = &observed.Live{Checks: plan.ChecksID()}
		for _, r := range s.Resources {
			r.stack = s
		}
	}
	for _, name := range plan.Live {
		for _, p := range t.parts(Named(name)) {
			complete := t.examine(ctx, p)
			examined[p.resource] = true
			for _, s := range p.sources {
				examined[s.Resource] = examined[s.Resource] || complete && !s.uncertain
			}
		}
	}
	for _, s := range t.Stacks {
		for _, r := range s.Resources {
			planned := func(name string) bool { return Named(name).AppliesTo(r.Type) }
			if !examined[r] && r.exists() && slices.ContainsFunc(plan.Live, planned) || r.ID == "" {
				s.Live.Unexamined = append(s.Live.Unexamined, r.LogicalID)
			}
		}
		s.Live.Gives = order.Distinct(s.Live.Gives)
	}
}

func (r *Resource) exists() bool {
	return r.ID != "" && (r.Row == nil || r.Row.Status != observed.Deleted)
}

func (t *Tree) resources(types ...string) (found []*Resource) {
	for _, s := range t.Stacks {
		for _, r := range s.Resources {
			if r.ID != "" && slices.Contains(types, r.Type) {
				found = append(found, r)
			}
		}
	}
	return found
}

func (t *Tree) target(id string) *target {
	return &target{Place: t.Place, id: id, aws: t.AWS, accounts: t.Accounts}
}

// parts lists what one check must read: the tree's own resources, and any resources outside the tree
// for which it declares something.
func (t *Tree) parts(c *Check) []*part {
	var own, outside []*part
	for _, r := range t.resources(c.Types...) {
		p := &part{check: c, resource: r, target: t.target(r.ID)}
		if r.prepare(); c.declared != nil {
			p.sources = []source{{Resource: r, declared: c.declared}}
		}
		p.secretName, own = r.noEchoName, append(own, p)
	}
	for _, s := range c.siblings {
		for _, r := range t.resources(s.Type) {
			for _, name := range s.targets(r).Items() {
				id, known := name.Text()
				from, location := source{r, s.declared, !known}, t.locationOf(id)
				if location.Account != t.Account { // such as a central topic, which the audit does not follow
					continue
				}
				if (location != t.Where || !addSource(own, from, name)) && known && r.exists() {
					p := &part{
						check: c, resource: r, target: t.target(id), sources: []source{from},
						outside: true, onlyMissing: !s.replacesAll, secretName: name.HasSecret(),
					}
					p.target.Where, p.target.aws.Region, outside = location, location.Region, append(outside, p)
				}
			}
		}
	}
	return append(slices.DeleteFunc(own, func(p *part) bool { return !p.resource.exists() }), outside...)
}

// addSource adds a sibling to each part whose target it may name, and reports whether there is any.
func addSource(parts []*part, from source, name property.Value) (found bool) {
	for _, p := range parts {
		key := p.check.key(p.target.id)
		mayBe := func(id string) bool { return name.Present().Lower().Matches(property.Text(id).Lower()) }
		if name.Present().Respell(p.check.key).Is(key) || from.uncertain && (mayBe(p.target.id) || mayBe(key)) {
			p.sources, found = append(p.sources, from), true
		}
	}
	return found
}

// locationOf returns the account and Region in an ARN. If the id has none, it returns p's own.
func (p Place) locationOf(id string) observed.Where {
	parsed, _ := arn.Parse(id)
	return observed.Where{Account: cmp.Or(parsed.AccountID, p.Account), Region: cmp.Or(parsed.Region, p.Region)}
}

// declared gives all that the tree declares for a part, allowing for what CloudFormation has reported.
func (p *part) declared() (items []item, displaced []item) {
	items, displaced = p.declaredBy(func(r *Resource) *Resource { return r })
	if slices.ContainsFunc(p.sources, func(s source) bool { return s.Row != nil && s.Row.Drifted() }) {
		reported, _ := p.declaredBy((*Resource).reported)
		items = mergeReported(items, reported)
	}
	return items, displaced
}

// declaredBy also returns the defaults that do not apply, since something is declared in their place.
func (p *part) declaredBy(view func(*Resource) *Resource) (items, displaced []item) {
	for _, s := range p.sources {
		if r := view(s.Resource); r != nil {
			for _, i := range s.declared(p.target, r) {
				if s.uncertain {
					i.value = i.value.Optional()
				}
				items = append(items, i)
			}
		}
	}
	if p.check.defaults == nil {
		return items, nil
	}
	own := items
	for _, d := range p.check.defaults(p.target) {
		inList := func(i item) bool { return i.path == d.path }
		d.isDefault, d.tolerated = true, d.tolerated || slices.ContainsFunc(own, inList)
		switch {
		case slices.ContainsFunc(own, func(i item) bool { return inList(i) && !i.value.IsOptional() }):
			displaced = append(displaced, d)
		case d.tolerated:
			d.value = d.value.Optional()
			fallthrough
		case !p.outside:
			items = append(items, d)
		}
	}
	return items, displaced
}
