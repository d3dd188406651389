// Package stack reads a stack in its own account, where it has its own quota
// and where more can be seen than from a StackSet's admin account: every
// resource, nested stacks, the template and parameters in force, what the services
// show of its resources, and who made a change.
package stack

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observe/trail"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

// maxDepth only guards against a stack that AWS lists as its own descendant.
const maxDepth = 100

// transientReason matches the reasons for a failed check that are worth a second try.
var transientReason = regexp.MustCompile(`(?i)rate exceeded|throttl|too ?many ?requests|` +
	`internal ?(failure|error|server|service)|service ?unavailable`)

// Request is one root stack to read.
type Request struct {
	observed.Where
	Partition, StackID string
	// Checked is when something else checked the stack, such as its set's
	// detection. FailureReason is why that check failed, if it did.
	Checked       observed.Window
	FailureReason string
	// Pace is shared by stacks that are alike, and may be nil.
	Pace *Pace
	// Definition is what the stack's template and parameters are compared with, or nil.
	// Overrides fetches the instance's parameter overrides. It is slow, and is used only if Definition is set.
	Definition *Definition
	Overrides  func(context.Context) (map[string]string, error)
	// Outdated is true if the instance missed a deployment. HadOverrides is true if an earlier audit
	// saw parameter overrides on it.
	Outdated, HadOverrides bool
	// Digest asks for the digest of the stack's template.
	Digest     bool
	CloudTrail bool
	// Plan names the live checks to make. The three fields after it are passed on to live.Tree.
	Plan     *observed.Plan
	Held     observed.References
	Accounts *live.Accounts
	Redactor redact.Redactor

	Neighbours *Neighbours
}

// Reader reads one root stack, once.
type Reader struct {
	Request
	cfg    aws.Config
	client *cloudformation.Client
	clock  *replyClock

	mu   sync.Mutex
	tree []*node // the root, and then the stacks nested in it

	failures []*observed.Failure // of the calls that template, describe and exports made
	exported fetched[map[string]string]
	searches map[trail.Resource]*trail.History
}

// node is a stack, with what was fetched for it and is not recorded.
type node struct {
	observed.Stack
	window    observed.Window   // only rows from this window count as results
	resources []resource        // as listed
	expected  map[string]string // the ExpectedProperties of those that a live check may need

	original, processed fetched[string]
	description         fetched[*types.Stack]
	parsed              fetched[*template.Template]
	noEcho              *template.NoEcho
	resolvingPath       bool
}

// NewReader prepares to read a stack with cfg, which is for its account and Region.
func NewReader(cfg aws.Config, request Request) *Reader {
	root := &node{Stack: observed.Stack{ID: request.StackID}, window: request.Checked}
	clock := &replyClock{next: cfg.HTTPClient}
	cfg.HTTPClient = clock
	return &Reader{
		Request: request, cfg: cfg, client: cloudformation.NewFromConfig(cfg), clock: clock,
		tree: []*node{root}, searches: map[trail.Resource]*trail.History{},
	}
}

// Read reads the stack. What it returns is not yet redacted. If it has to check the stack itself and cannot,
// it makes no other call, and the check's failure is the read's too.
//
// Thousands of goroutines wait for a check inside Read. Neither it nor its callers should have a large
// value, such as an aws.Config or a Request, in their stack frames: that quadruples each goroutine's stack.
func (r *Reader) Read(ctx context.Context) *observed.Read {
	r.read(ctx, r.tree[0])
	return r.readDetails(ctx, r.tree[0])
}

// readDetails makes the calls that come after the checks, and puts the result together.
func (r *Reader) readDetails(ctx context.Context, root *node) *observed.Read {
	slices.SortFunc(r.tree, func(a, b *node) int { return strings.Compare(a.Path, b.Path) })

	read := &observed.Read{Where: r.Where, Member: true, Outdated: r.Outdated}
	if root.Failure == nil {
		r.readDefinition(ctx, root, read)
	}
	if r.Plan != nil && len(r.Plan.Live) > 0 {
		r.readLive(ctx)
	}
	read.ReadFrom, read.ReadBy = r.clock.span()
	if r.CloudTrail {
		r.addTrails(ctx)
	}
	r.addOrigins(ctx)
	read.LookupFailure = r.unrecordedFailure(read)
	read.Stack = root.Stack
	read.ID = "" // the listing has the id
	for _, n := range r.tree[1:] {
		read.Nested = append(read.Nested, n.Stack)
	}
	return read
}

// unrecordedFailure returns the first failed lookup that is not already recorded in read.Template or read.Parameters.
func (r *Reader) unrecordedFailure(read *observed.Read) *observed.Failure {
	recorded := func(f *observed.Failure) bool {
		sameCall := func(other *observed.Failure) bool { return other != nil && other.Action == f.Action }
		return read.Template != nil && (sameCall(read.Template.Failure) || sameCall(read.Parameters.Failure))
	}
	return cmp.Or(slices.DeleteFunc(r.failures, recorded)...)
}

// read reads one stack, and those nested in it.
func (r *Reader) read(ctx context.Context, n *node) {
	var err error
	switch {
	case n.ID == "":
		err = errors.New("the nested stack was never created")
	case strings.Count(n.Path, "/") >= maxDepth:
		err = errors.New("stacks are nested more than 100 deep")
	case n.window == observed.Window{}:
		err = r.checkAndRead(ctx, n)
	default:
		err = r.readChecked(ctx, n)
	}
	if n.Failure = awserr.Failure(err); err == nil {
		r.readResourcesAndNested(ctx, n)
	}
}

// checkAndRead runs a check and then reads the rows. It is used for a stack that no detection has covered.
func (r *Reader) checkAndRead(ctx context.Context, n *node) error {
	n.Check = r.check(ctx, n)
	endedIncomplete := n.Check.Failure == nil && !n.Check.Complete()
	if endedIncomplete && transientReason.MatchString(n.Check.Reason) {
		n.Check = r.check(ctx, n)
	}
	switch {
	case n.Check.Failure == nil:
		n.window.Start = n.Check.StartedAt
		return r.readRows(ctx, n)
	case n.Path == "":
		return n.Check.Failure
	}
	return nil // go on, because the list of resources still shows its nested stacks and policies
}

// Unreadable returns the logical ids of the resources that the audit's own check of a root stack could
// not read, unless the cause is known to be transient. Services phrase a refusal in many ways, so every
// other cause is treated as lasting.
func Unreadable(read *observed.Read) (ids []string) {
	if !read.Answered() {
		return nil
	}
	failures := observed.ResourceFailures(read.Check.Reason)
	for row := range read.Stacks(observed.Window{})[0].Fresh() {
		if row.Unknown() {
			failures = append(failures, observed.ResourceFailure{Resource: row.LogicalID, FailureReason: row.Reason})
		}
	}
	if failures == nil && !read.Check.Complete() {
		failures = []observed.ResourceFailure{{Resource: "the stack", FailureReason: read.Check.Reason}}
	}
	for _, f := range failures {
		if !transientReason.MatchString(f.FailureReason) {
			ids = append(ids, f.Resource)
		}
	}
	return ids
}

// readChecked reads the rows of a stack that was already checked, and checks it again if that may help. It reads
// the rows first, because the audit role may have fewer rights than the first check had, and a second check could
// then replace them with worse ones.
func (r *Reader) readChecked(ctx context.Context, n *node) error {
	if err := r.readRows(ctx, n); err != nil || !r.worthSecondTry(observed.Results{Stack: &n.Stack, Window: n.window}) {
		return err
	}
	if n.Check = r.check(ctx, n); !n.Check.Complete() {
		return nil
	}
	n.window = observed.Window{Start: n.Check.StartedAt}
	return r.readRows(ctx, n)
}

// worthSecondTry reports whether the first check failed for a transient reason, or a later check has replaced its rows.
func (r *Reader) worthSecondTry(results observed.Results) bool {
	transient := func(row observed.Row) bool { return row.Unknown() && transientReason.MatchString(row.Reason) }
	return observed.HasRow(results.Fresh(), transient) || results.Superseded() ||
		transientReason.MatchString(r.FailureReason)
}

// readResourcesAndNested lists a stack's resources, and then reads the stacks nested in it.
func (r *Reader) readResourcesAndNested(ctx context.Context, n *node) {
	var err error
	n.resources, err = r.resources(ctx, n.ID)
	if n.InventoryFailure = awserr.Failure(err); err == nil {
		takeInventory(&n.Stack, n.resources)
	}
	var children sync.WaitGroup
	for _, res := range n.resources {
		if res.Type == observed.NestedStackType {
			child := &node{Stack: observed.Stack{Path: n.pathOf(res.LogicalID), ID: res.PhysicalID}}
			r.mu.Lock()
			r.tree = append(r.tree, child)
			r.mu.Unlock()
			children.Go(func() { r.read(ctx, child) })
		}
	}
	children.Wait()
}

func (n *node) pathOf(child string) string { return strings.TrimPrefix(n.Path+"/"+child, "/") }

// nodeAt returns the stack at a path, or nil if none was created there.
func (r *Reader) nodeAt(path string) *node {
	if i := slices.IndexFunc(r.tree, func(n *node) bool { return n.Path == path && n.ID != "" }); i >= 0 {
		return r.tree[i]
	}
	return nil
}

// addTrails looks up each drifted resource in CloudTrail. If a live check has already searched for the
// resource, it reuses that result.
func (r *Reader) addTrails(ctx context.Context) {
	for _, n := range r.tree {
		for i, row := range n.Rows {
			switch res := r.trailResource(row.Type, row.PhysicalID); {
			case !row.Drifted() || !n.window.Fresh(row.CheckedAt):
			case r.searches[res] != nil:
				n.Rows[i].Trail = new(r.searches[res].Writes())
			default:
				n.Rows[i].Trail = new(trail.Lookup(ctx, r.cfg, res))
			}
		}
	}
}

func (r *Reader) trailResource(resourceType, id string) trail.Resource {
	return trail.Resource{Partition: r.Partition, Account: r.Account, Region: r.Region, Type: resourceType, PhysicalID: id}
}

// takeInventory compares a stack's list of resources with its rows. If the list shows a drifted or unreadable
// resource that has no row, it adds one. Otherwise the resource would be mistaken for a type that
// CloudFormation does not compare.
func takeInventory(stack *observed.Stack, resources []resource) {
	unmatched := make(map[string]bool, len(stack.Rows))
	for _, row := range stack.Rows {
		unmatched[row.LogicalID] = true
	}
	inv := &observed.Inventory{}
	for _, res := range resources {
		switch {
		case unmatched[res.LogicalID]:
			delete(unmatched, res.LogicalID)
		case res.Drifted() || res.Unknown():
			stack.Rows = append(stack.Rows, res.Row)
		default:
			inv.WithoutRow = append(inv.WithoutRow, observed.Resource{LogicalID: res.LogicalID, Type: res.Type})
		}
	}
	for _, row := range stack.Rows {
		if unmatched[row.LogicalID] {
			inv.Gone = append(inv.Gone, row.LogicalID)
		}
	}
	stack.Inventory = inv
}
