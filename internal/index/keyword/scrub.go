package keyword

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

const (
	// maxScrubRounds is enough for any index: each round merges segments ten to one.
	maxScrubRounds = 8
	// maxFileChecks outlasts the searches that may still be reading an old segment.
	maxFileChecks = 50
)

// Scrub rewrites the segments that hold deleted items, so that their terms leave
// the disk. Until then bleve only marks them.
func (x *Index) Scrub(ctx context.Context) error {
	return x.use(func() error { return x.scrub(ctx) })
}

func (x *Index) scrub(ctx context.Context) error {
	first, err := x.dirtySegments()
	if err != nil {
		return err
	}
	if len(first) == 0 {
		return x.awaitOldFiles(ctx) // a merge may have come first, and left its old files
	}
	defer x.totals.Clear() // those of deleted scopes would stay for good
	for range maxScrubRounds {
		// bleve leaves a lone segment alone, so an empty item of no scope makes a second.
		filler := index.NewBatch()
		filler.Update(newDocument(new(termsField)))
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
			return x.awaitOldFiles(ctx)
		}
	}
	return errors.New("the keyword index still holds deleted items")
}

// awaitOldFiles returns once the files of segments that are no longer in use have gone.
// bleve removes them some time after it has saved a snapshot without them.
func (x *Index) awaitOldFiles(ctx context.Context) error {
	files, err := os.ReadDir(x.dir)
	if err != nil {
		return err
	}
	for range maxFileChecks {
		if err := x.flush(ctx, index.NewBatch()); err != nil {
			return err
		}
		snapshot, err := x.snapshot()
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(file fs.DirEntry) bool {
			_, err := file.Info()
			return err != nil || filepath.Ext(file.Name()) != ".zap" || uses(snapshot, file.Name())
		})
		if err := snapshot.Close(); err != nil || len(files) == 0 {
			return err
		}
	}
	return errors.New("the keyword index still has the files of old segments")
}

func uses(snapshot *scorch.IndexSnapshot, file string) bool {
	return slices.ContainsFunc(snapshot.Segments(), func(s *scorch.SegmentSnapshot) bool {
		saved, ok := s.Segment().(segment.PersistedSegment)
		return ok && filepath.Base(saved.Path()) == file
	})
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
