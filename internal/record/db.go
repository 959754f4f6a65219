// Package sqlite is the record of one machine: the truth that every index is
// derived from.
//
// Each exported method is one transaction, durable when it returns.
package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	_ "modernc.org/sqlite" // the driver
)

// DB is an open record. It is safe for concurrent use.
type DB struct {
	// Writers queue for one connection here, which is fair, and not on SQLite's
	// lock, which polls.
	writer, readers *pool
	id              string
}

// OpenSQLite opens or creates the record at path, and brings its format up to date.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	db := new(DB)
	if err := db.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open the record %s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) open(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite would let everyone read it, and gives its other files the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	db.writer, err = openPool(path, 1, url.Values{"_pragma": {
		"journal_mode(wal)",
		"synchronous(full)", // an acknowledged write survives a power cut
		"foreign_keys(on)",
		"secure_delete(on)", // deleted text is overwritten, not only unlinked
		"cache_size(-16000)",
		"temp_store(memory)",
	}})
	if err != nil {
		return err
	}
	if err := db.migrate(ctx); err != nil {
		return err
	}
	db.readers, err = openPool(path, max(4, 2*runtime.GOMAXPROCS(0)), url.Values{"_pragma": {
		"query_only(on)",
		"cache_size(-8000)",
	}})
	if err != nil {
		return err
	}
	return db.read(ctx).row(`SELECT value FROM meta WHERE key = 'id'`)(&db.id)
}

func openPool(path string, size int, options url.Values) (*pool, error) {
	options.Add("_pragma", "busy_timeout(10000)")
	name := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	return newPool(db, size), nil
}

// ID tells this record from every other.
func (db *DB) ID() string { return db.id }

// Close closes the record.
func (db *DB) Close() error {
	return errors.Join(db.readers.close(), db.writer.close())
}

// read returns a querier whose statements each see the latest commit.
func (db *DB) read(ctx context.Context) querier {
	return querier{ctx: ctx, pool: db.readers}
}

// view runs f on one snapshot of the record.
func (db *DB) view(ctx context.Context, f func(querier) error) error {
	return db.readers.transact(ctx, "BEGIN", f)
}

// write runs f as one transaction, and commits it unless f fails.
func (db *DB) write(ctx context.Context, f func(querier) error) error {
	return db.writer.transact(ctx, "BEGIN IMMEDIATE", f)
}
