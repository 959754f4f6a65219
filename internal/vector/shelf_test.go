package vector

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/retrieve"
)

func unit(rng *rand.Rand, dims int) []float32 {
	v := make([]float32, dims)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	length := float32(math.Sqrt(dot(v, v)))
	for i := range v {
		v[i] /= length
	}
	return v
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

func TestShelfAgreesWithAnExactScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s shelf
	truth := map[int64][]float32{}
	// It grows past two blocks, empties, and grows again.
	for _, keep := range []float64{0.95, 0.3, 0, 0.9} {
		for id := range int64(2500) {
			ref := retrieve.Ref{ID: id, Parent: id % 3}
			if rng.Float64() >= keep {
				s.remove(id)
				delete(truth, id)
			} else if truth[id] == nil {
				truth[id] = unit(rng, 48)
				stored, err := Parse(Pack(truth[id]).Bytes())
				if err != nil || s.put(ref, stored) != nil {
					t.Fatal("cannot store a vector")
				}
			}
		}

		query := unit(rng, 48)
		top := nearest{limit: 10, bar: -1}
		s.scan(Pack(query), retrieve.Filter{Parents: map[int64]bool{1: true}}, &top)
		want := slices.DeleteFunc(slices.Collect(maps.Keys(truth)), func(id int64) bool { return id%3 != 1 })
		slices.SortFunc(want, func(a, b int64) int { return cmp.Compare(dot(truth[b], query), dot(truth[a], query)) })
		if len(s.refs) != len(truth) || len(top.sorted()) != min(10, len(want)) {
			t.Fatalf("holds %d of %d, and found %d", len(s.refs), len(truth), len(top.found))
		}
		for rank, n := range top.sorted() {
			if n.Parent != 1 || math.Abs(n.Cosine-dot(truth[n.ID], query)) > 0.01 || math.Abs(n.Cosine-dot(truth[want[rank]], query)) > 0.01 {
				t.Errorf("rank %d is %+v, want item %d", rank, n, want[rank])
			}
		}
	}
}

func TestDimensionsAreNotMixed(t *testing.T) {
	var s shelf
	if err := s.put(retrieve.Ref{ID: 1}, Pack([]float32{1, 0})); err != nil {
		t.Fatal(err)
	}
	if s.put(retrieve.Ref{ID: 2}, Pack([]float32{1, 0, 0})) == nil {
		t.Error("a longer vector was taken")
	}
}
