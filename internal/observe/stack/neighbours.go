package stack

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/live"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Neighbours finds the NoEcho values that leave their stacks, as exports or on another stack's resources. The stack
// that receives such a value cannot tell that it is secret. Each account and Region is surveyed once, on demand.
type Neighbours struct {
	setRegions func() []string

	mu      sync.Mutex
	surveys map[observed.Where]*survey
}

// NewNeighbours prepares the surveys of one audit. setRegions returns the Regions in which any known set has instances,
// and may block until the sets are described.
func NewNeighbours(setRegions func() []string) *Neighbours {
	return &Neighbours{setRegions: setRegions, surveys: map[observed.Where]*survey{}}
}

type survey struct {
	done  chan struct{}
	found spread
}

// spread is where the NoEcho values of one account and Region have gone.
type spread struct {
	exports []string // by name
	given   []string // as live.SecretsInOtherStacks lists them
	unknown bool     // some stack that may pass on a value could not be read
}

func (n *Neighbours) survey(ctx context.Context, cfg aws.Config, at observed.Where) spread {
	n.mu.Lock()
	s, begun := n.surveys[at]
	if !begun {
		s = &survey{done: make(chan struct{})}
		n.surveys[at] = s
	}
	n.mu.Unlock()
	if !begun {
		cfg.Region = at.Region
		s.found = findSpread(ctx, cloudformation.NewFromConfig(cfg))
		close(s.done)
	}
	<-s.done
	return s.found
}

// importsNoEcho reports whether an export that the stack imports may hold a NoEcho value.
func (r *Reader) importsNoEcho(ctx context.Context, export string) bool {
	return r.Neighbours.survey(ctx, r.cfg, r.Where).exported(export)
}

// exported reports whether an export may hold a NoEcho value. An empty name stands for any export.
func (s spread) exported(name string) bool {
	return s.unknown || slices.Contains(s.exports, name) || name == "" && len(s.exports) > 0
}

// secretsGiven lists the NoEcho values that the account's stacks put on the resources of others. If global is true,
// the resource has no Region, so a stack in any Region can reach it.
func (r *Reader) secretsGiven(ctx context.Context, global bool) (given []string, known bool) {
	regions := []string{r.Region}
	if global {
		regions = append(regions, r.Neighbours.setRegions()...)
	}
	known = true
	for _, region := range regions {
		s := r.Neighbours.survey(ctx, r.cfg, observed.Where{Account: r.Account, Region: region})
		given, known = append(given, s.given...), known && !s.unknown
	}
	return given, known
}

// findSpread reads the templates of the stacks that have a NoEcho parameter, and of those under the same roots.
// If any of them exports a NoEcho value, it reads all the others too, since they may import it.
func findSpread(ctx context.Context, client *cloudformation.Client) spread {
	stacks, err := describeAll(ctx, client)
	if err != nil {
		return spread{unknown: !awserr.Failure(err).RegionDisabled()}
	}
	var holders []string
	for _, s := range stacks {
		if slices.ContainsFunc(s.Parameters, isMasked) {
			holders = append(holders, rootOf(s))
		}
	}
	holdsNone := func(s types.Stack) bool { return !slices.Contains(holders, rootOf(s)) }
	found := spread{}.through(ctx, client, slices.DeleteFunc(slices.Clone(stacks), holdsNone))
	if len(found.exports) > 0 && !found.unknown {
		found = spread{exports: found.exports}.through(ctx, client, stacks)
	}
	return found
}

func rootOf(s types.Stack) string {
	if root := aws.ToString(s.RootId); root != "" {
		return root
	}
	return aws.ToString(s.StackId)
}

// through traces NoEcho values through some stacks, given the exports that are already known to hold one.
func (s spread) through(ctx context.Context, client *cloudformation.Client, stacks []types.Stack) (found spread) {
	var all []*neighbour
	for _, described := range stacks {
		if described.StackStatus == types.StackStatusReviewInProgress {
			continue // it has no template yet
		}
		out, err := client.GetTemplate(ctx,
			&cloudformation.GetTemplateInput{StackName: described.StackId, TemplateStage: types.TemplateStageProcessed})
		if err != nil {
			return spread{unknown: true}
		}
		t, err := parsed.Parse(aws.ToString(out.TemplateBody))
		if err != nil {
			return spread{unknown: true}
		}
		n := &neighbour{Stack: described, template: t}
		n.noEcho = t.NoEcho(func(name string) bool { return n.receives(name, all) }, s.exported)
		all = append(all, n)
	}
	for _, n := range all {
		found.given = append(found.given, live.SecretsInOtherStacks(n.template, n.noEcho)...)
		for _, o := range n.Outputs {
			if o.ExportName != nil && n.noEcho.Output(aws.ToString(o.OutputKey)) {
				found.exports = append(found.exports, *o.ExportName)
			}
		}
	}
	return found
}

type neighbour struct {
	types.Stack
	template *template.Template
	noEcho   *template.NoEcho
}

// receives reports whether a parameter, or a nested stack's output, brings the stack a NoEcho value. A listing does not
// give nested stacks' logical ids, so this goes by the name of the parameter or the output alone.
func (n *neighbour) receives(name string, all []*neighbour) bool {
	_, output, isOutput := strings.Cut(name, ".Outputs.")
	return slices.ContainsFunc(all, func(other *neighbour) bool {
		if isOutput {
			return aws.ToString(other.ParentId) == aws.ToString(n.StackId) && other.noEcho.Output(output)
		}
		passes := func(r template.Resource) bool {
			return r.Type == observed.NestedStackType && other.noEcho.Parameter(r.LogicalID, name)
		}
		isParent := aws.ToString(other.StackId) == aws.ToString(n.ParentId)
		return isParent && slices.ContainsFunc(other.template.Resources(), passes)
	})
}
