package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Staleness is how long what was read about keys is trusted, and so how long a
	// revocation takes to reach the other replicas. A busy key costs one read in that time.
	Staleness = 2 * time.Second
	// readTimeout keeps callers from piling up behind a database that does not answer.
	readTimeout = 5 * time.Second
	// defaultRate is several times what one server answers of searches or writes.
	defaultRate = 5000
)

// Key is an API key, without its secret.
type Key struct {
	ID, Tenant, Name string
	Role             Role
	Created, Revoked time.Time
}

// KeyStore is the record of keys. None is ever deleted.
type KeyStore interface {
	// AddKey stores a key or, if onlyFirst is set and there is one already, nothing.
	AddKey(ctx context.Context, k Key, hash string, onlyFirst bool) error
	HasKeys(ctx context.Context) (bool, error)
	KeyByHash(ctx context.Context, hash string) (k Key, ok bool, err error)
	// Keys returns a tenant's keys, or for "" every tenant's, oldest first.
	Keys(ctx context.Context, tenant string) ([]Key, error)
	// RevokeKey leaves a key that is already revoked as it is.
	RevokeKey(ctx context.Context, tenant, id string, now time.Time) (k Key, ok bool, err error)
}

// Keys makes, checks and revokes keys. It is safe for concurrent use.
type Keys struct {
	store    KeyStore
	rate     int
	loopback *rate.Limiter
	required atomic.Bool // once set, it is never cleared

	mu      sync.Mutex
	known   map[string]cachedKey // by hash; it holds only real keys, so guesses cannot grow it
	open    time.Time            // when the store was last seen to have no key
	changed time.Time            // when this process last made or revoked one
}

type cachedKey struct {
	Key
	seen    time.Time
	limiter *rate.Limiter
}

// NewKeys allows each key so many calls a second, or for 0 the default.
func NewKeys(store KeyStore, perSecond int) *Keys {
	k := &Keys{store: store, rate: cmp.Or(perSecond, defaultRate), known: map[string]cachedKey{}}
	k.loopback = k.newLimiter()
	return k
}

func (k *Keys) newLimiter() *rate.Limiter { return rate.NewLimiter(rate.Limit(k.rate), k.rate) }

// A secret is too random to guess, so its hash needs no salt and need not be slow.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newKey(tenant, name string, role Role) Key {
	return Key{ID: "key_" + strings.ToLower(rand.Text()[:12]), Tenant: tenant, Name: name, Role: role, Created: time.Now()}
}

// Create returns a new key and its secret, which cannot be read again.
func (k *Keys) Create(ctx context.Context, tenant, name string, role Role) (Key, string, error) {
	defer k.invalidate()
	key := newKey(tenant, name, role)
	secret := "wnw_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	return key, secret, k.store.AddKey(ctx, key, hashOf(secret), false)
}

// FirstKeyName is the name of the key that Seed makes.
const FirstKeyName = "first key"

// Seed makes secret an admin's key of the default tenant, unless a key was ever made.
func (k *Keys) Seed(ctx context.Context, secret string) error {
	defer k.invalidate()
	return k.store.AddKey(ctx, newKey(DefaultTenant, FirstKeyName, Admin), hashOf(secret), true)
}

// List returns a tenant's keys, or for "" every tenant's.
func (k *Keys) List(ctx context.Context, tenant string) ([]Key, error) {
	return k.store.Keys(ctx, tenant)
}

// Revoke ends one of a tenant's keys, and reports whether there is such a key.
func (k *Keys) Revoke(ctx context.Context, tenant, id string) (Key, bool, error) {
	defer k.invalidate()
	return k.store.RevokeKey(ctx, tenant, id, time.Now())
}

// invalidate expires all that is cached, even by a read that has yet to return.
func (k *Keys) invalidate() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.changed = time.Now()
}

// fresh reports whether a read that began at a time still holds. It needs the lock.
func (k *Keys) fresh(seen time.Time) bool {
	return seen.After(k.changed) && time.Since(seen) < Staleness
}

// Required reports whether a key was ever made.
func (k *Keys) Required(ctx context.Context) (bool, error) {
	if k.required.Load() {
		return true, nil
	}
	k.mu.Lock()
	open := k.fresh(k.open)
	k.mu.Unlock()
	if open {
		return false, nil
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	required, err := k.store.HasKeys(ctx)
	if required {
		k.required.Store(true)
	} else if err == nil {
		k.mu.Lock()
		k.open = began
		k.mu.Unlock()
	}
	return required, err
}

// Authenticate returns the caller that has a secret, and counts a call against their rate. While no
// key was ever made it accepts anyone, so the server must then be on loopback.
func (k *Keys) Authenticate(ctx context.Context, secret string) (Caller, error) {
	caller, limiter := Caller{Name: LoopbackName, Tenant: DefaultTenant, Role: Write}, k.loopback
	refusal := ErrNoKey
	if secret != "" {
		hash := hashOf(secret)
		key, ok, err := k.lookUp(ctx, hash)
		if err != nil {
			return Caller{}, err
		}
		refusal = ErrBadKey
		if ok {
			caller, limiter = Caller{Name: key.ID, Tenant: key.Tenant, Role: key.Role, hash: hash}, key.limiter
		}
	}
	if !caller.HasKey() {
		if required, err := k.Required(ctx); required || err != nil {
			return Caller{}, cmp.Or(err, refusal)
		}
	}
	if !limiter.Allow() {
		return Caller{}, fmt.Errorf("%w: the limit is %d a second", ErrTooFast, k.rate)
	}
	return caller, nil
}

// Check fails if the key that authenticated a caller has been revoked since.
func (k *Keys) Check(ctx context.Context, c Caller) error {
	if c.hash == "" {
		return nil
	}
	if _, ok, err := k.lookUp(ctx, c.hash); !ok {
		return cmp.Or(err, ErrBadKey)
	}
	return nil
}

// lookUp reports whether a hash belongs to a valid key. An unknown one is always
// looked up in the store, so a new key works on every replica at once.
func (k *Keys) lookUp(ctx context.Context, hash string) (cachedKey, bool, error) {
	k.mu.Lock()
	known := k.known[hash]
	fresh := k.fresh(known.seen)
	k.mu.Unlock()
	if fresh {
		return known, known.Revoked.IsZero(), nil
	}

	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	key, ok, err := k.store.KeyByHash(ctx, hash)
	if !ok {
		return cachedKey{}, false, err
	}
	k.required.Store(true)
	k.mu.Lock()
	defer k.mu.Unlock()
	known = k.known[hash]
	if began.After(known.seen) {
		known = cachedKey{key, began, cmp.Or(known.limiter, k.newLimiter())}
		k.known[hash] = known
	}
	return known, known.Revoked.IsZero(), nil
}
