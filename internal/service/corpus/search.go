package corpus

import (
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/retrieve"
)

// Query is a search of collections.
type Query struct {
	Tenant      string
	Collections []string
	Text        string
	Before      []retrieve.Turn
	Filter      Filter
	Limit       int
	// ForPrompt says that the hits are to be read together, in a prompt. Then a chunk
	// gains from its neighbours, which only blurs a list of hits that stand alone. And a
	// page that explains is worth as much as the code, which a list should lead with.
	ForPrompt bool
	Rerank    bool
	Mode      retrieve.Mode
	Without   []string         // ranking signals to turn off
	Weights   retrieve.Weights // nil for [DefaultWeights]
	// PreferNewer is the key of metadata that dates documents, if newer ones are to gain.
	PreferNewer string
}

func (q Query) weights() (retrieve.Weights, error) {
	if q.Weights == nil {
		q.Weights = DefaultWeights()
	}
	unused := "neighbours"
	if q.ForPrompt {
		unused = "prose"
	}
	weights, err := q.Weights.Without(append([]string{unused}, q.Without...)...)
	if err != nil {
		return nil, fault.Invalid.Errorf("ranking.without: %w", err)
	}
	return weights, nil
}

// Passage is a chunk that a search found, as the record has it now.
type Passage struct {
	Chunk
	Document   *Document
	Collection string
	Hit        retrieve.Hit // its scores
}

// Result is what a search found.
type Result struct {
	Passages        []Passage
	Items, Embedded int
	Notes           []string
	Respelt         string // as in [retrieve.Result]
}

// Search returns the chunks that best answer q, read from the record.
func (c *Corpus) Search(ctx context.Context, q Query) (Result, error) {
	weights, err := q.weights()
	if err != nil {
		return Result{}, err
	}
	names := map[retrieve.Scope]string{}
	for _, name := range q.Collections {
		scope, err := c.scope(ctx, q.Tenant, name)
		if err != nil {
			return Result{}, err
		}
		names[scope] = name
	}
	scopes := slices.Sorted(maps.Keys(names))
	searcher, err := c.engine.Searcher(ctx, q.Tenant)
	if err != nil {
		return Result{}, err
	}
	allowed, err := c.resolveFilter(ctx, scopes, q.Filter)
	if err != nil {
		return Result{}, err
	}

	found, err := searcher.Search(ctx, retrieve.Query{
		Scopes: scopes, Text: q.Text, Before: q.Before, Filter: retrieve.Filter{Parents: allowed.sources}, Limit: q.Limit, Mode: q.Mode,
		Signals: weights.Signals(),
		Prior: func(ctx context.Context, sources []int64, query map[string]float64) (map[int64]float64, error) {
			files, err := c.filesOf(ctx, sources)
			return priors(weights, files, query), err
		},
	})
	if err != nil {
		return Result{}, err
	}
	result := Result{Items: found.Items, Embedded: found.Embedded, Notes: slices.Concat(allowed.notes, found.Notes), Respelt: found.Respelt}
	if q.Rerank {
		if err := searcher.Rerank(ctx, q.Text, found.Hits); err != nil {
			result.Notes = append(result.Notes, "not reranked: "+err.Error())
		}
	}
	if q.PreferNewer != "" {
		notes, err := c.preferNewer(ctx, found.Hits, q.PreferNewer)
		if err != nil {
			return Result{}, err
		}
		result.Notes = append(result.Notes, notes...)
	}
	for rest := found.Hits; len(rest) > 0 && len(result.Passages) < q.Limit; {
		n := min(len(rest), q.Limit-len(result.Passages))
		passages, err := c.read(ctx, rest[:n], names)
		if err != nil {
			return Result{}, err
		}
		result.Passages = append(result.Passages, passages...)
		rest = rest[n:]
	}
	return result, nil
}

// read fetches the chunks of hits, and leaves out those deleted since the indexes were searched.
func (c *Corpus) read(ctx context.Context, found []retrieve.Hit, names map[retrieve.Scope]string) ([]Passage, error) {
	ids := make([]int64, len(found))
	for i, hit := range found {
		ids[i] = hit.ID
	}
	chunks, docs, err := c.store.Chunks(ctx, ids)
	if err != nil {
		return nil, err
	}
	chunkOf := make(map[int64]Chunk, len(chunks))
	for _, chunk := range chunks {
		chunkOf[chunk.ID] = chunk
	}
	docOf := make(map[int64]*Document, len(docs))
	for i, doc := range docs {
		docOf[doc.Source] = &docs[i]
	}

	passages := make([]Passage, 0, len(found))
	for _, hit := range found {
		if chunk, ok := chunkOf[hit.ID]; ok {
			doc := docOf[chunk.Parent]
			passages = append(passages, Passage{Hit: hit, Chunk: chunk, Document: doc, Collection: names[doc.Scope]})
		}
	}
	return passages, nil
}
