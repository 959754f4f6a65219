package server

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"buf.build/go/protovalidate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

// interceptor does for every call what no handler should repeat: it validates
// requests, turns errors into codes, and keeps a panic to its own call.
type interceptor struct{ log *slog.Logger }

func (i interceptor) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	defer i.finish(info.FullMethod, &err)
	if err := validate(request); err != nil {
		return nil, err
	}
	return handle(ctx, request)
}

func (i interceptor) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer i.finish(info.FullMethod, &err)
	return handle(server, validatingStream{stream})
}

func (i interceptor) finish(method string, err *error) {
	if cause := recover(); cause != nil {
		i.log.Error("panic", "method", method, "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("a fault in Winnow, recorded in its log: %v", cause)
	}
	if *err == nil {
		return
	}
	s := toStatus(*err)
	if s.Code() == codes.Internal {
		i.log.Error("call failed", "method", method, "error", *err)
	}
	*err = s.Err()
}

func validate(request any) error {
	return protovalidate.Validate(request.(proto.Message))
}

type validatingStream struct{ grpc.ServerStream }

func (s validatingStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	return validate(request)
}
