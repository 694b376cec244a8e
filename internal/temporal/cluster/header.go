package cluster

import (
	"context"
	"net/url"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// resourceHeader is where the SDK repeats a request's workflow id, schedule id or task queue, as a hint for routing.
const resourceHeader = "temporal-resource-id"

// escapeResourceHeader lets ids hold any letter. They are made of business keys and flow names, but gRPC refuses to send
// a header that is not printable ASCII, so a workflow with such an id could never report its progress.
func escapeResourceHeader(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	headers, _ := metadata.FromOutgoingContext(ctx)
	for i, id := range headers.Get(resourceHeader) {
		if strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
			headers[resourceHeader][i] = url.PathEscape(id)
			ctx = metadata.NewOutgoingContext(ctx, headers)
		}
	}
	return invoke(ctx, method, request, reply, conn, options...)
}
