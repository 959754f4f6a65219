package keyword

import (
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"time"

	index "github.com/blevesearch/bleve_index_api"
	"golang.org/x/sync/errgroup"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/index/follow"
)

// minPart is the fewest items that are worth a segment of their own, which pays
// again for every distinct word.
const minPart = 512

// giveWayFor is how long after one search has met a large write another is expected.
const giveWayFor = 10 * time.Second

// Cursor implements [follow.Index].
func (x *Index) Cursor(_ context.Context, tenant string) (cursor int64, err error) {
	if err := x.resetIfBroken(); err != nil {
		return 0, err
	}
	err = x.use(func() error {
		cursor, err = x.cursor(tenant)
		return err
	})
	return cursor, err
}

func (x *Index) cursor(tenant string) (int64, error) {
	if cursor, ok := x.cursors.Load(tenant); ok {
		return cursor.(int64), nil
	}
	value, err := x.saved(cursorKey + tenant)
	cursor, _ := binary.Varint(value)
	return cursor, err
}

// Apply implements [follow.Index].
func (x *Index) Apply(ctx context.Context, tenant string, changes []follow.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return x.use(func() error {
		if err := x.checkContinues(ctx, tenant, changes[0].Seq); err != nil {
			return err
		}
		if err := x.apply(ctx, tenant, changes); err != nil {
			return err
		}
		x.cursors.Store(tenant, changes[len(changes)-1].Seq)
		return nil
	})
}

// checkContinues fails if the index was reset after the follower had read its cursor.
func (x *Index) checkContinues(ctx context.Context, tenant string, first int64) error {
	if cursor, err := x.cursor(tenant); cursor > 0 || err != nil {
		return err
	}
	start, err := x.record.Changes(ctx, tenant, 0, 1)
	if len(start) > 0 && start[0].Seq < first {
		return fault.Unavailable.Errorf("the keyword index is being rebuilt")
	}
	return err
}

func (x *Index) apply(ctx context.Context, tenant string, changes []follow.Change) error {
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
	if len(added) >= minPart {
		x.largeWrites.Add(1)
		defer x.largeWrites.Add(-1)
	}
	if err := x.add(ctx, batch, added); err != nil {
		return err
	}
	batch.SetInternal([]byte(cursorKey+tenant), binary.AppendVarint(nil, changes[len(changes)-1].Seq))
	return x.scorch.Batch(batch)
}

// add puts a few items in batch. Many are written at once instead, a part on each
// core, since bleve builds a segment on one. The batch, which has the cursor, still
// comes last. While others are searching, half the cores are left to them.
func (x *Index) add(ctx context.Context, batch *index.Batch, ids []int64) error {
	cores, givesWay := runtime.GOMAXPROCS(0), time.Since(time.Unix(0, x.contested.Load())) < giveWayFor
	if givesWay {
		cores /= 2
	}
	fill := func(batch *index.Batch, ids []int64) error {
		items, err := x.record.Items(ctx, ids)
		for _, item := range items {
			field := &termsField{item: item}
			if givesWay {
				field.Analyze() // or bleve's workers would, on every core
			}
			batch.Update(newDocument(field))
		}
		return err
	}
	parts := min(cores, len(ids)/minPart)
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
