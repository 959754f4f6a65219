package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"

	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type listRequest = winnowv1.ListReceiptsRequest

// listed returns the ids that r selects, oldest first, read two to a page.
func (s *service) listed(r *listRequest) (ids []string) {
	s.t.Helper()
	for r.Limit = 2; ; {
		page, err := s.ListReceipts(s.t.Context(), r)
		s.ok(page, err)
		for _, receipt := range page.Receipts {
			ids = slices.Insert(ids, 0, receipt.Id)
		}
		r.PageToken = page.NextPageToken
		if r.PageToken == "" {
			return ids
		}
	}
}

func (s *service) pieces(r *winnowv1.Receipt, withText bool) (included, omitted []*winnowv1.Piece) {
	s.t.Helper()
	reply, err := s.GetReceipt(s.t.Context(), &winnowv1.GetReceiptRequest{Id: r.Id, User: r.User, WithText: withText})
	s.ok(reply, err)
	return reply.Receipt.Included, reply.Receipt.Omitted
}

func TestReceiptsAreListedByUserSessionAndConversation(t *testing.T) {
	s := start(t)
	work, other := newScript(chat.OpenAI, 1).say(chat.User, "Fix the depot."), newScript(chat.OpenAI, 2).say(chat.User, "Plan a route.")
	s.append("work", chat.OpenAI, work.messages...)
	var all, adas, works, others []string
	var conversation string
	for i := range 3 {
		named := s.assemble(2000, &request{User: "ada", Session: "work"}).Receipt
		resent := s.assemble(2000, &request{User: "ada", Messages: work.chatter(1).messages}).Receipt
		apart := s.assemble(2000, &request{User: "ada", Messages: other.chatter(1).messages}).Receipt
		nobodys := s.assemble(2000, &request{Messages: other.messages}).Receipt
		s.assemble(2000, &request{Messages: other.messages, Store: new(false)})

		all, adas = append(all, named.Id, resent.Id, apart.Id, nobodys.Id), append(adas, named.Id, resent.Id, apart.Id)
		works, others, conversation = append(works, named.Id, resent.Id), append(others, nobodys.Id), nobodys.Conversation
		got := []int32{named.Length, named.SessionLength, resent.Length, resent.SessionLength}
		if want := []int32{1, 1, int32(3 + 2*i), 0}; !slices.Equal(got, want) {
			t.Errorf("the lengths are %v, want %v", got, want)
		}
	}
	for name, c := range map[string]struct {
		filter *listRequest
		want   []string
	}{
		"everyone":               {&listRequest{}, all},
		"a user":                 {&listRequest{User: "ada"}, adas},
		"a session":              {&listRequest{User: "ada", Session: "work"}, works},
		"a conversation":         {&listRequest{Conversation: conversation}, others},
		"another's session":      {&listRequest{User: "bob", Session: "work"}, nil},
		"another's conversation": {&listRequest{User: "ada", Conversation: conversation}, nil},
	} {
		if diff := cmp.Diff(c.want, s.listed(c.filter)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	_, err := s.ListReceipts(t.Context(), &listRequest{Session: "work"})
	wantCode(t, err, codes.InvalidArgument, "user")
}

func TestPiecesAreQuotedFromTheirSources(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 3)
	manual := func() string {
		var text strings.Builder
		for i := range 300 {
			fmt.Fprintf(&text, "Rule %d of the %s. %s\n\n", i, w.name(), w.sentence())
		}
		s.ok(s.Ingest(t.Context(), &winnowv1.IngestRequest{Collection: "c", Documents: []*winnowv1.Document{{Id: "manual", Text: text.String()}}}))
		return text.String()
	}
	text := manual()
	s.append("earlier", chat.OpenAI, w.say(chat.User, "The parcel for the depot is late.").messages...)
	s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "Her late parcel is at the depot."}))
	s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She reads French.", Pinned: true}))
	reply := s.assemble(2500, &request{User: "ada", Collections: []string{"c"}, Query: "late parcel depot"})

	want := []string{"She reads French.", "Her late parcel is at the depot.", "The parcel for the depot is late."}
	for _, c := range reply.Citations {
		want = append(want, text[c.Place.Start:c.Place.End])
	}
	texts := func(pieces []*winnowv1.Piece) (texts []string) {
		for _, p := range pieces {
			texts = append(texts, p.Text)
		}
		return texts
	}
	included, omitted := s.pieces(reply.Receipt, true)
	if diff := cmp.Diff(want, texts(included)); diff != "" || len(want) < 4 || len(omitted) == 0 {
		t.Errorf("%d pieces were left out; the included (-want +got):\n%s", len(omitted), diff)
	}
	for _, p := range omitted {
		if lines := strings.Split(text, "\n"); p.Text != strings.Join(lines[p.FirstLine-1:p.LastLine], "\n") {
			t.Errorf("lines %d-%d are quoted as %q", p.FirstLine, p.LastLine, p.Text)
		}
	}
	if included, omitted := s.pieces(reply.Receipt, false); strings.Join(texts(append(included, omitted...)), "") != "" {
		t.Error("the stored receipt holds text")
	}

	manual()
	included, _ = s.pieces(reply.Receipt, true)
	clear(want[3:])
	if diff := cmp.Diff(want, texts(included)); diff != "" {
		t.Errorf("once the document is replaced (-want +got):\n%s", diff)
	}
}

func TestUsersAreListedByName(t *testing.T) {
	s := start(t)
	s.append("work", chat.OpenAI, newScript(chat.OpenAI, 1).chatter(1).messages...)
	for _, user := range []string{"eve", "cy", "bob", "ada"} {
		s.ok(s.Remember(t.Context(), &winnowv1.RememberRequest{User: user, Text: "Likes tea."}))
	}
	// Handles without a user have a scope, which is the default user's.
	s.assemble(1000, &request{Messages: newScript(chat.OpenAI, 1).say(chat.User, "Go.").chatter(100).messages})

	var got []string
	for r := (&winnowv1.ListUsersRequest{Limit: 2}); ; {
		page, err := s.ListUsers(t.Context(), r)
		s.ok(page, err)
		for _, u := range page.Users {
			got = append(got, fmt.Sprintln(u.Name, u.Sessions, u.Facts))
		}
		r.PageToken = page.NextPageToken
		if r.PageToken == "" {
			break
		}
	}
	if diff := cmp.Diff([]string{"ada 1 1\n", "bob 0 1\n", "cy 0 1\n", "default 0 0\n", "eve 0 1\n"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCallsAreFoundByTheirWordsAndOutcomes(t *testing.T) {
	s := start(t)
	s.append("Trip", chat.OpenAI, newScript(chat.OpenAI, 1).say(chat.User, "Is the Straße closed?").messages...)
	long := newScript(chat.OpenAI, 2).say(chat.User, "Go.").chatter(100).say(chat.Assistant, "Yes?").say(chat.User, "Read this: "+strings.Repeat("é ", 300)+"Who pays?")
	trip := s.assemble(2000, &request{User: "ada", Session: "Trip"}).Receipt.Id
	asked := s.assemble(2000, &request{User: "ada", Session: "Trip", Query: "ferry times"}).Receipt.Id
	_, err := s.Assemble(t.Context(), &request{User: "ada", Session: "Trip", Model: model, Budget: new(int32(5))})
	wantCode(t, err, codes.InvalidArgument, "budget")
	_, err = s.Assemble(t.Context(), &request{User: "bob", Model: model, Query: "ferry prices", Messages: []string{`{"role":7}`}})
	wantCode(t, err, codes.InvalidArgument, "messages[0]")
	compacted := s.assemble(2000, &request{Messages: long.messages}).Receipt.Id

	refused, err := s.ListReceipts(t.Context(), &listRequest{Outcome: "refused"})
	s.ok(refused, err)
	if len(refused.Receipts) != 2 {
		t.Fatalf("the refused calls are %v", refused)
	}
	unread, over := refused.Receipts[0], refused.Receipts[1]
	if over.Question != "Is the Straße closed?" || !strings.Contains(over.Refusal, "exceeds the budget of 5") || !strings.Contains(unread.Refusal, "messages[0]") {
		t.Errorf("the refused calls are %v", refused)
	}
	_, err = s.getPrompt(over)
	wantCode(t, err, codes.NotFound, "refused")

	for _, c := range []struct {
		filter *listRequest
		want   []string
	}{
		{&listRequest{}, []string{trip, asked, compacted}},
		{&listRequest{Outcome: "any"}, []string{trip, asked, over.Id, unread.Id, compacted}},
		{&listRequest{Outcome: "compacted"}, []string{compacted}},
		{&listRequest{User: "default"}, []string{compacted}},
		{&listRequest{Query: "STRASSE"}, []string{trip}},
		{&listRequest{Query: "ferr", Outcome: "any"}, []string{asked, unread.Id}},
		{&listRequest{Query: "ferry BOB", Outcome: "any"}, []string{unread.Id}},
		{&listRequest{Query: "trip", Outcome: "any"}, []string{trip, asked, over.Id}},
		{&listRequest{Query: "read pays"}, []string{compacted}},
		{&listRequest{Query: asked}, []string{asked}},
		{&listRequest{Query: "%"}, nil},
	} {
		if diff := cmp.Diff(c.want, s.listed(c.filter)); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c.filter, diff)
		}
	}

	got, err := s.GetReceipt(t.Context(), &winnowv1.GetReceiptRequest{Id: over.Id, User: "ada", WithNeighbors: true})
	s.ok(got, err)
	if got.Previous.GetId() != asked || got.Next.GetId() != unread.Id || got.Next.GetUser() != "bob" || got.PreviousInConversation.GetId() != asked || got.NextInConversation != nil {
		t.Errorf("the neighbours are %v", got)
	}
}

func TestRecordedSessionsThatOpenAlikeKeepTheirOwnCalls(t *testing.T) {
	s, hi := start(t), newScript(chat.OpenAI, 1).say(chat.User, "hi").messages
	calls := map[string]string{}
	for _, session := range []string{"one", "two"} {
		calls[session] = s.assemble(2000, &request{User: "ada", RecordedIn: session, Messages: hi}).Receipt.Id
		s.append(session, chat.OpenAI, hi...)
	}
	for session, id := range calls {
		if got := s.listed(&listRequest{User: "ada", Session: session}); !slices.Equal(got, []string{id}) {
			t.Errorf("%s has the calls %q, want %q", session, got, id)
		}
	}
}

func TestOnlyTheCallThatCompactsSaysSo(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 1).say(chat.User, "Go.").chatter(100)
	var got []string
	for _, step := range []struct{ rounds, budget int }{{0, 2000}, {0, 2000}, {1, 50_000}, {1, 2000}, {0, 1000}, {1, 2000}, {60, 2000}} {
		got = append(got, s.assemble(step.budget, &request{Messages: w.chatter(step.rounds).messages}).Receipt.Outcome)
	}
	if diff := cmp.Diff([]string{"compacted", "shortened", "whole", "shortened", "compacted", "shortened", "compacted"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestACallOutlivesItsNearMisses(t *testing.T) {
	s := start(t)
	s.ingestText("answer", "Herons wade in the shallows, where herons fish.")
	s.ingestText("quokka.txt", "Herons nest. "+strings.Repeat("The sticks are brought by the male. ", 40))
	s.append("wombat", chat.OpenAI, newScript(chat.OpenAI, 1).say(chat.User, "I saw herons wade. "+strings.Repeat("It rained all day long. ", 40)).messages...)
	fact, err := s.Remember(t.Context(), &winnowv1.RememberRequest{User: "ada", Text: "She saw herons wade. " + strings.Repeat("She takes a camera along. ", 40)})
	s.ok(fact, err)
	r := s.assemble(150, &request{User: "ada", Collections: []string{"c"}, Query: "Where do herons wade?"}).Receipt
	if len(r.Included) != 1 || len(r.Omitted) < 3 {
		t.Fatalf("the receipt is %v", r)
	}
	left := len(r.Omitted)
	for i, remove := range []func() (any, error){
		func() (any, error) {
			return s.DeleteDocuments(t.Context(), &winnowv1.DeleteDocumentsRequest{Collection: "c", Ids: []string{"quokka.txt"}})
		},
		func() (any, error) {
			return s.Forget(t.Context(), &winnowv1.ForgetRequest{User: "ada", Session: "wombat"})
		},
		func() (any, error) {
			return s.Forget(t.Context(), &winnowv1.ForgetRequest{User: "ada", Ids: []string{fact.Fact.Id}})
		},
	} {
		s.ok(remove())
		s.ok(s.getPrompt(r))
		included, omitted := s.pieces(r, true)
		if len(included) != 1 || len(omitted) >= left || i == 2 && len(omitted) > 0 || slices.ContainsFunc(omitted, func(p *winnowv1.Piece) bool { return p.Text == "" }) {
			t.Errorf("after %d deletions: %v and %v", i+1, included, omitted)
		}
		left = len(omitted)
	}
	if got := s.listed(&listRequest{Query: "wade"}); len(got) != 1 {
		t.Errorf("its question finds %q", got)
	}
	s.ok(s.DeleteDocuments(t.Context(), &winnowv1.DeleteDocumentsRequest{Collection: "c", Ids: []string{"answer"}}))
	if got := s.listed(&listRequest{}); len(got) != 0 {
		t.Errorf("%q outlived what it included", got)
	}
}
