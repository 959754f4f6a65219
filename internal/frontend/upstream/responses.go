package upstream

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// plainItems are those that a model writes in one pass over the prompt. Any other is the
// work of a tool that the provider runs, or a compaction.
var plainItems = []string{
	"message", "reasoning", "function_call", "custom_tool_call", "apply_patch_call", "shell_call", "local_shell_call", "computer_call",
}

// readResponse reads a reply of the Responses API.
func readResponse(body gjson.Result) (Reply, bool) {
	usage := body.Get("usage")
	reply := Reply{
		CutOff: body.Get("incomplete_details.reason").Str == "max_output_tokens",
		Halted: body.Get("incomplete_details.reason").Str == "content_filter",
		Usage: Usage{
			Input:   count(usage, "input_tokens"),
			Cached:  count(usage, "input_tokens_details.cached_tokens"),
			Written: count(usage, "input_tokens_details.cache_write_tokens"),
			Output:  count(usage, "output_tokens"),
		},
	}
	output := body.Get("output").Array()
	// The provider would not take back reasoning that was cut off before it led to anything.
	for len(output) > 0 && output[len(output)-1].Get("type").Str == "reasoning" {
		output = output[:len(output)-1]
	}
	for _, item := range output {
		reply.Messages = append(reply.Messages, item.Raw)
		reply.Halted = reply.Halted || item.Get(`content.#(type=="refusal")`).Exists()
		reply.Reworked = reply.Reworked || !slices.Contains(plainItems, item.Get("type").Str)
	}
	// Some compatible servers leave the status out.
	finished := slices.Contains([]string{"completed", "incomplete", ""}, body.Get("status").Str)
	return reply, finished && body.Get("output").IsArray() && body.Get("error").Type == gjson.Null
}

// responseCollector needs no deltas, since each item comes whole once it is done.
type responseCollector struct {
	response node
	done     []string
}

func (c *responseCollector) add(event gjson.Result) (said string, state State) {
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		said = event.Get("delta").Str
	case "response.output_item.done":
		if item := event.Get("item"); item.IsObject() {
			c.done = append(c.done, item.Raw)
		}
	case "response.completed", "response.incomplete":
		for name, value := range event.Get("response").Map() {
			c.response.field(name).set(value.Raw)
		}
		// This event has the items in their order, unless the server leaves them out of it.
		if !hasItems(event.Get("response.output")) {
			c.response.field("output").set("[" + strings.Join(c.done, ",") + "]")
		}
		state = Ended
	case "response.failed", "error":
		state = Failed
	}
	return said, state
}

func (c *responseCollector) body() string { return c.response.String() }
