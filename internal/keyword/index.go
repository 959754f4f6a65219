// Package keyword is the inverted index of one machine, kept in bleve's scorch
// segments.
//
// Only bleve's postings are used: its scoring is not BM25 as published, and its
// statistics span the whole index where ours must span the scopes searched.
package keyword

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"golang.org/x/sync/errgroup"

	"github.com/winnow/winnow/internal/follow"
	"github.com/winnow/winnow/retrieve"
)

// Record is what the index is made from.
type Record interface {
	// ID tells this record from every other.
	ID() string
	Tenants(ctx context.Context) ([]string, error)
	// Head returns the number of a tenant's last change.
	Head(ctx context.Context, tenant string) (int64, error)
	Items(ctx context.Context, ids []int64) ([]retrieve.Item, error)
}

// Keys of the values that are saved in one step with the postings, so that they
// never claim more than is on disk.
const (
	originKey = "origin"
	cursorKey = "cursor/"
)

// minPart is the fewest items that are worth a segment of their own, which pays
// again for every distinct word.
const minPart = 512

// Index implements [retrieve.Keywords] and [follow.Index]. Lookups may run beside
// anything but Close.
type Index struct {
	dir    string
	record Record
	queue  *index.AnalysisQueue
	scorch *scorch.Scorch

	totals sync.Map // retrieve.Scope to *totals
	refs   sync.Map // a segment's id to *refTable
}

// Open opens the index in dir. One that is damaged, or that was not made from
// this record under these rules, starts again empty and is rebuilt by following.
func Open(ctx context.Context, dir string, record Record) (*Index, error) {
	x := &Index{dir: dir, record: record, queue: index.NewAnalysisQueue(runtime.GOMAXPROCS(0))}
	if err := x.open(dir); err == nil {
		if x.matchesRecord(ctx) {
			return x, nil
		}
		if err := x.scorch.Close(); err != nil {
			return nil, err
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := x.open(dir); err != nil {
		return nil, fmt.Errorf("create the keyword index: %w", err)
	}
	batch := index.NewBatch()
	batch.SetInternal([]byte(originKey), []byte(x.origin()))
	return x, x.scorch.Batch(batch)
}

func (x *Index) open(dir string) error {
	opened, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":         dir,
		"bolt_timeout": "1s",
		// The record is what is durable; a batch is searchable before it is saved.
		"unsafe_batch":       true,
		"numSnapshotsToKeep": 1,
		// Small segments are merged in memory rather than each written out.
		"scorchPersisterOptions": map[string]any{"PersisterNapTimeMSec": 200},
	}, x.queue)
	if err != nil {
		return err
	}
	x.scorch = opened.(*scorch.Scorch)
	return x.scorch.Open()
}

func (x *Index) origin() string {
	return x.record.ID() + " " + retrieve.Analyzer
}

func (x *Index) matchesRecord(ctx context.Context) bool {
	origin, err := x.saved(originKey)
	if err != nil || string(origin) != x.origin() {
		return false
	}
	// An index ahead of its record means that the record came from a backup.
	tenants, err := x.record.Tenants(ctx)
	if err != nil {
		return false
	}
	for _, tenant := range tenants {
		cursor, err1 := x.Cursor(ctx, tenant)
		head, err2 := x.record.Head(ctx, tenant)
		if errors.Join(err1, err2) != nil || cursor > head {
			return false
		}
	}
	return true
}

func (x *Index) saved(key string) ([]byte, error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.GetInternal([]byte(key))
}

// Cursor implements [follow.Index].
func (x *Index) Cursor(_ context.Context, tenant string) (int64, error) {
	value, err := x.saved(cursorKey + tenant)
	cursor, _ := binary.Varint(value)
	return cursor, err
}

// Apply implements [follow.Index].
func (x *Index) Apply(ctx context.Context, tenant string, changes []follow.Change) error {
	batch := index.NewBatch()
	var added []int64
	for _, change := range changes {
		switch change.Op {
		case follow.Added:
			added = append(added, change.Item.ID)
		case follow.Removed:
			batch.Delete(encodeRef(change.Item))
		}
	}
	if len(added)+len(batch.IndexOps) == 0 {
		return nil // not worth a write: these are passed over again after a restart
	}
	if err := x.add(ctx, batch, added); err != nil {
		return err
	}
	batch.SetInternal([]byte(cursorKey+tenant), binary.AppendVarint(nil, changes[len(changes)-1].Seq))
	return x.scorch.Batch(batch)
}

// add puts a few items in batch. Many are written at once instead, a part on each
// core, since bleve builds a segment on one. The batch, which has the cursor, still
// comes last.
func (x *Index) add(ctx context.Context, batch *index.Batch, ids []int64) error {
	fill := func(batch *index.Batch, ids []int64) error {
		items, err := x.record.Items(ctx, ids)
		for _, item := range items {
			batch.Update(newDocument(item))
		}
		return err
	}
	parts := min(runtime.GOMAXPROCS(0), len(ids)/minPart)
	if parts < 2 {
		return fill(batch, ids)
	}
	var group errgroup.Group
	for part := range slices.Chunk(ids, (len(ids)+parts-1)/parts) {
		group.Go(func() error {
			own := index.NewBatch()
			if err := fill(own, part); err != nil {
				return err
			}
			return x.scorch.Batch(own)
		})
	}
	return group.Wait()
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

// Close saves what it can before ctx ends, and closes the index.
func (x *Index) Close(ctx context.Context) error {
	defer x.queue.Close()
	return errors.Join(x.flush(ctx, index.NewBatch()), x.scorch.Close())
}
