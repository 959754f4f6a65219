package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/fault"
)

const (
	// readyFor is how long an answer is kept, since anyone may ask.
	readyFor = 500 * time.Millisecond
	// readyTimeout is how long the back ends have to answer.
	readyTimeout = 2 * time.Second
)

// health answers the probes, in both forms.
type health struct {
	healthv1.UnimplementedHealthServer
	Options
	services map[string]grpc.ServiceInfo

	mu      sync.Mutex
	checked time.Time
	err     error
}

func isHealth(method string) bool { return strings.HasPrefix(method, "/grpc.health.v1.Health/") }

// check says why the server is not ready. That is for the log, since probes need no key.
func (h *health) check() error {
	select {
	case <-h.Stopping:
		return errors.New("it is stopping")
	default:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.checked) > readyFor {
		ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
		defer cancel()
		err := h.Ready(ctx)
		if err != nil && h.err == nil {
			h.Log.Warn("not ready", "error", err)
		} else if err == nil && h.err != nil {
			h.Log.Info("ready again")
		}
		h.checked, h.err = time.Now(), err
	}
	return h.err
}

func (h *health) live(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, `{"status":"ok"}`)
}

func (h *health) readyz(w http.ResponseWriter, r *http.Request) {
	switch err := h.check(); {
	case err == nil:
		h.live(w, r)
	case fault.Full.Is(err):
		writeError(w, http.StatusServiceUnavailable, codes.Unavailable, "not ready: the disk is full, so writes are refused; reads, prompts and deletion go on")
	default:
		writeError(w, http.StatusServiceUnavailable, codes.Unavailable, "not ready; the server's log says why")
	}
}

func (h *health) state(service string) healthv1.HealthCheckResponse_ServingStatus {
	if _, known := h.services[service]; !known && service != "" {
		return healthv1.HealthCheckResponse_SERVICE_UNKNOWN
	} else if h.check() != nil {
		return healthv1.HealthCheckResponse_NOT_SERVING
	}
	return healthv1.HealthCheckResponse_SERVING
}

func (h *health) Check(_ context.Context, r *healthv1.HealthCheckRequest) (*healthv1.HealthCheckResponse, error) {
	state := h.state(r.Service)
	if state == healthv1.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, "there is no such service")
	}
	return &healthv1.HealthCheckResponse{Status: state}, nil
}

// Watch ends at a stop, which would otherwise wait for it.
func (h *health) Watch(r *healthv1.HealthCheckRequest, stream healthv1.Health_WatchServer) error {
	for last := healthv1.HealthCheckResponse_UNKNOWN; ; {
		if state := h.state(r.Service); state != last {
			if err := stream.Send(&healthv1.HealthCheckResponse{Status: state}); err != nil {
				return err
			}
			last = state
		}
		select {
		case <-time.After(readyFor):
		case <-h.Stopping:
			return stream.Send(&healthv1.HealthCheckResponse{Status: healthv1.HealthCheckResponse_NOT_SERVING})
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		}
	}
}
