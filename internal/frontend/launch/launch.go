// Package launch starts a coding agent with its model calls going through Winnow. It is a
// client of the gRPC API.
//
// The proxy runs in this process, on a port of its own, so each run has its own upstream
// and leaves nothing behind. The agent is told of it by flags and variables alone.
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/proxy"
)

const (
	// mcpName is the name of Winnow's MCP server in every agent.
	mcpName   = "winnow"
	mcpPrefix = "mcp__" + mcpName + "__"
	// drainTimeout bounds the wait for requests that are under way when the agent exits.
	drainTimeout = time.Second
)

// An agent is one program that can be run.
type agent struct {
	npm string // the package that installs it
	// connect points it at the gateway and at MCP.
	connect func(setup) (connection, error)
	// identify says what a request is, by its headers.
	identify func(http.Header) origin
	// toolPrefix is what it puts before the names of Winnow's tools.
	toolPrefix string
	// turnsHaveTools says that a request with none is a side request, which no header shows.
	turnsHaveTools bool
	// window is the most that it lets a prompt grow to, if that may be less than the model takes.
	window int
}

var agents = map[string]agent{"claude": claude, "codex": codex, "opencode": opencode}

// Agents returns the names of those that can be run.
func Agents() []string { return slices.Sorted(maps.Keys(agents)) }

// A setup is what an agent is connected to.
type setup struct {
	args    []string // the user's
	gateway string   // its URL
	mcp     []string // the command
	scratch string   // a private folder, which goes when the agent exits
}

// A connection is how to start an agent, and where its requests were meant to go.
type connection struct {
	args, env []string
	// upstream returns the URL for a request, whose path is what follows the gateway's.
	upstream func(*http.Request) string
}

// Options describe a run.
type Options struct {
	Agent string
	Args  []string
	// MCP is the command that serves Winnow's tools for the same store and project.
	MCP []string
	// User owns what is stored of the run, and Project is the folder that it is listed under.
	User, Project string
	// Budget is nil to compact by cost.
	Budget *int32
	// Models and Redact are as in [proxy.Options].
	Models []budget.Model
	Redact func(chat.Message) (chat.Message, error)
}

// Result is how a run ended.
type Result struct {
	// ID names the run in the account of calls.
	ID string
	// ExitCode is the agent's, or 128 and the signal that ended it.
	ExitCode int
	// Notes say what went wrong on the way, each thing once. They are kept until the end,
	// since the terminal is the agent's.
	Notes []string
}

// Run runs an agent on this process's terminal until it exits. Signals go to the agent.
func Run(api *client.Client, opts Options) (Result, error) {
	a := agents[opts.Agent]
	path, err := exec.LookPath(opts.Agent)
	if err != nil {
		return Result{}, fmt.Errorf("%s is not on your PATH; \"npm install -g %s\" installs it", opts.Agent, a.npm)
	}
	scratch, err := os.MkdirTemp("", "winnow-run-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Result{}, err
	}
	defer listener.Close()

	// Whoever knows the path can read the project's memories, through a provider of their own.
	secret := "/" + strings.ToLower(rand.Text())
	conn, err := a.connect(setup{args: opts.Args, gateway: "http://" + listener.Addr().String() + secret, mcp: opts.MCP, scratch: scratch})
	if err != nil {
		return Result{}, err
	}
	g := newGateway(api, opts, a, conn.upstream)
	web := &http.Server{
		Handler: http.StripPrefix(secret, g), ReadHeaderTimeout: 10 * time.Second,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn),
	}
	go web.Serve(listener) //nolint:errcheck // it only says that it was closed

	// net/http's client logs what it finds odd in a provider, which would land on the agent's screen.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)

	code, err := runProcess(path, conn.args, slices.Concat(os.Environ(), bypassProxy(), conn.env))
	// A reply that the exit broke off has yet to be put in the account.
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		err = errors.Join(err, web.Close())
	}
	g.close()
	return Result{ID: g.run, ExitCode: code, Notes: g.notes.all()}, err
}

func newGateway(api *client.Client, opts Options, a agent, upstream func(*http.Request) string) *gateway {
	g := &gateway{api: api, opts: opts, agent: a, upstream: upstream, run: strings.ToLower(rand.Text()[:8])}
	g.proxy = proxy.New(api, proxy.Options{Models: opts.Models, Redact: opts.Redact, Log: slog.New(&g.notes)})
	return g
}

// bypassProxy keeps the agent from asking an HTTP proxy of the user's for the gateway,
// which then uses that proxy itself.
func bypassProxy() (env []string) {
	proxied := func(name string) bool { return os.Getenv(name)+os.Getenv(strings.ToLower(name)) != "" }
	if !slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, proxied) {
		return nil
	}
	hosts := []string{"127.0.0.1"}
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		if value := os.Getenv(name); value == "*" {
			return nil
		} else if value != "" {
			hosts = append(hosts, value)
		}
	}
	list := strings.Join(slices.Compact(hosts), ",")
	return []string{"NO_PROXY=" + list, "no_proxy=" + list}
}
