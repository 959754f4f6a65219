package strict

import (
	"slices"

	"github.com/tidwall/gjson"
)

func (responsesForm) whole(a *answer) object {
	r, output := a.request, outputItems(a)
	r.provider.issue(r, a.id("resp", 0), gjson.Parse(encode(output)).Array())
	response := object{
		"id": a.id("resp", 0), "object": "response", "created_at": 1, "model": r.Model,
		"status": a.reason("completed", "completed", "incomplete"), "error": nil, "incomplete_details": nil,
		"output": output, "parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{},
		"usage": object{
			"input_tokens":          r.Usage.Input,
			"input_tokens_details":  object{"cached_tokens": r.Usage.Read, "cache_write_tokens": r.Usage.Written},
			"output_tokens":         a.output,
			"output_tokens_details": object{"reasoning_tokens": r.provider.opts.Count(a.Thinking)},
			"total_tokens":          r.Usage.Input + a.output,
		},
	}
	if a.CutOff {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return response
}

func outputItems(a *answer) []object {
	items := []object{}
	if a.Thinking != "" {
		id := a.id("rs", 0)
		items = append(items, object{"type": "reasoning", "id": id, "summary": []object{summaryPart(a.Thinking)}, "encrypted_content": short(id + a.Thinking)})
	}
	if a.Text != "" {
		items = append(items, object{"type": "message", "id": a.id("msg", 0), "role": "assistant", "status": "completed", "content": []object{outputPart(a.Text)}})
	}
	for i, call := range a.Calls {
		item := object{"type": "function_call", "id": a.id("fc", i), "arguments": call.Arguments}
		if call.Custom {
			item = object{"type": "custom_tool_call", "id": a.id("ctc", i), "input": call.Arguments}
		}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		items = append(items, with(item, object{"call_id": a.id("call", i), "status": "completed", "name": call.Name}))
	}
	return items
}

func summaryPart(text string) object { return object{"type": "summary_text", "text": text} }

func outputPart(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

// issue remembers a reply, for the requests that will refer to it.
func (p *Provider) issue(r Request, id string, output []gjson.Result) {
	stored := r.Get("store").Type != gjson.False
	history := slices.Concat(r.history, output)
	if stored {
		p.hold(id, history)
	}
	if conversation := conversationOf(&r); conversation != "" {
		p.hold(conversation, history)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, item := range output {
		known := issued{item: item, stored: stored}
		if i > 0 && itemType(output[i-1]) == "reasoning" {
			known.reasoning = output[i-1].Get("id").Str
		}
		if i+1 < len(output) && itemType(item) == "reasoning" {
			known.next = output[i+1].Get("id").Str
		}
		p.items[item.Get("id").Str] = known
	}
}

func (f responsesForm) stream(a *answer, out *emitter) {
	sequence := 0
	send := func(kind string, fields object) {
		out.event("response."+kind, with(fields, object{"sequence_number": sequence}))
		sequence++
	}
	whole := f.whole(a)
	begun := object{"response": with(whole, object{"status": "in_progress", "incomplete_details": nil, "output": []object{}, "usage": nil})}
	send("created", begun)
	send("in_progress", begun)
	for i, item := range outputItems(a) {
		at := object{"output_index": i, "item_id": item["id"]}
		add := func(empty object) {
			send("output_item.added", object{"output_index": i, "item": with(item, empty)})
		}
		deltas := func(kind, field, text string, pause func()) {
			for piece := range pieces(text, pause) {
				send(kind+".delta", with(at, object{"delta": piece}))
			}
			send(kind+".done", with(at, object{field: text}))
		}
		switch item["type"] {
		case "reasoning":
			at["summary_index"] = 0
			add(object{"summary": []object{}, "encrypted_content": nil})
			send("reasoning_summary_part.added", with(at, object{"part": summaryPart("")}))
			deltas("reasoning_summary_text", "text", a.Thinking, nil)
			send("reasoning_summary_part.done", with(at, object{"part": summaryPart(a.Thinking)}))
		case "message":
			at["content_index"] = 0
			at["logprobs"] = []object{}
			add(object{"status": "in_progress", "content": []object{}})
			send("content_part.added", with(at, object{"part": outputPart("")}))
			deltas("output_text", "text", a.Text, a.Pause)
			send("content_part.done", with(at, object{"part": outputPart(a.Text)}))
		case "custom_tool_call":
			add(object{"status": "in_progress", "input": ""})
			deltas("custom_tool_call_input", "input", item["input"].(string), nil)
		default:
			at["name"] = item["name"]
			add(object{"status": "in_progress", "arguments": ""})
			deltas("function_call_arguments", "arguments", item["arguments"].(string), nil)
		}
		send("output_item.done", object{"output_index": i, "item": item})
	}
	send(whole["status"].(string), object{"response": whole})
}
