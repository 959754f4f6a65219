package record

import (
	"fmt"
	"hash/crc32"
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

func TestATextInUseDoesNotKeepWhatItWasAPatchOf(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		ctx, day := t.Context(), func(n int64) time.Time { return time.Unix(n*24*3600, 0) }
		for i, call := range []struct {
			day  int64
			more string
		}{{0, "The password is quokka."}, {0, ""}, {1, ""}} {
			rules := texts.New(texts.Message, strings.Repeat("The same rules. ", 20)+call.more).InSeries("", "instructions", day(call.day))
			must(0, db.PutReceipt(ctx, receipt.Stored{
				Tenant: "t", ID: fmt.Sprint(i), Time: day(call.day), Body: []byte{0}, Prompt: texts.NewList([]texts.Entry{{Texts: []*texts.Text{rules}}}),
			}))
		}
		must(0, db.ExpireReceipts(ctx, day(1)))
		must(0, db.SweepTexts(ctx))
		if left := must(all(db.read(ctx), column[string], `SELECT body FROM texts WHERE kind = 'message'`)); len(left) != 1 || strings.Contains(left[0], "quokka") {
			t.Errorf("these are left: %q", left)
		}
	})
}

// Stored values must stay readable, so the packed form never changes.
func TestWhatWasPackedCanBeRead(t *testing.T) {
	const value = `{"settings":"1","messages":3,"conversation":"60f3","folds":2}` + "\nturn\tuser\t1\t9"
	if packed := pack([]byte(value)); len(packed) > len(value)/2 || string(must(unpack(packed))) != value {
		t.Errorf("it is packed as %q", packed)
	}
	if sum := crc32.ChecksumIEEE([]byte(packWords)); sum != 73662661 {
		t.Errorf("the dictionary has changed: its sum is %d", sum)
	}
}

// The prompts share messages, blocks and the texts that they are patches of, and go in any order.
func TestASweepTakesAllThatIsNotHeldAndNoMore(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 2))
		const calls = 24
		prompts := map[string][]string{}
		for call, age := range rng.Perm(calls) {
			summary := texts.New(texts.Message, strings.Repeat("The same notes. ", 20)+fmt.Sprint(call)).InSeries("", "summary", time.Time{})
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
