package app_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A page is a document under random edits. Each of its blocks is about a chunk.
type page struct {
	rng    *rand.Rand
	title  string
	label  int
	blocks []string
}

func (p *page) block() string {
	return fmt.Sprintf("## Part w%d\n\nheron %s.", p.rng.IntN(5000), randomWords(p.rng, 300+p.rng.IntN(900)))
}

func (p *page) edit() {
	at := p.rng.IntN(len(p.blocks))
	switch other := p.rng.IntN(len(p.blocks)); p.rng.IntN(9) {
	case 0:
		p.blocks = append(p.blocks, p.block())
	case 1:
		p.blocks = slices.Insert(p.blocks, at, p.block())
	case 2:
		p.blocks = append(slices.Delete(p.blocks, at, at+1), p.blocks[0]) // two chunks are then alike
	case 3:
		p.blocks[at] += "\nA line more." // later chunks keep their position, and not their place
	case 4:
		p.blocks[at], p.blocks[other] = p.blocks[other], p.blocks[at]
	case 5:
		p.blocks[at] = strings.Replace(p.blocks[at], "## ", "# ", 1) // it heads those after it
	case 6:
		p.blocks = p.blocks[:max(at, 3)]
	case 7:
		p.label++
	case 8:
		p.title = fmt.Sprint("Title ", p.rng.IntN(2))
	}
}

func TestAnEditedDocumentIsFoundAsANewOneIs(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{Config: config.Config{Embedding: config.Embedding{Model: "hash", URL: hashingEmbedder(t)}}})
	p := &page{rng: rand.New(rand.NewPCG(1, 2))}
	for range 8 {
		p.blocks = append(p.blocks, p.block())
	}
	labels := regexp.MustCompile(`\[d\d+\]`)
	var receipts []string
	// seen stores the page, and returns all that a caller can see of it, but for ids and times.
	seen := func(collection string) (views []string) {
		stored := call(t, s, "ingest", `{"collection":%q,"wait":true,"documents":[{"id":"a.md","title":%q,"metadata":{"v":%d},"text":%q}]}`,
			collection, p.title, p.label, strings.Join(p.blocks, "\n\n"))
		views = append(views, stored.Get("coverage").Raw, call(t, s, "documents/get", `{"collection":%q,"id":"a.md"}`, collection).Get("text").Raw)
		for _, label := range []int{p.label, p.label + 1} {
			hits := call(t, s, "search", `{"collections":[%q],"query":"heron","limit":1000,"filter":{"v":%d}}`, collection, label).Get("hits").Array()
			if (len(hits) > 0) != (label == p.label) {
				t.Fatalf("%d hits have the label %d, and the page has %d", len(hits), label, p.label)
			}
			for _, hit := range hits {
				views = append(views, hit.Get("[place,text,title,metadata,scores.keyword,scores.vector]").Raw)
			}
		}
		prompt := call(t, s, "assemble", `{"model":"gpt-4o","budget":100000,"query":%q,"collections":[%q],"ranking":{"mode":"keyword"}}`,
			p.blocks[len(p.blocks)-2][:100], collection)
		if prompt.Get("citations.#").Int() == 0 {
			t.Fatalf("nothing is cited: %s", prompt.Raw)
		}
		receipts = append(receipts, prompt.Get("receipt.id").Str)
		views = append(views, labels.ReplaceAllString(prompt.Get("messages").Raw, ""))
		slices.Sort(views)
		return views
	}
	seen("edited")
	for round := range 20 {
		p.edit()
		got, want := seen("edited"), seen(fmt.Sprint("new", round))
		if len(got) != len(want) {
			t.Fatalf("round %d: %d hits more than in a new one", round, len(got)-len(want))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("round %d:\n got %s\nwant %s", round, got[i], want[i])
			}
		}
	}
	for _, id := range receipts { // they outlast the chunks that they name
		call(t, s, "receipts/get", `{"id":%q}`, id)
	}
	if report := must(s.Operator().Doctor(t.Context(), &winnowv1.DoctorRequest{})); !report.Healthy {
		t.Error(report)
	}
}
