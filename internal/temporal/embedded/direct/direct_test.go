package direct_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"example.com/tranche/internal/temporal/embedded/direct"
)

const method = "/temporal.Service/Method"

var errWire = status.Error(codes.Unimplemented, "over the wire")

func overTheWire(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
	return errWire
}

// serve returns Calls that have learnt a handler, which their first call does not reach.
func serve(t *testing.T, name string, handler grpc.UnaryHandler) *direct.Calls {
	calls := direct.New()
	t.Cleanup(calls.Close)
	_, err := calls.Learn(t.Context(), nil, &grpc.UnaryServerInfo{FullMethod: name}, func(ctx context.Context, request any) (any, error) {
		if request == nil {
			return nil, nil
		}
		return handler(ctx, request)
	})
	require.NoError(t, err)
	return calls
}

func ask(ctx context.Context, calls *direct.Calls, name string) error {
	return calls.CallFromOutside(ctx, name, wrapperspb.String(""), wrapperspb.String(""), nil, overTheWire)
}

func untilCancelled(ctx context.Context, _ any) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestTheEndsShareOnlyWhatTheWireCarries(t *testing.T) {
	type private struct{}
	calls := serve(t, method, func(ctx context.Context, request any) (any, error) {
		require.Nil(t, ctx.Value(private{}))
		text := request.(*wrapperspb.StringValue)
		text.Value += metadata.ValueFromIncomingContext(ctx, "header")[0]
		return text, grpc.SetTrailer(ctx, metadata.Pairs("trailer", "c"))
	})
	ctx := metadata.AppendToOutgoingContext(context.WithValue(t.Context(), private{}, true), "header", "b")
	request := wrapperspb.String("a")
	var reply wrapperspb.BytesValue
	var trailer metadata.MD
	require.NoError(t, calls.Call(ctx, method, request, &reply, nil, overTheWire, grpc.Trailer(&trailer)))
	require.Equal(t, "a", request.GetValue())
	require.Equal(t, "ab", string(reply.GetValue()))
	require.Equal(t, []string{"c"}, trailer.Get("trailer"))
}

func TestAReplyOfTheSameTypeIsACopy(t *testing.T) {
	kept := wrapperspb.Bytes([]byte("a"))
	calls := serve(t, method, func(context.Context, any) (any, error) { return kept, nil })
	var reply wrapperspb.BytesValue
	require.NoError(t, calls.Call(t.Context(), method, wrapperspb.String(""), &reply, nil, overTheWire))
	kept.Value[0] = 'b'
	require.Equal(t, "a", string(reply.GetValue()))
}

func TestTextThatIsNotUTF8DoesNotGetIn(t *testing.T) {
	calls := serve(t, method, func(_ context.Context, request any) (any, error) { return request, nil })
	err := calls.CallFromOutside(t.Context(), method, wrapperspb.String("\xff"), wrapperspb.String(""), nil, overTheWire)
	require.Equal(t, codes.Internal, status.Code(err))
}

func TestOtherMethodsGoOverTheWire(t *testing.T) {
	const health = "/grpc.health.v1.Health/Check"
	calls := serve(t, health, untilCancelled)
	require.Equal(t, errWire, ask(t.Context(), calls, health))
	require.Equal(t, errWire, ask(t.Context(), calls, method))
}

func TestACallEndsWithItsClientOrItsServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := serve(t, method, func(ctx context.Context, request any) (any, error) {
		cancel()
		return untilCancelled(ctx, request)
	})
	require.Equal(t, codes.Canceled, status.Code(ask(ctx, calls, method)))

	calls = serve(t, method, func(context.Context, any) (any, error) { return untilCancelled(t.Context(), nil) })
	ctx, cancel = context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.Equal(t, codes.DeadlineExceeded, status.Code(ask(ctx, calls, method)), "even if the handler hangs")

	calls = serve(t, method, func(ctx context.Context, request any) (any, error) {
		calls.Close()
		return untilCancelled(ctx, request)
	})
	require.Equal(t, codes.Unavailable, status.Code(ask(t.Context(), calls, method)))
	require.Equal(t, errWire, ask(t.Context(), calls, method))
}

func TestAServerThatEndsItsGoroutineSparesTheCaller(t *testing.T) {
	calls := serve(t, method, func(context.Context, any) (any, error) {
		runtime.Goexit()
		return nil, nil
	})
	require.Equal(t, codes.Unavailable, status.Code(ask(t.Context(), calls, method)))
}
