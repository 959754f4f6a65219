package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// fromCodex reads a rollout as if Codex had not compacted it. Its items are those of
// OpenAI's Responses API, and become chat messages unless format asks for that form.
func fromCodex(records []value, format chat.Format) rawTranscript {
	d := readRollout(records)
	if format == d.Format {
		return d
	}
	converted := rawTranscript{Transcript: Transcript{ID: d.ID, Model: d.Model, Billed: d.Billed, Folder: d.Folder, Format: chat.OpenAI}}
	converted.add(chatMessages(d.system.Str, d.messages))
	return converted
}

func readRollout(records []value) rawTranscript {
	d := rawTranscript{Transcript: Transcript{Format: chat.Responses, Detected: chat.Responses}}
	var total int64
	replies, billed := 0, 0
	replying := false
	for _, r := range records {
		p := r.Get("payload")
		switch kind := p.Get("type").Str; r.Get("type").Str {
		case "session_meta":
			if text := p.Get("base_instructions.text"); len(d.messages) == 0 && text.Str != "" {
				d.system = text
			}
			d.ID = cmp.Or(d.ID, p.Get("id").Str)
			d.Folder = cmp.Or(d.Folder, p.Get("cwd").Str)
		case "turn_context":
			d.Model = cmp.Or(p.Get("model").Str, d.Model)
		case "event_msg":
			// The event is sent again, with the same total, when only the rate limits change.
			if sum := p.Get("info.total_token_usage.input_tokens").Int(); kind == "token_count" && sum != total && sum > 0 {
				call := Call{Usage: codexUsage(p.Get("info.last_token_usage")), ID: fmt.Sprint(sum), Time: parseTime(r.Get("timestamp").Str), Reply: -1}
				if replies > billed {
					call.Reply = replies - 1
				}
				total, billed = sum, replies
				d.Billed = append(d.Billed, call)
			}
		case "response_item":
			if slices.Contains(codexOwnItems, kind) {
				continue
			}
			if p.Get("content.0.text").Str == d.system.Str && p.Get("role").Str == "developer" {
				d.system = gjson.Result{} // for newer models the instructions are an item too
			}
			fromModel := p.Get("role").Str == "assistant" || kind == "reasoning" || strings.HasSuffix(kind, "_call")
			if fromModel && !replying {
				replies++
			}
			replying = fromModel
			d.messages = append(d.messages, value{Result: codexItem(p), location: r.location})
		}
	}
	return d
}

func codexUsage(usage gjson.Result) upstream.Usage {
	count := func(name string) int { return int(usage.Get(name + "_tokens").Int()) }
	return upstream.Usage{Input: count("input"), Cached: count("cached_input"), Written: count("cache_write_input"), Output: count("output")}
}

// codexOwnItems record what Codex did to the conversation, and are not part of it.
var codexOwnItems = []string{"ghost_snapshot", "compaction", "other"}

// codexItem returns an item as it was sent. Some logs wrap a tool's output in an object.
func codexItem(item gjson.Result) gjson.Result {
	if content := item.Get("output.content"); content.Exists() {
		raw, _ := sjson.SetRaw(item.Raw, "output", content.Raw) // the path is valid
		return gjson.Parse(raw)
	}
	return item
}

// chatMessages turns items into chat messages. Reasoning is encrypted, and has no place in them.
func chatMessages(instructions string, items []value) (messages []*logMessage) {
	if instructions != "" {
		messages = append(messages, &logMessage{Role: "system", Content: []any{textBlock(instructions)}})
	}
	for _, item := range items {
		add := func(role string) *logMessage {
			if n := len(messages); role == "tool" || n == 0 || messages[n-1].Role != role {
				messages = append(messages, &logMessage{Role: role, location: item.location})
			}
			return messages[len(messages)-1]
		}
		call := func(name, arguments string) {
			m := add("assistant")
			m.Calls = append(m.Calls, functionCall(item.Get("call_id").Str, name, arguments))
		}
		switch item.Get("type").Str {
		case "message":
			m := add(item.Get("role").Str)
			m.Content = append(m.Content, codexContent(item.Get("content"))...)
		case "function_call":
			call(item.Get("name").Str, item.Get("arguments").Str)
		case "custom_tool_call":
			call(item.Get("name").Str, `{"input":`+cmp.Or(item.Get("input").Raw, `""`)+`}`)
		case "local_shell_call":
			call("local_shell", item.Get("action").Raw)
		case "function_call_output", "custom_tool_call_output":
			m := add("tool")
			m.CallID = item.Get("call_id").Str
			m.Content = codexContent(item.Get("output"))
		}
	}
	return messages
}

// codexContent takes a string or a list of items, and returns at least one part.
func codexContent(content gjson.Result) []any {
	var parts []any
	for _, item := range content.Array() {
		if url := item.Get("image_url").Str; url != "" {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": url}})
		} else {
			parts = append(parts, textBlock(cmp.Or(item.Str, item.Get("text").Str, item.Get("content").Str)))
		}
	}
	if parts == nil {
		return []any{textBlock("")}
	}
	return parts
}
