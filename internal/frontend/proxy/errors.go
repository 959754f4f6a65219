package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
)

// An apiError is an error of Winnow's own, as opposed to one from upstream.
type apiError struct {
	status  int
	code    string
	message string
}

func (e *apiError) Error() string { return e.message }

func apiErrorf(status int, code, format string, args ...any) *apiError {
	return &apiError{status, code, fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) *apiError {
	return apiErrorf(http.StatusBadRequest, "invalid_request", format, args...)
}

// workingRoom is enough for a few tool results beside the parts that may not be left out.
const workingRoom = 16000

// overBudget has OpenAI's own code, which agent frameworks look for.
func overBudget(required, budget int) *apiError {
	return apiErrorf(http.StatusBadRequest, "context_length_exceeded",
		"budget: the instructions, tools and latest message need %d tokens, and the budget is %d: "+
			"raise it to about %d, which leaves room to work, or name none, and Winnow compacts when that pays",
		required, budget, (required+workingRoom+999)/1000*1000)
}

// errorCodes are OpenAI's own, where it has one.
var errorCodes = map[int]string{
	http.StatusUnauthorized:          "invalid_api_key",
	http.StatusForbidden:             "permission_denied",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_exceeded",
	http.StatusServiceUnavailable:    "unavailable",
}

func toAPIError(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	s := status.Convert(err)
	switch {
	case client.OverBudget(err) != nil:
		return &apiError{http.StatusBadRequest, "context_length_exceeded", s.Message()}
	case s.Code() == codes.InvalidArgument, s.Code() == codes.NotFound: // a 404 would be read as a missing model
		return invalidf("%s", s.Message())
	case s.Code() == codes.PermissionDenied:
		return &apiError{http.StatusForbidden, "permission_denied", s.Message()}
	case s.Code() == codes.ResourceExhausted && strings.HasPrefix(s.Message(), "grpc: "): // and not a full disk
		return &apiError{http.StatusRequestEntityTooLarge, "request_too_large", s.Message()}
	}
	return &apiError{http.StatusServiceUnavailable, "unavailable", s.Message()}
}

// detail returns the fields that every provider's errors have.
func (e *apiError) detail() object {
	kind := "invalid_request_error"
	if e.status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return object{"type": kind, "message": "winnow: " + e.message}
}

// writeError answers in the provider's own form of error, so that its SDK shows it.
func (p *provider) writeError(w http.ResponseWriter, err error) {
	e := toAPIError(err)
	if e.status != http.StatusBadGateway && e.status != http.StatusServiceUnavailable && e.status != http.StatusTooManyRequests {
		w.Header().Set("X-Should-Retry", "false") // both providers' SDKs obey it
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.status)
	_ = json.NewEncoder(w).Encode(p.errorBody(e)) // the caller may be gone
}
