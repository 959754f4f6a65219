package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

const (
	// Two statements are on one subject from a likeness of sameSubject. Both being among the
	// best answers to one question adds up to bothAnswer to it.
	sameSubject, bothAnswer = 0.68, 0.45
	// They must be more alike by aside if the earlier is no answer to the question, or by
	// turnAside if it is a whole turn, which is about many things.
	aside, turnAside = 0.25, 0.65
	// sameWords is for statements without vectors: half of the shorter one's words.
	sameWords = 0.83
	// namedAnswer is what an answer counts for if the question names its speaker, since all
	// that they said is then near it.
	namedAnswer = 0.3
	// answerRange is how far below the best in meaning a statement is no answer at all.
	answerRange = 0.2
	// Of later statements within nearlyAsLike of the most alike, the latest is taken.
	nearlyAsLike = 0.1
	// followed is how many of the best statements are searched for in their own right, since
	// what came after may have nothing in common with the question.
	followed, followers = 2, 8
)

// A statement is something that a person said or that is known of them, as a search found it.
type statement struct {
	*Standing
	hit           *retrieve.Hit
	text, speaker string
	keyed         bool
	// lasting is set for a fact or a sentence, which can overtake another statement.
	lasting bool
	time    time.Time
	turn    int64
	learned time.Time
	profile
	answers float64 // from 0 to 1, how well it answers the question
	terms   []string
}

func (s *statement) after(other *statement) bool {
	if s.turn != 0 && other.turn != 0 {
		return s.turn != other.turn && cmp.Or(s.time.Compare(other.time), cmp.Compare(s.turn, other.turn)) > 0
	}
	return cmp.Or(s.time.Compare(other.time), s.learned.Compare(cmp.Or(other.learned, s.learned))) > 0
}

// likeness is over [sameSubject] for statements on one subject. It goes by their vectors,
// and by their words if either has none.
func likeness(a, b *statement) float64 {
	if a.direction != nil && b.direction != nil {
		return dot(a.direction, b.direction) + dot(a.subjects, b.subjects)/2
	}
	return 1.7 * float64(len(shared(a.words(), b.words()))) / float64(max(min(len(a.words()), len(b.words())), 2))
}

// addsUp reports whether s stands whatever another says. One allergy does not end another,
// so what concerns health is overtaken only by what repeats most of its words.
func (s *statement) addsUp(other *statement) bool {
	return s.medical && 2*len(shared(s.words(), other.words())) <= len(s.words())
}

func (s *statement) words() []string {
	if s.terms == nil {
		s.terms = append([]string{}, retrieve.ContentTerms(s.text)...)
	}
	return s.terms
}

func shared(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(term string) bool { return !slices.Contains(b, term) })
}

// link gives each of the best statements the later one on its subject, if there is any.
func (r *recall) link(ctx context.Context) error {
	if !r.q.uses("latest") {
		return nil
	}
	r.linked = true
	r.found.Turns = best(r.found.Turns, r.q.Limit, func(t TurnHit) bool { return t.Whole })
	if err := r.follow(ctx); err != nil {
		return err
	}
	if err := r.markSuperseded(ctx); err != nil {
		return err
	}
	all, err := r.statements(ctx)
	if err != nil {
		return err
	}
	lasting := slices.DeleteFunc(slices.Clone(all), func(s *statement) bool { return !s.lasting })
	slices.SortStableFunc(lasting, func(a, b *statement) int { return cmp.Or(a.time.Compare(b.time), a.learned.Compare(b.learned)) })
	byItem := map[int64]*statement{}
	for _, s := range all {
		byItem[s.hit.ID] = s
	}
	asked := retrieve.ContentTerms(r.q.Text)
	// Only what is within the limit needs a later statement, and then that one in its turn.
	r.cut(func(item int64) int64 {
		s := byItem[item]
		if s == nil {
			return 0
		}
		if s.Later == 0 {
			if later := laterThan(s, lasting); later != nil {
				s.Later, s.Yields = later.hit.ID, r.yields(s, later, asked)
			}
		}
		if later := byItem[s.Later]; later != nil && s.Yields {
			later.hit.Relevance = max(later.hit.Relevance, s.hit.Relevance)
		}
		return s.Later
	})
	return nil
}

// laterThan returns the statement that overtakes s, of some that are oldest first, or nil.
func laterThan(s *statement, lasting []*statement) (later *statement) {
	needed := sameSubject + aside*(1-s.answers)
	if s.direction == nil {
		needed = sameWords
	} else if !s.lasting {
		needed = sameSubject + turnAside*(1-s.answers)
	}
	var most float64
	for _, other := range lasting {
		// Facts with keys say for themselves what they supersede.
		if !other.after(s) || s.keyed && other.keyed || s.speaker != other.speaker && s.speaker != "" && other.speaker != "" {
			continue
		}
		if s.addsUp(other) {
			continue
		}
		like := likeness(s, other) + bothAnswer*min(s.answers, other.answers)
		if like >= needed && like >= most-nearlyAsLike {
			later, most = other, max(most, like)
		}
	}
	return later
}

// yields reports whether the later of two statements is as good an answer. It is not if the
// question names a time, or singles out the earlier by a word.
func (r *recall) yields(s, later *statement, asked []string) bool {
	own, others := shared(asked, s.words()), shared(asked, later.words())
	singledOut := len(shared(own, others)) > 0 && len(shared(own, others)) < len(own)
	// A change is often told in other words, so for a question about the user it is enough that both answer.
	alike := likeness(s, later) >= sameSubject || r.found.Intent.Self > 0.5 && later.answers > 0
	return !r.dated && !singledOut && alike && r.meaning(*later.hit) >= r.meaning(*s.hit)-answerRange
}

// statements returns all that has been found, but for what machines said.
func (r *recall) statements(ctx context.Context) (all []*statement, err error) {
	addFact := func(f *FactHit, speaker string) {
		all = append(all, &statement{
			Standing: &f.Standing, hit: &f.Hit, text: f.Text, speaker: speaker, keyed: f.Key != "", lasting: true, time: f.Time, turn: f.Turn, learned: f.Learned,
		})
	}
	for i := range r.found.Facts {
		addFact(&r.found.Facts[i], "")
	}
	for i := range r.found.Sentences {
		addFact(&r.found.Sentences[i].FactHit, r.found.Sentences[i].In.Name)
	}
	for i := range r.found.Turns {
		if t := &r.found.Turns[i]; t.byPerson() {
			all = append(all, &statement{Standing: &t.Standing, hit: &t.Hit, text: t.Text, speaker: t.Name, time: t.Time, turn: t.Turn})
		}
	}
	err = r.readProfiles(ctx, each(all, func(s *statement) int64 { return s.hit.ID }))
	asks := r.found.Intent.asks()
	if namedSpeaker(r.q.Text, each(all, func(s *statement) string { return s.speaker })) != "" {
		asks *= namedAnswer
	}
	var top float64
	for _, s := range all {
		top = max(top, r.meaning(*s.hit))
	}
	for _, s := range all {
		s.profile, s.answers = r.profiles[s.hit.ID], clamp(1-(top-r.meaning(*s.hit))/answerRange)*asks
		if s.direction == nil {
			s.answers = 0 // words that two statements share with the question count in their likeness already
		}
	}
	return all, err
}

// follow adds the facts and sentences that are nearest to the best, if the search may have missed any.
func (r *recall) follow(ctx context.Context) error {
	known := slices.Concat(r.found.Facts, each(r.found.Sentences, func(s SentenceHit) FactHit { return s.FactHit }))
	if r.subjects == nil || len(known) >= len(r.sources.facts)+len(r.sources.sentences) {
		return nil
	}
	slices.SortStableFunc(known, func(a, b FactHit) int { return cmp.Compare(b.Hit.Relevance, a.Hit.Relevance) })
	items := each(known, func(f FactHit) int64 { return f.Hit.ID })
	vectors, err := r.model.Vectors(ctx, items[:min(len(items), followed)])
	if err != nil || len(vectors) == 0 {
		return err
	}
	var mean []float32
	for _, item := range items[:min(len(items), followed)] {
		mean = append(mean, make([]float32, max(len(vectors[item])-len(mean), 0))...)
		addScaled(mean, vectors[item], 1)
	}
	nearest, err := r.searcher.Vectors.Nearest(ctx, retrieve.VectorQuery{Scopes: []retrieve.Scope{r.scope}, Vector: normalize(mean), Limit: 4 * followers})
	if err != nil {
		r.note(retrieve.WithoutVectors + err.Error())
		return ctx.Err()
	}
	var hits []retrieve.Hit
	for _, n := range nearest {
		if !r.sources.sessions[n.Parent] && !slices.Contains(items, n.ID) && (r.sources.facts[n.Parent] || r.q.uses("sentences")) {
			hits = append(hits, retrieve.Hit{Ref: n.Ref, Score: unranked})
		}
	}
	return r.addHits(ctx, hits)
}

// unranked is the score of what was not found for its own sake.
const unranked = -100

// markSuperseded finds the turns and sentences from which a fact was drawn that no longer
// holds, and adds the fact that does.
func (r *recall) markSuperseded(ctx context.Context) error {
	if len(r.sources.facts) == 0 {
		return nil
	}
	turns := slices.Concat(each(r.found.Turns, func(t TurnHit) int64 { return t.Turn }), each(r.found.Sentences, func(s SentenceHit) int64 { return s.Turn }))
	statements, err := r.reader.StatementsAround(ctx, r.scope, nil, turns)
	holding := r.holding(statements)
	for _, old := range statements {
		now, ok := holding[old.ID]
		if !ok || now.ID == old.ID || old.Turn == 0 || now.Turn == old.Turn {
			continue
		}
		mark := func(s *Standing, turn int64, text string) {
			if turn != old.Turn || !overlaps(text, old.Quote) {
				return
			}
			s.Superseded = true
			if !r.q.allows(now.Metadata) {
				return
			}
			s.Later, s.Yields = now.Item, !r.dated
			if !slices.ContainsFunc(r.found.Facts, func(f FactHit) bool { return f.ID == now.ID }) {
				now.Time = onClock(now.Time, r.found.Zone)
				r.found.Facts = append(r.found.Facts, FactHit{Fact: now, Hit: retrieve.Hit{Ref: now.ref(), Score: unranked}})
			}
		}
		for i, t := range r.found.Turns {
			mark(&r.found.Turns[i].Standing, t.Turn, t.Text)
		}
		for i, s := range r.found.Sentences {
			mark(&r.found.Sentences[i].Standing, s.Turn, s.Text)
		}
	}
	return err
}
