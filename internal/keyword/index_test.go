package keyword

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/internal/follow"
	"github.com/winnow/winnow/retrieve"
)

var vocabulary = []string{"ant", "bee", "cat", "dog"}

// record is a record in memory, with one tenant.
type record struct {
	id    string
	items map[int64]retrieve.Item
	log   []follow.Change
}

func (r *record) ID() string                                  { return r.id }
func (r *record) Tenants(context.Context) ([]string, error)   { return []string{"t"}, nil }
func (r *record) Head(context.Context, string) (int64, error) { return int64(len(r.log)), nil }

func (r *record) Changes(_ context.Context, _ string, after int64, limit int) ([]follow.Change, error) {
	return r.log[after:min(len(r.log), int(after)+limit)], nil
}

func (r *record) Items(_ context.Context, ids []int64) (items []retrieve.Item, _ error) {
	for _, id := range ids {
		if item, ok := r.items[id]; ok {
			items = append(items, item)
		}
	}
	return items, nil
}

func (r *record) note(op follow.Op, item retrieve.Item) {
	r.log = append(r.log, follow.Change{Seq: int64(len(r.log) + 1), Op: op, Scope: item.Scope, Item: item.Ref})
}

func (r *record) churn(rng *rand.Rand) {
	for _, id := range slices.Sorted(maps.Keys(r.items)) {
		if rng.IntN(5) == 0 {
			r.note(follow.Removed, r.items[id])
			delete(r.items, id)
		}
	}
	for range 20 {
		scope := []retrieve.Scope{1, 2, 129}[rng.IntN(3)]
		item := retrieve.Item{Ref: retrieve.Ref{ID: int64(len(r.log) + 1), Parent: int64(scope)*10 + rng.Int64N(3), Position: rng.IntN(9)}, Scope: scope}
		for range 1 + rng.IntN(6) {
			item.Text += vocabulary[rng.IntN(len(vocabulary))] + " "
		}
		r.items[item.ID] = item
		r.note(follow.Added, item)
	}
}

// check catches up, and compares the index with a count made by hand.
func (r *record) check(t *testing.T, x *Index) {
	t.Helper()
	if err := follow.New(r, x).CatchUp(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	for _, scopes := range [][]retrieve.Scope{{1, 129}, {1}, {2}} {
		want := retrieve.Postings{Terms: make([][]retrieve.Posting, len(vocabulary))}
		for _, id := range slices.Sorted(maps.Keys(r.items)) {
			item := r.items[id]
			if !slices.Contains(scopes, item.Scope) {
				continue
			}
			counts, length := item.Terms()
			want.Items++
			want.Length += int64(length)
			for i, term := range vocabulary {
				if counts[term] > 0 {
					want.Terms[i] = append(want.Terms[i], retrieve.Posting{Ref: item.Ref, Count: int32(counts[term]), Length: int32(length)})
				}
			}
		}
		got, err := x.Lookup(t.Context(), scopes, vocabulary)
		if err != nil {
			t.Fatal(err)
		}
		for _, list := range got.Terms {
			slices.SortFunc(list, func(a, b retrieve.Posting) int { return cmp.Compare(a.ID, b.ID) })
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Fatalf("scopes %v: %s", scopes, diff)
		}

	}
}

func open(t *testing.T, dir string, r *record) *Index {
	t.Helper()
	x, err := Open(t.Context(), dir, r)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func shut(t *testing.T, x *Index) {
	t.Helper()
	if err := x.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestIndexFollowsTheRecordWhateverHappensToIt(t *testing.T) {
	spoil := func(pattern string, how func(path string) error) func(string, *record) {
		return func(dir string, _ *record) {
			paths, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, path := range paths {
				if err := how(path); err != nil {
					t.Error(err)
				}
			}
		}
	}
	garble := func(path string) error { return os.WriteFile(path, fmt.Appendf(nil, "%9000d", 7), 0o600) }
	for name, mishap := range map[string]func(dir string, r *record){
		"nothing":         func(string, *record) {},
		"deleted":         spoil("*", os.Remove),
		"segment deleted": spoil("*.zap", os.Remove),
		"segment garbled": spoil("*.zap", garble),
		"root garbled":    spoil("*.bolt", garble),
		"another record":  func(_ string, r *record) { *r = record{id: "b", items: map[int64]retrieve.Item{}} },
		"older record":    func(_ string, r *record) { *r = record{id: r.id, items: map[int64]retrieve.Item{}} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
			r := &record{id: "a", items: map[int64]retrieve.Item{}}
			x := open(t, dir, r)
			for range 4 {
				r.churn(rng)
				r.check(t, x)
			}
			shut(t, x)

			mishap(dir, r)
			r.churn(rng)
			x = open(t, dir, r)
			defer shut(t, x)
			r.check(t, x)
		})
	}
}

func TestScrubLeavesNoDeletedTermOnDisk(t *testing.T) {
	rng, dir := rand.New(rand.NewPCG(5, 6)), t.TempDir()
	r := &record{id: "a", items: map[int64]retrieve.Item{}}
	secret := retrieve.Item{Ref: retrieve.Ref{ID: 1e6}, Scope: 7, Text: "xyzzy"}
	r.churn(rng)
	r.items[secret.ID] = secret
	r.note(follow.Added, secret)
	x := open(t, dir, r)
	r.check(t, x)
	shut(t, x)

	x = open(t, dir, r)
	defer shut(t, x)
	// A segment's file holds each id as it is, though not each term.
	onDisk := func() bool {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.zap"))
		return slices.ContainsFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path)
			return bytes.Contains(data, []byte(encodeRef(secret.Ref)))
		})
	}
	delete(r.items, secret.ID)
	r.note(follow.Removed, secret)
	r.check(t, x)
	if !onDisk() {
		t.Fatal("the test cannot see the item")
	}
	if err := x.Scrub(t.Context()); err != nil {
		t.Fatal(err)
	}
	if onDisk() {
		t.Error("the item is still on disk")
	}
	r.check(t, x)
}
