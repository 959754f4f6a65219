// Package indextest holds the conformance suites that every keyword index and every
// vector index must pass, and a record in memory that answers by brute force.
package indextest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

// Space is the only one in which a [Record] has vectors.
const Space = "model"

// tenants own the even scopes and the odd ones. They share the log's numbers, so
// each sees gaps in its own.
var tenants = []string{"even", "odd"}

// Tenant returns the owner of a scope.
func Tenant(scope retrieve.Scope) string { return tenants[scope%2] }

// Record is a record in memory. It is safe for concurrent use.
type Record struct {
	id string

	mu      sync.Mutex
	items   map[int64]retrieve.Item
	vectors map[int64][]float32
	lengths map[int64]int
	sizes   map[int64]int // how many items each parent has ever had
	log     []follow.Change
}

// NewRecord returns an empty record.
func NewRecord(id string) *Record {
	return &Record{id: id, items: map[int64]retrieve.Item{}, vectors: map[int64][]float32{}, lengths: map[int64]int{}, sizes: map[int64]int{}}
}

func (r *Record) logChange(op follow.Op, item retrieve.Item) {
	r.log = append(r.log, follow.Change{Seq: int64(len(r.log) + 1), Op: op, Scope: item.Scope, Item: item.Ref})
}

// Add gives an item an id and its parent's next position, and stores it.
func (r *Record) Add(item retrieve.Item) retrieve.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	item.ID, item.Position = int64(len(r.log)+1), r.sizes[item.Parent]
	r.sizes[item.Parent]++
	r.items[item.ID] = item
	r.logChange(follow.Added, item)
	return item.Ref
}

// Embed gives an item a vector.
func (r *Record) Embed(id int64, v []float32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.vectors[id] = v
	r.logChange(follow.Embedded, r.items[id])
}

// Remove deletes an item, and its vector and length.
func (r *Record) Remove(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logChange(follow.Removed, r.items[id])
	delete(r.items, id)
	delete(r.vectors, id)
	delete(r.lengths, id)
}

// Empty deletes every item of some scopes.
func (r *Record) Empty(scopes ...retrieve.Scope) {
	for _, item := range r.in(scopes...) {
		r.Remove(item.ID)
	}
}

// where returns the items that pass keep, oldest first. keep runs under the lock.
func (r *Record) where(keep func(retrieve.Item) bool) (items []retrieve.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(r.items)) {
		if keep(r.items[id]) {
			items = append(items, r.items[id])
		}
	}
	return items
}

func (r *Record) in(scopes ...retrieve.Scope) []retrieve.Item {
	return r.where(func(item retrieve.Item) bool { return slices.Contains(scopes, item.Scope) })
}

func (r *Record) vector(id int64) []float32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.vectors[id]
}

// ID returns what the record was made with.
func (r *Record) ID() string { return r.id }

// Epoch never changes.
func (r *Record) Epoch() string { return "first" }

// Tenants implements [follow.Log].
func (r *Record) Tenants(context.Context) ([]string, error) { return tenants, nil }

// Head implements [follow.Log].
func (r *Record) Head(_ context.Context, tenant string) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, change := range slices.Backward(r.log) {
		if Tenant(change.Scope) == tenant {
			return change.Seq, nil
		}
	}
	return 0, nil
}

// Changes implements [follow.Log].
func (r *Record) Changes(_ context.Context, tenant string, after int64, limit int) (changes []follow.Change, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, change := range r.log[after:] {
		if Tenant(change.Scope) == tenant && len(changes) < limit {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Items implements [retrieve.Record].
func (r *Record) Items(_ context.Context, ids []int64) ([]retrieve.Item, error) {
	return r.where(func(item retrieve.Item) bool { return slices.Contains(ids, item.ID) }), nil
}

// Locate implements [retrieve.Record].
func (r *Record) Locate(_ context.Context, places []retrieve.Ref) (refs []retrieve.Ref, _ error) {
	for _, item := range r.where(func(item retrieve.Item) bool {
		return slices.Contains(places, retrieve.Ref{Parent: item.Parent, Position: item.Position})
	}) {
		refs = append(refs, item.Ref)
	}
	return refs, nil
}

// LastItem implements [vector.Record].
func (r *Record) LastItem(context.Context) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return int64(len(r.log)), nil
}

// ScopeItems implements [vector.Record].
func (r *Record) ScopeItems(_ context.Context, scope retrieve.Scope) (ids []int64, _ error) {
	for _, item := range r.in(scope) {
		ids = append(ids, item.ID)
	}
	return ids, nil
}

// ScopeVectors implements [vector.Record].
func (r *Record) ScopeVectors(_ context.Context, space string, scope retrieve.Scope, each func(vector.Stored) error) error {
	return r.eachVector(space, r.in(scope), each)
}

// ItemVectors implements [vector.Record].
func (r *Record) ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error {
	items, _ := r.Items(ctx, ids)
	return r.eachVector(space, items, each)
}

func (r *Record) eachVector(space string, items []retrieve.Item, each func(vector.Stored) error) error {
	for _, item := range items {
		if v := r.vector(item.ID); v != nil && space == Space {
			if err := each(vector.Stored{Item: item.Ref, Scope: item.Scope, Vector: vector.Pack(v)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// PutLengths stores the lengths of items, for an index that does not keep them.
func (r *Record) PutLengths(_ context.Context, _ string, lengths map[int64]int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.lengths, lengths)
	return nil
}

// Totals adds up what PutLengths has stored of the scopes' items.
func (r *Record) Totals(_ context.Context, scopes []retrieve.Scope) (items int, length int64, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, n := range r.lengths {
		if item, ok := r.items[id]; ok && slices.Contains(scopes, item.Scope) {
			items++
			length += int64(n)
		}
	}
	return items, length, nil
}
