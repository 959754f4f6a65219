package record

import (
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/retrieve"
)

// PutLengths stores the lengths in terms of those of a tenant's items that still exist.
func (db *DB) PutLengths(ctx context.Context, tenant string, lengths map[int64]int) error {
	rows := make(pairs, 0, len(lengths))
	for item, terms := range lengths {
		rows = append(rows, [2]int64{item, int64(terms)})
	}
	return db.write(ctx, ofTenant(tenant), func(q querier) error {
		if _, err := q.exec(`DELETE FROM lengths WHERE item IN (SELECT value FROM list(?))`, list(slices.Collect(maps.Keys(lengths)))); err != nil {
			return err
		}
		_, err := q.exec(`INSERT INTO lengths SELECT i.id, i.scope, j.b FROM pairs(?) j CROSS JOIN items i ON i.id = j.a`, rows)
		return err
	})
}

// Totals returns how many of the scopes' items have a length, and its sum.
func (db *DB) Totals(ctx context.Context, scopes []retrieve.Scope) (items int, length int64, err error) {
	err = db.read(ctx).row(`SELECT coalesce(sum(items), 0), coalesce(sum(terms), 0) FROM totals
		WHERE scope IN (SELECT value FROM list(?))`, list(scopes))(&items, &length)
	return items, length, err
}
