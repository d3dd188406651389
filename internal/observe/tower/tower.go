// Package tower reads the drift that Control Tower itself tracks: of the
// landing zone, of enabled controls and of enabled baselines.
package tower

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/controltower"
	"github.com/aws/aws-sdk-go-v2/service/controltower/types"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
)

// Observe looks for the landing zone in regions, and reads it in its home
// Region. config gives the management account's credentials. ouARNs are asked
// about one by one only if AWS will not list every control at once.
func Observe(ctx context.Context, config func(region string) aws.Config, regions, ouARNs []string) observed.Tower {
	zone, failures := find(ctx, config, regions)
	if zone == nil {
		return observed.Tower{Failures: failures}
	}
	// An organization has one landing zone, so failures in other Regions do not matter.
	r := reader{client: controltower.NewFromConfig(config(zone.Region)), seen: observed.Tower{LandingZone: zone}}
	r.readLandingZone(ctx)
	r.readControls(ctx, order.Distinct(ouARNs))
	r.readBaselines(ctx)
	return r.seen
}

// HomeRegion looks for the landing zone in regions. It is empty if none is found.
func HomeRegion(ctx context.Context, config func(region string) aws.Config, regions []string) string {
	zone, _ := find(ctx, config, regions)
	return cmp.Or(zone, &observed.LandingZone{}).Region
}

// find looks for the landing zone in all the Regions concurrently.
func find(
	ctx context.Context, config func(string) aws.Config, regions []string,
) (*observed.LandingZone, []observed.TowerFailure) {
	// China has no Control Tower, and behind a proxy the missing host would look like an outage.
	inChina := func(region string) bool { return strings.HasPrefix(region, "cn-") }
	regions = slices.DeleteFunc(order.Distinct(regions), inChina)
	zones := make([][]types.LandingZoneSummary, len(regions))
	errs := make([]error, len(regions))
	var wg sync.WaitGroup
	for i, region := range regions {
		client := controltower.NewFromConfig(config(region))
		wg.Go(func() {
			zones[i], errs[i] = paging.All(func(token *string) ([]types.LandingZoneSummary, *string, error) {
				out, err := client.ListLandingZones(ctx, &controltower.ListLandingZonesInput{NextToken: token})
				if err != nil {
					return nil, nil, err
				}
				return out.LandingZones, out.NextToken, nil
			})
		})
	}
	wg.Wait()

	var failures, unresolved []observed.TowerFailure
	for i, region := range regions {
		switch err := errs[i]; {
		case noEndpoint(err):
			unresolved = append(unresolved, failure(region, "", "ListLandingZones", err))
		case err != nil:
			failures = append(failures, failure(region, "", "ListLandingZones", err))
		case len(zones[i]) > 0:
			// The ARN names the home Region, whichever Region answered.
			id := aws.ToString(zones[i][0].Arn)
			parsed, _ := arn.Parse(id)
			return &observed.LandingZone{ARN: id, Region: cmp.Or(parsed.Region, region)}, nil
		}
	}
	// If no Region of several resolves, the network is likelier at fault than AWS.
	if len(regions) > 1 && len(unresolved) == len(regions) {
		return nil, unresolved
	}
	return nil, failures
}

// noEndpoint reports whether the error means that the Region does not have the service. The SDK builds a host name for
// any Region, so the only sign is that DNS does not find the name.
func noEndpoint(err error) bool {
	dns, ok := errors.AsType[*net.DNSError](err)
	return ok && dns.IsNotFound
}

func failure(region, target, operation string, err error) observed.TowerFailure {
	f := *awserr.Failure(err)
	f.Action = cmp.Or(f.Action, awserr.Action(controltower.ServiceID, operation))
	return observed.TowerFailure{Region: region, Target: target, Failure: f}
}
