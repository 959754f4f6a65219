package budget

import (
	"math"
	"slices"
)

// A vocabulary gives each token's rank: the lower, the earlier its parts are joined.
type vocabulary map[string]int

// count returns the tokens of one word, by byte-pair encoding.
func (v vocabulary) count(word string) int {
	if _, whole := v[word]; whole {
		return 1
	}
	// A part has the rank of the token that it would make with the next. The last only marks the end.
	type part struct{ start, rank int }
	parts := make([]part, 0, 64)
	for i := range len(word) + 1 {
		parts = append(parts, part{start: i})
	}
	rank := func(i int) {
		parts[i].rank = math.MaxInt
		if i+2 < len(parts) {
			if r, ok := v[word[parts[i].start:parts[i+2].start]]; ok {
				parts[i].rank = r
			}
		}
	}
	for i := range parts {
		rank(i)
	}
	for {
		best := 0
		for i, p := range parts {
			if p.rank < parts[best].rank {
				best = i
			}
		}
		if parts[best].rank == math.MaxInt {
			return len(parts) - 1
		}
		parts = slices.Delete(parts, best+1, best+2)
		rank(best)
		rank(max(best-1, 0))
	}
}
