package benchmarks

import (
	"context"
	"fmt"

	"github.com/winnow/winnow/benchmarks/internal/dataset"
	"github.com/winnow/winnow/benchmarks/internal/metric"
	"github.com/winnow/winnow/client"
)

// People reports on what users ask of an assistant that knows them, by default at 600
// tokens: the share of their needs that a prompt meets, the share of prompts that hold only
// what is no longer true, and the tokens wasted on messages that need nothing. The path is
// that of people.json or of its folder.
func People(ctx context.Context, server *client.Client, path string, opts Options) (*Report, error) {
	return runMemorySuite(ctx, memorySuite{"people", dataset.People, memoryRun.measurePersonal, []int{600}}, server, path, opts)
}

// Preferences reports how much of a stated preference is in the prompt for a later request
// that depends on it, by default at 1,000 tokens. The path is that of users.jsonl, made
// from PrefEval (Zhao et al. 2025), or of its folder.
func Preferences(ctx context.Context, server *client.Client, path string, opts Options) (*Report, error) {
	return runMemorySuite(ctx, memorySuite{"preferences", dataset.Preferences, memoryRun.measurePersonal, []int{1000}}, server, path, opts)
}

func (r memoryRun) measurePersonal(ctx context.Context, s system, q memoryQuestion) (out []measurement, err error) {
	var turns []turnRef
	if s.baseline {
		if turns, err = r.rankTurns(ctx, s, q); err != nil {
			return nil, err
		}
	}
	for _, size := range r.Budgets {
		p, err := r.promptFor(ctx, s, q, turns, size)
		if err != nil {
			return nil, err
		}
		add := func(figure string, value float64) {
			out = append(out, measurement{fmt.Sprintf("%s@%d", figure, size), value})
		}
		switch {
		case len(q.Evidence) > 0:
			add("evidence", metric.Evidence(p.text(), q.Evidence))
		case len(q.Needs) == 0:
			bare, err := r.baselinePrompt(q, nil, size, false)
			if err != nil {
				return nil, err
			}
			add("waste", float64(max(p.tokens-bare.tokens, 0)))
		default:
			met := metric.Met(p.text(), q.Needs)
			if add("met", met); len(q.Stale) > 0 {
				var stale float64
				if met < 1 {
					stale = metric.Met(p.text(), [][]string{q.Stale})
				}
				add("only-stale", stale)
			}
		}
	}
	return out, nil
}
