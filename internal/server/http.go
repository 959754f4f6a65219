package server

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/vanguard"
	"connectrpc.com/vanguard/vanguardgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/apijson"
)

// newRoutes serves each method of rpc at the route that the contract gives it.
func newRoutes(rpc *grpc.Server) (http.Handler, error) {
	return vanguardgrpc.NewTranscoder(rpc,
		vanguard.WithCodec(func(types vanguard.TypeResolver) vanguard.Codec { return codec{vanguard.NewJSONCodec(types)} }),
		vanguard.WithUnknownHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			refuse(w, http.StatusNotFound, codes.NotFound, fmt.Sprintf("there is no route %s %s", r.Method, r.URL.Path))
		})),
	)
}

// codec puts the API's own JSON form in place of protobuf's.
type codec struct{ *vanguard.JSONCodec }

func (codec) MarshalAppend(base []byte, m proto.Message) ([]byte, error) {
	data, err := apijson.Marshal(m)
	return append(base, data...), err
}

func (codec) Unmarshal(data []byte, m proto.Message) error {
	if err := apijson.Unmarshal(data, m); err != nil {
		return connect.NewError(connect.CodeInvalidArgument, err)
	}
	return nil
}

// Proxy answers the model providers' routes.
type Proxy interface {
	http.Handler
	Serves(*http.Request) bool
}

func newHandler(rpc *grpc.Server, routes http.Handler, proxy Proxy) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, `{"status":"ok"}`)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxRequest {
			refuse(w, http.StatusRequestEntityTooLarge, codes.ResourceExhausted,
				fmt.Sprintf("the request has %d bytes, and the limit is %d", r.ContentLength, maxRequest))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		if r.Method == http.MethodPost {
			r.Header.Set("Content-Type", "application/json") // whatever `curl -d` calls it
		}
		routes.ServeHTTP(w, r)
	})

	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"):
			rpc.ServeHTTP(w, r) // no browser speaks HTTP/2 in the clear
		case !isLocal(r.Host) || origins.Check(r) != nil:
			// A web page can reach loopback, directly or by a name that it points there.
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "requests from other hosts' pages are refused: the Host and Origin headers must name this machine")
		case proxy.Serves(r):
			proxy.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// refuse answers with an error in the form that the routes give theirs.
func refuse(w http.ResponseWriter, status int, code codes.Code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"code": code, "message": message, "details": []any{}}) // the caller may be gone
}
