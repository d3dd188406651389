package stackset_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/stackset"
)

// Detect drift on one set, and print what differs.
func Example() {
	ctx := context.Background()
	set := stackset.Open(simulated(), "web", stackset.Self)

	const id = "quarterly-check"
	if err := set.Start(ctx, stackset.StartOptions{OperationID: id}); err != nil {
		log.Fatal(err)
	}
	if _, err := set.Wait(ctx, id); err != nil {
		log.Fatal(err)
	}
	for result, err := range set.Results(ctx, id) {
		if err != nil {
			log.Fatal(err)
		}
		if result.Status != "SUCCEEDED" {
			fmt.Println(result.Account, "was not checked:", result.Reason)
			continue
		}
		resources, err := set.ResourceDrifts(ctx, id, result.Account, result.Region)
		if err != nil {
			log.Fatal(err)
		}
		for _, r := range resources {
			for _, d := range r.Differences {
				fmt.Println(result.Account, r.LogicalID+d.Path, "is", d.Actual, "and should be", d.Expected)
			}
		}
	}
	// Unordered output:
	// 100000000001 Queue/VisibilityTimeout is 60 and should be 30
	// 100000000002 was not checked: Internal Failure
}

// simulated stands in for config.LoadDefaultConfig.
func simulated() aws.Config {
	org := awssim.NewOrg(3)
	org.CheckTime = time.Millisecond
	web := org.Deploy(awssim.StackSet{Name: "web"})
	web.Instances[0].Drift = []awssim.Drift{awssim.Modified("Queue", "/VisibilityTimeout", "30", "60")}
	web.Instances[1].Failures = []awssim.Failure{{}}
	return awssim.New(org).Config(awssim.AccountID(0))
}
