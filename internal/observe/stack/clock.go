package stack

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// replyClock is an HTTP client that tells the time by AWS's clock, from the Date header of the replies.
type replyClock struct {
	next aws.HTTPClient

	mu            sync.Mutex
	first, latest time.Time
}

func (c *replyClock) Do(request *http.Request) (*http.Response, error) {
	response, err := c.next.Do(request)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if sent, err := http.ParseTime(response.Header.Get("Date")); err == nil && sent.After(c.latest) {
		c.first, c.latest = cmp.Or(c.first, sent), sent
	}
	return response, nil
}

// span returns when AWS sent its first and its latest reply, to the second.
func (c *replyClock) span() (first, latest time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.first, c.latest
}
