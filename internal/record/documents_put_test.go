package record

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/service/corpus"
)

func contentOf(path string, lines []string) corpus.Content {
	var doc corpus.Content
	doc.Path, doc.Metadata = path, `{"a":1}`
	for i, start := 0, 0; i < len(lines); i, start = i+1, start+len(lines[i]) {
		doc.Chunks = append(doc.Chunks, corpus.Chunk{Text: lines[i], Chunk: ingest.Chunk{Start: start, End: start + len(lines[i]), FirstLine: i + 1}})
	}
	return doc
}

func TestAnEditKeepsTheItemsThatItLeavesAlone(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		random := rand.New(rand.NewPCG(1, 2))
		to := corpus.Destination{Tenant: "t", Collection: "c"}
		lines := slices.Repeat([]string{"line"}, 80)
		var before []corpus.Chunk
		for range 40 {
			word, at := fmt.Sprint(random.IntN(200)), random.IntN(len(lines))
			lines = [][]string{
				append(slices.Clone(lines), word), slices.Insert(slices.Clone(lines), at, word),
				slices.Replace(slices.Clone(lines), at, at+1, word), slices.Delete(slices.Clone(lines), at, at+1), lines,
			}[random.IntN(5)]
			want := contentOf("a", lines)
			scope, counts, err := db.WriteDocuments(t.Context(), corpus.Write{Destination: to, Put: []corpus.Content{contentOf("a", lines[:1]), want}})
			if err != nil || counts.Added+counts.Updated != 2 || (counts.Added == 1) != (before == nil) {
				t.Fatal(counts, err)
			}
			got, _, err := db.Content(t.Context(), scope, "a")
			if err != nil || len(got.Chunks) != len(lines) {
				t.Fatal(len(got.Chunks), err)
			}
			for i, c := range got.Chunks {
				same := i < len(before) && before[i].Text == c.Text && i < len(lines)-1
				if kept := i < len(before) && before[i].ID == c.ID; kept != same || c.Text != lines[i] || !reflect.DeepEqual(c.Chunk, want.Chunks[i].Chunk) {
					t.Fatalf("chunk %d is %+v, and kept its item: %v", i, c, kept)
				}
			}
			before = got.Chunks
		}
	})
}

// A counter counts the statements of a transaction.
type counter struct {
	runner
	statements int
}

func (c *counter) exec(ctx context.Context, query string, args []any) (int64, error) {
	c.statements++
	return c.runner.exec(ctx, query, args)
}

func (c *counter) query(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error {
	c.statements++
	return c.runner.query(ctx, query, args, read)
}

func TestManyChunksTakeFewStatements(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		docs := []corpus.Content{contentOf("long", slices.Repeat([]string{"line"}, 1000))}
		for i := range 1000 {
			docs = append(docs, contentOf(fmt.Sprint(i), []string{"line"}))
		}
		scope, _, err := db.WriteDocuments(t.Context(), corpus.Write{Destination: corpus.Destination{Tenant: "t", Collection: "c"}})
		for round := 0; round < 2 && err == nil; round++ {
			err = db.write(t.Context(), ofScope(scope), func(q querier) error {
				c := &counter{runner: q.runner}
				replaced, err := putDocuments(querier{q.ctx, c}, scope, "", docs)
				if replaced != round*len(docs) || c.statements > 130 {
					t.Errorf("%d statements for 2,000 chunks, and %d documents replaced", c.statements, replaced)
				}
				return err
			})
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
