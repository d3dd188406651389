package stack

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/awsclient/wait"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// checkTimeout bounds one stack's detection, and the wait for another's to end.
const checkTimeout = 30 * time.Minute

// rows returns the latest row for each resource, whichever detection it is from.
func (r *reader) rows(ctx context.Context, stackID string) ([]observed.Row, error) {
	return paging.All(func(token *string) ([]observed.Row, *string, error) {
		out, err := r.client.DescribeStackResourceDrifts(ctx, &cloudformation.DescribeStackResourceDriftsInput{
			StackName: &stackID, MaxResults: aws.Int32(100), NextToken: token,
		})
		if err != nil {
			return nil, nil, err
		}
		return paging.Convert(out.StackResourceDrifts, row), out.NextToken, nil
	})
}

func row(d types.StackResourceDrift) observed.Row {
	return observed.Row{
		LogicalID: aws.ToString(d.LogicalResourceId), PhysicalID: aws.ToString(d.PhysicalResourceId),
		Type: aws.ToString(d.ResourceType), Status: string(d.StackResourceDriftStatus),
		CheckedAt: aws.ToTime(d.Timestamp).UTC(), Reason: aws.ToString(d.DriftStatusReason),
		Differences: paging.Convert(d.PropertyDifferences, func(p types.PropertyDifference) observed.Difference {
			return observed.Difference{
				Path: aws.ToString(p.PropertyPath), Type: string(p.DifferenceType),
				Expected: aws.ToString(p.ExpectedValue), Actual: aws.ToString(p.ActualValue),
			}
		}),
	}
}

// resources lists all of a stack's resources, as rows without differences or reasons.
func (r *reader) resources(ctx context.Context, stackID string) ([]observed.Row, error) {
	return paging.All(func(token *string) ([]observed.Row, *string, error) {
		out, err := r.client.ListStackResources(ctx, &cloudformation.ListStackResourcesInput{StackName: &stackID, NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return paging.Convert(out.StackResourceSummaries, resource), out.NextToken, nil
	})
}

func resource(s types.StackResourceSummary) observed.Row {
	res := observed.Row{
		LogicalID: aws.ToString(s.LogicalResourceId), PhysicalID: aws.ToString(s.PhysicalResourceId),
		Type: aws.ToString(s.ResourceType), Status: string(types.StackResourceDriftStatusNotChecked),
	}
	if d := s.DriftInformation; d != nil && d.StackResourceDriftStatus != "" {
		res.Status, res.CheckedAt = string(d.StackResourceDriftStatus), aws.ToTime(d.LastCheckTimestamp).UTC()
	}
	return res
}

// check runs drift detection on one stack, to its end.
func (r *reader) check(ctx context.Context, stackID string) *observed.Check {
	check := &observed.Check{}
	deadline := time.Now().Add(checkTimeout)
	start := func() error {
		out, err := r.client.DetectStackDrift(ctx, &cloudformation.DetectStackDriftInput{StackName: &stackID})
		if err == nil {
			check.ID = aws.ToString(out.StackDriftDetectionId)
		} else if f := awserr.Failure(err); f.Code == "ValidationError" && strings.Contains(f.Message, "already in progress") {
			return nil // someone else's check, or this one's with its reply lost
		}
		return err
	}
	err := start()
	if err == nil {
		err = wait.Poll(ctx, func() (bool, error) {
			switch {
			case time.Now().After(deadline):
				return false, errors.New("the stack's drift detection did not end within 30 minutes")
			case check.ID == "":
				return false, start()
			}
			return r.poll(ctx, check)
		})
	}
	check.Failure = awserr.Failure(err)
	return check
}

func (r *reader) poll(ctx context.Context, check *observed.Check) (done bool, err error) {
	out, err := r.client.DescribeStackDriftDetectionStatus(ctx, &cloudformation.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: &check.ID})
	if err != nil {
		return false, err
	}
	check.Status, check.DriftStatus = string(out.DetectionStatus), string(out.StackDriftStatus)
	check.Reason, check.StartedAt = aws.ToString(out.DetectionStatusReason), aws.ToTime(out.Timestamp).UTC()
	return out.DetectionStatus != types.StackDriftDetectionStatusDetectionInProgress, nil
}

// template returns the template as it was submitted, which is the form that the set has too.
func (r *reader) template(ctx context.Context, stackID string) (string, error) {
	out, err := r.client.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &stackID, TemplateStage: types.TemplateStageOriginal})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.TemplateBody), nil
}

// Probe makes each reading call once on a stack, and returns those that fail. It starts nothing.
func Probe(ctx context.Context, cfg aws.Config, stackID string) []*observed.Failure {
	r := &reader{client: cloudformation.NewFromConfig(cfg)}
	_, rowsErr := r.rows(ctx, stackID)
	_, resourcesErr := r.resources(ctx, stackID)
	_, templateErr := r.template(ctx, stackID)
	var failures []*observed.Failure
	for _, err := range []error{rowsErr, resourcesErr, templateErr} {
		if err != nil {
			failures = append(failures, awserr.Failure(err))
		}
	}
	return failures
}
