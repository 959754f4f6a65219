package budget

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/winnow/winnow/chat"
)

// Framing, in tokens. Unless a comment says otherwise, each figure is what
// OpenAI's API was seen to bill.
const (
	perRequest      = 3 // the start of the reply
	perMessage      = 3
	perName         = 1
	perCall         = 3
	perFunctionRole = -2 // the name stands in the role's place
	perSharedSystem = -4 // tools join the first system message, if there is one
	// perParallelCall is an estimate of the wrapper that names each call's
	// recipient when a message makes several.
	perParallelCall = 12
	// perBlock is an estimate of the tags around one of Anthropic's calls or results.
	perBlock = 16
)

// Request is all that a provider bills as the prompt.
type Request struct {
	// Messages includes Anthropic's system field: see [chat.ParseSystem].
	Messages   []chat.Message
	Tools      []chat.Tool
	ToolChoice []byte // the JSON of tool_choice or function_call, if any
}

// Counter counts tokens as one model does, margin included. It is safe for
// concurrent use.
type Counter struct {
	encoding *encoding
	margin   float64
	images   ImageRule
}

// NewCounter returns a counter for m. It is cheap: vocabularies load on first
// use, and counters share them and a bounded cache of counts.
func NewCounter(m Model) (*Counter, error) {
	enc, ok := encodings[cmp.Or(m.Encoding, o200k)]
	if !ok {
		return nil, fmt.Errorf("model %q: encoding must be %s or %s, not %q", m.Name, o200k, cl100k, m.Encoding)
	}
	if math.IsNaN(m.Margin) || m.Margin < 0 || m.Margin > 10 {
		return nil, fmt.Errorf("model %q: margin must be a fraction from 0 to 10, not %v", m.Name, m.Margin)
	}
	if r := m.Images; r.Base < 0 || r.PerTile < 0 || r.Patch > 0 && (r.PerPatch <= 0 || r.MaxPatches <= 0) {
		return nil, fmt.Errorf("model %q: images needs base and per_tile, or patch, per_patch and max_patches, above 0", m.Name)
	}
	return &Counter{encoding: enc, margin: m.Margin, images: cmp.Or(m.Images, defaultImages)}, nil
}

// Text returns the tokens in text, without framing. Special tokens such as
// <|endoftext|> are ordinary text.
func (c *Counter) Text(text string) int { return c.withMargin(c.encoding.count(text)) }

// Message returns what m adds to a request, framing included.
func (c *Counter) Message(m chat.Message) int {
	count := c.encoding.count
	n := perMessage + count(string(m.Role())) + c.parts(m.Parts())
	if m.Name() != "" {
		n += perName + count(m.Name())
	}
	if m.Role() == chat.FunctionRole {
		n += perFunctionRole
	}
	calls, results := m.Calls(), m.Results()
	for _, call := range calls {
		n += perCall + count(call.Name) + count(call.Arguments)
	}
	for _, result := range results {
		// The id stands in for the header that names the tool.
		n += count(result.CallID) + c.parts(result.Parts)
	}
	if m.Format() == chat.Anthropic {
		n += perBlock * (len(calls) + len(results))
	} else if len(calls) > 1 {
		n += perParallelCall * len(calls)
	}
	return c.withMargin(n)
}

// Request returns the tokens of a whole request. That is never more than the
// count of the same request without messages, plus [Counter.Message] of each,
// so callers can add up.
func (c *Counter) Request(r Request) int {
	n := c.withMargin(perRequest + c.tools(r.Tools, r.ToolChoice))
	for _, m := range r.Messages {
		n += c.Message(m)
	}
	first := slices.IndexFunc(r.Messages, func(m chat.Message) bool { return m.Role() == chat.System })
	if first >= 0 && len(r.Tools) > 0 && r.Tools[0].Format() == chat.OpenAI {
		text := r.Messages[first].Text()
		n += min(0, perSharedSystem+c.encoding.count(text+"\n")-c.encoding.count(text))
	}
	return n
}

func (c *Counter) parts(parts []chat.Part) int {
	n, texts := 0, 0
	for _, p := range parts {
		n += c.part(p)
		if p.Kind == chat.TextPart {
			texts++
		}
	}
	return n + max(texts-1, 0) // a line break may join one text to the next
}

func (c *Counter) withMargin(n int) int { return n + int(math.Ceil(float64(n)*c.margin)) }
