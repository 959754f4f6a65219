package memory

import (
	"context"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Query is a question put to one owner's memory.
type Query struct {
	Owner
	Text string
	// Before holds the turns before Text; see [retrieve.Query].
	Before []retrieve.Turn
	// Now is what "last week" is read against; the present if zero.
	Now time.Time
	// AsOf, unless zero, hides what was said after it.
	AsOf time.Time
	// Except names a session to leave out.
	Except string
	Limit  int
	Mode   retrieve.Mode
	// Without names ranking signals to turn off, or is "all".
	Without []string
}

// Found is what a search of memory found.
type Found struct {
	Turns []TurnHit // best first
	// Items is how many items the owner has, and Embedded how many have vectors.
	Items, Embedded int
	Notes           []string
}

// Recall finds the turns that best answer q. An owner of whom nothing is stored
// has none.
func (m *Memory) Recall(ctx context.Context, q Query) (Found, error) {
	scope, err := m.store.UserScope(ctx, q.Owner)
	if err != nil || scope == 0 {
		return Found{}, err
	}
	return m.recallTurns(ctx, scope, q)
}
