package engine

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// recheckAfter is about how long another replica needs for the items that it claimed.
const recheckAfter = 200 * time.Millisecond

// A job is one pass over a scope's items, in order of id.
type job struct {
	target
	after   int64 // the last id handed out
	skipped int64 // the lowest id that another replica had claimed, or 0
	more    bool  // whether there may be items after it
	working int   // claims not yet released
	waiters int
	served  int64 // when it was last taken, on the queue's clock
	err     error // why some items failed
	retryAt time.Time
	ended   chan struct{} // closed when the pass ends or fails
	reading sync.Mutex
}

// A queue shares workers between tenants in turn, and within a tenant between
// its scopes.
type queue struct {
	mu      sync.Mutex
	jobs    map[target]*job
	tenants map[string]int64 // when each was last served
	done    map[target]int64 // where the last complete pass ended, and so where the next begins
	clock   int64
	changed chan struct{} // closed and replaced when there may be work
}

func newQueue() *queue {
	return &queue{jobs: map[target]*job{}, tenants: map[string]int64{}, done: map[target]int64{}, changed: make(chan struct{})}
}

func (q *queue) wake() {
	close(q.changed)
	q.changed = make(chan struct{})
}

func (q *queue) wakeAfter(d time.Duration) {
	time.AfterFunc(d, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.wake()
	})
}

func (q *queue) add(t target) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.start(t)
}

func (q *queue) start(t target) *job {
	j := q.jobs[t]
	if j == nil {
		j = &job{target: t, after: q.done[t], ended: make(chan struct{})}
		q.jobs[t] = j
	}
	j.more = true
	q.wake()
	return j
}

func (q *queue) busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs {
		if j.err == nil {
			return true
		}
	}
	return false
}

func (q *queue) wait(ctx context.Context, t target) error {
	q.mu.Lock()
	j := q.start(t)
	if j.err != nil {
		// Someone is asking, so what failed is tried again now.
		j.after = q.done[t]
		j.err = nil
		j.retryAt = time.Time{}
	}
	j.waiters++
	ended := j.ended
	q.mu.Unlock()

	select {
	case <-ended:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	j.waiters--
	return cmp.Or(ctx.Err(), j.err)
}

// take picks the next job, and clears its more flag. Only advance and add set that
// again, so an add that comes during the claim is never missed.
func (q *queue) take(onlyAwaited bool) (next *job, after int64, changed <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for _, j := range q.jobs {
		if !j.more || now.Before(j.retryAt) || onlyAwaited && j.waiters == 0 {
			continue
		}
		if next == nil || cmp.Or(
			cmp.Compare(q.tenants[j.tenant], q.tenants[next.tenant]),
			cmp.Compare(min(next.waiters, 1), min(j.waiters, 1)),
			cmp.Compare(j.served, next.served),
		) < 0 {
			next = j
		}
	}
	if next == nil {
		return nil, 0, q.changed
	}
	q.clock++
	q.tenants[next.tenant], next.served = q.clock, q.clock
	next.more = false
	next.working++
	return next, next.after, nil
}

func (q *queue) advance(j *job, after int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j.after, j.more = after, true
	q.wake()
}

// skip notes that an item, and perhaps some after it, are claimed by another replica.
func (q *queue) skip(j *job, item int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j.skipped = min(cmp.Or(j.skipped, item), item)
}

// release ends a claim. After a failure the job backs off, then goes on past the
// items that failed, so that one bad text cannot hold up the rest.
func (q *queue) release(j *job, err error, backoff time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j.working--
	switch {
	case err != nil:
		j.err, j.more = err, true
		j.retryAt = time.Now().Add(backoff)
		close(j.ended)
		j.ended = make(chan struct{})
		q.wakeAfter(backoff)
	case j.more || j.working > 0:
	case j.err != nil:
		// Another pass, for the items that failed.
		j.after = q.done[j.target]
		j.err = nil
		j.more = true
		q.wake()
	case j.skipped != 0:
		// The pass is not complete until the other replica has done them, or has lost its claim.
		j.after = j.skipped - 1
		j.skipped, j.more = 0, true
		j.retryAt = time.Now().Add(recheckAfter)
		q.wakeAfter(recheckAfter)
	default:
		close(j.ended)
		delete(q.jobs, j.target)
		q.done[j.target] = j.after
	}
}
