package engine

import (
	"context"
	"errors"

	"github.com/winnow/winnow/retrieve"
)

// Expect tells the engine that a write is coming, so that the model loads meanwhile.
func (e *Engine) Expect() { e.space.start() }

// Wrote tells the engine that a scope has changed. It does not block.
func (e *Engine) Wrote(tenant string, scope retrieve.Scope) {
	e.follower.Wake()
	// A space that is yet to load will look at every scope.
	e.space.start()
	if s, _ := e.space.peek(); s != nil {
		s.backfill.Add(target{tenant, scope})
	}
}

// WriteStatus says how much of a scope the indexes hold after a write. The write is
// durable by then, so a model or an index that fails is a note and not an error.
type WriteStatus struct {
	Searchable      bool // by keyword; if not, the counts are unknown
	Items, Embedded int
	Notes           []string
}

// AwaitIndexes returns once the keyword index holds every write of tenant, which spares
// the next search the wait. With vectors set, it also waits as [Engine.AwaitVectors] does.
func (e *Engine) AwaitIndexes(ctx context.Context, tenant string, scope retrieve.Scope, vectors bool) WriteStatus {
	if err := e.indexKeywords(ctx, tenant); err != nil && ctx.Err() != nil {
		return WriteStatus{Notes: []string{"stored, and still being indexed: a search will wait for that"}}
	} else if err != nil {
		return WriteStatus{Notes: []string{"stored, and will be searchable when the index is back: " + err.Error()}}
	}
	status := WriteStatus{Searchable: true}
	if vectors {
		status.Notes = e.AwaitVectors(ctx, tenant, scope)
	}
	var err error
	status.Items, status.Embedded, err = e.Indexed(ctx, tenant, scope)
	if len(status.Notes) == 0 {
		status.Notes = vectorNotes(err)
	}
	return status
}

// AwaitVectors returns once every item of a scope has a vector, or with a note on why
// some have none.
func (e *Engine) AwaitVectors(ctx context.Context, tenant string, scope retrieve.Scope) (notes []string) {
	return vectorNotes(e.indexVectors(ctx, tenant, scope))
}

func vectorNotes(err error) []string {
	if err == nil {
		return nil
	}
	return []string{"stored and searchable by keyword; vectors will follow when they can: " + err.Error()}
}

// Indexed is [Engine.Coverage] for a scope that is in use. It asks the indexes, which
// need not count, but may have to load the scope.
func (e *Engine) Indexed(ctx context.Context, tenant string, scope retrieve.Scope) (items, embedded int, err error) {
	if err := e.indexKeywords(ctx, tenant); err != nil {
		return 0, 0, err
	}
	scopes := []retrieve.Scope{scope}
	totals, err := e.keywords.Lookup(ctx, scopes, nil)
	s, _ := e.space.peek()
	if err != nil || s == nil {
		return totals.Items, 0, err
	}
	if err := s.follower.CatchUp(ctx, tenant); err != nil {
		return 0, 0, err
	}
	embedded, err = s.index.Count(ctx, scopes)
	return totals.Items, min(embedded, totals.Items), err
}

func (e *Engine) indexKeywords(ctx context.Context, tenant string) error {
	if s, _ := e.space.peek(); s != nil {
		resume := s.backfill.Pause()
		defer resume()
	}
	return e.follower.CatchUp(ctx, tenant)
}

func (e *Engine) indexVectors(ctx context.Context, tenant string, scope retrieve.Scope) error {
	s, err := e.space.get(ctx, true)
	if errors.Is(err, errOff) {
		return nil
	} else if err != nil {
		return err
	}
	if err := s.backfill.Wait(ctx, target{tenant, scope}); err != nil {
		return err
	}
	return s.follower.CatchUp(ctx, tenant)
}
