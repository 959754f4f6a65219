package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
)

// WithKey sends an API key with each call, unless the call's context has an
// "authorization" of its own. Only TLS keeps the key from the network.
func WithKey(key string) grpc.DialOption {
	if key == "" {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithPerRPCCredentials(header{"authorization", "Bearer " + key})
}

// WithTenant names the tenant that the operator acts on. A key has its own, and is
// refused if this names another.
func WithTenant(tenant string) grpc.DialOption {
	if tenant == "" {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithPerRPCCredentials(header{"winnow-tenant", tenant})
}

// WithCA connects over TLS, and trusts the certificates in a PEM file in place of
// the system's.
func WithCA(file string) (grpc.DialOption, error) {
	trust, err := credentials.NewClientTLSFromFile(file, "")
	if err != nil {
		return nil, fmt.Errorf("read the certificates in %s: %w", file, err)
	}
	return grpc.WithTransportCredentials(trust), nil
}

type header struct{ name, value string }

func (h header) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	if own, _ := metadata.FromOutgoingContext(ctx); len(own[h.name]) > 0 {
		return nil, nil
	}
	return map[string]string{h.name: h.value}, nil
}

func (header) RequireTransportSecurity() bool { return false }
