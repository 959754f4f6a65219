package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// FactStore is the part of the record that holds facts. No method sees a fact that
// has expired, and one that would pass a limit fails with [ErrTooManyFacts] or
// [ErrProfileFull].
type FactStore interface {
	// PutFact adds a statement to the fact with f's subject and gist, which it
	// creates if need be. A fact without a key and the only fact with a key that
	// share a gist are one fact. A pin spreads to every fact of the subject.
	PutFact(ctx context.Context, owner Owner, f Fact) (Put, error)
	// Statements returns every statement of the facts that filter selects.
	Statements(ctx context.Context, scope retrieve.Scope, filter FactFilter) ([]Fact, error)
	// PinFact sets the pin of a fact and of all with its subject, or returns [ErrNotFound].
	PinFact(ctx context.Context, scope retrieve.Scope, id int64, pinned bool) error
	// RestoreFact puts back a fact's last statement up to a time, and withdraws
	// those of other facts with its subject from there to that time. It returns
	// [ErrNotFound] if there is no such statement.
	RestoreFact(ctx context.Context, scope retrieve.Scope, id int64, at time.Time) error
}

// Put says where a statement went.
type Put struct {
	Scope retrieve.Scope
	ID    int64
	// Repeated is whether the fact was known already.
	Repeated bool
}

// FactFilter selects facts by at most one of its fields. The zero value selects all.
type FactFilter struct {
	Subject string
	// Beside selects a fact, and the others with its subject.
	Beside int64
	Pinned bool
}

// Remembered is a fact as it was stored.
type Remembered struct {
	Put
	// Fact is the interval of its history that the statement falls in. If the
	// statement begins it, Superseded is the interval before; otherwise its ID is 0.
	Fact, Superseded Fact
}

// Remember stores f's text, key, time, expiry, pin, source and metadata. The fact can be
// recalled when it returns.
func (m *Memory) Remember(ctx context.Context, owner Owner, f Fact) (Remembered, error) {
	now := time.Now()
	if !f.Expires.IsZero() && !f.Expires.After(now) {
		return Remembered{}, errorf(ErrInvalid, "expires: %s has passed", f.Expires.Format(time.RFC3339))
	}
	f, err := m.cleanFact(Fact{
		Text: f.Text, Key: f.Key, Pinned: f.Pinned, Expires: f.Expires, Time: cmp.Or(f.Time, now), Learned: now, Source: f.Source, Metadata: f.Metadata,
	})
	if err != nil {
		return Remembered{}, err
	}
	put, err := m.store.PutFact(ctx, owner, f)
	if err != nil {
		return Remembered{}, err
	}
	m.index.Wrote(owner.Tenant, put.Scope)
	if c, ok := m.catalogs.Peek(put.Scope); ok && c.sentences[put.ID] {
		m.catalogs.Remove(put.Scope) // the sentence is now a fact
	}

	statements, err := m.store.Statements(ctx, put.Scope, FactFilter{Beside: put.ID})
	f.ID = put.ID
	done := Remembered{Put: put, Fact: f}
	var before Fact
	for _, interval := range history(statements) {
		if interval.Withdrawn {
			continue
		}
		if interval.ID == f.ID && !interval.Time.After(f.Time) {
			done.Fact = interval
			done.Superseded = Fact{}
			if interval.Time.UnixMicro() == f.Time.UnixMicro() {
				done.Superseded = before
			}
		}
		before = interval
	}
	return done, err
}

// cleanFact makes a statement ready to be stored.
func (m *Memory) cleanFact(f Fact) (Fact, error) {
	if err := f.check(); err != nil {
		return f, err
	}
	f.Text = m.redactor.Text(f.Text)
	f.Key = m.redactor.Text(strings.TrimSpace(f.Key))
	f.Source = m.redactor.Text(f.Source)
	f.Quote = m.redactor.Text(f.Quote)
	if f.Metadata != "" {
		f.Metadata = m.redactor.JSON(f.Metadata)
	}
	return f, f.check() // a redaction marker may be longer than the secret it replaces
}

// FactQuery says which of an owner's facts to list.
type FactQuery struct {
	Owner
	// Key or Pinned, if set, narrows the list.
	Key    string
	Pinned bool
	// At is when they hold; the present if zero.
	At time.Time
	// History lists every interval instead, whenever it holds.
	History bool
}

// Facts lists facts by key, and oldest first within a key. Those without a key
// come last.
func (m *Memory) Facts(ctx context.Context, q FactQuery) ([]Fact, error) {
	scope, err := m.store.UserScope(ctx, q.Owner)
	if err != nil || scope == 0 {
		return nil, err
	}
	statements, err := m.store.Statements(ctx, scope, FactFilter{Subject: Fact{Key: q.Key}.Subject(), Pinned: q.Pinned})
	if q.Pinned {
		statements = slices.DeleteFunc(statements, func(f Fact) bool { return !f.Pinned })
	}
	if q.History {
		return history(statements), err
	}
	return validAt(statements, cmp.Or(q.At, time.Now())), err
}

// PinFact puts a fact in the owner's profile, or takes it out. The pin is its
// key's, so it passes to the fact that supersedes it.
func (m *Memory) PinFact(ctx context.Context, owner Owner, id string, pinned bool) error {
	return m.withFact(ctx, owner, id, func(scope retrieve.Scope, fact int64) error {
		return m.store.PinFact(ctx, scope, fact, pinned)
	})
}

// RestoreFact makes a superseded or withdrawn fact hold again, by withdrawing what
// has come after it so far. It returns the history of the fact's key.
func (m *Memory) RestoreFact(ctx context.Context, owner Owner, id string) ([]Fact, error) {
	var statements []Fact
	err := m.withFact(ctx, owner, id, func(scope retrieve.Scope, fact int64) error {
		restored := m.store.RestoreFact(ctx, scope, fact, time.Now())
		var err error
		statements, err = m.store.Statements(ctx, scope, FactFilter{Beside: fact})
		if errors.Is(restored, ErrNotFound) && len(statements) > 0 {
			return errorf(ErrInvalid, "id: %s has not been superseded: its time is still to come", id)
		}
		return cmp.Or(restored, err)
	})
	return history(statements), err
}

func (m *Memory) withFact(ctx context.Context, owner Owner, id string, f func(retrieve.Scope, int64) error) error {
	fact, ok := parseID(id, factPrefix)
	if stretch, named := parseStretch(id); named {
		fact, ok = stretch.Fact, true
	}
	if !ok {
		return errorf(ErrInvalid, `id: %.40q is not a fact's id, such as "f12"`, id)
	}
	scope, err := m.store.UserScope(ctx, owner)
	if err == nil {
		err = f(scope, fact)
	}
	if errors.Is(err, ErrNotFound) {
		return errorf(ErrNotFound, "id: user %q has no fact %s", owner.User, id)
	}
	return err
}
