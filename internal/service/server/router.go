package server

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/loopback"
	"github.com/winnow/winnow/internal/service/access"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// keyHeader holds the key on the proxy's routes, where Authorization is the provider's.
	keyHeader    = "Winnow-Key"
	tenantHeader = "Winnow-Tenant"
	// callerField names the caller on the proxy's connection, and means nothing on any other.
	callerField = "winnow-caller"
)

var tenantName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$`)

// Proxy answers the model providers' routes. It calls the API in the request's context.
type Proxy interface {
	http.Handler
	Serves(*http.Request) bool
	// Records reports whether a request asks for its conversation to be stored.
	Records(*http.Request) bool
	// Decodes reports whether a request's body may be decoded, and not only passed on.
	Decodes(*http.Request) bool
	// Refuse answers with an error in the form of the request's provider.
	Refuse(w http.ResponseWriter, r *http.Request, status int, message string)
}

// router receives every request. It authenticates the caller before it reads the body.
type router struct {
	Options
	observer *observer
	rpc      http.Handler
	routes   checkedRoutes
	room     *room
	public   *http.ServeMux
}

// publicRoutes give away no data, and need no key.
func publicRoutes(h *health, inspector http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", h.live)
	mux.HandleFunc("GET /readyz", h.readyz)
	mux.Handle("GET /ui/", inspector)
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, winnowv1.Sources, "openapi.json")
	})
	return mux
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := rt.serve(w, r); err != nil {
		rt.refuse(w, r, err)
	}
}

func (rt *router) serve(w http.ResponseWriter, r *http.Request) error {
	if rt.crossSite(r) {
		// A web page can reach loopback, directly or by a name that it points there. It has no key.
		if required, _ := rt.Keys.Required(r.Context()); !required {
			return status.Error(codes.PermissionDenied, "requests from other hosts' pages are refused: until there is an API key, the Host and Origin headers must name this machine")
		}
	}
	if _, pattern := rt.public.Handler(r); pattern != "" {
		rt.public.ServeHTTP(w, r)
		return nil
	}
	if isGRPC(r) && isHealth(r.URL.Path) {
		r.Body = http.MaxBytesReader(w, r.Body, maxHealthRequest)
		rt.rpc.ServeHTTP(w, r)
		return nil
	}

	proxied := rt.Proxy.Serves(r)
	caller, err := rt.authenticate(r, proxied)
	if err != nil {
		return err
	}
	ctx, share := rt.room.enter(access.WithCaller(r.Context(), caller))
	defer share.leave()
	w, r = replyWriter{w, share}, r.WithContext(ctx)
	switch {
	case proxied:
		return rt.proxy(w, r, caller)
	case isGRPC(r):
		return rt.grpc(w, r)
	case r.Method == http.MethodGet && r.URL.Path == "/metrics":
		rt.observer.metrics.ServeHTTP(w, r)
	default:
		return rt.json(w, r)
	}
	return nil
}

// authenticate identifies the caller. One that sends a key on the socket gets only the key's role.
func (rt *router) authenticate(r *http.Request, proxied bool) (caller access.Caller, err error) {
	secret := r.Header.Get(keyHeader)
	if !proxied {
		secret = r.Header.Get("Authorization")
		if scheme, rest, _ := strings.Cut(secret, " "); strings.EqualFold(scheme, "Bearer") && rest != "" {
			secret = strings.TrimSpace(rest)
		}
	}
	if secret == "" && onSocket(r) {
		caller = access.Caller{Name: access.OperatorName, Tenant: access.DefaultTenant, Role: access.Operator}
	} else if caller, err = rt.Keys.Authenticate(r.Context(), secret); errors.Is(err, access.ErrNoKey) {
		where := `send it as "Authorization: Bearer KEY", or set WINNOW_API_KEY`
		if proxied {
			where = "send it in the header " + keyHeader + ", since the usual ones go to the provider"
		}
		return caller, status.Errorf(codes.Unauthenticated, "%v: %s", err, where)
	} else if err != nil {
		return caller, err
	}

	switch tenant := r.Header.Get(tenantHeader); {
	case tenant == "" || tenant == caller.Tenant:
	case caller.Role != access.Operator:
		return caller, status.Errorf(codes.PermissionDenied, "the caller belongs to the tenant %q, and only the operator may name another", caller.Tenant)
	case !tenantName.MatchString(tenant):
		return caller, status.Error(codes.InvalidArgument, "tenant: a name has up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit")
	default:
		caller.Tenant = tenant
	}
	return caller, nil
}

func (rt *router) proxy(w http.ResponseWriter, r *http.Request, caller access.Caller) error {
	secret := r.Header.Get(keyHeader)
	r.Header = r.Header.Clone()
	r.Header.Del(keyHeader)
	r.Header.Del(tenantHeader)
	for name, values := range r.Header {
		if caller.HasKey() && strings.Contains(strings.Join(values, ","), secret) {
			return status.Errorf(codes.InvalidArgument, "%s holds Winnow's key, and would go to the provider", name)
		}
	}
	if rt.Proxy.Records(r) {
		if err := require(caller, access.Write, "Winnow-Session"); err != nil {
			return err
		}
	}
	if err := admit(w, r, nil, rt.Proxy.Decodes(r)); err != nil {
		return err
	}
	ctx, done := rt.observer.begin(r.Context(), "proxy", headerCarrier(r.Header))
	// The provider may take minutes, which are no part of the request's turn.
	share := shareOf(ctx)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { share.endTurn() }})
	reply := &statusWriter{ResponseWriter: w}
	defer func() { done(reply.code(), reply.status >= http.StatusInternalServerError) }()
	fields := metadata.MD{callerField: {caller.Name, caller.Tenant, caller.Role.String()}}
	rt.Proxy.ServeHTTP(reply, r.WithContext(metadata.NewOutgoingContext(ctx, withTrace(ctx, fields))))
	return nil
}

func isGRPC(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

func onSocket(r *http.Request) bool {
	_, ok := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return ok
}

// crossSite reports whether a request may come from another host's page. No browser
// reaches a socket, or speaks HTTP/2 in the clear.
func (rt *router) crossSite(r *http.Request) bool {
	if onSocket(r) || r.TLS == nil && isGRPC(r) {
		return false
	}
	return loopback.IsForeign(r)
}
