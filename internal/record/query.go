package record

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// A runner runs statements in one database's way.
type runner interface {
	// exec returns how many rows a statement changed, cascades aside.
	exec(ctx context.Context, query string, args []any) (int64, error)
	query(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error
}

// A transaction is a runner that keeps to one connection.
type transaction interface {
	runner
	// insert returns the id of the one row that a statement added.
	insert(ctx context.Context, query string, args []any) (int64, error)
	// script runs several statements as they are written.
	script(ctx context.Context, text string) error
}

// A querier runs statements. A query's text must be a constant, as it is kept, and
// an argument must always have the same type.
//
// Queries are in the SQL that SQLite and PostgreSQL share, with SQLite's ? and ?1,
// and these additions:
//
//   - list(?) is a table (key, value) of a [list], and pairs(?) a table (a, b) of [pairs].
//   - greatest and least are PostgreSQL's.
//   - CROSS JOIN … ON, INDEXED BY and LIMIT +? steer SQLite's planner.
type querier struct {
	ctx    context.Context
	runner runner
}

// exec runs a statement and returns how many rows it changed, cascades aside.
func (q querier) exec(query string, args ...any) (int, error) {
	changed, err := q.runner.exec(q.ctx, query, args)
	return int(changed), err
}

// insert runs a statement that adds one row, and returns the row's id. Like
// script, it is for writes, which are all in transactions.
func (q querier) insert(query string, args ...any) (int64, error) {
	return q.runner.(transaction).insert(q.ctx, query, args)
}

func (q querier) script(text string) error { return q.runner.(transaction).script(q.ctx, text) }

// execAll runs statements in order, each with the same arguments.
func execAll(q querier, args []any, queries ...string) error {
	for _, query := range queries {
		if _, err := q.exec(query, args...); err != nil {
			return err
		}
	}
	return nil
}

// A scanner reads the current row.
type scanner func(dest ...any) error

// each calls f for every row of a query. f must not use q.
func (q querier) each(f func(scanner) error, query string, args ...any) error {
	return q.runner.query(q.ctx, query, args, func(rows *sql.Rows) error {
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
		return q.runner.query(q.ctx, query, args, func(rows *sql.Rows) error {
			if rows.Next() {
				return rows.Scan(dest...)
			} else if err := rows.Err(); err != nil {
				return err
			}
			return sql.ErrNoRows
		})
	}
}

// found turns sql.ErrNoRows into false.
func found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// listOf and pairs pass a slice as one argument.
type (
	listOf[T ~int64 | ~string] []T
	pairs                      [][2]int64
)

func list[T ~int64 | ~string](values []T) listOf[T] { return values }

func jsonList[T any](values []T) string {
	if len(values) == 0 {
		return "[]"
	}
	data, _ := json.Marshal(values) // numbers and strings always marshal
	return string(data)
}
