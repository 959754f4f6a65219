package retrieve

import (
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// nameWeight is what a name counts for beside a word.
	nameWeight = 2
	// shownWeight is what a term counts for if the reader has it in sight already.
	shownWeight = 0.25
	// A question has askedTerms terms at their full weight, and whatever else is said has
	// toldTerms. With more, each counts for less, since a long text has some word in
	// common with everything.
	askedTerms, toldTerms = 5, 2
	// Outside a question, a term of under longTerm bytes counts for less. The words of assent
	// and thanks may be rare in one conversation, but like all common words they are short.
	longTerm = 8
)

// A Probe is a query for a sequence of texts that no index holds, such as the turns of
// one conversation. It does no I/O. The zero Probe finds nothing.
type Probe struct {
	terms []queryTerm
	asks  bool
}

// AddName adds a symbol or an id. It must match whole, though in any case or style.
func (p *Probe) AddName(name string) {
	if terms := analyze(clip(name)).terms; len(terms) > 0 {
		p.add(terms[0], nameWeight)
	}
}

// AddMessage adds the words that someone typed, and none that they pasted.
func (p *Probe) AddMessage(text string) {
	typed, _ := separatePasted(text)
	var asked, told strings.Builder
	for _, sentence := range sentencePattern.FindAllString(excerpt(typed), -1) {
		if isQuestion(sentence) {
			asked.WriteString(sentence + "\n")
		} else {
			told.WriteString(sentence + "\n")
		}
	}
	p.asks = p.asks || asked.Len() > 0
	terms := ContentTerms(asked.String())
	for _, term := range terms {
		p.add(term, diluted(askedTerms, len(terms)))
	}
	terms = ContentTerms(told.String())
	for _, term := range terms {
		p.add(term, diluted(toldTerms, len(terms))*min(1, float64(len(term))/longTerm))
	}
}

func diluted(full float64, terms int) float64 { return min(1, math.Sqrt(full/float64(terms))) }

func (p *Probe) add(term string, weight float64) {
	if i := slices.IndexFunc(p.terms, func(t queryTerm) bool { return t.text == term }); i >= 0 {
		p.terms[i].weight = max(p.terms[i].weight, weight)
	} else if len(p.terms) < maxQueryTerms {
		p.terms = append(p.terms, queryTerm{term, weight})
	}
}

// IsZero reports whether p has no terms.
func (p Probe) IsZero() bool { return len(p.terms) == 0 }

// Asks reports whether a message of p's has a question in it.
func (p Probe) Asks() bool { return p.asks }

// Rank scores texts as [Searcher.Search] scores the items of one parent, and returns the
// indexes of the best, best first. Of equals, the later goes first. meanings has, by
// index, how near some of them are on the scale of [Embedder.Relevance].
func (p Probe) Rank(texts []Bag, meanings map[int]float64, limit int) []int {
	if len(texts) == 0 {
		return nil
	}
	pool := newPool(Query{}, reading{terms: p.terms})
	pool.items, pool.matches = len(texts), newMatches(p.terms, postingsIn(texts, p.terms))
	pool.addBest(depth, func(Ref) bool { return true })
	for _, i := range slices.Sorted(maps.Keys(meanings)) {
		hit := pool.add(bagRef(i, len(texts)))
		hit.Cosine, hit.HasVector = meanings[i], true
	}
	pool.matches.scoreParents([]int64{0}, Filter{})
	pool.scoreOwnMatch(sharedScale{})
	var found []int
	for _, hit := range best(slices.Values(pool.hits), limit, byScore) {
		found = append(found, hit.Position)
	}
	return found
}

// sharedScale is the [Embedder] of cosines that are on the shared scale already.
type sharedScale struct{ Embedder }

func (sharedScale) Relevance(cosine float64) float64 { return cosine }

// Weigh returns how much of p each text holds, where 1 is a word that no other has. The
// shown texts are those that the reader has already, and what they hold counts for less.
func (p Probe) Weigh(texts, shown []Bag) []float64 {
	m := newMatches(p.terms, postingsIn(slices.Concat(texts, shown), p.terms))
	held := make([]float64, len(texts))
	for t, list := range m.Terms {
		weight := m.weights[t] / smoothedIDF(1, m.Items)
		if len(list) > 0 && list[len(list)-1].Position >= len(texts) {
			weight *= shownWeight
		}
		for _, posting := range list {
			if posting.Position < len(texts) {
				held[posting.Position] += weight
			}
		}
	}
	return held
}
