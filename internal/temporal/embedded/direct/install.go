package direct

import (
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/service/frontend"
	"go.temporal.io/server/service/history"
	"go.temporal.io/server/service/matching"
	"go.temporal.io/server/temporal"
	"go.uber.org/fx"
	"google.golang.org/grpc"
)

// Temporal has no option for the interceptors between its services. So the modules that build the services are
// extended, and a server's Calls reach them inside its provider of TLS. A server without Calls stays as it is.
func init() {
	history.Module = fx.Options(history.Module, fx.Decorate(learning, calling))
	matching.Module = fx.Options(matching.Module, fx.Decorate(learning, calling))
	frontend.Module = fx.Options(frontend.Module, fx.Decorate(learningInFrontend, calling))
}

type carrier struct {
	encryption.TLSConfigProvider
	calls *Calls
}

// Option takes the place of temporal.WithTLSConfigFactory, and makes a server use the Calls.
func (c *Calls) Option(tls encryption.TLSConfigProvider) temporal.ServerOption {
	return temporal.WithTLSConfigFactory(carrier{tls, c})
}

func learning(options []grpc.ServerOption, tls encryption.TLSConfigProvider) []grpc.ServerOption {
	if carried, ok := tls.(carrier); ok {
		return append(options, grpc.UnaryInterceptor(carried.calls.Learn)) // gRPC puts this one before any chain.
	}
	return options
}

func learningInFrontend(server frontend.GrpcServerOptions, tls encryption.TLSConfigProvider) frontend.GrpcServerOptions {
	server.Options = learning(server.Options, tls)
	return server
}

type dialOptions = map[primitives.ServiceName][]grpc.DialOption

func calling(options dialOptions, tls encryption.TLSConfigProvider) dialOptions {
	if carried, ok := tls.(carrier); ok {
		for _, service := range []primitives.ServiceName{primitives.HistoryService, primitives.MatchingService} {
			options[service] = append(options[service], grpc.WithChainUnaryInterceptor(carried.calls.Call))
		}
	}
	return options
}
