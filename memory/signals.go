package memory

import "github.com/winnow/winnow/retrieve"

// DefaultWeights returns the weights of the evidence for a turn. See
// docs/benchmarks.md for how they were set.
func DefaultWeights() retrieve.Weights {
	return retrieve.Weights{
		"keyword":            0.1,
		"vector":             4.3,
		"neighbours.terms":   4.4,
		"neighbours.before1": 0.5,
		"neighbours.before2": 1.3,
		"neighbours.after1":  0.7,
		"neighbours.answer":  1.2,  // it follows a question that matches, by that Match
		"speaker.named":      2.4,  // the query names who said it
		"speaker.assistant":  -4,   // it is not a person's, and the query is about one
		"speaker.verbose":    -1.5, // it is not a person's, by the logarithm of its turn's number of parts
		"time.period":        3.8,  // it was said in or just after the time that the query names
		"time.when":          3,    // the query asks when, and it tells of an event
		"substance.personal": 1.2,  // it says something lasting, and the query is about a person
		"substance.event":    1.5,  // it tells of an event
		"substance.opening":  1.4,  // it opens its session, where people give their news
		"substance.length":   0.9,  // by the logarithm of its length: a longer turn holds more
		// These have no weight of their own, but callers may name them.
		"sentences": 0, "latest": 0, "session": 0,
	}
}

func (q Query) weights() (retrieve.Weights, error) {
	if q.Weights == nil {
		q.Weights = DefaultWeights()
	}
	weights, err := q.Weights.Without(q.Without...)
	if err != nil {
		return nil, errorf(ErrInvalid, "ranking.without: %v", err)
	}
	return weights, nil
}
