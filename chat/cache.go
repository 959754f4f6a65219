package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	cacheKey      = "cache_control"           // Anthropic's
	breakpointKey = "prompt_cache_breakpoint" // OpenAI's
	// maxBreakpoints is the most that either provider writes for one request.
	maxBreakpoints = 4
	// lookBack is how many blocks before one of Anthropic's breakpoints it looks for a prefix.
	lookBack = 20
)

// Caching says how a prompt is to be cached.
type Caching struct {
	// Tools and Automatic, the JSON of Anthropic's top-level cache_control, are the
	// rest of the request. Their breakpoints count towards the four allowed.
	Tools     []Tool
	Automatic []byte
	// Like is the breakpoint whose lifetime new ones take: see [Message.CacheMark].
	Like string
	// Stable is how many leading messages outlast a compaction.
	Stable int
	// Moving says that text is about to be inserted at the last turn, which the next
	// prompt will not have: see [InsertText].
	Moving bool
	// Breakpoints says that the model takes OpenAI's. They are needed only if
	// something moves, since it caches at a prompt's end by itself.
	Breakpoints bool
}

// Mark places cache breakpoints. In order of worth, they go at the end of what the
// next prompt will repeat, after the stable messages, where the previous call's was,
// and after the leading instructions. The previous call's is second if the first
// cannot look back as far.
// The caller's own breakpoints stay, and new ones go only after the last of them.
func (c Caching) Mark(messages []Message) []Message {
	if len(messages) == 0 {
		return messages
	}
	return messages[0].format.form().markCache(slices.Clone(messages), c)
}

// MarkCache is [Caching.Mark] for a prompt that the next will repeat whole.
// OpenAI's forms come back unchanged.
func MarkCache(messages []Message, tools []Tool, stable int) []Message {
	return Caching{Tools: tools, Stable: stable}.Mark(messages)
}

// HasCacheMarks reports whether requests in this form are cached only where they say.
func (f Format) HasCacheMarks() bool { return f.form().hasCacheMarks() }

// CacheMark returns the JSON of the last of Anthropic's breakpoints in m, or "".
func (m Message) CacheMark() string {
	if marks := m.marks(); len(marks) > 0 {
		return marks[len(marks)-1]
	}
	return ""
}

// ends returns the lengths of the prefixes that are worth caching, the best first.
func (c Caching) ends(messages []Message) []int {
	previous := 0
	instructions := 0
	for i, m := range messages {
		if m.role == Assistant && i > 0 && !m.Continues(messages[i-1]) {
			previous = i
		}
		if m.IsInstruction() && instructions == i {
			instructions++
		}
	}
	end := c.repeated(messages)
	previous = c.repeated(messages[:previous])
	if c.Breakpoints || blocksIn(messages[min(previous, end):end]) >= lookBack {
		return []int{end, previous, min(c.Stable, end), instructions}
	}
	return []int{end, min(c.Stable, end), previous, instructions}
}

// blocksIn counts a message's thinking as one block.
func blocksIn(messages []Message) (n int) {
	for _, m := range messages {
		n += 1 + len(m.parts) + len(m.calls) + len(m.results)
	}
	return n
}

// repeated returns how many of a prompt's messages the next will begin with.
func (c Caching) repeated(messages []Message) int {
	at := LastTurn(messages)
	switch {
	case !c.Moving || at < 0:
		return len(messages)
	case messages[at].FromUser():
		return at
	}
	return at + 1
}

// markEnds has mark put up to free breakpoints in messages[from:]. Each goes on the last
// message before its end that can take one, for which mark reports true.
func markEnds(messages []Message, ends []int, from, free int, mark func(Message) (Message, bool)) []Message {
	done := map[int]bool{}
	for _, end := range ends {
		for i := end - 1; i >= from && !done[i] && len(done) < free; i-- {
			if marked, ok := mark(messages[i]); ok {
				messages[i], done[i] = marked, true
				break
			}
		}
	}
	return messages
}

func (anthropic) hasCacheMarks() bool { return true }

func (anthropic) markCache(messages []Message, c Caching) []Message {
	var marks []string
	for _, t := range c.Tools {
		marks = append(marks, marksIn([]string{t.raw})...)
	}
	from := 0
	for i, m := range messages {
		if found := m.marks(); len(found) > 0 {
			marks = append(marks, found...)
			from = i + 1
		}
	}
	// A mark may not outlive one before it, nor die before one after it.
	control := cmp.Or(c.Like, `{"type":"ephemeral"}`)
	if n := len(marks); n > 0 && (c.Like == "" || gjson.Get(marks[n-1], "ttl").Str != "1h") {
		control = marks[n-1]
	}
	ends := c.ends(messages)
	if gjson.ParseBytes(c.Automatic).IsObject() {
		control = string(c.Automatic)
		marks = append(marks, control)
		if !c.Moving {
			ends = slices.DeleteFunc(ends, func(end int) bool { return end == len(messages) })
		}
	}
	return markEnds(messages, ends, from, maxBreakpoints-len(marks), func(m Message) (Message, bool) {
		if m.Tenure() == UntilNextUser {
			return m, false
		}
		return m.marked("content", m.blocks(), cacheKey, control)
	})
}

// markBreakpoints serves both of OpenAI's forms, in which the end of the prompt takes one of the four.
func markBreakpoints(messages []Message, c Caching, parts func(Message) (field string, blocks []string)) []Message {
	if !c.Breakpoints || !c.Moving || slices.ContainsFunc(messages, func(m Message) bool { return strings.Contains(m.raw, `"`+breakpointKey+`":`) }) {
		return messages
	}
	return markEnds(messages, c.ends(messages), 0, maxBreakpoints-1, func(m Message) (Message, bool) {
		field, blocks := parts(m)
		return m.marked(field, blocks, breakpointKey, `{"mode":"explicit"}`)
	})
}

func (openAI) hasCacheMarks() bool { return false }

func (openAI) markCache(messages []Message, c Caching) []Message {
	if c.Like != "" { // the caller speaks to a gateway to Claude
		return anthropic{}.markCache(messages, c)
	}
	return markBreakpoints(messages, c, func(m Message) (string, []string) {
		if m.role == FunctionRole {
			return "", nil
		}
		return "content", m.blocks()
	})
}

func (responses) hasCacheMarks() bool { return false }

// markCache marks only input, since what the model wrote has no field for it.
func (responses) markCache(messages []Message, c Caching) []Message {
	return markBreakpoints(messages, c, func(m Message) (string, []string) {
		field := "content"
		switch kind := itemType(m); {
		case kind == "function_call_output" || kind == "custom_tool_call_output":
			field = "output"
		case m.role == Assistant || kind != "" && kind != "message":
			return "", nil
		}
		value := gjson.Get(m.raw, field)
		if value.Str != "" {
			return field, []string{`{"type":"input_text","text":` + value.Raw + `}`}
		}
		return field, items(value)
	})
}

// marked returns m with a breakpoint on the last of a field's blocks that can take one.
func (m Message) marked(field string, blocks []string, key, value string) (Message, bool) {
	for i, block := range slices.Backward(blocks) {
		kind := blockType(block)
		if empty := kind == "text" && gjson.Get(block, "text").Str == ""; !empty && !isThinking(block) && kind != "compaction" && kind != "refusal" {
			blocks[i] = setField(block, key, value)
			return m.with(field, list(blocks)), true
		}
	}
	return m, false
}

// withoutCacheMarks serves OpenAI's form too, in which gateways to Claude take the same marks.
func (blockContent) withoutCacheMarks(m Message) Message {
	if len(m.marks()) == 0 {
		return m
	}
	return m.with("content", unmarked(m.blocks()))
}

func unmarked(blocks []string) string {
	for i, block := range blocks {
		blocks[i] = setField(block, cacheKey, "")
		if inner := resultBlocks(block); len(inner) > 0 {
			blocks[i] = setField(blocks[i], "content", unmarked(inner))
		}
	}
	return list(blocks)
}

func (m Message) marks() []string {
	if !strings.Contains(m.raw, cacheKey) {
		return nil
	}
	return marksIn(m.blocks())
}

func marksIn(blocks []string) []string {
	var marks []string
	for _, block := range blocks {
		marks = append(marks, marksIn(resultBlocks(block))...)
		if mark := gjson.Get(block, cacheKey); mark.IsObject() {
			marks = append(marks, mark.Raw)
		}
	}
	return marks
}

func resultBlocks(block string) []string {
	if !isResult(block) {
		return nil
	}
	return items(gjson.Get(block, "content"))
}
