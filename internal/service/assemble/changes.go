package assemble

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/service/receipt"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// accountConversation fills in the receipt for all but the inserts.
func (j *job) accountConversation(w *window) {
	if len(j.Tools) > 0 {
		j.spend("tools", w.fixed-j.counter.Request(budget.Request{Messages: j.prefix()}))
	}
	instructions := j.tokensOf(j.instructions)
	j.spend("instructions", instructions)
	j.spend("profile", j.tokensOf(j.prefix())-instructions)
	for i, s := range w.Sources {
		switch {
		case s.Form == compact.Summarized:
			j.spend("summary", s.Tokens)
		case w.Messages[i].IsInstruction():
			j.spend("instructions", s.Tokens)
		default:
			j.spend("conversation", s.Tokens)
		}
	}

	r := j.receipt
	r.UncompactedTokens = int32(w.fixed + w.HistoryTokens)
	r.HasMedia = slices.ContainsFunc(w.Messages, chat.Message.HasMedia)
	r.Compactions = int32(w.entry.Compactions)
	r.Changes = j.changes(w.compaction)
	r.Outcome = w.outcome(j)
	if cached := w.cachedTokens(j); cached >= j.rules.MinCached {
		r.CachedTokens = int32(cached)
	}
}

// outcome tells this call's own compaction from one that it goes on from. Only calls with the
// same settings count, since each budget has a journal of its own.
func (w *window) outcome(j *job) string {
	compacted := w.entry.Compactions > j.journal.previous.Compactions
	if same := j.journal.latest(len(j.turns)); same != nil {
		compacted = compacted && w.entry.Compactions > same.Compactions
	}
	if !j.Store {
		compacted = w.CompactedAt > j.lastReply()
	}
	switch {
	case compacted:
		return receipt.Compacted
	case len(w.Pruned) > 0:
		return receipt.Shortened
	}
	return receipt.Whole
}

func (j *job) tokensOf(messages []chat.Message) (tokens int) {
	for _, m := range messages {
		tokens += j.counter.Message(m)
	}
	return tokens
}

func (j *job) changes(compacted *compaction) []*winnowv1.Change {
	var changes []*winnowv1.Change
	change := func(form compact.Form, first, last int) *winnowv1.Change {
		c := &winnowv1.Change{Kind: string(form), FirstPosition: int32(j.turns[first].position), LastPosition: int32(j.turns[last].position)}
		changes = append(changes, c)
		return c
	}
	for _, s := range compacted.Pruned {
		c := change(s.Form, s.From, s.To-1)
		if c.Handle = s.Handle; s.Form == compact.Summarized {
			c.FirstTurn, c.LastTurn = new(int32(s.From)), new(int32(s.To-1))
		}
	}
	for _, m := range compacted.Mends {
		change(compact.Mended, m.Position, m.Position).Detail = m.What
	}
	slices.SortStableFunc(changes, func(a, b *winnowv1.Change) int { return cmp.Compare(a.FirstPosition, b.FirstPosition) })
	return changes
}
