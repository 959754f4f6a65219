package engine

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/telemetry"
	"github.com/winnow/winnow/retrieve"
)

const (
	// queryDeadline is when a search gives up on a hosted model and goes on by keyword.
	queryDeadline = 10 * time.Second
	// catchUpDeadline is several times what the vectors of a few seconds' work take to index.
	catchUpDeadline = 3 * time.Second
	// recentQueries is how many query vectors are kept. One prompt puts the same
	// query to several sources, and an agent asks again at every step.
	recentQueries = 1024
)

// A space is a loaded embedding model, with the index and the caches that are specific to it.
type space struct {
	model    embed.Model
	index    VectorIndex
	follower *follow.Follower
	backfill *backfiller
	queries  *lru.Cache[[sha256.Size]byte, []float32]
	// computing is held by [Engine.Once]. It is a channel, so that waiting can be cancelled.
	computing chan struct{}
}

func (e *Engine) openSpace(ctx context.Context, opts Options, progress embed.Progress) (*space, error) {
	config := *opts.Embedding
	config.Progress = progress
	model, err := embed.Open(ctx, config)
	if err != nil {
		if ctx.Err() == nil {
			e.log.Warn("searching by keyword alone", "error", err)
		}
		return nil, err
	}
	s := &space{model: model, index: opts.Vectors(model.Space()), backfill: newBackfiller(e.record, model, &e.reader, e.log), computing: make(chan struct{}, 1)}
	s.follower = follow.New("vector", e.record, s.index, e.record.Exclusive)
	if s.queries, err = lru.New[[sha256.Size]byte, []float32](recentQueries); err != nil {
		return nil, err
	}
	return s, nil
}

// embedQueries asks the model once for each text that the tenant has not sent lately.
func (s *space) embedQueries(ctx context.Context, tenant string, texts []string) ([][]float32, error) {
	key := func(text string) [sha256.Size]byte { return sha256.Sum256([]byte(tenant + "\x00" + text)) }
	vectors := make([][]float32, len(texts))
	var missing []string
	for i, text := range texts {
		vectors[i], _ = s.queries.Get(key(text))
		if vectors[i] == nil && !slices.Contains(missing, text) {
			missing = append(missing, text)
		}
	}
	if len(missing) == 0 {
		return vectors, nil
	}
	defer telemetry.Span(ctx, "embed query").End()
	ctx, cancel := context.WithTimeout(ctx, queryDeadline)
	defer cancel()
	made, err := s.backfill.Queries(ctx, missing)
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		if vectors[i] == nil {
			vectors[i] = made[slices.Index(missing, text)]
			s.queries.Add(key(text), vectors[i])
		}
	}
	return vectors, nil
}

// A view is the engine as one request sees it. The model is waited for only if
// the request turns out to need it.
type view struct {
	engine *Engine
	tenant string
	space  atomic.Pointer[space] // set by Queries, which a search calls before the rest
}

func (v *view) catchUp(ctx context.Context, s *space) error {
	timed, cancel := context.WithTimeout(ctx, catchUpDeadline)
	defer cancel()
	// An index that is being rebuilt is used as it is. The answer says how much it held.
	if err := s.follower.CatchUp(timed, v.tenant); err != nil && (timed.Err() == nil || ctx.Err() != nil) {
		return err
	}
	v.space.Store(s)
	return nil
}

func (v *view) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := v.Queries(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// Queries is Query for several texts, which it embeds as one batch.
func (v *view) Queries(ctx context.Context, texts []string) ([][]float32, error) {
	s, err := v.engine.space.get(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := v.catchUp(ctx, s); err != nil {
		return nil, err
	}
	return s.embedQueries(ctx, v.tenant, texts)
}

func (v *view) Fill(ctx context.Context, ids []int64) error {
	defer telemetry.Span(ctx, "embed candidates").End()
	if err := v.space.Load().backfill.Fill(ctx, ids); err != nil {
		return err
	}
	return v.catchUp(ctx, v.space.Load())
}

func (v *view) Relevance(cosine float64) float64 {
	return v.space.Load().model.Relevance(float32(cosine))
}

// HasWord implements [retrieve.Vocabulary]. It waits for the model as Query does.
func (v *view) HasWord(ctx context.Context, word string) bool {
	s, err := v.engine.space.get(ctx, false)
	if err != nil {
		return false
	}
	vocabulary, ok := s.model.(retrieve.Vocabulary)
	return ok && vocabulary.HasWord(ctx, word)
}

func (v *view) Nearest(ctx context.Context, q retrieve.VectorQuery) ([]retrieve.Neighbor, error) {
	defer telemetry.Span(ctx, "nearest").End()
	return v.space.Load().index.Nearest(ctx, q)
}

func (v *view) Cosines(ctx context.Context, scopes []retrieve.Scope, vector []float32, ids []int64) (map[int64]float64, error) {
	return v.space.Load().index.Cosines(ctx, scopes, vector, ids)
}

func (v *view) Count(ctx context.Context, scopes []retrieve.Scope) (int, error) {
	return v.space.Load().index.Count(ctx, scopes)
}

// Score waits for the reranker's download, since the caller asked for it by name.
func (v *view) Score(ctx context.Context, query string, texts []string) ([]float64, error) {
	defer telemetry.Span(ctx, "rerank").End()
	reranker, err := v.engine.reranker.get(ctx, true)
	if err != nil {
		return nil, err
	}
	return reranker.Score(ctx, query, texts)
}
