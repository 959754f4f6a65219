package launch

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/proxy"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// accountTimeout bounds each use of the account of calls, which the agent can do without.
const accountTimeout = 10 * time.Second

// An origin says whose a request is.
type origin struct {
	// conversation is empty if the request is not the agent's, but that of a program that it ran.
	conversation string
	// parent is set for a sub-agent.
	parent string
	kind   kind
}

type kind int

const (
	turn       kind = iota
	side            // a title, a suggestion or the like
	compaction      // the agent will keep the answer in place of its history
)

// A gateway is the agent's base URL.
type gateway struct {
	api      *client.Client
	proxy    *proxy.Proxy
	opts     Options
	agent    agent
	upstream func(*http.Request) string
	run      string
	notes    notes

	conversations sync.Map // of *conversation, by name
	saving        sync.WaitGroup
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target, err := url.Parse(g.upstream(r))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		g.proxy.Refuse(w, r, http.StatusBadRequest, "the agent's base URL must be an http:// or https:// address")
		return
	}
	var plan proxy.Planner
	if from := g.agent.identify(r.Header); from.conversation != "" {
		plan = func(ctx context.Context, request *winnowv1.AssembleRequest) proxy.Plan {
			return g.plan(ctx, from, request)
		}
	}
	g.proxy.Relay(w, r, target, plan)
}

// under returns the URL of a request's path below base, with the queries of both.
func under(base string, r *http.Request) string {
	base, query, _ := strings.Cut(strings.TrimSpace(base), "?")
	query = strings.Trim(query+"&"+r.URL.RawQuery, "&")
	return strings.TrimSuffix(strings.TrimRight(base, "/")+r.URL.EscapedPath()+"?"+query, "?")
}

// conversation returns the state of one, which an earlier run may have begun.
func (g *gateway) conversation(ctx context.Context, name string) *conversation {
	held, _ := g.conversations.LoadOrStore(name, &conversation{name: g.opts.Agent + "-" + name})
	c := held.(*conversation)
	c.resume.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, accountTimeout)
		defer cancel()
		// Without it, only the estimate for one call is the worse.
		if earlier, _ := g.api.ListCalls(ctx, &winnowv1.ListCallsRequest{Conversation: c.name, Limit: 1}); len(earlier.GetCalls()) > 0 {
			c.account.Last = earlier.GetCalls()[0]
		}
	})
	return c
}

// save stores a call in the background.
func (g *gateway) save(call *winnowv1.Call) {
	call.Run, call.Agent, call.User, call.Project = g.run, g.opts.Agent, g.opts.User, g.opts.Project
	g.saving.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), accountTimeout)
		defer cancel()
		if _, err := g.api.RecordCall(ctx, &winnowv1.RecordCallRequest{Call: call}); err != nil {
			g.notes.add("some calls are missing from the account: " + err.Error())
		}
	})
}

func (g *gateway) close() {
	g.saving.Wait()
	g.proxy.Close()
}
