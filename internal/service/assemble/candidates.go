package assemble

import (
	"context"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/telemetry"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// A candidate is a search result that competes for room in an insert.
type candidate struct {
	budget.Piece // what the prompt would show
	result
}

// A result is what a search found: a [passage], a [pastTurn], a [sentence] or a [fact].
type result interface {
	hit() retrieve.Hit
	// receiptPiece returns a new piece for the receipt, which says where the result is from.
	receiptPiece() *winnowv1.Piece
}

// A rejection is a candidate that was left out.
type rejection struct {
	candidate
	reason    Reason
	allowance float64 // its source's, if that is the reason
}

func pick(candidates []candidate, indexes []int) []candidate {
	picked := make([]candidate, len(indexes))
	for i, index := range indexes {
		picked[i] = candidates[index]
	}
	return picked
}

// gather searches every source that the request names, and returns what is
// relevant enough to compete for room.
func (a *Assembler) gather(ctx context.Context, j *job, q question, window []chat.Message, room int) (_ []candidate, err error) {
	owners := j.owners()
	if len(j.Collections)+len(owners) == 0 {
		return nil, nil
	}
	if q.text == "" {
		j.note("nothing was searched: there is no query, and no user message with text")
		return nil, nil
	}
	defer telemetry.Span(ctx, "retrieve").End()
	var all, passages []candidate
	recalled := make([]recollection, len(owners))
	for i, user := range owners {
		if recalled[i], err = a.memories(ctx, j, user, q, window, room); err != nil {
			return nil, err
		}
		all = slices.Concat(all, recalled[i].facts, recalled[i].said)
		j.ranked = append(j.ranked, recalled[i].facts, recalled[i].said)
	}
	if len(j.Collections) > 0 {
		if passages, err = a.passages(ctx, j, q, room); err != nil {
			return nil, err
		}
		j.ranked = append(j.ranked, passages)
	}
	// The model is asked only if it has just answered, so one that is down is not waited for again.
	if j.Query == "" && slices.ContainsFunc(append(all, passages...), func(c candidate) bool { return c.hit().HasVector }) {
		searcher, err := a.Index.Searcher(ctx, j.Tenant)
		if err != nil {
			return nil, err
		}
		j.smallTalk = searcher.SmallTalk(ctx, q.text)
	}
	var memories []candidate
	for _, r := range recalled {
		memories = append(memories, j.admitMemories(r)...)
	}
	if len(owners) > 0 && len(memories) == 0 {
		j.noteNothing("memory")
	}
	passages = j.admitPassages(passages)
	if len(j.Collections) > 0 && len(passages) == 0 {
		j.noteNothing("passage")
	} else if len(passages) > 0 && passages[0].hit().Relevance < retrieve.Relevant {
		j.note("no passage that was found is clearly relevant")
	}
	return append(memories, passages...), nil
}
