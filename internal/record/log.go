package record

import (
	"context"
	"slices"
)

// trimStep keeps other writers from waiting more than some milliseconds.
const trimStep = 10_000

// Trim implements [search.Record]. What is left is enough to rebuild an index, and
// grows with what the record holds, not with all that it ever held.
func (db *DB) Trim(ctx context.Context, tenant string, before int64) error {
	stale, err := all(db.read(ctx), column[int64], `SELECT seq FROM log
		WHERE tenant = ? AND seq < ? AND NOT EXISTS (SELECT 1 FROM items WHERE id = log.item)`, tenant, before)
	if err != nil {
		return err
	}
	for step := range slices.Chunk(stale, trimStep) {
		err := db.write(ctx, ofTenant(tenant), func(q querier) error {
			_, err := q.exec(`DELETE FROM log WHERE seq IN (SELECT value FROM list(?))`, list(step))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
