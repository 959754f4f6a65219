// Package client connects Go programs to a Winnow server.
package client

import (
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxReply is well above the server's limit on a request, since a reply may
// hold all of a request and more.
const maxReply = 256 << 20

// Client has every method of the API. It is safe for concurrent use.
type Client struct {
	winnowv1.AccessServiceClient
	winnowv1.AdminServiceClient
	winnowv1.ArchiveServiceClient
	winnowv1.DocumentServiceClient
	winnowv1.ExplainServiceClient
	winnowv1.MemoryServiceClient
	winnowv1.PromptServiceClient
	winnowv1.SessionServiceClient
	winnowv1.TaskServiceClient
	winnowv1.UsageServiceClient

	conn *grpc.ClientConn
}

// New returns a client of the server at target, which is "host:port",
// "https://host:port" for TLS, or "unix:" and a socket's path. It connects on first use.
func New(target string, opts ...grpc.DialOption) (*Client, error) {
	transport := insecure.NewCredentials()
	if host, ok := strings.CutPrefix(target, "https://"); ok {
		target = host
		transport = credentials.NewTLS(nil)
	}
	target = strings.TrimSuffix(strings.TrimPrefix(target, "http://"), "/")
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
	}
	conn, err := grpc.NewClient(target, append(defaults, opts...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", target, err)
	}
	return &Client{
		AccessServiceClient:   winnowv1.NewAccessServiceClient(conn),
		AdminServiceClient:    winnowv1.NewAdminServiceClient(conn),
		ArchiveServiceClient:  winnowv1.NewArchiveServiceClient(conn),
		DocumentServiceClient: winnowv1.NewDocumentServiceClient(conn),
		ExplainServiceClient:  winnowv1.NewExplainServiceClient(conn),
		MemoryServiceClient:   winnowv1.NewMemoryServiceClient(conn),
		PromptServiceClient:   winnowv1.NewPromptServiceClient(conn),
		SessionServiceClient:  winnowv1.NewSessionServiceClient(conn),
		TaskServiceClient:     winnowv1.NewTaskServiceClient(conn),
		UsageServiceClient:    winnowv1.NewUsageServiceClient(conn),
		conn:                  conn,
	}, nil
}

// Close ends the connection.
func (c *Client) Close() error {
	return c.conn.Close()
}
