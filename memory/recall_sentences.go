package memory

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/retrieve"
)

const (
	// standingSentences is how many of the most salient sentences compete in every recall.
	standingSentences = 30
	// A sentence's log-odds rise with its nearness to the question, by the plain cosine and
	// by that of their directions, and with its salience.
	meaningWeight, directionWeight, salienceWeight = 8, 10, 3
	// If advice is wanted, they rise by adviceWeight more, and by vitalWeight if it must be heeded.
	adviceWeight, vitalWeight = 1, 5
	// The odds of all sentences against all turns are baseShare, and more for a question
	// about the user or a request for advice. They are low, since a fact is best read in its turn.
	baseShare, selfShare, adviceShare = 1e-4, 0.04, 6
)

// findSentences scores the sentences among themselves. findTurns then sets their scale.
func (r *recall) findSentences(ctx context.Context) error {
	if len(r.sources.sentences) == 0 || !r.q.uses("sentences") {
		return nil
	}
	standing, err := r.reader.Salient(ctx, r.scope, standingSentences)
	if err != nil {
		return err
	}
	hits, err := r.search(ctx, retrieve.Query{Filter: retrieve.Filter{Parents: r.sources.sentences}, Include: standing, Hurry: true})
	if err != nil {
		return err
	}
	if err := r.addHits(ctx, hits); err != nil {
		return err
	}
	if err := r.readProfiles(ctx, each(r.found.Sentences, func(s SentenceHit) int64 { return s.Hit.ID })); err != nil {
		return err
	}
	var topKeyword float64
	for _, s := range r.found.Sentences {
		topKeyword = max(topKeyword, s.Hit.Keyword)
	}
	speaker := namedSpeaker(r.q.Text, each(r.found.Sentences, func(s SentenceHit) string { return s.In.Name }))
	for i := range r.found.Sentences {
		s := &r.found.Sentences[i]
		p := r.profiles[s.Hit.ID]
		s.Hit.Score = meaningWeight*r.meaning(s.Hit) + directionWeight*dot(r.direction, p.direction) +
			s.Hit.Keyword/cmp.Or(topKeyword, 1) +
			(salienceWeight+adviceWeight*r.found.Intent.Advice)*s.Salience +
			vitalWeight*r.found.Intent.Advice*p.vital +
			r.weights["speaker.named"]*indicator(speaker != "" && s.In.Name == speaker) +
			r.weights["time.period"]*r.proximity(s.Time)
	}
	slices.SortStableFunc(r.found.Sentences, func(a, b SentenceHit) int { return cmp.Compare(b.Hit.Score, a.Hit.Score) })
	return nil
}

// addHits adds the facts and the sentences that hits stand for to what has been found.
func (r *recall) addHits(ctx context.Context, hits []retrieve.Hit) error {
	facts, err := r.factsOf(ctx, hits)
	if err != nil {
		return err
	}
	parts, err := r.reader.TurnExcerpts(ctx, slices.Compact(slices.Sorted(slices.Values(each(facts, func(f FactHit) int64 { return f.Turn })))))
	byTurn := map[int64][]Excerpt{}
	for _, e := range parts {
		byTurn[e.Turn] = append(byTurn[e.Turn], e)
	}
	for _, f := range facts {
		parts := byTurn[f.Turn]
		if f.Salience == 0 { // the caller may have made a sentence a fact of its own
			if !slices.ContainsFunc(r.found.Facts, func(known FactHit) bool { return known.ID == f.ID }) {
				r.found.Facts = append(r.found.Facts, f)
			}
		} else if len(parts) > 0 {
			in := parts[max(slices.IndexFunc(parts, func(e Excerpt) bool { return strings.Contains(e.Text, f.Text) }), 0)]
			in.Time = onClock(in.Time, r.found.Zone)
			r.found.Sentences = append(r.found.Sentences, SentenceHit{FactHit: f, In: in, Present: in.Item.Parent == r.except})
		}
	}
	return err
}

// scaleSentences gives the sentences together a share of the chance that the turns have
// together. It is larger if advice is wanted, which rests on what the user is like.
func (r *recall) scaleSentences() {
	sentences, turns := r.found.Sentences, r.found.Turns
	if len(sentences) == 0 || len(turns) == 0 {
		return
	}
	intent := r.found.Intent
	share := baseShare + selfShare*surely(intent.Self) + adviceShare*surely(intent.Advice)
	shift := math.Log(share) - recapWeight*r.recap()/2 + logSum(each(turns, func(t TurnHit) float64 { return t.Hit.Score })) -
		logSum(each(sentences, func(s SentenceHit) float64 { return s.Hit.Score }))
	for i := range sentences {
		sentences[i].Hit.Score += shift
	}
}

// logSum returns the logarithm of the sum of some odds, given their logarithms.
func logSum(scores []float64) float64 {
	top, sum := slices.Max(scores), 0.0
	for _, score := range scores {
		sum += math.Exp(score - top)
	}
	return top + math.Log(sum)
}
