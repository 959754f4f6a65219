package assemble_test

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestAQuestionBringsPrunedTurnsBack(t *testing.T) {
	s := start(t)
	for _, test := range []struct{ asked, told, question, want string }{
		{"Anything else?", "By the way, the door code is 4417.", "what was the code I gave you earlier?", "4417"},
		{"Which airport are you flying from?", "Porto, as usual.", "Remind me, which airport did I say?", "Porto"},
		{"Go on.", "My sister Ingrid is allergic to walnuts.", "What can't my sister eat?", "walnuts"},
	} {
		inBothFormats(t, func(t *testing.T, w *script) {
			w.say(chat.User, "Let us plan the week.").chatter(40).say(chat.Assistant, test.asked).say(chat.User, test.told)
			w.chatter(150).say(chat.Assistant, "Noted.").say(chat.User, test.question)
			for _, limit := range []int{400, 600, 1000, 2000, 4000} {
				if reply := s.assemble(limit, &request{Format: string(w.format), Messages: w.messages}); !strings.Contains(textOf(reply), test.want) {
					t.Errorf("in %d tokens, %q did not bring back %q:\n%s", limit, test.question, test.want, textOf(reply))
				}
			}
		})
	}
}

func TestSourcesShareAnInsert(t *testing.T) {
	inBothFormats(t, func(t *testing.T, w *script) {
		s, ctx := start(t), t.Context()
		w.say(chat.System, "Be brief.").say(chat.User, "Plan the move.").run(w.listing(40) + "The boiler warranty is number 88213.\n" + w.listing(40)).chatter(120)
		s.append("move", w.format, w.messages...)
		s.ok(s.Ingest(ctx, &winnowv1.IngestRequest{Collection: "house", Documents: []*winnowv1.Document{{Id: "roof", Text: "Slates need a look each spring."}}}))
		before := s.assemble(3000, &request{User: "ada", Session: "move", Collections: []string{"house"}})

		s.append("older", w.format, newScript(w.format, 2).say(chat.User, "Our boiler warranty was signed by Marguerite.").messages...)
		s.ok(s.Ingest(ctx, &winnowv1.IngestRequest{Collection: "house", Documents: []*winnowv1.Document{{Id: "boiler", Text: "A boiler warranty lasts for seven years."}}}))
		s.ok(s.UpdateTask(ctx, &winnowv1.UpdateTaskRequest{User: "ada", Session: "move", State: &winnowv1.TaskState{Goal: "Be moved by June"}}))
		question := w.say(chat.Assistant, "Yes?").say(chat.User, "What about the boiler warranty?").messages[len(w.messages)-2:]
		reply := s.assemble(3000, &request{User: "ada", Session: "move", Collections: []string{"house"}, Messages: question})

		insert := strings.Join(reply.GetMessages()[len(reply.GetMessages())-2:], "\n")
		for name, want := range map[string]string{"task state": "by June", "recalled": "88213", "memories": "Marguerite", "passages": "seven years"} {
			if !strings.Contains(insert, want) || section(reply, name) == 0 {
				t.Errorf("the insert lacks %q, or the receipt its %s:\n%s", want, name, insert)
			}
		}
		if !slices.ContainsFunc(reply.GetReceipt().GetIncluded(), func(p *winnowv1.Piece) bool { return p.GetSection() == "recalled" && p.GetPosition() == 3 }) {
			t.Errorf("the receipt does not name the recalled turn: %v", reply.GetReceipt().GetIncluded())
		}
		if got, want := handlePattern.FindString(textOf(reply)), handlePattern.FindString(textOf(before)); got != want {
			t.Errorf("what was found changed the summary from %s to %s", want, got)
		}

		s.ok(s.Remember(ctx, &winnowv1.RememberRequest{User: "ada", Text: "Has two cats", Pinned: true}))
		reply = s.assemble(3000, &request{User: "ada", Session: "move", TailBudget: new(int32(0))})
		text := textOf(reply)
		if a, b, c := strings.Index(text, "Be brief"), strings.Index(text, "two cats"), strings.Index(text, "Plan the move"); a > b || b > c || !strings.Contains(text, "by June") {
			t.Errorf("want the instructions, the profile, the task and at last its state:\n%s", text)
		}
	})
}

func TestTheWindowIsALimitAndNotATarget(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1)
	s.append("older", w.format, w.chatter(300).messages...)
	question := newScript(w.format, 2).say(chat.User, "Which parcel goes with the ledger unless a crate is late?").messages
	for _, store := range []bool{true, false} {
		reply, err := s.Assemble(t.Context(), &request{Model: model, User: "ada", Messages: question, Store: &store})
		s.ok(reply, err)
		if added := section(reply, "memories"); added == 0 || added > 2000 {
			t.Errorf("with no budget, memories took %d tokens", added)
		}
	}
	if added := section(s.assemble(8000, &request{User: "ada", Messages: question}), "memories"); added <= 2000 {
		t.Errorf("with a budget of 8,000, memories took only %d tokens", added)
	}
}

func TestTaskStateIsRequired(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1)
	s.ok(s.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "new", State: &winnowv1.TaskState{Goal: w.listing(40) + "Finish"}}))
	if reply := s.assemble(2000, &request{User: "ada", Session: "new"}); !strings.Contains(textOf(reply), "Finish") || len(reply.GetReceipt().GetNotes()) == 0 {
		t.Errorf("a session with no turns gave %v", reply)
	}

	s.append("new", w.format, w.say(chat.User, "Go.").chatter(60).say(chat.Assistant, "And?").say(chat.User, w.listing(20)).messages...)
	_, err := s.Assemble(t.Context(), &request{Model: model, Budget: new(int32(100)), User: "ada", Session: "new"})
	required := int(client.OverBudget(err).GetRequired())
	if required < 500 {
		t.Fatalf("got %v, want an error that counts the task state", err)
	}
	for limit := required; limit < 3*required; limit += 97 {
		if reply := s.assemble(limit, &request{User: "ada", Session: "new"}); int(reply.GetTokens()) > limit || !strings.Contains(textOf(reply), "Finish") {
			t.Errorf("%d tokens of %d:\n%s", reply.GetTokens(), limit, textOf(reply))
		}
	}
}

func TestAHistoryThatFitsIsUnchanged(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1)
	w.say(chat.System, "Be brief.").say(chat.User, "Go.").run(w.listing(50)).chatter(20)
	s.append("all", w.format, w.messages...)
	exact := int(s.assemble(100000, &request{Messages: w.messages}).GetTokens())
	for _, r := range []*request{{Messages: w.messages}, {User: "ada", Session: "all"}} {
		if reply := s.assemble(exact, r); !slices.Equal(reply.GetMessages(), w.messages) {
			t.Errorf("it changed to:\n%s", textOf(reply))
		}
	}
}

func TestRefusals(t *testing.T) {
	s, hello := start(t), []string{`{"role":"user","content":"Hello"}`}
	s.append("chat", chat.Anthropic, hello...)
	for want, r := range map[string]*request{
		"user: a session belongs to a user": {Session: "chat"},
		`is in the form "anthropic"`:        {User: "ada", Session: "chat", Format: "openai"},
		"system: it belongs to Anthropic's": {System: `"Be brief."`, Messages: hello},
		"system: ":                          {Format: "anthropic", System: `7`, Messages: hello},
		"expand_tool: there are no handles": {Messages: hello, ExpandTool: true, Store: new(false)},
		"messages[0]: pinned":               {Messages: []string{`{"role":"user","content":"a","pinned":"yes"}`}},
		"give a conversation":               {},
	} {
		r.Model = model
		_, err := s.Assemble(t.Context(), r)
		wantCode(t, err, codes.InvalidArgument, want)
	}
}

func TestACallersBreakpointsDoNotChangeItsHistory(t *testing.T) {
	const (
		mark   = `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
		system = `[{"type":"text","text":"Be brief."` + mark + `}]`
	)
	s, w := start(t), newScript(chat.Anthropic, 1).say(chat.User, "Go.").chatter(2)
	var prompts []string
	for _, marked := range []string{"", mark} {
		w.messages[1] = `{"role":"assistant","content":[{"type":"text","text":"Yes?"` + marked + `}]}`
		reply := s.assemble(1000, &request{Format: "anthropic", System: system, Messages: w.chatter(60).messages[:120]})
		prompts = append(prompts, textOf(reply))
		if reply.GetSystem() != system || strings.Count(textOf(reply), mark) != 4 {
			t.Errorf("want the system field as it was, and three more breakpoints like its own:\n%s", textOf(reply))
		}
	}
	if prompts[0] != prompts[1] {
		t.Errorf("the prompts differ:\n%s\n%s", prompts[0], prompts[1])
	}
}
