package stack

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observe/grants"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// Probe makes each reading call once on a stack, and returns those that fail.
// With withGrants, that takes in IAM's, on one of its roles if it has any. It starts nothing.
func Probe(ctx context.Context, cfg aws.Config, stackID string, withGrants bool) []*observed.Failure {
	r, n := &reader{client: cloudformation.NewFromConfig(cfg)}, &node{Stack: observed.Stack{ID: stackID}}
	rowsErr := r.readRows(ctx, n)
	resources, resourcesErr := r.resources(ctx, stackID)
	_, templateErr := r.template(ctx, n, types.TemplateStageOriginal)
	_, describeErr := r.describe(ctx, n)
	var failures []*observed.Failure
	for _, err := range []error{rowsErr, resourcesErr, templateErr, describeErr} {
		if err != nil {
			failures = append(failures, awserr.Failure(err))
		}
	}
	for _, res := range resources {
		if withGrants && res.Type == observed.RoleType && res.PhysicalID != "" {
			return append(failures, grants.NewIAM(cfg).Probe(ctx, res.PhysicalID)...)
		}
	}
	return failures
}
