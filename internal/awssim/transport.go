package awssim

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"testing/iotest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Endpoint is the address in Config. Nothing can listen on port 0, so a client
// that bypasses the in-memory transport reaches no one.
const Endpoint = "http://127.0.0.1:0"

const (
	secretKey      = "simulated-secret-key"
	maxRequestSize = 4 << 20
)

// Credentials are an account's fake base credentials.
func Credentials(account string) aws.Credentials {
	return aws.Credentials{AccessKeyID: baseKeyPrefix + account, SecretAccessKey: secretKey, Source: "awssim"}
}

// Config calls the simulator in memory as an account, in the first of Org.Regions.
// Its HTTPClient is an *http.Client whose Transport is the Sim.
func (s *Sim) Config(account string) aws.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return aws.Config{
		Region:       s.org.Regions[0],
		Credentials:  credentials.StaticCredentialsProvider{Value: Credentials(account)},
		HTTPClient:   &http.Client{Transport: s},
		BaseEndpoint: aws.String(Endpoint),
	}
}

// Env is the KEY=value environment that makes an SDK or the AWS CLI call the
// simulator at endpoint as an account, and ignore the user's own settings.
func (s *Sim) Env(account, endpoint string) []string {
	region := s.Config(account).Region
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ACCESS_KEY_ID=" + Credentials(account).AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// RoundTrip answers a request in memory, whatever host it names.
func (s *Sim) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxRequestSize)); err != nil {
			return nil, err
		}
	}
	out, err := s.serve(r, body)
	if err != nil {
		return nil, err
	}
	if out.reset {
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
	}
	var content io.Reader = bytes.NewReader(out.body)
	if out.cutOff {
		content = io.MultiReader(bytes.NewReader(out.body[:len(out.body)/2]), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	return &http.Response{
		Status: strconv.Itoa(out.status) + " " + http.StatusText(out.status), StatusCode: out.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: out.header, Body: io.NopCloser(content), ContentLength: int64(len(out.body)), Request: r,
	}, nil
}

// ServeHTTP answers a request that came over a socket.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestSize))
	if err != nil {
		return
	}
	out, err := s.serve(r, body)
	if err != nil || out.reset {
		resetConnection(w)
		return
	}
	maps.Copy(w.Header(), out.header)
	w.WriteHeader(out.status)
	if out.cutOff {
		out.body = out.body[:len(out.body)/2] // the server closes a connection that falls short of its length
	}
	_, _ = w.Write(out.body)
}

func resetConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // close with RST
	}
	_ = conn.Close()
}
