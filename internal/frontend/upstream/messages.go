package upstream

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// providersWork matches the kinds of block that show Anthropic to have sampled more than
// once, or from another prompt than was sent.
var providersWork = regexp.MustCompile(`_tool_(use|result)$|^compaction$|^fallback$`)

// readMessage reads a reply of Anthropic's Messages API.
func readMessage(body gjson.Result) (Reply, bool) {
	content, usage := body.Get("content"), body.Get("usage")
	reply := Reply{
		Messages: []string{`{"role":"assistant","content":` + content.Raw + `}`},
		CutOff:   body.Get("stop_reason").Str == "max_tokens",
		Halted:   slices.Contains([]string{"refusal", "pause_turn", "model_context_window_exceeded"}, body.Get("stop_reason").Str),
		Usage:    messageUsage(usage),
	}
	reply.Reworked = ranTools(usage) || count(usage, "iterations.#") > 1 ||
		hasItems(body.Get("context_management.applied_edits")) || body.Get(`input_transformations.#(type=="thinking_dropped")`).Exists()
	for _, block := range content.Array() {
		reply.Reworked = reply.Reworked || providersWork.MatchString(block.Get("type").Str)
	}
	return reply, content.IsArray()
}

func messageUsage(usage gjson.Result) Usage {
	u := Usage{
		Cached:           count(usage, "cache_read_input_tokens"),
		Written:          count(usage, "cache_creation_input_tokens"),
		WrittenForAnHour: count(usage, "cache_creation.ephemeral_1h_input_tokens"),
		Output:           count(usage, "output_tokens"),
	}
	u.Input = count(usage, "input_tokens") + u.Written + u.Cached
	return u
}

// messageCollector follows a message, whose blocks come one after another.
type messageCollector struct {
	message node
	blocks  []*node
	open    *node // the block that is arriving
}

func (c *messageCollector) add(event gjson.Result) (said string, state State) {
	switch event.Get("type").Str {
	case "message_start":
		c.update(event.Get("message"))
		for _, block := range event.Get("message.content").Array() {
			c.blocks = append(c.blocks, &node{raw: block.Raw})
		}
	case "content_block_start":
		c.start(event.Get("content_block"))
	case "content_block_delta":
		if c.open != nil {
			c.extend(event.Get("delta"))
		}
		said = event.Get("delta.text").Str
	case "content_block_stop":
		if c.open != nil && event.Get("incomplete").Bool() {
			c.blocks = c.blocks[:len(c.blocks)-1]
		}
		c.open = nil
	case "message_delta":
		c.update(event.Get("delta"))
		c.update(event)
	case "message_stop":
		state = Ended
	}
	return said, state
}

// update replaces fields of the message. Each count in its usage is a total so far.
func (c *messageCollector) update(fields gjson.Result) {
	for key, value := range fields.ForEach {
		switch {
		case key.Str == "usage" && value.IsObject():
			for name, total := range value.ForEach {
				if total.Type != gjson.Null {
					c.message.field("usage").field(name.Str).set(total.Raw)
				}
			}
		case value.Type != gjson.Null:
			c.message.field(key.Str).set(value.Raw)
		}
	}
}

// start opens a block. Deltas add only to its strings and its citations.
func (c *messageCollector) start(block gjson.Result) {
	c.open = new(node)
	c.blocks = append(c.blocks, c.open)
	for key, value := range block.ForEach {
		switch field := c.open.field(key.Str); {
		case value.Type == gjson.String:
			field.merge(key.Str, value)
		case key.Str == "citations" && hasItems(value):
			for _, citation := range value.ForEach {
				c.cite(citation)
			}
		default:
			field.set(value.Raw)
		}
	}
}

func (c *messageCollector) extend(delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "type", "estimated_tokens": // these describe the delta
		case "citation":
			c.cite(value)
		default:
			c.open.field(key.Str).merge(key.Str, value)
		}
	}
}

func (c *messageCollector) cite(citation gjson.Result) {
	citations := c.open.field("citations")
	citations.kind = list
	citations.items = append(citations.items, &node{raw: citation.Raw})
}

func (c *messageCollector) body() string {
	for _, block := range c.blocks {
		if input := gjson.Parse(block.get("partial_json").String()).Str; json.Valid([]byte(input)) {
			block.field("input").set(input)
		}
		block.remove("partial_json")
	}
	*c.message.field("content") = node{kind: list, items: c.blocks}
	return c.message.String()
}
