package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"connectrpc.com/connect"
	"connectrpc.com/vanguard"
	"connectrpc.com/vanguard/vanguardgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/apijson/contract"
)

// newRoutes serves each method of rpc at the route that the contract gives it.
func newRoutes(rpc *grpc.Server) (checkedRoutes, error) {
	transcoder, err := vanguardgrpc.NewTranscoder(rpc,
		vanguard.WithCodec(func(types vanguard.TypeResolver) vanguard.Codec { return codec{vanguard.NewJSONCodec(types)} }),
		vanguard.WithUnknownHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			writeError(w, http.StatusNotFound, codes.NotFound, fmt.Sprintf("there is no route %s %s", r.Method, r.URL.Path))
		})),
	)
	return checkedRoutes{transcoder, callsByPath()}, err
}

// checkedRoutes refuses what the transcoder would answer in plain text, or take for its own fault.
type checkedRoutes struct {
	next  http.Handler
	calls map[string]contract.Call
}

func callsByPath() map[string]contract.Call {
	calls := map[string]contract.Call{}
	for _, call := range contract.Linked().Calls {
		_, path := call.Route()
		calls[path] = call
	}
	return calls
}

// inputOf returns the type of request that a path takes. The transcoder also serves a method at its gRPC path.
func (c checkedRoutes) inputOf(path string) protoreflect.MessageDescriptor {
	if call, ok := c.calls[path]; ok {
		return call.Input()
	} else if method := methodAt(path); method != nil {
		return method.Input()
	}
	return new(emptypb.Empty).ProtoReflect().Descriptor()
}

type decodedKey struct{}

// decodeLarge returns a large request, to be handed past the transcoder. That would copy
// it five times, and keep the copies until the call ends.
func (c checkedRoutes) decodeLarge(w http.ResponseWriter, r *http.Request) (proto.Message, error) {
	call, known := c.calls[r.URL.Path]
	if !known || r.ContentLength <= smallRequest || r.Method != http.MethodPost || r.URL.RawQuery != "" {
		return nil, nil
	}
	input, _ := protoregistry.GlobalTypes.FindMessageByName(call.Input().FullName()) // the call is linked in
	request := input.New().Interface()
	body, err := apijson.ReadBody(w, r, maxRequest, nil)
	if err == nil {
		err = apijson.Unmarshal(body, request)
	}
	return request, err
}

func (c checkedRoutes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if call, ok := c.calls[r.URL.Path]; ok {
		if method, path := call.Route(); r.Method != method {
			w.Header().Set("Allow", method)
			writeError(w, http.StatusMethodNotAllowed, codes.Unimplemented, fmt.Sprintf("%s takes %s, not %s", path, method, r.Method))
			return
		}
		for name := range r.URL.Query() {
			if err := apijson.CheckPath(call.Input(), name); err != nil {
				writeError(w, http.StatusBadRequest, codes.InvalidArgument, "the URL's query: "+err.Error())
				return
			}
		}
	}
	c.next.ServeHTTP(w, r)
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

func (rt *router) json(w http.ResponseWriter, r *http.Request) error {
	if err := admit(w, r, rt.routes.inputOf(r.URL.Path), true); err != nil {
		return err
	}
	decoded, err := rt.routes.decodeLarge(w, r)
	if err != nil {
		writeError(w, http.StatusBadRequest, codes.InvalidArgument, err.Error()) // and not to the log, since it may quote the request
		return nil
	} else if decoded != nil {
		apijson.SetBody(r, nil)
		r = r.WithContext(context.WithValue(r.Context(), decodedKey{}, decoded))
	}
	if r.Method == http.MethodPost {
		r.Header.Set("Content-Type", "application/json") // whatever `curl -d` calls it
		if r.ContentLength == 0 {
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader("{}")), 2
		}
	}
	reply := &statusWriter{ResponseWriter: w}
	rt.routes.ServeHTTP(reply, r.WithContext(context.WithValue(r.Context(), writerKey{}, reply)))
	return nil
}

// A statusWriter knows the status of its reply.
type statusWriter struct {
	http.ResponseWriter
	status int
	full   atomic.Bool
}

type writerKey struct{}

// markFull has a route answer 507. gRPC has one code for a full disk and for too
// many calls, and the transcoder always takes it for the second.
func markFull(ctx context.Context) {
	if w, ok := ctx.Value(writerKey{}).(*statusWriter); ok {
		w.full.Store(true)
	}
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	if w.full.Load() {
		w.status = http.StatusInsufficientStorage
	}
	w.ResponseWriter.WriteHeader(w.status)
}

func (w *statusWriter) Flush()                      { _ = http.NewResponseController(w.ResponseWriter).Flush() } // the caller may be gone
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// code is the class of the status, such as "2xx", since an upstream may send any.
func (w *statusWriter) code() string { return strconv.Itoa(max(w.status/100, 2)) + "xx" }
