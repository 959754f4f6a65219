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
	// Removed is how many more tokens Asked has than Sent, as the provider counts.
	Removed int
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
	Removed     int
	hour        bool // the cache is kept for an hour
}

// Add prices a call, and makes it the conversation's latest.
func (a *Account) Add(r Reading) *winnowv1.Call {
	a.Last = a.Price(r)
	a.Asked, a.Sent, a.Removed = r.Asked, r.Sent, r.Removed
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
		Compactions: int32(r.Compactions),
		Changed:     a.Last.GetChanged() || !r.Sent.Extends(r.Asked) || r.Sent.Len() != r.Asked.Len(),
		CacheBreak:  a.cacheBreak(r),
	}
	call.Direct, call.ShedTokens = a.direct(r, call)
	return call
}

// direct estimates the call's bill had the agent always gone straight to the provider.
func (a *Account) direct(r Reading, call *winnowv1.Call) (bill *winnowv1.Bill, shed int64) {
	u := r.Usage
	repeated := r.Asked.repeats(a.Asked)
	if repeated > 0.5 { // else the agent has begun again
		shed = a.Last.GetShedTokens()
	}
	input := max(int64(u.Input+r.Removed-r.Overhead)-shed, 0)
	cached := int64(max(u.Cached-r.Overhead, 0))
	switch {
	case r.Limit > 0 && input > int64(max(r.Limit, u.Input)):
		// The agent would have compacted by now. To claim no more than is sure, that is
		// taken to be free, and to leave no more than Winnow's prompt has.
		return call.Spent, shed + input - int64(u.Input)
	case call.Changed && a.wouldHit(r):
		cached = max(cached, int64(repeated*float64(a.Last.GetDirect().GetInputTokens())))
	}
	cached = min(cached, input)
	cost := float64(cached)*readPrice(r.Model) + float64(input-cached)*freshPrice(r.Model, u) + float64(u.Output)*r.Model.OutputPrice
	return &winnowv1.Bill{InputTokens: input, CachedTokens: cached, OutputTokens: int64(u.Output), Cost: cost / million}, shed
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
