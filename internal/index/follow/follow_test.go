package follow

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A fakeIndex is both a log of head changes, and an index that lists the changes applied to it.
type fakeIndex struct {
	mu      sync.Mutex
	head    int64
	applied []int64
	locked  int
	down    bool
}

func (t *fakeIndex) with(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *fakeIndex) Tenants(context.Context) ([]string, error) { return []string{"t"}, nil }

func (t *fakeIndex) Head(context.Context, string) (head int64, _ error) {
	t.with(func() { head = t.head })
	return head, nil
}

func (t *fakeIndex) Changes(ctx context.Context, tenant string, after int64, limit int) (changes []Change, _ error) {
	for head, _ := t.Head(ctx, tenant); after < head && len(changes) < limit; after++ {
		changes = append(changes, Change{Seq: after + 1})
	}
	return changes, nil
}

func (t *fakeIndex) Cursor(context.Context, string) (cursor int64, err error) {
	t.with(func() {
		cursor = int64(len(t.applied))
		if t.down {
			err = errors.New("down")
		}
	})
	return cursor, err
}

func (t *fakeIndex) Apply(_ context.Context, _ string, changes []Change) error {
	time.Sleep(time.Millisecond)
	t.with(func() {
		for _, change := range changes {
			t.applied = append(t.applied, change.Seq)
		}
	})
	return nil
}

func (t *fakeIndex) Reset(context.Context) error {
	t.with(func() { t.applied = nil })
	return nil
}

func (t *fakeIndex) follower() *Follower {
	return New("test", t, t, func(_ context.Context, _ string, f func() error) error {
		t.with(func() { t.locked++ })
		return f()
	})
}

func (t *fakeIndex) caughtUp() (caughtUp bool) {
	t.with(func() {
		caughtUp = int64(len(t.applied)) == t.head && slices.IsSorted(t.applied) && t.applied[t.head-1] == t.head
	})
	return caughtUp
}

func TestReadersShareTheStepsOfCatchingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		index := &fakeIndex{head: 10}
		f := index.follower()
		for round := 1; round <= 2; round++ {
			var readers sync.WaitGroup
			for range 20 {
				readers.Go(func() {
					if err := f.CatchUp(t.Context(), "t"); err != nil || !index.caughtUp() {
						t.Errorf("a reader went on before the index had caught up (%v)", err)
					}
				})
			}
			readers.Wait()
			if index.locked != round {
				t.Errorf("%d steps in %d rounds", index.locked, round)
			}
			index.applied = nil // as when another replica empties it
		}
	})
}

func TestAnIndexThatWasDownLostOrAheadRecoversInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		index := &fakeIndex{head: 2*batch + 1, down: true}
		go index.follower().Run(t.Context(), slog.New(slog.DiscardHandler))
		for i, event := range []func(){
			func() { index.down = false },
			func() { index.applied = nil },
			func() { index.head = 7 },
		} {
			synctest.Wait()
			index.with(event)
			time.Sleep(2 * pollEvery)
			if !index.caughtUp() {
				t.Errorf("after event %d the index has %d of %d changes", i, len(index.applied), index.head)
			}
		}
	})
}

var errBroken = errors.New("broken")

// withTenants puts other tenants before the fake's own. The index fails for "broken",
// and is ahead of the log for "ahead".
type withTenants struct {
	*fakeIndex
	others []string
}

func (w withTenants) Tenants(context.Context) ([]string, error) {
	return slices.Concat(w.others, []string{"t"}), nil
}

func (w withTenants) Cursor(ctx context.Context, tenant string) (int64, error) {
	switch tenant {
	case "broken":
		return 0, errBroken
	case "ahead":
		return w.head + 1, nil
	}
	return w.fakeIndex.Cursor(ctx, tenant)
}

func (w withTenants) catchUpAll(ctx context.Context) error {
	noLock := func(_ context.Context, _ string, f func() error) error { return f() }
	return New("test", w, w, noLock).CatchUpAll(ctx)
}

func TestAFailingTenantDoesNotHoldUpTheNext(t *testing.T) {
	index := withTenants{&fakeIndex{head: 10}, []string{"broken"}}
	if err := index.catchUpAll(t.Context()); !errors.Is(err, errBroken) {
		t.Errorf("got %v, want the failing tenant's error", err)
	}
	if !index.caughtUp() {
		t.Errorf("the next tenant has %d of %d changes", len(index.applied), index.head)
	}
}

func TestAFailingTenantDoesNotHideAnIndexThatIsAhead(t *testing.T) {
	index := withTenants{&fakeIndex{head: 10}, []string{"broken", "ahead"}}
	if err := index.catchUpAll(t.Context()); !errors.Is(err, ErrAhead) {
		t.Errorf("got %v, want ErrAhead", err)
	}
}

// twoTenants gives each of "heavy" and another a log and an index of its own.
type twoTenants struct {
	*fakeIndex
	heavy *fakeIndex
}

func (t twoTenants) of(tenant string) *fakeIndex {
	if tenant == "heavy" {
		return t.heavy
	}
	return t.fakeIndex
}

func (t twoTenants) Head(ctx context.Context, tenant string) (int64, error) {
	return t.of(tenant).Head(ctx, tenant)
}

func (t twoTenants) Changes(ctx context.Context, tenant string, after int64, limit int) ([]Change, error) {
	return t.of(tenant).Changes(ctx, tenant, after, limit)
}

func (t twoTenants) Cursor(ctx context.Context, tenant string) (int64, error) {
	return t.of(tenant).Cursor(ctx, tenant)
}

func (t twoTenants) Apply(ctx context.Context, tenant string, changes []Change) error {
	time.Sleep(time.Duration(len(changes)) * time.Second)
	return t.of(tenant).Apply(ctx, tenant, changes)
}

func TestAFewChangesDoNotWaitForAnotherTenantsMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		both := twoTenants{&fakeIndex{head: 3}, &fakeIndex{head: 3 * batch}}
		f := New("test", both, both, func(_ context.Context, _ string, f func() error) error { return f() })
		var heavy sync.WaitGroup
		heavy.Go(func() { _ = f.CatchUp(t.Context(), "heavy") })
		synctest.Wait()
		began := time.Now()
		if err := f.CatchUp(t.Context(), "light"); err != nil || !both.caughtUp() || time.Since(began) > 4*time.Second {
			t.Errorf("it took %v (%v)", time.Since(began), err)
		}
		if heavy.Wait(); !both.heavy.caughtUp() {
			t.Error("the many did not get in")
		}
	})
}
