package strict

import (
	"fmt"
	"iter"
	"net/http"

	"github.com/tidwall/gjson"
)

// Reply is what the model says, in any form.
type Reply struct {
	// Thinking becomes a signed thinking block, a reasoning item or reasoning_content.
	Thinking string
	Text     string
	Calls    []ToolCall
	// CutOff ends the reply as if it had reached the limit on output.
	CutOff bool
	// Pause is called in a stream once the first half of Text is sent.
	Pause func() `json:"-"`
}

// ToolCall is a call of a function. For Messages, its arguments must be JSON.
type ToolCall struct {
	Name, Arguments string
	// These are for Responses. A custom tool's Arguments are any text.
	Namespace string
	Custom    bool
}

// Send answers in the request's form, in a stream if it asked for one.
func (reply Reply) Send(w http.ResponseWriter, r Request) {
	if r.Get("stream").Bool() {
		dialects[r.Form].stream(reply.to(r), newEmitter(w))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, reply.JSON(r))
}

// JSON returns the whole answer to a request that was accepted.
func (reply Reply) JSON(r Request) string { return encode(dialects[r.Form].whole(reply.to(r))) }

// An answer is a reply to one request.
type answer struct {
	Reply
	request Request
	number  int
	output  int // tokens
}

func (reply Reply) to(r Request) *answer {
	p := r.provider
	text := reply.Thinking + reply.Text
	for _, call := range reply.Calls {
		text += call.Name + call.Arguments
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replies++
	return &answer{Reply: reply, request: r, number: p.replies, output: p.opts.Count(text)}
}

func (p *Provider) hold(id string, history []gjson.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held[id] = history
}

func (a *answer) id(kind string, i int) string { return fmt.Sprintf("%s_%d_%d", kind, a.number, i) }

// reason picks a form's word for why the reply ended.
func (a *answer) reason(done, called, cutOff string) string {
	switch {
	case a.CutOff:
		return cutOff
	case len(a.Calls) > 0:
		return called
	}
	return done
}

// pieces yields a text in halves, so that a client has to join them.
func pieces(text string, pause func()) iter.Seq[string] {
	return func(yield func(string) bool) {
		runes := []rune(text)
		half := (len(runes) + 1) / 2
		if half == 0 || !yield(string(runes[:half])) {
			return
		}
		if pause != nil {
			pause()
		}
		if half < len(runes) {
			yield(string(runes[half:]))
		}
	}
}

// An emitter sends server-sent events, each at once.
type emitter struct{ w http.ResponseWriter }

func newEmitter(w http.ResponseWriter) *emitter {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	return &emitter{w}
}

func (e *emitter) data(data string) {
	fmt.Fprintf(e.w, "data: %s\n\n", data)
	http.NewResponseController(e.w).Flush()
}

func (e *emitter) event(kind string, fields object) {
	fmt.Fprintf(e.w, "event: %s\n", kind)
	e.data(encode(with(fields, object{"type": kind})))
}

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusNotFound:        "not_found_error",
	http.StatusTooManyRequests: "rate_limit_error",
}

// Send answers with the error, in the request's form.
func (r *Refusal) Send(w http.ResponseWriter, request Request) {
	detail := object{"type": "api_error", "message": r.Message}
	if kind, ok := errorTypes[r.Status]; ok {
		detail["type"] = kind
	}
	body := object{"error": detail}
	switch {
	case request.Form == Messages:
		body["type"] = "error"
	case r.Code != "":
		detail["code"] = r.Code
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	fmt.Fprint(w, encode(body))
}
