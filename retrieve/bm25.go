package retrieve

import "math"

// BM25's usual constants (Robertson and Zaragoza, 2009).
const (
	k1 = 1.2
	b  = 0.75
)

// idf is the form that is never negative, as in Lucene.
func idf(with, total int) float64 {
	return math.Log(1 + (float64(total-with)+0.5)/(float64(with)+0.5))
}

func saturate(count, length, meanLength float64) float64 {
	return count * (k1 + 1) / (count + k1*(1-b+b*length/meanLength))
}

// A match is an item that holds some of a query's terms.
type match struct {
	Ref
	score float64
	// cover is the share of the query, by idf, that the item holds. Unlike the
	// score, it means the same from one query to the next.
	cover float64
}

// scoreItems returns the BM25 score of every item that holds a term. The
// statistics are those of the scopes, whatever the filter.
func scoreItems(terms []queryTerm, p Postings, filter Filter) (matches []match, index map[int64]int) {
	longest := 0
	for i := range terms {
		longest = max(longest, len(p.Terms[i]))
	}
	matches, index = make([]match, 0, longest), make(map[int64]int, longest)

	mean := float64(p.Length) / float64(p.Items)
	var whole float64
	for i, term := range terms {
		// A word that is nowhere counts as much as the rarest, and no more.
		whole += term.weight * idf(max(len(p.Terms[i]), 1), p.Items)
	}
	for i, term := range terms {
		weight := term.weight * idf(len(p.Terms[i]), p.Items)
		for _, posting := range p.Terms[i] {
			if !filter.Allows(posting.Ref) {
				continue
			}
			at, ok := index[posting.ID]
			if !ok {
				at = len(matches)
				index[posting.ID] = at
				matches = append(matches, match{Ref: posting.Ref})
			}
			matches[at].score += weight * saturate(float64(posting.Count), float64(posting.Length), mean)
			matches[at].cover += weight / whole
		}
	}
	return matches, index
}

// scoreParents returns the BM25 score of each parent, as if its items were one
// text.
func scoreParents(terms []queryTerm, p Postings, filter Filter) map[int64]float64 {
	mean := float64(p.Length) / float64(len(p.Parents))
	scores := map[int64]float64{}
	counts := map[int64]int32{}
	for i, term := range terms {
		clear(counts)
		for _, posting := range p.Terms[i] {
			counts[posting.Parent] += posting.Count
		}
		weight := term.weight * idf(len(counts), len(p.Parents))
		for parent, count := range counts {
			if filter.Allows(Ref{Parent: parent}) {
				scores[parent] += weight * saturate(float64(count), float64(p.Parents[parent]), mean)
			}
		}
	}
	return scores
}
