package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// Forget implements [memory.ForgetStore].
func (db *DB) Forget(ctx context.Context, owner memory.Owner, s memory.Selection) (gone memory.Counts, err error) {
	err = db.write(ctx, ofTenant(owner.Tenant), func(q querier) (err error) {
		if gone, err = db.forget(q, owner, s); err != nil || !s.All || owner.User != users.Default {
			return err
		}
		nameless, err := db.forget(q, memory.Owner{Tenant: owner.Tenant}, s)
		gone.Receipts, gone.Kept = gone.Receipts+nameless.Receipts, gone.Kept+nameless.Kept
		return err
	})
	return gone, err
}

func (db *DB) forget(q querier, owner memory.Owner, s memory.Selection) (gone memory.Counts, err error) {
	scope, err := findScope(q, owner.Tenant, userScope, owner.User)
	if err != nil {
		return gone, err
	}
	// Most rows are deleted by cascade, so they are counted before and after.
	before, err := db.countOwned(q, owner, scope)
	if err != nil {
		return gone, err
	}
	if s.All {
		return before, forgetUser(q, owner, scope)
	}
	questions, err := questionsIn(q, scope, s)
	if err != nil {
		return gone, err
	}
	shortened := 0
	if s.Session != "" {
		err = forgetSession(q, scope, s.Session)
	} else {
		shortened, err = db.forgetIDs(q, scope, s)
	}
	if err != nil {
		return gone, err
	}
	after, err := db.countOwned(q, owner, scope)
	// A call may name a session that has no turn yet, and its pruned turns are then kept as resent ones.
	if err == nil && (after.Turns < before.Turns || s.Session != "" && after.Receipts < before.Receipts) {
		if err = forgetResent(q, owner, scope, questions); err == nil {
			after, err = db.countOwned(q, owner, scope)
		}
	}
	return memory.Counts{
		Facts: before.Facts - after.Facts + shortened, Turns: before.Turns - after.Turns, Sessions: before.Sessions - after.Sessions,
		Receipts: before.Receipts - after.Receipts, Kept: before.Kept - after.Kept,
	}, err
}

// forgetIDs returns how many facts lost only a stretch.
func (db *DB) forgetIDs(q querier, scope retrieve.Scope, s memory.Selection) (shortened int, err error) {
	w, err := db.facts(q, scope)
	if err == nil {
		shortened, err = w.forgetStretches(s.Stretches)
	}
	if err == nil {
		err = w.forget(s.Facts)
	}
	if err == nil {
		err = forgetTurns(q, scope, s.Turns)
	}
	return shortened, err
}

// countOwned counts all that is stored of a user, once what nothing holds has been swept.
func (db *DB) countOwned(q querier, owner memory.Owner, scope retrieve.Scope) (c memory.Counts, err error) {
	if err = db.sweep(q, scope); err == nil {
		c, err = countMemories(q, scope)
	}
	if err != nil {
		return c, err
	}
	err = q.row(`SELECT (SELECT count(*) FROM receipts WHERE tenant = ?1 AND owner = ?2), (SELECT count(*) FROM calls WHERE tenant = ?1 AND owner = ?2),
		(SELECT count(*) FROM texts WHERE scope = ?3 AND kind NOT IN ('list', 'sent')) + (SELECT count(*) FROM (`+keptElsewhere+`) k)`,
		owner.Tenant, owner.User, scope)(&c.Receipts, &c.Calls, &c.Kept)
	return c, err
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
		`DELETE FROM task_checkpoints WHERE scope = ? AND session = ?`,
		// A call may have named it before it had a turn.
		`DELETE FROM receipts WHERE (tenant, owner) = (SELECT tenant, name FROM scopes WHERE id = ?) AND session = ? AND session <> ''`)
}

// forgetResent deletes what was derived from the histories that a user sent whole.
// Nothing says which session they were, so any of them may hold a forgotten turn.
// A caller who still has such a history gets its handles back with the next prompt.
func forgetResent(q querier, owner memory.Owner, scope retrieve.Scope, questions []string) error {
	if _, err := q.exec(`UPDATE receipts SET prompt = NULL, asked = NULL, resent = 0 WHERE tenant = ? AND owner = ? AND resent = 1`, owner.Tenant, owner.User); err != nil {
		return err
	}
	if _, err := q.exec(`UPDATE receipts SET question = NULL, asked = NULL
		WHERE question IN (SELECT t.id FROM list(?) j CROSS JOIN texts t ON t.scope = ? AND t.digest = j.value) AND session = ''`, list(questions), scope); err != nil {
		return err
	}
	return execAll(q, []any{scope},
		`DELETE FROM inserts WHERE scope = ? AND source IS NULL AND kind = 'recalled'`,
		`DELETE FROM folds WHERE scope = ? AND source IS NULL`,
		`DELETE FROM handles WHERE scope = ? AND source IS NULL`,
		`DELETE FROM summaries WHERE scope = ? AND source IS NULL`)
}

// questionsIn returns the digest that each of the selected turns would have as a receipt's question.
func questionsIn(q querier, scope retrieve.Scope, s memory.Selection) ([]string, error) {
	return all(q, func(scan scanner, digest *string) error {
		var format chat.Format
		var raw []byte
		if err := scan(&format, &raw); err != nil {
			return err
		}
		m, _ := chat.Parse(format, raw) // one that is damaged can still be forgotten
		*digest = texts.New(texts.Question, receipt.Question(m.Text())).Digest()
		return nil
	}, `WITH RECURSIVE family (source) AS (
			SELECT source FROM sessions WHERE scope = ?1 AND name = ?2
			UNION ALL SELECT s.source FROM family f CROSS JOIN sessions s ON s.parent = f.source)
		SELECT s.format, t.message FROM turns t CROSS JOIN sessions s ON s.source = t.source WHERE s.scope = ?1 AND t.role = 'user'
		AND t.id IN (SELECT value FROM list(?3) UNION ALL SELECT t.id FROM family f CROSS JOIN turns t ON t.source = f.source)`, scope, s.Session, list(s.Turns))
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
