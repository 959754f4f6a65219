// Package search runs the indexes and models behind [retrieve.Searcher]: it
// keeps the indexes following the record, and loads models when they are needed.
package search

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/backfill"
	"github.com/winnow/winnow/internal/embed"
	"github.com/winnow/winnow/internal/follow"
	"github.com/winnow/winnow/retrieve"
)

// Record is what the engine needs of the record.
type Record interface {
	retrieve.Record
	follow.Log
	backfill.Record
	// Coverage counts a scope's items, and those that have a vector in space.
	Coverage(ctx context.Context, space string, scope retrieve.Scope) (items, embedded int, err error)
	// Trim drops from the log what a tenant's changes before seq say of items
	// that no longer exist. Every index must have made those changes durable.
	Trim(ctx context.Context, tenant string, before int64) error
}

// KeywordIndex is a back end for keywords.
type KeywordIndex interface {
	retrieve.Keywords
	follow.Index
	// Scrub takes the items that it has been told are deleted off the disk, for good.
	Scrub(ctx context.Context) error
}

// VectorIndex is a back end for the vectors of one space.
type VectorIndex interface {
	retrieve.Vectors
	follow.Index
}

// Options are an engine's parts.
type Options struct {
	Record   Record
	Keywords KeywordIndex
	Vectors  func(space string) VectorIndex
	// Embedding is nil to do without vectors.
	Embedding *embed.Config
	Reranker  embed.Config
	Log       *slog.Logger
}

// Engine is safe for concurrent use.
type Engine struct {
	record   Record
	keywords KeywordIndex
	follower *follow.Follower
	space    *loader[*space]
	reranker *loader[*embed.Reranker]
	log      *slog.Logger

	stop context.CancelFunc
	work sync.WaitGroup
}

// Start returns a running engine.
func Start(opts Options) *Engine {
	ctx, stop := context.WithCancel(context.Background())
	e := &Engine{record: opts.Record, keywords: opts.Keywords, follower: follow.New(opts.Record, opts.Keywords), log: opts.Log, stop: stop}

	e.space = &loader[*space]{ctx: ctx, work: &e.work, status: ModelStatus{State: Off}}
	if opts.Embedding != nil {
		e.space.status = ModelStatus{Name: cmp.Or(opts.Embedding.Model, embed.DefaultModel)}
		e.space.open = func(ctx context.Context, progress embed.Progress) (*space, error) {
			return e.openSpace(ctx, opts, progress)
		}
		e.space.run = func(ctx context.Context, s *space) { s.filler.Run(ctx) }
	}
	e.reranker = &loader[*embed.Reranker]{
		ctx: ctx, work: &e.work, status: ModelStatus{Name: cmp.Or(opts.Reranker.Model, embed.DefaultReranker)},
		open: func(ctx context.Context, _ embed.Progress) (*embed.Reranker, error) {
			return embed.OpenReranker(ctx, opts.Reranker)
		},
	}

	e.work.Go(func() { e.follower.Run(ctx, e.log) })
	e.work.Go(func() { e.keepLoading(ctx) })
	return e
}

// keepLoading loads the model once the record holds anything, so that vectors
// left undone by an earlier run or by a failed download are made unasked.
func (e *Engine) keepLoading(ctx context.Context) {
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

// Version returns a number that is the same for as long as a scope's items are, as of
// the last call of Searcher or Index.
func (e *Engine) Version(scope retrieve.Scope) int64 { return e.follower.Version(scope) }

// Expect tells the engine that a write is coming, so that the model loads meanwhile.
func (e *Engine) Expect() { e.space.start() }

// Wrote tells the engine that a scope has changed. It does not block.
func (e *Engine) Wrote(tenant string, scope retrieve.Scope) {
	e.follower.Wake()
	// A space that is yet to load will look at every scope.
	e.space.start()
	if s, _ := e.space.peek(); s != nil {
		s.filler.Add(backfill.Target{Tenant: tenant, Scope: scope})
	}
}

// Index returns once the keyword index holds every write of tenant, which spares
// the next search the wait.
func (e *Engine) Index(ctx context.Context, tenant string) error {
	if s, _ := e.space.peek(); s != nil {
		defer s.filler.Hold()()
	}
	return e.follower.CatchUp(ctx, tenant)
}

// Embed returns once every item of a scope has a vector, or says why some cannot.
func (e *Engine) Embed(ctx context.Context, tenant string, scope retrieve.Scope) error {
	s, err := e.space.get(ctx, true)
	if errors.Is(err, errOff) {
		return nil
	} else if err != nil {
		return err
	}
	return s.filler.Wait(ctx, backfill.Target{Tenant: tenant, Scope: scope})
}

// Coverage counts a scope's items, and those with a vector from the current
// model. Until that is loaded, none has.
func (e *Engine) Coverage(ctx context.Context, scope retrieve.Scope) (items, embedded int, err error) {
	var name string
	if s, _ := e.space.peek(); s != nil {
		name = s.model.Space()
	}
	return e.record.Coverage(ctx, name, scope)
}

// TenantCoverage is Coverage over all of a tenant's collections and users.
func (e *Engine) TenantCoverage(ctx context.Context, tenant string) (items, embedded int, err error) {
	targets, err := e.record.Scopes(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, t := range slices.DeleteFunc(targets, func(t backfill.Target) bool { return t.Tenant != tenant }) {
		e.LoadModel(ctx, false) // which vectors count depends on the model
		n, with, err := e.Coverage(ctx, t.Scope)
		if err != nil {
			return 0, 0, err
		}
		items, embedded = items+n, embedded+with
	}
	return items, embedded, nil
}

// Indexed is Coverage for a scope that is in use. It asks the indexes, which need
// not count, but may have to load the scope.
func (e *Engine) Indexed(ctx context.Context, tenant string, scope retrieve.Scope) (items, embedded int, err error) {
	if err := e.Index(ctx, tenant); err != nil {
		return 0, 0, err
	}
	scopes := []retrieve.Scope{scope}
	totals, err := e.keywords.Lookup(ctx, scopes, nil)
	s, _ := e.space.peek()
	if err != nil || s == nil {
		return totals.Items, 0, err
	}
	if err := s.follower.CatchUp(ctx, tenant); err != nil {
		return 0, 0, err
	}
	embedded, err = s.index.Count(ctx, scopes)
	return totals.Items, min(embedded, totals.Items), err
}

// Model describes the embedding model.
func (e *Engine) Model() ModelStatus {
	_, status := e.space.peek()
	return status
}

// LoadModel returns when the embedding model is ready or has failed, or else, unless
// it is to wait for one, as soon as a download begins.
func (e *Engine) LoadModel(ctx context.Context, waitForDownload bool) ModelStatus {
	_, _ = e.space.get(ctx, waitForDownload) // the status holds the error
	return e.Model()
}

// Busy reports whether a model is loading or vectors are being made.
func (e *Engine) Busy() bool {
	s, status := e.space.peek()
	return status.State == Loading || s != nil && s.filler.Busy()
}

// Scrub takes deleted items out of the indexes' files, and then out of the log.
func (e *Engine) Scrub(ctx context.Context) error {
	tenants, err := e.record.Tenants(ctx)
	if err != nil {
		return err
	}
	heads := make([]int64, len(tenants))
	for i, tenant := range tenants {
		if heads[i], err = e.record.Head(ctx, tenant); err != nil {
			return err
		}
	}
	if err := e.follower.CatchUpAll(ctx); err != nil {
		return err
	}
	if err := e.keywords.Scrub(ctx); err != nil {
		return err
	}
	if s, _ := e.space.peek(); s != nil {
		if err := s.follower.CatchUpAll(ctx); err != nil {
			return err
		}
	}
	for i, tenant := range tenants {
		if err := e.record.Trim(ctx, tenant, heads[i]); err != nil {
			return err
		}
	}
	return nil
}
