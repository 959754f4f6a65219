package record

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
)

// busyTimeout is in milliseconds.
const busyTimeout = "10000"

// A sqlitePool holds connections that keep their prepared statements. Compiling a
// statement, with its triggers, costs several times as much as running it, and
// database/sql cannot prepare one for good while a transaction holds the only
// connection. As a runner, it takes any connection for each statement.
type sqlitePool struct {
	db   *sql.DB
	idle chan *sqliteConn
}

func openSQLitePool(path string, size int, options url.Values) (*sqlitePool, error) {
	options.Add("_pragma", "busy_timeout("+busyTimeout+")")
	name := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	p := &sqlitePool{db: db, idle: make(chan *sqliteConn, size)}
	for range size {
		p.idle <- &sqliteConn{prepared: map[string]*sql.Stmt{}}
	}
	return p, nil
}

// with calls f with an idle connection.
func (p *sqlitePool) with(ctx context.Context, f func(*sqliteConn) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	var c *sqliteConn
	select {
	case c = <-p.idle:
		defer func() { p.idle <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.Conn == nil {
		if c.Conn, err = p.db.Conn(context.WithoutCancel(ctx)); err != nil {
			return explainSQLite(err)
		}
	}
	return explainSQLite(f(c))
}

func (p *sqlitePool) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	err = p.with(ctx, func(c *sqliteConn) error {
		changed, err = c.exec(ctx, query, args)
		return err
	})
	return changed, err
}

func (p *sqlitePool) query(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error {
	return p.with(ctx, func(c *sqliteConn) error { return c.query(ctx, query, args, read) })
}

// close waits for every connection to come back. Later calls fail.
func (p *sqlitePool) close() error {
	var errs []error
	for range cap(p.idle) {
		c := <-p.idle
		for _, stmt := range c.prepared {
			errs = append(errs, stmt.Close())
		}
		if c.Conn != nil {
			errs = append(errs, c.Close())
		}
	}
	errs = append(errs, p.db.Close())
	for range cap(p.idle) {
		p.idle <- new(sqliteConn)
	}
	return errors.Join(errs...)
}
