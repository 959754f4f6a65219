package chat

import (
	"fmt"

	"github.com/tidwall/gjson"
)

// Parse reads one message. A fault is an [*FieldError] that names the field.
// Unknown fields and kinds of content are kept, not refused.
func Parse(f Format, raw []byte) (Message, error) {
	normal, err := normalize(f, raw)
	if err != nil {
		return Message{}, err
	}
	return parse(f, normal)
}

// parse builds the view of JSON that is known to be valid.
func parse(f Format, raw string) (Message, error) {
	o := new(reader).object("", gjson.Parse(raw))
	m := Message{raw: raw, format: f, role: Role(o.required("role")), name: o.optional("name")}
	if f == Anthropic {
		m.readAnthropic(o)
	} else {
		m.readOpenAI(o)
	}
	if o.err != nil {
		return Message{}, o.err
	}
	return m, nil
}

func (m *Message) readOpenAI(o object) {
	content := readContent(o, func(block object, kind string) bool {
		if kind == "tool_use" || kind == "tool_result" {
			block.fail(block.at("type"), kind+` belongs to Anthropic's form: set the format to "anthropic"`)
		}
		return false
	})
	switch m.role {
	case System, Developer, User:
		m.parts = content
	case Assistant:
		m.parts = content
		m.readOpenAIAssistant(o)
	case ToolRole:
		m.results = []Result{{CallID: o.required("tool_call_id"), Text: joinText(content), Parts: content}}
	case FunctionRole:
		m.results = []Result{{Text: joinText(content), Parts: content}}
	default:
		o.fail("role", fmt.Sprintf("must be system, developer, user, assistant or tool, not %.40q", m.role))
	}
	if m.role != Assistant && o.fields["tool_calls"].Get("0").Exists() {
		o.fail("tool_calls", "only an assistant message can call tools")
	}
}

func (m *Message) readOpenAIAssistant(o object) {
	// Compatible servers put reasoning in a field of its own, and may read it back.
	for _, key := range []string{"refusal", "reasoning_content", "reasoning"} {
		if text := o.fields[key].Str; text != "" {
			m.parts = append(m.parts, Part{Kind: OtherPart, Text: text})
		}
	}
	o.each("tool_calls", func(call object, _ string) {
		key, argsKey := callKeys(call.has("custom"))
		body := call.child(key)
		m.calls = append(m.calls, Call{ID: call.required("id"), Name: body.required("name"), Arguments: body.optional(argsKey)})
	})
	if o.has("function_call") {
		body := o.child("function_call")
		m.calls = append(m.calls, Call{Name: body.required("name"), Arguments: body.optional("arguments"), Legacy: true})
	}
}

// callKeys says where an OpenAI call keeps its body, and the body its arguments.
func callKeys(custom bool) (body, arguments string) {
	if custom {
		return "custom", "input"
	}
	return "function", "arguments"
}

func (m *Message) readAnthropic(o object) {
	if m.role != System && m.role != User && m.role != Assistant {
		o.fail("role", fmt.Sprintf("must be user or assistant in Anthropic's form, not %.40q", m.role))
	}
	if o.has("tool_calls") {
		o.fail("tool_calls", `belongs to OpenAI's form: set the format to "openai"`)
	}
	if !o.has("content") {
		o.fail("content", "is required")
	}
	m.parts = readContent(o, func(block object, kind string) bool {
		switch {
		case kind == "tool_use" && m.role == Assistant:
			m.calls = append(m.calls, Call{ID: block.required("id"), Name: block.required("name"), Arguments: block.fields["input"].Raw})
		case kind == "tool_result" && m.role == User:
			content := readContent(block, nil)
			m.results = append(m.results, Result{
				CallID:  block.required("tool_use_id"),
				Text:    joinText(content),
				Parts:   content,
				IsError: block.fields["is_error"].Bool(),
			})
		case kind == "tool_use" || kind == "tool_result":
			block.fail(block.at("type"), fmt.Sprintf("%s cannot stand in a message of role %s", kind, m.role))
		default:
			return false
		}
		return true
	})
}

// readContent returns the parts of o's content, less the blocks that claim takes.
func readContent(o object, claim func(block object, kind string) bool) []Part {
	content := o.fields["content"]
	if content.Type == gjson.String {
		return []Part{{Kind: TextPart, Text: content.Str}}
	}
	if o.has("content") && !content.IsArray() {
		o.fail(o.at("content"), "must be a string or a list of parts")
	}
	var parts []Part
	o.each("content", func(block object, raw string) {
		if kind := block.required("type"); claim == nil || !claim(block, kind) {
			parts = append(parts, readPart(block, kind, raw))
		}
	})
	return parts
}
