package upstream

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/chat"
)

type fields = map[string]any

// A writer makes up a reply, both whole and as a server might stream it.
type writer struct {
	*rand.Rand
	events []string
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func (w *writer) maybe() bool { return w.IntN(2) == 0 }

// write sends a text in pieces, which may all be the same, and returns it.
func (w *writer) write(send func(piece string)) (whole string) {
	for range 1 + w.IntN(4) {
		piece := []string{"ha", "ha", "", "\n", `"<é>\`, "🙂"}[w.IntN(6)]
		send(piece)
		whole += piece
	}
	return whole
}

func (w *writer) completion() fields {
	repeats := w.maybe() // labels, in every delta
	delta := func(d fields) {
		if repeats {
			d["role"], d["channel"] = "assistant", "final"
		}
		if _, ok := d["content"]; !ok && w.maybe() {
			d["content"] = nil
		}
		w.events = append(w.events, encode(fields{"choices": []any{fields{"index": 0, "delta": d}}}))
	}
	m := fields{"role": "assistant", "channel": "final", "content": nil}
	delta(fields{"role": "assistant", "channel": "final"})
	for _, name := range []string{"reasoning_content", "reasoning"} {
		if w.maybe() {
			m[name] = w.write(func(piece string) { delta(fields{name: piece}) })
		}
	}
	var details, calls, notes []any
	for i := range w.IntN(3) {
		detail := func(name, value string) fields {
			return fields{"type": "reasoning.text", "format": "v1", "index": i, name: value}
		}
		whole := detail("text", w.write(func(piece string) { delta(fields{"reasoning_details": []any{detail("text", piece)}}) }))
		whole["signature"] = fmt.Sprint("sig", i)
		delta(fields{"reasoning_details": []any{detail("signature", fmt.Sprint("sig", i))}})
		sealed := fields{"type": "reasoning.encrypted", "index": i, "id": fmt.Sprint("r", i), "data": "AAAA"}
		delta(fields{"reasoning_details": []any{sealed}})
		details = append(details, whole, sealed)
		m["reasoning_details"] = details
	}
	count, numbering := w.IntN(4), w.IntN(3)
	if count == 0 || w.maybe() {
		m["content"] = w.write(func(piece string) { delta(fields{"content": piece}) })
	}
	for i := range w.IntN(3) {
		note := fields{"type": "url_citation", "url_citation": fields{"url": "https://example.com", "content": "x", "start_index": i}}
		delta(fields{"annotations": []any{note}})
		notes = append(notes, note)
		m["annotations"] = notes
	}
	for i := range count {
		kind, input, id := "function", "arguments", fmt.Sprint("call", i)
		if w.maybe() {
			kind, input = "custom", "input"
		}
		send := func(piece fields) {
			if numbering < 2 { // each call its own index, all the same, or none
				piece["index"] = i * numbering
			}
			if repeats {
				piece["id"], piece["type"] = id, kind
			}
			delta(fields{"tool_calls": []any{piece}})
		}
		signature := fields{"google": fields{"thought_signature": id}}
		send(fields{"id": id, "type": kind, kind: fields{"name": "sh"}, "extra_content": signature})
		text := w.write(func(piece string) { send(fields{kind: fields{input: piece}}) })
		calls = append(calls, fields{"id": id, "type": kind, kind: fields{"name": "sh", input: text}, "extra_content": signature})
		m["tool_calls"] = calls
	}
	if w.maybe() {
		delta(fields{"novel": fields{"said": "a", "n": 1}})
		delta(fields{"novel": fields{"said": "a", "tags": []any{"x"}}})
		delta(fields{"novel": fields{"said": "b", "n": 2, "tags": []any{"x"}}})
		m["novel"] = fields{"said": "aab", "n": 2, "tags": []any{"x", "x"}}
		m["extra_content"] = fields{"google": fields{"thought_signature": "last"}}
		delta(fields{"extra_content": m["extra_content"]})
	}
	usage := fields{"prompt_tokens": w.IntN(100), "completion_tokens": 3}
	w.events = append(w.events, `{"choices":[{"index":0,"delta":{},"finish_reason":"length"}]}`, encode(fields{"choices": []any{}, "usage": usage}), "[DONE]")
	return fields{"choices": []any{fields{"message": m, "finish_reason": "length"}}, "usage": usage}
}

func (w *writer) message() fields {
	send := func(kind string, event fields) {
		event["type"] = kind
		w.events = append(w.events, encode(event))
	}
	start := func(block fields) { send("content_block_start", fields{"content_block": block}) }
	delta := func(d fields) { send("content_block_delta", fields{"delta": d}) }
	content := []any{}
	if w.maybe() { // a call that the provider's own code made comes whole
		content = append(content, fields{"type": "tool_use", "id": "first", "name": "sh", "input": fields{"n": 1}})
	}
	send("message_start", fields{"message": fields{"content": content, "usage": fields{"input_tokens": 5, "cache_read_input_tokens": 7}}})
	for range w.IntN(6) {
		var block fields
		switch w.IntN(6) {
		case 0:
			block = fields{"type": "thinking", "thinking": "", "signature": ""}
			start(block)
			block["thinking"] = w.write(func(piece string) { delta(fields{"type": "thinking_delta", "thinking": piece, "estimated_tokens": 8}) })
			block["signature"] = "c2ln"
			delta(fields{"type": "signature_delta", "signature": "c2ln"})
		case 1:
			block = fields{"type": "text", "text": "So", "citations": nil}
			start(block)
			var citations []any
			for range w.IntN(3) {
				citations = append(citations, fields{"type": "char_location", "cited_text": "ha", "document_index": 0})
				delta(fields{"type": "citations_delta", "citation": citations[0]})
			}
			block["citations"] = citations
			block["text"] = "So" + w.write(func(piece string) { delta(fields{"type": "text_delta", "text": piece}) })
		case 2:
			block = fields{"type": []string{"tool_use", "server_tool_use", "mcp_tool_use"}[w.IntN(3)], "id": "a", "name": "sh", "input": fields{}}
			start(block)
			delta(fields{"type": "input_json_delta", "partial_json": ""})
			if w.maybe() {
				block["input"] = fields{"a": []any{fields{"index": 0}, fields{"index": 0}}}
				for _, piece := range encode(block["input"]) {
					delta(fields{"type": "input_json_delta", "partial_json": string(piece)})
				}
			}
		case 3:
			result := fields{"type": "web_search_result", "encrypted_content": "AAAA"}
			block = fields{"type": "web_search_tool_result", "tool_use_id": "a", "content": []any{result, result}}
			start(block)
		case 4:
			start(fields{"type": "compaction", "content": nil})
			block = fields{"type": "compaction", "content": []any{"In short.", nil}[w.IntN(2)], "encrypted_content": "AAAA"}
			delta(fields{"type": "compaction_delta", "content": block["content"], "encrypted_content": "AAAA"})
		case 5:
			start(fields{"type": "tool_use", "id": "cut", "name": "sh", "input": fields{}})
			delta(fields{"type": "input_json_delta", "partial_json": `{"a":`})
			send("content_block_stop", fields{"incomplete": true})
			continue
		}
		send("content_block_stop", fields{})
		content = append(content, block)
	}
	edits := fields{"applied_edits": make([]fields, w.IntN(2))}
	send("message_delta", fields{
		"delta": fields{"stop_reason": "max_tokens"}, "context_management": edits,
		"usage": fields{"input_tokens": 6, "cache_read_input_tokens": nil, "output_tokens": 9},
	})
	send("message_stop", fields{})
	return fields{
		"content": content, "stop_reason": "max_tokens", "context_management": edits,
		"usage": fields{"input_tokens": 6, "cache_read_input_tokens": 7, "output_tokens": 9},
	}
}

func streamed(format chat.Format, events ...string) (Reply, bool) {
	s := NewStream(format)
	for _, event := range events {
		s.Add(event)
	}
	return s.Reply()
}

func sameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && encode(x) == encode(y)
}

func TestAStreamedReplyIsTheUnstreamedOne(t *testing.T) {
	for format, write := range map[chat.Format]func(*writer) fields{chat.OpenAI: (*writer).completion, chat.Anthropic: (*writer).message} {
		for seed := range uint64(500) {
			w := &writer{Rand: rand.New(rand.NewPCG(seed, 1))}
			want, whole := Read(format, []byte(encode(write(w))))
			got, ended := streamed(format, w.events...)
			if diff := cmp.Diff(want, got, cmp.Comparer(sameJSON)); diff != "" || !whole || !ended {
				t.Fatalf("%s, seed %d: %t, %t (-whole +streamed)\n%s\n%s", format, seed, whole, ended, diff, strings.Join(w.events, "\n"))
			}
		}
	}
}

func TestOddDeltas(t *testing.T) {
	for want, deltas := range map[string][]string{
		`{"content":"🙂"}`: {`{"content":"\ud83d"}`, `{"content":"\ude42"}`},
		`{"content":""}`:  {`{"content":null}`, `7`, `{"content"`},
		`{"content":null,"function_call":{"name":"ls","arguments":"{}"}}`: {`{"function_call":{"name":"ls","arguments":"{"}}`, `{"function_call":{"arguments":"}"}}`},
		`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"Yes."}]}`: {
			`{"content":""}`, `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"H"}]}]}`,
			`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"m."}]}]}`, `{"content":"Ye"}`, `{"content":"s."}`,
		},
		`{"content":null,"tool_calls":[{"type":"function","function":{"name":"ls","arguments":"{}"}},{"type":"function","function":{"name":"ls","arguments":"{}"}}]}`: {
			`{"tool_calls":[{"index":0,"function":{"name":"ls","arguments":"{}"}}]}`, `{"tool_calls":[{"index":0,"function":{"name":"ls","arguments":"{}"}}]}`,
		},
		`{"content":null,"tool_calls":[{"id":"a","type":"custom","custom":{"input":"13"}},{"id":"b","type":"custom","custom":{"input":"24"}}]}`: {
			`{"tool_calls":[{"index":0,"id":"a","type":"custom","custom":{"input":"1"}},{"index":1,"id":"b","type":"custom","custom":{"input":"2"}}]}`,
			`{"tool_calls":[{"index":0,"id":"","type":null,"custom":{"input":"3"}},{"index":1,"custom":{"input":"4"}}]}`,
		},
	} {
		var events []string
		for _, delta := range deltas {
			events = append(events, `{"choices":[{"delta":`+delta+`}]}`)
		}
		got, ok := streamed(chat.OpenAI, append(events, "[DONE]")...)
		if want = `{"role":"assistant",` + want[1:]; !ok || !sameJSON(got.Messages[0], want) {
			t.Errorf("got %s, want %s", got.Messages, want)
		}
	}
}

func TestUsageThatIsNotOfThePrompt(t *testing.T) {
	for _, c := range []struct {
		format chat.Format
		body   string
		want   Usage
	}{
		{chat.Anthropic, `{"content":[{"type":"tool_use"}],"context_management":{"applied_edits":[]},"usage":{"input_tokens":1,"cache_read_input_tokens":2,
			"cache_creation_input_tokens":4,"iterations":[{}],"server_tool_use":{"web_search_requests":0}}}`, Usage{Input: 7, Cached: 2, Written: 4}},
		{chat.Anthropic, `{"content":[],"usage":{"iterations":[{},{}]}}`, Usage{Reworked: true}},
		{chat.Anthropic, `{"content":[],"usage":{"server_tool_use":{"web_fetch_requests":1}}}`, Usage{Reworked: true}},
		{chat.Anthropic, `{"content":[],"context_management":{"applied_edits":[{}]}}`, Usage{Reworked: true}},
		{chat.Anthropic, `{"content":[{"type":"mcp_tool_use"}]}`, Usage{Reworked: true}},
		{chat.OpenAI, `{"choices":[{"message":{"annotations":[]}}],"usage":{"prompt_tokens":7}}`, Usage{Input: 7}},
		{chat.OpenAI, `{"choices":[{"message":{"annotations":[{}]}}]}`, Usage{Reworked: true}},
		{chat.Responses, `{"output":[{"type":"reasoning"},{"type":"function_call"}],"usage":{"input_tokens":7}}`, Usage{Input: 7}},
		{chat.Responses, `{"output":[{"type":"web_search_call"},{"type":"message"}]}`, Usage{Reworked: true}},
	} {
		if got, ok := Read(c.format, []byte(c.body)); !ok || got.Usage != c.want {
			t.Errorf("%s gave %+v, %t", c.body, got.Usage, ok)
		}
	}
}
