// Package proxy stands between a program and its model's provider, and fits each
// chat request to a budget on the way. It is a client of the gRPC API, and has no
// other way in.
//
// The caller's headers, its provider's key among them, go upstream and nowhere
// else. Winnow's own never do.
package proxy

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/upstream"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const defaultTimeout = 30 * time.Second

// Options say where requests go.
type Options struct {
	// OpenAI and Anthropic are base URLs as each provider's SDK takes them, so
	// the first ends in "/v1" and the second does not. Left out, each is the
	// provider's own.
	OpenAI, Anthropic string
	// Budget applies to a request that names none; 0 for its model's own.
	Budget int32
	// WriteSummaries has a request's own model write its summaries, at the caller's
	// expense, unless the request says otherwise.
	WriteSummaries bool
	// Timeout bounds each wait for the service, after which the proxy goes on
	// without it; 0 for 30 seconds.
	Timeout time.Duration
	// Models are the service's additions to the table of models.
	Models []budget.Model
	// Redact returns a message as the service would store it. Left out, nothing is redacted.
	Redact func(chat.Message) (chat.Message, error)
	Log    *slog.Logger
}

func unredacted(m chat.Message) (chat.Message, error) { return m, nil }

// Proxy is an [http.Handler] for the providers' routes.
type Proxy struct {
	api       *client.Client
	opts      Options
	via       string // the Via header by which this proxy detects a loop
	transport *http.Transport
	mux       *http.ServeMux
	outlines  *lru.Cache[sessionID, outline]
	continued *lru.Cache[continuation, struct{}]
	summaries *upstream.Summaries

	openAI, responses, anthropic *provider
}

// New returns a proxy that reaches Winnow through api. Each call is made in its
// request's context, which says who the caller is.
func New(api *client.Client, opts Options) *Proxy {
	opts.Timeout = cmp.Or(opts.Timeout, defaultTimeout)
	if opts.Redact == nil {
		opts.Redact = unredacted
	}
	p := &Proxy{api: api, opts: opts, via: "1.1 winnow-" + rand.Text()[:8], mux: http.NewServeMux()}
	p.outlines, _ = lru.New[sessionID, outline](cachedOutlines) // it fails only for a size below 1
	p.continued, _ = lru.New[continuation, struct{}](cachedOutlines)
	p.summaries = upstream.NewSummaries(api)
	p.transport = http.DefaultTransport.(*http.Transport).Clone()
	p.transport.MaxIdleConnsPerHost = p.transport.MaxIdleConns // there are only two hosts

	p.openAI = newOpenAI(opts.OpenAI)
	p.anthropic = newAnthropic(opts.Anthropic)
	p.responses = newResponses(opts.OpenAI)
	p.openAI.margins = upstream.NewMargins(opts.Models)
	p.anthropic.margins = upstream.NewMargins(opts.Models)
	p.responses.margins = p.openAI.margins
	p.mux.Handle("POST /v1/chat/completions", p.route(p.openAI, p.chat))
	p.mux.Handle("POST /v1/messages", p.route(p.anthropic, p.chat))
	p.serveResponses(p.responses)

	// What else a chat program commonly asks of the same base URL.
	p.mux.Handle("POST /v1/embeddings", p.route(p.openAI, nil))
	p.mux.Handle("POST /v1/messages/count_tokens", p.route(p.anthropic, nil))
	models := func(w http.ResponseWriter, r *http.Request) { p.route(p.providerOf(r), nil)(w, r) }
	p.mux.HandleFunc("GET /v1/models", models)
	p.mux.HandleFunc("GET /v1/models/{name...}", models)
	return p
}

// Serves reports whether r is for one of the proxy's routes.
func (p *Proxy) Serves(r *http.Request) bool {
	_, pattern := p.mux.Handler(r)
	return pattern != ""
}

// Records reports whether r asks for its conversation to be stored.
func (p *Proxy) Records(r *http.Request) bool { return r.Header.Get(headerPrefix+"Session") != "" }

// Decodes is false for a request for embeddings, which may list millions of tokens.
func (p *Proxy) Decodes(r *http.Request) bool { return r.URL.Path != "/v1/embeddings" }

// Refuse answers r with an error in its provider's form.
func (p *Proxy) Refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	p.providerOf(r).writeError(w, &apiError{status, cmp.Or(errorCodes[status], "invalid_request"), message})
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.mux.ServeHTTP(w, r) }

// Busy reports whether a model is writing a summary.
func (p *Proxy) Busy() bool { return p.summaries.Busy() }

// Close ends the summaries that are being written, and the idle connections upstream.
func (p *Proxy) Close() {
	p.summaries.Close()
	p.transport.CloseIdleConnections()
}

// An exchange is one proxied request.
type exchange struct {
	*provider
	r      *http.Request
	body   []byte      // to send in place of r's, if set
	header http.Header // to add to the reply
	custody
	countable bool // the request has nothing that Winnow cannot count
	streams   bool // it asks for a stream

	prompt  *winnowv1.AssembleResponse // what is in the body, if not the caller's messages
	receipt *winnowv1.Receipt          // if it was fitted
	problem string                     // why it was not

	job    *upstream.Job   // a summary to ask for afterwards, or nil
	barred string          // why it cannot be
	sent   *http.Request   // as it went upstream, but for the body
	whole  *upstream.Reply // once it has been read

	// Each of these may be nil. onReply is given the model's messages once they are whole,
	// and onUsage and onBilled the provider's count: the first only if the body is the one
	// that was counted. withoutThinking makes body again, with none.
	onReply         func(messages []string)
	onUsage         func(upstream.Usage)
	onBilled        func(upstream.Usage)
	withoutThinking func() error
}

// readsReply reports whether the proxy may have to read what the upstream answers.
func (x *exchange) readsReply() bool {
	return x.onReply != nil || x.onUsage != nil || x.onBilled != nil || x.withoutThinking != nil || x.job != nil
}

// route forwards requests to a provider, after prepare if there is one.
func (p *Proxy) route(to *provider, prepare func(http.ResponseWriter, *exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{provider: to, r: r, header: http.Header{}}
		defer p.startJob(x) // also if the caller hangs up, which forward ends in a panic
		target, err := p.target(x)
		if err == nil && prepare != nil {
			err = prepare(w, x)
		}
		if err != nil {
			to.writeError(w, err)
			return
		}
		p.forward(w, x, target)
	}
}

// target returns the upstream URL. A request supplies only its path and query.
func (p *Proxy) target(x *exchange) (*url.URL, error) {
	if strings.Contains(strings.Join(x.r.Header.Values("Via"), ","), p.via) {
		return nil, apiErrorf(http.StatusLoopDetected, "upstream_loop",
			"the upstream is Winnow itself: restart the server with %s set to the provider's address", x.setting)
	}
	target, err := url.Parse(x.base)
	if err != nil || target.Host == "" || (target.Scheme != "http" && target.Scheme != "https") {
		return nil, apiErrorf(http.StatusInternalServerError, "bad_upstream", "the server's %s must be an http:// or https:// address", x.setting)
	}
	target.Path = "/" + strings.TrimPrefix(target.Path, "/")
	target = target.JoinPath(strings.TrimPrefix(x.r.URL.EscapedPath(), x.prefix))
	target.RawQuery = strings.Trim(target.RawQuery+"&"+x.r.URL.RawQuery, "&")
	return target, nil
}

func (p *Proxy) forward(w http.ResponseWriter, x *exchange, target *url.URL) {
	(&httputil.ReverseProxy{
		Transport:     sender{p, x},
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(p.opts.Log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			out := r.Out
			out.URL = target
			out.Host = ""
			for name := range out.Header {
				if strings.HasPrefix(name, headerPrefix) {
					out.Header.Del(name)
				}
			}
			out.Header.Add("Via", p.via)
			if x.body != nil {
				out.Header.Del("Content-Encoding")
			}
			if x.readsReply() {
				out.Header.Del("Accept-Encoding") // the transport then asks for what it can decode
			}
		},
		ModifyResponse: func(reply *http.Response) (err error) {
			if x.readsReply() && reply.StatusCode == http.StatusOK {
				err = p.captureReply(x, reply) // it may add a note
			}
			for name, values := range x.header {
				reply.Header[name] = values
			}
			return err
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			x.writeError(w, apiErrorf(http.StatusBadGateway, "upstream_unreachable", "no answer from the upstream, %s: %v", target.Host, err))
		},
	}).ServeHTTP(w, x.r)
}
