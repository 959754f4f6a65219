package keyword

import (
	"context"
	"errors"
	"slices"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/winnow/winnow/retrieve"
)

// maxScrubRounds is enough for any index: each round merges segments ten to one.
const maxScrubRounds = 8

// Scrub rewrites the segments that hold deleted items, so that their terms leave
// the disk. Until then bleve only marks them.
func (x *Index) Scrub(ctx context.Context) error {
	first, err := x.dirtySegments()
	if err != nil || len(first) == 0 {
		return err
	}
	for range maxScrubRounds {
		// bleve leaves a lone segment alone, so an empty item of no scope makes a second.
		filler := index.NewBatch()
		filler.Update(newDocument(retrieve.Item{}))
		if err := x.flush(ctx, filler); err != nil {
			return err
		}
		if err := x.scorch.ForceMerge(ctx, nil); err != nil {
			return err
		}
		dirty, err := x.dirtySegments()
		if err != nil {
			return err
		}
		// What was deleted since the first look is the next scrub's to clear.
		if !slices.ContainsFunc(dirty, func(id uint64) bool { return slices.Contains(first, id) }) {
			// The old files go when a snapshot without them has been saved.
			return errors.Join(x.flush(ctx, index.NewBatch()), x.flush(ctx, index.NewBatch()))
		}
	}
	return errors.New("the keyword index still holds deleted items")
}

func (x *Index) dirtySegments() ([]uint64, error) {
	snapshot, err := x.snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	var ids []uint64
	for _, s := range snapshot.Segments() {
		if isDirty(s) {
			ids = append(ids, s.Id())
		}
	}
	return ids, nil
}

func isDirty(s *scorch.SegmentSnapshot) bool {
	return s.LiveSize() < s.FullSize()
}
