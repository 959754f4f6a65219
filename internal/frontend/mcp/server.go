// Package mcp offers Winnow's search and memory as Model Context Protocol tools.
// It is a client of the gRPC API, and has no other way in.
package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
)

// defaultIndexWait is well under the 60 seconds after which most MCP clients
// give a call up, and leaves time for the search itself.
const defaultIndexWait = 10 * time.Second

// Options say what a server's tools work on.
type Options struct {
	// Project is the folder to keep indexed, from walk.Resolve; empty for none.
	Project string
	// Collections are searched along with the project's, unless a call names others.
	Collections []string
	// Allow lists the folders besides Project that the ingest tool may read,
	// from walk.Resolve.
	Allow []string
	// User owns the global memories.
	User string
	// LocalUser, where there is no Project, owns the memories that are not global.
	LocalUser string
	// Data is Winnow's data folder, which is never read.
	Data string
	// IndexWait is how long a call waits for indexing, which then goes on without it.
	IndexWait time.Duration
	Version   string
}

// Server holds the tools. Any number of MCP clients may use it at once.
type Server struct {
	api     *client.Client
	opts    Options
	project *project // nil if there is none
	tools   *sdk.Server

	background context.Context // of the work that outlasts a call
	stop       context.CancelFunc
	work       sync.WaitGroup
}

// New returns a server, and starts indexing its project.
func New(api *client.Client, opts Options) *Server {
	if opts.IndexWait == 0 {
		opts.IndexWait = defaultIndexWait
	}
	s := &Server{api: api, opts: opts}
	s.background, s.stop = context.WithCancel(context.Background())
	if opts.Project != "" {
		s.project = newProject(api, opts.Project, opts.Data)
		s.work.Go(func() { s.project.follow(s.background) })
	}
	s.tools = sdk.NewServer(&sdk.Implementation{Name: "winnow", Title: "Winnow", Version: opts.Version}, &sdk.ServerOptions{
		Instructions: "Search before reading files at a guess. Recall before asking what the user may have said in an earlier conversation.",
	})
	s.addSearch()
	s.addDocuments()
	s.addMemory()
	s.addExpand()
	return s
}

// Serve talks to one client over a pair of streams, until in or ctx ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.tools.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}})
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// Close ends any indexing. What has been stored stays, and is not sent again.
func (s *Server) Close() {
	s.stop()
	s.work.Wait()
}

// What a tool does to the store, which clients read to decide whether to ask first.
var (
	reads   = &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	adds    = &sdk.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	removes = &sdk.ToolAnnotations{IdempotentHint: true, OpenWorldHint: new(false)}
)

// addTool adds a tool that answers in text alone: a client that shows its model
// structured content as well would pay for everything twice.
func addTool[In any](s *Server, tool *sdk.Tool, run func(context.Context, In) (string, error)) {
	addContentTool(s, tool, func(ctx context.Context, in In) ([]sdk.Content, error) {
		text, err := run(ctx, in)
		return []sdk.Content{&sdk.TextContent{Text: text}}, err
	})
}

func addContentTool[In any](s *Server, tool *sdk.Tool, run func(context.Context, In) ([]sdk.Content, error)) {
	schema := schemaOf[In]()
	tool.InputSchema = schema
	s.tools.AddTool(tool, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if r.Extra != nil { // it came over HTTP
			ctx = withKeyOf(ctx, r.Extra.Header)
		}
		result := &sdk.CallToolResult{}
		in, err := decode[In](schema, r.Params.Arguments)
		if err == nil {
			result.Content, err = run(ctx, in)
		}
		if err != nil {
			result.Content = nil
			result.SetError(errors.New(status.Convert(err).Message()))
		}
		return result, nil
	})
}
