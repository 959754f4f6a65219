package proxy

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A whole is a request that is sent with all its messages, which needs nothing of the service.
type whole struct {
	budget.Request
	changes string // how it differs from what came, to follow "sent as it came"

	counter       *budget.Counter
	tokens        int
	limit, window int // 0 if neither the request nor the table of models gives one
}

// measure redacts and counts a request.
func (p *Proxy) measure(opts requestOptions, request budget.Request) (w whole, err error) {
	w.Request = request
	for i, m := range w.Messages {
		if w.Messages[i], err = p.opts.Redact(m); err != nil {
			return w, err
		}
		if !m.Equal(w.Messages[i]) {
			w.changes = ", but redacted"
		}
	}
	if opts.DropThinking {
		for i, m := range w.Messages {
			w.Messages[i] = m.WithoutThinking()
		}
		w.changes += ", without its thinking"
	}
	model, _ := budget.LookupModel(opts.Model, p.opts.Models)
	if opts.Margin != nil {
		model.Margin = *opts.Margin
	}
	if w.counter, err = budget.NewCounter(model); err != nil {
		return w, err
	}
	w.tokens = w.counter.Request(w.Request)
	w.limit = cmp.Or(int(opts.GetBudget()), model.Budget())
	w.window = max(model.Window, w.limit)
	return w, nil
}

// send puts w in the body.
func (w whole) send(x *exchange, opts requestOptions) error {
	x.report(&winnowv1.Receipt{Tokens: int32(w.tokens)})
	x.receipt = nil
	if w.changes == "" {
		return nil
	}
	return x.rewrite(toPrompt(w.Messages, opts.System != ""))
}

// passOn is the last resort. It sends the request as it came, but for what is redacted,
// if that fits the model's window.
func (p *Proxy) passOn(x *exchange, opts requestOptions, cause error) error {
	request, err := Parse(opts.AssembleRequest)
	if err != nil {
		return x.passUnread(opts, err)
	}
	w, err := p.measure(opts, request)
	if err != nil {
		return cause
	}
	if w.limit == 0 {
		return x.passUnread(opts, unknownWindow(opts.Model))
	}
	if required := w.counter.Request(requiredParts(w.Request)); required > w.limit && !opts.mayPass() {
		return overBudget(required, w.limit)
	}
	if w.tokens > w.window {
		return apiErrorf(http.StatusServiceUnavailable, "unavailable",
			"the request has %d tokens, which is over the window of %d, and could not be shortened: %s", w.tokens, w.window, status.Convert(cause).Message())
	}
	if err := w.send(x, opts); err != nil {
		return err
	}
	p.wentOn(x, "sent as it came"+w.changes, cause)
	x.withoutThinking = func() error { return p.passOn(x, opts.withoutThinking(), cause) }
	return nil
}

var errOverWindow = errors.New("the request is over the model's window")

// passWhole sends a request for a summary with nothing pruned or added, if that fits the
// model's window, since the caller will keep the summary and drop its history.
func (p *Proxy) passWhole(x *exchange, opts requestOptions) error {
	request, err := Parse(opts.AssembleRequest)
	if err != nil {
		return err
	}
	w, err := p.measure(opts, request)
	if err != nil {
		return err
	}
	if w.window > 0 && w.tokens > w.window {
		return errOverWindow
	}
	if err := w.send(x, opts); err != nil {
		return err
	}
	x.note("sent as it came" + w.changes + ": the provider is asked to compact it, so no budget, memories or passages apply")
	x.withoutThinking = func() error { return p.passWhole(x, opts.withoutThinking()) }
	return nil
}

// Parse reads r's messages and tools. Its system field, if it has one, becomes the first message.
func Parse(r *winnowv1.AssembleRequest) (budget.Request, error) {
	format := chat.Format(r.Format)
	request := budget.Request{ToolChoice: []byte(r.ToolChoice)}
	if r.System != "" {
		m, err := format.ParseSystem([]byte(r.System))
		if err != nil {
			return request, invalidf("system: %v", err)
		}
		request.Messages = append(request.Messages, m)
	}
	for i, text := range r.Messages {
		m, err := chat.Parse(format, []byte(text))
		if err == nil {
			err = m.CheckRead()
		}
		if err != nil {
			return request, invalidf("messages[%d]: %v", i, err)
		}
		request.Messages = append(request.Messages, m)
	}
	for i, text := range r.Tools {
		tool, err := chat.ParseTool(format, []byte(text))
		if err != nil {
			return request, invalidf("tools[%d]: %v", i, err)
		}
		request.Tools = append(request.Tools, tool)
	}
	return request, nil
}

// requiredParts returns what no compaction would shorten: the tools, the leading
// instructions and the latest user message.
func requiredParts(r budget.Request) budget.Request {
	all := r.Messages
	n := 0
	for n < len(all) && all[n].IsInstruction() {
		n++
	}
	r.Messages = slices.Clone(all[:n])
	for _, m := range slices.Backward(all) {
		if m.FromUser() {
			_, own := m.Split()
			r.Messages = append(r.Messages, own)
			break
		}
	}
	return r
}

// toPrompt is the reverse of [Parse], for its messages.
func toPrompt(messages []chat.Message, hasSystem bool) *winnowv1.AssembleResponse {
	prompt := new(winnowv1.AssembleResponse)
	if hasSystem {
		if system, _ := messages[0].Format().SplitSystem(messages[:1]); system != nil {
			prompt.System = new(string(system))
		}
		messages = messages[1:]
	}
	for _, m := range messages {
		prompt.Messages = append(prompt.Messages, m.String())
	}
	return prompt
}
