package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"google.golang.org/grpc/codes"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func (s *service) getPrompt(r *winnowv1.Receipt) (*winnowv1.GetPromptResponse, error) {
	return s.GetPrompt(s.t.Context(), &winnowv1.GetPromptRequest{Id: r.Id, User: r.User})
}

// checkStored returns a reply's stored prompt. It fails the test unless that is the reply, but
// for the caller's text if that is not kept. Every call of every dialogue comes through here.
func (s *service) checkStored(reply *winnowv1.AssembleResponse) *winnowv1.GetPromptResponse {
	s.t.Helper()
	stored, err := s.getPrompt(reply.Receipt)
	s.ok(stored, err)
	got, want, origins := stored.Messages, reply.Messages, stored.Origins
	if len(got) != len(want) || len(origins) != len(want) || (stored.System == nil) != (reply.System == nil) {
		s.t.Fatalf("%d messages with %d origins and the system %v are stored of %d with %v", len(got), len(origins), stored.System, len(want), reply.System)
	}
	if reply.System != nil {
		got, want = append([]string{*stored.System}, got...), append([]string{*reply.System}, want...)
		origins = append([]*winnowv1.Origin{stored.SystemOrigin}, origins...)
	}
	if !stored.NotKept && !slices.Equal(stored.Tools, reply.Tools) {
		s.t.Fatalf("the tools %q are stored as %q", reply.Tools, stored.Tools)
	}
	for i, o := range origins {
		if o.NotKept != (stored.NotKept && slices.Contains([]string{"instructions", "turn", "mended"}, o.Kind)) || !o.NotKept && got[i] != want[i] {
			s.t.Fatalf("message %d, %v, is stored as\n%s\nand was\n%s", i, o, got[i], want[i])
		}
		for _, in := range o.Inserts {
			if !strings.Contains(stringsIn(want[i]), in.Text) || !strings.Contains(stringsIn(got[i]), in.Text) {
				s.t.Fatalf("message %d is said to hold %q, and is\n%s\nstored as\n%s", i, in.Text, want[i], got[i])
			}
		}
		if stub := o.Kind == "summary" || o.Kind == "folded" || o.Kind == "cut"; stub && !slices.ContainsFunc(o.Changes, func(c *winnowv1.Change) bool { return c.Handle != "" }) {
			s.t.Fatalf("message %d, %v, has no handle", i, o)
		}
	}
	return stored
}

// stringsIn returns all the strings of some JSON, unescaped.
func stringsIn(json string) (text string) {
	value := gjson.Parse(json)
	if value.Type != gjson.JSON {
		return value.Str
	}
	for _, inner := range value.ForEach {
		text += stringsIn(inner.Raw) + "\n"
	}
	return text
}

func (s *service) ingestText(id, text string) {
	s.t.Helper()
	s.ok(s.Ingest(s.t.Context(), &winnowv1.IngestRequest{Collection: "c", Documents: []*winnowv1.Document{{Id: id, Text: text}}}))
}

func TestAStoredPromptSaysWhatItIsMadeOf(t *testing.T) {
	inBothFormats(t, func(t *testing.T, w *script) {
		s := start(t)
		s.ingestText("herons", "Herons wade in the shallows.")
		s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She reads French.", Pinned: true}))
		s.ok(s.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "work", State: &winnowv1.TaskState{Goal: "Mend the routes"}}))
		w.say(chat.System, "Be brief.").say(chat.User, "Fix the depot.").work(60, 3000).say(chat.Assistant, "Done.").say(chat.User, "Where do herons wade?")
		s.append("work", w.format, w.messages...)
		r := &request{User: "ada", Session: "work", Collections: []string{"c"}, ExpandTool: true}
		first := s.assemble(3000, r)
		s.restart()
		stored := s.checkStored(first)

		var found []string
		for _, o := range append(stored.Origins, stored.SystemOrigin) {
			found = append(found, o.GetKind())
			for _, in := range o.GetInserts() {
				found = append(found, in.Sections...)
			}
		}
		for _, want := range []string{"instructions", "profile", "turn", "summary", "task state", "passages"} {
			if !slices.Contains(found, want) {
				t.Errorf("no %s among %q", want, found)
			}
		}
		if last := stored.Origins[len(stored.Origins)-1]; stored.NotKept || stored.ComparedWith != "" || int(last.GetPosition()) != len(w.messages)-1 {
			t.Errorf("the first prompt of %d turns: %v", len(w.messages), stored)
		}

		s.assemble(9000, r)
		s.append("work", w.format, w.say(chat.Assistant, "In the shallows.").say(chat.User, "Thanks.").messages[len(w.messages)-2:]...)
		next := s.checkStored(s.assemble(3000, r))
		var differences []string
		for _, o := range next.Origins {
			differences = append(differences, o.Difference)
		}
		want := append(slices.Repeat([]string{"same"}, len(stored.Origins)), "new", "new")
		if diff := cmp.Diff(want, differences); diff != "" || next.ComparedWith != first.Receipt.Id || next.MessagesRemoved != 0 || next.ToolsChanged {
			t.Errorf("against %q, with %d removed (-want +got):\n%s", next.ComparedWith, next.MessagesRemoved, diff)
		}

		from := len(w.messages)
		s.append("work", w.format, w.chatter(60).messages[from:]...)
		compacted := s.checkStored(s.assemble(3000, r))
		summary := compacted.Origins[slices.IndexFunc(compacted.Origins, func(o *winnowv1.Origin) bool { return o.Kind == "summary" })]
		if summary.Difference != "changed" || compacted.MessagesRemoved == 0 {
			t.Errorf("after a compaction the summary is %q, and %d messages are removed", summary.Difference, compacted.MessagesRemoved)
		}
	})
}

func TestTheCallersTextIsKeptOnlyWhereItIsAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		setting        string
		request        *request
		question, rest bool
	}{
		"by default":         {"", &request{}, true, false},
		"with none":          {"none", &request{User: "ada"}, false, false},
		"with all":           {"all", &request{}, true, true},
		"on request":         {"none", &request{KeepPrompt: true}, true, true},
		"when it's recorded": {"none", &request{User: "ada", RecordedIn: "s"}, true, true},
		"with store false":   {"all", &request{KeepPrompt: true, Store: new(false)}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := &service{apptest.Start(t, apptest.Options{Config: config.Config{Retention: config.Retention{RequestText: c.setting}}}), t}
			s.ingestText("herons", "Herons wade in the shallows.")
			r := c.request
			r.Collections, r.Tools = []string{"c"}, []string{`{"type":"function","function":{"name":"quokka3"}}`}
			r.Messages = newScript(chat.OpenAI, 1).say(chat.System, "quokka1").say(chat.User, "Hi").say(chat.Assistant, "quokka2").say(chat.User, "Where do herons wade, wombat?").messages
			if reply := s.assemble(2000, r); reply.Receipt.Id != "" {
				stored := s.checkStored(reply)
				all := fmt.Sprint(stored.Messages, stored.Tools)
				if stored.NotKept == c.rest || strings.Contains(all, "quokka") != c.rest || strings.Contains(all, "wombat") != c.rest || !strings.Contains(all, "shallows") {
					t.Errorf("the stored prompt is %v", stored)
				}
				if stored.NotKept && !strings.Contains(fmt.Sprint(stored.Notes), "retention.request_text") {
					t.Errorf("the notes are %q", stored.Notes)
				}
			}
			disk := string(s.Stored())
			for word, want := range map[string]bool{"wombat": c.question, "quokka1": c.rest, "quokka2": c.rest, "quokka3": c.rest} {
				if strings.Contains(disk, word) != want {
					t.Errorf("%q is stored: %v", word, !want)
				}
			}
		})
	}
}

func TestEachRangeOfASummaryOpensOnItsOwnTurns(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1).say(chat.System, "Be brief.").say(chat.User, "Fix the depot.").chatter(20)
	for range 60 {
		w.run(w.listing(8))
	}
	reply := s.assemble(1500, &request{User: "ada", RecordedIn: "s", Messages: w.messages})
	ranges := 0
	for _, c := range reply.Receipt.Changes {
		if c.Kind != "summarized" {
			continue
		}
		ranges++
		got, err := s.Expand(t.Context(), &winnowv1.ExpandRequest{User: "ada", Handle: c.Handle, FirstTurn: c.FirstTurn, LastTurn: c.LastTurn})
		s.ok(got, err)
		if diff := cmp.Diff(w.messages[c.FirstPosition:c.LastPosition+1], got.Messages); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c, diff)
		}
	}
	if ranges != 2 {
		t.Errorf("the summary has %d ranges, want one on each side of the latest user message", ranges)
	}
}

func TestWithoutMemoriesAUserOnlyOwnsTheCall(t *testing.T) {
	s := start(t)
	s.ingestText("herons", "Herons wade in the shallows.")
	s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She reads French.", Pinned: true}))
	s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She counts herons that wade."}))
	for _, without := range []bool{false, true} {
		reply := s.assemble(2000, &request{User: "ada", WithoutMemories: without, Collections: []string{"c"}, Query: "herons that wade"})
		if text := textOf(reply); strings.Contains(text, "French") == without || strings.Contains(text, "counts") == without || !strings.Contains(text, "shallows") {
			t.Errorf("without memories %v: %s", without, text)
		}
		s.checkStored(reply)
		_, err := s.GetPrompt(t.Context(), &winnowv1.GetPromptRequest{Id: reply.Receipt.Id, User: "bob"})
		wantCode(t, err, codes.NotFound, "for this user")
	}
}
