package vector_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/index/indextest"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open gives a file to a scope of only a few vectors. Nothing is saved at the end, as if it were killed.
func open(t *testing.T, dir string, r vector.Record) *vector.Index {
	t.Helper()
	x, err := vector.Open(t.Context(), dir, r, slog.New(slog.DiscardHandler))
	check(t, err)
	x.FileFrom(4)
	x.SetFree(1 << 40)
	t.Cleanup(func() { x.Evict(time.Now().Add(24 * time.Hour)) })
	return x.InSpace(indextest.Space)
}

// eager saves and scrubs before each search.
type eager struct{ *vector.Index }

func (x eager) Nearest(ctx context.Context, q retrieve.VectorQuery) ([]retrieve.Neighbor, error) {
	if err := x.Save(ctx); err != nil {
		return nil, err
	}
	if err := x.Scrub(ctx); err != nil {
		return nil, err
	}
	return x.Index.Nearest(ctx, q)
}

func TestConformance(t *testing.T) {
	for name, wrap := range map[string]func(*vector.Index) indextest.VectorIndex{
		"in memory": func(x *vector.Index) indextest.VectorIndex { return x },
		"in files":  func(x *vector.Index) indextest.VectorIndex { return eager{x} },
	} {
		t.Run(name, func(t *testing.T) {
			indextest.Vectors(t, func(t *testing.T, r *indextest.Record) func() indextest.VectorIndex {
				dir := t.TempDir()
				return func() indextest.VectorIndex { return wrap(open(t, dir, r)) }
			})
		})
	}
}

// countingRecord counts the vectors that are read from it.
type countingRecord struct {
	*indextest.Record
	read atomic.Int64
}

func (r *countingRecord) counting(each func(vector.Stored) error) func(vector.Stored) error {
	return func(v vector.Stored) error {
		r.read.Add(1)
		return each(v)
	}
}

func (r *countingRecord) ScopeVectors(ctx context.Context, space string, scope retrieve.Scope, each func(vector.Stored) error) error {
	return r.Record.ScopeVectors(ctx, space, scope, r.counting(each))
}

func (r *countingRecord) ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error {
	return r.Record.ItemVectors(ctx, space, ids, r.counting(each))
}

func TestAnIdleScopeLeavesMemoryAndComesBack(t *testing.T) {
	r := &countingRecord{Record: indextest.NewRecord(t.Name())}
	r.Embed(r.Add(retrieve.Item{Scope: 1, Text: "a"}).ID, []float32{1, 0})
	x := open(t, t.TempDir(), r)
	for _, step := range []struct {
		idle  time.Duration
		loads int64
	}{{0, 1}, {time.Minute, 1}, {time.Hour, 2}} {
		x.Evict(time.Now().Add(step.idle))
		if n, err := x.Count(t.Context(), []retrieve.Scope{1}); n != 1 || err != nil || r.read.Load() != step.loads {
			t.Errorf("after %v: %d vectors (%v) and %d loads, want 1 and %d", step.idle, n, err, r.read.Load(), step.loads)
		}
	}
}
