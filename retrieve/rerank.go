package retrieve

import (
	"context"
	"errors"
	"math"
	"slices"
)

// rerankDepth is how many hits the cross-encoder reads. Each costs as much as
// embedding it.
const rerankDepth = 20

// Rerank has the Reranker read the best of hits, which must be sorted, and
// reorders those in place. They stay ahead of the rest.
func (s *Searcher) Rerank(ctx context.Context, query string, hits []Hit) error {
	if s.Reranker == nil {
		return errors.New("no reranker is configured")
	}
	top := hits[:min(len(hits), rerankDepth)]
	if len(top) < 2 {
		return nil
	}
	ids := make([]int64, len(top))
	for i, hit := range top {
		ids[i] = hit.ID
	}
	items, err := s.Record.Items(ctx, ids)
	if err != nil {
		return err
	}
	texts := make([]string, len(top))
	for _, item := range items {
		texts[slices.Index(ids, item.ID)] = item.Text
	}
	odds, err := s.Reranker.Score(ctx, query, texts)
	if err != nil {
		return err
	}

	// The two opinions are averaged, over the range that the first one spans:
	// alone, a cross-encoder is worse than the first stage outside its own domain.
	first := scale{low: top[len(top)-1].Score, high: top[0].Score}
	second := scale{low: slices.Min(odds), high: slices.Max(odds)}
	for i := range top {
		hit := &top[i]
		hit.Score = (hit.Score + first.low + second.of(odds[i])*(first.high-first.low)) / 2
		hit.Relevance = max(hit.Relevance, (hit.Relevance+1/(1+math.Exp(-odds[i])))/2)
	}
	SortHits(top)
	return nil
}
