package server

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/access"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

var faultCodes = map[fault.Kind]codes.Code{
	fault.Invalid:     codes.InvalidArgument,
	fault.NotFound:    codes.NotFound,
	fault.Conflict:    codes.Aborted,
	fault.Unavailable: codes.Unavailable,
	fault.Full:        codes.ResourceExhausted,
}

var sentinelCodes = map[error]codes.Code{
	memory.ErrInvalid:  codes.InvalidArgument,
	memory.ErrNotFound: codes.NotFound,
	memory.ErrConflict: codes.Aborted,
	access.ErrBadKey:   codes.Unauthenticated,
	access.ErrTooFast:  codes.ResourceExhausted,
}

// toStatus is the one place where errors become codes.
func toStatus(err error) *status.Status {
	if over, ok := errors.AsType[*compact.OverBudgetError](err); ok {
		s := status.New(codes.InvalidArgument, "budget: "+err.Error())
		if detailed, err := s.WithDetails(&winnowv1.OverBudget{Budget: int32(over.Budget), Required: int32(over.Required)}); err == nil {
			return detailed
		}
		return s
	}
	if invalid, ok := errors.AsType[*protovalidate.ValidationError](err); ok {
		var problems []string
		for _, v := range invalid.Violations[:min(len(invalid.Violations), 5)] {
			problems = append(problems, describeViolation(v))
		}
		return status.New(codes.InvalidArgument, strings.Join(problems, "; "))
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return status.New(faultCodes[f.Kind], err.Error())
	}
	for sentinel, code := range sentinelCodes {
		if errors.Is(err, sentinel) {
			return status.New(code, err.Error())
		}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err)
	}
	if s, ok := status.FromError(err); ok {
		return s
	}
	return status.New(codes.Internal, err.Error())
}

// describeViolation rewords the commonest, and lists the values of a field that takes only a few.
func describeViolation(v *protovalidate.Violation) string {
	field := protovalidate.FieldPathString(v.Proto.GetField())
	switch v.Proto.GetRuleId() {
	case "enum.defined_only":
		return field + ": it must be " + apijson.Choices(v.FieldDescriptor.Enum())
	case "string.min_len", "repeated.min_items":
		if v.RuleValue.Uint() == 1 {
			return field + ": it is missing or empty"
		}
	case "string.in":
		var words []string
		for i, list := 0, v.RuleValue.List(); i < list.Len(); i++ {
			if word := list.Get(i).String(); word != "" {
				words = append(words, strconv.Quote(word))
			}
		}
		return field + ": it must be one of " + strings.Join(words, ", ")
	}
	return v.String()
}
