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

	"github.com/winnow/winnow/internal/apijson"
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

// withDeadline bounds a call that has no deadline, unless it asks to wait for vectors,
// which takes as long as there are texts.
func withDeadline(ctx context.Context, request any, timeout time.Duration) (context.Context, context.CancelFunc) {
	_, bounded := ctx.Deadline()
	if r, ok := request.(interface{ GetWait() bool }); bounded || ok && r.GetWait() {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}
