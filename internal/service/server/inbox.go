package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
)

// An inbox is the body of a gRPC call, which hands on a message only when it is asked
// for and has had its turn. Left to itself, gRPC reads a stream as fast as it is sent,
// however far behind its handler is.
type inbox struct {
	*io.PipeReader
	out    *io.PipeWriter
	body   io.ReadCloser
	coding string
	conn   *http.ResponseController
	input  protoreflect.MessageDescriptor
	share  *share
}

type inboxKey struct{}

// methodAt returns the method that a gRPC path names, or nil.
func methodAt(path string) protoreflect.MethodDescriptor {
	d, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", ".")))
	method, _ := d.(protoreflect.MethodDescriptor)
	return method
}

func (rt *router) grpc(w http.ResponseWriter, r *http.Request) error {
	method := methodAt(r.URL.Path)
	if method == nil {
		r.Body = http.NoBody
		rt.rpc.ServeHTTP(w, r) // which says that there is none
		return nil
	}
	in := &inbox{body: r.Body, coding: r.Header.Get("Grpc-Encoding"), conn: http.NewResponseController(w), input: method.Input(), share: shareOf(r.Context())}
	if method.IsStreamingClient() {
		in.PipeReader, in.out = io.Pipe()
		r = r.WithContext(context.WithValue(r.Context(), inboxKey{}, in))
		r.Body = in
	} else if message, err := in.receive(r.Context(), true); err == nil {
		r.Body = io.NopCloser(message)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	rt.rpc.ServeHTTP(w, r)
	return nil
}

func (in *inbox) Close() error { return errors.Join(in.PipeReader.Close(), in.body.Close()) }

// deliver lets gRPC have the next message of a call, if its requests are a stream.
func deliver(ctx context.Context) error {
	in, ok := ctx.Value(inboxKey{}).(*inbox)
	if !ok {
		return nil
	}
	in.share.endMessage()
	message, err := in.receive(ctx, in.share.isLarge())
	switch {
	case errors.Is(err, io.EOF):
		return in.out.Close()
	case err == nil:
		_, err = io.Copy(in.out, message)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// receive returns the next message in its frame, or [io.EOF]. Unless it is due, the
// caller may take as long as it likes to begin.
func (in *inbox) receive(ctx context.Context, due bool) (io.Reader, error) {
	message, err := in.read(due)
	if err != nil {
		return nil, err
	}
	values, err := measureWire(message, in.input)
	if err == nil {
		err = in.share.awaitTurn(ctx, values)
	}
	header := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))
	return io.MultiReader(bytes.NewReader(header), bytes.NewReader(message)), err
}

func (in *inbox) read(due bool) ([]byte, error) {
	defer in.conn.SetReadDeadline(time.Time{}) //nolint:errcheck // net/http's own writers all can
	if due {
		_ = in.conn.SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	var header [5]byte // whether it is compressed, and its length
	if _, err := io.ReadFull(in.body, header[:]); errors.Is(err, io.EOF) {
		return nil, io.EOF
	} else if err != nil {
		return nil, notWhole(err)
	}
	_ = in.conn.SetReadDeadline(time.Now().Add(bodyTimeout))
	frame := &io.LimitedReader{R: in.body, N: int64(binary.BigEndian.Uint32(header[1:]))}
	if frame.N > maxRequest {
		return nil, errTooLarge
	}
	content, err := io.Reader(frame), error(nil)
	if header[0] != 0 {
		compressor := encoding.GetCompressor(in.coding)
		if compressor == nil {
			return nil, status.Errorf(codes.Unimplemented, "grpc-encoding: a message may be compressed with gzip, not %.40q", in.coding)
		}
		if content, err = compressor.Decompress(frame); err != nil {
			return nil, notWhole(err)
		}
	}
	message, err := io.ReadAll(apijson.Metered(io.LimitReader(content, maxRequest+1), in.share.hold))
	switch {
	case errors.Is(err, errBusy):
		return nil, err
	case err != nil:
		return nil, notWhole(err)
	case len(message) > maxRequest:
		return nil, errTooLarge
	case frame.N > 0:
		return nil, notWhole(io.ErrUnexpectedEOF)
	}
	return message, nil
}

func notWhole(cause error) error {
	return fault.Invalid.Errorf("the request did not arrive whole: %v", cause) // not wrapped: an EOF here is not the stream's end
}
