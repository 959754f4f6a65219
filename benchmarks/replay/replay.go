// Package replay plays recorded agent runs through a policy for keeping a
// conversation within a budget, and scores the prompts that it makes.
//
// The scores measure what reaches a model, not what the model then does.
package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
)

// Prices of a token relative to the plain input price, and the shortest prefix
// that providers cache.
const (
	cacheRead  = 0.1
	cacheWrite = 1.25
	minCached  = 1024
)

// A Policy makes a prompt from a history. Within a run, each call's history
// extends the one before, so a policy may keep state under the run's id.
type Policy interface {
	Prompt(ctx context.Context, runID string, history []chat.Message, budget int) ([]chat.Message, error)
}

// PolicyFunc is a function that is a [Policy].
type PolicyFunc func(ctx context.Context, runID string, history []chat.Message, budget int) ([]chat.Message, error)

// Prompt calls f.
func (f PolicyFunc) Prompt(ctx context.Context, runID string, history []chat.Message, budget int) ([]chat.Message, error) {
	return f(ctx, runID, history, budget)
}

// Score is how a policy did over some runs.
type Score struct {
	Calls      int `json:"calls"`
	OverBudget int `json:"over_budget"`
	// Invalid counts prompts that part a tool call from its result.
	Invalid int `json:"invalid"`
	// TaskLost and LatestLost count prompts that lack the first and the latest
	// user message, word for word.
	TaskLost   int `json:"task_lost"`
	LatestLost int `json:"latest_lost"`
	// Identifiers is the share that prompts held of the identifiers that the next
	// tool call took from earlier turns, where the history was over the budget.
	Identifiers float64 `json:"identifiers"`
	// Lines is the same for the lines that it quoted, averaged over calls.
	Lines float64 `json:"lines"`
	// OutputLines is Lines for only those that a tool had shown. Most quoted lines
	// are the agent's own, and survive any policy that prunes only output.
	OutputLines float64 `json:"output_lines"`
	// Cost is the mean of the tokens billed for a call, at the cache's prices.
	Cost float64 `json:"cost"`
}

// Play asks the policy for a prompt before each assistant message of each run.
func Play(ctx context.Context, policy Policy, runs []Run, counter *budget.Counter, limit int) (Score, error) {
	t := tally{counter: counter, limit: limit}
	for _, run := range runs {
		if err := t.play(ctx, policy, run); err != nil {
			return Score{}, fmt.Errorf("run %s: %w", run.ID, err)
		}
	}
	t.Identifiers, t.Lines, t.OutputLines, t.Cost = t.identifiers.or(1), t.lines.or(1), t.outputLines.or(1), t.cost.or(0)
	return t.Score, nil
}

type tally struct {
	Score
	counter                               *budget.Counter
	limit                                 int
	identifiers, lines, outputLines, cost mean
}

type mean struct{ sum, n float64 }

func (m *mean) add(sum, n float64) { m.sum, m.n = m.sum+sum, m.n+n }

func (m mean) or(empty float64) float64 {
	if m.n == 0 {
		return empty
	}
	return m.sum / m.n
}

func (t *tally) play(ctx context.Context, policy Policy, run Run) error {
	var last []chat.Message
	texts := plainTexts(run.Messages)
	historyTokens := tokens(t.counter, nil)
	for i, next := range run.Messages {
		if history := run.Messages[:i:i]; next.Role() == chat.Assistant && i > 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			prompt, err := policy.Prompt(ctx, run.ID, history, t.limit)
			if err != nil {
				return fmt.Errorf("before message %d: %w", i, err)
			}
			t.check(history, prompt)
			t.bill(last, prompt)
			if historyTokens > t.limit {
				t.recall(needs(history, texts[:i], next), prompt)
			}
			last = prompt
		}
		historyTokens += t.counter.Message(next)
	}
	return nil
}

func (t *tally) check(history, prompt []chat.Message) {
	t.Calls++
	if tokens(t.counter, prompt) > t.limit {
		t.OverBudget++
	}
	if chat.Validate(prompt) != nil {
		t.Invalid++
	}
	users := slices.DeleteFunc(slices.Clone(history), func(m chat.Message) bool { return !m.FromUser() })
	if len(users) > 0 && !holdsUser(prompt, users[0]) {
		t.TaskLost++
	}
	if len(users) > 0 && !holdsUser(prompt, users[len(users)-1]) {
		t.LatestLost++
	}
}

func (t *tally) bill(last, prompt []chat.Message) {
	cached := 0
	for i := 0; i < min(len(last), len(prompt)) && last[i].Equal(prompt[i]); i++ {
		cached += t.counter.Message(prompt[i])
	}
	if cached < minCached {
		cached = 0
	}
	t.cost.add(cacheRead*float64(cached)+cacheWrite*float64(tokens(t.counter, prompt)-cached), 1)
}

func (t *tally) recall(need need, prompt []chat.Message) {
	texts := plainTexts(prompt)
	t.identifiers.add(held(texts, need.identifiers, containsWord), float64(len(need.identifiers)))
	addShare := func(m *mean, lines []string) {
		if len(lines) > 0 {
			m.add(held(texts, lines, containsLine)/float64(len(lines)), 1)
		}
	}
	addShare(&t.lines, need.lines)
	addShare(&t.outputLines, need.outputLines)
}

func tokens(counter *budget.Counter, messages []chat.Message) int {
	return counter.Request(budget.Request{Messages: messages})
}
