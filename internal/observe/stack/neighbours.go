package stack

import (
	"cmp"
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
	"github.com/driftaudit/driftaudit/internal/property"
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
	given   []live.Secrets
	failure *observed.Failure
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
func (r *Reader) importsNoEcho(ctx context.Context, export property.Value) bool {
	s := r.Neighbours.survey(ctx, r.cfg, r.Where)
	if s.failure != nil {
		r.failures = append(r.failures, s.failure)
	}
	return s.failure != nil || s.exported(export)
}

func (s spread) exported(export property.Value) bool {
	return slices.ContainsFunc(s.exports, func(name string) bool { return export.Matches(property.Text(name)) })
}

// secretsGiven implements live.Tree.SecretsGiven. It passes over any other Region that is closed to the account.
func (r *Reader) secretsGiven(ctx context.Context, global bool) (given []live.Secrets, failure *observed.Failure) {
	regions := []string{r.Region}
	if global {
		regions = append(regions, r.Neighbours.setRegions()...)
	}
	for _, region := range regions {
		s := r.Neighbours.survey(ctx, r.cfg, observed.Where{Account: r.Account, Region: region})
		if closed := s.failure.RegionDisabled() || s.failure.DeniedBySCP(); !closed || region == r.Region {
			given, failure = append(given, s.given...), cmp.Or(failure, s.failure)
		}
	}
	return given, failure
}

// findSpread reads the templates of each root stack, and its nested stacks, if any of them has a NoEcho parameter.
// If one of those exports a NoEcho value, it reads every other stack too, since any may import it.
func findSpread(ctx context.Context, client *cloudformation.Client) spread {
	unread, err := describeAll(ctx, client)
	if err != nil {
		return spread{failure: awserr.Failure(err)}
	}
	var holders []string
	for _, s := range unread {
		if slices.ContainsFunc(s.Parameters, isMasked) {
			holders = append(holders, rootOf(s))
		}
	}
	var found spread
	var read []*neighbour
	for {
		var left []types.Stack
		for _, s := range unread {
			if len(found.exports) == 0 && !slices.Contains(holders, rootOf(s)) {
				left = append(left, s)
			} else if read, err = appendNeighbour(ctx, client, read, s); err != nil {
				return spread{failure: awserr.Failure(err)}
			}
		}
		before := len(found.exports)
		if found, unread = found.through(read), left; len(found.exports) == before {
			return found
		}
	}
}

// appendNeighbour reads a stack's template. It adds nothing for a stack that has none yet, or was just deleted.
func appendNeighbour(
	ctx context.Context, client *cloudformation.Client, to []*neighbour, s types.Stack,
) ([]*neighbour, error) {
	if s.StackStatus == types.StackStatusReviewInProgress {
		return to, nil
	}
	out, err := client.GetTemplate(ctx,
		&cloudformation.GetTemplateInput{StackName: s.StackId, TemplateStage: types.TemplateStageProcessed})
	if noSuchStack(err) {
		return to, nil
	} else if err != nil {
		return to, err
	}
	t, err := parsed.Parse(aws.ToString(out.TemplateBody))
	if err != nil {
		message := "the template of " + aws.ToString(s.StackName) + ", which may pass on a NoEcho value, cannot be parsed"
		return to, &observed.Failure{Action: "cloudformation:GetTemplate", Message: message}
	}
	return append(to, &neighbour{Stack: s, template: t}), nil
}

func rootOf(s types.Stack) string { return cmp.Or(aws.ToString(s.RootId), aws.ToString(s.StackId)) }

// through traces NoEcho values through some stacks, given the exports that are already known to hold one.
func (s spread) through(all []*neighbour) (found spread) {
	for _, n := range all {
		n.noEcho = n.template.NoEcho(func(name string) bool { return n.receives(name, all) }, s.exported)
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
