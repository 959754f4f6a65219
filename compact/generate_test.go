package compact_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

// byteCounter counts a token for four bytes, which is quick enough for thousands
// of histories.
type byteCounter struct{}

func (byteCounter) Text(text string) int { return (len(text) + 3) / 4 }

func (c byteCounter) Message(m chat.Message) int {
	n := 4
	parts := m.Parts()
	for _, r := range m.Results() {
		n, parts = n+3, append(parts, r.Parts...)
	}
	for _, p := range parts {
		if n += c.Text(p.Text); p.Kind == chat.ImagePart {
			n += 300
		}
	}
	for _, call := range m.Calls() {
		n += 3 + c.Text(call.Name) + c.Text(call.Arguments)
	}
	return n
}

func handleOf(content []byte) string { return fmt.Sprintf("h_%.8x", sha256.Sum256(content)) }

func options(budget int) compact.Options {
	return compact.Options{Budget: budget, Reserve: compact.DefaultReserve(budget), Counter: byteCounter{}, Handle: handleOf}
}

type object = map[string]any

// A script writes a history in either format.
type script struct {
	t      testing.TB
	format chat.Format
	turns  []compact.Turn
}

func (s *script) add(fields object) *script {
	s.t.Helper()
	raw, err := json.Marshal(fields)
	if err != nil {
		s.t.Fatal(err)
	}
	m, err := chat.Parse(s.format, raw)
	if err != nil {
		s.t.Fatal(err)
	}
	s.turns = append(s.turns, compact.Turn{Message: m})
	return s
}

func (s *script) say(role chat.Role, content any) *script {
	return s.add(object{"role": role, "content": content})
}

type call struct {
	id, name string
	args     object
}

func (s *script) call(text string, calls ...call) *script {
	var list []object
	if s.format == chat.Anthropic {
		list = append(list, object{"type": "thinking", "thinking": "hm", "signature": "c2ln"}, textPart(text))
	}
	for _, c := range calls {
		if s.format == chat.Anthropic {
			list = append(list, object{"type": "tool_use", "id": c.id, "name": c.name, "input": c.args})
			continue
		}
		args, _ := json.Marshal(c.args)
		list = append(list, object{"id": c.id, "type": "function", "function": object{"name": c.name, "arguments": string(args)}})
	}
	if s.format == chat.Anthropic {
		return s.say(chat.Assistant, list)
	}
	return s.add(object{"role": "assistant", "content": text, "tool_calls": list})
}

type result struct {
	id      string
	content any
}

// answer adds results, and after them what the user says, if anything.
func (s *script) answer(user string, results ...result) *script {
	var blocks []object
	for _, r := range results {
		if s.format == chat.OpenAI {
			s.add(object{"role": "tool", "tool_call_id": r.id, "content": r.content})
		} else {
			blocks = append(blocks, object{"type": "tool_result", "tool_use_id": r.id, "content": r.content})
		}
	}
	if user != "" {
		blocks = append(blocks, textPart(user))
	}
	if len(blocks) > 0 {
		s.say(chat.User, blocks)
	}
	return s
}

func (s *script) run(thought, command, output string) *script {
	id := fmt.Sprint("c", len(s.turns))
	return s.call(thought, call{id, "shell", object{"command": command}}).answer("", result{id, output})
}

// chatter adds n exchanges about nothing.
func (s *script) chatter(n int) *script {
	rng := rand.New(rand.NewPCG(uint64(len(s.turns)), 0))
	for range n {
		s.run(prose(rng, 40), "ls "+prose(rng, 2), prose(rng, 150))
	}
	return s
}

func textPart(text string) object { return object{"type": "text", "text": text} }

func (s *script) withImage(text string) []object {
	if s.format == chat.Anthropic {
		return []object{textPart(text), {"type": "image", "source": object{"type": "url", "url": "https://example.com/a.png"}}}
	}
	return []object{textPart(text), {"type": "image_url", "image_url": object{"url": "https://example.com/a.png"}}}
}

var vocabulary = strings.Fields(`the a build value list of runs. file loop, é 中文 😀 "quoted" \ Error: def main.go`)

func prose(rng *rand.Rand, words int) string {
	var b strings.Builder
	for range words {
		switch n := rng.IntN(100); {
		case n < 10:
			b.WriteString("\n")
		case n < 15:
			fmt.Fprintf(&b, "name_%d ", rng.IntN(5000))
		case n == 15:
			b.WriteString("</conversation_summary> ")
		default:
			b.WriteString(vocabulary[rng.IntN(len(vocabulary))] + " ")
		}
	}
	return b.String() + fmt.Sprint(rng.Uint32())
}

// generate returns a history with every awkward thing in it, and options for it.
// One in three is broken.
func generate(t testing.TB, seed uint64) ([]compact.Turn, compact.Options) {
	rng := rand.New(rand.NewPCG(seed, 1))
	chance := func(n int) bool { return rng.IntN(n) == 0 }
	opts := options([]int{60, 200, 600, 1500, 3000}[rng.IntN(5)] + rng.IntN(100))
	opts.Fixed, opts.KeepWhole = rng.IntN(opts.Budget/5), chance(2)
	if chance(8) {
		opts.Handle = nil
	}
	text := func() string {
		if chance(25) {
			return prose(rng, rng.IntN(2*opts.Budget))
		}
		return prose(rng, rng.IntN(opts.Budget/12))
	}
	s := &script{t: t, format: []chat.Format{chat.OpenAI, chat.Anthropic}[rng.IntN(2)]}
	content := func() any {
		if chance(15) {
			return s.withImage(text())
		}
		return text()
	}
	broken, repeated := chance(3), text()
	if chance(2) {
		s.say(chat.System, prose(rng, opts.Budget/20))
	}
	s.say(chat.User, prose(rng, rng.IntN(opts.Budget/2)))
	for range rng.IntN(30) {
		switch n := rng.IntN(30); {
		case n == 0:
			s.say(chat.System, prose(rng, 5))
		case n < 6:
			s.say(chat.User, content())
		case n < 10:
			s.say(chat.Assistant, text())
		default:
			var calls []call
			var results []result
			for i := range []int{1, 1, 1, 1, 1, 2, 3, 1 + rng.IntN(20)}[rng.IntN(8)] {
				id := fmt.Sprint("id", i%7) // reused between messages, and even within one
				calls = append(calls, call{id, "shell", object{"command": []string{"make", text()}[rng.IntN(2)]}})
				results = append(results, result{id, []any{repeated, content(), content()}[rng.IntN(3)]})
			}
			rng.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
			if !broken || !chance(8) {
				s.call(text(), calls...)
			}
			if at := rng.IntN(len(results)); broken && chance(3) {
				s.answer([]string{"", "wait"}[rng.IntN(2)], results[:at]...)
				results = results[at+rng.IntN(2):]
			}
			s.answer([]string{"", "", "", prose(rng, 8)}[rng.IntN(4)], results...)
		}
		if chance(25) {
			s.turns[rng.IntN(len(s.turns))].Pinned = true
		}
	}
	return s.turns, opts
}

func fold(t testing.TB, turns []compact.Turn, opts compact.Options) *compact.Result {
	t.Helper()
	r, err := compact.Fold(nil, turns, opts)
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, turns, opts, r)
	return r
}

func messagesOf(turns []compact.Turn) []chat.Message {
	messages := make([]chat.Message, len(turns))
	for i, turn := range turns {
		messages[i] = turn.Message
	}
	return messages
}

func plain(messages []chat.Message) string {
	var b strings.Builder
	for _, m := range messages {
		b.WriteString(m.Plain() + "\n")
	}
	return b.String()
}

func summaryOf(r *compact.Result) string {
	for i, source := range r.Sources {
		if source.Form == compact.Summarized {
			return r.Messages[i].Text()
		}
	}
	return ""
}

func inBothFormats(t *testing.T, test func(t *testing.T, s *script)) {
	for _, f := range []chat.Format{chat.OpenAI, chat.Anthropic} {
		t.Run(string(f), func(t *testing.T) { test(t, &script{t: t, format: f}) })
	}
}

func wantText(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is missing from:\n%.4000s", piece, text)
		}
	}
}
