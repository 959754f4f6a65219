package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/winnow/winnow/internal/fault"
)

// sqlite is the engine of a record that one process owns.
type sqlite struct {
	*sqlitePool // the readers
	// Writers queue for one connection here, which is fair, and not on SQLite's
	// lock, which polls.
	writer  *sqlitePool
	reserve *reserve
	// logPages is the length at which the log is written back. Only the writer uses it.
	logPages int64
}

// OpenSQLite opens or creates the record in a file.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	return openFile(ctx, &reserve{record: path})
}

// OpenFolder opens or creates the record of a data folder. It keeps a part of the disk
// for [fault.Urgent] writes.
func OpenFolder(ctx context.Context, dir string) (*DB, error) {
	r := &reserve{record: filepath.Join(dir, "record.db"), path: filepath.Join(dir, "reserve")}
	if r.isTight() {
		_ = os.Remove(r.path) // opening takes some room too
	}
	db, err := openFile(fault.Urgent(ctx), r)
	if err == nil {
		r.fill(func() bool { return false })
	}
	return db, err
}

func openFile(ctx context.Context, r *reserve) (db *DB, err error) {
	s, err := openSQLite(r.record)
	if err == nil {
		s.reserve = r
		db, err = open(ctx, s)
	}
	if err != nil {
		return nil, fmt.Errorf("open the record %s: %w", r.record, err)
	}
	return db, nil
}

func openSQLite(path string) (*sqlite, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would let everyone read it, and gives its other files the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	writer, err := openSQLitePool(path, 1, url.Values{"_pragma": {
		"journal_mode(wal)",
		"synchronous(full)", // an acknowledged write survives a power cut
		"foreign_keys(on)",
		"secure_delete(on)",           // deleted text is overwritten, not only unlinked
		"journal_size_limit(8388608)", // the log gives back what a large write took
		"cache_size(-16000)",
		"temp_store(memory)",
	}})
	if err != nil {
		return nil, err
	}
	readers, err := openSQLitePool(path, max(4, 2*runtime.GOMAXPROCS(0)), url.Values{"_pragma": {
		"query_only(on)",
		"cache_size(-8000)",
	}})
	if err != nil {
		return nil, errors.Join(err, writer.close())
	}
	return &sqlite{sqlitePool: readers, writer: writer}, nil
}

func (s *sqlite) view(ctx context.Context, f func(querier) error) error {
	return s.with(ctx, func(c *sqliteConn) error { return c.transact(ctx, "BEGIN", f) })
}

func (s *sqlite) write(ctx context.Context, _ tenants, f func(querier) error) error {
	return s.withRoom(ctx, func(c *sqliteConn) error { return c.transact(ctx, "BEGIN IMMEDIATE", f) })
}

func (s *sqlite) insertUnsynced(ctx context.Context, insert string, args ...any) (id int64, err error) {
	err = s.withRoom(ctx, func(c *sqliteConn) error {
		q := querier{context.WithoutCancel(ctx), c} // the setting must be put back
		err := q.script(`PRAGMA synchronous = normal`)
		if err == nil {
			id, err = q.insert(insert, args...)
		}
		return errors.Join(err, q.script(`PRAGMA synchronous = full`))
	})
	return id, err
}

// fitLog keeps the write-ahead log to an eighth of the record, within 256 KB and SQLite's own
// 4 MB. Its file never shrinks in use, and would otherwise be most of a small data folder.
func (s *sqlite) fitLog(q querier) {
	const page = 4096
	pages := min(max(sizeOf(s.reserve.record)/page/8, 64), 1000)
	if pages != s.logPages && q.script(fmt.Sprint("PRAGMA wal_autocheckpoint = ", pages)) == nil {
		s.logPages = pages
	}
}

func (s *sqlite) migrate(q querier) error {
	var format int
	if err := q.row(`PRAGMA user_version`)(&format); err != nil {
		return err
	}
	latest, err := upgrade(q, "sqlite", format)
	if err != nil || latest == format {
		return err
	}
	return q.script(fmt.Sprint("PRAGMA user_version = ", latest))
}

func (s *sqlite) markDeleted(q querier) error {
	_, err := q.exec(`UPDATE deletions SET made = made + 1`)
	return err
}

// scrub ends by emptying the write-ahead log, which still holds the old pages.
func (s *sqlite) scrub(ctx context.Context, indexes func(context.Context) error) error {
	var made, scrubbed int64
	err := querier{ctx, s}.row(`SELECT made, scrubbed FROM deletions`)(&made, &scrubbed)
	if err != nil || made == scrubbed {
		return err
	}
	// An index that is down must not keep text in the record.
	unscrubbed := indexes(ctx)
	q := querier{ctx, s.writer}
	var busy, pages, moved int
	if err := q.row(`PRAGMA wal_checkpoint(TRUNCATE)`)(&busy, &pages, &moved); err != nil || unscrubbed != nil {
		return errors.Join(unscrubbed, err)
	}
	if busy != 0 {
		return errors.New("a long read kept the write-ahead log from being emptied")
	}
	return s.write(ctx, ofAll, func(q querier) error { return execAll(q, []any{made}, `UPDATE deletions SET scrubbed = ?`) })
}

func (s *sqlite) check(ctx context.Context) ([]string, error) {
	return all(querier{ctx, s}, column[string], `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
		UNION SELECT 'a row of ' || "table" || ' refers to a missing one of ' || parent FROM pragma_foreign_key_check LIMIT 10`)
}

// There is no other process to share work with.

func (s *sqlite) exclusive(_ context.Context, _ string, f func() error) error { return f() }

func (s *sqlite) claim(_ context.Context, _ string, ids []int64) ([]int64, error) { return ids, nil }

func (s *sqlite) close() error { return errors.Join(s.sqlitePool.close(), s.writer.close()) }
