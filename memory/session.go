package memory

import (
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/retrieve"
)

// SessionStore is the part of the record that holds conversations.
type SessionStore interface {
	// UserScope returns an owner's scope, or 0 if nothing is stored for them.
	UserScope(ctx context.Context, owner Owner) (retrieve.Scope, error)
	// Session returns [ErrNotFound] if the owner has none of that name.
	Session(ctx context.Context, owner Owner, name string) (Session, error)
	// Sessions returns all of a scope's, oldest first.
	Sessions(ctx context.Context, scope retrieve.Scope) ([]Session, error)
	// AppendTurns creates the session if need be. It returns [ErrConflict] if the
	// session is in another format.
	AppendTurns(ctx context.Context, a Append) (Appended, error)
	// Excerpts returns those of the items that are still parts of turns.
	Excerpts(ctx context.Context, items []int64) ([]Excerpt, error)
}

// Session describes a stored conversation.
type Session struct {
	ID     int64 // never reused; the parent of its items
	Scope  retrieve.Scope
	Name   string
	Format chat.Format
	// Length is the position that the next turn will take.
	Length int
	// Revision rises with every change but an append.
	Revision int
	// Earliest and Latest are the range of its turns' times.
	Earliest, Latest time.Time
	Updated          time.Time
}

// Turn is one message of a session.
type Turn struct {
	ID       int64 // given by the store, like Position
	Position int
	Message  chat.Message
	Time     time.Time
	Pinned   bool
	// Parts are what it is searched as. [Memory.Append] fills them in.
	Parts []Part
}

// Part is a turn's text, or a piece of a long one.
type Part struct {
	Lead string // the white space between the part before and this one
	Text string
}

// Excerpt is a part of a turn, as a search finds it.
type Excerpt struct {
	Part
	Item retrieve.Ref
	// Index counts the turn's parts from 0.
	Index int

	Turn     int64
	Session  string
	Position int
	Time     time.Time
	Role     chat.Role
	Name     string
}

// Speaker returns who said it: their name, else their role.
func (e Excerpt) Speaker() string {
	if e.Name != "" {
		return e.Name
	}
	return string(e.Role)
}

// Session describes one of an owner's sessions.
func (m *Memory) Session(ctx context.Context, owner Owner, name string) (Session, error) {
	session, err := m.store.Session(ctx, owner, name)
	if errors.Is(err, ErrNotFound) {
		err = errorf(ErrNotFound, "session: user %q has no session %q", owner.User, name)
	}
	return session, err
}
