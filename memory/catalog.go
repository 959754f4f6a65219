package memory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// RecallStore is implemented by a [Store] that can read just what a search has found.
// With any other, a recall reads all of an owner's facts, and gives no recap or whole history.
type RecallStore interface {
	// Sources returns a scope's sessions and facts after an id. Ids rise in the order of commits.
	Sources(ctx context.Context, scope retrieve.Scope, after int64) ([]Source, error)
	// SessionsWithin returns the ids of the sessions whose range of times meets another.
	SessionsWithin(ctx context.Context, scope retrieve.Scope, from, to time.Time) ([]int64, error)
	// LastExcerpts returns the last parts of the sessions that began by a time, newest first,
	// but for those of some sessions.
	LastExcerpts(ctx context.Context, scope retrieve.Scope, by time.Time, except []int64, limit int) ([]Excerpt, error)
	// TurnExcerpts returns all the parts of some turns.
	TurnExcerpts(ctx context.Context, turns []int64) ([]Excerpt, error)
	// StatementsAround returns at least every statement of some facts, of the facts with a
	// key that were drawn from some turns, and of all that share a key with either.
	StatementsAround(ctx context.Context, scope retrieve.Scope, facts, turns []int64) ([]Fact, error)
	// Salient returns the items of the facts with the highest salience.
	Salient(ctx context.Context, scope retrieve.Scope, limit int) ([]retrieve.Ref, error)
}

// Source is a parent of items: a session, unless it is a fact.
type Source struct {
	ID int64
	// Fact is set for any fact, and Sentence too for one that [Memory.Notice] kept.
	Fact, Sentence bool
}

const (
	// maxCatalogs is how many owners' catalogs are kept.
	maxCatalogs = 1024
	// catalogLife bounds how long one can miss a change to an old source, such as a sentence
	// that another process has made a fact.
	catalogLife = time.Minute
)

// A catalog sorts a scope's sources by kind, so that each kind can be searched by itself.
// It is never changed, and may hold ids that have been deleted.
type catalog struct {
	begun                      time.Time
	last                       int64
	sessions, facts, sentences map[int64]bool
}

// catalog reads only what is new since the last call.
func (m *Memory) catalog(ctx context.Context, scope retrieve.Scope) (catalog, error) {
	c, ok := m.catalogs.Get(scope)
	if !ok || time.Since(c.begun) > catalogLife {
		c = catalog{begun: time.Now(), sessions: map[int64]bool{}, facts: map[int64]bool{}, sentences: map[int64]bool{}}
	}
	added, err := m.reader.Sources(ctx, scope, c.last)
	if err != nil || len(added) == 0 {
		return c, err
	}
	copied := map[*map[int64]bool]bool{}
	for _, s := range added {
		kind := &c.sessions
		if s.Sentence {
			kind = &c.sentences
		} else if s.Fact {
			kind = &c.facts
		}
		if !copied[kind] {
			*kind, copied[kind] = maps.Clone(*kind), true
		}
		(*kind)[s.ID] = true
		c.last = max(c.last, s.ID)
	}
	m.catalogs.Add(scope, c)
	return c, nil
}

// wholeReader is a [RecallStore] for a store that can only list all that a scope has.
type wholeReader struct{ Store }

// Sources ignores after, since such a store's ids need not rise.
func (w wholeReader) Sources(ctx context.Context, scope retrieve.Scope, _ int64) (sources []Source, err error) {
	sessions, err := w.Sessions(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		sources = append(sources, Source{ID: s.ID})
	}
	facts, err := w.Statements(ctx, scope, FactFilter{})
	for _, f := range facts {
		sources = append(sources, Source{ID: f.ID, Fact: true})
	}
	return sources, err
}

func (w wholeReader) SessionsWithin(ctx context.Context, scope retrieve.Scope, from, to time.Time) (ids []int64, err error) {
	sessions, err := w.Sessions(ctx, scope)
	for _, s := range slices.DeleteFunc(sessions, func(s Session) bool { return s.Latest.Before(from) || s.Earliest.After(to) }) {
		ids = append(ids, s.ID)
	}
	return ids, err
}

func (w wholeReader) StatementsAround(ctx context.Context, scope retrieve.Scope, _, _ []int64) ([]Fact, error) {
	return w.Statements(ctx, scope, FactFilter{})
}

func (wholeReader) LastExcerpts(context.Context, retrieve.Scope, time.Time, []int64, int) ([]Excerpt, error) {
	return nil, nil
}

func (wholeReader) TurnExcerpts(context.Context, []int64) ([]Excerpt, error) { return nil, nil }

func (wholeReader) Salient(context.Context, retrieve.Scope, int) ([]retrieve.Ref, error) {
	return nil, nil
}

func setOf(ids []int64) map[int64]bool {
	set := make(map[int64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
