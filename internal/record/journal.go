package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// JournalEntries implements [assemble.Store].
func (db *DB) JournalEntries(ctx context.Context, tenant, person string, histories []string) ([]assemble.StoredEntry, error) {
	// Any number of conversations may open alike, so only a few of other users' are read.
	return all(db.read(ctx), func(scan scanner, e *assemble.StoredEntry) error {
		err := scan(&e.History, &e.Person, &e.Body)
		e.Body, _ = unpack(e.Body) // one that is damaged is passed over
		return err
	}, `SELECT e.history, e.person, e.body FROM list(?3) j CROSS JOIN journal e ON e.id IN (
			SELECT id FROM (SELECT id FROM journal WHERE tenant = ?1 AND history = j.value AND person = ?2 ORDER BY id DESC LIMIT 64) own
			UNION ALL
			SELECT id FROM (SELECT id FROM journal WHERE tenant = ?1 AND history = j.value AND person <> ?2 LIMIT 4) others)
		ORDER BY e.id DESC`, tenant, person, list(histories))
}

// Inserts implements [assemble.Store].
func (db *DB) Inserts(ctx context.Context, owner memory.Owner, names []string) (map[string][]byte, error) {
	bodies := map[string][]byte{}
	return bodies, db.viewUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		return q.each(func(scan scanner) error {
			var name string
			var body []byte
			err := scan(&name, &body)
			bodies[name] = body
			return err
		}, `SELECT i.name, i.body FROM list(?) j CROSS JOIN inserts i ON i.scope = ? AND i.name = j.value`, list(names), scope)
	})
}

func (w compactionWriter) putEntry(o assemble.Outcome) error {
	e := o.Entry
	if e == nil {
		return nil
	}
	for _, in := range o.Inserts {
		if err := w.putInsert(in); err != nil {
			return err
		}
	}
	if len(o.Shown) > 0 {
		if _, err := w.exec(`UPDATE inserts SET used = ? WHERE scope = ? AND name IN (SELECT value FROM list(?)) AND used < ?`,
			w.now, w.scope, list(o.Shown), w.now-assemble.UseInterval.Microseconds()); err != nil {
			return err
		}
	}
	scope := w.scope
	if o.Lasting {
		scope = 0
	}
	// It is added anew, since the order of ids says which entry is the latest.
	if _, err := w.exec(`DELETE FROM journal WHERE tenant = ? AND history = ? AND person = ? AND variant = ?`,
		o.Tenant, e.History, e.Person, e.Variant); err != nil {
		return err
	}
	_, err := w.exec(`INSERT INTO journal (tenant, scope, history, person, variant, written, body) VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?)`,
		o.Tenant, scope, e.History, e.Person, e.Variant, w.now, pack(e.Body))
	return err
}

func (w compactionWriter) putInsert(in assemble.StoredInsert) error {
	var held int
	if err := w.row(`SELECT count(*) FROM list(?) j CROSS JOIN items i ON i.id = j.value`, list(in.Items))(&held); err != nil {
		return err
	} else if held < len(in.Items) {
		return memory.ErrConflict
	}
	if _, err := w.exec(`DELETE FROM inserts WHERE scope = ? AND name = ?`, w.scope, in.Name); err != nil {
		return err
	}
	id, err := w.insert(`INSERT INTO inserts (scope, source, task, name, kind, used, body) VALUES (?, nullif(?, 0), nullif(?, ''), ?, ?, ?, ?)`,
		w.scope, w.source, in.Task, in.Name, string(in.Kind), w.now, in.Body)
	if err != nil {
		return err
	}
	_, err = w.exec(`INSERT INTO insert_sources SELECT DISTINCT i.source, ? FROM list(?) j CROSS JOIN items i ON i.id = j.value`, id, list(in.Items))
	return err
}

// relabel deletes the inserts that a filter let a document into, if its metadata is to change.
// That is how access to a document is taken away.
func relabel(q querier, source int64, metadata string) error {
	_, err := q.exec(`DELETE FROM inserts WHERE kind = 'filtered' AND id IN (
		SELECT s.holder FROM documents d CROSS JOIN insert_sources s ON s.source = d.source WHERE d.source = ? AND d.metadata <> ?)`, source, metadata)
	return err
}

// lastingEntries is how long the entries that thinking depends on are kept, at the least.
const lastingEntries = 90 * 24 * time.Hour

// ExpireJournals deletes the inserts that were last used before a time, and the entries
// that were written before it.
func (db *DB) ExpireJournals(ctx context.Context, before time.Time) error {
	cutoff := before.Add(-assemble.UseInterval).UnixMicro()
	return db.write(ctx, ofAll, func(q querier) error {
		if _, err := q.exec(`DELETE FROM journal WHERE written < ? AND (scope IS NOT NULL OR written < ?)`,
			cutoff, time.Now().Add(-lastingEntries).UnixMicro()); err != nil {
			return err
		}
		gone, err := q.exec(`DELETE FROM inserts WHERE used < ?`, cutoff)
		if err == nil && gone > 0 {
			err = db.engine.markDeleted(q)
		}
		return err
	})
}
