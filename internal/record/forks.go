package record

import (
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/memory"
)

// ForkSession implements [memory.SessionStore].
func (db *DB) ForkSession(ctx context.Context, owner memory.Owner, name, as string, length int) (fork memory.Session, err error) {
	err = db.write(ctx, ofTenant(owner.Tenant), func(q querier) error {
		parent, err := findSession(q, owner, name)
		if err != nil {
			return err
		}
		if _, err := findSession(q, owner, as); err == nil {
			return memory.ErrConflict
		} else if !errors.Is(err, memory.ErrNotFound) {
			return err
		}
		fork, err = createSession(q, owner, memory.Session{Name: as, Format: parent.Format, Earliest: parent.Earliest, Latest: parent.Latest})
		if err != nil {
			return err
		}
		if err := execAll(q, []any{parent.ID, fork.ID, min(length, parent.Length)},
			`INSERT INTO turns (source, position, time, zone, role, name, pinned, message, origin)
				SELECT ?2, position, time, zone, role, name, pinned, message, coalesce(origin, id) FROM turns WHERE source = ?1 AND position < ?3`,
			// Facts are drawn from the copied turns where they were said.
			`UPDATE sessions SET parent = ?1, length = ?3, extracted = ?3, noticed = ?3 WHERE source = ?2`,
		); err != nil {
			return err
		}
		if fork, err = findSession(q, owner, as); err != nil {
			return err
		}
		return touchAncestors(q, fork)
	})
	return fork, err
}

// touchAncestors counts a write to a fork as one to the sessions that it came from,
// since their expiry would delete it.
func touchAncestors(q querier, s memory.Session) error {
	if s.Parent == "" {
		return nil
	}
	_, err := q.exec(`WITH RECURSIVE line (source) AS (
			SELECT ?1 UNION ALL SELECT s.parent FROM line l CROSS JOIN sessions s ON s.source = l.source)
		UPDATE sessions SET updated = ?2 WHERE source IN (SELECT source FROM line)`, s.ID, time.Now().UnixMicro())
	return err
}

// withOriginalIDs gives a fork's copies the ids of the turns that they copy, so
// that forgetting one forgets it everywhere.
func withOriginalIDs(q querier, turns []memory.Turn) error {
	for i := range turns {
		if err := q.row(`SELECT coalesce(origin, id) FROM turns WHERE id = ?`, turns[i].ID)(&turns[i].ID); err != nil {
			return err
		}
	}
	return nil
}
