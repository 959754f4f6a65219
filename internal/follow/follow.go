// Package follow keeps an index up to date with the record's log.
//
// Catching up, recovering from a crash and rebuilding are one thing: applying
// the log from wherever the index says that it stands.
package follow

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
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

// Index is something derived from the record. A Follower makes one call at a time.
type Index interface {
	// Cursor returns the last change of tenant that the index is sure to hold.
	Cursor(ctx context.Context, tenant string) (int64, error)
	// Apply takes in changes, reading what it needs from the record, where an
	// item may be gone by now. Applying a change again does no harm.
	Apply(ctx context.Context, tenant string, changes []Change) error
}

const (
	// batch bounds the memory of one step, at about 4 MB of text.
	batch = 4096
	// gather is how long small writes are left to pile up, since an index takes
	// in a hundred items about as fast as one.
	gather = 50 * time.Millisecond
)

// Follower feeds one index from the log. It is safe for concurrent use.
type Follower struct {
	log   Log
	index Index
	wake  chan struct{}
	turn  chan struct{} // held while applying; a channel, so that waiting can be cancelled

	mu      sync.Mutex
	cursors map[string]int64
	// versions holds the last change that added or removed an item of each scope.
	versions map[retrieve.Scope]int64
}

// New returns a follower that feeds index from log.
func New(log Log, index Index) *Follower {
	return &Follower{
		log: log, index: index,
		wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		cursors: map[string]int64{}, versions: map[retrieve.Scope]int64{},
	}
}

// CatchUp returns once the index holds every write of tenant that was committed
// before the call. A reader calls it first, so a writer need not wait for it.
func (f *Follower) CatchUp(ctx context.Context, tenant string) error {
	head, err := f.log.Head(ctx, tenant)
	for err == nil {
		// Most of the time nothing is new, and then readers do not queue. Nor do they
		// chase a long ingest: what it writes from now on is not theirs to wait for.
		if cursor, ok := f.cursor(tenant); ok && cursor >= head {
			break
		}
		var applied int
		if applied, err = f.step(ctx, tenant); applied < batch {
			break
		}
	}
	return err
}

func (f *Follower) cursor(tenant string) (int64, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cursor, ok := f.cursors[tenant]
	return cursor, ok
}

func (f *Follower) step(ctx context.Context, tenant string) (applied int, err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}

	cursor, ok := f.cursor(tenant)
	if !ok {
		if cursor, err = f.index.Cursor(ctx, tenant); err != nil {
			return 0, fmt.Errorf("read the index's cursor: %w", err)
		}
	}
	changes, err := f.log.Changes(ctx, tenant, cursor, batch)
	if err != nil {
		return 0, fmt.Errorf("read the log: %w", err)
	}
	if len(changes) > 0 {
		if err := f.index.Apply(ctx, tenant, changes); err != nil {
			return 0, fmt.Errorf("update the index: %w", err)
		}
		cursor = changes[len(changes)-1].Seq
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursors[tenant] = cursor
	for _, change := range changes {
		if change.Op != Embedded {
			f.versions[change.Scope] = change.Seq
		}
	}
	return len(changes), nil
}

// Version returns a number that changes whenever the follower applies the coming or
// going of one of a scope's items.
func (f *Follower) Version(scope retrieve.Scope) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.versions[scope]
}

// CatchUpAll is CatchUp for every tenant.
func (f *Follower) CatchUpAll(ctx context.Context) error {
	tenants, err := f.log.Tenants(ctx)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		if err := f.CatchUp(ctx, tenant); err != nil {
			return err
		}
	}
	return nil
}

// Wake tells Run that the log has grown. It does not block.
func (f *Follower) Wake() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Run catches up now and after each Wake, so that readers seldom have to. It
// returns when ctx ends.
func (f *Follower) Run(ctx context.Context, log *slog.Logger) {
	for {
		if err := f.CatchUpAll(ctx); err != nil && ctx.Err() == nil {
			log.Error("index is behind the record", "error", err)
		}
		select {
		case <-f.wake:
			time.Sleep(gather)
		case <-ctx.Done():
			return
		}
	}
}
