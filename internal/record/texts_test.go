package record

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
)

func bodiesOf(list *texts.Text) (bodies []string) {
	_, parts := list.Entries()
	for _, part := range parts {
		bodies = append(bodies, part.Body)
	}
	return bodies
}

// The prompts share messages, blocks and the texts that they are patches of, and go in any order.
func TestASweepTakesAllThatIsNotHeldAndNoMore(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 2))
		const calls = 24
		prompts := map[string][]string{}
		for call, age := range rng.Perm(calls) {
			summary := texts.New(texts.Message, strings.Repeat("The same notes. ", 20)+fmt.Sprint(call)).InSeries("", "summary")
			entries := []texts.Entry{{Texts: []*texts.Text{summary}}}
			for n := call; n < call+40; n++ {
				entries = append(entries, texts.Entry{Texts: []*texts.Text{texts.New(texts.Message, fmt.Sprint(n%30))}})
			}
			list := texts.NewList(entries)
			prompts[fmt.Sprint(call)] = bodiesOf(list)
			must(0, db.PutReceipt(ctx, receipt.Stored{Tenant: "t", ID: fmt.Sprint(call), Time: time.Unix(int64(age), 0), Body: []byte{0}, Prompt: list}))
		}
		for age := 0; age <= calls; age += 6 {
			must(0, db.ExpireReceipts(ctx, time.Unix(int64(age), 0)))
			must(0, db.SweepTexts(ctx))
			for _, row := range must(db.Receipts(ctx, receipt.Filter{Owner: memory.Owner{Tenant: "t"}, Limit: calls})) {
				if got := bodiesOf(must(db.Prompt(ctx, row.Seq))); !slices.Equal(got, prompts[row.ID]) {
					t.Fatalf("prompt %s is %q", row.ID, got)
				}
			}
			q := db.read(ctx)
			held := must(readTexts(q, must(all(q, column[int64], `SELECT prompt FROM receipts`))...))
			if stored := must(all(q, column[int64], `SELECT id FROM texts`)); len(stored) != len(held) {
				t.Errorf("with %d receipts gone, %d texts are stored and %d held", age, len(stored), len(held))
			}
		}
	})
}
