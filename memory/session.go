package memory

import (
	"context"
	"errors"
	"slices"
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
	// Turns returns up to limit of a session's, from a position on.
	Turns(ctx context.Context, s Session, from, limit int) ([]Turn, error)
	// ForkSession copies the turns before length to a new session. It returns
	// [ErrConflict] if that name is in use.
	ForkSession(ctx context.Context, owner Owner, name, as string, length int) (Session, error)
	// PinTurn returns [ErrNotFound] if the session has no turn at that position.
	PinTurn(ctx context.Context, session int64, position int, pinned bool) error
	// HoldsMore reports whether an owner has a fact, or a session other than this.
	HoldsMore(ctx context.Context, owner Owner, session int64) (bool, error)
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
	// Revision rises when it loses or gains turns other than by an append, and
	// PinVersion when one is pinned or unpinned.
	Revision, PinVersion int
	// Parent names the session that it was forked from, if any.
	Parent string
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
	// Index counts the turn's parts from 0, and Parts is how many it has.
	Index, Parts int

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

// RoleOf returns a message's role, but [chat.ToolRole] for one that holds only tool
// results, which some forms send in the user's role.
func RoleOf(m chat.Message) chat.Role {
	if m.Role() == chat.User && !m.FromUser() {
		return chat.ToolRole
	}
	return m.Role()
}

// Session describes one of an owner's sessions.
func (m *Memory) Session(ctx context.Context, owner Owner, name string) (Session, error) {
	session, err := m.store.Session(ctx, owner, name)
	return session, sessionError(err, owner, name)
}

func sessionError(err error, owner Owner, name string) error {
	if errors.Is(err, ErrNotFound) {
		return errorf(ErrNotFound, "session: user %q has no session %q", owner.User, name)
	}
	return err
}

// Sessions describes all of an owner's, oldest first.
func (m *Memory) Sessions(ctx context.Context, owner Owner) ([]Session, error) {
	scope, err := m.store.UserScope(ctx, owner)
	if err != nil {
		return nil, err
	}
	return m.store.Sessions(ctx, scope)
}

// Turns returns up to limit of a session's turns, from a position on, and none that
// came after s was described. A forgotten turn leaves a gap in the positions.
func (m *Memory) Turns(ctx context.Context, s Session, from, limit int) ([]Turn, error) {
	turns, err := m.store.Turns(ctx, s, from, limit)
	return slices.DeleteFunc(turns, func(t Turn) bool { return t.Position >= s.Length }), err
}

// Fork starts a session with a copy of another's turns, up to a length. What is
// forgotten in the other goes from the fork too.
func (m *Memory) Fork(ctx context.Context, owner Owner, name, as string, length int) (Session, error) {
	fork, err := m.store.ForkSession(ctx, owner, name, as, length)
	if errors.Is(err, ErrConflict) {
		return Session{}, errorf(ErrInvalid, "fork: user %q has a session %q already", owner.User, as)
	}
	return fork, sessionError(err, owner, name)
}

// PinTurn keeps a turn word for word in every prompt of its session, or stops doing so.
func (m *Memory) PinTurn(ctx context.Context, owner Owner, name string, position int, pinned bool) error {
	s, err := m.Session(ctx, owner, name)
	if err != nil {
		return err
	}
	if err = m.store.PinTurn(ctx, s.ID, position, pinned); errors.Is(err, ErrNotFound) {
		return errorf(ErrNotFound, "position: session %q has no turn at %d", name, position)
	}
	return err
}

// HoldsMore reports whether an owner has a fact, or a session other than the one
// with this id: anything that a prompt of that session could recall.
func (m *Memory) HoldsMore(ctx context.Context, owner Owner, session int64) (bool, error) {
	return m.store.HoldsMore(ctx, owner, session)
}
