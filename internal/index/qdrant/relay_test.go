package qdrant

import (
	"context"
	"net"
	"path"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// A hook sees each call by the last part of its name. If it returns a reply or an
// error, the call goes no further.
type hook func(ctx context.Context, method string, request []byte) (proto.Message, error)

// A relay stands on loopback between a client and the tests' Qdrant.
type relay struct {
	t       *testing.T
	address string
	options []grpc.ServerOption
	server  *grpc.Server
	hook    atomic.Pointer[hook]
}

func newRelay(t *testing.T, options ...grpc.ServerOption) *relay {
	t.Helper()
	opts := server(t)
	upstream := open(t, Options{URL: opts.URL}, ownRecord{}).nodes.all[0]
	r := &relay{t: t, address: "127.0.0.1:0", options: options}
	r.options = append(r.options, grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		// An empty message keeps the fields that it does not know, so it can carry any.
		var request, reply emptypb.Empty
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		method, _ := grpc.MethodFromServerStream(stream)
		if h := r.hook.Load(); h != nil {
			if own, err := (*h)(stream.Context(), path.Base(method), request.ProtoReflect().GetUnknown()); err != nil {
				return err
			} else if own != nil {
				return stream.SendMsg(own)
			}
		}
		// This passes by the client's retries, so Qdrant's codes arrive as they are.
		ctx := metadata.AppendToOutgoingContext(stream.Context(), "api-key", opts.APIKey)
		call, err := upstream.NewStream(ctx, &grpc.StreamDesc{}, method)
		if err != nil {
			return err
		}
		_ = call.SendMsg(&request) // RecvMsg has the reason
		if err := call.RecvMsg(&reply); err != nil {
			return err
		}
		return stream.SendMsg(&reply)
	}))
	r.start()
	t.Cleanup(r.stop)
	return r
}

func (r *relay) start() {
	listener, err := net.Listen("tcp", r.address)
	check(r.t, err)
	server := grpc.NewServer(r.options...)
	r.address, r.server = listener.Addr().String(), server
	go func() { _ = server.Serve(listener) }() // until stop
}

func (r *relay) stop()      { r.server.Stop() }
func (r *relay) set(h hook) { r.hook.Store(&h) }
func (r *relay) clear()     { r.hook.Store(nil) }

func (r *relay) open(record Record) *Client {
	return open(r.t, Options{URL: "http://" + r.address}, record)
}
