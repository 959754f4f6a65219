package usage

import (
	"cmp"
	"context"
	"slices"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// batch is how many calls are held in memory at once.
const batch = 5000

// Savings adds up all the calls that f selects.
func Savings(ctx context.Context, store Store, f Filter) (*winnowv1.GetSavingsResponse, error) {
	total := newSavings("")
	var days, projects, runs groups
	for f.Limit = batch; ; {
		calls, err := List(ctx, store, f)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			run := runs.named(call.Run)
			run.Agent, run.Project = call.Agent, call.Project
			for _, s := range []*winnowv1.Savings{total, days.named(call.Day), projects.named(call.Project), run} {
				add(s, call.Call)
			}
			f.Before = call.Seq
		}
		if len(calls) < batch {
			return &winnowv1.GetSavingsResponse{Total: total, Days: days.list, Projects: projects.list, Runs: runs.list}, nil
		}
	}
}

// groups are sums in the order in which they were first named.
type groups struct {
	list   []*winnowv1.Savings
	byName map[string]*winnowv1.Savings
}

func (g *groups) named(name string) *winnowv1.Savings {
	if g.byName == nil {
		g.byName = map[string]*winnowv1.Savings{}
	}
	if g.byName[name] == nil {
		g.byName[name] = newSavings(name)
		g.list = append(g.list, g.byName[name])
	}
	return g.byName[name]
}

func newSavings(name string) *winnowv1.Savings {
	return &winnowv1.Savings{Name: name, Spent: new(winnowv1.Bill), Direct: new(winnowv1.Bill)}
}

// add takes calls from the newest to the oldest.
func add(s *winnowv1.Savings, call *winnowv1.Call) {
	s.Started = call.Time
	s.Calls++
	if call.Spent.GetCost() == 0 {
		s.UnpricedCalls++
	}
	addBill(s.Spent, call.Spent)
	addBill(s.Direct, call.Direct)
	s.Saved = s.Direct.Cost - s.Spent.Cost
	if call.CacheBreak != nil {
		addBreak(s, call.CacheBreak)
	}
}

func addBill(sum, b *winnowv1.Bill) {
	sum.InputTokens += b.GetInputTokens()
	sum.CachedTokens += b.GetCachedTokens()
	sum.OutputTokens += b.GetOutputTokens()
	sum.Cost += b.GetCost()
}

func addBreak(s *winnowv1.Savings, b *winnowv1.CacheBreak) {
	i := slices.IndexFunc(s.CacheBreaks, func(sum *winnowv1.CacheBreak) bool { return sum.Cause == b.Cause })
	if i < 0 {
		i = len(s.CacheBreaks)
		s.CacheBreaks = append(s.CacheBreaks, &winnowv1.CacheBreak{Cause: b.Cause})
	}
	sum := s.CacheBreaks[i]
	sum.Calls++
	sum.Tokens += b.Tokens
	sum.Cost += b.Cost
	slices.SortStableFunc(s.CacheBreaks, func(a, b *winnowv1.CacheBreak) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Tokens, a.Tokens))
	})
}
