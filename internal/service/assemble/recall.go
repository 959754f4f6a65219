package assemble

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

const (
	// nearParts is how many parts of turns are found by meaning.
	nearParts = 60
	// The chanceRank-th nearest shows how near a part comes by chance in this conversation.
	// That is taken to be minChance at the least, which unrelated texts stay under.
	chanceRank, minChance = 20, 0.15
)

// recall quotes, in at most size tokens, the pruned lines that the newest messages
// or the query call for. It returns nil if there are none.
func (a *Assembler) recall(ctx context.Context, j *job, w *window, size int) *insert {
	if len(w.Pruned) == 0 || size <= 0 {
		return nil
	}
	r := *w.Result
	r.Messages = w.withInserts(j, w.Messages)[len(j.prefix()):]
	if last := j.turns[len(j.turns)-1].Message; j.Query != "" && j.Query != last.Text() {
		r.Messages = append(slices.Clip(r.Messages), chat.New(j.Format, chat.User, j.Query))
	} else if !last.FromUser() {
		// Tool calls are many, and what each adds stays.
		size = min(size, compact.DefaultReserve(j.Budget))
	}
	var candidates []compact.Candidate
	near := a.near(ctx, j, w)
	for _, n := range r.SearchNear(func(n int) compact.Terms { return a.termsOf(j.turns[n]) }, near) {
		candidates = append(candidates, compact.Candidate{Position: n, Message: j.turns[n].Message, Near: near[n]})
	}
	recalled := compact.Recall(&r, candidates, j.counter, size)
	if recalled.Text == "" {
		return nil
	}
	in := &insert{Text: recalled.Text}
	in.spend("recalled", recalled.Tokens)
	for _, n := range recalled.Positions {
		in.Pieces = append(in.Pieces, shownPiece{Piece: &winnowv1.Piece{Section: "recalled", Session: j.Session, Position: int32(j.turns[n].position)}})
	}
	return in
}

func (a *Assembler) termsOf(t *turn) compact.Terms {
	terms, ok := a.terms.Get(t.Message.Checksum())
	if !ok {
		terms = compact.TermsOf(t.Message)
		a.terms.Put(t.Message.Checksum(), terms, terms.Size())
	}
	return terms
}

// near returns the pruned turns that are near a new question in meaning, by their numbers,
// if a session stores them. If the search fails, the words of the question must do.
func (a *Assembler) near(ctx context.Context, j *job, w *window) map[int]compact.Passage {
	session := cmp.Or(j.Session, j.RecordedIn)
	if session == "" || j.User == "" || !a.mayEmbed(j) {
		return nil
	}
	parts, err := a.Memory.NearTurns(ctx, j.ref.Owner, session, j.asked.text, nearParts)
	if err != nil {
		j.note(retrieve.WithoutVectors + err.Error())
		return nil
	}
	// The session may have the question itself, with or without a vector so far.
	parts = slices.DeleteFunc(parts, func(part memory.TurnHit) bool { return strings.Contains(j.asked.text, part.Text) })
	if len(parts) == 0 {
		return nil
	}
	chance := minChance
	if len(parts) >= chanceRank {
		chance = max(chance, parts[chanceRank-1].Hit.Relevance)
	}
	near, locate := map[int]compact.Passage{}, j.locator()
	for _, part := range parts {
		n := locate(part.Excerpt)
		if _, nearer := near[n]; !nearer && w.IsPruned(n) {
			near[n] = compact.Passage{Text: part.Text, Nearness: part.Hit.Relevance, Lead: part.Hit.Relevance - chance}
		}
	}
	return near
}

// mayEmbed reports whether a call may wait for the embedding model. One in a tool loop
// may not, nor one that the model has just failed.
func (a *Assembler) mayEmbed(j *job) bool {
	// Even to ask for a searcher waits for the indexes, so it is first asked whether there is a model.
	if name, known := a.Index.Space(); known && name == "" {
		return false
	}
	last := j.turns[len(j.turns)-1].Message
	asks := last.FromUser() && len(last.Results()) == 0 || j.Query != "" && j.journal.previous.Question != j.asked.digest()
	failed := j.unsearched || slices.ContainsFunc(j.receipt.Notes, func(note string) bool { return strings.HasPrefix(note, retrieve.WithoutVectors) })
	return asks && !failed && j.asked.text != "" && j.Mode != retrieve.KeywordOnly
}

// locator returns a function that gives the number of the turn that a stored part is of, or -1.
// A session that only records the conversation may have more turns or fewer, so there it
// goes by the text.
func (j *job) locator() func(memory.Excerpt) int {
	if j.Session != "" {
		return func(part memory.Excerpt) int {
			if n, ok := j.turnAt(part.Position); ok && n < j.stored {
				return n
			}
			return -1
		}
	}
	texts := make([]string, len(j.turns))
	for n, t := range j.turns {
		texts[n] = t.Message.Plain()
	}
	return func(part memory.Excerpt) int {
		return slices.IndexFunc(texts, func(text string) bool { return holds(text, part) })
	}
}

// turnAt returns the number of the turn at a position in the session or the request.
func (h history) turnAt(position int) (int, bool) {
	return slices.BinarySearchFunc(h.turns, position, func(t *turn, position int) int { return t.position - position })
}

// holds reports whether part could have been cut from a turn's text.
func holds(text string, part memory.Excerpt) bool {
	if part.Index == 0 {
		return strings.HasPrefix(strings.TrimSpace(text), strings.TrimSpace(part.Text))
	}
	return strings.Contains(text, part.Text)
}
