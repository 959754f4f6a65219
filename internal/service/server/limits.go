package server

import (
	"bytes"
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
	// bodyTimeout lets the largest request arrive at two megabits a second.
	bodyTimeout = 135 * time.Second
	// defaultTimeout leaves room for the reranker's first download, which a search waits for.
	defaultTimeout = 5 * time.Minute
)

var errTooLarge = status.Errorf(codes.ResourceExhausted, "the request is over the limit of %d bytes", maxRequest)

// readBody takes in the whole of a request that is not gRPC's, within the limits,
// and leaves it decompressed.
func readBody(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > maxRequest {
		return errTooLarge
	}
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(bodyTimeout)) // net/http's own writers all can
	body, err := apijson.ReadBody(w, r, maxRequest)
	if errors.Is(err, apijson.ErrTooLarge) {
		return errTooLarge
	} else if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	r.Header.Del("Content-Encoding")
	r.Header.Del("Content-Length")
	_ = conn.SetReadDeadline(time.Time{})
	return nil
}

func tooDeep(what any) error {
	return fault.Invalid.Errorf("%s: nested more than %d levels deep", what, chat.MaxDepth)
}

// nestsBeyond reports whether JSON has more than so many levels.
func nestsBeyond[Text string | []byte](text Text, levels int) bool {
	for i, quoted := 0, false; i < len(text) && levels >= 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			levels--
		case c == '}' || c == ']':
			levels++
		}
	}
	return levels < 0
}

// checkNesting holds a request's metadata, filters and data to the depth of a chat
// message. Lists of messages and tools are checked as they are parsed.
func checkNesting(m protoreflect.Message) (err error) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			if apijson.IsInline(field) && nestsBeyond(v.String(), chat.MaxDepth) {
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
