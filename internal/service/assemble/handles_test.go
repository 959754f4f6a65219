package assemble_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const secret = "xylophone7731"

// longChat has the secret in message 2, which a budget of 1,000 summarises.
func longChat() *script {
	return newScript(chat.OpenAI, 1).say(chat.User, "Hello.").say(chat.Assistant, "Yes?").say(chat.User, "It is "+secret+".\nKeep it.").chatter(60)
}

func summaryHandle(t *testing.T, reply *winnowv1.AssembleResponse) string {
	t.Helper()
	handle := handlePattern.FindString(textOf(reply))
	if handle == "" {
		t.Fatalf("there is no handle in:\n%s", textOf(reply))
	}
	return handle
}

// secretOnDisk stops the service, and reports whether its record holds the secret.
func (s *service) secretOnDisk() bool { return bytes.Contains(s.Stored(), []byte(secret)) }

func TestASummaryNamesTheToolThatExpandsIt(t *testing.T) {
	s, w := start(t), longChat()
	tool := func(name string) []string { return []string{`{"type":"function","function":{"name":"` + name + `"}}`} }
	for want, r := range map[string]*request{
		"call expand with":         {ExpandTool: true},
		"call winnow__expand with": {Tools: tool("winnow__expand")},
		"":                         {Tools: tool("expand_macros")},
	} {
		r.User, r.Messages = "ada", w.messages
		if text := textOf(s.assemble(1500, r)); !strings.Contains(text, want) || want == "" && strings.Contains(text, "call expand") {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestExpand(t *testing.T) {
	s, w := start(t), longChat()
	// The summary reaches from the session into the request's own turns.
	s.append("chat", w.format, w.messages[:5]...)
	handle := summaryHandle(t, s.assemble(1000, &request{User: "ada", Session: "chat", Messages: w.messages[5:]}))
	s.restart()
	whole, err := s.expand("ada", handle)
	if got := whole.GetMessages(); err != nil || len(got) < 50 || !slices.Equal(got, w.messages[1:1+len(got)]) {
		t.Fatalf("got %v, %v", whole, err)
	}

	type narrowed = winnowv1.ExpandRequest
	for want, r := range map[string]*narrowed{
		"#2 user:\nIt is " + secret + ".\nKeep it.": {FirstTurn: new(int32(2)), LastTurn: new(int32(2))},
		"#1 assistant:\nYes?\n":                     {LastLine: 2},
		"Keep it.":                                  {FirstTurn: new(int32(2)), LastTurn: new(int32(2)), FirstLine: 3, LastLine: 99},
	} {
		r.User, r.Handle = "ada", handle
		if got, err := s.Expand(t.Context(), r); got.GetText() != want {
			t.Errorf("%v gave %q, %v; want %q", r, got.GetText(), err, want)
		}
	}
	_, err = s.Expand(t.Context(), &narrowed{User: "ada", Handle: handle, FirstTurn: new(int32(5000))})
	wantCode(t, err, codes.InvalidArgument, "stands for turns 1 to")
	_, err = s.Expand(t.Context(), &narrowed{User: "ada", Handle: handle, FirstLine: 5000})
	wantCode(t, err, codes.InvalidArgument, "has lines 1 to")
	for _, other := range []string{"", "bob"} {
		_, err = s.expand(other, handle)
		wantCode(t, err, codes.NotFound, handle)
	}
}

func TestWhatIsForgottenLeavesAllThatWasDerived(t *testing.T) {
	for name, forget := range map[string]func(turn string) *winnowv1.ForgetRequest{
		"turn":    func(turn string) *winnowv1.ForgetRequest { return &winnowv1.ForgetRequest{Ids: []string{turn}} },
		"session": func(string) *winnowv1.ForgetRequest { return &winnowv1.ForgetRequest{Session: "chat"} },
		"user":    func(string) *winnowv1.ForgetRequest { return &winnowv1.ForgetRequest{All: true} },
	} {
		t.Run(name, func(t *testing.T) {
			s, w, ctx := start(t), longChat(), t.Context()
			s.append("chat", w.format, w.messages...)
			sessions := []string{"chat", "fork", "fork of fork", "and another"}
			var replies []*winnowv1.AssembleResponse
			for i, session := range sessions {
				if i > 0 {
					s.ok(s.ForkSession(ctx, &winnowv1.ForkSessionRequest{User: "ada", Session: sessions[i-1], Fork: session}))
				}
				replies = append(replies, s.assemble(1000, &request{User: "ada", Session: session, TailBudget: new(int32(0))}))
				if textOf(replies[i]) != textOf(replies[0]) {
					t.Errorf("%q has another prompt than its parent", session)
				}
			}
			if name == "user" {
				s.assemble(900, &request{User: "ada", Messages: w.messages})
			}
			copied, err := s.GetSession(ctx, &winnowv1.GetSessionRequest{User: "ada", Session: "fork of fork", Position: 2})
			s.ok(copied, err)
			r := forget(copied.GetTurns()[0].GetId())
			r.User = "ada"
			s.ok(s.Forget(ctx, r))

			for i, session := range sessions {
				_, err := s.expand("ada", summaryHandle(t, replies[i]))
				wantCode(t, err, codes.NotFound, "handle")
				_, err = s.GetReceipt(ctx, &winnowv1.GetReceiptRequest{User: "ada", Id: replies[i].GetReceipt().GetId()})
				wantCode(t, err, codes.NotFound, "receipt")
				after := s.assemble(1000, &request{User: "ada", Session: session, Query: "What is " + secret[:4] + "? Keep it."})
				if strings.Contains(textOf(after), secret) {
					t.Errorf("%q still shows it", session)
				}
				if changes := after.GetReceipt().GetChanges(); name == "turn" {
					e, err := s.expand("ada", changes[0].GetHandle())
					if got := e.GetMessages(); err != nil || got[len(got)-1] != w.messages[changes[0].GetLastPosition()] {
						t.Errorf("past the gap, %v gave %v", changes[0], err)
					}
				}
			}
			if s.secretOnDisk() {
				t.Error("it is still on disk")
			}
		})
	}
}

func TestHandlesWithoutASessionExpire(t *testing.T) {
	s, w := start(t), longChat()
	var loose []string
	for _, length := range []int{81, 123} {
		loose = append(loose, summaryHandle(t, s.assemble(1000, &request{Messages: w.messages[:length]})))
	}
	s.append("chat", w.format, newScript(chat.OpenAI, 2).say(chat.User, "Hi.").chatter(60).messages...)
	kept := summaryHandle(t, s.assemble(1000, &request{User: "ada", Session: "chat"}))

	for _, age := range []time.Duration{0, 24 * time.Hour} {
		s.Shutdown()
		db := s.Record()
		s.ok(nil, db.ExpireHandles(t.Context(), time.Now().Add(age)))
		s.ok(nil, db.ExpireReceipts(t.Context(), time.Now().Add(age-time.Hour))) // their prompts have the summaries
		s.ok(nil, db.Close())
		s.restart()
		s.ok(s.expand("ada", kept))
		for _, handle := range loose {
			if _, err := s.expand("", handle); (err == nil) != (age == 0) {
				t.Errorf("after %v, got %v", age, err)
			}
		}
	}
	if s.secretOnDisk() {
		t.Error("an expired turn is still on disk")
	}
}

func TestWhatMustNotBeStoredIsNot(t *testing.T) {
	for name, store := range map[string]bool{"store false": false, "redacted": true} {
		t.Run(name, func(t *testing.T) {
			var c config.Config
			if store {
				c.Redact.Patterns = []string{`xylophone\d+`}
			}
			s := &service{apptest.Start(t, apptest.Options{Config: c}), t}
			reply, err := s.Compact(t.Context(), &winnowv1.CompactRequest{Model: model, Budget: new(int32(1000)), Messages: longChat().messages, Store: &store})
			s.ok(reply, err)
			if text := strings.Join(reply.GetMessages(), ""); reply.GetTokens() > 1000 || handlePattern.MatchString(text) != store {
				t.Errorf("got %d tokens:\n%s", reply.GetTokens(), text)
			}
			if s.secretOnDisk() {
				t.Error("it is on disk")
			}
		})
	}
}

func TestForgettingASessionReachesItsResentHistory(t *testing.T) {
	s, w := start(t), longChat()
	s.append("chat", w.format, w.messages...)
	handle := summaryHandle(t, s.assemble(1000, &request{User: "ada", Messages: w.messages}))
	s.ok(s.Forget(t.Context(), &winnowv1.ForgetRequest{User: "ada", Session: "chat"}))

	_, err := s.expand("ada", handle)
	wantCode(t, err, codes.NotFound, "handle")
	if s.secretOnDisk() {
		t.Error("the forgotten turn is still on disk")
	}
}
