package engine

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/index/vector"
)

const (
	// demandDeadline is three times what twenty chunks take on two cores.
	demandDeadline = 2 * time.Second
	// maxDemands is how many queries may be embedding or waiting to. Those
	// after them would only wait out the deadline.
	maxDemands = 4
)

// demand admits queries to embed their own candidates, one at a time.
type demand struct{ slots, running chan struct{} }

func newDemand() demand {
	return demand{slots: make(chan struct{}, maxDemands), running: make(chan struct{}, 1)}
}

// Fill embeds and stores as many of the items as it can within a deadline, first
// ones first, on every core. Running out of time, slots or disk is not an error.
func (b *backfiller) Fill(ctx context.Context, ids []int64) error {
	select {
	case b.demand.slots <- struct{}{}:
		defer func() { <-b.demand.slots }()
	default:
		return nil
	}
	timed, cancel := context.WithTimeout(ctx, demandDeadline)
	defer cancel()
	select {
	case b.demand.running <- struct{}{}:
		defer func() { <-b.demand.running }()
	case <-timed.Done():
		return ctx.Err()
	}
	defer b.queries.enter()()

	items, err := b.record.Items(ctx, ids)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	vectors := make(map[int64]vector.Packed, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(items, b.model.Batch()) {
		group.Go(func() error {
			packed, err := b.pack(timed, batch)
			mu.Lock()
			defer mu.Unlock()
			for i, v := range packed {
				vectors[batch[i].ID] = v
			}
			return err
		})
	}
	if err := group.Wait(); err != nil && timed.Err() == nil {
		return err
	}
	if err := b.record.PutVectors(ctx, b.model.Space(), vectors); !fault.Full.Is(err) {
		return err
	}
	return nil
}

// A gate lets background work yield while queries use the model.
type gate struct{ active atomic.Int32 }

func (g *gate) enter() (leave func()) {
	g.active.Add(1)
	return func() { g.active.Add(-1) }
}

// yield returns when no query is active, or after limit.
func (g *gate) yield(limit time.Duration) {
	for deadline := time.Now().Add(limit); g.active.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}
