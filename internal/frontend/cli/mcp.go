package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/mcp"
	"github.com/winnow/winnow/internal/frontend/owner"
	"github.com/winnow/winnow/internal/frontend/walk"
)

func init() { register(newMCP) }

func newMCP(e *env) *cobra.Command {
	opts := mcp.Options{Version: owner.Version()}
	var listen string
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupUse,
		Short:   "Give an MCP client search and memory",
		Long: `Give an MCP client search and memory, on standard input and output or over HTTP.

Started inside a git repository, it keeps that repository indexed as a collection
of its own, and memories belong to it unless they are marked global. Started
anywhere else it indexes nothing, and searches what "winnow ingest" has stored.`,
		Example: `  claude mcp add winnow -- winnow mcp
  winnow mcp --project ~/src/shop --collection handbook
  winnow mcp --listen 127.0.0.1:7701`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return resolveFolders(&opts) },
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			cfg, err := e.config()
			if err != nil {
				return err
			}
			opts.Data = cfg.Data
			if listen != "" {
				return e.serveMCP(ctx, c, opts, listen)
			}
			server := mcp.New(c, opts)
			defer server.Close()
			return server.Serve(ctx, interruptible(ctx, e.Stdin), e.Stdout)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Project, "project", "", "keep this `folder` indexed (default: the git repository around the working folder)")
	flags.StringArrayVarP(&opts.Collections, "collection", "c", nil, "the `name` of a collection to search by default, with the project (repeatable)")
	flags.StringArrayVar(&opts.Allow, "allow", nil, "let the ingest tool read this `folder` too (repeatable)")
	userFlag(cmd, &opts.User)
	flags.StringVar(&opts.LocalUser, "local-user", "", "outside a project, the `name` of the user who owns the memories that are not global")
	flags.StringVar(&listen, "listen", "", "serve streamable HTTP at /mcp on this loopback `host:port`")
	return cmd
}

func resolveFolders(opts *mcp.Options) error {
	if opts.User == "" {
		return usageErrorf("--user needs a name")
	}
	var folders []*string
	for i := range opts.Allow {
		folders = append(folders, &opts.Allow[i])
	}
	if opts.Project == "" {
		opts.Project = mcp.FindProject(".")
	} else {
		folders = append(folders, &opts.Project)
	}
	for _, folder := range folders {
		info, err := os.Stat(*folder)
		if err != nil || !info.IsDir() {
			return usageErrorf("%q is not a folder", *folder)
		}
		if *folder, err = walk.Resolve(*folder); err != nil {
			return err
		}
	}
	return nil
}

func (e *env) serveMCP(ctx context.Context, c *client.Client, opts mcp.Options, listen string) error {
	addr, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil || !addr.IP.IsLoopback() {
		return usageErrorf("--listen takes a loopback address such as 127.0.0.1:7701, since the tools read this machine's files; not %q", listen)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	server := mcp.New(c, opts)
	defer server.Close()
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.Handler())
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })() // its only errors are those of closed listeners

	e.tellf("Serving MCP at http://%s/mcp\n", listener.Addr())
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve MCP: %w", err)
	}
	return nil
}
