package retrieve

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

const (
	// depth is how many candidates each index contributes.
	depth = 100
	// expandedHits is how many of the best candidates bring in their neighbours.
	expandedHits = 40
)

// A pool gathers the candidates for one reading of a query, and all that is known of them.
type pool struct {
	Query
	reading reading
	depth   int
	items   int

	// The search of vectors sets these two, beside the search of keywords.
	vector  []float32
	nearest []Neighbor

	hits []Hit
	at   map[place]int // into hits

	matches matches
	names   []queryTerm
	defines map[int64]float64 // how surely an item defines what the query names
	// fetchedAround is how many of the hits have had the long lists read around them.
	fetchedAround int
}

func newPool(q Query, r reading) *pool {
	return &pool{Query: q, reading: r, depth: max(depth, q.Limit), at: map[place]int{}, defines: map[int64]float64{}}
}

// add returns ref's candidate, which is valid until the next is added.
func (p *pool) add(ref Ref) *Hit {
	key := placeOf(ref.Parent, ref.Position)
	at, ok := p.at[key]
	if !ok {
		at = len(p.hits)
		p.at[key] = at
		p.hits = append(p.hits, Hit{Ref: ref})
	}
	return &p.hits[at]
}

// unembedded returns the hits whose cosine is not known.
func unembedded(hits []Hit) []int64 {
	var ids []int64
	for _, hit := range hits {
		if !hit.HasVector {
			ids = append(ids, hit.ID)
		}
	}
	return ids
}

func (p *pool) setCosines(cosines map[int64]float64) {
	for i := range p.hits {
		if cosine, ok := cosines[p.hits[i].ID]; ok {
			p.hits[i].Cosine = cosine
			p.hits[i].HasVector = true
		}
	}
}

// addPostings takes the postings of the reading's terms, and then of its names.
func (p *pool) addPostings(ctx context.Context, terms, names []queryTerm, postings Postings) error {
	p.items = postings.Items
	p.names = names
	p.matches = newMatches(terms, postings)
	for i, list := range postings.Terms {
		p.noteDefinitions(i, list)
	}
	if err := p.fetchBest(ctx); err != nil {
		return err
	}

	p.addBest(p.depth, p.Filter.Allows)
	if len(p.Prefer) > 0 {
		p.addBest(p.depth, func(ref Ref) bool { return p.Prefer[ref.Parent] && p.Filter.Allows(ref) })
	}
	for _, ref := range p.Include {
		if p.Filter.Allows(ref) {
			p.add(ref)
		}
	}
	if len(p.defines) > 0 {
		var defining idSet
		for id := range p.defines {
			defining.add(id)
		}
		p.addBest(p.depth/2, func(ref Ref) bool { return defining.has(ref.ID) && p.Filter.Allows(ref) })
	}
	return nil
}

// noteDefinitions takes in some postings of a term, if that is one of the names.
func (p *pool) noteDefinitions(term int, list []Posting) {
	if name := term - len(p.matches.terms); name >= 0 {
		for _, posting := range list {
			p.defines[posting.ID] += p.names[name].weight
		}
	}
}

// preferred narrows the filter to the parents that the caller will favour.
func (p *pool) preferred() Filter {
	parents := maps.Clone(p.Prefer)
	maps.DeleteFunc(parents, func(parent int64, _ bool) bool { return !p.Filter.Allows(Ref{Parent: parent}) })
	return Filter{Parents: parents, Before: p.Filter.Before}
}

// addBest adds the n best matches of those that pass keep.
func (p *pool) addBest(n int, keep func(Ref) bool) {
	for _, c := range p.matches.top(n, keep) {
		p.add(c.Ref)
	}
}

// scoreParents scores the words of the parents that have come to have a candidate, as
// ranking needs.
func (p *pool) scoreParents(ctx context.Context) error {
	if p.matches.Long != nil {
		if err := p.fetchAround(ctx); err != nil {
			return err
		}
	}
	var parents []int64
	for _, hit := range p.hits {
		if p.matches.scoredParents.add(hit.Parent) {
			parents = append(parents, hit.Parent)
		}
	}
	if len(parents) == 0 || len(p.matches.terms) == 0 {
		return nil
	}
	p.matches.scoreParents(parents, p.Filter)
	return nil
}

// missingNeighbors returns the places beside the best candidates that are not candidates
// themselves. An answer often stands next to the words that ask for it.
func (p *pool) missingNeighbors() []Ref {
	var places []Ref
	seen := map[place]bool{}
	for _, hit := range best(slices.Values(p.hits), expandedHits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Match, a.Match), cmp.Compare(a.ID, b.ID))
	}) {
		for position := max(hit.Position-len(p.Signals.Following), 0); position <= hit.Position+len(p.Signals.Preceding); position++ {
			ref := Ref{Parent: hit.Parent, Position: position}
			key := placeOf(hit.Parent, position)
			if _, ok := p.at[key]; !ok && !seen[key] && p.Filter.Allows(ref) {
				places = append(places, ref)
				seen[key] = true
			}
		}
	}
	return places
}
