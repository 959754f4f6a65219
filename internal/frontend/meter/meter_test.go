package meter

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// At these prices, a cost is in the tokens that are read from the cache.
var model = budget.Model{Name: "claude-sonnet-4-6", InputPrice: 10 * million, CacheReadPrice: million, CacheWritePrice: 12.5 * million, OutputPrice: 50 * million}

// prompt has a message for each word, of which the first is the instructions.
func prompt(words string) Prompt {
	var messages []chat.Message
	for i, word := range strings.Fields(words) {
		role := []chat.Role{chat.Assistant, chat.User}[i%2]
		if i == 0 {
			role = chat.System
		}
		messages = append(messages, chat.New(chat.Anthropic, role, word))
	}
	return NewPrompt(model.Name, nil, messages)
}

// reading counts 10,000 tokens for each word.
func reading(minute int, asked, sent string, cached, compactions int) Reading {
	tokens := func(words string) int { return 10000 * len(strings.Fields(words)) }
	return Reading{
		Time: time.Unix(int64(60*minute), 0), Model: model, Asked: prompt(asked), Sent: prompt(sent), Compactions: compactions,
		AskedTokens: tokens(asked), SentTokens: tokens(sent),
		Usage: upstream.Usage{Input: tokens(sent), Cached: cached, Written: tokens(sent) - cached},
	}
}

func TestCostHasEachPrice(t *testing.T) {
	u := upstream.Usage{Input: 1000, Cached: 400, Written: 300, WrittenForAnHour: 100, Output: 10}
	if got, want := Cost(model, u), 400+300*10+200*12.5+100*20+10*50.0; math.Abs(got-want) > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACompactionIsALossUntilItPays(t *testing.T) {
	var a Account
	for i, c := range []struct {
		Reading
		spent, direct float64
	}{
		{reading(0, "s a b c d e", "s a b c d e", 0, 0), 750000, 750000},
		{reading(1, "s a b c d e f g", "s summary f g", 10000, 1), 385000, 310000},
		{reading(2, "s a b c d e f g h i", "s summary f g h i", 40000, 1), 290000, 330000},
		// The cache would have gone in the pause either way.
		{reading(30, "s a b c d e f g h i j k", "s summary f g h i j k", 0, 1), 1000000, 1500000},
	} {
		if call := a.Add(c.Reading); math.Abs(call.Spent.Cost-c.spent) > 1 || math.Abs(call.Direct.Cost-c.direct) > 1 {
			t.Errorf("call %d cost %v against %v, want %v and %v", i, call.Spent.Cost, call.Direct.Cost, c.spent, c.direct)
		}
	}
	past := reading(31, "s a b c d e f g h i j k l m", "s summary f g h i j k l m", 80000, 1)
	past.Limit = 130000
	if call := a.Add(past); call.Direct.Cost != call.Spent.Cost {
		t.Errorf("a saving is claimed where the agent would have compacted: %v", call)
	}
}

func TestWinnowsOwnToolsAreALoss(t *testing.T) {
	r := reading(0, "s a", "s a", 0, 0)
	r.Overhead = 1000
	if call := new(Account).Add(r); math.Abs(call.Spent.Cost-call.Direct.Cost-12500) > 1 {
		t.Errorf("got %v", call)
	}
}

func TestWhatBrokeTheCache(t *testing.T) {
	for want, r := range map[string]Reading{
		"":             reading(1, "s a b c d e", "s a b c d e", 40000, 0),
		"unknown":      reading(1, "s a b c d e", "s a b c d e", 0, 0),
		"expired":      reading(6, "s a b c d e", "s a b c d e", 0, 0),
		"instructions": reading(1, "t a b c d e", "t a b c d e", 0, 0),
		"history":      reading(1, "s a b x", "s a b x", 30000, 0),
		"compaction":   reading(1, "s a b c d e", "s summary d e", 10000, 1),
		"rewrite":      reading(1, "s a b c d e", "s x b c d e", 10000, 0),
	} {
		var a Account
		a.Add(reading(0, "s a b c", "s a b c", 0, 0))
		if got := a.Add(r).GetCacheBreak().GetCause(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
