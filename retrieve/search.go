package retrieve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

const (
	// depth is how many candidates each index contributes. Each index's scores
	// are scaled between its first and its last.
	depth = 100
	// onDemand is how many keyword candidates a query embeds for itself. On
	// SciFact, twenty give nearly all the quality of embedding everything.
	onDemand = 20
)

// Searcher searches items. Embedder and Reranker may be nil.
type Searcher struct {
	Record   Record
	Keywords Keywords
	Vectors  Vectors
	Embedder Embedder
	Reranker Reranker
}

// Mode says which indexes a search uses.
type Mode int

// The modes of search.
const (
	Hybrid Mode = iota
	KeywordOnly
	VectorOnly
)

// Query is a search.
type Query struct {
	Scopes []Scope
	// Text is plain text, never syntax.
	Text string
	// Before holds the last few turns before Text, oldest first. They are read
	// only if Text cannot stand alone.
	Before []Turn
	Filter Filter
	// Limit is the fewest hits wanted. More are returned, for a caller that
	// has signals of its own to add.
	Limit   int
	Mode    Mode
	Signals Signals
	// Favour is added to the scores of the items of these parents.
	Favour map[int64]float64
	// Hurry makes do with the vectors that exist.
	Hurry bool
}

// Hit is an item that a search found.
type Hit struct {
	Ref
	// Score orders the hits of one search. The best is near 1.
	Score float64
	// Relevance is from 0 to 1, on a scale that holds across searches. See
	// [Relevant].
	Relevance float64
	Keyword   float64 // BM25
	Cosine    float64 // if HasVector
	HasVector bool
}

// Result is what a search found.
type Result struct {
	Hits []Hit // best first
	// Items is how many items the scopes hold, and Embedded how many of them
	// have vectors.
	Items, Embedded int
	// Notes says what made the answer poorer than it might be.
	Notes []string
}

// Search finds the items that best answer q. The indexes may lag a deletion, so
// hits are to be read from the record.
func (s *Searcher) Search(ctx context.Context, q Query) (Result, error) {
	p := newPool(q)
	if err := s.searchKeywords(ctx, q, p); err != nil {
		return Result{}, fmt.Errorf("keyword search: %w", err)
	}
	result := Result{Items: p.items}
	if p.items == 0 {
		return result, nil
	}

	if q.Mode != KeywordOnly && s.Embedder != nil {
		if err := s.searchVectors(ctx, q, p); err != nil {
			if ctx.Err() != nil {
				return Result{}, ctx.Err()
			}
			result.Notes = append(result.Notes, "searched without vectors: "+err.Error())
		}
	}
	// An index that cannot count has already failed above, and said so.
	if embedded, err := s.Vectors.Count(ctx, q.Scopes); err == nil {
		result.Embedded = min(embedded, p.items)
	}

	hits, err := s.lend(ctx, q, p.fuse(s.Embedder))
	if err != nil {
		return Result{}, err
	}
	SortHits(hits)
	result.Hits = hits
	return result, nil
}

// SortHits puts the best hit first. Of equals, the older goes first.
func SortHits(hits []Hit) {
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID))
	})
}

func (s *Searcher) searchKeywords(ctx context.Context, q Query, p *pool) error {
	var terms []queryTerm
	if q.Mode != VectorOnly {
		terms = p.question.terms
	}
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.text
	}
	postings, err := s.Keywords.Lookup(ctx, q.Scopes, texts)
	if err != nil {
		return err
	}
	p.addMatches(terms, postings)
	return nil
}

func (s *Searcher) searchVectors(ctx context.Context, q Query, p *pool) error {
	vector, err := s.Embedder.Query(ctx, p.question.text)
	if err != nil {
		return err
	}

	ids := p.ids()
	cosines, err := s.Vectors.Cosines(ctx, q.Scopes, vector, ids)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(ids[:min(len(ids), onDemand)]), func(id int64) bool {
		_, ok := cosines[id]
		return ok
	})
	if len(missing) > 0 && !q.Hurry {
		if err := s.Embedder.Fill(ctx, missing); err != nil {
			return err
		}
		if cosines, err = s.Vectors.Cosines(ctx, q.Scopes, vector, ids); err != nil {
			return err
		}
	}

	nearest, err := s.Vectors.Nearest(ctx, VectorQuery{Scopes: q.Scopes, Vector: vector, Filter: q.Filter, Limit: p.depth})
	if err != nil {
		return err
	}
	p.addVectors(nearest, cosines)
	return nil
}
