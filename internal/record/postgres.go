package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// Those who wait for a lock hold a connection meanwhile, so each kind of work has
	// a pool of its own, and reads are never held up.
	postgresReaders, postgresWriters, postgresJobs = 12, 8, 4
	// connectTimeout applies unless the URL sets one.
	connectTimeout = 5 * time.Second
)

// The classes of advisory lock. The numbers are arbitrary, and the same in every
// version, since replicas are upgraded one at a time.
const (
	allLock    = 0x77696e00
	tenantLock = allLock + 1
	jobLock    = allLock + 2
)

// postgres is the engine of a record that replicas share.
type postgres struct {
	runner                 // on the readers
	readers, writers, jobs *sql.DB
	replica                string
	settings               map[string]string // what each transaction must set, behind a pooler
}

// OpenPostgres opens or creates the record in the database, and the schema, that a
// connection string leads to.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The cause quotes the URL, and may not know a password in a malformed one.
		return nil, errors.New("the PostgreSQL URL cannot be read; its form is postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	settings, err := adaptToPooler(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the record in PostgreSQL: %w", explainPostgres(ctx, err))
	}
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		db.SetConnMaxIdleTime(5 * time.Minute)
		return db
	}
	p := &postgres{readers: pool(postgresReaders), writers: pool(postgresWriters), jobs: pool(postgresJobs), replica: newName(), settings: settings}
	p.runner = postgresRunner{retryingPool{p.readers}}
	if len(settings) > 0 {
		p.runner = transactingRunner{p}
	}
	db, err := open(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("open the record in PostgreSQL: %w", err)
	}
	return db, nil
}

func (p *postgres) transact(ctx context.Context, pool *sql.DB, opts sql.TxOptions, f func(querier) error) error {
	tx, err := retryBroken(ctx, func() (*sql.Tx, error) { return pool.BeginTx(ctx, &opts) })
	if err != nil {
		return explainPostgres(ctx, err)
	}
	defer tx.Rollback() //nolint:errcheck // it has been committed, or the server drops it with the connection
	q := querier{ctx, postgresRunner{tx}}
	if err := setLocally(q, p.settings); err != nil {
		return err
	}
	if err := f(q); err != nil {
		return err
	}
	return explainPostgres(ctx, tx.Commit())
}

// readCommitted lets each statement see what was committed while a lock was waited for,
// whatever the database's default.
var readCommitted = sql.TxOptions{Isolation: sql.LevelReadCommitted}

func (p *postgres) view(ctx context.Context, f func(querier) error) error {
	return p.transact(ctx, p.readers, sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, f)
}

// Two schemas of one database are two records, and have locks of their own.
var (
	lockAll     = fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, hashtext(current_schema()))`, allLock)
	lockJob     = fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, hashtext(current_schema() || ?))`, jobLock)
	lockTenants = fmt.Sprintf(`SELECT pg_advisory_xact_lock_shared(%d, hashtext(current_schema())),
		pg_advisory_xact_lock(%d, hashtext(current_schema() || tenant)) FROM `, allLock, tenantLock)
)

func (p *postgres) write(ctx context.Context, t tenants, f func(querier) error) error {
	return p.transact(ctx, p.writers, readCommitted, func(q querier) (err error) {
		if t.query == "" {
			_, err = q.exec(lockAll)
		} else {
			_, err = q.exec(lockTenants+`(`+t.query+` ORDER BY tenant) t`, t.arg)
		}
		if err != nil {
			return err
		}
		return f(q)
	})
}

// insertUnsynced changes the setting for the statement's own transaction only.
func (p *postgres) insertUnsynced(ctx context.Context, insert string, args ...any) (id int64, err error) {
	err = querier{ctx, p}.row(insert+` FROM set_config('synchronous_commit', 'off', true) RETURNING id`, args...)(&id)
	return id, err
}

func (p *postgres) exclusive(ctx context.Context, name string, f func() error) error {
	return p.transact(ctx, p.jobs, readCommitted, func(q querier) error {
		if _, err := q.exec(lockJob, name); err != nil {
			return err
		}
		return f()
	})
}

// claim takes a lease of half a minute, which is how long a dead replica delays the work.
func (p *postgres) claim(ctx context.Context, job string, ids []int64) ([]int64, error) {
	return all(querier{ctx, p}, column[int64], `INSERT INTO claims AS c
		SELECT ?1, value, ?3, now() + interval '30 seconds' FROM list(?2) ORDER BY value
		ON CONFLICT (job, id) DO UPDATE SET replica = ?3, until = excluded.until WHERE c.until < now() OR c.replica = ?3
		RETURNING id`, job, list(ids), p.replica)
}

// check leaves PostgreSQL's files to its own tools.
func (p *postgres) check(context.Context) ([]string, error) { return nil, nil }

func (p *postgres) migrate(q querier) error {
	var exists bool
	var format int
	err := q.row(`SELECT EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'winnow_format')`)(&exists)
	if err == nil && !exists {
		err = q.script(`CREATE TABLE winnow_format AS SELECT 0 AS format`)
	}
	if err == nil {
		err = q.row(`SELECT format FROM winnow_format`)(&format)
	}
	if err != nil {
		return err
	}
	if format, err = upgrade(q, "postgres", format); err == nil {
		_, err = q.exec(`UPDATE winnow_format SET format = ?`, format)
	}
	return err
}

// markDeleted has nothing to record: PostgreSQL's own vacuum reclaims deleted rows.
func (p *postgres) markDeleted(querier) error { return nil }

func (p *postgres) scrub(ctx context.Context, indexes func(context.Context) error) error {
	q := querier{ctx, p}
	if _, err := q.exec(`DELETE FROM claims WHERE (job, id) IN (SELECT job, id FROM claims WHERE until < now() FOR UPDATE SKIP LOCKED)`); err != nil {
		return err
	}
	// A removal stays in the log until the indexes have taken it.
	if pending, err := found(q.row(`SELECT 1 FROM log WHERE op = 2 LIMIT 1`)(new(int))); !pending {
		return err
	}
	return indexes(ctx)
}

func (p *postgres) close() error {
	return errors.Join(p.readers.Close(), p.writers.Close(), p.jobs.Close())
}
