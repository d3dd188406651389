package observe

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
)

// UnreadableType is a resource type that CloudFormation cannot read with the audit role's rights.
type UnreadableType struct {
	Name string
	// Missing are the actions that the role lacks.
	Missing []string
	// Sets are the StackSets whose own templates use the type. Their detections can read it, because they run with another
	// role. Stacks are the nested and plain stacks that use it, which only the audit role can check.
	Sets, Stacks []string
}

// typesInScope collects the resource types in one stack of each set, and in one plain stack of each name.
type typesInScope struct {
	mu     sync.Mutex
	byName map[string]*UnreadableType
	// testIn is where the rights are tested: in a member account, if one has a stack.
	testIn observed.Where
	// incomplete is true if the resources of a stack could not be listed.
	incomplete bool
}

func (p *previewer) noteTypes(ctx context.Context, at observed.Where, stackID, name string, isSet bool) {
	cfg, err := p.config(ctx, at.Account, at.Region)
	if err != nil {
		return // probeMember reports it
	}
	byPath, err := stack.Types(ctx, cfg, stackID)
	p.addProblem(at.Account, awserr.Failure(err))
	t := &p.types
	t.mu.Lock()
	defer t.mu.Unlock()
	t.incomplete = t.incomplete || err != nil
	if t.testIn.Account == "" || t.testIn.Account == p.identity.Account {
		t.testIn = at
	}
	for path, names := range byPath {
		for _, typeName := range names {
			if t.byName[typeName] == nil {
				t.byName[typeName] = &UnreadableType{Name: typeName}
			}
			if found := t.byName[typeName]; isSet && path == "" {
				found.Sets = append(found.Sets, name)
			} else {
				found.Stacks = append(found.Stacks, strings.TrimSuffix(name+"/"+path, "/"))
			}
		}
	}
}

// unreadableTypes asks CloudFormation what it needs to read each type, and IAM whether the audit may do that.
func (p *previewer) unreadableTypes(ctx context.Context, at observed.Where) (unreadable []UnreadableType, err error) {
	cfg, err := p.config(ctx, at.Account, at.Region)
	principal := p.identity.RoleARN(at.Account, p.settings.RoleName)
	if at.Account == p.identity.Account {
		principal, err = principalOf(ctx, cfg, p.identity.ARN)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.types.byName)) {
		t := *p.types.byName[name]
		needed, err := readActions(ctx, cfg, name)
		if len(needed) > 0 {
			t.Missing, err = deniedActions(ctx, cfg, principal, needed)
		}
		if err != nil {
			return nil, err
		}
		if len(t.Missing) > 0 {
			t.Sets, t.Stacks = order.Distinct(t.Sets), order.Distinct(t.Stacks)
			unreadable = append(unreadable, t)
		}
	}
	return unreadable, nil
}

// readVerb matches the actions that only read. Some schemas also list actions such as iam:PassRole and
// kms:PutKeyPolicy, which nobody should grant to an audit role.
var readVerb = regexp.MustCompile(`(?i)^[\w-]+:(Batch)?(Get|List|Describe|Search|View)`)

// readActions gives the actions in the read handler of a type's schema. A custom resource has none.
func readActions(ctx context.Context, cfg aws.Config, typeName string) ([]string, error) {
	if strings.HasPrefix(typeName, "Custom::") {
		return nil, nil
	}
	in := &cloudformation.DescribeTypeInput{Type: "RESOURCE", TypeName: &typeName}
	out, err := cloudformation.NewFromConfig(cfg).DescribeType(ctx, in)
	if awserr.Code(err) == "TypeNotFoundException" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var schema struct {
		Handlers map[string]struct{ Permissions []string }
	}
	err = json.Unmarshal([]byte(aws.ToString(out.Schema)), &schema)
	isNoRead := func(action string) bool { return !readVerb.MatchString(action) }
	return order.Distinct(slices.DeleteFunc(schema.Handlers["read"].Permissions, isNoRead)), err
}

// deniedActions returns the actions that IAM's policy simulator denies to a principal when
// CloudFormation calls them on its behalf.
func deniedActions(ctx context.Context, cfg aws.Config, principal string, actions []string) ([]string, error) {
	// The simulator does not accept wildcards, so * is replaced with a made-up word. Only a policy that has the wildcard
	// too will allow the made-up action.
	testName := strings.NewReplacer("*", "Anything").Replace
	in := &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: &principal, ActionNames: paging.Convert(actions, testName),
		ContextEntries: []types.ContextEntry{
			{
				ContextKeyName: aws.String("aws:CalledVia"), ContextKeyType: types.ContextKeyTypeEnumStringList,
				ContextKeyValues: []string{"cloudformation.amazonaws.com"},
			},
			{
				ContextKeyName: aws.String("aws:RequestedRegion"), ContextKeyType: types.ContextKeyTypeEnumString,
				ContextKeyValues: []string{cfg.Region},
			},
		},
	}
	results, err := paging.All(func(marker *string) ([]types.EvaluationResult, *string, error) {
		in.Marker = marker
		out, err := iam.NewFromConfig(cfg).SimulatePrincipalPolicy(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		return out.EvaluationResults, out.Marker, nil
	})
	return slices.DeleteFunc(actions, func(action string) bool {
		return slices.ContainsFunc(results, func(r types.EvaluationResult) bool {
			isAllowed := r.EvalDecision == types.PolicyEvaluationDecisionTypeAllowed
			return isAllowed && strings.EqualFold(aws.ToString(r.EvalActionName), testName(action))
		})
	}), err
}
