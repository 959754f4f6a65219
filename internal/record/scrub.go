package record

import (
	"context"
	"errors"
)

// Scrub takes what has been deleted off the disk. If anything has been since the
// last scrub, even before a crash, it calls indexes to do the same for those, and
// then empties the write-ahead log, which still holds the old pages.
func (db *DB) Scrub(ctx context.Context, indexes func(context.Context) error) error {
	var deletions, scrubbed int64
	err := db.read(ctx).row(`SELECT (SELECT value FROM meta WHERE key = 'deletions'), (SELECT value FROM meta WHERE key = 'scrubbed')`)(&deletions, &scrubbed)
	if err != nil || deletions == scrubbed {
		return err
	}
	if err := indexes(ctx); err != nil {
		return err
	}
	q := querier{ctx: ctx, pool: db.writer}
	var busy, pages, moved int
	if err := q.row(`PRAGMA wal_checkpoint(TRUNCATE)`)(&busy, &pages, &moved); err != nil {
		return err
	}
	if busy != 0 {
		return errors.New("a long read kept the write-ahead log from being emptied")
	}
	_, err = q.exec(`UPDATE meta SET value = ? WHERE key = 'scrubbed'`, deletions)
	return err
}
