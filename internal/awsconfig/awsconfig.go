// Package awsconfig loads the user's AWS settings, and tells where they send calls.
package awsconfig

import (
	"context"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/account"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/controltower"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// Load reads the settings as the AWS CLI does. An empty profile or Region leaves the choice to them.
func Load(ctx context.Context, profile, region string) (aws.Config, error) {
	return config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region), config.WithLogger(logging.Nop{}))
}

// Endpoints lists the overrides in force for any service that the audit
// calls, without the parts of a URL that can hold a secret.
func Endpoints(cfg aws.Config) []string {
	var endpoints []string
	for _, override := range []*string{
		account.NewFromConfig(cfg).Options().BaseEndpoint,
		cloudformation.NewFromConfig(cfg).Options().BaseEndpoint,
		cloudtrail.NewFromConfig(cfg).Options().BaseEndpoint,
		controltower.NewFromConfig(cfg).Options().BaseEndpoint,
		organizations.NewFromConfig(cfg).Options().BaseEndpoint,
		sts.NewFromConfig(cfg).Options().BaseEndpoint,
	} {
		if override == nil {
			continue
		}
		shown := "(not a URL)"
		if u, err := url.Parse(*override); err == nil {
			shown = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
		}
		endpoints = append(endpoints, shown)
	}
	slices.Sort(endpoints)
	return slices.Compact(endpoints)
}
