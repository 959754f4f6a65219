package compact

import (
	"maps"
	"slices"

	"github.com/winnow/winnow/chat"
)

// result lays the state out as messages: what was kept from the summarised
// turns, the summary, and the conversation since.
func (f *folder) result(checkpoint *Checkpoint) (*Result, error) {
	room := f.opts.Budget - f.opts.Fixed
	if required := f.permanent + f.latest; required > room {
		return nil, &OverBudgetError{Required: f.opts.Fixed + required, Budget: f.opts.Budget}
	}
	r := &Result{
		HistoryTokens: f.HistoryTokens, Compactions: f.Compactions, CompactedAt: f.CompactedAt, Pruned: f.spans(),
		Checkpoint: checkpoint, Landmark: f.landmark, Job: f.job(), Missed: f.missed,
	}
	r.Handles, r.Originals = f.inUse(checkpoint)
	var entries []entry
	at := 0
	for _, s := range f.Steps {
		if entries = append(entries, s.Entries...); f.passed(s) {
			at = len(entries)
		}
	}
	if sum := f.Summary; !sum.Message.IsZero() {
		// A prompt should open with the user, even if the task had to go.
		first := slices.IndexFunc(entries[:at], func(e entry) bool { return !e.Message.IsInstruction() })
		if first >= 0 && entries[first].Message.Role() == chat.Assistant {
			at = first
		}
		entries = slices.Insert(entries, at, entry{Message: sum.Message, Position: sum.From, Form: Summarized, Tokens: sum.Tokens})
	}
	f.emit(r, entries)
	r.Stable = f.stable(r.Sources)
	return r, nil
}

// inUse returns the handles that the prompt or the checkpoint still has, and the
// originals of those that are new, each once.
func (f *folder) inUse(checkpoint *Checkpoint) (handles []string, originals []Original) {
	used := map[string]bool{}
	if f.handles(used); checkpoint != nil {
		checkpoint.state.handles(used)
	}
	delete(used, "")
	handles = slices.Sorted(maps.Keys(used))
	for _, o := range f.originals {
		if used[o.Handle] {
			originals, used[o.Handle] = append(originals, o), false
		}
	}
	return handles, originals
}

// stable counts the leading messages that are pinned.
func (f *folder) stable(sources []Source) int {
	end := 0
	for _, s := range f.Steps {
		if !s.Pinned {
			break
		}
		end = s.End
	}
	n := 0
	for n < len(sources) && sources[n].Position < end && sources[n].Form != Summarized {
		n++
	}
	return n
}

// emit adds entries to r, joining those that make one message.
func (f *folder) emit(r *Result, entries []entry) {
	for len(entries) > 0 {
		first := entries[0]
		m, source := first.Message.Message, Source{first.Position, Whole, first.Tokens}
		var others []chat.Message
		if isResult(first) {
			for _, e := range entries[1:] {
				if !e.Joined {
					break
				}
				others = append(others, e.Message.Message)
			}
		}
		if len(others) > 0 {
			m = m.Join(others...)
			source.Tokens = f.opts.Counter.Message(m)
		}
		for _, e := range entries[:1+len(others)] {
			if e.Form != Whole {
				source.Form = e.Form
			}
			if e.Mend != "" {
				r.Mends = append(r.Mends, Mend{e.Position, e.Mend})
			}
		}
		r.Messages, r.Sources, r.Tokens = append(r.Messages, m), append(r.Sources, source), r.Tokens+source.Tokens
		entries = entries[1+len(others):]
	}
}

func isResult(e entry) bool { return len(e.Message.Results()) > 0 }

// spans lists the positions that are not whole in the window.
func (f *folder) spans() []Span {
	var spans []Span
	next := 0 // the first position not yet accounted for
	gap := func(to int) {
		if next < to {
			spans = append(spans, Span{next, to, Summarized, f.Summary.Handle})
		}
	}
	for _, s := range f.Steps {
		for _, e := range s.Entries {
			if e.Parted {
				gap(e.Position + 1)
			} else {
				gap(e.Position)
			}
			next = max(next, e.Position+1)
			if e.Original > 0 {
				spans = append(spans, Span{e.Position, e.Position + 1, e.Form, e.Handle})
			}
		}
	}
	gap(f.Next)
	return spans
}
