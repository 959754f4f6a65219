package record

import (
	"context"
	"slices"

	"github.com/winnow/winnow/internal/fault"
)

// deleteDocuments runs a write that deletes the documents which a query selects. If a full
// disk has no room for so much at once, it deletes them a part at a time, runs the write for
// what is left, and returns how many went before it.
func (db *DB) deleteDocuments(ctx context.Context, t tenants, write func(querier) error, query string, args ...any) (earlier int, err error) {
	if err = db.write(ctx, t, write); !fault.Full.Is(err) || !fault.IsUrgent(ctx) {
		return 0, err
	}
	sources, err := all(db.read(ctx), column[int64], query, args...)
	if err != nil {
		return 0, err
	}
	for step := 1 << 14; len(sources) > 0; {
		some, done := sources[:min(step, len(sources))], false
		err := db.write(ctx, t, func(q querier) (err error) {
			done, err = deletePart(q, some, step)
			return err
		})
		switch {
		case fault.Full.Is(err) && step > 1:
			step /= 2
		case err != nil:
			return earlier, err
		case done:
			earlier, sources = earlier+len(some), sources[len(some):]
		}
	}
	return earlier, db.write(ctx, t, write)
}

// deletePart deletes some of documents' chunks or, once they have none, the documents.
func deletePart(q querier, sources []int64, chunks int) (done bool, err error) {
	cut, err := all(q, column[int64], `DELETE FROM items WHERE id IN (
		SELECT i.id FROM list(?) j CROSS JOIN items i ON i.source = j.value LIMIT +?) RETURNING source`, list(sources), chunks)
	switch {
	case err != nil:
	case len(cut) == 0:
		_, err = q.exec(`DELETE FROM sources WHERE id IN (SELECT value FROM list(?))`, list(sources))
	default:
		// If the rest is never deleted, an ingest must not take the document for unchanged.
		_, err = q.exec(`UPDATE documents SET digest = ? WHERE source IN (SELECT value FROM list(?))`, []byte{0}, list(slices.Compact(cut)))
	}
	return len(cut) == 0, err
}
