package strict

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// ask returns the reply to a request that must be accepted.
func ask(t *testing.T, p *Provider, form Form, body string, reply Reply) gjson.Result {
	t.Helper()
	return gjson.Parse(reply.JSON(accept(t, p, form, body)))
}

func accept(t *testing.T, p *Provider, form Form, body string) Request {
	t.Helper()
	r, err := p.Accept(form, body)
	if err != nil {
		t.Fatalf("%v for %.500s", err, body)
	}
	return r
}

// thinks returns a turn that the model took, with its thinking and without.
func thinks(t *testing.T, p *Provider, body string, reply Reply) (whole, bare string) {
	t.Helper()
	reply.Thinking = "Hm."
	content := ask(t, p, Messages, body, reply).Get("content").Array()
	return message("assistant", content[0].Raw, content[1].Raw), message("assistant", content[1].Raw)
}

func TestThinkingIsBoundToItsPrefix(t *testing.T) {
	p := New(Options{})
	now := func(entries ...string) string { return request(Messages, newClaude, entries...) }
	a, bareA := thinks(t, p, now(user), Reply{Text: "a"})
	b, bareB := thinks(t, p, now(user, a, user), Reply{Text: "b"})
	c, bareC := thinks(t, p, now(user, a, user, b, user), Reply{Text: "c"})
	afterLoss, _ := thinks(t, p, now(user, bareA, user), Reply{Text: "b"})
	const other, bound = `{"role":"user","content":"Hello!"}`, "bound to a different conversation"
	const drop = `"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	respelled := `{"content":[{"text":"\u0048ello","citations":null,"type":"text",` + minutes + `}],"role":"user"}`
	holds(t, p, Messages,
		rule{bound, now(other, a, user), now(user, a, other)},
		rule{bound, now(other, a, user), now(respelled, a, user)},
		rule{bound, now(other, a, user), now(other, bareA, user)},
		rule{bound, now(other, a, user), request(Messages, "claude-opus-5", other, a, user)},
		rule{bound, now(user, a, user, `"system":"Be brief."`), now(user, a, user, system)},
		rule{bound, now(user, a, user, `"tools":[{"name":"ls","input_schema":{}}]`), now(user, a, user, `"temperature":1`)},
		rule{bound, now(user, b, user), now(user, a, user, b, user)},
		rule{bound, now(user, a, user, bareB, user, c, user), now(user, bareA, user, b, user, c, user)},
		rule{bound, now(user, a, user, afterLoss, user), now(user, a, user, b, user, bareC, user)},
		rule{"Invalid `signature`", now(user, strings.Replace(a, "Hm.", "Hm", 1), user), now(user, a, user)},
		rule{"cache_control", now(user, strings.Replace(a, `"Hm."`, `"Hm.",`+minutes, 1), user), now(user, a, user, minutes)},
	)
	if kept := accept(t, p, Messages, now(user, a, other, b, user, c, user, drop)).Thinking; kept != 1 {
		t.Errorf("%d blocks were kept, of which one came before the edit", kept)
	}
}

func TestOlderModelsWantOnlyTheThinkingOfTheirTurn(t *testing.T) {
	p := New(Options{})
	old := func(entries ...string) string {
		return request(Messages, oldClaude, append(entries, `"thinking":{"type":"enabled","budget_tokens":1024}`)...)
	}
	whole, bare := thinks(t, p, old(user), Reply{Calls: []ToolCall{{Name: "ls", Arguments: "{}"}}})
	result := message("user", `{"type":"tool_result","tool_use_id":"`+gjson.Get(bare, "content.0.id").Str+`"}`)
	edited := strings.Replace(whole, "Hm.", "Hm", 1)
	holds(t, p, Messages,
		rule{"must start with a thinking block", old(user, bare, result), old(user, user, whole, result)},
		rule{"must start with a thinking block", old(user, bare, result), old(user, bare, result, assistant, user)},
		rule{"Invalid `signature`", old(user, edited, result), old(user, edited, result, assistant, user)},
	)
}

func TestCompactionBlocksAndThreads(t *testing.T) {
	p := New(Options{})
	now := func(entries ...string) string { return request(Messages, newClaude, entries...) }
	summary := message("assistant", ask(t, p, Messages, now(user, `"compaction":{"type":"summarize"}`), Reply{Text: "So far."}).Get("content.0").Raw)
	first := ask(t, p, Messages, now(user, `"system":"Be brief."`, `"thread":{"type":"create"}`), Reply{Thinking: "Hm.", Calls: []ToolCall{{Name: "ls", Arguments: "{}"}}})
	thread := fmt.Sprintf(`"thread":{"type":"continue","previous_message_id":%q}`, first.Get("id").Str)
	result := message("user", `{"type":"tool_result","tool_use_id":"`+first.Get("content.1.id").Str+`"}`)
	holds(t, p, Messages,
		rule{"must be first", now(user, summary, user), now(summary, user, `"system":"Be brief."`)},
		rule{"Invalid `signature`", now(strings.Replace(summary, "So far.", "So", 1), user), now(summary, user)},
		rule{"only when a thread is created", now(result, thread, `"system":"Be brief."`), now(result, thread)},
		rule{"no thread", now(result, strings.Replace(thread, "msg_", "x", 1)), now(result, thread)},
		rule{"immediately after", now(user, thread), now(result, user, thread)},
	)
}

func TestResponsesRemembersItsItems(t *testing.T) {
	p := New(Options{})
	gpt := func(entries ...string) string { return request(Responses, "gpt-5.6", entries...) }
	stored := ask(t, p, Responses, gpt(user, `"conversation":"conv"`), Reply{Thinking: "Hm.", Calls: []ToolCall{{Name: "ls", Arguments: "{}"}}})
	unstored := ask(t, p, Responses, gpt(user, `"store":false`), Reply{Thinking: "Hm.", Text: "Hi"})
	reasoning, call := stored.Get("output.0").Raw, stored.Get("output.1").Raw
	output := `{"type":"function_call_output","output":"","call_id":"` + gjson.Get(call, "call_id").Str + `"}`
	after := func(reply gjson.Result) string { return `"previous_response_id":` + reply.Get("id").Raw }
	reference := func(item string) string { return `{"type":"item_reference","id":` + gjson.Get(item, "id").Raw + `}` }
	bare := func(item string) string { return strings.Replace(item, "encrypted_content", "x", 1) }
	unkept, said := unstored.Get("output.0").Raw, unstored.Get("output.1").Raw
	holds(t, p, Responses,
		rule{"required 'reasoning' item", gpt(user, call, output), gpt(user, strings.Replace(call, `"id"`, `"x"`, 1), output)},
		rule{"required following item", gpt(user, reasoning, said), gpt(user, reasoning, call, output)},
		rule{"could not be verified", gpt(strings.Replace(unkept, `"encrypted_content":"`, `"encrypted_content":"0`, 1), said), gpt(unkept, said)},
		rule{"not persisted", gpt(bare(unkept), said), gpt(bare(reasoning), call, output)},
		rule{"not persisted", gpt(unkept, reference(said)), gpt(reference(reasoning), reference(call), output)},
		rule{"not found", gpt(user, after(unstored)), gpt(output, after(stored))},
		rule{"No tool output", gpt(user, `"conversation":"conv"`), gpt(output, `"conversation":{"id":"conv"}`)},
		rule{"Mutually exclusive", gpt(output, after(stored), `"conversation":"conv"`), gpt(output, after(stored))},
	)
}
