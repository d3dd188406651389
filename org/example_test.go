package org_test

import (
	"context"
	"fmt"
	"log"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/org"
)

// Enter each account of an organization through a role.
func Example() {
	ctx := context.Background()

	// A simulated organization stands in for config.LoadDefaultConfig.
	simulated := awssim.NewOrg(3)
	simulated.Accounts[2].NoRole = true
	cfg := awssim.New(simulated).Config(awssim.AccountID(0))

	caller, err := org.Identify(ctx, cfg)
	if err != nil {
		log.Fatal(err)
	}
	tree, err := org.ReadTree(ctx, cfg)
	if err != nil {
		log.Fatal(err)
	}
	access := org.NewAccess(cfg, caller, org.AccessOptions{RoleName: "DriftAuditMember"})
	for _, account := range tree.Accounts {
		entered, err := access.Config(ctx, account.ID, "eu-west-1")
		if err != nil {
			fmt.Println(account.ID, "cannot be entered")
			continue
		}
		as, err := org.Identify(ctx, entered)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(as.ARN)
	}
	// Output:
	// arn:aws:sts::100000000000:assumed-role/DriftAuditor/audit
	// arn:aws:sts::100000000001:assumed-role/DriftAuditMember/driftaudit
	// 100000000002 cannot be entered
}
