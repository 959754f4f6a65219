package engine

import (
	"context"
	"slices"

	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

// modelRecord is the part of [Record] that serves those who use the model themselves.
type modelRecord interface {
	ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error
	// Cached returns what Cache stored under a name, or nil.
	Cached(ctx context.Context, space, name string) ([]byte, error)
	Cache(ctx context.Context, space, name string, data []byte) error
}

// A Reader does a step of whatever else needs the model once a scope's items have their
// vectors, and reports whether there may be more. It runs in the background, and a caller
// who waits for vectors waits for it too.
type Reader func(ctx context.Context, tenant string, scope retrieve.Scope) (more bool, err error)

// SetReader gives the engine its reader, which may need the engine to be made.
func (e *Engine) SetReader(reader Reader) {
	e.reader.Store(&reader)
	if s, _ := e.space.peek(); s != nil {
		s.backfill.poll(e.space.ctx, map[string]int64{}) // for the scopes that were passed without it
	}
}

// Embed returns a unit vector for each text, as a query or as a text to be searched.
func (e *Engine) Embed(ctx context.Context, texts []string, queries bool) (vectors [][]float32, err error) {
	s, err := e.space.get(ctx, false)
	if err != nil {
		return nil, err
	}
	embed := s.model.EmbedTexts
	if queries {
		embed = s.model.EmbedQueries
	}
	for batch := range slices.Chunk(texts, max(minClaim, s.model.Batch())) {
		s.backfill.queries.yield(maxYield)
		made, err := embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, made...)
	}
	return vectors, nil
}

// Vectors returns those that the items have so far.
func (e *Engine) Vectors(ctx context.Context, items []int64) (map[int64][]float32, error) {
	s, err := e.space.get(ctx, false)
	if err != nil {
		return nil, err
	}
	vectors := make(map[int64][]float32, len(items))
	return vectors, e.record.ItemVectors(ctx, s.model.Space(), items, func(v vector.Stored) error {
		vectors[v.Item.ID] = v.Vector.Unpack()
		return nil
	})
}

// Keep gives items the vectors that Embed made of their texts, which spares making them again.
func (e *Engine) Keep(ctx context.Context, vectors map[int64][]float32) error {
	s, err := e.space.get(ctx, false)
	if err != nil || len(vectors) == 0 {
		return err
	}
	packed := make(map[int64]vector.Packed, len(vectors))
	for item, v := range vectors {
		packed[item] = vector.Pack(v)
	}
	return e.record.PutVectors(ctx, s.model.Space(), packed)
}

// Once returns what compute does, which depends only on name and on the model. It is
// computed once for a store.
func (e *Engine) Once(ctx context.Context, name string, compute func() ([]byte, error)) ([]byte, error) {
	s, err := e.space.get(ctx, false)
	if err != nil {
		return nil, err
	}
	select {
	case s.computing <- struct{}{}:
		defer func() { <-s.computing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	data, err := e.record.Cached(ctx, s.model.Space(), name)
	if err != nil || data != nil {
		return data, err
	}
	if data, err = compute(); err != nil {
		return nil, err
	}
	if err := e.record.Cache(ctx, s.model.Space(), name, data); err != nil {
		e.log.Warn("what was computed from the model was not stored", "error", err)
	}
	return data, nil
}
