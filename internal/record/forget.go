package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// Forget implements [memory.ForgetStore].
func (db *DB) Forget(ctx context.Context, owner memory.Owner, s memory.Selection) (gone memory.Counts, err error) {
	err = db.write(ctx, ofTenant(owner.Tenant), inScope(findScope, owner, func(q querier, scope retrieve.Scope) error {
		w, err := db.facts(q, scope)
		if err != nil {
			return err
		}
		// Most rows are deleted by cascade, so they are counted before and after.
		before, err := countMemories(q, scope)
		if err != nil {
			return err
		}
		shortened, err := w.forgetStretches(s.Stretches)
		if err != nil {
			return err
		}
		switch {
		case s.All:
			err = forgetUser(q, owner, scope)
		case s.Session != "":
			err = forgetSession(q, scope, s.Session)
		default:
			if err = w.forget(s.Facts); err == nil {
				err = forgetTurns(q, scope, s.Turns)
			}
		}
		if err != nil {
			return err
		}
		after, err := countMemories(q, scope)
		gone = memory.Counts{Facts: before.Facts - after.Facts + shortened, Turns: before.Turns - after.Turns, Sessions: before.Sessions - after.Sessions}
		if err != nil || gone.Turns == 0 {
			return err
		}
		return forgetResent(q, scope)
	}))
	return gone, err
}

// countMemories counts as a session one that has only task state so far.
func countMemories(q querier, scope retrieve.Scope) (c memory.Counts, err error) {
	err = q.row(`SELECT (SELECT count(*) FROM facts WHERE scope = ?1),
		(SELECT count(*) FROM sessions s CROSS JOIN turns t ON t.source = s.source WHERE s.scope = ?1),
		(SELECT count(*) FROM (`+sessionNames+`) n)`, scope)(&c.Facts, &c.Turns, &c.Sessions)
	return c, err
}

// sessionNames selects every name in scope ?1 that has turns, task state or checkpoints.
const sessionNames = `SELECT name FROM sessions WHERE scope = ?1
	UNION SELECT session FROM tasks WHERE scope = ?1 UNION SELECT session FROM task_checkpoints WHERE scope = ?1`

func forgetUser(q querier, owner memory.Owner, scope retrieve.Scope) error {
	if err := deleteScope(q, scope); err != nil {
		return err
	}
	// A receipt or a call names its user even if it drew on nothing of theirs.
	return execAll(q, []any{owner.Tenant, owner.User},
		`DELETE FROM receipts WHERE tenant = ? AND owner = ?`,
		`DELETE FROM calls WHERE tenant = ? AND owner = ?`)
}

func forgetSession(q querier, scope retrieve.Scope, name string) error {
	return execAll(q, []any{scope, name},
		`DELETE FROM sources WHERE id = (SELECT source FROM sessions WHERE scope = ? AND name = ?)`,
		`DELETE FROM tasks WHERE scope = ? AND session = ?`,
		`DELETE FROM task_checkpoints WHERE scope = ? AND session = ?`)
}

// forgetResent deletes what was derived from the histories that a user sent whole.
// Nothing says which session they were, so any of them may hold a forgotten turn.
// A caller who still has such a history gets its handles back with the next prompt.
func forgetResent(q querier, scope retrieve.Scope) error {
	return execAll(q, []any{scope},
		`DELETE FROM inserts WHERE scope = ? AND source IS NULL AND kind = 'recalled'`,
		`DELETE FROM folds WHERE scope = ? AND source IS NULL`,
		`DELETE FROM loose_turns WHERE scope = ? AND source IS NULL`,
		`DELETE FROM handles WHERE scope = ? AND source IS NULL`,
		`DELETE FROM summaries WHERE scope = ? AND source IS NULL`)
}

// forget deletes facts, and leaves the digests that keep them from being extracted again.
func (w factWriter) forget(ids []int64) error {
	const chosen = `SELECT f.source FROM list(?2) j CROSS JOIN facts f ON f.source = j.value WHERE f.scope = ?1`
	quotes, err := all(w.querier, column[string], `SELECT quote FROM statements WHERE fact IN (`+chosen+`) AND quote > ''`, w.scope, list(ids))
	if err != nil {
		return err
	}
	for _, quote := range quotes {
		if _, err := w.exec(`INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO NOTHING`, w.scope, w.gist(quote)); err != nil {
			return err
		}
	}
	return execAll(w.querier, []any{w.scope, list(ids)},
		`INSERT INTO forgotten SELECT scope, gist FROM facts WHERE source IN (`+chosen+`) ON CONFLICT DO NOTHING`,
		`DELETE FROM sources WHERE id IN (`+chosen+`)`)
}

func forgetTurns(q querier, scope retrieve.Scope, ids []int64) error {
	sessions, err := all(q, column[int64], `DELETE FROM turns WHERE id IN (SELECT t.id FROM list(?2) j
		CROSS JOIN turns t ON t.id = j.value CROSS JOIN sessions s ON s.source = t.source WHERE s.scope = ?1) RETURNING source`, scope, list(ids))
	if err != nil {
		return err
	}
	return bumpRevision(q, sessions...)
}

// bumpRevision records that sessions have lost or gained turns other than by an append,
// which deletes their summaries, handles, inserts and receipts.
func bumpRevision(q querier, sessions ...int64) error {
	_, err := q.exec(`UPDATE sessions AS s SET revision = revision + 1, updated = ?,
			earliest = coalesce((SELECT min(time) FROM turns WHERE source = s.source), earliest),
			latest = coalesce((SELECT max(time) FROM turns WHERE source = s.source), latest)
		WHERE source IN (SELECT value FROM list(?))`, time.Now().UnixMicro(), list(sessions))
	return err
}

// ExpireFacts deletes the facts whose time is up.
func (db *DB) ExpireFacts(ctx context.Context, now time.Time) error {
	scopes, err := all(db.read(ctx), column[retrieve.Scope], `SELECT DISTINCT scope FROM facts WHERE expires <= ?`, now.UnixMicro())
	for i := 0; i < len(scopes) && err == nil; i++ {
		err = db.write(ctx, ofScope(scopes[i]), func(q querier) error { return expireFacts(q, scopes[i], now) })
	}
	return err
}

// ExpireSessions forgets the sessions in which nothing has been written since a
// time: no turn, task state or checkpoint. Each goes in a step of its own, so that
// other writes need not wait for all.
func (db *DB) ExpireSessions(ctx context.Context, before time.Time) error {
	const idle = `SELECT scope, name FROM (
			SELECT scope, name, updated FROM sessions
			UNION ALL SELECT scope, session, updated FROM tasks
			UNION ALL SELECT scope, session, created FROM task_checkpoints) writes`
	type session struct {
		scope retrieve.Scope
		name  string
	}
	scan := func(scan scanner, s *session) error { return scan(&s.scope, &s.name) }
	sessions, err := all(db.read(ctx), scan, idle+` GROUP BY scope, name HAVING max(updated) < ?`, before.UnixMicro())
	for _, s := range sessions {
		if err != nil {
			break
		}
		err = db.write(ctx, ofScope(s.scope), func(q querier) error {
			active, err := all(q, scan, idle+` WHERE scope = ? AND name = ? AND updated >= ?`, s.scope, s.name, before.UnixMicro())
			if err != nil || len(active) > 0 {
				return err
			}
			return forgetSession(q, s.scope, s.name)
		})
	}
	return err
}
