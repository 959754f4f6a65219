package chat

import (
	"slices"

	"github.com/tidwall/gjson"
)

// with returns the message with a top-level field set, or removed if value is
// "". An edit that would leave no valid message changes nothing.
func (m Message) with(key, value string) Message {
	edited, err := parse(m.format, setField(m.raw, key, value))
	if err != nil {
		return m
	}
	return edited
}

// Take removes a top-level field and returns its JSON, or nil if it is absent.
// Callers annotate messages with fields such as "time" and "pinned" that a
// provider must not see. A field that the form requires is returned but stays.
func (m Message) Take(key string) (Message, []byte) {
	for k, v := range gjson.Parse(m.raw).ForEach {
		if k.Str == key {
			return m.with(key, ""), []byte(v.Raw)
		}
	}
	return m, nil
}

// WithPreface adds text before the message's content, but after any tool
// results or thinking, which Anthropic needs first. Content that is a string
// stays a string, with a blank line between the two.
func (m Message) WithPreface(text string) Message {
	if text == "" {
		return m
	}
	if content := m.content(); !content.IsArray() {
		return m.with("content", joinStrings(quote(text), content.Raw))
	}
	blocks := m.blocks()
	at := 0
	for at < len(blocks) && goesFirst(blocks[at]) {
		at++
	}
	return m.with("content", list(slices.Insert(blocks, at, textBlock(text))))
}

// WithPostscript adds text after all of the message's content, tool results
// included. Content that is a string stays a string, with a blank line between
// the two.
func (m Message) WithPostscript(text string) Message {
	if text == "" {
		return m
	}
	if content := m.content(); !content.IsArray() {
		return m.with("content", joinStrings(content.Raw, quote(text)))
	}
	return m.with("content", list(append(m.blocks(), textBlock(text))))
}

// joinStrings joins two JSON strings, either of which may be empty, null or
// absent, without decoding them.
func joinStrings(a, b string) string {
	empty := func(s string) bool { return s == "" || s == "null" || s == `""` }
	switch {
	case empty(a):
		return b
	case empty(b):
		return a
	}
	return a[:len(a)-1] + `\n\n` + b[1:]
}

func (m Message) content() gjson.Result { return gjson.Get(m.raw, "content") }

// blocks returns the JSON of each block of content. A string is one text block.
func (m Message) blocks() []string {
	content := m.content()
	if content.Str != "" {
		return []string{`{"type":"text","text":` + content.Raw + `}`}
	}
	return items(content)
}

func items(array gjson.Result) []string {
	var raws []string
	if array.IsArray() {
		for _, item := range array.ForEach {
			raws = append(raws, item.Raw)
		}
	}
	return raws
}

func textBlock(text string) string { return `{"type":"text","text":` + quote(text) + `}` }

func blockType(block string) string { return gjson.Get(block, "type").Str }

func isResult(block string) bool { return blockType(block) == "tool_result" }

func isThinking(block string) bool {
	kind := blockType(block)
	return kind == "thinking" || kind == "redacted_thinking"
}

func goesFirst(block string) bool { return isResult(block) || isThinking(block) }

// ParseSystem turns Anthropic's top-level system field, a string or a list of
// blocks, into a message of role [System].
func ParseSystem(raw []byte) (Message, error) {
	normal, err := normalize(Anthropic, raw)
	if err != nil {
		return Message{}, err
	}
	return parse(Anthropic, `{"role":"system","content":`+normal+`}`)
}

// SplitSystem is the reverse of [ParseSystem]. It takes the instructions out of
// messages and returns them as Anthropic's top-level system field: one as it
// came, several as one list of blocks, none as nil.
func SplitSystem(messages []Message) (system []byte, rest []Message) {
	var instructions []Message
	var blocks []string
	for _, m := range messages {
		if m.IsInstruction() {
			instructions = append(instructions, m)
			blocks = append(blocks, m.blocks()...)
		} else {
			rest = append(rest, m)
		}
	}
	switch len(instructions) {
	case 0:
		return nil, rest
	case 1:
		return []byte(instructions[0].content().Raw), rest
	}
	return []byte(list(blocks)), rest
}

// NewResults returns the messages that answer each of the calls with text: one
// for each call in OpenAI's form, one for all in Anthropic's.
func NewResults(f Format, callIDs []string, text string) []Message {
	var raws []string
	for _, id := range callIDs {
		if f == Anthropic {
			raws = append(raws, `{"type":"tool_result","tool_use_id":`+quote(id)+`,"content":`+quote(text)+`}`)
		} else {
			raws = append(raws, `{"role":"tool","tool_call_id":`+quote(id)+`,"content":`+quote(text)+`}`)
		}
	}
	if f == Anthropic && len(raws) > 0 {
		raws = []string{`{"role":"user","content":` + list(raws) + `}`}
	}
	messages := make([]Message, len(raws))
	for i, raw := range raws {
		messages[i], _ = parse(f, raw) // built above to be valid
	}
	return messages
}
