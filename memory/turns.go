package memory

import (
	"context"
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

const (
	// lenders is how many of the best sentences bring in the parts that hold them.
	lenders = 30
	// openingParts is how much of a session's start a recap draws on, however long it is.
	openingParts = 3
)

func (r *recall) findTurns(ctx context.Context) error {
	if !r.q.allows("") {
		return nil
	}
	query, err := r.turnQuery(ctx)
	if err != nil {
		return err
	}
	hits, err := r.search(ctx, query)
	if err != nil {
		return err
	}
	turns, err := r.read(ctx, hits)
	if err != nil {
		return err
	}
	if !r.q.AsOf.IsZero() {
		turns = slices.DeleteFunc(turns, func(t TurnHit) bool { return t.Time.After(r.q.AsOf) })
	}
	whole := setOf(each(r.whole, func(e Excerpt) int64 { return e.Item.ID }))
	var personal []int64
	for i := range turns {
		t := &turns[i]
		t.Time, t.Whole = onClock(t.Time, r.found.Zone), whole[t.Item.ID]
		if t.byPerson() {
			personal = append(personal, t.Item.ID)
		}
	}
	if err := r.readProfiles(ctx, personal); err != nil {
		return err
	}
	r.rank(turns)
	r.found.Turns = turns
	r.scaleSentences()
	return nil
}

func (r *recall) turnQuery(ctx context.Context) (q retrieve.Query, err error) {
	q = retrieve.Query{Signals: r.weights.Signals(), Filter: retrieve.Filter{Parents: r.sources.sessions}}
	if r.except != 0 {
		q.Filter.Before = map[int64]int{r.except: 0}
	}
	if !r.q.AsOf.IsZero() {
		begun, err := r.reader.SessionsWithin(ctx, r.scope, time.Time{}, r.q.AsOf)
		if err != nil {
			return q, err
		}
		q.Filter.Parents = setOf(begun)
	}
	if r.dated {
		near, err := r.reader.SessionsWithin(ctx, r.scope, r.named.start.Add(-decayBefore*3/4), r.named.end.Add(decayAfter*3/4))
		if err != nil {
			return q, err
		}
		q.Prefer = setOf(near)
	}
	if len(r.last) > 0 {
		opening := make([]retrieve.Ref, openingParts)
		for i := range opening {
			opening[i] = retrieve.Ref{Parent: r.last[0].Item.Parent, Position: i}
		}
		if q.Include, err = r.searcher.Record.Locate(ctx, opening); err != nil {
			return q, err
		}
	}
	for _, e := range slices.Concat(r.last, r.whole) {
		q.Include = append(q.Include, e.Item)
	}
	for _, s := range r.found.Sentences[:min(len(r.found.Sentences), lenders)] {
		q.Include = append(q.Include, s.In.Item)
	}
	return q, nil
}

// read leaves out the hits that have been forgotten since the indexes were asked.
func (m *Memory) read(ctx context.Context, hits []retrieve.Hit) ([]TurnHit, error) {
	ids := make([]int64, len(hits))
	byID := make(map[int64]retrieve.Hit, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID
		byID[hit.ID] = hit
	}
	excerpts, err := m.store.Excerpts(ctx, ids)
	turns := make([]TurnHit, len(excerpts))
	for i, e := range excerpts {
		turns[i] = TurnHit{Excerpt: e, Hit: byID[e.Item.ID]}
	}
	return turns, err
}
