package vector_test

import (
	"context"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/index/indextest"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

func TestConformance(t *testing.T) {
	indextest.Vectors(t, func(_ *testing.T, r *indextest.Record) func() indextest.VectorIndex {
		return func() indextest.VectorIndex { return vector.New(r, indextest.Space) }
	})
}

// loadCounter counts the times that a scope is read whole.
type loadCounter struct {
	*indextest.Record
	loads int
}

func (r *loadCounter) ScopeVectors(ctx context.Context, space string, scope retrieve.Scope, each func(vector.Stored) error) error {
	r.loads++
	return r.Record.ScopeVectors(ctx, space, scope, each)
}

func TestAnIdleScopeLeavesMemoryAndComesBack(t *testing.T) {
	r := &loadCounter{Record: indextest.NewRecord(t.Name())}
	r.Embed(r.Add(retrieve.Item{Scope: 1, Text: "a"}).ID, []float32{1, 0})
	x := vector.New(r, indextest.Space)
	for _, step := range []struct {
		idle  time.Duration
		loads int
	}{{0, 1}, {time.Minute, 1}, {time.Hour, 2}} {
		x.Evict(time.Now().Add(step.idle))
		if n, err := x.Count(t.Context(), []retrieve.Scope{1}); n != 1 || err != nil || r.loads != step.loads {
			t.Errorf("after %v: %d vectors (%v) and %d loads, want 1 and %d", step.idle, n, err, r.loads, step.loads)
		}
	}
}
