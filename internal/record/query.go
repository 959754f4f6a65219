package record

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// A querier runs statements, in a transaction if it has a connection and
// otherwise each on its own. A query's text must be a constant, as it is kept.
//
// The context is checked between statements and between rows. The driver is not
// given it, because it would start a goroutine for each statement to watch it.
type querier struct {
	ctx  context.Context
	pool *pool
	conn *conn
}

func (q querier) run(query string, f func(*sql.Stmt) error) error {
	if q.conn == nil {
		return q.pool.with(q.ctx, func(c *conn) error { return querier{ctx: q.ctx, conn: c}.run(query, f) })
	}
	if err := q.ctx.Err(); err != nil {
		return err
	}
	stmt, err := q.conn.statement(query)
	if err != nil {
		return err
	}
	return f(stmt)
}

// exec runs a statement and returns how many rows it changed, cascades aside.
func (q querier) exec(query string, args ...any) (int, error) {
	changed, err := q.result(sql.Result.RowsAffected, query, args)
	return int(changed), err
}

// insert runs a statement that adds one row, and returns the row's id.
func (q querier) insert(query string, args ...any) (int64, error) {
	return q.result(sql.Result.LastInsertId, query, args)
}

func (q querier) result(get func(sql.Result) (int64, error), query string, args []any) (n int64, err error) {
	err = q.run(query, func(stmt *sql.Stmt) error {
		result, err := stmt.Exec(args...)
		if err == nil {
			n, err = get(result)
		}
		return err
	})
	return n, err
}

// A scanner reads the current row.
type scanner func(dest ...any) error

// each calls f for every row of a query.
func (q querier) each(f func(scanner) error, query string, args ...any) error {
	return q.run(query, func(stmt *sql.Stmt) error {
		rows, err := stmt.Query(args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := q.ctx.Err(); err != nil {
				return err
			}
			if err := f(rows.Scan); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// all returns every row of a query, each read by read.
func all[T any](q querier, read func(scanner, *T) error, query string, args ...any) ([]T, error) {
	var values []T
	err := q.each(func(scan scanner) error {
		values = append(values, *new(T))
		return read(scan, &values[len(values)-1])
	}, query, args...)
	return values, err
}

// column reads a row of one column, for all.
func column[T any](scan scanner, value *T) error { return scan(value) }

// row returns a scanner of a query's first row. It fails with sql.ErrNoRows if
// there is none.
func (q querier) row(query string, args ...any) scanner {
	return func(dest ...any) error {
		return q.run(query, func(stmt *sql.Stmt) error { return stmt.QueryRow(args...).Scan(dest...) })
	}
}

// found turns sql.ErrNoRows into false.
func found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// list passes a slice of numbers or strings as one argument, for json_each.
func list[T any](values []T) string {
	if len(values) == 0 {
		return "[]"
	}
	data, _ := json.Marshal(values) // numbers and strings always marshal
	return string(data)
}
