package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"connectrpc.com/connect"
	"google.golang.org/grpc/codes"
)

// statusCallerGone is only for the metrics. It is nginx's.
const statusCallerGone = 499

// refusalStatus has the codes with which the router refuses a request.
var refusalStatus = map[codes.Code]int{
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.Unimplemented:     http.StatusNotImplemented,
	codes.Canceled:          statusCallerGone,
	codes.Unauthenticated:   http.StatusUnauthorized,
	codes.PermissionDenied:  http.StatusForbidden,
	codes.ResourceExhausted: http.StatusTooManyRequests,
}

var grpcErrors = connect.NewErrorWriter()

// refuse answers in the form that the caller speaks.
func (rt *router) refuse(w http.ResponseWriter, r *http.Request, err error) {
	s := toStatus(err)
	code, message := s.Code(), s.Message()
	status, known := refusalStatus[code]
	switch {
	case errors.Is(err, errTooLarge):
		status = http.StatusRequestEntityTooLarge
	case !known: // the caller may be anyone, so the cause is for the log
		status = http.StatusServiceUnavailable
		code = codes.Unavailable
		message = "the record cannot be read now, so no key can be checked"
	case status == http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	rpcErr := connect.NewError(connect.Code(code), errors.New(message))
	if errors.Is(err, errBusy) {
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		detail, _ := connect.NewErrorDetail(retryInfo) // it always marshals
		rpcErr.AddDetail(detail)
	} else if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1") // a key's allowance is whole again by then
	}
	rt.observer.refusal(r, status, err)
	switch {
	case isGRPC(r):
		_ = grpcErrors.Write(w, r, rpcErr) // the caller may be gone
	case rt.Proxy.Serves(r):
		rt.Proxy.Refuse(w, r, status, message)
	default:
		writeError(w, status, code, message)
	}
}

// writeError answers in the form that the routes give their errors.
func writeError(w http.ResponseWriter, status int, code codes.Code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"code": code, "message": message, "details": []any{}}) // the caller may be gone
}
