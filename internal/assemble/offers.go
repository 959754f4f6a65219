package assemble

import (
	"context"
	"math"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/corpus"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// An offer is a piece that a source has for the tail.
type offer struct {
	budget.Piece
	hit   retrieve.Hit
	entry *winnowv1.Piece // its line in the receipt
	chunk *corpus.Hit     // if it is a passage
}

// gather searches every source that the request names, and returns what is
// relevant enough to compete for room.
func (a *Assembler) gather(ctx context.Context, j *job, q question, room int) ([]offer, error) {
	if len(j.Collections) == 0 && j.User == "" {
		return nil, nil
	}
	if q.text == "" {
		j.note("nothing was searched: there is no query, and no user message with text")
		return nil, nil
	}
	var offers []offer
	if j.User != "" {
		memories, err := a.memories(ctx, j, q, room)
		if err != nil {
			return nil, err
		}
		offers = j.admit(memories, "memory")
	}
	if len(j.Collections) > 0 {
		passages, err := a.passages(ctx, j, q, room)
		if err != nil {
			return nil, err
		}
		offers = append(offers, j.admit(passages, "passage")...)
	}
	return offers, nil
}

// longShot is the least chance, beside its source's best, of an offer that is
// worth its tokens however many there are to spare.
const longShot = 0.001

// admit gives one source's offers, best first, their values, and drops those that
// are beside the point. Scores order a source's offers; its best relevance decides
// whether it has any, and how they compare with those of other sources.
func (j *job) admit(offers []offer, what string) []offer {
	relevance := 0.0
	for _, o := range offers {
		relevance = max(relevance, o.hit.Relevance)
	}
	if relevance < retrieve.Relevant {
		j.note("no " + what + " was relevant enough to include")
	}
	var admitted []offer
	for _, o := range offers {
		chance := math.Exp(o.hit.Score - offers[0].hit.Score)
		switch {
		case relevance < retrieve.Relevant:
			o.entry.Reason = "not relevant enough"
		case chance < longShot:
			o.entry.Reason = "far behind the best"
		default:
			o.Value = relevance * chance
			admitted = append(admitted, o)
			continue
		}
		j.irrelevant = append(j.irrelevant, o)
	}
	return admitted
}
