package server

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"

	"buf.build/go/protovalidate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/access"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// interceptor does for every call what no handler should repeat: it checks the role
// and the request, audits and measures, turns errors into codes, and keeps a panic
// to its own call.
type interceptor struct {
	Options
	observer *observer
}

// A call is one use of a method.
type call struct {
	*interceptor
	ctx        context.Context
	caller     access.Caller
	rule       rule
	auditTrail auditTrail
	reserved   reservation
}

func (i *interceptor) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	if isHealth(info.FullMethod) {
		return handle(ctx, request)
	}
	if decoded := ctx.Value(decodedKey{}); decoded != nil {
		request = decoded
	}
	err = i.run(ctx, info.FullMethod, func(c *call) (err error) {
		if c.rule != operatorRule { // a call on the whole store takes as long as the store is large
			var cancel context.CancelFunc
			c.ctx, cancel = withDeadline(c.ctx, request, i.Timeout)
			defer cancel()
		}
		if err := c.onRequest(request); err != nil {
			return err
		}
		if reply, err = handle(c.ctx, request); c.goesOnUnstored(request, err) {
			reply, err = handle(c.ctx, request)
		}
		if err == nil {
			c.onReply(reply)
		}
		return err
	})
	return reply, err
}

func (i *interceptor) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if isHealth(info.FullMethod) {
		return handle(server, stream)
	}
	return i.run(stream.Context(), info.FullMethod, func(c *call) error { return handle(server, checkedStream{stream, c}) })
}

func (i *interceptor) run(ctx context.Context, method string, handle func(*call) error) (err error) {
	share := shareOf(ctx)
	if !share.join() {
		return toStatus(context.Canceled).Err()
	}
	defer share.handlers.Done()
	ctx = withProxiedCaller(ctx)
	ctx, done := i.observer.begin(ctx, method[1:], metadataCarrier(ctx))
	if isUrgent(method) {
		ctx = fault.Urgent(ctx)
	}
	c := &call{interceptor: i, ctx: ctx, caller: access.CallerOf(ctx)}
	c.auditTrail.Method = path.Base(method)
	defer c.reserved.release()
	defer func() {
		if cause := recover(); cause != nil {
			if _, plain := cause.(runtime.Error); !plain {
				cause = fmt.Sprintf("a %T", cause) // it may hold users' text
			}
			i.Log.Error("panic", "method", method, "cause", cause, "stack", string(debug.Stack()))
			err = errors.New(internalFault)
		}
		if fault.Full.Is(err) {
			markFull(ctx)
		}
		s := toStatus(err)
		c.finishAudit(s.Code())
		done(s.Code().String(), i.observer.failure(ctx, method[1:], s.Code(), err))
		if c.caller.HasKey() {
			s = sanitizeStatus(s, i.Sanitize)
		}
		err = s.Err()
	}()
	if c.rule, err = authorize(c.caller, method); err != nil {
		return err
	}
	return handle(c)
}

// withProxiedCaller finds the caller of a call that the proxy makes, whom the router
// has authenticated already. Every other call comes from the router, with its caller.
func withProxiedCaller(ctx context.Context) context.Context {
	if from, ok := peer.FromContext(ctx); !ok || from.Addr.Network() != "bufconn" {
		return ctx
	}
	if c := metadata.ValueFromIncomingContext(ctx, callerField); len(c) == 3 {
		return access.WithCaller(ctx, access.Caller{Name: c[0], Tenant: c[1], Role: access.RoleNamed(c[2])})
	}
	return ctx
}

// onRequest checks and audits each request before its handler sees it.
func (c *call) onRequest(request any) error {
	m := request.(proto.Message)
	if err := checkNesting(m.ProtoReflect()); err != nil {
		return err
	}
	var opts []protovalidate.ValidationOption
	if proto.Size(m) > smallRequest {
		opts = append(opts, protovalidate.WithFailFast()) // a violation takes a kilobyte
	}
	if err := protovalidate.Validate(m, opts...); err != nil {
		return err
	}
	if err := restrictStore(c.caller, request); err != nil {
		return err
	}
	if err := c.audit(m); err != nil {
		return err
	}
	return c.reserve(m)
}

// onReply audits, measures and sanitizes each reply before it is sent.
func (c *call) onReply(reply any) {
	c.reserved.release()
	if c.rule.audited {
		c.auditTrail.note(reply.(proto.Message).ProtoReflect())
	}
	if prompt, ok := reply.(interface {
		GetReceipt() *winnowv1.Receipt
		GetTokens() int32
	}); ok {
		c.observer.metrics.Prompt(int(prompt.GetTokens()), int(prompt.GetReceipt().GetUncompactedTokens()))
		if c.reserved.note != "" {
			prompt.GetReceipt().Notes = append(prompt.GetReceipt().Notes, c.reserved.note)
		}
	}
	if c.caller.HasKey() {
		sanitizeReply(reply, c.Sanitize)
	}
}

// A checkedStream checks its key at every message, since it may outlast it.
type checkedStream struct {
	grpc.ServerStream
	*call
}

func (s checkedStream) Context() context.Context { return s.ctx }

func (s checkedStream) RecvMsg(request any) error {
	if err := deliver(s.ctx); err != nil {
		return err
	}
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	if err := s.Keys.Check(s.ctx, s.caller); err != nil {
		return err
	}
	return s.onRequest(request)
}

func (s checkedStream) SendMsg(reply any) error {
	if err := s.Keys.Check(s.ctx, s.caller); err != nil {
		return err
	}
	s.onReply(reply)
	return s.ServerStream.SendMsg(reply)
}
