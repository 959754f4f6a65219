package assemble

import (
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
)

// prefixes returns those of a prompt of so many tokens that a later one may read from
// the provider's cache, the longest first.
func (w *window) prefixes(j *job, tokens int) []cachedPrefix {
	reply := j.counter.Request(budget.Request{}) // the start of the reply, which no prefix has
	prefixes := []cachedPrefix{{len(w.Messages), w.promptDigest(len(w.Messages)), tokens - reply}}
	for _, n := range []int{w.Stable, 0} {
		if w.isCached(j, n) {
			prefixes = append(prefixes, cachedPrefix{n, w.promptDigest(n), j.count(w.withInserts(j, w.Messages[:n])) - reply})
		}
	}
	return prefixes
}

// isCached reports whether the provider has a prompt that stops short after n messages. Where
// only the ends of prompts are cached, the first call's end must do.
func (w *window) isCached(j *job, n int) bool {
	isReply := func(m chat.Message) bool { return m.Role() == chat.Assistant }
	return n < len(w.Messages) && (!j.rules.Breakpoints || n > 0 && n == slices.IndexFunc(w.Messages, isReply))
}

// lastingTokens returns how much of the prompt is still read from the cache after a compaction.
func (w *window) lastingTokens(j *job) int {
	// A compaction takes the inserts out.
	if !w.isCached(j, w.Stable) || slices.ContainsFunc(w.inserts, func(in *insert) bool { return in.at < w.Stable }) {
		return w.fixed
	}
	return j.count(slices.Concat(j.prefix(), w.Messages[:w.Stable]))
}

// cachedTokens returns how much of the prompt the provider has from the previous call.
func (w *window) cachedTokens(j *job) int {
	previous := j.journal.previous
	if previous.Settings == "" {
		return w.guessCached(j)
	}
	for i, p := range previous.Prefixes {
		same := p.Messages <= len(w.Messages) && p.Digest == w.promptDigest(p.Messages)
		if same && (i > 0 || slices.Equal(previous.Unthinking, w.entry.Unthinking)) {
			return p.Tokens
		}
	}
	return 0
}

// guessCached stands in where there is no journal. It takes the previous call to be the
// one that the last reply answered.
func (w *window) guessCached(j *job) int {
	end := j.lastReply()
	if end == 0 {
		return 0
	}
	previous := w.fixed + w.HistoryTokens
	for _, s := range w.Sources {
		if s.Position >= end {
			previous -= s.Tokens
		}
	}
	rewritten := w.CompactedAt > end || w.Compactions > 0 && w.keepWhole && previous <= j.Budget || j.receipt.ThinkingDropped > 0
	if j.turns[end-1].Message.FromUser() && (w.Compactions > 0 || !w.keepWhole) {
		end-- // an insert may have gone before it
	}
	tokens := w.fixed
	for i, s := range w.Sources {
		if s.Position >= end || rewritten && i >= w.Stable {
			break
		}
		tokens += s.Tokens
	}
	return tokens
}
