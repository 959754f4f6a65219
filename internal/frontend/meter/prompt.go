package meter

import (
	"crypto/sha256"
	"slices"

	"github.com/winnow/winnow/chat"
)

// A Prompt is what a provider's cache would tell apart in a request. It holds no text.
// The zero Prompt stands for one that was not seen.
type Prompt struct {
	model               string
	tools, instructions digest
	head                int // bytes of those two
	messages            []message
}

type digest = [sha256.Size]byte

type message struct {
	digest   digest
	thinks   bool
	replies  bool
	textSize int
}

// NewPrompt takes a request's instructions among its messages, and first.
func NewPrompt(model string, tools []chat.Tool, messages []chat.Message) Prompt {
	p := Prompt{model: model}
	for _, tool := range tools {
		if !tool.Deferred() { // those are not in the prompt, and come and go
			text := tool.WithoutCacheMark().JSON()
			p.tools = sha256.Sum256(slices.Concat(p.tools[:], text))
			p.head += len(text)
		}
	}
	for _, m := range messages {
		sum := m.Digest()
		if m.IsInstruction() && p.messages == nil {
			p.instructions = sha256.Sum256(slices.Concat(p.instructions[:], sum[:]))
			p.head += len(m.String())
		} else {
			p.messages = append(p.messages, message{sum, m.HasThinking(), m.Role() == chat.Assistant, len(m.String())})
		}
	}
	return p
}

// Len returns how many messages follow the instructions.
func (p Prompt) Len() int { return len(p.messages) }

// Extends reports whether p begins with the whole of an earlier prompt.
func (p Prompt) Extends(earlier Prompt) bool {
	return earlier.model != "" && p.differsFrom(earlier) == ""
}

// Forks reports whether p has the opening of another conversation, up to a reply in it.
func (p Prompt) Forks(other Prompt) bool {
	return slices.ContainsFunc(p.messages[:p.common(other)], func(m message) bool { return m.replies })
}

// differsFrom names the first part of an earlier prompt that p does not repeat, if there is one.
func (p Prompt) differsFrom(earlier Prompt) string {
	switch {
	case earlier.model == "":
		return ""
	case p.model != earlier.model:
		return "model"
	case p.tools != earlier.tools:
		return "tools"
	case p.instructions != earlier.instructions:
		return "instructions"
	case p.common(earlier) < len(earlier.messages):
		return "history"
	}
	return ""
}

// repeats returns the share of an earlier prompt that p begins with, by size.
func (p Prompt) repeats(earlier Prompt) float64 {
	switch p.differsFrom(earlier) {
	case "":
		return 1
	case "history":
		return float64(earlier.size(p.common(earlier))) / float64(earlier.size(len(earlier.messages)))
	}
	return 0
}

// common counts the messages that two prompts open with.
func (p Prompt) common(other Prompt) (n int) {
	for n < min(len(p.messages), len(other.messages)) {
		if a, b := p.messages[n], other.messages[n]; a.digest != b.digest || a.thinks != b.thinks {
			break
		}
		n++
	}
	return n
}

// size returns the bytes up to the end of n messages.
func (p Prompt) size(n int) int {
	size := p.head
	for _, m := range p.messages[:n] {
		size += m.textSize
	}
	return size
}
