package qdrant

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	// callDeadline bounds a call with its retries. It is Qdrant's own default for a search.
	callDeadline = time.Minute
	// probeDeadline is for a ping or a cursor. They cost Qdrant nothing, and one comes
	// before each search, so that is how long a search waits for a server that hangs.
	probeDeadline = 10 * time.Second
	// nodeDeadline is how long a probe waits for one node of several.
	nodeDeadline = 3 * time.Second
	// A call is tried this often, and once more for each further node, after pauses that
	// double from firstBackoff: under half a second for one node, since a search may be waiting.
	attempts     = 4
	firstBackoff = 40 * time.Millisecond
)

type node struct {
	address string
	*grpc.ClientConn
}

func (n node) down() bool { return n.GetState() == connectivity.TransientFailure }

// nodes gives every call its node, its key, its deadline, its retries and its kind of error.
//
// Calls stay with one node until it fails. A node that has just come back answers from its old
// copies until it hears that they are behind, so it is better left alone than taken in turn.
type nodes struct {
	all          []node
	current      atomic.Int64
	key          string
	nodeDeadline time.Duration // the constant, except in tests
}

func connect(opts Options, config *tls.Config) (*nodes, error) {
	c := &nodes{key: strings.TrimSpace(opts.APIKey), nodeDeadline: nodeDeadline}
	if strings.ContainsFunc(c.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the API key for Qdrant must be printable ASCII")
	}
	for url := range strings.SplitSeq(opts.URL, ",") {
		n, err := newNode(url, config)
		if err != nil {
			return nil, errors.Join(err, c.close())
		}
		c.all = append(c.all, n)
	}
	c.current.Store(rand.Int64N(int64(len(c.all)))) // which spreads replicas over the nodes
	return c, nil
}

func (c *nodes) close() (err error) {
	for _, n := range c.all {
		err = errors.Join(err, n.Close())
	}
	return err
}

// Invoke implements [grpc.ClientConnInterface]. It may repeat any request, since every write here is idempotent.
func (c *nodes) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	deadline, each := callDeadline, callDeadline
	if method == pb.Points_Get_FullMethodName || method == pb.Collections_CollectionExists_FullMethodName {
		deadline = probeDeadline
		if len(c.all) > 1 {
			each = c.nodeDeadline
		}
	}
	bounded, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if c.key != "" {
		bounded = metadata.AppendToOutgoingContext(bounded, "api-key", c.key)
	}
	for attempt, pause := 1, firstBackoff; ; attempt++ {
		at := c.current.Load()
		n := c.all[at]
		try, cancel := context.WithTimeout(bounded, each)
		err := n.Invoke(try, method, request, reply, opts...)
		cancel()
		if err == nil {
			if err = incompleteWrite(reply); err == nil {
				return nil
			}
		}
		if end, ok := ctx.Deadline(); ok && !time.Now().Before(end) {
			return context.DeadlineExceeded // which is no fault of the node's, and may show before ctx ends
		}
		if nodeFault(err) {
			c.current.CompareAndSwap(at, (at+1)%int64(len(c.all)))
		}
		// While a node is known to be down, gRPC keeps dialling, and calls need not wait.
		anyUp := slices.ContainsFunc(c.all, func(n node) bool { return !n.down() })
		if attempt >= attempts+len(c.all)-1 || !transient(err) || !anyUp || bounded.Err() != nil {
			return cmp.Or(ctx.Err(), explain(n.address, status.Convert(err)))
		}
		if !n.down() {
			select {
			case <-time.After(pause/2 + rand.N(pause)):
			case <-bounded.Done():
			}
			pause = min(2*pause, firstBackoff<<attempts)
		}
	}
}

// NewStream implements [grpc.ClientConnInterface]. Qdrant's API has no streams.
func (c *nodes) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}

// incompleteWrite finds the failure in a write that Qdrant answered without an error.
func incompleteWrite(reply any) error {
	written, ok := reply.(*pb.PointsOperationResponse)
	if state := written.GetResult().GetStatus(); ok && state != pb.UpdateStatus_Completed {
		return status.Errorf(codes.Aborted, "a write ended as %s", state)
	}
	return nil
}

// nodeFault reports whether another node may do better. One that cannot reach its peers answers Internal.
func nodeFault(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.Internal || code == codes.DeadlineExceeded
}

func transient(err error) bool {
	code := status.Code(err)
	return nodeFault(err) || code == codes.Aborted || code == codes.ResourceExhausted
}
