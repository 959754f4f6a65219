package assemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/memory"
)

// A compaction is the result of shortening a job's history.
type compaction struct {
	*compact.Result
	fixed     int // the tokens of a request with no conversation
	keepWhole bool
	jobs      bool // a model writes summaries
	settings  string
	from      CompactionState
	// summaries has the text that each summary job was given.
	summaries map[string]string
}

// compact fits j's history beside its instructions and tools, and leaves room for
// the task state.
func (a *Assembler) compact(ctx context.Context, j *job, due []compact.Due) (*compaction, error) {
	fixed, required := j.count(j.prefix()), j.insertTokens(j.state)
	opts := compact.Options{
		Budget: j.Budget, Fixed: fixed, Reserve: j.reserve(required), Counter: j.counter, Due: due,
		KeepWhole: required == 0 && !j.searches && len(due) == 0, ExpandTool: j.expandTool(),
		DearRewrites: j.model.PromptCost(1, 0) > dearRewrite*j.model.PromptCost(1, 1),
	}
	compacted, err := a.resume(ctx, j, opts)
	if err == nil && opts.Fixed+compacted.Tokens+required > j.Budget {
		// The reserve gave way to required messages.
		opts.Fixed += required
		opts.Reserve, required = 0, 0
		compacted, err = a.resume(ctx, j, opts)
	}
	if over, ok := errors.AsType[*compact.OverBudgetError](err); ok {
		over.Required += required
	} else if err == nil {
		compacted.fixed = fixed
	}
	return compacted, err
}

// expandTool returns the name of the request's tool that turns a handle into its
// original, or "". An agent puts its own prefix before the names of an MCP server's tools.
func (j *job) expandTool() string {
	name := ""
	for _, t := range j.Tools {
		if t.Name() == expandName || name == "" && strings.HasSuffix(t.Name(), expandName) {
			name = t.Name()
		}
	}
	return cmp.Or(j.ExpandToolName, name)
}

// reserve returns how much of the budget the conversation leaves to inserts. Old turns
// give way to passages, which need more room than recalled lines and memories. A change
// to the reserve rewrites the prefix, so it does not depend on the question, and grows
// only in whole steps, for a required part that would crowd out the rest.
func (j *job) reserve(required int) int {
	step := max(min(j.Budget/8, maxAdded), min(j.Budget/4, minAdded), 1)
	reserve := step
	if j.TailBudget != nil {
		reserve = min(*j.TailBudget, j.Budget/2)
	} else if len(j.Collections) > 0 {
		reserve = min(maxAdded, j.Budget/2)
	}
	for required > 0 && required > reserve-step/2 {
		reserve += step
	}
	return reserve
}

// resume compacts j's history from the latest compaction state that matches it.
func (a *Assembler) resume(ctx context.Context, j *job, opts compact.Options) (compacted *compaction, err error) {
	compacted = &compaction{keepWhole: opts.KeepWhole, summaries: map[string]string{}}
	var from *compact.Checkpoint
	var failed error
	if j.Store {
		if opts.Handle, err = a.handleFunc(ctx, j.ref.Owner); err != nil {
			return nil, err
		}
		if a.Summarizer != nil || j.WriteSummaries {
			opts.Summary = func(key string) string {
				key += j.summaryScope()
				s, err := a.Store.Summary(ctx, j.ref.Owner, key)
				compacted.summaries[key] = s.Text
				failed = errors.Join(failed, err)
				return s.Text
			}
		}
		compacted.jobs = opts.Summary != nil
		compacted.settings = fmt.Sprint(j.model.Encoding, j.model.Margin, j.model.Images, opts.Key()) + j.summaryScope()
		if compacted.from, err = a.latestState(ctx, j, compacted.settings); err != nil {
			return nil, err
		}
		from = new(compact.Checkpoint)
		if from.UnmarshalBinary(compacted.from.State) != nil {
			from = nil
		}
	}
	compacted.Result, err = j.compactFrom(from, opts)
	if errors.Is(err, compact.ErrStale) {
		compacted.Result, err = j.compactFrom(nil, opts)
	}
	return compacted, errors.Join(failed, err)
}

func (j *job) compactFrom(from *compact.Checkpoint, opts compact.Options) (*compact.Result, error) {
	rest := j.turns
	if from != nil {
		rest = rest[from.Next():]
	}
	turns := make([]compact.Turn, len(rest))
	for i, t := range rest {
		turns[i] = t.Turn
	}
	return compact.Fold(from, turns, opts)
}

// latestState looks back from the end of the history, in ever longer strides. The
// last compaction is usually within the first.
func (a *Assembler) latestState(ctx context.Context, j *job, settings string) (state CompactionState, err error) {
	for end, stride := len(j.turns), 64; end > 0 && state.ID == 0 && err == nil; end, stride = end-stride, 4*stride {
		var prefixes []string
		for _, t := range j.turns[max(end-stride, 0):end] {
			prefixes = append(prefixes, t.prefix)
		}
		state, err = a.Store.CompactionState(ctx, j.ref, settings, prefixes)
	}
	return state, err
}

// save stores what makes a prompt's handles work, and lets the next call go on from it.
func (a *Assembler) save(ctx context.Context, j *job, w *window) (err error) {
	compacted := w.compaction
	o := Outcome{
		SessionRef: j.ref, Format: j.Format, Resumed: compacted.from.ID, Settings: compacted.settings,
		Handles: j.handles(compacted.Originals), InUse: compacted.Handles, Summaries: compacted.summaries,
	}
	if o.Resumed != 0 || compacted.Landmark != nil {
		o.Endings = j.endings()
	}
	for _, key := range compacted.Missed {
		o.Summaries[key+j.summaryScope()] = ""
	}
	if compacted.Landmark != nil {
		o.Prefix = j.turns[compacted.Landmark.Next()-1].prefix
		if o.State, err = compacted.Landmark.MarshalBinary(); err != nil {
			return err
		}
	}
	var asked StoredSummary
	queued := compacted.Job != nil && !j.WriteSummaries // for the server's own model
	if queued {
		if asked, err = a.Store.Summary(ctx, j.ref.Owner, compacted.Job.Key); err != nil {
			return err
		} else if !asked.Pending && !asked.Final {
			o.Job = compacted.Job.Key
		}
	}
	if err := j.record(w, &o); err != nil {
		return err
	}
	touch := compacted.from.ID != 0 && time.Since(compacted.from.Used) > UseInterval
	if o.State != nil || len(o.Handles)+len(o.Summaries) > 0 || o.Job != "" || touch {
		err = a.Store.PutOutcome(ctx, o)
	} else if o.Entry != nil {
		err = a.saveEntry(ctx, j, o)
	}
	if err != nil {
		return err
	}
	if queued && !asked.Final {
		a.Summarizer.enqueue(j.ref.Owner, *compacted.Job)
	}
	return nil
}

// saveEntry stores an outcome that has only the journal's part. Without that the prompt
// is still worth having, though the next will not begin with it.
func (a *Assembler) saveEntry(ctx context.Context, j *job, o Outcome) error {
	if !o.Lasting {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, saveDeadline)
		defer cancel()
	}
	err := a.Store.PutOutcome(ctx, o)
	if err == nil || errors.Is(err, memory.ErrConflict) && !j.lastTry {
		return err
	}
	a.Log.Warn("an entry of a journal was not stored", "error", err)
	j.note("this call could not be stored in the journal, so the next may miss the provider's cache")
	return nil
}
