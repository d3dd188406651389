// Package demo serves the sample organization on loopback.
package demo

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/sample"
	"github.com/driftaudit/driftaudit/internal/decision"
)

// The roles that the sample organization has.
const (
	AuditRole      = sample.AuditRole
	BreakGlassRole = sample.BreakGlassRole
)

// Organization is the sample organization, being served.
type Organization struct {
	server   *http.Server
	endpoint string
	served   chan error
}

// Start serves the organization until Close.
func Start() (*Organization, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	o := &Organization{
		server:   &http.Server{Handler: awssim.New(sample.Organization()), ReadHeaderTimeout: time.Minute},
		endpoint: "http://" + listener.Addr().String(), served: make(chan error, 1),
	}
	go func() { o.served <- o.server.Serve(listener) }()
	return o, nil
}

// Close stops the server.
func (o *Organization) Close() error {
	if err := o.server.Close(); err != nil {
		return err
	}
	if err := <-o.served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// LoadAWS stands in for the user's AWS settings, none of which it reads.
func (o *Organization) LoadAWS(context.Context, string, string) (aws.Config, error) {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &o.endpoint,
		Credentials: credentials.StaticCredentialsProvider{Value: awssim.Credentials(sample.ManagementAccount)},
	}, nil
}

// Decisions are what the sample organization's teams have decided so far.
func Decisions(today time.Time) []decision.Decision {
	return []decision.Decision{{
		Match: decision.Match{StackSet: []string{"web-*"}, ResourceType: []string{"AWS::AutoScaling::AutoScalingGroup"}, Path: []string{"/DesiredCapacity"}},
		Answer: decision.Answer{
			Decision: decision.Accept, Owner: "platform-team", Reason: "The scaling policy sets it",
			Expires: today.AddDate(0, 3, 0).Format(time.DateOnly), Approver: "risk-office",
		},
		Source: decision.Source{File: "demo.yaml", Line: 2},
	}}
}
