// Package follow keeps an index up to date with the record's log.
//
// Catching up, recovering from a crash and rebuilding are one thing: applying
// the log from wherever the index says that it stands.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Op is a kind of change.
type Op int

// The kinds of change. The numbers are stored.
const (
	Added    Op = 1 // an item was written
	Removed  Op = 2 // an item was deleted, and its vectors with it
	Embedded Op = 3 // an item got a vector
)

// Change is one entry of the log. It holds no text.
type Change struct {
	Seq   int64 // rises in commit order within a tenant
	Op    Op
	Scope retrieve.Scope
	Item  retrieve.Ref
}

// Log is the record's list of changes.
type Log interface {
	// Tenants returns every tenant that has written anything.
	Tenants(ctx context.Context) ([]string, error)
	// Head returns the number of a tenant's last change.
	Head(ctx context.Context, tenant string) (int64, error)
	// Changes returns up to limit of a tenant's changes after seq, in order.
	Changes(ctx context.Context, tenant string, after int64, limit int) ([]Change, error)
}

// Index is something derived from the record. A Follower makes one call of Apply at a
// time for each tenant, and different tenants' at once.
type Index interface {
	// Cursor returns the last change of tenant that the index is sure to hold.
	Cursor(ctx context.Context, tenant string) (int64, error)
	// Apply takes in changes, reading what it needs from the record, where an
	// item may be gone by now. Applying a change again does no harm.
	Apply(ctx context.Context, tenant string, changes []Change) error
	// Reset empties the index.
	Reset(ctx context.Context) error
}

// A Lock runs f while no other process runs one of that name.
type Lock func(ctx context.Context, name string, f func() error) error

// ErrAhead means that an index holds changes that the log does not, as it does when
// the record has been put back to an earlier state.
var ErrAhead = errors.New("the index is ahead of the record")

const (
	// batch bounds the memory of one step, at about 4 MB of text.
	batch = 4096
	// smallBatch is the most that a step takes in without waiting for other tenants' steps.
	smallBatch = 256
	// batchDelay is how long small writes are left to accumulate, since an index takes
	// in a hundred items about as fast as one.
	batchDelay = 50 * time.Millisecond
	// pollEvery is how soon a failure is retried, and a dead replica's writes are applied.
	pollEvery = 5 * time.Second
)

// Follower feeds one index from the log. It is safe for concurrent use. Each time, it
// asks the index where it stands, since the index may be shared, or lost.
type Follower struct {
	name  string
	log   Log
	index Index
	lock  Lock
	wake  chan struct{}
	// large is held for a large step, so that those take memory and cores one at a time.
	large turn
	lanes sync.Map // a tenant to its *lane
}

// A lane is one tenant's way into the index.
type lane struct {
	busy turn                  // held while applying
	last atomic.Pointer[int64] // the cursor at which the last step ended
}

// A turn is a mutex for which waiting can be cancelled.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) end() { <-t }

// New returns a follower that feeds the index of a name, such as "keyword", from log.
func New(name string, log Log, index Index, lock Lock) *Follower {
	return &Follower{name: name, log: log, index: index, lock: lock, wake: make(chan struct{}, 1), large: make(turn, 1)}
}

func (f *Follower) laneOf(tenant string) *lane {
	l, ok := f.lanes.Load(tenant)
	if !ok {
		l, _ = f.lanes.LoadOrStore(tenant, &lane{busy: make(turn, 1)})
	}
	return l.(*lane)
}

// CatchUp returns once the index holds every write of tenant that was committed
// before the call. A reader calls it first, so a writer need not wait for it.
func (f *Follower) CatchUp(ctx context.Context, tenant string) error {
	// Most of the time nothing is new, and then readers do not queue. Nor do they
	// chase a long ingest: what it writes from now on is not theirs to wait for.
	before := f.laneOf(tenant).last.Load()
	cursor, head, err := positions(ctx, f.log, f.index, tenant)
	for err == nil && cursor < head {
		cursor, err = f.advance(ctx, tenant, cursor, head, before)
	}
	if err != nil {
		return fmt.Errorf("the %s index: %w", f.name, err)
	}
	return nil
}

// positions returns an index's cursor and the log's head for a tenant, or [ErrAhead].
func positions(ctx context.Context, log Log, index Index, tenant string) (cursor, head int64, err error) {
	if cursor, err = index.Cursor(ctx, tenant); err != nil {
		return 0, 0, err
	}
	head, err = log.Head(ctx, tenant)
	if err == nil && cursor > head {
		err = ErrAhead
	}
	return cursor, head, err
}

// CheckCursors returns [ErrAhead] if an index is ahead of the log for any tenant. A
// follower finds that too, but only until new writes carry the log past the cursor.
func CheckCursors(ctx context.Context, log Log, index Index) error {
	tenants, err := log.Tenants(ctx)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		if _, _, err := positions(ctx, log, index, tenant); err != nil {
			return err
		}
	}
	return nil
}

// advance applies one batch, one of a tenant's callers at a time, and returns the new cursor. One
// step usually serves all who waited for it, which spares each of them the lock and the index.
func (f *Follower) advance(ctx context.Context, tenant string, cursor, head int64, before *int64) (_ int64, err error) {
	l := f.laneOf(tenant)
	if err := l.busy.take(ctx); err != nil {
		return 0, err
	}
	defer l.busy.end()
	if last := l.last.Load(); last != before {
		if cursor = *last; cursor >= head {
			return cursor, nil
		}
	}
	limit := smallBatch
	if head-cursor > smallBatch { // the numbers between may be other tenants'
		next, err := f.log.Changes(ctx, tenant, cursor, smallBatch+1)
		if err != nil {
			return 0, err
		} else if len(next) > smallBatch {
			if err := f.large.take(ctx); err != nil {
				return 0, err
			}
			defer f.large.end()
			limit = batch
		}
	}
	err = f.lock(ctx, f.name+" "+tenant, func() (err error) {
		cursor, err = f.step(ctx, tenant, head, limit)
		return err
	})
	if err == nil {
		l.last.Store(new(cursor))
	}
	return cursor, err
}

// step applies a batch, unless another has brought the index to head meanwhile, and
// returns the new cursor.
func (f *Follower) step(ctx context.Context, tenant string, head int64, limit int) (int64, error) {
	cursor, err := f.index.Cursor(ctx, tenant)
	if err != nil || cursor >= head {
		return cursor, err
	}
	changes, err := f.log.Changes(ctx, tenant, cursor, limit)
	if len(changes) == 0 || err != nil {
		return head, err
	}
	return changes[len(changes)-1].Seq, f.index.Apply(ctx, tenant, changes)
}

// CatchUpAll is CatchUp for every tenant. It goes on past a tenant that fails, and
// returns the first error. [ErrAhead] stops it, since the whole index must be rebuilt.
func (f *Follower) CatchUpAll(ctx context.Context) error {
	tenants, err := f.log.Tenants(ctx)
	if err != nil {
		return err
	}
	var first error
	for _, tenant := range tenants {
		err := f.CatchUp(ctx, tenant)
		if errors.Is(err, ErrAhead) || err != nil && ctx.Err() != nil {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// Wake tells Run that the log has grown. It does not block.
func (f *Follower) Wake() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Run catches up now, after each Wake and every few seconds, so that readers seldom
// have to. It returns when ctx ends.
func (f *Follower) Run(ctx context.Context, log *slog.Logger) {
	for failing := false; ; {
		err := f.CatchUpAll(ctx)
		if errors.Is(err, ErrAhead) {
			log.Warn("rebuilding an index", "cause", err)
			err = f.Rebuild(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			log.Error("an index is behind the record", "error", err)
		case err == nil && failing:
			log.Info("an index has caught up", "index", f.name)
		}
		failing = err != nil
		select {
		case <-f.wake:
			time.Sleep(batchDelay)
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

// Rebuild empties the index and fills it again. Readers wait for it meanwhile.
func (f *Follower) Rebuild(ctx context.Context) error {
	if err := f.index.Reset(ctx); err != nil {
		return fmt.Errorf("the %s index: %w", f.name, err)
	}
	return f.CatchUpAll(ctx)
}
