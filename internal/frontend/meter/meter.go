// Package meter prices an agent's calls, estimates what they would have cost without
// Winnow, and says what broke the provider's cache. It does no I/O.
package meter

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/frontend/upstream"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// minLost is the fewest tokens that count as a break. Providers cache in steps, and leave
// out a prompt's last few tokens.
const minLost = 1024

// A Reading is what is known of one call.
type Reading struct {
	Time  time.Time
	Model budget.Model
	// Asked is the agent's request, and Sent what went to the provider.
	Asked, Sent Prompt
	Usage       upstream.Usage
	// AskedTokens and SentTokens are Winnow's counts of them, if it fitted the request.
	AskedTokens, SentTokens int
	// Overhead is the tokens of Winnow's own tools, which are in both.
	Overhead    int
	Compactions int
	// Limit is the size at which the agent would compact by itself; 0 if not known.
	Limit int
}

// An Account follows one conversation. The zero Account has had no call.
type Account struct {
	// Last is nil before the first call. It is all that a resumed conversation needs.
	Last *winnowv1.Call

	// These are of the last call.
	Asked, Sent Prompt
	hour        bool // the cache is kept for an hour
}

// Add prices a call, and makes it the conversation's latest.
func (a *Account) Add(r Reading) *winnowv1.Call {
	a.Last = a.Price(r)
	a.Asked, a.Sent = r.Asked, r.Sent
	if r.Usage.Written > 0 {
		a.hour = r.Usage.WrittenForAnHour > 0
	}
	return a.Last
}

// Price prices a call that follows the conversation's latest, and leaves the account as it is.
func (a *Account) Price(r Reading) *winnowv1.Call {
	u := r.Usage
	call := &winnowv1.Call{
		Time: timestamppb.New(r.Time), Day: r.Time.Format(time.DateOnly), Model: r.Asked.model,
		Spent:       &winnowv1.Bill{InputTokens: int64(u.Input), CachedTokens: int64(u.Cached), OutputTokens: int64(u.Output), Cost: Cost(r.Model, u)},
		Compactions: int32(r.Compactions), AskedTokens: int32(r.AskedTokens), SentTokens: int32(r.SentTokens),
		Changed:    a.Last.GetChanged() || !r.Sent.Extends(r.Asked) || r.Sent.Len() != r.Asked.Len(),
		CacheBreak: a.cacheBreak(r),
	}
	call.Direct = a.direct(r, call)
	return call
}

// direct estimates the call's bill had the agent always gone straight to the provider.
func (a *Account) direct(r Reading, call *winnowv1.Call) *winnowv1.Bill {
	u := r.Usage
	input, cached := u.Input-r.Overhead, u.Cached-r.Overhead
	if call.Changed {
		input = a.directInput(r)
		if a.wouldHit(r) {
			cached = max(cached, int(r.Asked.repeats(a.Asked)*float64(a.Last.GetDirect().GetInputTokens())))
		}
	}
	if r.Limit > 0 && input > max(r.Limit, u.Input) {
		// The agent would have compacted by now. To claim no more than is sure, that is
		// taken to be free, and to leave no more than Winnow's prompt has.
		return call.Spent
	}
	input = max(input, 0)
	cached = min(max(cached, 0), input)
	cost := float64(cached)*readPrice(r.Model) + float64(input-cached)*freshPrice(r.Model, u) + float64(u.Output)*r.Model.OutputPrice
	return &winnowv1.Bill{InputTokens: int64(input), CachedTokens: int64(cached), OutputTokens: int64(u.Output), Cost: cost / million}
}

// directInput estimates the provider's count of the agent's own request. Where it can, it
// adds what the provider counted of the new turns to the estimate before, since Winnow's
// counts are off by a different share for each kind of text.
func (a *Account) directInput(r Reading) int {
	last := a.Last
	scaled := func(counted int) int { return counted * r.Usage.Input / max(r.SentTokens, 1) }
	askedGrowth := r.AskedTokens - int(last.GetAskedTokens())
	billedGrowth := r.Usage.Input - int(last.GetSpent().GetInputTokens())
	before := int(last.GetDirect().GetInputTokens())
	switch {
	case r.SentTokens == 0 && r.Sent.Extends(a.Sent):
		return before + billedGrowth
	case r.SentTokens == 0:
		return r.Usage.Input - r.Overhead
	case last.GetSentTokens() == 0 || askedGrowth < 0:
		return scaled(r.AskedTokens) - r.Overhead
	case a.rewrote(r):
		return before + scaled(askedGrowth)
	}
	inserted := r.SentTokens - int(last.GetSentTokens()) - askedGrowth
	return before + billedGrowth - scaled(inserted)
}

// wouldHit reports whether the provider would still have had the agent's last request.
// If Winnow's prompt only grew, the reply shows that. Otherwise the clock must.
func (a *Account) wouldHit(r Reading) bool {
	if a.Last == nil {
		return false
	}
	if a.rewrote(r) {
		return !a.expired(r)
	}
	return a.lost(r) < minLost
}

func (a *Account) rewrote(r Reading) bool {
	return r.Sent.differsFrom(a.Sent) != "" || r.Compactions > int(a.Last.GetCompactions())
}

func (a *Account) expired(r Reading) bool {
	life := budget.RulesFor(r.Model.Name).CacheLife
	if a.hour || r.Usage.WrittenForAnHour > 0 {
		life = time.Hour
	}
	return r.Time.Sub(a.Last.GetTime().AsTime()) > life
}

// lost returns the tokens that were not read from the cache, though as many had been sent before.
func (a *Account) lost(r Reading) int {
	return min(int(a.Last.GetSpent().GetInputTokens()), r.Usage.Input) - r.Usage.Cached
}

func (a *Account) cacheBreak(r Reading) *winnowv1.CacheBreak {
	lost := a.lost(r)
	if lost < minLost {
		return nil
	}
	cause := r.Asked.differsFrom(a.Asked)
	switch {
	case a.expired(r):
		cause = "expired"
	case cause != "":
	case r.Compactions > int(a.Last.GetCompactions()):
		cause = "compaction"
	case a.rewrote(r):
		cause = "rewrite"
	}
	cost := float64(lost) * max(freshPrice(r.Model, r.Usage)-readPrice(r.Model), 0) / million
	return &winnowv1.CacheBreak{Cause: cmp.Or(cause, "unknown"), Calls: 1, Tokens: int64(lost), Cost: cost}
}
