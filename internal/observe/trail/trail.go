// Package trail asks CloudTrail's event history who may have changed a
// resource. An event is a candidate, and finding none proves nothing.
package trail

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observed"
)

const (
	maxEvents = 5
	// maxPages bounds the calls for each name: the quota is 2 a second, and a
	// busy key or role has thousands of reads between its writes.
	maxPages = 3
	pageSize = 50
)

// Resource is a resource of a stack instance, as CloudFormation names it.
type Resource struct {
	Partition, Account, Region, Type, PhysicalID string
}

// Lookup finds the newest writes to r. cfg holds credentials for r's account.
// What was found before a failure is returned with it.
func Lookup(ctx context.Context, cfg aws.Config, r Resource) observed.Trail {
	cfg.Region = cmp.Or(r.eventRegion(), cfg.Region)
	client := cloudtrail.NewFromConfig(cfg)

	var all observed.Trail
	for _, name := range r.names() {
		found := search(ctx, client, r, name)
		all.Events = append(all.Events, found.Events...)
		all.Truncated = all.Truncated || found.Truncated
		if all.Failure = found.Failure; all.Failure != nil {
			break
		}
	}
	slices.SortFunc(all.Events, func(a, b observed.Event) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID))
	})
	all.Events = slices.Compact(all.Events) // one event may be filed under both names
	if len(all.Events) > maxEvents {
		all.Events, all.Truncated = all.Events[:maxEvents], true
	}
	return all
}

// search reads the events filed under one name, which come newest first.
func search(ctx context.Context, client *cloudtrail.Client, r Resource, name string) observed.Trail {
	var found observed.Trail
	pages := 0
	rows := paging.Rows(func(token *string) ([]types.Event, *string, error) {
		if pages++; pages > maxPages || len(found.Events) >= maxEvents {
			found.Truncated = true
			return nil, nil, nil
		}
		out, err := client.LookupEvents(ctx, &cloudtrail.LookupEventsInput{
			LookupAttributes: []types.LookupAttribute{{AttributeKey: types.LookupAttributeKeyResourceName, AttributeValue: &name}},
			MaxResults:       aws.Int32(pageSize),
			NextToken:        token,
		})
		if err != nil {
			return nil, nil, err
		}
		return out.Events, out.NextToken, nil
	})
	for row, err := range rows {
		if err != nil {
			found.Failure = awserr.Failure(err)
			found.Failure.Action = cmp.Or(found.Failure.Action, "cloudtrail:LookupEvents")
		} else if event, ok := candidate(row, r, name); ok {
			found.Events = append(found.Events, event)
		}
	}
	return found
}
