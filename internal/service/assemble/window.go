package assemble

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

// A window is a prompt in the making: the compacted conversation, and what is inserted in it.
type window struct {
	*compaction
	opening digest   // of the tools and instructions
	digests []digest // of each length of the conversation, from 0
	inserts []*insert
	entry   entry // what this call has decided so far

	// sent is how many messages the previous call sent that are still as they were then.
	// Inserting among them would break the cache, and the thinking that came after.
	sent int
	// rewritten says that the previous call's conversation has changed, so its inserts are gone.
	rewritten bool
	// answer is what was found for the present question, if it was cleared and can go back as it was.
	answer *insert
	// layout has the messages of the prompt's conversation, once it is rendered with a journal.
	layout []slot
}

// A digest stands for a sequence of things.
type digest [16]byte

func (d digest) then(next []byte) digest {
	var buffer [64]byte
	sum := sha256.Sum256(append(append(buffer[:0], d[:]...), next...))
	return digest(sum[:16])
}

func (d digest) String() string { return hex.EncodeToString(d[:]) }

// openWindow compacts j's history as the previous call did, and puts that call's inserts back.
func (a *Assembler) openWindow(ctx context.Context, j *job) (*window, error) {
	previous := j.journal.previous
	w := &window{opening: j.digestPrefix(), entry: entry{Due: previous.Due, Question: previous.Question}, sent: previous.Messages}
	if err := a.refit(ctx, j, w); err != nil {
		return nil, err
	}
	w.entry.Compactions = previous.Compactions + max(w.Compactions-previous.Folds, 0)
	err := a.restoreInserts(ctx, j, w)
	if n := previous.Messages; err == nil && n > 0 && (n >= len(w.digests) || w.digests[n].String() != previous.Conversation) {
		err = a.clear(ctx, j, w, false)
	}
	return w, err
}

// refit sets w's conversation.
func (a *Assembler) refit(ctx context.Context, j *job, w *window) (err error) {
	if w.compaction, err = a.compact(ctx, j, w.entry.Due); err != nil {
		return err
	}
	w.digests = make([]digest, len(w.Messages)+1)
	for i, m := range w.Messages {
		said := m.Digest()
		w.digests[i+1] = w.digests[i].then(said[:])
	}
	return nil
}

// clear takes out every insert, which is the first way of making room. The provider's
// cache is lost by that, so it is also the time to correct the margin and, if the
// window is crowded and would soon be full again, to compact.
func (a *Assembler) clear(ctx context.Context, j *job, w *window, crowded bool) error {
	for _, in := range w.inserts {
		if in.Question == j.asked.digest() {
			w.answer = in
		}
	}
	w.inserts, w.sent, w.rewritten = nil, 0, true
	w.entry.Question = ""
	w.entry.Compactions = max(w.entry.Compactions, j.journal.previous.Compactions+1)
	compactNow := crowded && w.CompactedAt < len(j.turns) && 3*w.Tokens > 2*(j.Budget-w.fixed)
	if j.wantsMargin() {
		if err := j.setMargin(j.Margin); err != nil {
			return err
		}
	} else if !compactNow {
		return nil
	}
	if !slices.ContainsFunc(w.entry.Due, func(d compact.Due) bool { return d.At == len(j.turns) && !d.Ahead }) {
		w.entry.Due = append(slices.Clip(w.entry.Due), compact.Due{At: len(j.turns)})
	}
	return a.refit(ctx, j, w)
}

// restoreInserts puts back those of the previous call's inserts that have not been deleted.
func (a *Assembler) restoreInserts(ctx context.Context, j *job, w *window) error {
	placed := j.journal.previous.Inserts
	if len(placed) == 0 {
		return nil
	}
	names := make([]string, len(placed))
	for i, p := range placed {
		names[i] = p.Name
	}
	bodies, err := a.Store.Inserts(ctx, j.ref.Owner, names)
	for _, p := range placed {
		in := &insert{name: p.Name, at: p.At, earlier: true}
		if json.Unmarshal(bodies[p.Name], in) == nil && j.mayShow(in) {
			w.inserts = append(w.inserts, in)
		} else {
			// It may have held other things that the question still needs.
			w.entry.Question, w.sent = "", min(w.sent, p.At)
		}
	}
	return err
}

// free returns the tokens that are left, at the least, were these inserts added too.
func (w *window) free(j *job, added ...*insert) int {
	free := j.Budget - w.fixed - w.Tokens
	for _, in := range slices.Concat(w.inserts, added) {
		free -= j.insertTokens(in.Text)
	}
	return free
}

// withInserts returns the messages of a prompt, given those of its conversation or their start.
func (w *window) withInserts(j *job, conversation []chat.Message) []chat.Message {
	return w.placeInserts(j, conversation, func(int, bool, []*insert) {})
}

// placeInserts is withInserts that tells of each message that it changes or adds, by its
// index in the conversation as that then stands.
func (w *window) placeInserts(j *job, conversation []chat.Message, placed func(at int, added bool, inserts []*insert)) []chat.Message {
	// From the end, so that a message which an insert adds moves none that is yet to come.
	for rest := w.inserts; len(rest) > 0; {
		at := rest[len(rest)-1].at
		first := slices.IndexFunc(rest, func(in *insert) bool { return in.at == at })
		var texts []string
		for _, in := range rest[first:] {
			texts = append(texts, in.Text)
		}
		if text := strings.Join(texts, "\n\n"); at < 0 {
			placed(len(conversation), true, rest[first:])
			conversation = append(conversation, chat.New(j.Format, chat.User, text))
		} else if at < len(conversation) {
			before := conversation
			conversation = chat.InsertText(before, at, text)
			if conversation[at].Equal(before[at]) {
				at++
			}
			placed(at, len(conversation) > len(before), rest[first:])
		}
		rest = rest[:first]
	}
	return slices.Concat(j.prefix(), conversation)
}

// promptDigest stands for all that comes before message n of the conversation, thinking aside.
func (w *window) promptDigest(n int) string {
	d := w.opening.then(w.digests[n][:])
	for _, in := range w.inserts {
		if in.at < n {
			d = d.then(w.digests[in.at+1][:]).then(in.textDigest())
		}
	}
	return d.String()
}

// digestPrefix returns the digest of what goes before the conversation.
func (j *job) digestPrefix() (d digest) {
	for _, t := range j.Tools {
		if !t.Deferred() {
			d = d.then(t.WithoutCacheMark().JSON())
		}
	}
	for _, m := range j.prefix() {
		said := m.Digest()
		d = d.then(said[:])
	}
	return d
}

// untouched reports whether all before message n of the conversation is as the caller sent it.
func (w *window) untouched(j *job, n int) bool {
	if j.altered || len(w.inserts) > 0 && w.inserts[0].at < n {
		return false
	}
	for i, s := range w.Sources[:n] {
		if s.Form != compact.Whole || s.Position != i {
			return false
		}
	}
	return n == len(j.turns) || n < len(w.Sources) && w.Sources[n].Position == n
}

// render returns the prompt's messages, with their cache marks.
func (w *window) render(j *job) []chat.Message {
	conversation := slices.Clone(w.Messages)
	for i, m := range conversation {
		if m.HasThinking() && w.entry.Unthinking.has(w.Sources[i].Position) {
			conversation[i] = m.WithoutThinking()
			w.Sources[i].Tokens = j.counter.Message(conversation[i])
			j.receipt.ThinkingDropped++
		}
	}
	caching := chat.Caching{
		Tools: j.Tools, Automatic: j.CacheControl, Like: j.cacheMark, Stable: len(j.prefix()) + w.Stable, Breakpoints: j.rules.Breakpoints,
	}
	switch {
	case j.addsNothing:
		return w.layOut(j, conversation)
	case j.Store || len(w.inserts) == 0:
		return caching.Mark(w.layOut(j, conversation))
	}
	// With no journal the inserts move, so the marks go ahead of them.
	caching.Moving = true
	end := w.inserts[0].at + 1
	marked := caching.Mark(slices.Concat(j.prefix(), conversation[:end]))
	prompt := w.withInserts(j, slices.Concat(marked[len(j.prefix()):], conversation[end:]))
	copy(prompt, marked[:len(j.prefix())])
	return prompt
}
