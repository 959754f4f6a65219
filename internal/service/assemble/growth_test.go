package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/model/strict"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func grows(before, after strict.Request) bool {
	same := func(a, b strict.Message) bool { return a.Role == b.Role && a.Text == b.Text }
	return slices.EqualFunc(before.Messages, after.Messages[:min(len(before.Messages), len(after.Messages))], same)
}

func TestARelabelledDocumentLeavesTheFilter(t *testing.T) {
	d := helped(t, newGPT)
	put := func(team string) {
		metadata, _ := structpb.NewStruct(object{"team": team})
		d.ok(d.Ingest(t.Context(), &winnowv1.IngestRequest{Collection: "help", Documents: []*winnowv1.Document{{Id: "pay", Text: "The salary of the quokka is 90.", Metadata: metadata}}}))
	}
	put("sales")
	d.request.Filter, _ = structpb.NewStruct(object{"team": "sales"})
	d.ask("What is the salary of the quokka?")
	put("board")
	d.ask("Thanks.")
	d.shows("is 90", 0)
}

func TestAQuestionAskedAgainIsNoRetry(t *testing.T) {
	d := helped(t, newGPT)
	d.request.RecordedIn = "chat"
	alone := func(text string) {
		d.messages = nil
		d.say(chat.User, text)
		d.call()
		d.append("chat", chat.OpenAI, d.messages[0], `{"role":"assistant","content":"Noted."}`)
	}
	alone("What am I allergic to?")
	alone("I am allergic to peanuts.")
	alone("What am I allergic to?")
	d.shows("peanuts", 1)
}

func TestTwoConversationsOpenAlike(t *testing.T) {
	a := helped(t, newClaude)
	a.request.User = ""
	a.ask("How do I reset the router?")
	a.ingest("help", "router2", "To reset the router, you may also use its app.")
	b := a.dialogue(t, newClaude, 2, 8000, proto.CloneOf(a.request))
	b.ask("How do I reset the router?")
	if a.ask("Thanks."); a.got.Thinking != 0 {
		t.Error("thinking was kept, though it could have been either's")
	}
}

func TestTwoConversationsOpenAlikeWithRecording(t *testing.T) {
	a := helped(t, newClaude)
	a.request.RecordedIn = "one"
	a.ask("How do I reset the router?")
	a.ingest("help", "router2", "To reset the router, you may also use its app.")
	b := a.dialogue(t, newClaude, 2, 8000, proto.CloneOf(a.request))
	b.request.RecordedIn = "two"
	b.ask("How do I reset the router?")
	if a.ask("Thanks."); a.got.Thinking != 1 {
		t.Error("the thinking was lost")
	}
}

func TestManyUsersOpenAlike(t *testing.T) {
	d := helped(t, newClaude)
	d.ask("How do I reset the router?")
	before := d.got
	for i := range 64 {
		d.dialogue(t, newClaude, 2, 8000, &request{User: fmt.Sprint("u", i)}).ask("How do I reset the router?")
	}
	if d.ask("Thanks."); !grows(before, d.got) || d.got.Thinking != 1 {
		t.Errorf("thinking %d:\n%s", d.got.Thinking, d.got.Text())
	}
}

func TestAForkSharesItsPrefix(t *testing.T) {
	d := helped(t, newClaude)
	d.request.Session = "chat"
	d.ok(d.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "chat", State: &winnowv1.TaskState{Goal: "Mend it"}}))
	d.ask("How do I reset the router?")
	for range 5 {
		d.answer("Hm.", d.listing(30))
		d.call()
	}
	d.ok(d.ForkSession(t.Context(), &winnowv1.ForkSessionRequest{User: "ada", Session: "chat", Fork: "fork"}))
	d.request.Session = "fork"
	d.ok(d.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "fork", State: &winnowv1.TaskState{Goal: "Mend it"}}))
	if d.ask("Look at the boiler."); d.got.Usage.Read == 0 || d.got.Thinking != 6 {
		t.Errorf("the fork is billed %+v, with %d blocks of thinking", d.got.Usage, d.got.Thinking)
	}
}

func TestACheckpointKeepsWhatCameBeforeIt(t *testing.T) {
	d := helped(t, newClaude)
	d.request.Session = "chat"
	d.ask("How do I reset the router?")
	for range 5 {
		d.answer("Hm.", d.listing(30))
		d.call()
	}
	before, n := d.got, len(d.messages)
	d.ok(d.SaveCheckpoint(t.Context(), &winnowv1.SaveCheckpointRequest{User: "ada", Session: "chat", Name: "here"}))
	d.ask("Thanks.")
	d.ok(d.RestoreCheckpoint(t.Context(), &winnowv1.RestoreCheckpointRequest{User: "ada", Session: "chat", Name: "here"}))
	d.messages, d.appended = d.messages[:n], n
	if d.call(); !grows(before, d.got) || d.got.Thinking != before.Thinking {
		t.Errorf("billed %+v, with %d blocks of thinking, after %d", d.got.Usage, d.got.Thinking, before.Thinking)
	}
}

func TestForgettingSomethingElseCostsNothing(t *testing.T) {
	d := helped(t, newClaude)
	d.append("old", chat.OpenAI, `{"role":"user","content":"`+strings.Repeat("Zebras gallop. ", 1000)+`"}`) // too long to be shown whole
	d.ask("How do I reset the router?")
	d.answer("Hm.", "ok")
	d.call()
	before := d.got
	d.shows("Zebras", 0)
	d.ok(d.Forget(t.Context(), &winnowv1.ForgetRequest{User: "ada", Session: "old"}))
	if d.ask("Thanks."); !grows(before, d.got) || d.got.Thinking != 2 {
		t.Errorf("%d blocks of thinking:\n%s", d.got.Thinking, d.got.Text())
	}
}

func TestRemindersGiveWayToALongMessage(t *testing.T) {
	d := start(t).dialogue(t, newClaude, 1, 4000, &request{})
	d.ask("Go.")
	for range 8 {
		d.answer("Hm.", "ok")
		d.say(chat.System, "Reminder: "+d.listing(7))
		d.call()
	}
	long := d.listing(215)
	d.ask(long)
	d.shows(long, 1)
}

func TestStateDuringAServerTool(t *testing.T) {
	d := start(t).dialogue(t, newClaude, 1, 8000, &request{User: "ada", Session: "chat"})
	d.ask("Go.")
	d.answer("Hm.", "ok")
	d.call()
	before := d.got
	d.answer("Hm.", "ok")
	d.edit(2, "content.-1", object{"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution", "input": object{}})
	d.ok(d.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "chat", State: &winnowv1.TaskState{Goal: "Mend it"}}))
	if d.call(); !grows(before, d.got) || d.got.Thinking != 2 {
		t.Errorf("%d blocks of thinking:\n%s", d.got.Thinking, d.got.Text())
	}
}

func TestTheNewestStateComesLast(t *testing.T) {
	d := start(t).dialogue(t, newClaude, 1, 8000, &request{User: "ada", Session: "chat"})
	d.ask("Go.")
	d.answer("Hm.", "ok")
	d.ok(d.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "chat", State: &winnowv1.TaskState{Goal: "old goal"}}))
	d.call()
	d.answer("Hm.", "ok")
	d.edit(2, "content.-1", object{"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution", "input": object{}})
	d.ok(d.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "chat", Version: 1, State: &winnowv1.TaskState{Goal: "new goal"}}))
	d.call()
	d.answer("Hm.", "ok")
	d.edit(2, "content.-1", object{"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1", "content": object{}})
	d.call()
	if text := d.got.Text(); strings.LastIndex(text, "new goal") < strings.Index(text, "old goal") || strings.Count(text, "new goal") > 1 {
		t.Error(text)
	}
}

func TestClaudeBehindAGateway(t *testing.T) {
	s := start(t)
	r := &request{Model: "anthropic/claude-opus-5-5", Budget: new(int32(8000)), DropThinking: true, Messages: []string{
		`{"role":"user","content":"Go."}`,
		`{"role":"assistant","content":"Yes.","reasoning_details":[{"type":"reasoning.text","text":"Hm.","signature":"SIGNED"}],"thinking_blocks":[{"type":"thinking","thinking":"Hm.","signature":"SIGNED"}]}`,
		`{"role":"user","content":[{"type":"text","text":"On.","cache_control":{"type":"ephemeral"}}]}`,
	}}
	p, err := s.Assemble(t.Context(), r)
	s.ok(p, err)
	if strings.Contains(textOf(p), "SIGNED") {
		t.Error("drop_thinking kept the signatures")
	}
	if !strings.Contains(textOf(p), "cache_control") {
		t.Error("the caller's cache mark is gone, and none is in its place")
	}
}

func TestTwoPicturesAreTwoHistories(t *testing.T) {
	a, _ := chat.Parse(chat.Anthropic, []byte(`{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}]}`))
	b, _ := chat.Parse(chat.Anthropic, []byte(`{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://example.com/other.png"}}]}`))
	if a.Digest() == b.Digest() {
		t.Error("two images have one digest")
	}
}

func TestAStrangersEntryIsNotMine(t *testing.T) {
	d := helped(t, newClaude)
	d.dialogue(t, newClaude, 2, 8000, &request{User: "bob"}).ask("How do I reset the router?")
	d.request.Store = new(false)
	d.ask("How do I reset the router?")
	if d.ask("Thanks."); d.got.Thinking != 0 {
		t.Error("thinking outlasted the insert that it followed")
	}
}
