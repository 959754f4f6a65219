package corpus

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

// newerWeight is the most that a document gains by being new, and how close in score its
// rivals are. It is a preference and so is not fitted: a document gives way to a newer
// one unless it is over four times as likely to be the answer.
const newerWeight = 1.4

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

// newerGains rewards each document for the share of its rivals that are older. Going by
// order, it needs no scale of time, and serves daily news as it does yearly editions.
func newerGains(scores map[int64]float64, stamps map[int64]filter.Stamp) map[int64]float64 {
	gains := make(map[int64]float64, len(stamps))
	for source, stamp := range stamps {
		var older, newer float64
		for rival, score := range scores {
			switch {
			case score > scores[source]+newerWeight || score < scores[source]-newerWeight:
			case stamp.After(stamps[rival]):
				older++
			case stamps[rival].After(stamp):
				newer++
			}
		}
		if older > 0 {
			gains[source] = newerWeight * older / (older + newer)
		}
	}
	return gains
}
