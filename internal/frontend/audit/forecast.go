package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// A prompt is one call's, as Winnow counts it.
type prompt struct {
	tokens, cached int
	compactions    int
}

// A scale turns Winnow's counts into a provider's. A log leaves out most of what an agent
// adds to a request, and the provider has its own tokenizer.
type scale struct{ offset, ratio float64 }

func (s scale) of(tokens int) int { return max(int(s.offset+s.ratio*float64(tokens)), 0) }

// fitScale compares how the two counts grew, from each call to the next.
func fitScale(billed []transcript.Call, whole []prompt) scale {
	calls := slices.DeleteFunc(slices.Clone(billed), func(c transcript.Call) bool { return c.Reply < 0 || c.Reply >= len(whole) })
	s := scale{ratio: 1}
	var theirs, ours int
	for i := 1; i < len(calls); i++ {
		if growth := calls[i].Input - calls[i-1].Input; growth > 0 { // else the agent compacted
			theirs += growth
			ours += whole[calls[i].Reply].tokens - whole[calls[i-1].Reply].tokens
		}
	}
	if ours > 0 {
		s.ratio = float64(theirs) / float64(ours)
	}
	if len(calls) > 0 {
		s.offset = float64(calls[0].Input) - s.ratio*float64(whole[calls[0].Reply].tokens)
	}
	return s
}

// unlogged returns a tool as large as what a log lacks, since that weighs on when a compaction pays.
func unlogged(t transcript.Transcript, s scale, model budget.Model) []chat.Tool {
	words := int(s.offset / s.ratio / (1 + model.Margin))
	if words <= 0 {
		return nil
	}
	tool, err := chat.NewTool(t.Format, "unlogged", strings.Repeat(" a", min(words, maxUnlogged)), []byte(`{"type":"object"}`))
	if err != nil {
		return nil
	}
	return []chat.Tool{tool}
}

// maxUnlogged is the tokens of several hundred tools.
const maxUnlogged = 100_000

// forecast returns what the provider would have reported for a log's calls, had they sent
// these prompts. The cache is taken to fail wherever the log shows that it did.
func forecast(billed []transcript.Call, prompts []prompt, s scale) (usage []upstream.Usage) {
	var last transcript.Call
	var before upstream.Usage
	var opening, compactions int
	asLogged := true // until either the agent or Winnow has compacted
	for _, call := range billed {
		if call.Reply < 0 || call.Reply >= len(prompts) {
			continue
		}
		p, u := prompts[call.Reply], call.Usage
		shrank := 4*call.Input < 3*last.Input // less than that, and the agent has only trimmed something
		if asLogged = asLogged && !shrank && p.compactions == 0; !asLogged {
			u.Input = s.of(p.tokens)
			switch lost := last.Input - call.Cached; {
			case p.compactions > compactions:
				u.Cached = min(call.Cached, opening)
			case shrank || lost <= minCached:
				u.Cached = before.Input
			default: // as much is lost from the end of Winnow's prompt
				u.Cached = max(before.Input-lost, min(call.Cached, opening))
			}
			u.Cached = min(u.Cached, u.Input, before.Input)
			fresh, loggedFresh := u.Input-u.Cached, max(call.Input-call.Cached, 1)
			u.Written, u.WrittenForAnHour = fresh*call.Written/loggedFresh, fresh*call.WrittenForAnHour/loggedFresh
		}
		usage = append(usage, u)
		last, before, opening, compactions = call, u, cmp.Or(opening, u.Input), p.compactions
	}
	return usage
}

// withOverhead puts so many tokens at the start of each prompt.
func withOverhead(usage []upstream.Usage, tokens int) []upstream.Usage {
	for i := range usage {
		u := &usage[i]
		u.Input += tokens
		if u.Cached > 0 {
			u.Cached += tokens
		} else if u.Written > 0 {
			u.Written += tokens
		}
	}
	return usage
}

// asCounted returns the usage of prompts where there is no log to go by.
func asCounted(prompts []prompt) (usage []upstream.Usage) {
	for _, p := range prompts {
		usage = append(usage, upstream.Usage{Input: p.tokens, Cached: p.cached, Written: p.tokens - p.cached})
	}
	return usage
}
