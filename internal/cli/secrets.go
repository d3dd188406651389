package cli

import (
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// externalIDFlag also matches the flag when it is mistyped, or shares an argument with its value.
var externalIDFlag = regexp.MustCompile(`(?is)^\p{Pd}+external[-_]?id(?:[=\s](.*))?$`)

// noteExternalID runs before the command line is parsed, as a usage error may quote any argument.
func (a *app) noteExternalID() {
	a.secrets.Add(a.getenv(variableOf("external-id")))
	for n, arg := range a.Args {
		if m := externalIDFlag.FindStringSubmatch(arg); m != nil && m[1] != "" {
			a.secrets.Add(m[1])
		} else if m != nil && n+1 < len(a.Args) {
			a.secrets.Add(a.Args[n+1])
		}
	}
}

// externalID reads the flag's value, wherever it came from.
func (a *app) externalID(s string) (string, error) {
	a.secrets.Add(s)
	return text(s)
}

func (a *app) loadAWS(ctx context.Context, profile, region string) (aws.Config, error) {
	cfg, err := a.LoadAWS(ctx, profile, region)
	return a.secrets.Watch(cfg), err
}
