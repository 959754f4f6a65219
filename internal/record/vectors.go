package record

import (
	"context"
	"database/sql"

	"github.com/winnow/winnow/internal/backfill"
	"github.com/winnow/winnow/internal/vector"
	"github.com/winnow/winnow/retrieve"
)

// spaceID stands for the id of the space that the first argument names.
const spaceID = `(SELECT id FROM spaces WHERE name = ?1)`

const lacksVector = `NOT EXISTS (SELECT 1 FROM vectors WHERE item = i.id AND space = ` + spaceID + `)`

// PutVectors implements [backfill.Record].
func (db *DB) PutVectors(ctx context.Context, space string, vectors map[int64]vector.Packed) error {
	return db.write(ctx, func(q querier) error {
		if _, err := q.exec(`INSERT INTO spaces (name) SELECT ?1 WHERE `+spaceID+` IS NULL`, space); err != nil {
			return err
		}
		for id, v := range vectors {
			// An item that was deleted meanwhile selects nothing.
			if _, err := q.exec(`INSERT OR IGNORE INTO vectors SELECT id, `+spaceID+`, ?3 FROM items WHERE id = ?2`,
				space, id, v.Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Unembedded implements [backfill.Record].
func (db *DB) Unembedded(ctx context.Context, space string, scope retrieve.Scope, after int64, limit int) ([]retrieve.Item, error) {
	return all(db.read(ctx), scanItem, `SELECT `+itemColumns+` FROM items i
		WHERE i.scope = ?2 AND i.id > ?3 AND `+lacksVector+` ORDER BY i.id LIMIT +?4`, space, scope, after, limit)
}

// Scopes implements [backfill.Record].
func (db *DB) Scopes(ctx context.Context) ([]backfill.Target, error) {
	return all(db.read(ctx), func(scan scanner, t *backfill.Target) error {
		return scan(&t.Tenant, &t.Scope)
	}, `SELECT tenant, id FROM scopes`)
}

// Coverage counts a scope's items, and those of them that have a vector in space.
func (db *DB) Coverage(ctx context.Context, space string, scope retrieve.Scope) (items, embedded int, err error) {
	err = db.read(ctx).row(`SELECT count(*), count(v.item)
		FROM items i LEFT JOIN vectors v ON v.item = i.id AND v.space = `+spaceID+` WHERE i.scope = ?2`,
		space, scope)(&items, &embedded)
	return items, embedded, err
}

// ScopeVectors implements [vector.Record].
func (db *DB) ScopeVectors(ctx context.Context, space string, scope retrieve.Scope, each func(vector.Stored) error) error {
	return db.read(ctx).each(scanVector(each), `SELECT i.id, i.source, i.position, i.scope, v.data
		FROM items i CROSS JOIN vectors v ON v.item = i.id AND v.space = `+spaceID+` WHERE i.scope = ?2`, space, scope)
}

// ItemVectors implements [vector.Record].
func (db *DB) ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error {
	return db.read(ctx).each(scanVector(each), `SELECT i.id, i.source, i.position, i.scope, v.data
		FROM json_each(?2) j CROSS JOIN items i ON i.id = j.value
		CROSS JOIN vectors v ON v.item = i.id AND v.space = `+spaceID, space, list(ids))
}

func scanVector(each func(vector.Stored) error) func(scanner) error {
	return func(scan scanner) (err error) {
		var v vector.Stored
		var data sql.RawBytes
		if err := scan(&v.Item.ID, &v.Item.Parent, &v.Item.Position, &v.Scope, &data); err != nil {
			return err
		}
		if v.Vector, err = vector.Parse(data); err != nil {
			return err
		}
		return each(v)
	}
}

// A keptVector is a vector of an item that is about to be replaced.
type keptVector struct {
	space int64
	data  []byte
}

// vectorsByText returns a source's vectors by the text that they were made from,
// so that an edit costs only the chunks that it changes.
func vectorsByText(q querier, source int64) (map[string][]keptVector, error) {
	kept := map[string][]keptVector{}
	err := q.each(func(scan scanner) error {
		var heading, text string
		var v keptVector
		err := scan(&heading, &text, &v.space, &v.data)
		text = searchedText(heading, text)
		kept[text] = append(kept[text], v)
		return err
	}, `SELECT i.heading, i.text, v.space, min(v.data) FROM items i CROSS JOIN vectors v ON v.item = i.id
		WHERE i.source = ? GROUP BY 1, 2, 3`, source)
	return kept, err
}

func restoreVectors(q querier, item int64, vectors []keptVector) error {
	for _, v := range vectors {
		if _, err := q.exec(`INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)`, item, v.space, v.data); err != nil {
			return err
		}
	}
	return nil
}
