// Package vector searches one model's vectors in memory.
//
// The vectors are stored in the record. A scope's are loaded when it is first
// searched, and follow the log from then on, until it has been idle for some minutes.
package vector

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/retrieve"
)

// Stored is an item's vector.
type Stored struct {
	Item   retrieve.Ref
	Scope  retrieve.Scope
	Vector Packed
}

// Record is where vectors are stored. A space names the model that made them.
type Record interface {
	// Head returns the number of a tenant's last change.
	Head(ctx context.Context, tenant string) (int64, error)
	// ScopeVectors calls each with every vector of a scope.
	ScopeVectors(ctx context.Context, space string, scope retrieve.Scope, each func(Stored) error) error
	// ItemVectors calls each with the vectors that the items have.
	ItemVectors(ctx context.Context, space string, ids []int64, each func(Stored) error) error
}

// Index implements [retrieve.Vectors] and [follow.Index]. Its follower must have
// caught up with a tenant before any of the tenant's scopes is searched.
type Index struct {
	record  Record
	space   string
	scopes  sync.Map // retrieve.Scope to *scope
	cursors sync.Map // a tenant to the number of a change
}

type scope struct {
	mu     sync.RWMutex
	loaded bool
	table  table
	used   atomic.Int64 // when it was last searched, in Unix nanoseconds
}

// A scope is idle after minIdle, and idlePerVector for each of its vectors, since a
// large one is slow to load again.
const minIdle, idlePerVector = 5 * time.Minute, 5 * time.Millisecond

// New returns an index of the record's vectors of one space.
func New(record Record, space string) *Index {
	return &Index{record: record, space: space}
}

// Cursor implements [follow.Index]. It starts at the log's end, since all that came
// before is read on loading.
func (x *Index) Cursor(ctx context.Context, tenant string) (int64, error) {
	cursor, ok := x.cursors.Load(tenant)
	if !ok {
		head, err := x.record.Head(ctx, tenant)
		if err != nil {
			return 0, err
		}
		cursor, _ = x.cursors.LoadOrStore(tenant, head)
	}
	return cursor.(int64), nil
}

// Apply implements [follow.Index].
func (x *Index) Apply(ctx context.Context, tenant string, changes []follow.Change) error {
	err := x.apply(ctx, changes)
	if err == nil && len(changes) > 0 {
		x.cursors.Store(tenant, changes[len(changes)-1].Seq)
	}
	return err
}

func (x *Index) apply(ctx context.Context, changes []follow.Change) error {
	var embedded []int64
	for _, change := range changes {
		s := x.lookup(change.Scope)
		switch {
		case s == nil:
		case change.Op == follow.Embedded:
			embedded = append(embedded, change.Item.ID)
		case change.Op == follow.Removed:
			s.mu.Lock()
			s.table.remove(change.Item.ID)
			s.mu.Unlock()
		}
	}
	if len(embedded) == 0 {
		return nil
	}
	// A scope's lock may be held by a load that needs the record, so the read
	// finishes before any lock is taken.
	var vectors []Stored
	err := x.record.ItemVectors(ctx, x.space, embedded, func(v Stored) error {
		vectors = append(vectors, v)
		return nil
	})
	for i := 0; i < len(vectors) && err == nil; i++ {
		if s := x.lookup(vectors[i].Scope); s != nil { // there may have been a reset
			s.mu.Lock()
			err = s.table.put(vectors[i].Item, vectors[i].Vector)
			s.table.updateSketch()
			s.mu.Unlock()
		}
	}
	return err
}

// Reset drops every scope, to be loaded again when it is next searched.
func (x *Index) Reset(context.Context) error {
	x.scopes.Clear()
	x.cursors.Clear()
	return nil
}

// Evict drops the scopes that are idle at a time, to be loaded again when they are next searched.
func (x *Index) Evict(now time.Time) {
	for id, entry := range x.scopes.Range {
		s := entry.(*scope)
		s.mu.RLock()
		limit := minIdle + idlePerVector*time.Duration(len(s.table.refs))
		s.mu.RUnlock()
		if now.Sub(time.Unix(0, s.used.Load())) > limit {
			x.scopes.Delete(id)
		}
	}
}

func (x *Index) lookup(id retrieve.Scope) *scope {
	s, _ := x.scopes.Load(id)
	found, _ := s.(*scope)
	return found
}

// read calls use with each scope's table, loading it if need be.
func (x *Index) read(ctx context.Context, scopes []retrieve.Scope, use func(*table) error) error {
	for _, id := range scopes {
		entry, _ := x.scopes.LoadOrStore(id, new(scope))
		s := entry.(*scope)
		s.used.Store(time.Now().UnixNano())
		s.mu.RLock()
		if !s.loaded {
			s.mu.RUnlock()
			if err := x.load(ctx, id, s); err != nil {
				return err
			}
			s.mu.RLock()
		}
		err := use(&s.table)
		s.mu.RUnlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) load(ctx context.Context, id retrieve.Scope, s *scope) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded {
		return nil
	}
	// Finished even if this caller gives up, or short deadlines would never see a large scope.
	err := x.record.ScopeVectors(context.WithoutCancel(ctx), x.space, id, func(v Stored) error {
		return s.table.put(v.Item, v.Vector)
	})
	s.table.updateSketch()
	s.loaded = err == nil
	return err
}

// Nearest implements [retrieve.Vectors].
func (x *Index) Nearest(ctx context.Context, q retrieve.VectorQuery) ([]retrieve.Neighbor, error) {
	query := Pack(q.Vector)
	top := topK{limit: max(q.Limit, 1), cutoff: math.Inf(-1)}
	err := x.read(ctx, q.Scopes, func(t *table) error {
		if err := t.check(query); err != nil {
			return err
		}
		t.search(query, q.Filter, &top)
		return nil
	})
	return top.sorted(), err
}

// Cosines implements [retrieve.Vectors].
func (x *Index) Cosines(ctx context.Context, scopes []retrieve.Scope, vector []float32, ids []int64) (map[int64]float64, error) {
	query := Pack(vector)
	cosines := make(map[int64]float64, len(ids))
	err := x.read(ctx, scopes, func(t *table) error {
		if err := t.check(query); err != nil {
			return err
		}
		for _, id := range ids {
			if row, ok := t.rows[id]; ok {
				cosines[id] = t.cosine(int(row), query)
			}
		}
		return nil
	})
	return cosines, err
}

// Count implements [retrieve.Vectors].
func (x *Index) Count(ctx context.Context, scopes []retrieve.Scope) (int, error) {
	count := 0
	err := x.read(ctx, scopes, func(t *table) error {
		count += len(t.refs)
		return nil
	})
	return count, err
}

// Held returns the ids of the scope's items that the index holds, in any order.
func (x *Index) Held(ctx context.Context, scope retrieve.Scope) (ids []int64, err error) {
	err = x.read(ctx, []retrieve.Scope{scope}, func(t *table) error {
		ids = slices.Collect(maps.Keys(t.rows))
		return nil
	})
	return ids, err
}
