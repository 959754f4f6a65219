package record

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

// spaceID stands for the id of the space that the first argument names.
const spaceID = `(SELECT id FROM spaces WHERE name = ?1)`

const lacksVector = `NOT EXISTS (SELECT 1 FROM vectors WHERE item = i.id AND space = ` + spaceID + `)`

// Spaces returns the name of every space that has had a vector, oldest first.
func (db *DB) Spaces(ctx context.Context) ([]string, error) {
	return all(db.read(ctx), column[string], `SELECT name FROM spaces ORDER BY id`)
}

// PutVectors implements [engine.Record].
func (db *DB) PutVectors(ctx context.Context, space string, vectors map[int64]vector.Packed) error {
	return db.write(ctx, ofItems(slices.Collect(maps.Keys(vectors))), func(q querier) error {
		if _, err := q.exec(`INSERT INTO spaces (name) SELECT ?1 WHERE `+spaceID+` IS NULL ON CONFLICT DO NOTHING`, space); err != nil {
			return err
		}
		for id, v := range vectors {
			// An item that was deleted meanwhile selects nothing.
			if _, err := q.exec(`INSERT INTO vectors SELECT id, `+spaceID+`, ?3 FROM items WHERE id = ?2 ON CONFLICT DO NOTHING`,
				space, id, v.Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Unembedded implements [engine.Record].
func (db *DB) Unembedded(ctx context.Context, space string, scope retrieve.Scope, after int64, limit int) ([]retrieve.Item, error) {
	return all(db.read(ctx), scanItem, `SELECT `+itemColumns+` FROM items i
		WHERE i.scope = ?2 AND i.id > ?3 AND `+lacksVector+` ORDER BY i.id LIMIT +?4`, space, scope, after, limit)
}

// EmbeddedItems implements [engine.Record].
func (db *DB) EmbeddedItems(ctx context.Context, space string, scope retrieve.Scope) ([]int64, error) {
	return all(db.read(ctx), column[int64], `SELECT i.id FROM items i WHERE i.scope = ?2 AND NOT `+lacksVector, space, scope)
}

// Coverage counts a scope's items, and those of them that have a vector in space.
func (db *DB) Coverage(ctx context.Context, space string, scope retrieve.Scope) (items, embedded int, err error) {
	err = db.read(ctx).row(`SELECT count(*), count(v.item)
		FROM items i LEFT JOIN vectors v ON v.item = i.id AND v.space = `+spaceID+` WHERE i.scope = ?2`,
		space, scope)(&items, &embedded)
	return items, embedded, err
}

// LastItem implements [vector.Record].
func (db *DB) LastItem(ctx context.Context) (int64, error) {
	return db.engine.lastID(db.read(ctx), "items")
}

// ScopeVectors implements [vector.Record].
func (db *DB) ScopeVectors(ctx context.Context, space string, scope retrieve.Scope, each func(vector.Stored) error) error {
	return db.read(ctx).each(scanVector(each), `SELECT i.id, i.source, i.position, i.scope, v.data
		FROM items i CROSS JOIN vectors v ON v.item = i.id AND v.space = `+spaceID+` WHERE i.scope = ?2`, space, scope)
}

// ItemVectors implements [vector.Record].
func (db *DB) ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error {
	return db.read(ctx).each(scanVector(each), `SELECT i.id, i.source, i.position, i.scope, v.data
		FROM list(?2) j CROSS JOIN items i ON i.id = j.value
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

// Cached implements [engine.Record].
func (db *DB) Cached(ctx context.Context, space, name string) (data []byte, err error) {
	_, err = found(db.read(ctx).row(`SELECT data FROM model_cache WHERE space = ? AND name = ?`, space, name)(&data))
	return data, err
}

// Cache implements [engine.Record].
func (db *DB) Cache(ctx context.Context, space, name string, data []byte) error {
	return db.write(ctx, ofAll, func(q querier) error {
		_, err := q.exec(`INSERT INTO model_cache VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, space, name, data)
		return err
	})
}
