package vector

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// A scope is idle after minIdle, and idlePerVector for each of its vectors, since a
// large one is slow to load again.
const minIdle, idlePerVector = 5 * time.Minute, 5 * time.Millisecond

// errDropped means that a scope has left memory, or is not there yet.
var errDropped = errors.New("the vectors were dropped while they were in use")

type scope struct {
	id   retrieve.Scope
	used atomic.Int64 // when it was last searched, in Unix nanoseconds

	mu              sync.RWMutex
	loaded, dropped bool
	set             set
}

// view calls f with a loaded scope's vectors, which it must not change.
func (x *Index) view(s *scope, f func(*set) error) error { return x.use(s, s.mu.RLocker(), f) }

// change calls f with a loaded scope's vectors, and no other meanwhile.
func (x *Index) change(s *scope, f func(*set) error) error { return x.use(s, &s.mu, f) }

// use drops a scope whose file turns out to be damaged.
func (x *Index) use(s *scope, lock sync.Locker, f func(*set) error) error {
	err := guard(func() error {
		lock.Lock()
		defer lock.Unlock()
		if !s.loaded {
			return errDropped
		}
		return f(&s.set)
	})
	if errors.Is(err, errDamaged) {
		x.drop(s)
		return errDropped
	}
	return err
}

// drop takes a scope out of memory, to be loaded again when it is next searched.
func (x *Index) drop(s *scope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.scopes.CompareAndDelete(s.id, s)
	s.set.file.close()
	s.set, s.loaded, s.dropped = set{}, false, true
}

// loaded returns the scopes that are in memory, or on their way there.
func (x *Index) loaded() (scopes []*scope) {
	for _, s := range x.scopes.Range {
		scopes = append(scopes, s.(*scope))
	}
	return scopes
}

func (x *Index) lookup(id retrieve.Scope) *scope {
	s, _ := x.scopes.Load(id)
	found, _ := s.(*scope)
	return found
}

// read calls use with each scope's vectors, loading them if need be. If a file fails in
// mid-read, use is called for that scope again.
func (x *Index) read(ctx context.Context, scopes []retrieve.Scope, use func(*set) error) error {
	const attempts = 4
	for _, id := range scopes {
		err := errDropped
		for i := 0; i < attempts && errors.Is(err, errDropped); i++ {
			entry, _ := x.scopes.LoadOrStore(id, &scope{id: id})
			s := entry.(*scope)
			s.used.Store(time.Now().UnixNano())
			if err = x.view(s, use); errors.Is(err, errDropped) {
				if err = x.load(ctx, s); err == nil {
					err = x.view(s, use)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) load(ctx context.Context, s *scope) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded || s.dropped {
		return nil
	}
	var filled set
	// Finished even if this caller gives up, or short deadlines would never see a large scope.
	if err := guard(func() error { return x.fill(context.WithoutCancel(ctx), s.id, &filled) }); err != nil {
		filled.file.close()
		return err
	}
	filled.recent.updateSketch()
	s.set, s.loaded = filled, true
	if x.due(&filled) {
		select {
		case x.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// Evict drops the scopes that are idle at a time.
func (x *Index) Evict(now time.Time) {
	for _, s := range x.loaded() {
		s.mu.RLock()
		limit := minIdle + idlePerVector*time.Duration(s.set.len())
		s.mu.RUnlock()
		if now.Sub(time.Unix(0, s.used.Load())) > limit {
			x.drop(s)
		}
	}
}
