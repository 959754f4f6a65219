package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/retrieve"
)

const (
	// fewFacts is how many facts a search must leave, or it is made again among just those
	// that hold. A search returns fullSearch hits at the least, if there are so many.
	fewFacts, fullSearch = 10, 100
	// salientFact is the relevance that a fact gains by its salience, if advice is wanted.
	salientFact = 0.25
	// scorePerRelevance puts that gain on the scale of scores.
	scorePerRelevance = 16
)

func (r *recall) findFacts(ctx context.Context) error {
	if len(r.sources.facts) == 0 {
		return nil
	}
	include := each(r.wholeFacts, Fact.ref)
	hits, err := r.search(ctx, retrieve.Query{Filter: retrieve.Filter{Parents: r.sources.facts}, Include: include})
	if err != nil {
		return err
	}
	facts, err := r.factsOf(ctx, hits)
	if err != nil {
		return err
	}
	wanted := r.q.Limit
	if r.q.Filter == nil {
		wanted = min(wanted, fewFacts)
	}
	if len(facts) < wanted && len(hits) >= fullSearch {
		// Those that are not wanted may have crowded out the rest.
		if facts, err = r.searchValid(ctx, include); err != nil {
			return err
		}
	}
	r.found.Facts = facts
	return r.rankFacts(ctx)
}

func (r *recall) searchValid(ctx context.Context, include []retrieve.Ref) ([]FactHit, error) {
	valid, err := r.allFacts(ctx)
	if err != nil || len(valid) == 0 {
		return nil, err
	}
	ids := each(valid, func(f Fact) int64 { return f.ID })
	hits, err := r.search(ctx, retrieve.Query{Filter: retrieve.Filter{Parents: setOf(ids)}, Include: include})
	if err != nil {
		return nil, err
	}
	return r.factsOf(ctx, hits)
}

// allFacts returns every fact that holds and is wanted, sentences aside.
func (r *recall) allFacts(ctx context.Context) ([]Fact, error) {
	statements, err := r.reader.StatementsAround(ctx, r.scope, slices.Collect(maps.Keys(r.sources.facts)), nil)
	return slices.DeleteFunc(validAt(statements, r.at), func(f Fact) bool { return !r.q.allows(f.Metadata) }), err
}

// factsOf returns the facts that hits stand for. A hit on one that has been superseded
// counts for the one that holds instead.
func (r *recall) factsOf(ctx context.Context, hits []retrieve.Hit) (facts []FactHit, err error) {
	statements, err := r.reader.StatementsAround(ctx, r.scope, each(hits, func(h retrieve.Hit) int64 { return h.Parent }), nil)
	holding := r.holding(statements)
	seen := map[int64]bool{}
	for _, hit := range hits {
		f, ok := holding[hit.Parent]
		if !ok || seen[f.ID] || f.ID != hit.Parent && f.Item == 0 || !r.q.allows(f.Metadata) {
			continue
		}
		if seen[f.ID] = true; f.ID != hit.Parent {
			hit.Ref = f.ref()
		}
		f.Time = onClock(f.Time, r.found.Zone)
		facts = append(facts, FactHit{Fact: f, Hit: hit})
	}
	return facts, err
}

// holding maps the id of each fact that has been stated to the fact that holds in its
// place, which may be itself. One without a key is given as it was last stated.
func (r *recall) holding(statements []Fact) map[int64]Fact {
	holding := map[int64]Fact{}
	for _, group := range timelines(statements) {
		valid := validAt(slices.Clone(group), r.at)
		if len(valid) == 0 {
			continue
		}
		for _, f := range group {
			switch {
			case f.Time.After(r.at) || f.Withdrawn:
			case f.Key == "":
				holding[f.ID] = f
			default:
				holding[f.ID] = valid[0]
			}
		}
	}
	return holding
}

// rankFacts favours what advice must heed, and keeps the best.
func (r *recall) rankFacts(ctx context.Context) error {
	facts := r.found.Facts
	if err := r.readProfiles(ctx, each(facts, func(f FactHit) int64 { return f.Hit.ID })); err != nil {
		return err
	}
	whole := setOf(each(r.wholeFacts, func(f Fact) int64 { return f.ID }))
	for i := range facts {
		f := &facts[i]
		f.Whole = whole[f.ID]
		gain := salientFact * r.found.Intent.Advice * r.profiles[f.Hit.ID].salience() * indicator(r.q.uses("substance"))
		f.Hit.Relevance = min(1, f.Hit.Relevance+gain)
		f.Hit.Score += gain * scorePerRelevance
	}
	slices.SortStableFunc(facts, func(a, b FactHit) int { return cmp.Compare(b.Hit.Score, a.Hit.Score) })
	retrieve.AlignRelevance(facts, func(f *FactHit) *retrieve.Hit { return &f.Hit })
	return nil
}

func (f Fact) ref() retrieve.Ref { return retrieve.Ref{ID: f.Item, Parent: f.ID} }
