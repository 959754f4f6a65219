package assemble

import (
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/compact"
)

const (
	// workingTokens is about what a compaction by cost keeps of the older turns. See compact.Due.
	workingTokens = 12000
	// retryTokens is how much a prompt grows between two trials of a compaction.
	retryTokens = 4000
	// risk is the share of its bill that a conversation may lose by a compaction, should it
	// end before that has paid for itself.
	risk = 0.08
	// minRewrite is how many reads from the cache a write is taken to cost, at the least.
	// Where it is cheaper, compacting more often would save little for the detail lost.
	minRewrite = 12.5
	// dearRewrite is the price above which a compaction keeps less.
	dearRewrite = 20
	// aheadShare is how near a compaction is to paying when a model is asked for its summary.
	aheadShare = 0.7
)

// A ledger is the account by which a conversation with no budget is compacted. Its
// unit is the price of reading one token from the cache.
type ledger struct {
	Time time.Time `json:"time"`
	// History and Window are the tokens of the last call's whole history, and of what it sent of that.
	History int `json:"history"`
	Window  int `json:"window"`
	// Direct is the bill so far had the whole history been sent, and Spent what it was.
	Direct float64 `json:"direct"`
	Spent  float64 `json:"spent"`
	// Carried is the part of Spent, since the last compaction, that another would have saved.
	Carried float64 `json:"carried"`
	// Kept is the size of the working window when it was last tried.
	Kept int `json:"kept"`
}

// compactByCost compacts a conversation that has no budget when its cache has expired, or
// once carrying what a compaction would remove has cost as much as the compaction will.
// A conversation that has gone on so long is likely to go on as long again, and no rule
// that does not know its end does better in the worst case.
func (a *Assembler) compactByCost(ctx context.Context, j *job, w *window) error {
	if !j.byCost || w.HistoryTokens < 2*workingTokens {
		return nil
	}
	if first := j.journal.retried; first != nil {
		return a.compactAsBefore(ctx, j, w, first)
	}
	l, write := j.journal.previous.Ledger, j.rewritePrice()
	cached := !l.Time.IsZero() && j.Now.Sub(l.Time) <= j.cacheLife()
	expired := !l.Time.IsZero() && !cached
	// bill returns the price of a prompt, given the size of the one before.
	bill := func(before, now int) float64 {
		read := 0
		if cached {
			read = min(before, now)
		}
		return float64(read) + write*float64(now-read)
	}
	l.Direct += bill(l.History, w.fixed+w.HistoryTokens)
	l.Kept = max(l.Kept, workingTokens/2)
	l.Carried += float64(max(w.Tokens-l.Kept, 0))
	asItIs, lasting := bill(l.Window, w.fixed+w.Tokens), w.lastingTokens(j)
	// nearness is 1 or more if going down to so many tokens is worth it now.
	nearness := func(kept int) float64 {
		price := bill(lasting, w.fixed+kept) - asItIs
		switch {
		case 2*w.Tokens < 3*kept || !cached && !expired:
			return 0
		case price <= 0:
			return 1
		}
		return min(l.Carried, (1+risk)*l.Direct-l.Spent-asItIs) / price
	}

	// A compaction may keep half of what the last trial did, so now and then there is another.
	retry := l.Window/retryTokens < (w.fixed+w.Tokens)/retryTokens && nearness(l.Kept/2) >= 1
	if near := nearness(l.Kept); !w.rewritten && (near >= 1 || retry) {
		trial := window{entry: w.entry}
		trial.entry.Due = append(slices.Clip(w.entry.Due), compact.Due{At: len(j.turns), Keep: workingTokens})
		if err := a.refit(ctx, j, &trial); err != nil {
			return err
		}
		if l.Kept = trial.Tokens; nearness(l.Kept) >= 1 {
			w.compaction, w.digests, w.entry.Due = trial.compaction, trial.digests, trial.entry.Due
			if err := a.clear(ctx, j, w, false); err != nil {
				return err
			}
		}
	} else if near >= aheadShare && w.jobs && w.Job == nil && !planned(w.entry.Due) {
		w.entry.Due = append(slices.Clip(w.entry.Due), compact.Due{At: len(j.turns), Keep: workingTokens, Ahead: true})
		if err := a.refit(ctx, j, w); err != nil {
			return err
		}
	}
	if w.rewritten {
		l.Carried, asItIs = 0, bill(lasting, w.fixed+w.Tokens)
	}
	l.Time, l.History, l.Window = j.Now, w.fixed+w.HistoryTokens, w.fixed+w.Tokens
	l.Spent += asItIs
	w.entry.Ledger = l
	return nil
}

// compactAsBefore has a retry do what its first attempt decided, which renewed the cache.
func (a *Assembler) compactAsBefore(ctx context.Context, j *job, w *window, first *entry) error {
	w.entry.Ledger = first.Ledger
	w.entry.Ledger.Time = j.Now
	if len(first.Due) <= len(w.entry.Due) {
		return nil
	}
	w.entry.Due = first.Due
	if err := a.refit(ctx, j, w); err != nil || planned(first.Due) {
		return err
	}
	return a.clear(ctx, j, w, false)
}

func planned(due []compact.Due) bool { return len(due) > 0 && due[len(due)-1].Ahead }

// rewritePrice returns what a token costs that is not read from the cache.
func (j *job) rewritePrice() float64 {
	read, write := j.model.PromptCost(1, 1), j.model.PromptCost(1, 0)
	if read == 0 {
		return minRewrite
	}
	if j.marksAnHour() {
		write = 2 * j.model.InputPrice / 1e6
	}
	return max(write/read, minRewrite)
}

// cacheLife returns how long after a call the provider may still have its prompt.
func (j *job) cacheLife() time.Duration {
	if j.marksAnHour() {
		return time.Hour
	}
	return j.rules.CacheLife
}

// marksAnHour reports whether the caller asks Anthropic for its longer and dearer cache.
func (j *job) marksAnHour() bool {
	marks := []string{string(j.CacheControl), j.cacheMark}
	for _, m := range j.instructions {
		marks = append(marks, m.CacheMark())
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return gjson.Get(mark, "ttl").Str == "1h" })
}
