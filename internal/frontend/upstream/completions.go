package upstream

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

// readCompletion reads the first choice of a chat completion.
func readCompletion(body gjson.Result) (Reply, bool) {
	message, usage := body.Get("choices.0.message"), body.Get("usage")
	return Reply{
		Messages: []string{message.Raw},
		CutOff:   body.Get("choices.0.finish_reason").Str == "length",
		Halted:   body.Get("choices.0.finish_reason").Str == "content_filter" || message.Get("refusal").Str != "",
		Usage: Usage{
			Input:    count(usage, "prompt_tokens"),
			Cached:   count(usage, "prompt_tokens_details.cached_tokens"),
			Written:  count(usage, "prompt_tokens_details.cache_write_tokens"),
			Output:   count(usage, "completion_tokens"),
			Reworked: ranTools(usage) || hasItems(message.Get("annotations")), // which cite what it searched
		},
	}, message.IsObject()
}

type completionCollector struct {
	message       node
	reason, usage string // as JSON
}

func (c *completionCollector) add(event gjson.Result) (said string, state State) {
	if usage := event.Get("usage"); usage.IsObject() {
		c.usage = usage.Raw
	}
	for _, choice := range event.Get("choices").Array() {
		if choice.Get("index").Int() != 0 {
			continue
		}
		if reason := choice.Get("finish_reason"); reason.Str != "" {
			c.reason, state = reason.Raw, Answered
		}
		if delta := choice.Get("delta"); delta.IsObject() {
			c.message.merge("", delta)
			said += delta.Get("content").Str + delta.Get(`content.#(type=="text").text`).Str + delta.Get("refusal").Str
		}
	}
	return said, state
}

// body fills in what a whole message always has, and a stream may leave out.
func (c *completionCollector) body() string {
	m := &c.message
	m.field("role").set(`"assistant"`)
	calls := m.get("tool_calls").items
	for _, call := range calls {
		call.remove("index")
		if call.get("type").isNull() {
			call.field("type").set(`"function"`)
		}
	}
	saysMore := len(calls) > 0 || len(m.get("refusal").text) > 0 || !m.get("function_call").isNull() || !m.get("audio").isNull()
	if content := m.field("content"); content.isNull() && !saysMore {
		content.set(`""`)
	}
	return fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%s}],"usage":%s}`, m, cmp.Or(c.reason, "null"), cmp.Or(c.usage, "null"))
}
