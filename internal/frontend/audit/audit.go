// Package audit shows where a saved conversation's tokens went, and what Winnow
// would have sent. It is a client of the gRPC API.
package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/meter"
	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// minCached is the shortest prefix that OpenAI and Anthropic cache.
const minCached = 1024

// Options say what to compare a transcript with.
type Options struct {
	Model  string
	Budget int            // 0 to compact by cost
	Models []budget.Model // beyond the built-in table
	// Overhead is the tokens that Winnow's tools would have added to each logged call.
	Overhead int
	// Progress, if set, is told how many calls have been replayed.
	Progress func(done, total int)
}

// Report is an audit. A call is taken to have come before each assistant message,
// and to have sent all the messages before it.
type Report struct {
	Model    string `json:"model"`
	Budget   int    `json:"budget"`
	Messages int    `json:"messages"`
	Calls    int    `json:"calls"`
	// Uses divides the tokens of all the calls by kind.
	Uses []Use `json:"uses"`
	// Costliest are the tool outputs on which the most were spent.
	Costliest []Output `json:"costliest"`

	Whole Bill `json:"whole"`
	// Winnow is a forecast. If there is a Recorded, it is counted as that is, with the output.
	Winnow Bill `json:"winnow"`
	// Recorded is what the provider reported, if the file says.
	Recorded *Bill `json:"recorded,omitempty"`
}

// Direct returns the bill that Winnow's is to be compared with.
func (r Report) Direct() Bill {
	if r.Recorded != nil {
		return *r.Recorded
	}
	return r.Whole
}

// Bill adds up the prompts of a conversation.
type Bill struct {
	Tokens  int `json:"tokens"`
	Cached  int `json:"cached"`
	Largest int `json:"largest"`
	// OverBudget counts the prompts larger than the budget.
	OverBudget int `json:"over_budget"`
	// CacheBreaks counts the calls that read less than half of the prompt before from the cache.
	CacheBreaks int `json:"cache_breaks"`
	// Cost is in US dollars; 0 if the model's prices are not known.
	Cost float64 `json:"cost"`
}

var errNoCall = errors.New("it records no call: no assistant message follows a user's")

// Run audits a transcript. It leaves nothing stored.
func Run(ctx context.Context, api *client.Client, t transcript.Transcript, opts Options) (r Report, err error) {
	model, _ := budget.LookupModel(opts.Model, opts.Models)
	counter, err := budget.NewCounter(model)
	if err != nil {
		return r, err
	}
	calls := findCalls(t.Messages)
	if len(calls) == 0 {
		return r, errNoCall
	}
	r = Report{Model: opts.Model, Budget: opts.Budget, Messages: len(t.Messages), Calls: len(calls)}
	_, _, whole := breakDown(t, calls, counter)
	t.Tools = slices.Concat(t.Tools, unlogged(t, fitScale(t.Billed, whole), model))
	r.Uses, r.Costliest, whole = breakDown(t, calls, counter)
	fitted, err := replay(ctx, api, t, calls, opts)
	if err != nil {
		return r, err
	}
	r.Whole, r.Winnow = bill(asCounted(whole), model, opts.Budget), bill(asCounted(fitted), model, opts.Budget)
	if len(t.Billed) > 0 {
		var recorded []upstream.Usage
		for _, call := range t.Billed {
			recorded = append(recorded, call.Usage)
		}
		r.Recorded = new(bill(recorded, model, opts.Budget))
		r.Winnow = bill(withOverhead(forecast(t.Billed, fitted, fitScale(t.Billed, whole)), opts.Overhead), model, opts.Budget)
	}
	return r, nil
}

// findCalls returns the position of each reply.
func findCalls(messages []chat.Message) (calls []int) {
	asked := false
	for i, m := range messages {
		if asked && m.Role() == chat.Assistant && !m.Continues(messages[i-1]) {
			calls = append(calls, i)
		}
		asked = asked || m.FromUser()
	}
	return calls
}

func bill(calls []upstream.Usage, model budget.Model, limit int) (b Bill) {
	last := 0
	for _, call := range calls {
		b.Tokens += call.Input
		b.Cached += call.Cached
		b.Largest = max(b.Largest, call.Input)
		b.Cost += meter.Cost(model, call)
		if limit > 0 && call.Input > limit {
			b.OverBudget++
		}
		if last >= minCached && call.Cached < last/2 {
			b.CacheBreaks++
		}
		last = call.Input
	}
	return b
}
