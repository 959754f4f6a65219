package memory

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/retrieve"
)

// People mention an event in the days after it, and seldom long before. These are
// the scales on which proximity decays.
const (
	decayAfter  = 7 * day
	decayBefore = 2 * day
)

const (
	// namedRelevance is what a turn gains when the query names its speaker or its time.
	namedRelevance = 0.2
	// From nearRelevance to sureRelevance, a turn goes from the query's subject to its very matter.
	nearRelevance, sureRelevance = 0.5, 0.7
	// recapWeight puts the last session above the best match of any other.
	recapWeight = 16
	// continuation is how far the next part of a turn may rank below the one before.
	continuation = 1.5
)

// proximity is 1 for a time within the period that the query names, and decays outside it.
// In a request for advice, a time is when something is to be done, and says nothing of turns.
func (r *recall) proximity(t time.Time) float64 {
	if !r.dated {
		return 0
	}
	t = sameClock(t, r.found.Zone)
	early := float64(r.named.start.Sub(t)) / float64(decayBefore)
	late := float64(t.Sub(r.named.end)) / float64(decayAfter)
	// Whatever else may be known, the very day comes before the next.
	outside := 0.1 * indicator(early > 0 || late >= 0)
	return math.Exp(-max(early, late, 0)-outside) * (1 - r.found.Intent.Advice)
}

// byPerson counts an assistant with a name as a participant, like the user.
func (e Excerpt) byPerson() bool {
	return e.Role == chat.User || e.Role == chat.Assistant && e.Name != ""
}

// rank adds each turn's own signals to its score, and sorts the turns. Ties go to
// the newer.
func (r *recall) rank(turns []TurnHit) {
	questions := map[retrieve.Ref]float64{} // by the place of their answer
	for _, t := range turns {
		if strings.ContainsAny(t.Text, "?？") {
			questions[retrieve.Ref{Parent: t.Item.Parent, Position: t.Item.Position + 1}] = t.Hit.Match
		}
	}
	speaker := namedSpeaker(r.q.Text, each(turns, func(t TurnHit) string { return t.Name }))
	// Advice rests on what the user is like, unless the request is about something that was discussed.
	var best float64
	for _, t := range turns {
		best = max(best, t.Hit.Relevance)
	}
	discussed := r.found.Intent.Advice * clamp((best-nearRelevance)/(sureRelevance-nearRelevance))
	r.found.Intent.Advice -= discussed * 2 / 3
	r.found.Intent.Finding += discussed * 2 / 3
	w, intent := r.weights, r.found.Intent

	for i := range turns {
		t := &turns[i]
		p := r.profiles[t.Item.ID]
		spoke := indicator(speaker != "" && t.Name == speaker)
		machine := indicator(!t.byPerson())
		near := r.proximity(t.Time)
		var last float64
		if len(r.last) > 0 && t.Item.Parent == r.last[0].Item.Parent {
			last = r.recap() * (1 - indicator(t.Role == chat.ToolRole)/2)
		}
		// "What did I do last Friday?" has little to match, yet it asks for just these turns.
		t.Hit.Relevance = min(1, t.Hit.Relevance+namedRelevance*max(spoke, near, last))
		t.Hit.Score += recapWeight*last +
			w["neighbours.answer"]*questions[retrieve.Ref{Parent: t.Item.Parent, Position: t.Item.Position}] +
			w["speaker.named"]*spoke +
			w["speaker.assistant"]*machine*intent.personal() +
			w["speaker.verbose"]*machine*math.Log(float64(max(t.Parts, 1))) +
			w["time.period"]*near +
			w["time.when"]*intent.When*p.event +
			w["substance.personal"]*clamp(p.lasting)*clamp(float64(len(t.Text))/minSentence)*intent.personal() +
			w["substance.event"]*clamp(p.event) +
			w["substance.opening"]*indicator(t.Position <= 1) +
			w["substance.length"]*math.Log(1+float64(len(t.Text))/20)
	}
	if r.q.uses("neighbours") {
		continueTurns(turns)
	}
	slices.SortFunc(turns, func(a, b TurnHit) int {
		return cmp.Or(cmp.Compare(b.Hit.Score, a.Hit.Score), b.Time.Compare(a.Time), cmp.Compare(a.Item.ID, b.Item.ID))
	})
	retrieve.AlignRelevance(turns, func(t *TurnHit) *retrieve.Hit { return &t.Hit })
}

// continueTurns lifts each part of a long turn to near the one before, since a list or an
// explanation goes on without naming its subject again.
func continueTurns(turns []TurnHit) {
	slices.SortFunc(turns, func(a, b TurnHit) int { return cmp.Or(cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.Index, b.Index)) })
	for i := 1; i < len(turns); i++ {
		if before, t := turns[i-1], &turns[i]; t.Turn == before.Turn && t.Index == before.Index+1 {
			t.Hit.Score = max(t.Hit.Score, before.Hit.Score-continuation)
		}
	}
}

// namedSpeaker returns the one speaker whom a query names, if it names just one.
func namedSpeaker(query string, speakers []string) (named string) {
	words := wordsOf(query)
	slices.Sort(speakers)
	for _, speaker := range slices.Compact(speakers) {
		if name := wordsOf(speaker); len(name) > 0 && slices.Contains(words, name[0]) {
			if named != "" {
				return ""
			}
			named = speaker
		}
	}
	return named
}
