package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/benchmarks/internal/report"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/fault"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A run is one suite under way.
type run struct {
	Options
	server  *client.Client
	systems []system
	wait    bool // for every vector, before asking
	report  report.Report

	mu sync.Mutex // guards Progress and what follows
	// The least share of its items that had vectors, in any search that used them.
	coverage float64
	notes    []string
}

func newRun(ctx context.Context, suite string, server *client.Client, opts Options, conversations bool) (*run, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	systems, err := opts.systems(conversations)
	if err != nil {
		return nil, err
	}
	for _, s := range systems {
		if err := checkSignals(ctx, server, s, conversations); err != nil {
			return nil, err
		}
	}
	opts.Model = cmp.Or(opts.Model, "gpt-4o")
	opts.Budgets = slices.Compact(slices.Sorted(slices.Values(opts.Budgets)))
	return &run{
		Options: opts, server: server, systems: systems, report: report.Report{Suite: suite}, coverage: 1,
		wait: !opts.NoWait && slices.ContainsFunc(systems, system.usesVectors),
	}, nil
}

// checkSignals has the server refuse an unknown signal now, not after minutes of
// embedding. It does that before it looks for the collection or user.
func checkSignals(ctx context.Context, server *client.Client, s system, conversations bool) (err error) {
	const nobody = "bench-none"
	switch {
	case len(s.ranking.Without) == 0:
	case conversations:
		_, err = server.Recall(ctx, &winnowv1.RecallRequest{User: nobody, Query: nobody, Ranking: s.ranking})
	default:
		_, err = server.Search(ctx, &winnowv1.SearchRequest{Collections: []string{nobody}, Query: nobody, Ranking: s.ranking})
	}
	if refusal := status.Convert(err); refusal.Code() == codes.InvalidArgument {
		return fault.Invalid.Errorf("the system %q: %s", s.name, refusal.Message())
	}
	return nil // any other failure will come again
}

// A task is one question, to be put to each system.
type task struct {
	id, set string
	groups  []string
	measure func(context.Context, system) ([]measurement, error)
}

type measurement struct {
	figure string
	value  float64
}

// ask runs the tasks on each system, and adds the figures of their groups to
// the report.
func (r *run) ask(ctx context.Context, tasks []task) error {
	if len(tasks) == 0 {
		return errors.New("there are no questions to ask")
	}
	for _, s := range r.systems {
		results := make([][]measurement, len(tasks))
		err := r.each(ctx, "asking "+s.name, len(tasks), func(ctx context.Context, i int) (err error) {
			if results[i], err = tasks[i].measure(ctx, s); err != nil {
				return fmt.Errorf("%s, question %s: %w", s.name, tasks[i].id, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		r.tally(s, tasks, results)
	}
	return nil
}

func (r *run) tally(s system, tasks []task, results [][]measurement) {
	type key struct {
		place         int // of the group among its task's, which orders the rows
		group, figure string
	}
	var keys []key
	cases := map[key][]report.Case{}
	for i, t := range tasks {
		for place, group := range t.groups {
			for _, m := range results[i] {
				k := key{place, group, m.figure}
				if cases[k] == nil {
					keys = append(keys, k)
				}
				cases[k] = append(cases[k], report.Case{ID: t.id, Value: m.value, Set: t.set})
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b key) int { return cmp.Compare(a.place, b.place) })
	for _, k := range keys {
		r.report.Add(s.name, k.group, k.figure, cases[k])
	}
}

// each calls f for 0 to n-1, as many at once as there are cores.
func (r *run) each(parent context.Context, stage string, n int, f func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(runtime.GOMAXPROCS(0))
	done := 0
	r.progress(stage, 0, n)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			if err := f(ctx, i); err != nil {
				return err
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			done++
			r.progress(stage, done, n)
			return nil
		})
	}
	return cmp.Or(group.Wait(), parent.Err())
}

func (r *run) progress(stage string, done, total int) {
	if r.Progress != nil {
		r.Progress(stage, done, total)
	}
}

// saw records how much of what a system searched had vectors.
func (r *run) saw(s system, c *winnowv1.Coverage) {
	if s.usesVectors() && c.GetItems() > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.coverage = min(r.coverage, float64(c.GetWithVectors())/float64(c.GetItems()))
	}
}

// note adds to the report's notes, each once.
func (r *run) note(notes ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, n := range notes {
		r.notes = appendNew(r.notes, n)
	}
}

func (r *run) finish() *Report {
	if r.coverage < 1 {
		r.note(fmt.Sprintf("Vectors were missing: as little as %.0f%% of what was searched had one.", math.Floor(100*r.coverage)))
	}
	r.report.Notes = r.notes
	return &Report{&r.report}
}

// appendNew appends v unless the list holds it.
func appendNew[T comparable](list []T, v T) []T {
	if slices.Contains(list, v) {
		return list
	}
	return append(list, v)
}
