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

// A place is a parent and a position as one number, which a map finds fastest.
type place uint64

// placeOf leaves 28 bits for the position, which is fifty gigabytes of one text.
func placeOf(parent int64, position int) place {
	return place(parent)<<28 + place(position)
}

// A match is an item that holds some of a query's terms.
type match struct {
	Ref
	score float64
	terms uint64 // bit i is set if it holds term i
}

// matches is what the keyword index found.
type matches struct {
	list []match
	at   map[place]int32
	// weights holds each term's rarity, times its weight in the query.
	weights []float64
}

// of returns the zero match for an item that holds no term.
func (m *matches) of(parent int64, position int) match {
	if i, ok := m.at[placeOf(parent, position)]; ok && position >= 0 {
		return m.list[i]
	}
	return match{}
}

// mass returns the weight of a set of the query's terms.
func (m *matches) mass(terms uint64) (sum float64) {
	for i, weight := range m.weights {
		if terms&(1<<i) != 0 {
			sum += weight
		}
	}
	return sum
}

// scoreItems gives every item that holds a term its BM25 score. The statistics are
// those of the scopes, whatever the filter.
func scoreItems(terms []queryTerm, p Postings, filter Filter) matches {
	m := matches{weights: make([]float64, len(terms))}
	longest := 0
	for i, term := range terms {
		longest = max(longest, len(p.Terms[i]))
		m.weights[i] = term.weight * rarity(len(p.Terms[i]), p.Items)
	}
	m.list, m.at = make([]match, 0, longest), make(map[place]int32, longest)

	mean := float64(p.Length) / float64(p.Items)
	for i, term := range terms {
		weight := term.weight * idf(len(p.Terms[i]), p.Items)
		for _, posting := range p.Terms[i] {
			if !filter.Allows(posting.Ref) {
				continue
			}
			key := placeOf(posting.Parent, posting.Position)
			at, ok := m.at[key]
			if !ok {
				at = int32(len(m.list))
				m.at[key], m.list = at, append(m.list, match{Ref: posting.Ref})
			}
			m.list[at].score += weight * saturate(float64(posting.Count), float64(posting.Length), mean)
			m.list[at].terms |= 1 << i
		}
	}
	return m
}

// scoreParents returns the BM25 score of each parent, as if its items were one
// text.
func scoreParents(terms []queryTerm, p Postings) map[int64]float64 {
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
			scores[parent] += weight * saturate(float64(count), float64(p.Parents[parent]), mean)
		}
	}
	return scores
}
