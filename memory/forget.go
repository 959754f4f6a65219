package memory

import "context"

// ForgetStore is the part of the record that deletes.
type ForgetStore interface {
	// Forget deletes those of the selected things that are the owner's, and all
	// that was derived from them.
	Forget(ctx context.Context, owner Owner, s Selection) (Counts, error)
}

// Selection is what to forget. Exactly one of ids, Session and All is set.
type Selection struct {
	Facts, Turns []int64
	Session      string
	All          bool
	// Stretches count as ids. Each leaves the rest of its fact's history.
	Stretches []Stretch
}

// Select returns the selection of the facts and turns that callers know by ids.
func Select(ids []string) (Selection, error) {
	var s Selection
	for i, id := range ids {
		if fact, ok := parseID(id, factPrefix); ok {
			s.Facts = append(s.Facts, fact)
		} else if turn, ok := parseID(id, turnPrefix); ok {
			s.Turns = append(s.Turns, turn)
		} else if stretch, ok := parseStretch(id); ok {
			s.Stretches = append(s.Stretches, stretch)
		} else {
			return s, errorf(ErrInvalid, `ids[%d]: %.60q is not the id of a fact or a turn, such as "f12", "f12@2018-01-01T00:00:00Z" or "t34"`, i, id)
		}
	}
	return s, nil
}

// Counts is how many things a call deleted or added.
type Counts struct {
	Facts, Turns, Sessions, Tasks, Checkpoints int
	// Only a deletion counts these: the owner's receipts, the texts that were [Kept], and
	// the entries in the account of calls.
	Receipts, Kept, Calls int
}

// Forget deletes memories, and what was derived from them. None can be read once
// it returns. What the owner does not have is ignored, so a retry is safe.
func (m *Memory) Forget(ctx context.Context, owner Owner, s Selection) (Counts, error) {
	ids := len(s.Facts)+len(s.Turns)+len(s.Stretches) > 0
	session := s.Session != ""
	switch {
	case !ids && !session && !s.All:
		return Counts{}, errorf(ErrInvalid, "nothing is selected: give ids, a session, or all")
	case ids && session, s.All && (ids || session):
		return Counts{}, errorf(ErrInvalid, "give only one of ids, session and all")
	}
	scope, err := m.store.UserScope(ctx, owner)
	if err != nil {
		return Counts{}, err
	}
	counts, err := m.store.Forget(ctx, owner, s)
	if err == nil && scope != 0 {
		m.index.Wrote(owner.Tenant, scope)
		m.catalogs.Remove(scope)
	}
	return counts, err
}
