// Package keyword is the inverted index of one machine, kept in bleve's scorch
// segments.
//
// Only bleve's postings are used: its scoring is not BM25 as published, and its
// statistics span the whole index where ours must span the scopes searched.
package keyword

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/retrieve"
)

// Record is what the index is made from.
type Record interface {
	// ID is unique to this record.
	ID() string
	// Epoch changes when a backup is restored.
	Epoch() string
	follow.Log
	Items(ctx context.Context, ids []int64) ([]retrieve.Item, error)
}

// Keys of the values that are saved in one step with the postings, so that they
// never claim more than is on disk.
const (
	originKey = "origin"
	cursorKey = "cursor/"
)

// Index implements [retrieve.Keywords] and [follow.Index]. It is safe for concurrent use.
type Index struct {
	dir    string
	record Record
	queue  *index.AnalysisQueue

	mu     sync.RWMutex   // held for writing while scorch is replaced
	scorch *scorch.Scorch // nil once closed, or if a reset has failed
	closed bool

	largeWrites atomic.Int32 // under way
	contested   atomic.Int64 // when a search last ran beside one, in Unix nanoseconds

	cursors sync.Map // a tenant to its cursor, which may be ahead of the saved one
	totals  sync.Map // retrieve.Scope to *totals
	refs    sync.Map // a segment's id to *refTable
}

// Open opens the index in dir. One that is damaged, or that was not made from
// this record under these rules, starts again empty and is rebuilt by following.
func Open(ctx context.Context, dir string, record Record) (*Index, error) {
	x := &Index{dir: dir, record: record, queue: index.NewAnalysisQueue(runtime.GOMAXPROCS(0))}
	if x.catchFaults(x.open) == nil && x.Verify(ctx) == nil && x.matchesRecord(ctx) {
		return x, nil
	}
	if err := x.Reset(ctx); err != nil {
		return nil, err
	}
	return x, nil
}

// Reset empties the index. Following the log fills it again.
func (x *Index) Reset(context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.reset()
}

func (x *Index) reset() error {
	if x.scorch != nil {
		_ = x.scorch.Close() // its files are going, and may well be damaged
		x.scorch = nil
	}
	damaged.Delete(x.dir)
	x.cursors.Clear()
	x.totals.Clear()
	x.refs.Clear()
	if err := os.RemoveAll(x.dir); err != nil {
		return err
	}
	if err := x.open(); err != nil {
		damaged.Store(x.dir, true) // so that it is tried again, as on a full disk
		return fmt.Errorf("create the keyword index: %w", err)
	}
	batch := index.NewBatch()
	batch.SetInternal([]byte(originKey), []byte(x.origin()))
	return x.scorch.Batch(batch)
}

// use calls f while the index can be neither reset nor closed.
func (x *Index) use(f func() error) error {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.scorch == nil {
		return fault.Unavailable.Errorf("the keyword index is closed")
	}
	return x.catchFaults(f)
}

func (x *Index) open() error {
	opened, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":                   x.dir,
		"bolt_timeout":           "1s",
		"asyncErrorCallbackName": onFault,
		// The record is what is durable; a batch is searchable before it is saved.
		"unsafe_batch":       true,
		"numSnapshotsToKeep": 1,
		// Small segments are merged in memory rather than each written out.
		"scorchPersisterOptions": map[string]any{"PersisterNapTimeMSec": 200},
	}, x.queue)
	if err != nil {
		return err
	}
	if err := opened.Open(); err != nil {
		return err
	}
	x.scorch = opened.(*scorch.Scorch)
	return nil
}

func (x *Index) origin() string {
	return x.record.ID() + " " + x.record.Epoch() + " " + retrieve.Analyzer
}

func (x *Index) matchesRecord(ctx context.Context) bool {
	origin, err := x.saved(originKey)
	return err == nil && string(origin) == x.origin() && follow.CheckCursors(ctx, x.record, x) == nil
}

func (x *Index) saved(key string) ([]byte, error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.GetInternal([]byte(key))
}

// flush writes batch and waits until it is on disk, with all before it.
func (x *Index) flush(ctx context.Context, batch *index.Batch) error {
	done := make(chan error, 1)
	batch.SetPersistedCallback(func(err error) { done <- err })
	if err := x.scorch.Batch(batch); err != nil {
		return err
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close saves what it can before ctx ends, and closes the index. What it could not save
// is no error: the next start reads that from the log.
func (x *Index) Close(ctx context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	if x.scorch == nil {
		return nil
	}
	defer func() { x.scorch = nil }()
	defer x.queue.Close()
	_ = x.flush(ctx, index.NewBatch())
	return x.scorch.Close()
}
