// Package stack reads a stack in its own account, where it has its own quota
// and where more can be seen than from a StackSet's admin account: every
// resource, nested stacks, the template in force and who made a change.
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

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observe/trail"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// maxDepth only guards against a stack that AWS lists as its own descendant.
const maxDepth = 100

// transientReason matches the reasons for a failed check that are worth a second try.
var transientReason = regexp.MustCompile(`(?i)rate exceeded|throttl|too ?many ?requests|internal ?(failure|error|server|service)|service ?unavailable`)

// Request is one root stack to read.
type Request struct {
	observed.Where
	Partition, StackID string
	// Checked is when something else checked the stack, such as its set's
	// detection. FailureReason is why that check failed, if it did.
	Checked       observed.Window
	FailureReason string
	// Templates is nil if the stack's template is not to be compared.
	Templates  *Templates
	CloudTrail bool
}

type reader struct {
	Request
	cfg    aws.Config
	client *cloudformation.Client

	mu     sync.Mutex
	nested []observed.Stack
}

// Read reads the stack with cfg, which is for its account and Region. What it
// returns is not yet redacted.
func Read(ctx context.Context, cfg aws.Config, request Request) *observed.Read {
	r := &reader{Request: request, cfg: cfg, client: cloudformation.NewFromConfig(cfg)}
	read := &observed.Read{Where: r.Where, Member: true, Stack: r.read(ctx, observed.Stack{ID: r.StackID}, r.Checked)}
	read.ID, read.Nested = "", r.nested // the listing has the id
	slices.SortFunc(read.Nested, func(a, b observed.Stack) int { return strings.Compare(a.Path, b.Path) })
	if read.Failure == nil && r.Templates != nil {
		read.Template = r.compareTemplate(ctx)
	}
	return read
}

// read reads one stack, and those nested in it. A stack that nothing has checked is checked first.
func (r *reader) read(ctx context.Context, stack observed.Stack, checked observed.Window) observed.Stack {
	var err error
	switch {
	case stack.ID == "":
		err = errors.New("the nested stack was never created")
	case strings.Count(stack.Path, "/") >= maxDepth:
		err = errors.New("stacks are nested more than 100 deep")
	case checked == observed.Window{}:
		if stack.Check = r.check(ctx, stack.ID); stack.Check.Failure == nil && !stack.Check.Complete() && transientReason.MatchString(stack.Check.Reason) {
			stack.Check = r.check(ctx, stack.ID)
		}
		if stack.Check.Failure == nil {
			stack.Rows, err = r.rows(ctx, stack.ID)
		}
	default:
		// The rows come first: a second try with too few rights of its own would replace them with worse ones.
		if stack.Rows, err = r.rows(ctx, stack.ID); err == nil && r.worthSecondTry(observed.Results{Stack: &stack, Window: checked}) {
			if stack.Check = r.check(ctx, stack.ID); stack.Check.Complete() {
				stack.Rows, err = r.rows(ctx, stack.ID)
			}
		}
	}
	if stack.Failure = awserr.Failure(err); err == nil {
		r.descend(ctx, &stack, checked)
	}
	return stack
}

// worthSecondTry also holds where another check of the stack has replaced the rows.
func (r *reader) worthSecondTry(results observed.Results) bool {
	_, transient := observed.FindRow(results.Fresh(), func(row observed.Row) bool { return row.Unknown() && transientReason.MatchString(row.Reason) })
	return transient || transientReason.MatchString(r.FailureReason) || results.Superseded()
}

// descend completes a stack whose rows were read, and reads the stacks nested in it.
func (r *reader) descend(ctx context.Context, stack *observed.Stack, checked observed.Window) {
	resources, err := r.resources(ctx, stack.ID)
	if stack.InventoryFailure = awserr.Failure(err); err == nil {
		takeInventory(stack, resources)
	}
	if stack.Check != nil {
		checked = cmp.Or(checked, observed.Window{Start: stack.Check.StartedAt})
	}
	r.findChanges(ctx, stack.Rows, checked)
	var children sync.WaitGroup
	for _, res := range resources {
		if res.Type == observed.NestedStackType {
			path := strings.TrimPrefix(stack.Path+"/"+res.LogicalID, "/")
			children.Go(func() {
				child := r.read(ctx, observed.Stack{Path: path, ID: res.PhysicalID}, observed.Window{})
				r.mu.Lock()
				defer r.mu.Unlock()
				r.nested = append(r.nested, child)
			})
		}
	}
	children.Wait()
}

func (r *reader) findChanges(ctx context.Context, rows []observed.Row, checked observed.Window) {
	for i, row := range rows {
		if r.CloudTrail && row.Drifted() && checked.Fresh(row.CheckedAt) {
			rows[i].Trail = new(trail.Lookup(ctx, r.cfg, trail.Resource{
				Partition: r.Partition, Account: r.Account, Region: r.Region, Type: row.Type, PhysicalID: row.PhysicalID,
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
