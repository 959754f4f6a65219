package assemble

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// An insert is text that a call adds to its prompt, and that later prompts keep in its
// place. It is stored as JSON.
type insert struct {
	Text string `json:"text"`
	// Task names the session whose task state it shows, if it is that.
	Task string `json:"task,omitempty"`
	// Question stands for what it was found for, if it leans on no earlier insert.
	Question string `json:"question,omitempty"`
	// Day is the date that it gives as today's, if any.
	Day string `json:"day,omitempty"`
	// Items are what it quotes of the record, and Expires is when the first of those lapses.
	Items   []int64   `json:"items,omitempty"`
	Expires time.Time `json:"expires,omitzero"`

	// These are for the receipt of each prompt that holds it.
	Sections  []*winnowv1.Section `json:"sections"`
	Pieces    []shownPiece        `json:"pieces,omitempty"`
	Citations []Citation          `json:"citations,omitempty"`

	name    string
	kind    InsertKind
	at      int  // see chat.InsertText; -1 if there is no conversation
	earlier bool // an earlier call made it
	digest  *[sha256.Size]byte
}

func (in *insert) textDigest() []byte {
	if in.digest == nil {
		in.digest = new(sha256.Sum256([]byte(in.Text)))
	}
	return in.digest[:]
}

// mayShow reports whether an earlier call's insert may stay, as far as the record cannot tell.
func (j *job) mayShow(in *insert) bool {
	lapsed := !in.Expires.IsZero() && !in.Expires.After(time.Now())
	return !lapsed && (in.Task == "" || j.forked || in.Task == j.Session && j.state != "")
}

// insertTokens returns the most that an insert adds to a request, wherever it is put.
func (j *job) insertTokens(text string) int {
	if text == "" {
		return 0
	}
	return j.counter.Message(chat.New(j.Format, chat.User, text))
}

// An addition is what one call would insert, and what it passed over.
type addition struct {
	inserts []*insert
	omitted []rejection
}

// addInserts adds what is new to the window: the task state if it has changed, and whatever
// of the pruned turns and of the sources is worth its room. If that crowds the window,
// old inserts go, and what the present question needs of them is made again.
func (a *Assembler) addInserts(ctx context.Context, j *job, w *window) error {
	added, err := a.plan(ctx, j, w)
	if err == nil && w.free(j, added.inserts...) < 0 && len(w.inserts) > 0 {
		if err = a.clear(ctx, j, w, true); err == nil {
			added, err = a.plan(ctx, j, w)
		}
	}
	if err != nil {
		return err
	}
	for _, in := range added.inserts {
		if !in.earlier {
			in.name = digest{}.then(fmt.Append(in.textDigest(), j.ref.Session, in.Task, in.kind, in.Question, in.Items)).String()
		}
	}
	w.inserts = append(w.inserts, added.inserts...)
	slices.SortStableFunc(w.inserts, func(a, b *insert) int { return a.at - b.at })
	// What an earlier call added is not left out, whatever this one made of it.
	shown := itemsOf(w.inserts)
	j.rejected = slices.DeleteFunc(append(j.rejected, added.omitted...), func(r rejection) bool { return shown[r.hit().ID] })
	if !j.unsearched {
		w.entry.Question = j.asked.digest()
	}
	return nil
}

// plan returns what to add to w. A new question gets the room that it would have were
// there no earlier inserts. The calls that work on it get only what is left.
func (a *Assembler) plan(ctx context.Context, j *job, w *window) (added addition, err error) {
	last, beside := w.places(j)
	// While nothing may follow the last turn, a change of state waits.
	waits := last < chat.LastTurn(w.Messages) && last < w.sent
	if j.state != "" && w.shownState() != j.state && !waits {
		added.inserts = append(added.inserts, j.stateInsert(last))
	}
	isNew := w.entry.Question != j.asked.digest()
	j.space = j.measure(w)
	room := j.room()
	if !isNew {
		room = j.capped(w.free(j, added.inserts...))
	}

	var candidates []candidate
	if in := w.answer; in != nil && j.insertTokens(in.Text) <= room {
		in.at = beside
		added.inserts = append(added.inserts, in)
		room = j.capped(w.free(j, added.inserts...))
	} else if isNew {
		if candidates, err = a.candidates(ctx, j, w, room); err != nil {
			return added, err
		}
	}
	if last >= w.sent || isNew {
		size := room - j.insertOverhead()
		if len(candidates) > 0 {
			size = recallShare(size)
		}
		if in := a.recall(ctx, j, w, size); in != nil {
			in.at, in.kind = last, Recalled
			added.inserts = append(added.inserts, in)
			j.space.Recalled = j.insertTokens(in.Text)
			room -= j.space.Recalled
		}
	}
	if candidates = j.withoutRecalled(candidates, slices.Concat(w.inserts, added.inserts)); len(candidates) > 0 {
		var in *insert
		if in, added.omitted = j.choose(w, added.inserts, candidates, room-j.insertOverhead()); in != nil {
			if j.Filter.HasMetadata() {
				in.kind = Filtered
			}
			if in.at = beside; !slices.ContainsFunc(w.inserts, func(earlier *insert) bool { return len(earlier.Items) > 0 }) {
				in.Question = j.asked.digest()
			}
			added.inserts = append(added.inserts, in)
		}
	}
	return added, nil
}

// insertOverhead is the most that an insert costs beyond its text.
func (j *job) insertOverhead() int { return j.counter.Message(chat.New(j.Format, chat.User, "")) }

// places returns where this call's inserts go: last for most, and beside for what was
// found for the question. After a compaction that goes back to the question, where it
// stood before, so that the prompt up to there is often still cached.
func (w *window) places(j *job) (last, beside int) {
	last = chat.LastTurn(w.Messages)
	asked, running := last, 0
	for i, m := range w.Messages {
		running += m.Running()
		if s := w.Sources[i]; m.FromUser() && s.Position == j.asked.turn && s.Form != compact.Summarized && s.Form != compact.Bridged {
			asked, running = i, 0
		}
	}
	// Nothing may follow a reply that the provider is to go on with.
	if running > 0 || last >= 0 && j.Query == "" && j.Session == "" && w.Messages[last].Role() == chat.Assistant {
		return asked, asked
	} else if w.rewritten && j.Query == "" {
		return last, asked
	}
	return last, last
}

// shownState returns the latest task state that the window shows, or "".
func (w *window) shownState() string {
	for _, in := range slices.Backward(w.inserts) {
		if in.Task != "" {
			return in.Text
		}
	}
	return ""
}

func (j *job) stateInsert(at int) *insert {
	in := &insert{Text: j.state, Task: j.Session, at: at}
	in.spend("task state", j.counter.Text(j.state))
	return in
}

// candidates searches the sources, once for a job.
func (a *Assembler) candidates(ctx context.Context, j *job, w *window, room int) (_ []candidate, err error) {
	switch {
	case j.searched:
	case j.searches:
		j.found, err = a.gather(ctx, j, j.asked, w.Messages, room)
		if fault.Unavailable.Is(err) {
			j.note("no memory or passage could be searched for: " + err.Error()) // the conversation can go on
			j.unsearched, j.ranked, err = true, nil, nil
		}
	case j.remembers() && j.Session == "":
		// With nothing to find, there is no need to wait for the index or a model.
		j.note("this user has no memories yet")
	}
	j.searched = true
	return j.found, err
}
