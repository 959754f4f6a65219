// Package backfill gives items their vectors after they are written: in the
// background, and for a query that cannot do without a few of them.
//
// What is left to do is whatever the record holds without a vector, so a crash
// or a change of model loses no work and needs no queue on disk.
package backfill

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/embed"
	"github.com/winnow/winnow/internal/vector"
	"github.com/winnow/winnow/retrieve"
)

// Target is a scope and the tenant whose it is.
type Target struct {
	Tenant string
	Scope  retrieve.Scope
}

// Record holds the items and takes their vectors.
type Record interface {
	// Scopes returns every scope.
	Scopes(ctx context.Context) ([]Target, error)
	// Items returns those of the items that still exist.
	Items(ctx context.Context, ids []int64) ([]retrieve.Item, error)
	// Unembedded returns a scope's items after an id that have no vector in
	// space, in order.
	Unembedded(ctx context.Context, space string, scope retrieve.Scope, after int64, limit int) ([]retrieve.Item, error)
	// PutVectors stores the vectors of the items that still exist.
	PutVectors(ctx context.Context, space string, vectors map[int64]vector.Packed) error
}

const (
	// minClaim is how many items share a commit: about a fifth of a second's work.
	minClaim = 16
	// maxYield keeps a steady stream of queries from stopping the background.
	maxYield = 100 * time.Millisecond
	// After a failure a worker rests, twice as long each time.
	firstRest, lastRest = time.Second, time.Minute
)

// Filler embeds items with one model. It is safe for concurrent use.
type Filler struct {
	record Record
	model  embed.Model
	log    *slog.Logger

	queue    *queue
	claiming sync.Mutex
	queries  gate
	demand   demand
}

// New returns a Filler. Its background work begins with Run.
func New(record Record, model embed.Model, log *slog.Logger) *Filler {
	return &Filler{record: record, model: model, log: log, queue: newQueue(), demand: newDemand()}
}

// Add says that a scope has new items.
func (f *Filler) Add(t Target) { f.queue.add(t) }

// Busy reports whether there is work that is expected to succeed.
func (f *Filler) Busy() bool { return f.queue.busy() }

// Wait returns when every item of a scope has a vector, or embedding some has
// failed. Meanwhile the scope goes first within its tenant, on every core.
func (f *Filler) Wait(ctx context.Context, t Target) error { return f.queue.wait(ctx, t) }

// Hold makes the background stand back, as it does for a query, until release is called.
func (f *Filler) Hold() (release func()) { return f.queries.enter() }

// Query embeds a query, ahead of the background.
func (f *Filler) Query(ctx context.Context, text string) ([]float32, error) {
	defer f.queries.enter()()
	return f.model.EmbedQuery(ctx, text)
}

// Run works until ctx ends, beginning with whatever an earlier run left.
func (f *Filler) Run(ctx context.Context) {
	targets, err := f.record.Scopes(ctx)
	if err != nil && ctx.Err() == nil {
		f.log.Error("cannot look for items without vectors", "error", err)
	}
	for _, t := range targets {
		f.queue.add(t)
	}
	cores := runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for i := range cores {
		workers.Go(func() { f.work(ctx, i >= max(1, cores/2)) })
	}
	workers.Wait()
}

// work is one worker. A spare one works only for callers who are waiting.
func (f *Filler) work(ctx context.Context, spare bool) {
	rest := firstRest
	for ctx.Err() == nil {
		j, items, changed, err := f.claim(ctx, spare)
		if j == nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		if err == nil && len(items) > 0 {
			err = f.embed(ctx, items)
		}
		if err == nil || ctx.Err() != nil {
			f.queue.release(j, err, 0)
			if len(items) > 0 {
				rest = firstRest
			}
			continue
		}
		f.log.Warn("embedding failed, and will be tried again", "error", err, "in", rest)
		f.queue.release(j, err, rest)
		rest = min(2*rest, lastRest)
	}
}

// claim takes the next items to embed. If there is no job, changed is closed
// when there may be one.
func (f *Filler) claim(ctx context.Context, spare bool) (j *job, items []retrieve.Item, changed <-chan struct{}, err error) {
	f.claiming.Lock()
	defer f.claiming.Unlock()
	j, after, changed := f.queue.take(spare)
	if j == nil {
		return nil, nil, changed, nil
	}
	items, err = f.record.Unembedded(ctx, f.model.Space(), j.Scope, after, max(minClaim, f.model.Batch()))
	if len(items) > 0 {
		f.queue.advance(j, items[len(items)-1].ID)
	}
	return j, items, nil, err
}

func (f *Filler) embed(ctx context.Context, items []retrieve.Item) error {
	vectors := make(map[int64]vector.Packed, len(items))
	for batch := range slices.Chunk(items, f.model.Batch()) {
		f.queries.yield(maxYield)
		packed, err := f.pack(ctx, batch)
		if err != nil {
			return err
		}
		for i, item := range batch {
			vectors[item.ID] = packed[i]
		}
	}
	return f.record.PutVectors(ctx, f.model.Space(), vectors)
}

func (f *Filler) pack(ctx context.Context, items []retrieve.Item) ([]vector.Packed, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text
	}
	vectors, err := f.model.EmbedTexts(ctx, texts)
	packed := make([]vector.Packed, len(vectors))
	for i, v := range vectors {
		packed[i] = vector.Pack(v)
	}
	return packed, err
}
