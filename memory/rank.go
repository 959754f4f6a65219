package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

type signals struct {
	retrieve.Signals
}

func signalsWithout(names []string) (signals, error) {
	s := signals{Signals: retrieve.Signals{Parent: 0.3, Next: []float64{0.3, 0.15}, Previous: []float64{0.2, 0.1}}}
	if len(names) > 0 {
		s = signals{}
	}
	return s, nil
}

type ranker struct {
	signals
	period period
	dated  bool
}

func newRanker(q Query, s signals) *ranker {
	r := &ranker{signals: s}
	r.period, r.dated = periodOf(q.Text, cmp.Or(q.Now, q.AsOf, time.Now()))
	return r
}

func (r *ranker) nearness(from, to time.Time) float64 {
	if !r.dated || to.Before(r.period.start) || !from.Before(r.period.end) {
		return 0
	}
	return 1
}

func (r *ranker) rank(turns []TurnHit) {
	slices.SortFunc(turns, func(a, b TurnHit) int {
		return cmp.Or(cmp.Compare(b.Hit.Score, a.Hit.Score), b.Time.Compare(a.Time), cmp.Compare(a.Item.ID, b.Item.ID))
	})
}
