package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestAReasonNamesTheLimitThatWasMet(t *testing.T) {
	s, w := start(t), newScript(chat.OpenAI, 5)
	var documents []*winnowv1.Document
	for i := range 40 {
		text := fmt.Sprintf("Rule %d: a late parcel waits at the depot. ", i)
		for range 12 {
			text += w.sentence() + " "
		}
		documents = append(documents, &winnowv1.Document{Id: fmt.Sprint("rule", i), Text: text})
	}
	// Words that every document has say little, so the rules alone are a doubtful source.
	s.ok(s.Ingest(t.Context(), &winnowv1.IngestRequest{Collection: "rules", Documents: documents}))
	for i := range 500 {
		documents = append(documents, &winnowv1.Document{Id: fmt.Sprint("note", i), Text: fmt.Sprint("Note ", i)})
	}
	s.ok(s.Ingest(t.Context(), &winnowv1.IngestRequest{Collection: "all", Documents: documents}))
	const question = "Which rule says where a late parcel waits?"
	talk := newScript(chat.OpenAI, 1).say(chat.User, "Hello.").say(chat.Assistant, "Hello.").say(chat.User, question).messages

	for _, c := range []struct {
		budget int32
		r      *request
		want   string
	}{
		{100_000, &request{Messages: talk}, "no room left in the default tail_budget of 2000"},
		{100_000, &request{Messages: talk, TailBudget: new(int32(500))}, "no room left in the tail_budget of 500"},
		{900, &request{Messages: talk, TailBudget: new(int32(5000))}, "no room left in the budget of 900"},
		{3000, &request{Query: question}, "no room left in the budget of 3000"},
		{100_000, &request{Query: question, Collections: []string{"rules"}}, "tokens allowed for hits of this relevance"},
	} {
		if c.r.Collections == nil {
			c.r.Collections = []string{"all"}
		}
		receipt := s.assemble(int(c.budget), c.r).Receipt
		if len(receipt.Omitted) == 0 || slices.ContainsFunc(receipt.Omitted, func(p *winnowv1.Piece) bool { return !strings.Contains(p.Reason, c.want) }) {
			t.Errorf("want %q, got %v", c.want, receipt.Omitted)
		}
		if doubtful := c.r.Collections[0] == "rules"; doubtful != strings.Contains(fmt.Sprint(receipt.Notes), "clearly relevant") {
			t.Errorf("the notes on %v are %q", c.r.Collections, receipt.Notes)
		}
	}
}
