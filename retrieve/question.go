package retrieve

import (
	"slices"
	"strings"
)

const (
	// maxQueryTerms bounds the cost of a query that is a pasted page, and lets a
	// set of terms be one word of bits.
	maxQueryTerms = 64
	// maxEarlier is how many bytes of an earlier turn are read. Its subject comes early.
	maxEarlier = 200
	// A term of the earlier turns counts for earlierWeight at most, and all of them for
	// no more than the message's own terms, or than earlierTotal.
	earlierWeight = 0.6
	earlierTotal  = 5
	// pastedPrior marks down what was pasted beside a question.
	pastedPrior = -1.5
)

// Turn is something said before a query.
type Turn struct {
	Text     string
	FromUser bool
}

// A reading is one way to take a query. Each is searched by itself.
type reading struct {
	text, earlier string // what is embedded
	terms         []queryTerm
	prior         float64 // the log-odds that it is what is asked
}

// A queryTerm is a term to look up, and how much it counts.
type queryTerm struct {
	text   string
	weight float64
}

// readingsOf returns the ways to take a query: first all that was typed, with the turns
// before it, then each of its parts or else all of it without those turns, and what was pasted.
func readingsOf(text string, before []Turn) []reading {
	typed, pasted := separatePasted(text)
	readings := []reading{newReading(typed, earlierText(before))}
	for _, part := range partsOf(typed, pasted != "") {
		readings = append(readings, newReading(part, ""))
	}
	// A new subject in a word or two, or in another language than the items', has too
	// few matching terms to outweigh the old one.
	if len(readings) == 1 && len(before) > 0 && len(ContentTerms(typed)) > 0 {
		readings = append(readings, newReading(typed, ""))
	}
	if pasted != "" {
		r := newReading(pasted, "")
		r.text = excerpt(pasted)
		r.prior = pastedPrior
		readings = append(readings, r)
	}
	return readings
}

func newReading(text, earlier string) reading {
	terms := ContentTerms(text)
	if over := len(terms) - maxQueryTerms; over > 0 {
		terms = slices.Delete(terms, maxQueryTerms/2, maxQueryTerms/2+over) // the ends of a long text say most
	}
	r := reading{text: text, earlier: earlier}
	r.add(terms, 1, maxQueryTerms)
	r.add(ContentTerms(earlier), earlierWeight, float64(min(max(len(terms), 1), earlierTotal)))
	if len(r.terms) == 0 {
		r.add(termsOf(text, func(string) bool { return true }), 1, maxQueryTerms) // "to be or not to be"
	}
	return r
}

// add gives each new term a weight, or less if together they would exceed total.
func (r *reading) add(terms []string, weight, total float64) {
	terms = slices.DeleteFunc(terms, func(term string) bool {
		return slices.ContainsFunc(r.terms, func(t queryTerm) bool { return t.text == term })
	})
	terms = terms[:min(len(terms), maxQueryTerms-len(r.terms))]
	for _, term := range terms {
		r.terms = append(r.terms, queryTerm{term, min(weight, total/float64(len(terms)))})
	}
}

// lastTurns returns as much of some turns as is read with a query: the start of the last
// exchange, and more if that said little. They read as the whole turns do.
func lastTurns(before []Turn) (last []Turn) {
	size := 0
	for n := 0; n < len(before) && (n < 2 || size < maxEarlier/2); n++ {
		turn := before[len(before)-1-n]
		if turn.FromUser && len(turn.Text) > maxEarlier {
			turn.Text, _ = separatePasted(turn.Text)
		}
		turn.Text = strings.ToValidUTF8(turn.Text[:min(len(turn.Text), maxEarlier)], "")
		last, size = append(last, turn), size+1+len(turn.Text)
	}
	slices.Reverse(last)
	return last
}

// earlierText returns the text of the last turns, newest first.
func earlierText(before []Turn) string {
	var text string
	for _, turn := range lastTurns(before) {
		text = "\n" + turn.Text + text
	}
	return text
}

// Reading is one of the ways in which a search takes a query.
type Reading struct {
	Text string
	// Before is as much of the turns before the query as is read with Text.
	Before []Turn
	// Terms are what is looked up by keyword.
	Terms []string
}

// Readings returns the ways in which [Searcher.Search] takes a query, once that is spelt right.
// There is at least one, and only the first is read with the turns before it.
func Readings(text string, before []Turn) []Reading {
	var readings []Reading
	for _, r := range readingsOf(text, before) {
		reading := Reading{Text: r.text}
		for _, term := range r.terms {
			reading.Terms = append(reading.Terms, term.text)
		}
		readings = append(readings, reading)
	}
	readings[0].Before = lastTurns(before)
	return readings
}
