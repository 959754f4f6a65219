package assemble

import (
	"math"

	"github.com/winnow/winnow/retrieve"
)

const (
	// A source may spend evenOddsTokens if it is as likely as not to hold an answer, and
	// more or less in proportion to the odds. Under minAllowance it spends nothing.
	evenOddsTokens = 8000
	minAllowance   = 120
	// minOdds is the lowest odds, relative to its source's best, at which a candidate
	// is worth its tokens, however many there are to spare.
	minOdds = 1e-5
	// minFactRelevance is low, since a fact costs a line, and bears on questions that it
	// hardly resembles, as "I am vegetarian" does on dinner.
	minFactRelevance = 0.14
	// Whatever was found, memories may spend so much on a question about the past, on a
	// request for advice, and on a first greeting.
	pastTokens, adviceTokens, greetingTokens = 4000, 1500, 250
	// generalDiscount is how much more relevant a memory must be to a question of general knowledge.
	generalDiscount = 0.15
)

// allowance returns how many tokens a source may spend, given the chance that it holds an
// answer. A miss costs far more than filler, so doubt shrinks what is spent, and only near
// certainty empties it.
func (j *job) allowance(confidence float64) float64 {
	confidence *= 1 - j.smallTalk
	return evenOddsTokens * confidence / (1 - confidence)
}

// bytesPerToken is near enough for an allowance. What is chosen is counted exactly.
const bytesPerToken = 3.5

// A verdict is a candidate with its value, and a reason if it may not compete.
type verdict = rejection

// weigh values one source's candidates, which come best first, and rejects those past an allowance.
func (j *job) weigh(candidates []candidate, relevance, allowance float64) []verdict {
	verdicts := make([]verdict, len(candidates))
	left := allowance
	for i, c := range candidates {
		odds := math.Exp(c.hit().Score - candidates[0].hit().Score)
		c.Value = relevance * odds
		verdicts[i].candidate = c
		switch {
		case c.hit().Relevance < j.MinRelevance:
			verdicts[i].reason = BelowFloor
		case allowance < minAllowance:
			verdicts[i].reason = j.doubt()
		case left < minAllowance:
			verdicts[i].reason, verdicts[i].allowance = pastAllowance, allowance
		case odds < minOdds:
			verdicts[i].reason = farBelow
		default:
			left -= float64(len(c.Text)+len(c.Source)) / bytesPerToken
		}
	}
	return verdicts
}

// admit returns the candidates that may compete, and notes the others.
func (j *job) admit(verdicts []verdict) (admitted []candidate) {
	for _, v := range verdicts {
		if v.reason == "" {
			admitted = append(admitted, v.candidate)
		} else {
			j.rejected = append(j.rejected, v)
		}
	}
	return admitted
}

func (j *job) admitPassages(candidates []candidate) []candidate {
	if len(candidates) == 0 {
		return nil
	}
	best := candidates[0].hit().Relevance
	return j.admit(j.weigh(candidates, best, j.allowance(retrieve.Confidence(best))))
}

// admitMemories also lets in a history that is short enough to be shown whole, and whatever
// came later on the subject of something that it lets in.
func (j *job) admitMemories(r recollection) []candidate {
	verdicts := append(j.weighFacts(r), j.weighSaid(r)...)
	byID := map[int64]*verdict{}
	for i := range verdicts {
		v := &verdicts[i]
		if byID[v.ID] = v; isWhole(v.candidate) && v.reason != BelowFloor && (j.smallTalk <= 0.5 || r.intent.Greeting > 0.5) {
			v.reason, v.Value = "", max(v.Value, minOdds)
		}
	}
	for _, v := range verdicts {
		for later := byID[v.Later]; v.reason == "" && later != nil && later.reason != ""; later = byID[later.Later] {
			later.reason = ""
		}
	}
	return j.admit(verdicts)
}

func isWhole(c candidate) bool {
	switch r := c.result.(type) {
	case pastTurn:
		return r.Whole
	case fact:
		return r.Whole
	}
	return false
}

// weighFacts judges each fact on its own, since one relevant fact says nothing of the others.
func (j *job) weighFacts(r recollection) []verdict {
	verdicts := make([]verdict, len(r.facts))
	for i, c := range r.facts {
		c.Value = c.hit().Relevance * (1 - j.smallTalk)
		verdicts[i].candidate = c
		switch {
		case c.hit().Relevance < j.MinRelevance:
			verdicts[i].reason = BelowFloor
		case c.Value < minFactRelevance*(1-r.intent.Self/2+r.intent.Knowledge):
			verdicts[i].reason = j.doubt()
		}
	}
	return verdicts
}

// weighSaid goes by what the message wants as well as by what was found. "What car do I
// drive?" is hardly like its answer, but nothing else can hold one.
func (j *job) weighSaid(r recollection) []verdict {
	if len(r.said) == 0 {
		return nil
	}
	var best float64
	for _, c := range r.said {
		best = max(best, c.hit().Relevance)
	}
	allowance := j.allowance(retrieve.Confidence(best - generalDiscount*r.intent.Knowledge))
	past, advice := r.intent.Past(), r.intent.Advice
	allowance += (1 - j.smallTalk) * (pastTokens*past*past + adviceTokens*advice*advice)
	if r.intent.Greeting > 0.5 {
		allowance = greetingTokens
	}
	verdicts := j.weigh(r.said, best, allowance)
	for i, v := range verdicts {
		if s, ok := v.result.(sentence); ok && s.Present {
			verdicts[i].reason = Held
		}
	}
	return verdicts
}

// doubt returns the likelier reason for spending little.
func (j *job) doubt() Reason {
	if j.smallTalk > 0.5 {
		return NotAsked
	}
	return notRelevant
}

// noteNothing says why the prompt has nothing of some kind.
func (j *job) noteNothing(kind string) {
	if j.doubt() == NotAsked {
		j.note("no " + kind + " was included: " + string(NotAsked))
	} else {
		j.note("no " + kind + " was relevant enough to include")
	}
}
