package retrieve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
)

// Searcher searches items. Embedder and Reranker may be nil. A search uses Keywords
// and Vectors at the same time.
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
	// Before holds the last few turns before Text, oldest first. They count
	// for less the more Text says.
	Before []Turn
	Filter Filter
	// Limit is the fewest hits wanted. More are returned, for a caller that
	// has signals of its own to add.
	Limit   int
	Mode    Mode
	Signals Signals
	// Prior, if set, returns what to add to the scores of each parent's items. It is
	// given the query's terms, each with its share of the query by idf, and is called
	// again for each part of the query.
	Prior func(ctx context.Context, parents []int64, terms map[string]float64) (map[int64]float64, error)
	// Prefer holds parents that the caller will favour. Their best items are
	// returned even if others crowd them out.
	Prefer map[int64]bool
	// Include holds items that are candidates however little they match, if Filter allows them.
	Include []Ref
	// Hurry skips embedding candidates on demand, and uses the vectors that exist.
	Hurry bool
}

// Hit is an item that a search found.
type Hit struct {
	Ref
	// Score orders the hits of one search; see [Signals].
	Score float64
	// Match is how well its own words and vector match, from 0 to 1 within one search.
	Match float64
	// Relevance is from 0 to 1, on a scale that holds across searches, and never rises
	// along the hits of one. See [Relevant].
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
	// Respelt is the text that was searched for, if its spelling was corrected.
	Respelt string
}

// WithoutVectors begins the note of a search in which the model or the vectors failed.
const WithoutVectors = "searched without vectors: "

// Search finds the items that best answer q. A query in several parts is searched whole
// and part by part. The indexes may lag a deletion, so hits are to be read from the record.
func (s *Searcher) Search(ctx context.Context, q Query) (Result, error) {
	text, err := s.respell(ctx, q.Scopes, q.Text)
	if err != nil {
		return Result{}, fmt.Errorf("check spelling: %w", err)
	}
	var pools []*pool
	for i, r := range readingsOf(text, q.Before) {
		q.Hurry = q.Hurry || i > 0 // the first spends all the time that a query can spare
		pools = append(pools, newPool(q, r))
	}

	var vectorErr error
	var searching sync.WaitGroup
	defer searching.Wait()
	vectorCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	byVector := q.Mode == VectorOnly || q.Mode == Hybrid && s.Embedder != nil
	if byVector {
		searching.Go(func() { vectorErr = s.searchVectors(vectorCtx, pools) })
	}
	for _, p := range pools {
		if err := s.searchKeywords(ctx, p); err != nil {
			return Result{}, fmt.Errorf("keyword search: %w", err)
		}
	}
	result := Result{Items: pools[0].items}
	if text != q.Text {
		result.Respelt = text
	}
	if result.Items == 0 {
		return result, nil
	}
	searching.Wait()

	// If the vectors fail at any step, the search goes on without them.
	withVectors := func(step func(context.Context, *pool) error, p *pool) {
		if byVector && vectorErr == nil {
			vectorErr = step(ctx, p)
		}
	}
	for _, p := range pools {
		withVectors(s.addVectors, p)
		if err := p.scoreParents(ctx); err != nil {
			return Result{}, err
		}
		before := len(p.hits)
		if err := s.addNeighbors(ctx, p); err != nil {
			return Result{}, err
		}
		if len(p.hits) > before {
			withVectors(s.compare, p)
		}
		p.scoreOwnMatch(s.Embedder)
		if err := p.score(ctx); err != nil {
			return Result{}, err
		}
	}
	if byVector && vectorErr == nil {
		result.Embedded, vectorErr = s.Vectors.Count(ctx, q.Scopes)
		result.Embedded = min(result.Embedded, result.Items)
	}
	if vectorErr != nil {
		result.Notes = append(result.Notes, WithoutVectors+vectorErr.Error())
	}
	result.Hits = merge(pools)
	SortHits(result.Hits)
	AlignRelevance(result.Hits, func(hit *Hit) *Hit { return hit })
	return result, ctx.Err()
}

// SortHits puts the best hit first. Of equals, the older goes first.
func SortHits(hits []Hit) { slices.SortFunc(hits, byScore) }

func byScore(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }

func (s *Searcher) searchKeywords(ctx context.Context, p *pool) error {
	var terms, names []queryTerm
	if p.Mode != VectorOnly {
		terms = p.reading.terms
		if p.Signals.Definition != 0 {
			names = namesIn(p.reading.text)
		}
	}
	var texts []string
	for _, term := range slices.Concat(terms, names) {
		texts = append(texts, term.text)
	}
	postings, err := s.lookup(ctx, p.Scopes, texts)
	if err != nil {
		return err
	}
	return p.addPostings(ctx, terms, names, postings)
}

// addNeighbors brings in the items beside the best candidates.
func (s *Searcher) addNeighbors(ctx context.Context, p *pool) error {
	if len(p.Signals.Preceding)+len(p.Signals.Following) == 0 {
		return nil
	}
	p.scoreOwnMatch(s.Embedder)
	places := p.missingNeighbors()
	if len(places) == 0 {
		return nil
	}
	neighbors, err := s.Record.Locate(ctx, places)
	if err != nil {
		return fmt.Errorf("find neighbours: %w", err)
	}
	for _, ref := range neighbors {
		p.add(ref)
	}
	return nil
}
