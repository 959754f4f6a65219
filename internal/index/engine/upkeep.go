package engine

import (
	"context"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/retrieve"
)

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
	if s, status := e.space.peek(); s != nil {
		err = s.follower.CatchUpAll(ctx)
	} else if e.durableVectors && status.State != Off {
		return nil
	}
	for i := 0; i < len(tenants) && err == nil; i++ {
		err = e.record.Trim(ctx, tenants[i], heads[i])
	}
	return err
}

// A managedIndex is an index, its follower, and a query for the ids that it should hold.
type managedIndex struct {
	name     string
	index    Index
	follower *follow.Follower
	wanted   func(context.Context, retrieve.Scope) ([]int64, error)
}

// indexes leaves out the vectors if their model cannot be loaded, since it names their index.
func (e *Engine) indexes(ctx context.Context) []managedIndex {
	indexes := []managedIndex{{"keywords", e.keywords, e.follower, e.record.ScopeItems}}
	if s, err := e.space.get(ctx, true); err == nil {
		indexes = append(indexes, managedIndex{"vectors", s.index, s.follower, func(ctx context.Context, scope retrieve.Scope) ([]int64, error) {
			return e.record.EmbeddedItems(ctx, s.model.Space(), scope)
		}})
	}
	return indexes
}

// Reindex rebuilds the indexes from the record. No text is embedded again.
func (e *Engine) Reindex(ctx context.Context) error {
	for _, x := range e.indexes(ctx) {
		if err := x.follower.Rebuild(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A runner is a [VectorIndex] with background work of its own, which it does until ctx ends.
type runner interface {
	Run(ctx context.Context)
}
