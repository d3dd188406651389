package throttle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

const (
	attemptTimeout = 45 * time.Second
	maxReply       = 64 << 20
)

// sharedClient returns one HTTP client for all of the SDK's service clients. If it stayed a
// BuildableClient, each of them would copy it and open its own connections. Building on the given client
// keeps AWS_CA_BUNDLE and proxies working.
func sharedClient(client aws.HTTPClient) aws.HTTPClient {
	if client == nil {
		client = awshttp.NewBuildableClient()
	}
	if buildable, ok := client.(*awshttp.BuildableClient); ok {
		client = buildable.WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost = maxInFlight, maxInFlight, maxInFlight
		}).Freeze()
	}
	return wholeReplies{client}
}

// wholeReplies turns a reply that hangs, breaks off or is empty into an error
// of the connection, which is retried. The SDK would wait for ever on the
// first, give up on the second, and read the third as a list of no rows.
type wholeReplies struct{ next aws.HTTPClient }

func (c wholeReplies) Do(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	// The transport and its timers keep a context long after the call. The call's own context leads to all that the
	// audit holds in memory, so they get a new one.
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	defer context.AfterFunc(request.Context(), cancel)()
	response, err := c.fetch(request.WithContext(ctx))
	if err != nil && ctx.Err() != nil && request.Context().Err() == nil {
		return nil, fmt.Errorf("no reply within %s", attemptTimeout)
	}
	return response, err
}

func (c wholeReplies) fetch(request *http.Request) (*http.Response, error) {
	response, err := c.next.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var body bytes.Buffer
	body.Grow(int(min(max(response.ContentLength, 0), maxReply)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(response.Body, maxReply)); err != nil {
		return nil, fmt.Errorf("the reply broke off: %w", err)
	}
	// S3 reports a missing bucket policy in the body of a 404, so an XML error must be complete too.
	mustBeWhole := response.StatusCode == http.StatusOK || xmlError.Match(body.Bytes())
	if mustBeWhole && !looksComplete(body.Bytes()) {
		return nil, errors.New("the reply was empty or cut short")
	}
	whole := *response
	whole.Body = io.NopCloser(&body)
	return &whole, nil
}

// looksComplete reports whether a body ends as a JSON object does, or is an XML document whose root is closed.
func looksComplete(body []byte) bool {
	body = bytes.TrimSpace(body)
	root := xmlRoot.FindSubmatch(body)
	if root == nil {
		return bytes.HasSuffix(body, []byte("}"))
	}
	return bytes.HasSuffix(body, []byte("</"+string(root[1])+">")) ||
		len(root[0]) == len(body) && bytes.HasSuffix(body, []byte("/>"))
}

var (
	xmlRoot  = regexp.MustCompile(`^(?:<\?[^>]*>\s*)?<([\w:]+)[^>]*>`)
	xmlError = regexp.MustCompile(`^<(\?xml|Error)`)
)
