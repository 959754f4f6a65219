package assemble_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/model/strict"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A target is a model, and how its provider is called.
type target struct {
	model  string
	format chat.Format
	form   strict.Form
	fields string // more of the request, each after a comma
}

var (
	newClaude = target{"claude-opus-5-5", chat.Anthropic, strict.Messages, `,"max_tokens":999`}
	oldClaude = target{"claude-sonnet-4-5", chat.Anthropic, strict.Messages, `,"max_tokens":999,"thinking":{"type":"enabled","budget_tokens":1024}`}
	newGPT    = target{"gpt-5.6", chat.OpenAI, strict.Chat, `,"reasoning_effort":"none"`}
	responses = target{"gpt-5.6", chat.Responses, strict.Responses, `,"store":false`}
)

// A dialogue is a caller that has Winnow make each prompt, and sends it to a strict provider.
type dialogue struct {
	*service
	*script
	target
	t        *testing.T
	provider *strict.Provider
	request  *request // all but the messages
	appended int      // how many messages the session has, if there is one

	prompt *winnowv1.AssembleResponse
	got    strict.Request
}

func (s *service) dialogue(t *testing.T, to target, seed uint64, limit int, r *request) *dialogue {
	if testing.Short() {
		t.Skip("a dialogue is long, and makes one call at a time")
	}
	m, _ := budget.LookupModel(to.model, nil)
	counter, err := budget.NewCounter(m)
	s.ok(counter, err)
	r.Model, r.Format, r.Budget = to.model, string(to.format), new(int32(limit))
	return &dialogue{service: s, script: newScript(to.format, seed), target: to, t: t, request: r, provider: strict.New(strict.Options{Count: counter.Text})}
}

// call makes a prompt, and fails the test unless the provider takes it.
func (d *dialogue) call() {
	d.t.Helper()
	r := proto.CloneOf(d.request)
	if r.Session == "" {
		r.Messages = d.messages
	} else if rest := d.messages[d.appended:]; len(rest) > 0 {
		d.ok(d.Append(d.t.Context(), &appendRequest{User: r.User, Session: r.Session, Format: r.Format, Messages: rest}))
		d.appended = len(d.messages)
	}
	var err error
	if d.prompt, err = d.Assemble(d.t.Context(), r); err != nil {
		d.t.Fatalf("after %d messages: %v", len(d.messages), err)
	}
	d.send(d.prompt.GetSystem(), d.prompt.GetMessages())
	if d.prompt.Receipt.Id != "" {
		d.checkStored(d.prompt)
	}
}

func (d *dialogue) send(system string, messages []string) {
	d.t.Helper()
	messagesField, systemField := d.target.format.Fields()
	body := fmt.Sprintf(`{"model":%q,%q:[%s]%s`, d.model, messagesField, strings.Join(messages, ","), d.fields)
	if system != "" {
		body += fmt.Sprintf(`,%q:%s`, systemField, system)
	}
	if tools := d.request.Tools; len(tools) > 0 {
		body += `,"tools":[` + strings.Join(tools, ",") + `]`
	}
	if control := d.request.CacheControl; control != "" {
		body += `,"cache_control":` + control
	}
	var err error
	if d.got, err = d.provider.Accept(d.form, body+"}"); err != nil {
		d.t.Fatalf("after %d messages: %v\n%s", len(d.messages), err, strings.Join(messages, "\n"))
	}
}

// answer adds the model's reply to the last call, and an output for each tool that it calls.
func (d *dialogue) answer(thinking string, outputs ...string) {
	reply := strict.Reply{Thinking: thinking, Text: d.sentence()}
	for range outputs {
		reply.Calls = append(reply.Calls, strict.ToolCall{Name: "shell", Arguments: fmt.Sprintf(`{"command":"grep %s"}`, d.name())})
	}
	switch body := gjson.Parse(reply.JSON(d.got)); d.form {
	case strict.Chat:
		d.messages = append(d.messages, body.Get("choices.0.message").Raw)
		for i, id := range body.Get("choices.0.message.tool_calls.#.id").Array() {
			d.add(object{"role": "tool", "tool_call_id": id.Str, "content": outputs[i]})
		}
	case strict.Responses:
		for _, item := range body.Get("output").Array() {
			d.messages = append(d.messages, item.Raw)
		}
		for i, id := range body.Get(`output.#(type=="function_call")#.call_id`).Array() {
			d.add(object{"type": "function_call_output", "call_id": id.Str, "output": outputs[i]})
		}
	default:
		d.messages = append(d.messages, body.Get("{role,content}").Raw)
		var results []object
		for i, id := range body.Get(`content.#(type=="tool_use")#.id`).Array() {
			results = append(results, object{"type": "tool_result", "tool_use_id": id.Str, "content": outputs[i]})
		}
		if results != nil {
			d.add(object{"role": "user", "content": results})
		}
	}
}

// ask answers the last call if there was one, and makes another for a question.
func (d *dialogue) ask(question string) {
	d.t.Helper()
	if d.got.Model != "" {
		d.answer("Hm.")
	}
	d.say(chat.User, question)
	d.call()
}

// edit sets a path in a message, counted from the end.
func (d *dialogue) edit(back int, path string, value any) {
	m := &d.messages[len(d.messages)-back]
	var err error
	*m, err = sjson.Set(*m, path, value)
	d.ok(nil, err)
}

func (d *dialogue) receipt() *winnowv1.Receipt { return d.prompt.GetReceipt() }

// shows fails the test unless the last prompt has a text so many times.
func (d *dialogue) shows(text string, times int) {
	d.t.Helper()
	if got := strings.Count(d.got.Text(), text); got != times {
		d.t.Errorf("the prompt has %q %d times, want %d:\n%s", text, got, times, d.got.Text())
	}
}

func (s *service) ingest(collection, id, text string) {
	s.t.Helper()
	s.ok(s.Ingest(s.t.Context(), &winnowv1.IngestRequest{Collection: collection, Documents: []*winnowv1.Document{{Id: id, Text: text}}}))
}

func (s *service) delete(collection, id string) {
	s.t.Helper()
	s.ok(s.DeleteDocuments(s.t.Context(), &winnowv1.DeleteDocumentsRequest{Collection: collection, Ids: []string{id}}))
}

func (s *service) remember(user, text string) (id string) {
	s.t.Helper()
	fact, err := s.Remember(s.t.Context(), &winnowv1.RememberRequest{User: user, Text: text})
	s.ok(fact, err)
	return fact.GetId()
}
