package retrieve

import (
	"cmp"
	"slices"
)

// Signals weighs what a score draws on beyond an item's own words and vector.
// The zero Signals is plain BM25 and cosine, averaged.
type Signals struct {
	// Parent is the share of the score that comes from the item's parent.
	Parent float64
	// Next[i] is the share of its score that an item lends to the item i+1
	// places after it, and Previous[i] to the one as far before it.
	Next, Previous []float64
}

// Relevant is the least [Hit.Relevance] of a hit that is worth showing.
const Relevant = 0.3

// A pool gathers the candidates of one search from both indexes.
type pool struct {
	q        Query
	question question
	depth    int
	items    int

	hits []Hit
	at   map[int64]int // an id's place in hits

	matches []match
	matchAt map[int64]int // an id's place in matches
	parents map[int64]float64

	keyword, vector, parent scale
}

// A scale maps one index's scores to the range from 0 to 1.
type scale struct{ low, high float64 }

func (s scale) of(score float64) float64 {
	if s.high <= s.low {
		return 0
	}
	return min(max((score-s.low)/(s.high-s.low), 0), 1)
}

func newPool(q Query) *pool {
	return &pool{q: q, question: ask(q.Text, q.Before), depth: max(depth, q.Limit), at: map[int64]int{}}
}

func (p *pool) add(ref Ref) *Hit {
	at, ok := p.at[ref.ID]
	if !ok {
		at = len(p.hits)
		p.at[ref.ID] = at
		p.hits = append(p.hits, Hit{Ref: ref})
	}
	return &p.hits[at]
}

// ids returns the candidates so far, in the order that they were added.
func (p *pool) ids() []int64 {
	ids := make([]int64, len(p.hits))
	for i, hit := range p.hits {
		ids[i] = hit.ID
	}
	return ids
}

func (p *pool) addMatches(terms []queryTerm, postings Postings) {
	p.items = postings.Items
	p.matches, p.matchAt = scoreItems(terms, postings, p.q.Filter)
	if len(p.matches) == 0 {
		return
	}
	top := best(slices.Values(p.matches), p.depth, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.ID, b.ID))
	})
	for _, m := range top {
		p.add(m.Ref)
	}
	p.keyword.high = top[0].score
	if len(top) == p.depth && top[len(top)-1].score < top[0].score {
		p.keyword.low = top[len(top)-1].score
	}

	if p.q.Signals.Parent > 0 {
		p.parents = scoreParents(terms, postings, p.q.Filter)
		for _, score := range p.parents {
			p.parent.high = max(p.parent.high, score)
		}
	}
}

func (p *pool) addVectors(nearest []Neighbor, cosines map[int64]float64) {
	for id, cosine := range cosines {
		hit := &p.hits[p.at[id]]
		hit.Cosine, hit.HasVector = cosine, true
	}
	for _, n := range nearest {
		hit := p.add(n.Ref)
		hit.Cosine, hit.HasVector = n.Cosine, true
	}
	if len(nearest) > 0 {
		p.vector = scale{low: nearest[len(nearest)-1].Cosine, high: nearest[0].Cosine}
	}
}

// fuse gives each candidate its score and its relevance.
func (p *pool) fuse(embedder Embedder) []Hit {
	for i := range p.hits {
		hit := &p.hits[i]
		var m match
		if at, ok := p.matchAt[hit.ID]; ok {
			m = p.matches[at]
		}
		hit.Keyword = m.score

		words := p.keyword.of(m.score)
		if share := p.q.Signals.Parent; share > 0 {
			words = (1-share)*words + share*p.parent.of(p.parents[hit.Parent])
		}
		switch {
		case !hit.HasVector:
			// A missing vector is unknown, not zero: the words speak for both.
			hit.Score = words
			hit.Relevance = 0.75 * m.cover
		case len(p.matches) == 0:
			hit.Score = p.vector.of(hit.Cosine)
			hit.Relevance = embedder.Relevance(hit.Cosine)
		default:
			hit.Score = (words + p.vector.of(hit.Cosine)) / 2
			meaning := embedder.Relevance(hit.Cosine)
			hit.Relevance = max(meaning, 0.6*meaning+0.4*m.cover)
		}
	}
	return p.hits
}
