package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/frontend/upstream"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxBody is the largest request. It is what the providers and the API take.
const maxBody = 32 << 20

// chat fits a request for a model's reply to its budget.
func (p *Proxy) chat(w http.ResponseWriter, x *exchange) error {
	opts, err := readHeaders(x.r.Header, p.opts.WriteSummaries)
	if err != nil {
		return err
	}
	if opts.Budget == nil && p.opts.Budget > 0 {
		opts.Budget = &p.opts.Budget
	}
	if err := x.read(w, opts.AssembleRequest); err != nil {
		return err
	}
	return p.prepare(x, opts)
}

// prepare makes the body of a request that has been read.
func (p *Proxy) prepare(x *exchange, opts requestOptions) (err error) {
	if opts.session != "" {
		if x.onReply, err = p.recorder(x, opts); err != nil {
			return err
		}
	}

	if x.unseen != "" {
		x.note("sent as it came, with no budget, memories, passages or redaction: only the provider has " + x.unseen)
		return nil
	}
	if opts.asksNothing() && !opts.unasked && !p.knowsWindow(opts.Model) {
		return x.passUnread(opts, unknownWindow(opts.Model))
	}
	opts.Margin, opts.RecordedIn = x.margins.For(opts.Model), cmp.Or(opts.session, opts.RecordedIn)
	if x.summarize && p.guard(x.r.Context(), func(context.Context) error { return p.passWhole(x, opts) }) == nil {
		return nil
	}
	return p.fit(x, opts)
}

// fit puts the service's prompt in the body, unless the request will do as it is.
func (p *Proxy) fit(x *exchange, opts requestOptions) error {
	prompt, err := p.assemble(x, opts)
	switch {
	case isOwnFailure(err):
		return p.guard(x.r.Context(), func(context.Context) error { return p.passOn(x, opts, err) })
	case client.OverBudget(err) != nil && opts.Budget != nil:
		return overBudget(int(client.OverBudget(err).GetRequired()), int(opts.GetBudget()))
	case status.Code(err) == codes.InvalidArgument:
		return x.passUnread(opts, err)
	case err != nil:
		return err
	}
	if job := prompt.GetSummaryJob(); job != nil {
		p.takeJob(x, opts.User, job)
	}
	receipt := prompt.GetReceipt()
	asItCame := !opts.addsContext() && !opts.DropThinking &&
		receipt.GetCompactions() == 0 && receipt.GetThinkingDropped() == 0
	// Where Winnow can have changed nothing, the caller's thinking is its own affair.
	if !asItCame || !opts.asksNothing() || receipt.GetCompactions() > 0 {
		x.withoutThinking = func() error { return p.fit(x, opts.withoutThinking()) }
	}
	if asItCame && len(receipt.GetChanges()) > 0 {
		// The receipt describes a repaired prompt, but the original is sent.
		receipt = &winnowv1.Receipt{Model: opts.Model, Budget: receipt.GetBudget(), Margin: receipt.GetMargin(), Tokens: receipt.GetUncompactedTokens(), HasMedia: receipt.GetHasMedia()}
	}
	x.report(receipt)
	x.receipt = receipt
	if x.countable {
		x.onUsage = func(usage upstream.Usage) { x.margins.Learn(receipt, usage) }
	}
	if asItCame {
		return nil
	}
	if x.holds {
		x.note("the thread holds this prompt as Winnow made it, and the requests that continue it are sent as they come")
	}
	return x.rewrite(prompt)
}

// knowsWindow reports whether a model's window is more than a guess, which is too
// little to shorten a request on. An option such as "[1m]" may widen the table's.
func (p *Proxy) knowsWindow(name string) bool {
	model, known := budget.LookupModel(name, p.opts.Models)
	return known && strings.HasSuffix(name, "]") == strings.HasSuffix(model.Name, "]")
}

func unknownWindow(model string) error {
	return invalidf("model: the window of %q is not known: give a budget, or add the model to the configuration", model)
}

// passUnread lets through a request that Winnow cannot read or fit, if nothing was
// asked for: the provider may know a model, a form or a window that Winnow does not.
func (x *exchange) passUnread(opts requestOptions, problem error) error {
	if !opts.mayPass() {
		return problem
	}
	x.problem = status.Convert(problem).Message()
	x.note("sent as it came: " + x.problem)
	return nil
}

// read reads the body, and copies its model, messages and tools to r.
func (x *exchange) read(w http.ResponseWriter, r *winnowv1.AssembleRequest) (err error) {
	x.body, err = apijson.ReadBody(w, x.r, maxBody, nil)
	if errors.Is(err, apijson.ErrTooLarge) {
		return apiErrorf(http.StatusRequestEntityTooLarge, "request_too_large", "the request is over the limit of %d bytes", maxBody)
	} else if err != nil {
		return invalidf("%v", err)
	}
	if !utf8.Valid(x.body) {
		return invalidf("the request must be in UTF-8, or else name its compression in Content-Encoding")
	}
	if !isJSON(x.body) {
		return invalidf("the request is not JSON: %v", json.Unmarshal(x.body, new(any)))
	}
	body := gjson.ParseBytes(x.body).Map()
	if r.Messages, x.custody, err = x.readMessages(body); err != nil {
		return err
	}
	x.countable = !slices.ContainsFunc(x.uncounted, func(path string) bool {
		field, rest, _ := strings.Cut(path, ".")
		return raw(body[field].Get(cmp.Or(rest, "@this"))) != ""
	})
	x.streams = body["stream"].Bool()
	r.Format = string(x.format)
	r.Model = body["model"].Str
	r.Tools = append(items(body["tools"]), items(body["functions"])...)
	r.ToolChoice = cmp.Or(raw(body["tool_choice"]), raw(body["function_call"]))
	if x.format.HasCacheMarks() {
		r.CacheControl = raw(body["cache_control"])
	}
	if x.systemField != "" {
		r.System = raw(body[x.systemField])
	}
	return nil
}

// isJSON is [json.Valid], but several times quicker for a body whose brackets are too few
// to exhaust the stack of gjson, which recurses.
func isJSON(body []byte) bool {
	const maxBrackets = 100_000
	if bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) > maxBrackets {
		return json.Valid(body)
	}
	return gjson.ValidBytes(body)
}

// rewrite puts the prompt in the body, and leaves every other byte as it was.
func (x *exchange) rewrite(prompt *winnowv1.AssembleResponse) (err error) {
	x.prompt = prompt
	x.body, err = sjson.SetRawBytes(x.body, x.messagesField, []byte("["+strings.Join(prompt.GetMessages(), ",")+"]"))
	if err == nil && prompt.System != nil {
		x.body, err = sjson.SetRawBytes(x.body, x.systemField, []byte(prompt.GetSystem()))
	}
	return err
}

func items(list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, item.Raw)
	}
	return texts
}

// raw returns a value's JSON, or "" if it is null or absent.
func raw(value gjson.Result) string {
	if value.Type == gjson.Null {
		return ""
	}
	return value.Raw
}
