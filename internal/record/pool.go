package record

import (
	"context"
	"database/sql"
	"errors"
)

// A pool lends connections that keep their prepared statements. Compiling a
// statement, with its triggers, costs several times as much as running it, and
// database/sql cannot prepare one for good while a transaction holds the only
// connection.
type pool struct {
	db   *sql.DB
	idle chan *conn
}

type conn struct {
	*sql.Conn // nil until first used
	prepared  map[string]*sql.Stmt
}

func newPool(db *sql.DB, size int) *pool {
	p := &pool{db: db, idle: make(chan *conn, size)}
	for range size {
		p.idle <- &conn{prepared: map[string]*sql.Stmt{}}
	}
	return p
}

// with lends f a connection.
func (p *pool) with(ctx context.Context, f func(*conn) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	var c *conn
	select {
	case c = <-p.idle:
		defer func() { p.idle <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.Conn == nil {
		if c.Conn, err = p.db.Conn(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return f(c)
}

func (p *pool) transact(ctx context.Context, begin string, f func(querier) error) error {
	return p.with(ctx, func(c *conn) error {
		q := querier{ctx: ctx, conn: c}
		if _, err := q.exec(begin); err != nil {
			return err
		}
		committed := false
		defer func() {
			if !committed {
				// This fails only if SQLite has rolled back already, as on a full disk.
				_, _ = c.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
			}
		}()
		if err := f(q); err != nil {
			return err
		}
		_, err := q.exec("COMMIT")
		committed = err == nil
		return err
	})
}

func (c *conn) statement(query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := c.PrepareContext(context.Background(), query)
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

// close waits for every connection to come back. Later calls fail.
func (p *pool) close() error {
	if p == nil {
		return nil
	}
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
		p.idle <- new(conn)
	}
	return errors.Join(errs...)
}
