package retrieve

import (
	"context"
	"fmt"
	"slices"
)

// lenders is how many of the best hits bring in neighbours that the indexes did
// not find. What the rest could lend is too little to matter.
const lenders = 40

// lend passes part of each hit's score to its neighbours, because an answer often
// stands next to the words that ask for it.
func (s *Searcher) lend(ctx context.Context, q Query, hits []Hit) ([]Hit, error) {
	if len(q.Signals.Next)+len(q.Signals.Previous) == 0 {
		return hits, nil
	}
	SortHits(hits)
	own := slices.Clone(hits)
	at := make(map[Ref]int, len(hits))
	for i, hit := range hits {
		at[Ref{Parent: hit.Parent, Position: hit.Position}] = i
	}

	var unknown []Ref
	give := func(rank, offset int, share float64) {
		from := own[rank]
		place := Ref{Parent: from.Parent, Position: from.Position + offset}
		i, ok := at[place]
		if !ok {
			if rank >= lenders || place.Position < 0 || !q.Filter.Allows(place) {
				return
			}
			i, at[place] = len(hits), len(hits)
			hits, unknown = append(hits, Hit{Ref: place}), append(unknown, place)
		}
		hits[i].Score += share * from.Score
		// A neighbour is relevant by association, and less so than its lender.
		hits[i].Relevance = max(hits[i].Relevance, (1+share)/2*from.Relevance)
	}
	for rank := range own {
		for i, share := range q.Signals.Next {
			give(rank, i+1, share)
		}
		for i, share := range q.Signals.Previous {
			give(rank, -i-1, share)
		}
	}

	found, err := s.Record.Locate(ctx, unknown)
	if err != nil {
		return nil, fmt.Errorf("find neighbours: %w", err)
	}
	for _, ref := range found {
		hits[at[Ref{Parent: ref.Parent, Position: ref.Position}]].ID = ref.ID
	}
	return slices.DeleteFunc(hits, func(hit Hit) bool { return hit.ID == 0 }), nil
}
