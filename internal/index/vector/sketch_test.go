package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/retrieve"
)

func TestASketchFindsWhatAScanDoes(t *testing.T) {
	const dims = 96 // not a whole number of words
	rng := rand.New(rand.NewPCG(3, 4))
	// Every vector is in one narrow cone, as some models' are, and on one of many subjects.
	cone, subjects := unit(rng, dims), make([][]float32, 1000)
	for i := range subjects {
		subjects[i] = unit(rng, dims)
	}
	draw := func() Packed {
		v, subject := unit(rng, dims), subjects[rng.IntN(len(subjects))]
		for i := range v {
			v[i] += subject[i] + 4*cone[i]
		}
		length := float32(math.Sqrt(dot(v, v)))
		for i := range v {
			v[i] /= length
		}
		return Pack(v)
	}
	var s table
	for id := range int64(minSketched + 6000) {
		if err := s.put(retrieve.Ref{ID: id, Parent: id % 500}, draw()); err != nil {
			t.Fatal(err)
		}
		if id > minSketched && id%2 == 0 {
			s.remove(rng.Int64N(id))
		}
		s.updateSketch()
	}
	for row := range s.refs {
		want := s.sketch.appendBits(nil, Packed{s.scales[row], s.values(row)})
		if !slices.Equal(want, s.sketch.bits[row*len(want):][:len(want)]) {
			t.Fatalf("row %d has another's bits", row)
		}
	}

	// What a narrow filter leaves is all read, so nothing is missed.
	for least, filter := range map[int]retrieve.Filter{194: {}, 200: {Parents: map[int64]bool{7: true, 8: true}}} {
		found := 0
		for range 20 {
			query, got, want := draw(), topK{limit: 10}, topK{limit: 10}
			s.search(query, filter, &got)
			s.scan(query, filter, &want)
			for _, n := range want.sorted() {
				if slices.Contains(got.sorted(), n) {
					found++
				}
			}
		}
		if found < least {
			t.Errorf("%v: found %d of 200, want %d", filter, found, least)
		}
	}
}

func TestALargeFileIsSearchedByItsSketch(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	s := &scope{id: 1, loaded: true}
	for id := range int64(minSketched + 100) {
		if err := s.set.put(retrieve.Ref{ID: id}, Pack(unit(rng, 72))); err != nil {
			t.Fatal(err)
		}
	}
	s.set.recent.updateSketch()
	x := &Index{dir: t.TempDir(), freeBytes: func(string) (int64, bool) { return 0, false }}
	if err := x.write(t.Context(), x.path(1), s, s.set.ids()); err != nil {
		t.Fatal(err)
	}
	f, err := mapFile(x.path(1))
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	if f.sketch == nil || !slices.Equal(f.sketch.bits, s.set.recent.sketch.bits) {
		t.Fatal("the file has another sketch than the table that it was made from")
	}
	query := s.set.recent.vector(7)
	for _, want := range []bool{true, false} {
		top := topK{limit: 1}
		f.search(query, retrieve.Filter{}, &top)
		if found := top.sorted()[0].ID == 7; found != want {
			t.Errorf("found: %t, want %t", found, want)
		}
		f.hide(7)
	}
}
