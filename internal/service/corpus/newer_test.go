package corpus

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/service/filter"
)

func TestTheNewestRivalOfTheBestComesFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		scores, stamps := map[int64]float64{}, map[int64]filter.Stamp{}
		for source := range int64(1 + r.IntN(12)) { // a larger source is newer
			scores[source] = float64(r.IntN(16)) / 2
			stamps[source] = filter.StampOf(fmt.Sprintf(`{"edition": %d}`, source+5), "edition")
		}
		top := slices.Max(slices.Collect(maps.Values(scores)))
		var want int64
		for source, score := range scores {
			if top-score <= rivalsWithin {
				want = max(want, source)
			}
		}
		gains := newerGains(scores, stamps)
		after := func(source int64) float64 { return scores[source] + gains[source] }
		order := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Compare(after(b), after(a)) })
		if order[0] != want {
			t.Fatalf("%v: the order is %v, and %d should be first", scores, order, want)
		}
		for i, source := range order {
			for _, below := range order[i+1:] {
				if lead := scores[below] - scores[source]; lead > rivalsWithin || lead >= 0 && below > source {
					t.Fatalf("%v: the order is %v, where %d has passed %d", scores, order, source, below)
				}
			}
		}
	}
}
