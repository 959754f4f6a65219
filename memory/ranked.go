package memory

import (
	"cmp"
	"slices"
	"strings"
)

// cut keeps the best of each kind, and all that those lead to by later.
func (r *recall) cut(later func(item int64) int64) {
	f := &r.found
	f.Turns = best(f.Turns, r.q.Limit, func(t TurnHit) bool { return t.Whole })
	kept := map[int64]bool{}
	keep := func(item int64) {
		for ; item != 0 && !kept[item]; item = later(item) {
			kept[item] = true
		}
	}
	for i, fact := range f.Facts {
		if i < r.q.Limit && fact.Hit.Score != unranked || fact.Whole {
			keep(fact.Hit.ID)
		}
	}
	for i, s := range f.Sentences {
		if i < r.q.Limit && s.Hit.Score != unranked && !s.Present {
			keep(s.Hit.ID)
		}
	}
	for _, t := range f.Turns {
		keep(t.Hit.ID)
	}
	f.Facts = slices.DeleteFunc(f.Facts, func(fact FactHit) bool { return !kept[fact.Hit.ID] })
	f.Sentences = slices.DeleteFunc(f.Sentences, func(s SentenceHit) bool { return !kept[s.Hit.ID] })
}

// best returns the first n values, and those of the rest that must stay.
func best[T any](values []T, n int, stays func(T) bool) []T {
	n = min(n, len(values))
	return append(values[:n], slices.DeleteFunc(values[n:], func(v T) bool { return !stays(v) })...)
}

// overlaps reports whether either of two pieces of one turn holds the start of the other.
func overlaps(a, b string) bool {
	const start = 40
	return strings.Contains(a, b[:min(len(b), start)]) || strings.Contains(b, a[:min(len(a), start)])
}

// Ranked is a fact or a turn, in an order that holds both.
type Ranked struct {
	Fact *FactHit
	Turn *TurnHit
	// Score never rises along the order.
	Score float64
}

func (r Ranked) item() (id int64, s Standing) {
	if r.Fact != nil {
		return r.Fact.Hit.ID, r.Fact.Standing
	}
	return r.Turn.Hit.ID, r.Turn.Standing
}

// Ranked merges the facts and the turns. Their scores come from two searches, so it
// is relevance that compares them: a fact goes ahead of the turns that are left if
// none of those is more relevant, and always ahead of the turn it was drawn from.
// A sentence counts for the turn that holds it. What is true now goes ahead of what it overtook.
func (f Found) Ranked() []Ranked {
	turns := f.withSentences()
	ceilings := make([]float64, len(turns)+1)
	for i, t := range slices.Backward(turns) {
		ceilings[i] = max(ceilings[i+1], t.Hit.Relevance)
	}
	ranked := make([]Ranked, 0, len(turns)+len(f.Facts))
	placed := make([]bool, len(f.Facts))
	place := func(next TurnHit, ceiling float64) {
		for i, fact := range f.Facts {
			if !placed[i] && (fact.Hit.Relevance >= ceiling || fact.Turn != 0 && fact.Turn == next.Turn) {
				placed[i] = true
				ranked = append(ranked, Ranked{Fact: &f.Facts[i], Score: max(fact.Hit.Score, next.Hit.Score)})
			}
		}
	}
	for i, t := range turns {
		place(t, ceilings[i])
		ranked = append(ranked, Ranked{Turn: &turns[i], Score: t.Hit.Score})
	}
	place(TurnHit{}, 0)
	ranked = f.latestFirst(ranked)
	for i := 1; i < len(ranked); i++ {
		ranked[i].Score = min(ranked[i].Score, ranked[i-1].Score)
	}
	return ranked
}

// withSentences returns the turns, each ranked as high as its best sentence.
func (f Found) withSentences() []TurnHit {
	turns := slices.Clone(f.Turns)
	for _, s := range f.Sentences {
		at := slices.IndexFunc(turns, func(t TurnHit) bool { return t.Item == s.In.Item })
		if at < 0 {
			at, turns = len(turns), append(turns, TurnHit{Excerpt: s.In, Hit: s.Hit})
			turns[at].Hit.Ref = s.In.Item
		}
		t := &turns[at]
		if t.Later == 0 || s.Superseded && !t.Superseded {
			t.Standing = s.Standing
		}
		t.Hit.Score, t.Hit.Relevance = max(t.Hit.Score, s.Hit.Score), max(t.Hit.Relevance, s.Hit.Relevance)
	}
	slices.SortStableFunc(turns, func(a, b TurnHit) int { return cmp.Compare(b.Hit.Score, a.Hit.Score) })
	return turns
}

// latestFirst moves each later statement ahead of the first that yields to it, or else
// directly after the first that it may have overtaken.
func (f Found) latestFirst(ranked []Ranked) []Ranked {
	at := map[int64]int{}
	for i, r := range ranked {
		id, _ := r.item()
		at[id] = i
	}
	for _, s := range f.Sentences {
		at[s.Hit.ID] = at[s.In.Item.ID]
	}
	ordered := make([]Ranked, 0, len(ranked))
	placed := make([]bool, len(ranked))
	var place func(i int, score float64)
	place = func(i int, score float64) {
		if placed[i] {
			return
		}
		placed[i] = true
		r := ranked[i]
		_, s := r.item()
		if s.Yields {
			place(at[s.Later], score)
		}
		r.Score = score
		if ordered = append(ordered, r); s.Later != 0 {
			place(at[s.Later], score)
		}
	}
	for i, r := range ranked {
		place(i, r.Score)
	}
	return ordered
}
