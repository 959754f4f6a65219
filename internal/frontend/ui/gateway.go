package ui

import (
	"context"
	"crypto/subtle"
	"io"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/loopback"
)

// maxRequest is well above the longest query that the page can be made to send.
const maxRequest = 4 << 20

// Gateway serves the page on a loopback port, and makes the page's calls through
// api. Whoever reaches the port would otherwise have api's rights, so a call must
// bring token as its key.
func Gateway(api *client.Client, token string) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /v1/caller", relay(api.GetCaller))
	routes.Handle("POST /v1/calls/list", relay(api.ListCalls))
	routes.Handle("POST /v1/collections/get", relay(api.GetCollection))
	routes.Handle("POST /v1/collections/list", relay(api.ListCollections))
	routes.Handle("POST /v1/documents/get", relay(api.GetDocument))
	routes.Handle("POST /v1/documents/list", relay(api.ListDocuments))
	routes.Handle("POST /v1/expand", relay(api.Expand))
	routes.Handle("POST /v1/explain", relay(api.Explain))
	routes.Handle("POST /v1/facts/correct", relay(api.CorrectFact))
	routes.Handle("POST /v1/facts/list", relay(api.ListFacts))
	routes.Handle("POST /v1/forget", relay(api.Forget))
	routes.Handle("POST /v1/receipts/get", relay(api.GetReceipt))
	routes.Handle("POST /v1/receipts/list", relay(api.ListReceipts))
	routes.Handle("POST /v1/receipts/prompt", relay(api.GetPrompt))
	routes.Handle("POST /v1/remember", relay(api.Remember))
	routes.Handle("POST /v1/savings", relay(api.GetSavings))
	routes.Handle("POST /v1/sessions/get", relay(api.GetSession))
	routes.Handle("POST /v1/sessions/list", relay(api.ListSessions))
	routes.Handle("POST /v1/users/list", relay(api.ListUsers))

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/ui/", http.StatusFound))
	mux.Handle("GET /ui/", Handler())
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0 {
			// The realm tells the page to ask for an address, and not for a key.
			w.Header().Set("WWW-Authenticate", `Bearer realm="winnow ui"`)
			answer(w, http.StatusUnauthorized, status.New(codes.Unauthenticated, `this port takes only the token that "winnow ui" printed`).Proto())
			return
		}
		routes.ServeHTTP(w, r)
	})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page can reach loopback, directly or by a name that it points there.
		if loopback.IsForeign(r) {
			refuse(w, status.Error(codes.PermissionDenied, "the Host and Origin headers must name this machine"))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// relay serves one method of the API in the form of its JSON route.
func relay[Request, Reply proto.Message](call func(context.Context, Request, ...grpc.CallOption) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		request = request.ProtoReflect().New().Interface().(Request)
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err == nil && r.Method == http.MethodPost {
			err = apijson.Unmarshal(body, request)
		}
		if err != nil {
			refuse(w, status.Error(codes.InvalidArgument, err.Error()))
			return
		}
		reply, err := call(r.Context(), request)
		if err != nil {
			refuse(w, err)
			return
		}
		answer(w, http.StatusOK, reply)
	}
}

var httpStatuses = map[codes.Code]int{
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.Unauthenticated:   http.StatusForbidden, // the command's key is at fault, so the page must not ask for one
	codes.PermissionDenied:  http.StatusForbidden,
	codes.NotFound:          http.StatusNotFound,
	codes.Aborted:           http.StatusConflict,
	codes.ResourceExhausted: http.StatusTooManyRequests,
	codes.Unavailable:       http.StatusServiceUnavailable,
}

func refuse(w http.ResponseWriter, err error) {
	code, ok := httpStatuses[status.Code(err)]
	if !ok {
		code = http.StatusInternalServerError
	}
	answer(w, code, status.Convert(err).Proto())
}

func answer(w http.ResponseWriter, code int, m proto.Message) {
	data, err := apijson.Marshal(m)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(data) // the caller may be gone
}
