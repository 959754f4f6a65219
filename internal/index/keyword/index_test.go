package keyword

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/index/indextest"
	"github.com/winnow/winnow/retrieve"
)

func open(t *testing.T, dir string, r *indextest.Record) *Index {
	t.Helper()
	x, err := Open(t.Context(), dir, r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mustClose(t, x) })
	return x
}

func mustClose(t *testing.T, x *Index) {
	t.Helper()
	if err := x.Close(context.Background()); err != nil {
		t.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	indextest.Keywords(t, func(t *testing.T, r *indextest.Record) func() indextest.KeywordIndex {
		dir := t.TempDir()
		var x *Index
		return func() indextest.KeywordIndex {
			if x != nil {
				mustClose(t, x)
			}
			x = open(t, dir, r)
			return x
		}
	})
}

func TestADamagedOrForeignIndexIsRebuilt(t *testing.T) {
	t.Parallel()
	// A failure returns the record to go on with.
	type failure func(dir string, r *indextest.Record) *indextest.Record
	replace := func(id string) failure {
		return func(string, *indextest.Record) *indextest.Record { return indextest.NewRecord(id) }
	}
	corrupt := func(pattern string, how func(path string) error) failure {
		return func(dir string, r *indextest.Record) *indextest.Record {
			paths, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, path := range paths {
				if err := how(path); err != nil {
					t.Error(err)
				}
			}
			return r
		}
	}
	garble := func(path string) error { return os.WriteFile(path, fmt.Appendf(nil, "%9000d", 7), 0o600) }
	for name, inject := range map[string]failure{
		"deleted":         corrupt("*", os.Remove),
		"segment deleted": corrupt("*.zap", os.Remove),
		"segment garbled": corrupt("*.zap", garble),
		"root garbled":    corrupt("*.bolt", garble),
		"another record":  replace("b"),
		"older record":    replace("a"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
			r := indextest.NewRecord("a")
			x := open(t, dir, r)
			for range 4 {
				r.Churn(rng)
				indextest.CheckKeywords(t, r, x)
			}
			mustClose(t, x)

			r = inject(dir, r)
			r.Churn(rng)
			indextest.CheckKeywords(t, r, open(t, dir, r))
		})
	}
}

func TestAnIndexOfOtherTermsIsRebuilt(t *testing.T) {
	t.Parallel()
	dir, r := t.TempDir(), indextest.NewRecord("a")
	r.Churn(rand.New(rand.NewPCG(3, 4)))
	x := open(t, dir, r)
	indextest.CheckKeywords(t, r, x)
	if err := x.scorch.SetInternal([]byte(originKey), []byte(r.ID()+" "+r.Epoch()+" terms/2")); err != nil {
		t.Fatal(err)
	}
	mustClose(t, x)

	x = open(t, dir, r)
	if cursor, err := x.Cursor(t.Context(), indextest.Tenant(1)); cursor != 0 || err != nil {
		t.Errorf("the old index was kept, with its cursor at %d: %v", cursor, err)
	}
	indextest.CheckKeywords(t, r, x)
}

func TestScrubLeavesNoDeletedTermOnDisk(t *testing.T) {
	rng, dir := rand.New(rand.NewPCG(5, 6)), t.TempDir()
	r := indextest.NewRecord("a")
	secret := r.Add(retrieve.Item{Ref: retrieve.Ref{Parent: 1e6}, Scope: 7, Text: "xyzzy"})
	r.Churn(rng)
	x := open(t, dir, r)
	indextest.CheckKeywords(t, r, x)
	mustClose(t, x)

	x = open(t, dir, r)
	// A segment's file holds each id as it is, though not each term.
	onDisk := func() bool {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.zap"))
		return slices.ContainsFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path)
			return bytes.Contains(data, []byte(encodeRef(secret)))
		})
	}
	r.Remove(secret.ID)
	indextest.CheckKeywords(t, r, x)
	if !onDisk() {
		t.Fatal("the test cannot see the item")
	}
	if err := x.Scrub(t.Context()); err != nil {
		t.Fatal(err)
	}
	if onDisk() {
		t.Error("the item is still on disk")
	}
	indextest.CheckKeywords(t, r, x)
}

func TestAStopThatHasNoTimeToSaveIsNoFailure(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := open(t, t.TempDir(), indextest.NewRecord("r")).Close(ctx); err != nil {
		t.Error(err)
	}
}

func TestALargeWriteGivesWayOnlyToSearchesBesideIt(t *testing.T) {
	t.Parallel()
	r := indextest.NewRecord("a")
	x := open(t, t.TempDir(), r)
	write := func() {
		for i := range 2*minPart + refsInPage {
			r.Add(retrieve.Item{Ref: retrieve.Ref{Parent: 1, Position: i}, Scope: retrieve.Scope(1 + i/700*128), Text: "nowhere"})
		}
		indextest.CheckKeywords(t, r, x) // which searches once it is in
	}
	if write(); x.contested.Load() != 0 {
		t.Error("a search between two writes slows the second")
	}
	x.largeWrites.Add(1)
	if indextest.CheckKeywords(t, r, x); x.contested.Load() == 0 {
		t.Error("a search beside a write gets no room")
	}
	write()
}
