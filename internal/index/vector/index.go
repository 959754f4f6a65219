// Package vector searches one model's vectors on one machine.
//
// The vectors are stored in the record. A scope's are loaded when it is first searched,
// and follow the log from then on, until it has been idle for some minutes. A large scope
// also has a copy in a file, which is mapped, so that only what it lacks need be read.
package vector

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"math"
	"os"
	"sync"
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
	// ID is unique to this record.
	ID() string
	// Epoch changes when a backup is restored.
	Epoch() string
	// Head returns the number of a tenant's last change.
	Head(ctx context.Context, tenant string) (int64, error)
	// LastItem returns the highest id that an item has ever had.
	LastItem(ctx context.Context) (int64, error)
	// ScopeItems returns the ids of a scope's items.
	ScopeItems(ctx context.Context, scope retrieve.Scope) ([]int64, error)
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
	log     *slog.Logger

	dir       string
	origin    [sha256.Size]byte
	disk      sync.Mutex    // held while files are written or swept, and taken before a scope's lock
	wake      chan struct{} // says that a scope is due to be saved
	minFiled  int           // the constant, except in tests
	freeBytes func(dir string) (free int64, known bool)
}

// Open returns the index whose files are in dir. Until [Index.InSpace], it can only look after those.
func Open(ctx context.Context, dir string, record Record, log *slog.Logger) (*Index, error) {
	x := &Index{
		record: record, log: log, dir: dir, origin: digest(record.ID() + " " + record.Epoch()),
		wake: make(chan struct{}, 1), minFiled: minFiled, freeBytes: freeBytes,
	}
	return x, x.removeUnfit(ctx)
}

// InSpace says, once, whose vectors the index holds. That is not known until the model has loaded.
func (x *Index) InSpace(space string) *Index {
	x.space = space
	return x
}

// Run saves the scopes that have grown and evicts the idle ones, until ctx ends.
func (x *Index) Run(ctx context.Context) {
	for failing := false; ; {
		select {
		case <-x.wake:
		case <-time.After(time.Minute):
		case <-ctx.Done():
			return
		}
		err := x.Save(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			x.log.Warn("vectors were not copied to their file, so a restart will read them from the record", "error", err)
		}
		failing = err != nil
		x.Evict(time.Now())
	}
}

// Close saves what it can before ctx ends, and unmaps the files.
func (x *Index) Close(ctx context.Context) {
	_ = x.Save(ctx) // the next start reads the rest from the record
	for _, s := range x.loaded() {
		x.drop(s)
	}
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
			_ = x.change(s, func(v *set) error { // a scope that is not loaded will read the record
				v.remove(change.Item.ID)
				return nil
			})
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
	if err != nil {
		return err
	}
	for _, stored := range vectors {
		if s := x.lookup(stored.Scope); s != nil { // there may have been a reset
			err := x.change(s, func(v *set) error {
				defer v.recent.updateSketch()
				return v.put(stored.Item, stored.Vector)
			})
			if err != nil && !errors.Is(err, errDropped) {
				return err
			}
		}
	}
	return nil
}

// Reset removes every file and drops every scope, to be loaded again when it is next searched.
func (x *Index) Reset(context.Context) error {
	x.disk.Lock()
	defer x.disk.Unlock()
	err := os.RemoveAll(x.dir)
	x.cursors.Clear() // first, so that no scope is older than the cursors
	for _, s := range x.loaded() {
		x.drop(s)
	}
	return err
}

// Nearest implements [retrieve.Vectors].
func (x *Index) Nearest(ctx context.Context, q retrieve.VectorQuery) ([]retrieve.Neighbor, error) {
	query := Pack(q.Vector)
	top := topK{limit: max(q.Limit, 1), cutoff: math.Inf(-1)}
	err := x.read(ctx, q.Scopes, func(s *set) error {
		if err := s.check(query); err != nil {
			return err
		}
		own := topK{limit: top.limit, cutoff: top.cutoff} // in case the read is repeated
		s.search(query, q.Filter, &own)
		for _, n := range own.found {
			top.add(n)
		}
		return nil
	})
	return top.sorted(), err
}

// Cosines implements [retrieve.Vectors].
func (x *Index) Cosines(ctx context.Context, scopes []retrieve.Scope, vector []float32, ids []int64) (map[int64]float64, error) {
	query := Pack(vector)
	cosines := make(map[int64]float64, len(ids))
	err := x.read(ctx, scopes, func(s *set) error {
		if err := s.check(query); err != nil {
			return err
		}
		for _, id := range ids {
			if t, row := s.find(id); t != nil {
				cosines[id] = t.cosine(row, query)
			}
		}
		return nil
	})
	return cosines, err
}

// Count implements [retrieve.Vectors].
func (x *Index) Count(ctx context.Context, scopes []retrieve.Scope) (int, error) {
	count := 0
	err := x.read(ctx, scopes, func(s *set) error {
		count += s.len()
		return nil
	})
	return count, err
}

// Held returns the ids of the scope's items that the index holds.
func (x *Index) Held(ctx context.Context, scope retrieve.Scope) (ids []int64, err error) {
	err = x.read(ctx, []retrieve.Scope{scope}, func(s *set) error {
		ids = s.ids()
		return nil
	})
	return ids, err
}
