package assemble_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func (s *service) fileSize(name string) int {
	info, err := os.Stat(filepath.Join(s.Data, name))
	s.ok(info, err)
	return int(info.Size())
}

// recordSize restarts the service, since a stop empties the write-ahead log.
func (s *service) recordSize() int {
	if log := s.fileSize("record.db-wal"); log > 1<<20 {
		s.t.Errorf("the write-ahead log of a small record has %d bytes", log)
	}
	s.Shutdown()
	defer s.restart()
	return s.fileSize("record.db")
}

func TestTheRecordGrowsWithWhatIsNew(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes one call at a time")
	}
	const window, calls, most = 200, 60, 20
	for _, c := range []struct {
		format      chat.Format
		slides      int // the window moves on every so many calls, or never
		keepsPrompt bool
	}{{chat.OpenAI, 1, false}, {chat.Anthropic, 1, true}, {chat.OpenAI, 4, true}, {chat.Anthropic, calls, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			s, w := &service{apptest.Start(t, apptest.Options{Embedded: true}), t}, newScript(c.format, 1)
			round := func() (bytes int) {
				answer, question := w.sentence()+" "+w.listing(6), w.sentence()+" What does "+w.name()+" do?"
				w.say(chat.Assistant, answer).say(chat.User, question)
				return len(answer) + len(question)
			}
			for w.say(chat.User, "Go."); len(w.messages) < window; {
				round()
			}
			call := func(n int) {
				from := n / c.slides * c.slides * 2
				reply := s.assemble(6000, &request{Format: string(c.format), KeepPrompt: c.keepsPrompt, Messages: w.messages[from:]})
				if n%10 == 0 {
					s.checkStored(reply)
					s.ok(s.expand("", reply.Receipt.Changes[0].Handle))
				}
			}
			call(0)
			before, text := s.recordSize(), 0
			for n := 1; n < calls; n++ {
				text += round()
				call(n)
			}
			grown := s.recordSize() - before
			if t.Logf("%d bytes of new text took %d: %.1f times", text, grown, float64(grown)/float64(text)); grown > most*text {
				t.Fail()
			}
		})
	}
}

// A trace is a word that only one source has, and the call that deletes that source.
type trace struct {
	word   string
	remove func() (any, error)
}

// exported returns "" if nothing is stored.
func (s *service) exported(user string) (jsonl string) {
	stream, err := s.ExportUser(s.t.Context(), &winnowv1.ExportUserRequest{User: user})
	for s.ok(stream, err); ; {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) || status.Code(err) == codes.NotFound {
			return jsonl
		}
		s.ok(piece, err)
		jsonl += string(piece.Data)
	}
}

// readable returns all that the API gives of every call.
func (s *service) readable() string {
	page, err := s.ListReceipts(s.t.Context(), &listRequest{Outcome: "any", Limit: 1000})
	s.ok(page, err)
	var all strings.Builder
	for _, r := range page.Receipts {
		prompt, _ := s.getPrompt(r) // it may have gone
		whole, err := s.GetReceipt(s.t.Context(), &winnowv1.GetReceiptRequest{Id: r.Id, User: r.User, WithText: true})
		s.ok(whole, err)
		fmt.Fprint(&all, prompt, whole)
	}
	return all.String() + s.exported("ada") + s.exported("default")
}

func TestWhatIsDeletedLeavesStoredPrompts(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, rng, format := start(t), rand.New(rand.NewPCG(seed, 9)), []chat.Format{chat.OpenAI, chat.Anthropic}[seed%2]
			forget := func(r *winnowv1.ForgetRequest) func() (any, error) {
				return func() (any, error) { return s.Forget(t.Context(), r) }
			}
			remember := func(r *winnowv1.RememberRequest) func() (any, error) {
				reply, err := s.Remember(t.Context(), r)
				s.ok(reply, err)
				return forget(&winnowv1.ForgetRequest{User: r.User, Ids: []string{reply.Fact.Id}})
			}
			s.ingestText("herons", "Herons wade in zq1marsh.")
			s.append("diary", format, newScript(format, seed).say(chat.User, "My kayak is called zq2swift.").messages...)
			s.ok(s.UpdateTask(t.Context(), &winnowv1.UpdateTaskRequest{User: "ada", Session: "plan", State: &winnowv1.TaskState{Goal: "zq7goal"}}))
			s.assemble(1500, &request{User: "ada", Session: "plan", Format: string(format), Query: "Begin."})
			traces := []trace{
				{"zq1marsh", func() (any, error) {
					return s.DeleteDocuments(t.Context(), &winnowv1.DeleteDocumentsRequest{Collection: "c", Ids: []string{"herons"}})
				}},
				{"zq2swift", forget(&winnowv1.ForgetRequest{User: "ada", Session: "diary"})},
				{"zq3nuts", remember(&winnowv1.RememberRequest{User: "ada", Text: "Her allergy is to zq3nuts."})},
				{"zq4french", remember(&winnowv1.RememberRequest{User: "ada", Text: "She reads zq4french.", Pinned: true})},
				{"zq5friday", remember(&winnowv1.RememberRequest{User: "team", Text: "Releases go out on zq5friday."})},
				{"zq7goal", forget(&winnowv1.ForgetRequest{User: "ada", Session: "plan"})},
			}

			// One conversation, as a session, as the proxy records it, and as it is resent. Each call carries the inserts before it.
			w, stored := newScript(format, seed).say(chat.System, "Be brief.").say(chat.User, "Fix the depot."), 0
			questions := []string{"Where do herons wade?", "What is my kayak called?", "What is my allergy?", "When do releases go out?", "The code is zq6pin."}
			rng.Shuffle(len(questions), func(i, k int) { questions[i], questions[k] = questions[k], questions[i] })
			for _, question := range append(questions, "Go on.", "And then?") {
				w.work(rng.IntN(6), 2500).say(chat.Assistant, "Yes.").say(chat.User, question)
				s.append("work", format, w.messages[stored:]...)
				stored = len(w.messages)
				for _, r := range []*request{{Session: "work"}, {RecordedIn: "work", Messages: w.messages}, {Messages: w.messages, KeepPrompt: seed%3 == 0}} {
					r.User, r.Format, r.Collections, r.SharedUsers = "ada", string(format), []string{"c"}, []string{"team"}
					s.checkStored(s.assemble(2500, r))
				}
			}
			turns, err := s.GetSession(t.Context(), &winnowv1.GetSessionRequest{User: "ada", Session: "work", Limit: 1000})
			s.ok(turns, err)
			pin := turns.Turns[slices.IndexFunc(turns.Turns, func(turn *winnowv1.Turn) bool { return strings.Contains(turn.Message, "zq6pin") })]
			traces = append(traces, trace{"zq6pin", forget(&winnowv1.ForgetRequest{User: "ada", Ids: []string{pin.Id}})})

			// Each seed deletes another first, while most calls are still there.
			first := int(seed) % len(traces)
			traces[0], traces[first] = traces[first], traces[0]
			rng.Shuffle(len(traces)-1, func(i, k int) { traces[i+1], traces[k+1] = traces[k+1], traces[i+1] })
			if seed == 5 {
				traces = slices.Insert(traces, 0, traces[slices.IndexFunc(traces, func(x trace) bool { return x.word == "zq6pin" })])
			}
			before := s.readable()
			for _, x := range traces[:3] {
				s.ok(x.remove())
				if !strings.Contains(before, x.word) || strings.Contains(s.readable(), x.word) {
					t.Errorf("%s was readable before: %v; if so, it still is", x.word, strings.Contains(before, x.word))
				}
			}
			disk := string(s.Stored())
			for _, x := range traces[:3] {
				if strings.Contains(disk, x.word) {
					t.Errorf("%s is still on the disk", x.word)
				}
			}
		})
	}
}

func TestWhatHasNoUserIsTheDefaultUsers(t *testing.T) {
	inBothFormats(t, func(t *testing.T, w *script) {
		s := start(t)
		w.say(chat.User, "Go.").run("zq1output "+w.listing(300), "zq2output "+w.listing(300)).chatter(80).say(chat.Assistant, "zq3answer").say(chat.User, "zq4question")
		words := []string{"zq1output", "zq2output", "zq3answer", "zq4question", "zq5project"}
		reply := s.assemble(1500, &request{Format: string(w.format), KeepPrompt: true, Messages: w.messages})
		other := s.assemble(1500, &request{User: "bob", Query: "Hello?"})
		s.ok(s.RecordCall(t.Context(), &winnowv1.RecordCallRequest{Call: &winnowv1.Call{Time: reply.Receipt.Time, Day: "2026-01-01", Run: "r", User: "default", Project: "zq5project"}}))
		// What is listed under that name can be read under it.
		s.ok(s.GetReceipt(t.Context(), &winnowv1.GetReceiptRequest{Id: reply.Receipt.Id, User: "default", WithText: true, WithNeighbors: true}))
		s.ok(s.GetPrompt(t.Context(), &winnowv1.GetPromptRequest{Id: reply.Receipt.Id, User: "default"}))
		export := s.exported("default")
		for _, word := range words {
			if !strings.Contains(export, word) {
				t.Errorf("%s is not in the export", word)
			}
		}
		stream, err := s.ImportUser(t.Context())
		s.ok(stream, err)
		s.ok(nil, stream.Send(&winnowv1.ImportUserRequest{User: "copy", Data: []byte(export + `{"type":"fact","text":"Likes tea.","time":"2024-03-01"}`)}))
		s.ok(stream.CloseAndRecv())

		gone, err := s.Forget(t.Context(), &winnowv1.ForgetRequest{User: "default", All: true})
		if s.ok(gone, err); gone.Receipts != 1 || gone.Calls != 1 || int(gone.KeptTexts) < len(w.messages)/2 {
			t.Errorf("of %d messages, it forgot %v", len(w.messages), gone)
		}
		if _, err := s.expand("", reply.Receipt.Changes[0].Handle); err == nil || s.exported("default") != "" {
			t.Error("a handle or an export is left")
		}
		s.checkStored(other)
		disk := string(s.Stored())
		for _, word := range words {
			if strings.Contains(disk, word) {
				t.Errorf("%s is still on the disk", word)
			}
		}
	})
}

func TestForgettingASessionThatHasNoTurnYetReachesItsCalls(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1).say(chat.User, "Go.").run(strings.Repeat("x ", 2000)+"zq1pruned"+strings.Repeat(" y", 2000)).chatter(80)
	s.assemble(1500, &request{User: "ada", RecordedIn: "s", Messages: w.messages})
	s.assemble(1500, &request{User: "ada", Session: "s", Messages: w.messages})
	s.ok(s.Forget(t.Context(), &winnowv1.ForgetRequest{User: "ada", Session: "s"}))
	if left := s.readable(); left != "" || strings.Contains(string(s.Stored()), "zq1pruned") {
		t.Errorf("it is on the disk, or this can be read: %.300q", left)
	}
}

func TestATextExpiresWithTheLastThingThatHoldsIt(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1).say(chat.User, "zq1task").run(strings.Repeat("x ", 2000)+"zq2pruned"+strings.Repeat(" y", 2000)).chatter(80)
	handle := s.assemble(1500, &request{KeepPrompt: true, Messages: w.messages}).Receipt.Changes[0].Handle
	later := time.Now().AddDate(0, 0, 1)
	s.Shutdown()
	db := s.Record()
	s.ok(nil, db.ExpireReceipts(t.Context(), later))
	s.ok(nil, db.SweepTexts(t.Context()))
	s.ok(nil, db.Close())
	s.restart()
	if got, err := s.expand("", handle); !strings.Contains(got.GetText(), "zq2pruned") || strings.Contains(s.exported("default"), "zq1task") {
		t.Errorf("once the receipt has expired, the handle gives %.80q (%v), and the export is %.200q", got.GetText(), err, s.exported("default"))
	}
	s.Shutdown()
	db = s.Record()
	s.ok(nil, db.ExpireHandles(t.Context(), later))
	s.ok(nil, db.ExpireJournals(t.Context(), later))
	s.ok(nil, db.Close())
	s.restart()
	if disk := string(s.Stored()); strings.Contains(disk, "zq1task") || strings.Contains(disk, "zq2pruned") {
		t.Error("what has expired is still on the disk")
	}
}

func TestAPromptGoesWhenAFactInItExpires(t *testing.T) {
	s, expires := start(t), time.Now().Add(time.Second)
	s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She is in Oslo.", Pinned: true, Expires: timestamppb.New(expires)}))
	reply := s.assemble(1000, &request{User: "ada", Query: "Hello?"})
	time.Sleep(time.Until(expires))
	if stored, _ := s.getPrompt(reply.Receipt); strings.Contains(stored.String(), "Oslo") {
		t.Errorf("the prompt is %v", stored)
	}
}
