package stack

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// List returns the root stacks of cfg's account and Region, each once. Their tags are not yet redacted.
func List(ctx context.Context, cfg aws.Config) ([]observed.StackSummary, error) {
	stacks, err := describeAll(ctx, cloudformation.NewFromConfig(cfg))
	isNested := func(s types.Stack) bool { return aws.ToString(s.ParentId) != "" }
	return paging.Convert(slices.DeleteFunc(stacks, isNested), summary), err
}

// describeAll returns the stacks that exist in the client's account and Region, each once.
func describeAll(ctx context.Context, client *cloudformation.Client) ([]types.Stack, error) {
	var all []types.Stack
	seen := map[string]bool{} // a stack that is created between two pages shifts the rest
	for s, err := range paging.Rows(func(token *string) ([]types.Stack, *string, error) {
		out, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return out.Stacks, out.NextToken, nil
	}) {
		if err != nil {
			return nil, err
		}
		if id := aws.ToString(s.StackId); !seen[id] && s.StackStatus != types.StackStatusDeleteComplete {
			all, seen[id] = append(all, s), true
		}
	}
	return all, nil
}

func summary(s types.Stack) observed.StackSummary {
	root := observed.StackSummary{
		ID: aws.ToString(s.StackId), Name: aws.ToString(s.StackName), Status: string(s.StackStatus),
	}
	if s.DriftInformation != nil {
		root.DriftStatus = string(s.DriftInformation.StackDriftStatus)
	}
	if len(s.Tags) > 0 {
		root.Tags = make(map[string]string, len(s.Tags))
	}
	for _, tag := range s.Tags {
		root.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return root
}

// MayHaveNoEcho reports whether a stack has a masked parameter, or its parameters cannot be fetched.
func MayHaveNoEcho(ctx context.Context, cfg aws.Config, id string) bool {
	out, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &id})
	return err != nil || len(out.Stacks) != 1 || slices.ContainsFunc(out.Stacks[0].Parameters, isMasked)
}

// IsDeleted reports whether AWS confirms that no stack has this name. It is false after any other error,
// because the stack may still exist.
func IsDeleted(ctx context.Context, cfg aws.Config, name string) bool {
	_, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	return noSuchStack(err)
}

func noSuchStack(err error) bool {
	f := awserr.Failure(err)
	return f != nil && f.Code == "ValidationError" && strings.Contains(f.Message, "does not exist")
}
