package record

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// CompactionState implements [assemble.Store]. The states are in the table folds.
func (db *DB) CompactionState(ctx context.Context, ref assemble.SessionRef, settings string, prefixes []string) (state assemble.CompactionState, err error) {
	err = db.viewUser(ctx, ref.Owner, func(q querier, scope retrieve.Scope) error {
		var used int64
		_, err := found(q.row(`SELECT id, used, state FROM folds WHERE id = (
			SELECT f.id FROM list(?) j CROSS JOIN folds f
			ON f.scope = ? AND f.prefix = j.value AND f.settings = ? AND coalesce(f.source, 0) = ? ORDER BY j.key DESC LIMIT 1)`,
			list(prefixes), scope, settings, ref.Session)(&state.ID, &used, &state.State))
		state.Used = time.UnixMicro(used)
		return err
	})
	return state, err
}

// A compactionWriter stores the outcome of one call.
type compactionWriter struct {
	querier
	scope  retrieve.Scope
	source int64 // 0 for no session
	now    int64
}

// PutOutcome implements [assemble.Store].
func (db *DB) PutOutcome(ctx context.Context, o assemble.Outcome) error {
	return db.writeUser(ctx, o.Owner, func(q querier, scope retrieve.Scope) error {
		w := compactionWriter{q, scope, o.Session, time.Now().UnixMicro()}
		if err := q.checkRevision(o.SessionRef); err != nil {
			return err
		}
		if err := w.putState(o); err != nil {
			return err
		}
		if err := w.putEntry(o); err != nil {
			return err
		}
		if err := w.putHandles(o); err != nil {
			return err
		}
		return w.putSummaries(o)
	})
}

// checkRevision returns [memory.ErrConflict] if a session has been revised or deleted.
func (q querier) checkRevision(ref assemble.SessionRef) error {
	if ref.Session == 0 {
		return nil
	}
	if ok, err := found(q.row(`SELECT 1 FROM sessions WHERE source = ? AND revision = ?`, ref.Session, ref.Revision)(new(int))); !ok {
		return cmp.Or(err, memory.ErrConflict)
	}
	return nil
}

func (w compactionWriter) putState(o assemble.Outcome) error {
	if o.Resumed == 0 && o.State == nil {
		return nil
	}
	if _, err := w.exec(`UPDATE folds SET used = ?, ending = ? WHERE id = ?`, w.now, o.Endings[0], o.Resumed); err != nil || o.State == nil {
		return err
	}
	if o.Resumed == 0 {
		// A history that ends as an earlier one did, but cannot resume it, has lost its start. That one will not come again.
		const slid = `FROM list(?3) j CROSS JOIN folds f ON f.scope = ?1 AND f.ending = j.value WHERE f.settings = ?2 AND f.source IS NULL`
		if _, err := w.exec(`DELETE FROM folds WHERE id IN (SELECT f.id `+slid+` UNION SELECT f.previous `+slid+`)`, w.scope, o.Settings, list(o.Endings)); err != nil {
			return err
		}
	}
	// The state that was resumed stays, for a caller who edits the latest turns.
	if _, err := w.exec(`DELETE FROM folds WHERE id = (SELECT previous FROM folds WHERE id = ?)`, o.Resumed); err != nil {
		return err
	}
	if _, err := w.exec(`DELETE FROM folds WHERE scope = ? AND prefix = ? AND settings = ? AND coalesce(source, 0) = ?`,
		w.scope, o.Prefix, o.Settings, w.source); err != nil {
		return err
	}
	_, err := w.exec(`INSERT INTO folds (scope, source, settings, prefix, previous, used, state, ending) VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?)`,
		w.scope, w.source, o.Settings, o.Prefix, o.Resumed, w.now, o.State, o.Endings[0])
	return err
}

const insertSummary = `INSERT INTO summaries VALUES (?, nullif(?, 0), ?, ?, NULL) ON CONFLICT DO NOTHING`

func (w compactionWriter) putSummaries(o assemble.Outcome) error {
	for job, text := range o.Summaries {
		if _, err := w.exec(insertSummary, w.scope, w.source, job, w.now); err != nil {
			return err
		}
		// The summary that a prompt has used wins over an answer that came in meanwhile.
		if _, err := w.exec(`UPDATE summaries SET text = ?, used = ? WHERE scope = ? AND job = ?`, text, w.now, w.scope, job); err != nil {
			return err
		}
	}
	if o.Job == "" {
		return nil
	}
	_, err := w.exec(insertSummary, w.scope, w.source, o.Job, w.now)
	return err
}

// Summary implements [assemble.Store].
func (db *DB) Summary(ctx context.Context, owner memory.Owner, job string) (s assemble.StoredSummary, err error) {
	err = db.viewUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		var text sql.NullString
		ok, err := found(q.row(`SELECT text FROM summaries WHERE scope = ? AND job = ? ORDER BY text IS NULL`, scope, job)(&text))
		s = assemble.StoredSummary{Text: text.String, Pending: ok && !text.Valid, Final: text.Valid}
		return err
	})
	return s, err
}

// ClaimSummary implements [assemble.Store].
func (db *DB) ClaimSummary(ctx context.Context, ref assemble.SessionRef, job string) (claimed bool, err error) {
	err = db.writeUser(ctx, ref.Owner, func(q querier, scope retrieve.Scope) error {
		if err := q.checkRevision(ref); err != nil {
			return err
		}
		if asked, err := found(q.row(`SELECT 1 FROM summaries WHERE scope = ? AND job = ?`, scope, job)(new(int))); asked || err != nil {
			return err
		}
		added, err := q.exec(insertSummary, scope, ref.Session, job, time.Now().UnixMicro())
		claimed = added > 0
		return err
	})
	return claimed && err == nil, err
}

// ReleaseSummary implements [assemble.Store].
func (db *DB) ReleaseSummary(ctx context.Context, owner memory.Owner, job string) error {
	return db.write(ctx, ofTenant(owner.Tenant), inScope(findScope, owner, func(q querier, scope retrieve.Scope) error {
		_, err := q.exec(`DELETE FROM summaries WHERE scope = ? AND job = ? AND text IS NULL`, scope, job)
		return err
	}))
}

// PutSummary implements [assemble.Store].
func (db *DB) PutSummary(ctx context.Context, owner memory.Owner, job, text string) (pending bool, err error) {
	err = db.write(ctx, ofTenant(owner.Tenant), inScope(findScope, owner, func(q querier, scope retrieve.Scope) error {
		changed, err := q.exec(`UPDATE summaries SET text = ? WHERE scope = ? AND job = ? AND text IS NULL`, text, scope, job)
		pending = changed > 0
		return err
	}))
	return pending, err
}
