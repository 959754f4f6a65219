// Package server is Winnow's API: gRPC, and the same methods as JSON over HTTP,
// from one handler. It authenticates callers, converts and validates requests,
// and maps errors to codes. The work is done by the parts in [Options].
package server

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/winnow/winnow/internal/index/engine"
	"github.com/winnow/winnow/internal/service/access"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/explain"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/usage"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Options are the parts that the API serves.
type Options struct {
	Corpus    *corpus.Corpus
	Memory    *memory.Memory
	Assembler *assemble.Assembler
	Explainer *explain.Explainer
	Receipts  *receipt.Service
	Users     users.Store
	Usage     usage.Store
	Engine    *engine.Engine
	Store     Store
	Keys      *access.Keys
	Audit     *access.Audit
	Quotas    *access.Quotas
	// Proxy shares the API's port, and calls the API on Local until that is closed.
	// Nothing outside the process may reach Local, where callers name themselves.
	Proxy Proxy
	Local net.Listener
	// Inspector serves the inspector's static files, under /ui/ and without a key.
	Inspector http.Handler
	// Identity holds the fields of Status that never change.
	Identity *winnowv1.StatusResponse
	// Sanitize takes the server's paths and secrets out of a message for a caller with a key.
	Sanitize func(string) string
	// Timeout is the deadline of a call that brings none; 0 for the default.
	Timeout time.Duration
	// Ready says why calls would fail now, if they would.
	Ready func(context.Context) error
	// Stop begins a graceful stop, and does not wait for it. Stopping is closed once one has begun.
	Stop     func()
	Stopping <-chan struct{}
	Log      *slog.Logger
	Tracer   trace.Tracer
}

// New returns the handler of the whole API. gRPC needs it served over HTTP/2.
// Whoever reaches it by a unix socket is the operator.
func New(opts Options) (http.Handler, error) {
	opts.Timeout = cmp.Or(opts.Timeout, defaultTimeout)
	observer := newObserver(opts.Log, opts.Tracer)
	intercept := &interceptor{opts, observer}
	rpc := grpc.NewServer(
		grpc.MaxRecvMsgSize(2*maxRequest), // the router holds the limit, and JSON may grow on its way here
		grpc.UnaryInterceptor(intercept.unary),
		grpc.StreamInterceptor(intercept.stream),
	)
	resent := new(resentTurns)
	winnowv1.RegisterAccessServiceServer(rpc, &accessService{Options: opts})
	winnowv1.RegisterAdminServiceServer(rpc, &admin{Options: opts})
	winnowv1.RegisterArchiveServiceServer(rpc, &archives{Options: opts})
	winnowv1.RegisterDocumentServiceServer(rpc, &documents{Options: opts})
	winnowv1.RegisterExplainServiceServer(rpc, &explanations{prompts: &prompts{Options: opts, resent: resent}})
	winnowv1.RegisterMemoryServiceServer(rpc, &memories{Options: opts, resent: resent})
	winnowv1.RegisterPromptServiceServer(rpc, &prompts{Options: opts, resent: resent})
	winnowv1.RegisterSessionServiceServer(rpc, &sessions{Options: opts})
	winnowv1.RegisterTaskServiceServer(rpc, &tasks{Options: opts})
	winnowv1.RegisterUsageServiceServer(rpc, &usageService{Options: opts})

	routes, err := newRoutes(rpc)
	if err != nil {
		return nil, err
	}
	ready := &health{Options: opts, services: rpc.GetServiceInfo()}
	grpc_health_v1.RegisterHealthServer(rpc, ready)
	reflection.Register(rpc)
	go rpc.Serve(opts.Local) //nolint:errcheck // it only says that Local was closed
	room := newRoom()
	observer.metrics.WatchHeld(room.heldBytes)
	return &router{Options: opts, observer: observer, rpc: rpc, routes: routes, room: room, public: publicRoutes(ready, opts.Inspector)}, nil
}

// tenantOf returns the caller's tenant.
func tenantOf(ctx context.Context) string { return access.CallerOf(ctx).Tenant }
