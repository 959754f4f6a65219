package assemble_test

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/model/strict"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

var seeds = flag.Uint64("seeds", 4, "how many conversations to generate for each model")

// TestProvidersAcceptAndCache plays generated conversations against the strict provider:
// resent, in a session and with nothing stored; with and without sources; and with pins,
// deletions, retries and compactions on the way.
func TestProvidersAcceptAndCache(t *testing.T) {
	if testing.Short() {
		t.Skip("it is made of dialogues")
	}
	s, seen := start(t), map[string]int{}
	for i, to := range []target{
		newClaude, oldClaude, newGPT, responses,
		{"mistral-small", chat.OpenAI, strict.Chat, ""},
		{"deepseek-reasoner", chat.OpenAI, strict.Chat, ""},
	} {
		for seed := range *seeds {
			name := fmt.Sprint(to.model, "-", to.format, "-", seed)
			t.Run(name, func(t *testing.T) {
				s.t = t
				p := player{dialogue: s.dialogue(t, to, 100*seed+uint64(i), 0, &request{User: name, Now: timestamppb.New(time.Now().Add(time.Hour))}), seen: seen}
				p.setUp(seed)
				for range 24 {
					p.step()
				}
			})
		}
	}
	for _, what := range []string{"compaction", "deletion", "growth", "passages", "memories", "recalled", "task state", "thinking dropped", "thinking kept"} {
		if seen[what] == 0 {
			t.Errorf("there was no %s, so the conversations show too little", what)
		}
	}
}

type player struct {
	*dialogue
	version   int32 // of the task state
	seen      map[string]int
	facts     map[string]string // their ids, by topic
	deleted   []string          // texts that no prompt may have
	disturbed bool              // since the last call, by something that may change earlier bytes
	thought   bool              // in the last reply
}

func (p *player) setUp(seed uint64) {
	r := p.request
	r.Budget = new(int32(3500 + p.rng.IntN(3000)))
	switch seed % 4 { // the first has no sources, and leaves entries that the others must not take for theirs
	case 1:
		r.Session = "chat"
	case 2:
		r.Store = new(false)
	}
	p.facts = map[string]string{}
	if seed%4 != 0 {
		r.Collections = []string{r.User}
		for _, topic := range vocabulary[:6] {
			p.ingest(r.User, topic, fmt.Sprintf("The manual of the %s. %s", topic, strings.Repeat("Keep each "+topic+" dry. ", 15)))
			p.facts[topic] = p.remember(r.User, "Ada is fond of the "+topic)
		}
	}
	shell, err := chat.NewTool(p.target.format, "shell", "Runs a command.", []byte(`{"type":"object"}`))
	p.ok(shell, err)
	r.Tools = []string{string(shell.JSON())}
	if p.target == newClaude {
		r.Tools = append(r.Tools, `{"name":"later","description":"`+strings.Repeat("Comes later. ", 40)+`","input_schema":{"type":"object"},"defer_loading":true}`)
		if p.rng.IntN(2) == 0 {
			r.CacheControl = `{"type":"ephemeral","ttl":"1h"}`
		}
	}
	p.say(chat.System, strings.Repeat("You are careful. ", 270)).say(chat.User, "Fix the routing of each parcel.")
	p.call()
}

func (p *player) step() {
	before, receipt := p.got, p.receipt()
	p.disturbed = false
	p.reply()
	p.disturb()
	p.call()
	if p.rng.IntN(8) == 0 {
		first := p.prompt
		if retry, err := p.retry(); err != nil || textOf(retry) != textOf(first) {
			p.t.Fatalf("a retry gave %v\n%s\nafter\n%s", err, textOf(retry), textOf(first))
		}
	}
	p.check(before, receipt)
}

func (p *player) retry() (*winnowv1.AssembleResponse, error) {
	if p.request.Session == "" {
		p.request.Messages = p.messages
	}
	return p.Assemble(p.t.Context(), p.request)
}

// reply adds what the model says, and what the tools or the user say to that.
func (p *player) reply() {
	thinking := "Let me see. " + p.sentence()
	if p.target == oldClaude && len(p.got.Messages[len(p.got.Messages)-1].Results) > 0 || p.target == newClaude && p.rng.IntN(5) == 0 {
		thinking = "" // the older model thinks once in a turn, and the newer when it likes
	}
	p.thought = thinking != ""
	switch n := p.rng.IntN(12); {
	case n < 4:
		p.answer(thinking)
		p.pin()
		p.say(chat.User, fmt.Sprintf("What about the %s, and %s?", vocabulary[p.rng.IntN(6)], p.name()))
		p.pin()
	case n == 4:
		p.answer(thinking, p.listing(300))
	case n < 8:
		p.answer(thinking, p.listing(p.rng.IntN(20)+1), p.listing(p.rng.IntN(20)+1))
	default:
		p.answer(thinking, p.listing(p.rng.IntN(6)+1))
		p.pin()
	}
	if p.target == newClaude {
		p.addClaudeFeatures()
	}
}

func (p *player) pin() {
	if p.rng.IntN(10) == 0 {
		p.edit(1, "pinned", true)
	}
}

func (p *player) addClaudeFeatures() {
	last := gjson.Parse(p.messages[len(p.messages)-1])
	if n := p.rng.IntN(10); n == 0 && last.Get("content.#").Int() == 1 && len(last.Raw) < 500 {
		p.edit(1, "content.0.content", []object{{"type": "tool_reference", "tool_name": "later"}})
	} else if n == 1 && last.Get("content.0").Exists() && !strings.Contains(p.messages[len(p.messages)-2], "pinned") {
		// A program on the server makes the calls, and ends in the next reply.
		id := fmt.Sprint("srvtoolu_", len(p.messages))
		p.edit(2, "content.-1", object{"type": "server_tool_use", "id": id, "name": "code_execution", "input": object{}})
		p.call()
		p.answer("The program is done.", "ok")
		p.edit(2, "content.-1", object{"type": "code_execution_tool_result", "tool_use_id": id, "content": object{"stdout": "done"}})
		p.disturbed = true // two calls were made
	}
	switch p.rng.IntN(6) {
	case 0:
		p.add(object{"role": "system", "content": "For now: " + p.sentence(), "clear_at": "next_user_message"})
	case 1:
		p.say(chat.System, "From now on: "+p.sentence())
	case 2:
		p.add(object{"role": "system", "output_config": object{"effort": "low"}})
	}
}

func (p *player) disturb() {
	topic, r := vocabulary[p.rng.IntN(6)], p.request
	switch n := p.rng.IntN(16); {
	case n == 0 && len(r.Collections) > 0:
		p.delete(r.User, topic)
		p.deleted, p.disturbed = append(p.deleted, "manual of the "+topic), true
	case n == 1 && len(r.Collections) > 0:
		p.ok(p.Forget(p.t.Context(), &winnowv1.ForgetRequest{User: r.User, Ids: []string{p.facts[topic]}}))
		p.deleted, p.disturbed = append(p.deleted, "fond of the "+topic), true
	case n < 4 && r.Session != "":
		p.ok(p.UpdateTask(p.t.Context(), &winnowv1.UpdateTaskRequest{User: r.User, Session: r.Session, Version: p.version, State: &winnowv1.TaskState{Goal: p.sentence()}}))
		p.version++
	}
}

func (p *player) check(before strict.Request, was *winnowv1.Receipt) {
	t, now := p.t, p.receipt()
	if usage := p.got.Usage; usage.Input > int(now.GetBudget()) {
		t.Fatalf("the provider counts %d tokens, for a budget of %d", usage.Input, now.GetBudget())
	}
	for _, text := range p.deleted {
		p.seen["deletion"]++
		p.shows(text, 0)
	}
	for _, s := range now.GetSections() {
		p.seen[s.GetName()]++
	}
	p.seen["thinking dropped"] += int(now.GetThinkingDropped())
	for _, citation := range p.prompt.GetCitations() {
		p.shows("["+citation.GetLabel()+"]", 1)
	}
	if now.GetCompactions() != was.GetCompactions() {
		p.seen["compaction"]++
		return
	}
	if p.disturbed || p.request.Store != nil {
		return
	}

	p.seen["growth"]++
	if !grows(before, p.got) {
		t.Fatalf("with no compaction, the prompt went from\n%s\nto\n%s", before.Text(), p.got.Text())
	}
	if p.target == newClaude && p.thought {
		p.seen["thinking kept"]++
		if p.got.Thinking != before.Thinking+1 {
			t.Fatalf("the model reads %d blocks of thinking, after %d", p.got.Thinking, before.Thinking)
		}
	}
	if p.target == oldClaude {
		return // it drops the thinking of earlier turns itself, and the cache with it
	}
	read, expected := float64(p.got.Usage.Read), float64(now.GetCachedTokens())
	if read < 0.85*float64(before.Usage.Input) || math.Abs(expected/float64(now.GetTokens())-read/float64(p.got.Usage.Input)) > 0.1 {
		t.Fatalf("%+v follows a prompt of %d, and the receipt expects %v of %d to be read", p.got.Usage, before.Usage.Input, expected, now.GetTokens())
	}
}
