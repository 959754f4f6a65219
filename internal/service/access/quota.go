package access

import (
	"context"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/fault"
)

// QuotaStore measures what tenants have stored.
type QuotaStore interface {
	// StoredBytes takes time in proportion to what the tenant has.
	StoredBytes(ctx context.Context, tenant string) (int64, error)
}

// A measure is trusted for a second, or for so many times as long as it took. The next one
// finds what other replicas wrote, and what grew by more than its request's size.
const measureShare = 50

// Quotas bound the bytes that each tenant stores. Between measures they add up the sizes of
// requests, so the record keeps no count, and a tenant without a quota pays nothing.
type Quotas struct {
	Store QuotaStore
	// Limit returns a tenant's quota in bytes, or 0 for none.
	Limit func(tenant string) int64

	accounts sync.Map // of *account, by tenant
}

type account struct {
	sync.Mutex
	stored  int64 // at the last measure
	expires time.Time
	changed bool  // whether a write or a deletion has ended since
	written int64 // the size of those writes
	pending int64 // and of the ones under way
}

// Reserve makes room for a write of up to size bytes, or refuses it. The caller calls done
// once the write has ended. A deletion has size 0, and is never refused.
func (q *Quotas) Reserve(ctx context.Context, tenant string, size int64) (done func(), err error) {
	limit := q.Limit(tenant)
	if limit == 0 {
		return func() {}, nil
	}
	a := q.lock(tenant)
	defer a.Unlock()
	fits := func() bool { return size == 0 || a.stored+a.written+a.pending+size <= limit }
	if size > 0 && time.Now().After(a.expires) || a.changed && !fits() {
		if err := q.measure(ctx, tenant, a); err != nil {
			return nil, err
		}
	}
	if !fits() {
		return nil, fault.Full.Errorf("the tenant's quota is %d bytes, of which %d are taken, and this write needs up to %d: delete something, or have the quota raised",
			limit, a.stored+a.pending, size)
	}
	a.pending += size
	return func() {
		a.Lock()
		defer a.Unlock()
		a.pending, a.written, a.changed = a.pending-size, a.written+size, true
	}, nil
}

// Usage returns what a tenant has stored, and its quota. Without a quota, both are 0.
func (q *Quotas) Usage(ctx context.Context, tenant string) (stored, limit int64, err error) {
	if limit = q.Limit(tenant); limit == 0 {
		return 0, 0, nil
	}
	a := q.lock(tenant)
	defer a.Unlock()
	if a.changed || time.Now().After(a.expires) {
		err = q.measure(ctx, tenant, a)
	}
	return a.stored, limit, err
}

func (q *Quotas) lock(tenant string) *account {
	found, _ := q.accounts.LoadOrStore(tenant, new(account))
	a := found.(*account)
	a.Lock()
	return a
}

func (q *Quotas) measure(ctx context.Context, tenant string, a *account) error {
	start := time.Now()
	stored, err := q.Store.StoredBytes(ctx, tenant)
	if err != nil {
		return err
	}
	a.stored, a.written, a.changed = stored, 0, false
	a.expires = time.Now().Add(max(time.Second, measureShare*time.Since(start)))
	return nil
}
