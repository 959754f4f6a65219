package chat

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// WithText replaces the message's content, images included, with text. Calls
// and thinking stay as they are. In a message of tool results, it replaces what
// each of them says.
func (m Message) WithText(text string) Message {
	if m.format == OpenAI || !m.content().IsArray() {
		return m.with("content", quote(text))
	}
	var blocks []string
	placed := len(m.results) > 0 || text == ""
	for _, block := range m.blocks() {
		if !placed && !isThinking(block) {
			blocks, placed = append(blocks, textBlock(text)), true
		}
		switch {
		case isResult(block):
			blocks = append(blocks, setField(block, "content", quote(text)))
		case isThinking(block), blockType(block) == "tool_use":
			blocks = append(blocks, block)
		}
	}
	if !placed {
		blocks = append(blocks, textBlock(text))
	}
	return m.with("content", list(blocks))
}

// WithArguments passes the value of each argument of each call (see [Call.Args])
// through edit. A value that changes becomes a string, so that arguments that
// were a JSON object still are one.
func (m Message) WithArguments(edit func(value string) string) Message {
	if m.format == Anthropic {
		if len(m.calls) == 0 {
			return m
		}
		blocks := m.blocks()
		for i, block := range blocks {
			if input := gjson.Get(block, "input"); blockType(block) == "tool_use" && input.IsObject() {
				blocks[i] = setField(block, "input", editArguments(input.Raw, edit))
			}
		}
		return m.with("content", list(blocks))
	}
	editBody := func(body gjson.Result, key string) string {
		old := body.Get(key).Str
		if edited := editArguments(old, edit); edited != old {
			return setField(body.Raw, key, quote(edited))
		}
		return body.Raw
	}
	if calls := items(gjson.Get(m.raw, "tool_calls")); len(calls) > 0 {
		for i, call := range calls {
			key, argsKey := callKeys(gjson.Get(call, "custom").IsObject())
			calls[i] = setField(call, key, editBody(gjson.Get(call, key), argsKey))
		}
		m = m.with("tool_calls", list(calls))
	}
	if body := gjson.Get(m.raw, "function_call"); body.IsObject() {
		m = m.with("function_call", editBody(body, "arguments"))
	}
	return m
}

func editArguments(arguments string, edit func(string) string) string {
	object := gjson.Parse(arguments)
	if !object.IsObject() || !json.Valid([]byte(arguments)) {
		return edit(arguments)
	}
	var fields []string
	changed := false
	for key, value := range object.ForEach {
		old := argValue(value)
		if edited := edit(old); edited != old {
			value.Raw, changed = quote(edited), true
		}
		fields = append(fields, key.Raw+":"+value.Raw)
	}
	if !changed {
		return arguments
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// Split returns one message for each of m's tool results, and a message of
// whatever else it holds, which may be zero. Only Anthropic's form puts these
// together. Unknown fields stay with the first piece.
func (m Message) Split() (results []Message, rest Message) {
	switch {
	case len(m.results) == 0:
		return nil, m
	case len(m.results) == 1 && len(m.parts) == 0:
		return []Message{m}, Message{}
	}
	var others []string
	frame := m
	for _, block := range m.blocks() {
		if !isResult(block) {
			others = append(others, block)
			continue
		}
		results = append(results, frame.with("content", list([]string{block})))
		frame = New(m.format, m.role, "")
	}
	if len(others) > 0 {
		rest = frame.with("content", list(others))
	}
	return results, rest
}

// Join returns m with the content of the others after its own. It undoes
// [Message.Split], except that results come first.
func (m Message) Join(others ...Message) Message {
	if len(others) == 0 {
		return m
	}
	blocks := m.blocks()
	for _, other := range others {
		blocks = append(blocks, other.blocks()...)
	}
	return m.with("content", list(blocks))
}
