package engine

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/retrieve"
)

// A target is a scope and the tenant that owns it.
type target struct {
	tenant string
	scope  retrieve.Scope
}

// backfillRecord is the part of [Record] that lists items and stores their vectors.
type backfillRecord interface {
	Tenants(ctx context.Context) ([]string, error)
	// Head returns the number of a tenant's last change.
	Head(ctx context.Context, tenant string) (int64, error)
	// Grown returns at least those of a tenant's scopes that have gained an item after a change.
	Grown(ctx context.Context, tenant string, after int64) ([]retrieve.Scope, error)
	// Claim returns those of the ids on which no other process is doing a job.
	Claim(ctx context.Context, job string, ids []int64) ([]int64, error)
	// Items returns those of the items that still exist.
	Items(ctx context.Context, ids []int64) ([]retrieve.Item, error)
	// Unembedded returns a scope's items after an id that have no vector in
	// space, in order.
	Unembedded(ctx context.Context, space string, scope retrieve.Scope, after int64, limit int) ([]retrieve.Item, error)
	// PutVectors stores the vectors of the items that still exist.
	PutVectors(ctx context.Context, space string, vectors map[int64]vector.Packed) error
}

const (
	// minClaim is how many items share a commit: up to a second's work.
	minClaim = 16
	// maxYield keeps a steady stream of queries from stopping the background.
	maxYield = 100 * time.Millisecond
	// pollEvery is how soon a replica notices items that were written through another.
	pollEvery = 2 * time.Second
	// After a failure a worker backs off, twice as long each time.
	minBackoff, maxBackoff = time.Second, 30 * time.Second
)

// A backfiller gives items their vectors after they are written: in the background,
// and on demand for a query that needs a few of them. It is safe for concurrent use.
//
// Its backlog is whatever the record holds without a vector, so a crash or a change
// of model loses no work and needs no queue on disk.
type backfiller struct {
	record backfillRecord
	model  embed.Model
	reader *atomic.Pointer[Reader]
	log    *slog.Logger

	queue    *queue
	claiming sync.Mutex
	queries  gate
	demand   demand
}

func newBackfiller(record backfillRecord, model embed.Model, reader *atomic.Pointer[Reader], log *slog.Logger) *backfiller {
	return &backfiller{record: record, model: model, reader: reader, log: log, queue: newQueue(), demand: newDemand()}
}

// Add says that a scope has new items.
func (b *backfiller) Add(t target) { b.queue.add(t) }

// Busy reports whether there is work that is expected to succeed.
func (b *backfiller) Busy() bool { return b.queue.busy() }

// Wait returns when every item of a scope has a vector, or embedding some has
// failed. Meanwhile the scope goes first within its tenant, on every core.
func (b *backfiller) Wait(ctx context.Context, t target) error { return b.queue.wait(ctx, t) }

// Pause makes the background yield, as it does to a query, until resume is called.
func (b *backfiller) Pause() (resume func()) { return b.queries.enter() }

// Queries embeds queries, ahead of the background.
func (b *backfiller) Queries(ctx context.Context, texts []string) ([][]float32, error) {
	defer b.queries.enter()()
	return b.model.EmbedQueries(ctx, texts)
}

// Run works until ctx ends, beginning with whatever an earlier run left.
func (b *backfiller) Run(ctx context.Context) {
	heads := map[string]int64{}
	b.poll(ctx, heads)
	cores := runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for i := range cores {
		workers.Go(func() { b.work(ctx, i >= max(1, cores/2)) })
	}
	defer workers.Wait()
	for {
		select {
		case <-time.After(pollEvery):
			b.poll(ctx, heads)
		case <-ctx.Done():
			return
		}
	}
}

// poll queues the scopes that have grown since the changes in heads, whichever
// replica took the write. What it cannot read now, it reads the next time.
func (b *backfiller) poll(ctx context.Context, heads map[string]int64) {
	tenants, _ := b.record.Tenants(ctx)
	for _, tenant := range tenants {
		head, err := b.record.Head(ctx, tenant)
		if err != nil || head == heads[tenant] {
			continue
		}
		scopes, err := b.record.Grown(ctx, tenant, heads[tenant])
		if err != nil {
			continue
		}
		heads[tenant] = head
		for _, scope := range scopes {
			b.queue.add(target{tenant, scope})
		}
	}
}

// work runs one worker. A spare worker takes only jobs that a caller is waiting for.
func (b *backfiller) work(ctx context.Context, spare bool) {
	backoff := minBackoff
	for ctx.Err() == nil {
		j, items, changed, err := b.claim(ctx, spare)
		if j == nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		if err == nil && len(items) > 0 {
			err = b.embed(ctx, items)
		} else if err == nil {
			err = b.read(ctx, j)
		}
		if err == nil || ctx.Err() != nil {
			b.queue.release(j, err, 0)
			if len(items) > 0 {
				backoff = minBackoff
			}
			continue
		}
		b.log.Warn("embedding failed, and will be tried again", "error", err, "in", backoff)
		b.queue.release(j, err, backoff)
		backoff = min(2*backoff, maxBackoff)
	}
}

// claim takes the next items to embed. If there is no job, changed is closed
// when there may be one.
func (b *backfiller) claim(ctx context.Context, spare bool) (j *job, items []retrieve.Item, changed <-chan struct{}, err error) {
	b.claiming.Lock()
	defer b.claiming.Unlock()
	j, after, changed := b.queue.take(spare)
	if j == nil {
		return nil, nil, changed, nil
	}
	items, err = b.record.Unembedded(ctx, b.model.Space(), j.scope, after, max(minClaim, b.model.Batch()))
	if len(items) == 0 {
		return j, nil, nil, err
	}
	ids := make([]int64, len(items))
	for i, item := range items {
		ids[i] = item.ID
	}
	claimed, err := b.record.Claim(ctx, "embed", ids)
	if err != nil {
		return j, nil, nil, err
	}
	b.queue.advance(j, ids[len(ids)-1])
	if len(claimed) < len(ids) {
		b.queue.skip(j, ids[0])
		items = slices.DeleteFunc(items, func(item retrieve.Item) bool { return !slices.Contains(claimed, item.ID) })
	}
	return j, items, nil, nil
}

// read runs a step of the reader on a scope that has no more items to hand out. Workers
// take turns at it, since each would read the same.
func (b *backfiller) read(ctx context.Context, j *job) error {
	reader := b.reader.Load()
	if reader == nil {
		return nil
	}
	j.reading.Lock()
	defer j.reading.Unlock()
	more, err := (*reader)(ctx, j.tenant, j.scope)
	if more && err == nil {
		b.queue.add(j.target)
	}
	return err
}

func (b *backfiller) embed(ctx context.Context, items []retrieve.Item) error {
	vectors := make(map[int64]vector.Packed, len(items))
	for batch := range slices.Chunk(items, b.model.Batch()) {
		b.queries.yield(maxYield)
		packed, err := b.pack(ctx, batch)
		if err != nil {
			return err
		}
		for i, item := range batch {
			vectors[item.ID] = packed[i]
		}
	}
	return b.record.PutVectors(ctx, b.model.Space(), vectors)
}

func (b *backfiller) pack(ctx context.Context, items []retrieve.Item) ([]vector.Packed, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text
	}
	vectors, err := b.model.EmbedTexts(ctx, texts)
	packed := make([]vector.Packed, len(vectors))
	for i, v := range vectors {
		packed[i] = vector.Pack(v)
	}
	return packed, err
}
