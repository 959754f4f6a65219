package retrieve

import "math"

// Relevant is the least [Hit.Relevance] at which a search has found something. On
// the benchmarks' collections, over 99 in 100 questions that have an answer reach
// it, and about one in ten that are on another subject.
const Relevant = 0.25

// luck is how much the best unrelated item gains for each e-fold of items searched.
const luck = 0.012

// relevance judges a hit on its own, not against the other hits of its search: by
// how close it is in meaning, and by how much of the query it holds.
func (p *pool) relevance(hit Hit, m match, meaning float64) float64 {
	// A query of common words is not covered by finding them, and a long one need
	// not be found whole: it asks for more than two rare words, but not in proportion.
	rarest, whole := idf(1, p.items), p.matches.mass(math.MaxUint64)
	cover := min(1, p.matches.mass(m.terms)/max(rarest, min(whole, math.Sqrt(2*rarest*whole))))

	relevance := 0.7 * cover
	if hit.HasVector {
		// Squared, because unrelated texts share a word or two.
		relevance = 0.85*meaning + 0.3*cover*cover
	} else if len(p.matches.weights) == 1 {
		relevance = max(relevance, 0.45*share(p.matches.mass(m.terms), whole)) // a lone word, however common, is all there is to go by
	}
	relevance -= luck * math.Log(float64(p.items))
	return min(1, max(relevance, p.defines[hit.ID]/2, 0))
}
