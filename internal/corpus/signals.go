package corpus

import (
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/retrieve"
)

// signals weighs the evidence for a chunk, in log-odds.
type signals struct {
	retrieve.Signals
	// fileName weighs the share of its file's name that the query holds.
	fileName float64
	// supporting is added for tests, examples and generated code.
	supporting float64
}

// defaults were fitted on the tuning halves of the benchmarks; docs/benchmarks.md
// shows what each is worth.
var defaults = signals{
	Signals: retrieve.Signals{
		Keyword: 3.5, Vector: 4, Parent: 1.5, Nearby: 2, Preceding: []float64{0.8}, Following: []float64{0.8}, Definition: 6,
	},
	fileName:   3.5,
	supporting: -4.5,
}

// switches turn signals off, by the names that the API gives them.
var switches = map[string]func(*signals){
	"all":        func(s *signals) { *s = signals{} },
	"document":   func(s *signals) { s.Parent = 0 },
	"neighbours": func(s *signals) { s.Nearby, s.Preceding, s.Following = 0, nil, nil },
	"definition": func(s *signals) { s.Definition = 0 },
	"filename":   func(s *signals) { s.fileName = 0 },
	"supporting": func(s *signals) { s.supporting = 0 },
}

func signalsWithout(names []string) (signals, error) {
	s := defaults
	for _, name := range names {
		off, ok := switches[name]
		if !ok {
			return s, fault.Invalid.Errorf("ranking.without: %q is not one of %q", name, slices.Sorted(maps.Keys(switches)))
		}
		off(&s)
	}
	return s, nil
}
