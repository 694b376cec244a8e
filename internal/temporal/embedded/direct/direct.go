// Package direct turns gRPC calls within one process into function calls. Most of an embedded server's calls go from
// one of its services to another, and the way through HTTP/2, TLS and a socket costs more than the work that they ask for.
//
// The first call of each method goes over the wire, and shows which function answers it. Later calls pass through the
// same interceptors at both ends, and share with the answering function only what the wire would have carried.
package direct

import (
	"context"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// ownMethods begins the methods that only one of a server's services has. Each of them answers a health check.
const ownMethods = "/temporal."

var errClosed = status.Error(codes.Unavailable, "the embedded server has stopped")

// Calls is the direct way to the services of one server.
type Calls struct {
	open     context.Context
	close    context.CancelFunc
	handlers sync.Map // from the full name of a method to its grpc.UnaryHandler
}

// New returns Calls that know no method yet.
func New() *Calls {
	c := &Calls{}
	c.open, c.close = context.WithCancel(context.Background())
	return c
}

// Close cancels the calls that are under way. Any further ones go over the wire.
func (c *Calls) Close() { c.close() }

// Learn must be the first interceptor of a service, so that the handler includes all others.
func (c *Calls) Learn(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if strings.HasPrefix(info.FullMethod, ownMethods) {
		c.handlers.LoadOrStore(info.FullMethod, handler)
	}
	return handler(ctx, request)
}

// Call must be the last interceptor of a client, since it skips any that follow.
func (c *Calls) Call(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	call := c.prepare(ctx, method)
	if call == nil {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	call.request = proto.Clone(request.(proto.Message))
	c.serve(ctx, call)
	return call.deliver(reply, options)
}

// CallFromOutside is Call for a client that is not part of the server. The handler gets a goroutine of its own, because
// a server that has failed ends the goroutine in which it finds that out, and one whose disk hangs heeds no deadline.
func (c *Calls) CallFromOutside(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	call := c.prepare(ctx, method)
	if call == nil {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	// Only the encoding refuses text that is not UTF-8, which the server could not store.
	call.request = request.(proto.Message).ProtoReflect().New().Interface()
	if err := transfer(request.(proto.Message), call.request); err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		growStack(0)
		c.serve(ctx, call)
	}()
	select {
	case <-done:
		return call.deliver(reply, options)
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	case <-c.open.Done():
		return errClosed
	}
}

// prepare returns nil for a call that has to go over the wire.
func (c *Calls) prepare(ctx context.Context, method string) *call {
	handler, known := c.handlers.Load(method)
	if !known || c.open.Err() != nil || ctx.Err() != nil {
		return nil
	}
	return &call{method: method, handler: handler.(grpc.UnaryHandler), err: errClosed}
}

// growStack gives a new goroutine the stack that a handler needs, in one step and while there is nothing on it. Go would
// otherwise double it several times, and move a hundred frames each time. The index keeps the array from being left out.
//
//go:noinline
func growStack(index int) byte {
	var room [40 << 10]byte
	return room[index]
}

// serve runs a call's handler, and gives the call the error that the wire would have.
func (c *Calls) serve(ctx context.Context, call *call) {
	served, cancel := c.serverContext(ctx, call)
	defer cancel()
	answer, err := call.handler(served, call.request)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = status.FromContextError(ctx.Err()).Err()
	case c.open.Err() != nil:
		err = errClosed
	case status.Code(err) == codes.Unknown:
		err = status.FromContextError(err).Err()
	}
	call.answer = answer
	call.err = err
}

// serverContext has the deadline, the cancellation and the headers of a client's context, but none of its values.
func (c *Calls) serverContext(client context.Context, call *call) (context.Context, func()) {
	var ctx context.Context
	var cancel context.CancelFunc
	if deadline, ok := client.Deadline(); ok {
		ctx, cancel = context.WithDeadline(c.open, deadline)
	} else {
		ctx, cancel = context.WithCancel(c.open)
	}
	unwatch := context.AfterFunc(client, cancel)
	headers, _ := metadata.FromOutgoingContext(client)
	ctx = grpc.NewContextWithServerTransportStream(metadata.NewIncomingContext(ctx, headers), call)
	return ctx, func() {
		unwatch()
		cancel()
	}
}

// transfer copies a message by way of its encoding.
func transfer(from, to proto.Message) error {
	encoded, err := proto.Marshal(from)
	if err == nil {
		err = proto.Unmarshal(encoded, to)
	}
	if err != nil {
		return status.Error(codes.Internal, err.Error())
	}
	return nil
}

// call is one call and its result. It is also where a handler leaves its trailer. None of Temporal's clients reads the
// headers of an answer.
type call struct {
	method  string
	handler grpc.UnaryHandler
	request proto.Message

	answer  any
	err     error
	trailer metadata.MD
}

func (c *call) deliver(reply any, options []grpc.CallOption) error {
	for _, option := range options {
		if wanted, ok := option.(grpc.TrailerCallOption); ok {
			*wanted.TrailerAddr = c.trailer
		}
	}
	if c.err != nil {
		return c.err
	}
	from := c.answer.(proto.Message)
	to := reply.(proto.Message)
	if from.ProtoReflect().Descriptor() != to.ProtoReflect().Descriptor() {
		return transfer(from, to) // The two ends of some methods have different types with the same encoding.
	}
	proto.Reset(to)
	proto.Merge(to, from)
	return nil
}

func (c *call) Method() string               { return c.method }
func (c *call) SetHeader(metadata.MD) error  { return nil }
func (c *call) SendHeader(metadata.MD) error { return nil }

func (c *call) SetTrailer(trailer metadata.MD) error {
	c.trailer = metadata.Join(c.trailer, trailer)
	return nil
}
