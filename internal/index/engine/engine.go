// Package engine runs the indexes and models behind [retrieve.Searcher]. It keeps the
// indexes following the record, loads models when they are needed, and embeds items
// after they are written.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/telemetry"
	"github.com/winnow/winnow/retrieve"
)

// Record is what the engine needs of the record.
type Record interface {
	retrieve.Record
	follow.Log
	backfillRecord
	modelRecord
	// Exclusive is a [follow.Lock].
	Exclusive(ctx context.Context, name string, f func() error) error
	Scopes(ctx context.Context, tenant string) ([]retrieve.Scope, error)
	// LastScope returns the highest id that a scope has ever had.
	LastScope(ctx context.Context) (retrieve.Scope, error)
	// NewestItem returns the highest id among a scope's items, or 0.
	NewestItem(ctx context.Context, scope retrieve.Scope) (int64, error)
	// ScopeItems returns the ids of a scope's items, and EmbeddedItems of those that
	// have a vector in space.
	ScopeItems(ctx context.Context, scope retrieve.Scope) ([]int64, error)
	EmbeddedItems(ctx context.Context, space string, scope retrieve.Scope) ([]int64, error)
	// Coverage counts a scope's items, and those that have a vector in space.
	Coverage(ctx context.Context, space string, scope retrieve.Scope) (items, embedded int, err error)
	// Check returns the damage that the database finds in itself.
	Check(ctx context.Context) ([]string, error)
	// Trim drops from the log what a tenant's changes before seq say of items
	// that no longer exist. Every index must have made those changes durable.
	Trim(ctx context.Context, tenant string, before int64) error
}

// Index is what the two kinds of index have in common.
type Index interface {
	follow.Index
	// Held returns the ids of the scope's items that it holds, in any order.
	Held(ctx context.Context, scope retrieve.Scope) ([]int64, error)
}

// KeywordIndex is a back end for keywords.
type KeywordIndex interface {
	retrieve.Keywords
	Index
	// Scrub takes the items that it has been told are deleted off the disk, for good.
	Scrub(ctx context.Context) error
}

// VectorIndex is a back end for the vectors of one space.
type VectorIndex interface {
	retrieve.Vectors
	Index
}

// Options are an engine's parts.
type Options struct {
	Record   Record
	Keywords KeywordIndex
	Vectors  func(space string) VectorIndex
	// DurableVectors says that Vectors outlive the process, and so need the log kept
	// for them while their model is not loaded.
	DurableVectors bool
	// Embedding is nil to do without vectors.
	Embedding *embed.Config
	Reranker  embed.Config
	Log       *slog.Logger
}

// Engine is safe for concurrent use.
type Engine struct {
	record         Record
	keywords       KeywordIndex
	follower       *follow.Follower
	space          *loader[*space]
	reranker       *loader[*embed.Reranker]
	log            *slog.Logger
	durableVectors bool
	reader         atomic.Pointer[Reader]

	stop context.CancelFunc
	work sync.WaitGroup
}

// Start returns a running engine.
func Start(opts Options) *Engine {
	ctx, stop := context.WithCancel(context.Background())
	e := &Engine{record: opts.Record, keywords: opts.Keywords, log: opts.Log, durableVectors: opts.DurableVectors, stop: stop}
	e.follower = follow.New("keyword", opts.Record, opts.Keywords, opts.Record.Exclusive)

	e.space = &loader[*space]{ctx: ctx, work: &e.work, status: ModelStatus{State: Off}}
	if opts.Embedding != nil {
		e.space.status = ModelStatus{Name: cmp.Or(opts.Embedding.Model, embed.DefaultModel)}
		e.space.open = func(ctx context.Context, progress embed.Progress) (*space, error) {
			return e.openSpace(ctx, opts, progress)
		}
		e.space.run = func(ctx context.Context, s *space) {
			e.work.Go(func() { s.follower.Run(ctx, e.log) })
			if index, ok := s.index.(runner); ok {
				e.work.Go(func() { index.Run(ctx) })
			}
			s.backfill.Run(ctx)
		}
	}
	e.reranker = &loader[*embed.Reranker]{
		ctx: ctx, work: &e.work, status: ModelStatus{Name: cmp.Or(opts.Reranker.Model, embed.DefaultReranker)},
		open: func(ctx context.Context, _ embed.Progress) (*embed.Reranker, error) {
			return embed.OpenReranker(ctx, opts.Reranker)
		},
	}

	e.work.Go(func() { e.follower.Run(ctx, e.log) })
	e.work.Go(func() { e.autoLoad(ctx) })
	return e
}

// autoLoad loads the model once the record holds anything, so that vectors
// left undone by an earlier run or by a failed download are made without waiting for a request.
func (e *Engine) autoLoad(ctx context.Context) {
	for {
		if tenants, _ := e.record.Tenants(ctx); len(tenants) > 0 {
			e.space.start()
		}
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
			return
		}
	}
}

// Close stops the background work and waits for it.
func (e *Engine) Close() {
	e.stop()
	e.work.Wait()
}

// Searcher returns a searcher that sees every write of tenant so far.
func (e *Engine) Searcher(ctx context.Context, tenant string) (*retrieve.Searcher, error) {
	defer telemetry.Span(ctx, "catch up").End()
	if err := e.follower.CatchUp(ctx, tenant); err != nil {
		return nil, err
	}
	v := &view{engine: e, tenant: tenant}
	s := &retrieve.Searcher{Record: e.record, Keywords: e.keywords, Vectors: v, Reranker: v}
	if e.Model().State != Off {
		s.Embedder = v
	}
	return s, nil
}

// Version returns a number that changes when an item is added to a scope. It comes
// back only if all that were added since have been deleted.
func (e *Engine) Version(ctx context.Context, scope retrieve.Scope) (int64, error) {
	return e.record.NewestItem(ctx, scope)
}

// Coverage counts a scope's items, and those with a vector from the current
// model. Until that is loaded, none has.
func (e *Engine) Coverage(ctx context.Context, scope retrieve.Scope) (items, embedded int, err error) {
	name, _ := e.Space()
	return e.record.Coverage(ctx, name, scope)
}

// TenantCoverage is Coverage over all of a tenant's collections and users.
func (e *Engine) TenantCoverage(ctx context.Context, tenant string) (items, embedded int, err error) {
	scopes, err := e.record.Scopes(ctx, tenant)
	if err != nil {
		return 0, 0, err
	}
	for _, scope := range scopes {
		e.LoadModel(ctx, false) // which vectors count depends on the model
		n, with, err := e.Coverage(ctx, scope)
		if err != nil {
			return 0, 0, err
		}
		items += n
		embedded += with
	}
	return items, embedded, nil
}

// Model describes the embedding model.
func (e *Engine) Model() ModelStatus {
	_, status := e.space.peek()
	return status
}

// Space returns the name of the model's vector space, or "" if there is no model. It is
// not known until the model has loaded.
func (e *Engine) Space() (name string, known bool) {
	s, status := e.space.peek()
	if s == nil {
		return "", status.State == Off
	}
	return s.model.Space(), true
}

// LoadModel returns when the embedding model is ready or has failed. Unless
// waitForDownload is set, it also returns as soon as a download begins.
func (e *Engine) LoadModel(ctx context.Context, waitForDownload bool) ModelStatus {
	_, _ = e.space.get(ctx, waitForDownload) // the status holds the error
	return e.Model()
}

// Busy reports whether a model is loading or vectors are being made.
func (e *Engine) Busy() bool {
	s, status := e.space.peek()
	return status.State == Loading || s != nil && s.backfill.Busy()
}
