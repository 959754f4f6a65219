package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

const sessionColumns = `s.source, s.scope, s.name, s.format, s.length, s.revision, s.earliest, s.latest, s.updated,
	s.pin_version, coalesce((SELECT name FROM sessions WHERE source = s.parent), '')`

func scanSession(scan scanner, s *memory.Session) error {
	var earliest, latest, updated int64
	err := scan(&s.ID, &s.Scope, &s.Name, &s.Format, &s.Length, &s.Revision, &earliest, &latest, &updated, &s.PinVersion, &s.Parent)
	s.Earliest = time.UnixMicro(earliest)
	s.Latest = time.UnixMicro(latest)
	s.Updated = time.UnixMicro(updated)
	return err
}

// UserScope implements [memory.SessionStore].
func (db *DB) UserScope(ctx context.Context, owner memory.Owner) (retrieve.Scope, error) {
	return findScope(db.read(ctx), owner.Tenant, userScope, owner.User)
}

// Session implements [memory.SessionStore].
func (db *DB) Session(ctx context.Context, owner memory.Owner, name string) (memory.Session, error) {
	return findSession(db.read(ctx), owner, name)
}

func findSession(q querier, owner memory.Owner, name string) (s memory.Session, err error) {
	ok, err := found(scanSession(q.row(`SELECT `+sessionColumns+` FROM scopes u CROSS JOIN sessions s ON s.scope = u.id
		WHERE u.tenant = ? AND u.kind = ? AND u.name = ? AND s.name = ?`, owner.Tenant, userScope, owner.User, name), &s))
	if err == nil && !ok {
		err = memory.ErrNotFound
	}
	return s, err
}

// Sessions implements [memory.SessionStore].
func (db *DB) Sessions(ctx context.Context, scope retrieve.Scope) ([]memory.Session, error) {
	return all(db.read(ctx), scanSession, `SELECT `+sessionColumns+` FROM sessions s WHERE s.scope = ? ORDER BY s.source`, scope)
}

// HoldsMore implements [memory.SessionStore].
func (db *DB) HoldsMore(ctx context.Context, owner memory.Owner, session int64) (bool, error) {
	return found(db.read(ctx).row(`SELECT 1 FROM scopes u CROSS JOIN sources s ON s.scope = u.id
		WHERE u.tenant = ? AND u.kind = ? AND u.name = ? AND s.id != ?
			AND NOT EXISTS (SELECT 1 FROM facts WHERE source = s.id AND salience > 0) LIMIT 1`, owner.Tenant, userScope, owner.User, session)(new(int)))
}

func createSession(q querier, owner memory.Owner, s memory.Session) (memory.Session, error) {
	var err error
	if s.Scope, err = ensureScope(q, owner.Tenant, userScope, owner.User); err != nil {
		return s, err
	}
	if s.ID, err = addSource(q, s.Scope); err != nil {
		return s, err
	}
	_, err = q.exec(`INSERT INTO sessions (source, scope, name, format, earliest, latest, updated) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		s.ID, s.Scope, s.Name, s.Format, s.Earliest.UnixMicro(), s.Latest.UnixMicro(), time.Now().UnixMicro())
	return s, err
}
