package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/frontend/upstream"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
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
		shrank := call.Input < last.Input
		if asLogged = asLogged && !shrank && p.compactions == 0; !asLogged {
			u.Input = s.of(p.tokens)
			switch hit := shrank || call.Cached >= last.Input-minCached; {
			case p.compactions > compactions:
				u.Cached = min(call.Cached, opening)
			case hit:
				u.Cached = before.Input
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

// replay assembles each call's prompt as a temporary user, at the time that the log gives it.
func replay(ctx context.Context, api *client.Client, t transcript.Transcript, calls []int, opts Options) (sent []prompt, err error) {
	r := &winnowv1.AssembleRequest{Model: opts.Model, Format: string(t.Format), User: "audit-" + rand.Text()}
	defer func() {
		_, forgetErr := api.Forget(context.WithoutCancel(ctx), &winnowv1.ForgetRequest{User: r.User, All: true})
		err = cmp.Or(err, forgetErr)
	}()
	if opts.Budget > 0 {
		r.Budget = new(int32(opts.Budget))
	}
	for _, tool := range t.Tools {
		r.Tools = append(r.Tools, string(tool.JSON()))
	}
	times := map[int]*timestamppb.Timestamp{}
	for _, call := range t.Billed {
		if !call.Time.IsZero() {
			times[call.Reply] = timestamppb.New(call.Time)
		}
		if call.WrittenForAnHour > 0 {
			r.CacheControl = `{"type":"ephemeral","ttl":"1h"}`
		}
	}
	for n, end := range calls {
		for _, m := range t.Messages[len(r.Messages):end] {
			r.Messages = append(r.Messages, m.String())
		}
		r.Now = cmp.Or(times[n], r.Now)
		reply, err := api.Assemble(ctx, r)
		if err != nil {
			return nil, fmt.Errorf("before message %d: %w", end, err)
		}
		receipt := reply.GetReceipt()
		sent = append(sent, prompt{int(reply.GetTokens()), int(receipt.GetCachedTokens()), int(receipt.GetCompactions())})
		if opts.Progress != nil {
			opts.Progress(n+1, len(calls))
		}
	}
	return sent, nil
}
