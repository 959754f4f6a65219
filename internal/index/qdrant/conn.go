package qdrant

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/fault"
)

const (
	defaultPort = "6334"
	// maxReply is well above the largest reply, which is about 12 MB: a hundred terms'
	// lists, each as long as is read whole. gRPC's default is 4 MB.
	maxReply = 64 << 20
)

// The errors from Qdrant that some callers expect.
var (
	errMissing = errors.New("the index in Qdrant was deleted, and is being rebuilt")
	errExists  = errors.New("the collection exists in Qdrant")
)

// ignore returns err, or nil if it is the expected one.
func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// parseURL never repeats the URL in an error, since someone may have put a key in it.
func parseURL(text string) (address string, secure bool, err error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", false, errors.New("the URL of Qdrant must be like http://HOST:6334 or https://HOST:6334")
	}
	if u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return "", false, errors.New("the URL of Qdrant takes only a host and a port; the API key is a setting of its own")
	}
	port := cmp.Or(u.Port(), defaultPort)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", false, errors.New("the port in the URL of Qdrant must be from 1 to 65535")
	}
	return net.JoinHostPort(u.Hostname(), port), u.Scheme == "https", nil
}

func newNode(url string, config *tls.Config) (node, error) {
	address, secure, err := parseURL(url)
	if err != nil {
		return node{}, err
	}
	transport := insecure.NewCredentials()
	if secure {
		transport = credentials.NewTLS(config)
	}
	conn, err := grpc.NewClient("dns:///"+address,
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
		grpc.WithDisableServiceConfig(),
		// gRPC's own pauses grow to two minutes, which would outlast Qdrant's return.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstBackoff, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
		// This ends the calls to a host that has fallen silent.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
	)
	return node{address, conn}, err
}

// explain does not wrap gRPC's error, whose code would be taken for Winnow's own.
func explain(address string, s *status.Status) error {
	switch s.Code() {
	case codes.NotFound:
		return fault.Unavailable.Errorf("%w", errMissing)
	case codes.AlreadyExists:
		return errExists
	case codes.Unauthenticated, codes.PermissionDenied:
		return fault.Unavailable.Errorf("Qdrant at %s needs an API key that may write and make collections: %s", address, s.Message())
	case codes.Unavailable:
		if strings.HasSuffix(address, ":6333") {
			return fault.Unavailable.Errorf("Qdrant cannot be reached by gRPC at %s: that is its usual REST port, and gRPC's is %s", address, defaultPort)
		}
		return fault.Unavailable.Errorf("Qdrant cannot be reached at %s: %s", address, s.Message())
	case codes.InvalidArgument, codes.Unimplemented:
		return fmt.Errorf("a request was refused by Qdrant at %s (%s): %s", address, s.Code(), s.Message())
	default:
		return fault.Unavailable.Errorf("Qdrant at %s failed (%s): %s", address, s.Code(), s.Message())
	}
}
