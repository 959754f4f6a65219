// Package extract has a chat model extract facts from new turns, in the background.
//
// The model only proposes. A fact is stored if its quote is in the user's own
// words, in the same step that moves its session's cursor, so a crash neither loses
// a turn nor reads one twice.
package extract

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/memory"
)

const (
	// pollEvery lets the turns of one exchange share a call. A poll is one seek.
	pollEvery = 500 * time.Millisecond
	// maxBackoff is the longest wait after failures, which double it from pollEvery.
	maxBackoff = time.Minute
	// maxTries is how many unreadable answers are tolerated before their turns are skipped.
	maxTries = 3
	// maxTurns are read at once. In an agent's session most are tool output, and unsent.
	maxTurns = 64
	// maxKnown is how many facts the model is shown, to say which are superseded.
	maxKnown = 50
)

// ErrCutOff is a [Model]'s error for an answer that reached its limit before it ended.
var ErrCutOff = errors.New("the model's answer was cut off")

// Model is a chat model.
type Model interface {
	Ask(ctx context.Context, instructions, text string, maxTokens int) (string, error)
}

// Worker extracts the facts of every user.
type Worker struct {
	Memory *memory.Memory
	Model  Model
	// Source is recorded as the source of each fact.
	Source string
	// Claim returns those of the ids on which no other replica is doing a job.
	Claim func(ctx context.Context, job string, ids []int64) ([]int64, error)
	Log   *slog.Logger

	busy       atomic.Bool
	unreadable map[int64]int // answers in a row, by session
}

// Busy reports whether turns are being read. A nil Worker is never busy.
func (w *Worker) Busy() bool { return w != nil && w.busy.Load() }

// Run works until ctx ends. It takes one batch from each session in turn, so that
// neither a long one nor a failing one holds up the rest.
func (w *Worker) Run(ctx context.Context) {
	w.unreadable = map[int64]int{}
	var after int64
	for backoff := pollEvery; ctx.Err() == nil; {
		r, err := w.Memory.Unread(ctx, after, maxTurns)
		if errors.Is(err, memory.ErrNotFound) {
			if after == 0 {
				w.sleep(ctx, pollEvery)
			}
			after = 0
			continue
		}
		after = r.Session
		if err == nil {
			err = w.readIfFree(ctx, r)
		}
		// After a conflict, what is left of the turns is read again.
		if err == nil || errors.Is(err, memory.ErrConflict) || ctx.Err() != nil {
			backoff = pollEvery
			continue
		}
		w.Log.Warn("facts were not extracted, and will be tried again", "error", err)
		w.sleep(ctx, backoff)
		backoff = min(2*backoff, maxBackoff)
	}
}

func (w *Worker) sleep(ctx context.Context, d time.Duration) {
	w.busy.Store(false)
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (w *Worker) readIfFree(ctx context.Context, r memory.Reading) error {
	if claimed, err := w.Claim(ctx, "extract", []int64{r.Session}); len(claimed) == 0 {
		w.sleep(ctx, pollEvery)
		return err
	}
	w.busy.Store(true)
	return w.read(ctx, r)
}

func (w *Worker) read(ctx context.Context, r memory.Reading) error {
	// Each bad answer halves the batch, in case it was the size that did it.
	b := newBatch(r, maxBatchBytes>>w.unreadable[r.Session])
	r.To = b.end
	claims, err := w.ask(ctx, r.Owner, b)
	if errors.Is(err, errUnreadable) || errors.Is(err, ErrCutOff) {
		w.unreadable[r.Session]++
		if w.unreadable[r.Session] < maxTries {
			return err
		}
		w.Log.Warn("some turns were passed over for facts", "error", err)
	} else if err != nil {
		return err
	}
	delete(w.unreadable, r.Session)
	return w.Memory.Learn(ctx, r, claims)
}

func (w *Worker) ask(ctx context.Context, owner memory.Owner, b batch) ([]memory.Claim, error) {
	if len(b.turns) == 0 {
		return nil, nil
	}
	known, err := w.known(ctx, owner, b)
	if err != nil {
		return nil, err
	}
	answer, err := w.Model.Ask(ctx, instructions, b.prompt(known), maxAnswerTokens)
	if err != nil {
		return nil, err
	}
	return b.claims(answer, known, w.Source)
}

// known returns the facts that hold or, of many, those nearest to what was said.
func (w *Worker) known(ctx context.Context, owner memory.Owner, b batch) ([]memory.Fact, error) {
	facts, err := w.Memory.Facts(ctx, memory.FactQuery{Owner: owner})
	facts = slices.DeleteFunc(facts, func(f memory.Fact) bool { return f.Salience > 0 }) // the user's own sentences are what it is to read
	if err != nil || len(facts) <= maxKnown {
		return facts, err
	}
	found, err := w.Memory.RecallFacts(ctx, memory.Query{Owner: owner, Text: b.text(), Limit: maxKnown})
	facts = facts[:0]
	for _, hit := range found.Facts {
		facts = append(facts, hit.Fact)
	}
	return facts, err
}
