package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
)

const (
	// maxRequest is the largest request, in either form. It is what providers take.
	maxRequest = 32 << 20
	// maxHealthRequest is all that is read from a caller without a key. It holds a service's name.
	maxHealthRequest = 1 << 10
	// bodyTimeout lets the largest request arrive, or its reply leave, at two megabits a second.
	bodyTimeout = 135 * time.Second
	// defaultTimeout leaves room for the reranker's first download, which a search waits for.
	defaultTimeout = 5 * time.Minute
)

var errTooLarge = status.Errorf(codes.ResourceExhausted, "the request is over the limit of %d bytes", maxRequest)

// admit takes in the whole of a request that is not gRPC's, within the limits, and returns
// when it is its turn to be decoded. It leaves the body decompressed. A provider's
// request has no type d.
func admit(w http.ResponseWriter, r *http.Request, d protoreflect.MessageDescriptor, decoded bool) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	apijson.SetBody(r, body)
	if !decoded {
		return nil
	}
	values, err := measureJSON(body, d)
	if err != nil {
		return err
	}
	return shareOf(r.Context()).awaitTurn(r.Context(), values)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxRequest {
		return nil, errTooLarge
	}
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(bodyTimeout)) // net/http's own writers all can
	body, err := apijson.ReadBody(w, r, maxRequest, shareOf(r.Context()).hold)
	switch {
	case errors.Is(err, apijson.ErrTooLarge):
		return nil, errTooLarge
	case errors.Is(err, errBusy):
		// Most clients read no reply until they have sent all.
		_, _ = io.CopyN(io.Discard, r.Body, maxRequest)
		return nil, errBusy
	case err != nil:
		return nil, err
	}
	_ = conn.SetReadDeadline(time.Time{})
	return body, nil
}

// A replyWriter ends a call's turn when its reply begins. It drops a caller that has a
// part of the room and does not read.
type replyWriter struct {
	http.ResponseWriter
	share *share
}

func (w replyWriter) Write(p []byte) (int, error) {
	w.share.endTurn()
	defer w.setDeadline()()
	return w.ResponseWriter.Write(p)
}

func (w replyWriter) Flush() {
	defer w.setDeadline()()
	_ = http.NewResponseController(w.ResponseWriter).Flush() // the caller may be gone
}

func (w replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w replyWriter) setDeadline() (lift func()) {
	if !w.share.isLarge() {
		return func() {}
	}
	conn := http.NewResponseController(w.ResponseWriter)
	_ = conn.SetWriteDeadline(time.Now().Add(bodyTimeout)) // net/http's own writers all can
	return func() { _ = conn.SetWriteDeadline(time.Time{}) }
}

func tooDeep(what any) error {
	return fault.Invalid.Errorf("%s: nested more than %d levels deep", what, chat.MaxDepth)
}

// checkNesting holds a request's metadata, filters and data to the depth of a chat
// message. Lists of messages and tools are checked as they are parsed.
func checkNesting(m protoreflect.Message) (err error) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			if !apijson.IsInline(field) {
				break
			} else if _, levels := countJSON(v.String()); levels > chat.MaxDepth {
				err = tooDeep(field.Name())
			}
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := 0; i < v.List().Len() && err == nil; i++ {
				err = checkNesting(v.List().Get(i).Message())
			}
		default:
			if s, ok := v.Message().Interface().(*structpb.Struct); !ok {
				err = checkNesting(v.Message())
			} else if deeper(structpb.NewStructValue(s), chat.MaxDepth) {
				err = tooDeep(field.Name())
			}
		}
		return err == nil
	})
	return err
}

func deeper(v *structpb.Value, levels int) bool {
	if levels == 0 {
		return v.GetStructValue() != nil || v.GetListValue() != nil
	}
	for _, member := range v.GetStructValue().GetFields() {
		if deeper(member, levels-1) {
			return true
		}
	}
	for _, member := range v.GetListValue().GetValues() {
		if deeper(member, levels-1) {
			return true
		}
	}
	return false
}

// withDeadline bounds a call that has no deadline, unless it asks to wait for vectors,
// which takes as long as there are texts.
func withDeadline(ctx context.Context, request any, timeout time.Duration) (context.Context, context.CancelFunc) {
	_, bounded := ctx.Deadline()
	if r, ok := request.(interface{ GetWait() bool }); bounded || ok && r.GetWait() {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}
