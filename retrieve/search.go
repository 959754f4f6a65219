package retrieve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// onDemand is how many keyword candidates a query embeds for itself. On SciFact,
// twenty give nearly all the quality of embedding everything.
const onDemand = 20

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
	// Prior, if set, returns what to add to the scores of each parent's items. It is
	// given the query's terms, each with its share of the query by rarity.
	Prior func(ctx context.Context, parents []int64, terms map[string]float64) (map[int64]float64, error)
	// Prefer holds parents that the caller will favour. Their best items are
	// returned even if others crowd them out.
	Prefer map[int64]bool
	// Hurry makes do with the vectors that exist.
	Hurry bool
}

// Hit is an item that a search found.
type Hit struct {
	Ref
	// Score orders the hits of one search; see [Signals].
	Score float64
	// Match is how well its own words and vector match, from 0 to 1 within one search.
	Match float64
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
	if err := s.searchKeywords(ctx, p); err != nil {
		return Result{}, fmt.Errorf("keyword search: %w", err)
	}
	result := Result{Items: p.items}
	if p.items == 0 {
		return result, nil
	}

	var vector []float32
	var vectorErr error
	if q.Mode == VectorOnly || q.Mode == Hybrid && s.Embedder != nil {
		vector, vectorErr = s.searchVectors(ctx, p)
	}
	if err := p.study(ctx, s.Keywords); err != nil {
		return Result{}, err
	}
	p.weigh(s.Embedder)
	if places := p.vacancies(); len(places) > 0 {
		neighbors, err := s.Record.Locate(ctx, places)
		if err != nil {
			return Result{}, fmt.Errorf("find neighbours: %w", err)
		}
		for _, ref := range neighbors {
			p.add(ref)
		}
		if vector != nil {
			vectorErr = s.compare(ctx, p, vector)
		}
		p.weigh(s.Embedder)
	}
	if vector != nil && vectorErr == nil {
		result.Embedded, vectorErr = s.Vectors.Count(ctx, q.Scopes)
		result.Embedded = min(result.Embedded, p.items)
	}
	if vectorErr != nil {
		result.Notes = append(result.Notes, "searched without vectors: "+vectorErr.Error())
	}

	if err := p.score(ctx); err != nil {
		return Result{}, err
	}
	SortHits(p.hits)
	result.Hits = p.hits
	return result, ctx.Err()
}

// SortHits puts the best hit first. Of equals, the older goes first.
func SortHits(hits []Hit) { slices.SortFunc(hits, byScore) }

func byScore(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }

func (s *Searcher) searchKeywords(ctx context.Context, p *pool) error {
	var terms, names []queryTerm
	if p.Mode != VectorOnly {
		terms = p.question.terms
		if p.Signals.Definition != 0 {
			names = namesIn(p.Text)
		}
	}
	var texts []string
	for _, term := range slices.Concat(terms, names) {
		texts = append(texts, term.text)
	}
	postings, err := s.Keywords.Lookup(ctx, p.Scopes, texts)
	if err != nil {
		return err
	}
	p.addPostings(terms, names, postings)
	return nil
}

// searchVectors returns the query's vector, unless it fails.
func (s *Searcher) searchVectors(ctx context.Context, p *pool) ([]float32, error) {
	vector, err := s.embed(ctx, p.question)
	if err != nil {
		return nil, err
	}
	if err := s.compare(ctx, p, vector); err != nil {
		return nil, err
	}
	if err := s.fill(ctx, p); err != nil {
		return nil, err
	}

	filters := []Filter{p.Filter}
	if len(p.Prefer) > 0 {
		preferred := maps.Clone(p.Prefer)
		maps.DeleteFunc(preferred, func(parent int64, _ bool) bool { return !p.Filter.Allows(Ref{Parent: parent}) })
		filters = append(filters, Filter{Parents: preferred, Before: p.Filter.Before})
	}
	for _, filter := range filters {
		nearest, err := s.Vectors.Nearest(ctx, VectorQuery{Scopes: p.Scopes, Vector: vector, Filter: filter, Limit: p.depth})
		if err != nil {
			return nil, err
		}
		for _, n := range nearest {
			hit := p.add(n.Ref)
			hit.Cosine, hit.HasVector = n.Cosine, true
		}
	}
	return vector, s.compare(ctx, p, vector)
}

// fill embeds those of the best candidates so far that have no vector.
func (s *Searcher) fill(ctx context.Context, p *pool) error {
	if p.Hurry || len(unembedded(p.hits)) == 0 {
		return nil
	}
	if err := p.study(ctx, s.Keywords); err != nil {
		return err
	}
	p.weigh(s.Embedder)
	if err := p.score(ctx); err != nil {
		return err
	}
	if missing := unembedded(best(slices.Values(p.hits), onDemand, byScore)); len(missing) > 0 {
		return s.Embedder.Fill(ctx, missing)
	}
	return nil
}

// embed gives a follow-up a vector between its own and that of the whole
// exchange, whose earlier question would otherwise drown it.
func (s *Searcher) embed(ctx context.Context, q question) ([]float32, error) {
	if s.Embedder == nil {
		return nil, errors.New("there is no embedding model")
	}
	own, err := s.Embedder.Query(ctx, q.text)
	if err != nil || q.earlier == "" {
		return own, err
	}
	// The earlier turns go last, because a model cuts the end off a long text.
	whole, err := s.Embedder.Query(ctx, q.text+q.earlier)
	if err != nil {
		return nil, err
	}
	mean := make([]float32, min(len(own), len(whole)))
	var square float64
	for i := range mean {
		mean[i] = own[i] + 2*whole[i]
		square += float64(mean[i] * mean[i])
	}
	for i := range mean {
		mean[i] /= float32(math.Sqrt(square))
	}
	return mean, nil
}

// compare looks up the cosines that the candidates lack.
func (s *Searcher) compare(ctx context.Context, p *pool, vector []float32) error {
	ids := unembedded(p.hits)
	if len(ids) == 0 {
		return nil
	}
	cosines, err := s.Vectors.Cosines(ctx, p.Scopes, vector, ids)
	p.setCosines(cosines)
	return err
}
