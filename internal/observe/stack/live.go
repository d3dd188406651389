package stack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observe/trail"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
)

// readLive makes the live checks on each stack whose resources are known.
func (r *Reader) readLive(ctx context.Context) {
	tree := &live.Tree{
		Place: r.place(), AWS: r.cfg, Held: r.Held, Accounts: r.Accounts, Redactor: r.Redactor,
		SecretsGiven:  func(global bool) ([]live.Secrets, *observed.Failure) { return r.secretsGiven(ctx, global) },
		LookupFailure: func() *observed.Failure { return cmp.Or(r.failures...) },
	}
	if r.CloudTrail {
		tree.Search = func(resourceType, id string) *trail.History { return r.search(ctx, resourceType, id) }
	}
	var listed []*node
	for _, n := range r.tree {
		if n.Inventory == nil {
			tree.Partial = tree.Partial || n.ID != ""
			continue
		}
		stack := &live.Stack{Path: n.Path, ID: n.ID}
		for _, res := range n.resources {
			if live.Applies(res.Type) {
				stack.Resources = append(stack.Resources, r.liveResource(ctx, n, res))
			}
		}
		listed, tree.Stacks = append(listed, n), append(tree.Stacks, stack)
	}
	tree.Examine(ctx, r.Plan)
	superseded := slices.ContainsFunc(tree.Stacks, dependsOnTemplate) && r.deployedSinceCheck(ctx)
	for i, n := range listed {
		n.Live = tree.Stacks[i].Live
		n.Live.Superseded = superseded && dependsOnTemplate(tree.Stacks[i])
	}
}

func (r *Reader) place() live.Place { return live.Place{Partition: r.Partition, Where: r.Where} }

func (r *Reader) liveResource(ctx context.Context, n *node, listed resource) *live.Resource {
	res := &live.Resource{
		LogicalID: listed.LogicalID, Type: listed.Type, ID: listed.PhysicalID, DeployedAt: listed.deployedAt,
		Template: func(name string) (property.Value, bool) { return r.property(ctx, n, listed.LogicalID, name) },
		NoEcho: func() (paths []string, named bool) {
			if noEcho := r.noEcho(ctx, n); noEcho != nil {
				return noEcho.Properties(listed.LogicalID), noEcho.Named(listed.LogicalID)
			}
			if r.mayHaveNoEcho(ctx, n) {
				return []string{""}, true
			}
			return nil, false
		},
	}
	for i, row := range n.Rows {
		// A row of an earlier check, or of a resource that has been replaced since, may be from another template.
		sameResource := row.PhysicalID == listed.PhysicalID || row.PhysicalID == ""
		if row.LogicalID == listed.LogicalID && row.Compared() && n.window.Fresh(row.CheckedAt) && sameResource {
			res.Row, res.Expected = &n.Rows[i], n.expected[row.LogicalID]
		}
	}
	return res
}

// dependsOnTemplate reports whether the stack's live results include something that a deployment
// during the read could have caused.
func dependsOnTemplate(stack *live.Stack) bool {
	return slices.ContainsFunc(stack.Live.Parts, func(p observed.LivePart) bool {
		return slices.ContainsFunc(p.Changes, func(c observed.Change) bool { return !c.Reported }) ||
			slices.ContainsFunc(p.Held, func(h observed.TrackedValue) bool { return h.Source != "" || !h.Usual })
	})
}

// deployedSinceCheck reports whether the root stack has been deployed since its check. It bypasses the cached
// description, because the services were read after the template, and a deployment may have come in between. If
// the call fails, it returns false.
func (r *Reader) deployedSinceCheck(ctx context.Context) bool {
	root := r.tree[0]
	now, err := r.describe(ctx, &node{Stack: observed.Stack{ID: root.ID}})
	if err != nil {
		return false
	}
	deploying := strings.HasSuffix(string(now.StackStatus), "_IN_PROGRESS")
	return deploying || aws.ToTime(now.LastUpdatedTime).After(root.window.Start)
}

// search asks CloudTrail about a resource once.
func (r *Reader) search(ctx context.Context, resourceType, id string) *trail.History {
	res := r.trailResource(resourceType, id)
	if r.searches[res] == nil {
		r.searches[res] = trail.Search(ctx, r.cfg, res)
	}
	return r.searches[res]
}
