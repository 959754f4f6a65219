// Package retry sends a request again when the server says that it is too busy for it now.
// Such a request has changed nothing, so any may be repeated.
package retry

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

// patience is how long a request is tried for.
const patience = 10 * time.Minute

// WhileBusy calls try until the server takes it, waiting between tries as long as it is told to.
func WhileBusy(ctx context.Context, try func() error) error {
	for began := time.Now(); ; {
		err := try()
		delay := delayOf(err)
		if delay <= 0 || time.Since(began) > patience {
			return err
		}
		select {
		case <-time.After(delay + rand.N(delay)): // so that those who were refused together do not return together
		case <-ctx.Done():
			return err
		}
	}
}

// Calls applies [WhileBusy] to each of a client's calls, but for streams.
func Calls() grpc.DialOption {
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		return WhileBusy(ctx, func() error { return invoke(ctx, method, request, reply, conn, opts...) })
	})
}

func delayOf(err error) time.Duration {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration()
		}
	}
	return 0
}
