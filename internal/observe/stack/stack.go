// Package stack reads a stack instance in its own account, where it has its
// own quota and where more can be seen than from the admin account: every
// resource, nested stacks, the template in force and who made a change.
package stack

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observe/trail"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// maxDepth only guards against a stack that AWS lists as its own descendant.
const maxDepth = 100

// transientReason matches the reasons for a failed check that are worth a second try.
var transientReason = regexp.MustCompile(`(?i)rate exceeded|throttl|too ?many ?requests|internal ?(failure|error|server|service)|service ?unavailable`)

// Task is one instance to read.
type Task struct {
	Partition string
	Instance  observed.Instance
	Detection *observed.Detection
	// Templates is nil if the stack's template is not to be compared.
	Templates  *Templates
	CloudTrail bool
}

type reader struct {
	Task
	cfg    aws.Config
	client *cloudformation.Client

	mu     sync.Mutex
	nested []observed.Stack
}

// Read looks at the instance with cfg, which is for its account and Region.
// What it returns is not yet redacted.
func Read(ctx context.Context, cfg aws.Config, task Task) *observed.Read {
	r := &reader{Task: task, cfg: cfg, client: cloudformation.NewFromConfig(cfg)}
	read := &observed.Read{Where: task.Instance.Where, Member: true, Stack: r.ownStack(ctx)}
	if read.Failure != nil {
		return read
	}
	r.descend(ctx, &read.Stack, 0)
	read.ID = "" // the listing has it
	read.Nested = r.nested
	slices.SortFunc(read.Nested, func(a, b observed.Stack) int { return strings.Compare(a.Path, b.Path) })
	if task.Templates != nil && task.Instance.Current() {
		read.Template = r.compareTemplate(ctx)
	}
	return read
}

// ownStack reads the rows first: a second try with too few rights of its own
// would replace them with worse ones.
func (r *reader) ownStack(ctx context.Context) observed.Stack {
	stack := observed.Stack{ID: r.Instance.StackID}
	var err error
	if stack.Rows, err = r.rows(ctx, stack.ID); err == nil && r.worthSecondTry(stack.Rows) {
		if stack.Check = r.check(ctx, stack.ID); stack.Check.Complete() {
			stack.Rows, err = r.rows(ctx, stack.ID)
		}
	}
	stack.Failure = awserr.Failure(err)
	return stack
}

// worthSecondTry also holds where another check of the stack has replaced the rows.
func (r *reader) worthSecondTry(rows []observed.Row) bool {
	d := r.Detection
	if !d.Succeeded(r.Instance) && transientReason.MatchString(d.Result(r.Instance.Where).Reason) {
		return true
	}
	return slices.ContainsFunc(rows, func(row observed.Row) bool {
		return d.Later(row.CheckedAt) || row.Unknown() && d.Fresh(row.CheckedAt) && transientReason.MatchString(row.Reason)
	})
}

// descend completes a stack whose rows were read, and reads the stacks nested in it.
func (r *reader) descend(ctx context.Context, stack *observed.Stack, depth int) {
	resources, err := r.resources(ctx, stack.ID)
	if stack.InventoryFailure = awserr.Failure(err); err == nil {
		takeInventory(stack, resources)
	}
	r.findChanges(ctx, stack.Rows)
	if err != nil {
		return
	}
	var children sync.WaitGroup
	for _, res := range resources {
		if res.Type == observed.NestedStackType {
			path := strings.TrimPrefix(stack.Path+"/"+res.LogicalID, "/")
			children.Go(func() {
				child := r.child(ctx, observed.Stack{Path: path, ID: res.PhysicalID}, depth+1)
				r.mu.Lock()
				defer r.mu.Unlock()
				r.nested = append(r.nested, child)
			})
		}
	}
	children.Wait()
}

func (r *reader) child(ctx context.Context, stack observed.Stack, depth int) observed.Stack {
	switch {
	case stack.ID == "":
		stack.Failure = &observed.Failure{Message: "the nested stack was never created"}
		return stack
	case depth > maxDepth:
		stack.Failure = &observed.Failure{Message: "stacks are nested more than 100 deep"}
		return stack
	}
	stack.Check = r.check(ctx, stack.ID)
	if c := stack.Check; c.Failure == nil && !c.Complete() && transientReason.MatchString(c.Reason) {
		stack.Check = r.check(ctx, stack.ID)
	}
	var err error
	if stack.Check.Failure == nil {
		stack.Rows, err = r.rows(ctx, stack.ID)
	}
	if stack.Failure = awserr.Failure(err); err == nil {
		r.descend(ctx, &stack, depth)
	}
	return stack
}

func (r *reader) findChanges(ctx context.Context, rows []observed.Row) {
	for i, row := range rows {
		if r.CloudTrail && row.Drifted() && r.Detection.Fresh(row.CheckedAt) {
			rows[i].Trail = new(trail.Lookup(ctx, r.cfg, trail.Resource{
				Partition: r.Partition, Account: r.Instance.Account, Region: r.Instance.Region, Type: row.Type, PhysicalID: row.PhysicalID,
			}))
		}
	}
}

// takeInventory holds a stack's resources against its rows. A fault that only
// the list of resources shows becomes a row, so that it cannot pass for a type
// that CloudFormation does not compare.
func takeInventory(stack *observed.Stack, resources []observed.Row) {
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
			stack.Rows = append(stack.Rows, res)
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
