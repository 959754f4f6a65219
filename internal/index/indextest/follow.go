package indextest

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/retrieve"
)

// Index is what both kinds of index are.
type Index interface {
	follow.Index
	Held(ctx context.Context, scope retrieve.Scope) ([]int64, error)
	Reset(ctx context.Context) error
}

// A Backend prepares a place for a record's index, and returns a function that opens the
// index there. Calling that again stands for a restart.
type Backend[X Index] func(t *testing.T, r *Record) (open func() X)

var (
	// scopes are those that Churn writes to. 1 and 129 end in the same seven bits.
	scopes = []retrieve.Scope{1, 2, 129}
	// searched are the sets of scopes that the suites search. Scope 4 is empty.
	searched = [][]retrieve.Scope{{1, 129}, {1}, {2}, {4}}
)

// must returns a function that gives v, or fails the test that it is given with err.
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// Churn deletes a fifth of the items, adds some, and gives most of them a vector.
func (r *Record) Churn(rng *rand.Rand) {
	for _, item := range r.in(scopes...) {
		if rng.IntN(5) == 0 {
			r.Remove(item.ID)
		}
	}
	for range 30 {
		r.Add(newItem(rng, scopes[rng.IntN(len(scopes))], 3))
	}
	for _, item := range r.in(scopes...) {
		if r.vector(item.ID) == nil && rng.IntN(4) > 0 {
			r.Embed(item.ID, unit(rng))
		}
	}
}

// CatchUp applies a tenant's changes after the index's cursor, some at a time.
func (r *Record) CatchUp(ctx context.Context, x follow.Index, tenant string, batch int) error {
	for {
		cursor, err := x.Cursor(ctx, tenant)
		if err != nil {
			return err
		}
		changes, _ := r.Changes(ctx, tenant, cursor, batch)
		if len(changes) == 0 {
			return nil
		}
		if err := x.Apply(ctx, tenant, changes); err != nil {
			return err
		}
	}
}

func (r *Record) catchUp(t *testing.T, x follow.Index, batch int) {
	t.Helper()
	for _, tenant := range tenants {
		if err := r.CatchUp(t.Context(), x, tenant, batch); err != nil {
			t.Fatal(err)
		}
	}
}

func checkHeld(t *testing.T, x Index, scope retrieve.Scope, items []retrieve.Item) {
	t.Helper()
	var want []int64
	for _, item := range items {
		want = append(want, item.ID)
	}
	got := must(x.Held(t.Context(), scope))(t)
	slices.Sort(got)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("scope %d holds other items (-want +got):\n%s", scope, diff)
	}
}

// testFollowing takes an index through all that can happen between it and the log. After
// each, check catches up and compares it with the record.
func testFollowing[X Index](t *testing.T, backend Backend[X], check func(*testing.T, *Record, X)) {
	rng, r := rand.New(rand.NewPCG(1, 2)), NewRecord(t.Name())
	open := backend(t, r)
	x := open()
	step := func(name string, do func(t *testing.T)) {
		if !t.Run(name, func(t *testing.T) {
			do(t)
			check(t, r, x)
		}) {
			t.FailNow()
		}
	}

	step("empty", func(*testing.T) {})
	step("small batches", func(t *testing.T) {
		r.Churn(rng)
		r.catchUp(t, x, 7) // the first few hold no vector
	})
	step("deletions", func(*testing.T) { r.Churn(rng) })
	step("items that came and went unseen", func(*testing.T) {
		r.Churn(rng)
		r.Churn(rng)
	})
	step("replay", func(t *testing.T) {
		for _, tenant := range tenants {
			if err := x.Apply(t.Context(), tenant, must(r.Changes(t.Context(), tenant, 0, 40))(t)); err != nil {
				t.Fatal(err)
			}
		}
	})
	step("restart", func(*testing.T) {
		r.Churn(rng)
		x = open()
	})
	step("a scope emptied", func(*testing.T) { r.Empty(1) })
	step("reset in mid-step", func(t *testing.T) {
		r.Churn(rng)
		cursor := must(x.Cursor(t.Context(), "odd"))(t)
		changes := must(r.Changes(t.Context(), "odd", cursor, 1000))(t)
		if err := x.Reset(t.Context()); err != nil {
			t.Fatal(err)
		}
		// The other tenant begins to rebuild, and then this one's step goes on.
		if err := r.CatchUp(t.Context(), x, "even", 1000); err != nil {
			t.Fatal(err)
		}
		err := x.Apply(t.Context(), "odd", changes)
		if _, loads := any(x).(interface{ Evict(time.Time) }); loads && err == nil {
			return // it needs no log to fill itself
		}
		if cursor := must(x.Cursor(t.Context(), "odd"))(t); cursor != 0 || err == nil {
			t.Errorf("after changes from the middle of the log, the cursor is %d: %v", cursor, err)
		}
		checkHeld(t, x, 129, nil)
	})
}

// filters returns some filters on the parents of a scope, which has at least three.
func filters(scope retrieve.Scope) map[string]retrieve.Filter {
	first := parentOf(scope, 0)
	many := map[int64]bool{first + 1: true, first + 2: false}
	for i := range int64(50_000) {
		many[1e9+i] = true
	}
	return map[string]retrieve.Filter{
		"none":           {},
		"no parent":      {Parents: map[int64]bool{}},
		"one parent":     {Parents: map[int64]bool{first: true}},
		"50,000 parents": {Parents: many},
		"before":         {Before: map[int64]int{first: 0, first + 1: 5}},
		"both":           {Parents: map[int64]bool{first: true, first + 1: true}, Before: map[int64]int{first: 9}},
	}
}

func parentOf(scope retrieve.Scope, n int) int64 { return int64(scope)*1000 + int64(n) }
