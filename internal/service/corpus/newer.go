package corpus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

const (
	// rivalsWithin is how far below a document its rivals may score. It is a preference and so
	// is not fitted: a document gives way to a newer one unless it is some twenty times as
	// likely to be the answer. Two wordings of one page often differ by nearly that much.
	rivalsWithin = 3
	// tieBreak orders editions that score the same.
	tieBreak = 1e-6
)

// preferNewer reorders sorted hits by the dates that their documents have under a key.
func (c *Corpus) preferNewer(ctx context.Context, hits []retrieve.Hit, key string) (notes []string, err error) {
	best := map[int64]float64{}
	for _, hit := range slices.Backward(hits) {
		best[hit.Parent] = hit.Score
	}
	docs, err := c.store.DocumentsOf(ctx, slices.Collect(maps.Keys(best)))
	if err != nil {
		return nil, err
	}
	stamps := map[int64]filter.Stamp{}
	for _, doc := range docs {
		if stamp := filter.StampOf(doc.Metadata, key); stamp != "" {
			stamps[doc.Source] = stamp
		}
	}
	if len(stamps) == 0 && len(docs) > 0 {
		return []string{fmt.Sprintf("ranking.prefer_newer: no document that was found has a date or a number under %q", key)}, nil
	}
	gains := newerGains(best, stamps)
	for i := range hits {
		hits[i].Score += gains[hits[i].Parent]
	}
	retrieve.SortHits(hits)
	retrieve.AlignRelevance(hits, func(hit *retrieve.Hit) *retrieve.Hit { return hit })
	return nil, nil
}

// newerGains has the best document and its rivals trade scores, so that the newest has the
// highest, and then does the same with the rest. Going by order, it needs no scale of time,
// and serves daily news as it does yearly editions.
func newerGains(scores map[int64]float64, stamps map[int64]filter.Stamp) map[int64]float64 {
	gains := make(map[int64]float64, len(stamps))
	rest := slices.SortedFunc(maps.Keys(stamps), func(a, b int64) int {
		return cmp.Or(cmp.Compare(stamps[a].Kind(), stamps[b].Kind()), cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	for len(rest) > 0 {
		best, n := rest[0], 1
		for n < len(rest) && stamps[rest[n]].Kind() == stamps[best].Kind() && scores[best]-scores[rest[n]] <= rivalsWithin {
			n++
		}
		byDate := slices.Clone(rest[:n])
		slices.SortStableFunc(byDate, func(a, b int64) int { return cmp.Compare(stamps[b], stamps[a]) })
		for i, source := range byDate {
			gains[source] = scores[rest[i]] - scores[source] - float64(i)*tieBreak
		}
		rest = rest[n:]
	}
	return gains
}
