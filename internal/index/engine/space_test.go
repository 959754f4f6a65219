package engine

import (
	"context"
	"crypto/sha256"
	"reflect"
	"testing"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/winnow/winnow/internal/model/embed"
)

// watched notes each batch of queries that a model is given.
type watched struct {
	embed.Model
	batches [][]string
}

func (m *watched) EmbedQueries(ctx context.Context, texts []string) ([][]float32, error) {
	m.batches = append(m.batches, texts)
	return m.Model.EmbedQueries(ctx, texts)
}

func TestQueriesAreEmbeddedTogetherAndOnce(t *testing.T) {
	model, err := embed.Open(t.Context(), embed.Config{Model: embed.MiniLM})
	if err != nil {
		t.Fatal(err)
	}
	m := &watched{Model: model}
	s := &space{backfill: newBackfiller(nil, m, nil, nil)}
	if s.queries, err = lru.New[[sha256.Size]byte, []float32](recentQueries); err != nil {
		t.Fatal(err)
	}
	ask := func(tenant string, texts ...string) {
		vectors, err := s.embedQueries(t.Context(), tenant, texts)
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range texts {
			if alone, err := model.EmbedQuery(t.Context(), text); err != nil || !reflect.DeepEqual(vectors[i], alone) {
				t.Errorf("%q has another vector in a batch (error %v)", text, err)
			}
		}
	}
	ask("a", "ferry", "pier", "ferry")
	ask("a", "lock", "pier", "barge")
	ask("a", "barge")
	ask("b", "barge")
	if want := [][]string{{"ferry", "pier"}, {"lock", "barge"}, {"barge"}}; !reflect.DeepEqual(m.batches, want) {
		t.Errorf("the model was given %q, want %q", m.batches, want)
	}
}
