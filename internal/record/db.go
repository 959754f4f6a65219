// Package record is the source of truth that every index is derived from: on SQLite for one
// machine, or on PostgreSQL for several. The queries are written once, in a
// dialect that [querier] describes, and each database has its own schema.
//
// Each exported method is one transaction, durable when it returns.
package record

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/winnow/winnow/retrieve"
)

// An engine is what differs between databases.
type engine interface {
	// Outside a transaction, each statement sees the latest commit.
	runner
	// view runs f on one snapshot.
	view(ctx context.Context, f func(querier) error) error
	// write runs f as one transaction, alone among those of its tenants, and
	// commits it unless f fails.
	write(ctx context.Context, t tenants, f func(querier) error) error
	// insertUnsynced adds one row and returns its id, without waiting for the disk. The
	// statement has the form INSERT INTO … SELECT values, with no FROM.
	insertUnsynced(ctx context.Context, insert string, args ...any) (int64, error)
	// migrate applies the formats that the database lacks.
	migrate(q querier) error
	// markDeleted records a deletion of text that no trigger saw.
	markDeleted(q querier) error

	scrub(ctx context.Context, indexes func(context.Context) error) error
	exclusive(ctx context.Context, name string, f func() error) error
	claim(ctx context.Context, job string, ids []int64) ([]int64, error)
	// check returns the damage that the database finds in itself.
	check(ctx context.Context) ([]string, error)
	copier
	close() error
}

// DB is an open record. It is safe for concurrent use.
type DB struct {
	engine    engine
	id, epoch string
	created   bool // by this process
}

// open brings a database's format up to date, all or not at all.
func open(ctx context.Context, e engine) (*DB, error) {
	db := &DB{engine: e}
	err := e.write(ctx, ofAll, func(q querier) error {
		if err := e.migrate(q); err != nil {
			return err
		}
		added, err := q.exec(`INSERT INTO meta SELECT ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM meta)`, newName(), newName(), []byte(rand.Text()))
		if err != nil {
			return err
		}
		db.created = added > 0
		return q.row(`SELECT id, epoch FROM meta`)(&db.id, &db.epoch)
	})
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	return db, nil
}

func newName() string { return strings.ToLower(rand.Text()) }

// ID is unique to this record.
func (db *DB) ID() string { return db.id }

// Epoch changes when a backup is restored, since the copy then reuses ids for other
// things. An index of another epoch must be rebuilt.
func (db *DB) Epoch() string { return db.epoch }

// Ping says why the record cannot be read, if it cannot.
func (db *DB) Ping(ctx context.Context) error {
	return db.read(ctx).row(`SELECT 1 FROM meta`)(new(int))
}

// Writable fails if the data folder's disk is full. PostgreSQL does not say that of its own.
func (db *DB) Writable() error {
	if s, ok := db.engine.(*sqlite); ok {
		return s.writable()
	}
	return nil
}

// Scrub takes what has been deleted off the disk. If anything has been since the
// last scrub, even before a crash, it first calls indexes to do the same.
func (db *DB) Scrub(ctx context.Context, indexes func(context.Context) error) error {
	return db.engine.scrub(ctx, indexes)
}

// Exclusive runs f while no other process runs a job of that name on this record.
func (db *DB) Exclusive(ctx context.Context, name string, f func() error) error {
	return db.engine.exclusive(ctx, name, f)
}

// Claim returns those of the ids on which no other process is doing a job, and keeps
// others from them for a while. It only saves work: a result must be safe to store twice.
func (db *DB) Claim(ctx context.Context, job string, ids []int64) ([]int64, error) {
	return db.engine.claim(ctx, job, ids)
}

// Check returns the damage that the database finds in itself.
func (db *DB) Check(ctx context.Context) ([]string, error) { return db.engine.check(ctx) }

// Close closes the record.
func (db *DB) Close() error { return db.engine.close() }

func (db *DB) read(ctx context.Context) querier { return querier{ctx, db.engine} }

func (db *DB) view(ctx context.Context, f func(querier) error) error {
	return db.engine.view(ctx, f)
}

func (db *DB) write(ctx context.Context, t tenants, f func(querier) error) error {
	return db.engine.write(ctx, t, f)
}

// tenants selects the tenants whose data a write may change. One tenant's writes go one
// at a time, so what a transaction has read stays true, and ids rise in commit order.
type tenants struct {
	query string
	arg   any
}

// ofAll blocks every other write, so it is for short ones.
var ofAll tenants

func ofTenant(name string) tenants { return tenants{`SELECT ? AS tenant`, name} }

func ofScope(id retrieve.Scope) tenants {
	return tenants{`SELECT tenant FROM scopes WHERE id = ?`, id}
}

func ofSource(id int64) tenants {
	return tenants{`SELECT tenant FROM scopes WHERE id = (SELECT scope FROM sources WHERE id = ?)`, id}
}

func ofItems(ids []int64) tenants {
	return tenants{`SELECT DISTINCT tenant FROM scopes WHERE id IN (SELECT scope FROM list(?) j JOIN items i ON i.id = j.value)`, list(ids)}
}
