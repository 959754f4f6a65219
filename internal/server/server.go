// Package server is Winnow's API: gRPC, and the same methods as JSON over HTTP,
// from one handler. It converts, checks and dispatches, and decides nothing.
package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/winnow/winnow/internal/assemble"
	"github.com/winnow/winnow/internal/corpus"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxRequest is the largest request, in either form. It is what providers take.
const maxRequest = 32 << 20

// Options are the parts that the API serves.
type Options struct {
	Corpus    *corpus.Corpus
	Memory    *memory.Memory
	Assembler *assemble.Assembler
	Engine    *search.Engine
	// Proxy shares the API's port, and calls the API on Local until that is closed.
	Proxy Proxy
	Local net.Listener
	// Identity holds the fields of Status that never change.
	Identity *winnowv1.StatusResponse
	// Stop begins a graceful stop, and does not wait for it.
	Stop func()
	Log  *slog.Logger
}

// New returns the handler of the whole API. gRPC needs it served over HTTP/2.
func New(opts Options) (http.Handler, error) {
	guard := interceptor{log: opts.Log}
	rpc := grpc.NewServer(
		grpc.MaxRecvMsgSize(maxRequest),
		grpc.UnaryInterceptor(guard.unary),
		grpc.StreamInterceptor(guard.stream),
	)
	winnowv1.RegisterAdminServiceServer(rpc, &admin{Options: opts})
	winnowv1.RegisterDocumentServiceServer(rpc, &documents{Options: opts})
	winnowv1.RegisterMemoryServiceServer(rpc, &memories{Options: opts})
	winnowv1.RegisterPromptServiceServer(rpc, &prompts{Options: opts})
	winnowv1.RegisterSessionServiceServer(rpc, &sessions{Options: opts})
	winnowv1.RegisterTaskServiceServer(rpc, &tasks{Options: opts})

	routes, err := newRoutes(rpc)
	if err != nil {
		return nil, err
	}
	checker := health.NewServer()
	for name := range rpc.GetServiceInfo() {
		checker.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(rpc, checker)
	reflection.Register(rpc)
	go rpc.Serve(opts.Local) //nolint:errcheck // it only says that Local was closed
	return newHandler(rpc, routes, opts.Proxy), nil
}

// tenantOf returns the caller's tenant. A server without keys has one.
func tenantOf(context.Context) string { return "default" }
