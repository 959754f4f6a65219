package proxy

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/upstream"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A Planner stands in for the Winnow- headers of a program that sends none. It is given the
// request's model, messages and tools, and may set its other fields.
type Planner func(context.Context, *winnowv1.AssembleRequest) Plan

// A Plan says what to do with a request.
type Plan struct {
	// Whole sends all its messages and adds none, unless they are over the model's window.
	Whole bool
	// Prompt, if set, is sent in place of its messages.
	Prompt *winnowv1.AssembleResponse
	// Session, if set, records the conversation. Keep returns the part of a message that
	// is worth recording, or a zero one.
	Session string
	Keep    func(chat.Message) chat.Message
	// Done is called once, when the provider has reported its usage or Winnow has refused
	// the request. If neither happens, it is not.
	Done func(Outcome)
}

// An Outcome is what became of a request.
type Outcome struct {
	// Err is Winnow's refusal.
	Err error
	// Prompt is nil if the request was sent as it came, and Receipt if it was not fitted.
	Prompt  *winnowv1.AssembleResponse
	Receipt *winnowv1.Receipt
	Usage   upstream.Usage
	// Problem says why it could not be fitted, if it was to be.
	Problem string
}

// Relay sends a request on to target. One that asks for a model's reply follows plan, if
// there is one, and any other passes untouched.
func (p *Proxy) Relay(w http.ResponseWriter, r *http.Request, target *url.URL, plan Planner) {
	to, isChat := p.providerAt(target.Path)
	x := &exchange{provider: to, r: r, header: http.Header{}}
	var err error
	switch {
	case r.Method == http.MethodGet && to == p.responses:
		err = refuseWebSocket(w, x)
	case r.Method == http.MethodPost && isChat && plan != nil:
		err = p.follow(w, x, plan)
	}
	if err != nil {
		to.writeError(w, err)
		return
	}
	p.forward(w, x, target)
}

// providerAt knows a form by the end of its route, since gateways put them under any path.
func (p *Proxy) providerAt(path string) (to *provider, isChat bool) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return p.anthropic, true
	case strings.HasSuffix(path, "/responses"):
		return p.responses, true
	}
	return p.openAI, strings.HasSuffix(path, "/chat/completions")
}

func (p *Proxy) follow(w http.ResponseWriter, x *exchange, planner Planner) error {
	opts := requestOptions{AssembleRequest: new(winnowv1.AssembleRequest), unasked: true}
	if err := x.read(w, opts.AssembleRequest); err != nil {
		return err
	}
	plan := planner(x.r.Context(), opts.AssembleRequest)
	opts.session, opts.keep = plan.Session, plan.Keep
	x.summarize = x.summarize || plan.Whole
	x.onBilled = func(usage upstream.Usage) {
		plan.Done(Outcome{Prompt: x.prompt, Receipt: x.receipt, Usage: usage, Problem: x.problem})
	}
	// Whatever is sent now, the thinking in it may be bound to a prompt of Winnow's.
	x.withoutThinking = func() error { return p.passWhole(x, opts.withoutThinking()) }
	if plan.Prompt != nil {
		return x.rewrite(plan.Prompt)
	}
	err := p.prepare(x, opts)
	if err != nil {
		plan.Done(Outcome{Err: toAPIError(err)})
	}
	return err
}
