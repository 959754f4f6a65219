package record

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	modernc "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/winnow/winnow/internal/fault"
)

// A sqliteConn checks the context between statements. The driver is not given it,
// because it would start a goroutine for each statement to watch it.
type sqliteConn struct {
	*sql.Conn // nil until first used
	prepared  map[string]*sql.Stmt
}

var toSQLite = strings.NewReplacer(
	"list(", "json_each(",
	"pairs(?)", "(SELECT value ->> 0 AS a, value ->> 1 AS b FROM json_each(?))",
	"greatest(", "max(",
	"least(", "min(",
)

// Value implements [driver.Valuer], for json_each.
func (l listOf[T]) Value() (driver.Value, error) { return jsonList(l), nil }

// Value implements [driver.Valuer], for json_each.
func (p pairs) Value() (driver.Value, error) { return jsonList(p), nil }

func (c *sqliteConn) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok || ctx.Err() != nil {
		return stmt, ctx.Err()
	}
	stmt, err := c.PrepareContext(context.Background(), toSQLite.Replace(query))
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

func (c *sqliteConn) exec(ctx context.Context, query string, args []any) (int64, error) {
	return c.result(ctx, query, args, sql.Result.RowsAffected)
}

func (c *sqliteConn) insert(ctx context.Context, query string, args []any) (int64, error) {
	return c.result(ctx, query, args, sql.Result.LastInsertId)
}

func (c *sqliteConn) result(ctx context.Context, query string, args []any, get func(sql.Result) (int64, error)) (int64, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return get(result)
}

func (c *sqliteConn) query(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...) //nolint:rowserrcheck // read does
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

func (c *sqliteConn) script(ctx context.Context, text string) error {
	_, err := c.ExecContext(ctx, text)
	return err
}

func (c *sqliteConn) transact(ctx context.Context, begin string, f func(querier) error) error {
	q := querier{ctx, c}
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
}

// explainSQLite gives a kind and a message to errors that an operator can fix.
func explainSQLite(err error) error {
	cause, ok := errors.AsType[*modernc.Error](err)
	if _, explained := errors.AsType[*fault.Error](err); !ok || explained {
		return err
	}
	switch cause.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return fault.Full.Errorf("the disk of the data folder is full, and nothing was written: %w", err)
	case sqlite3.SQLITE_IOERR:
		return fault.Unavailable.Errorf("the disk of the data folder is failing, or over a quota: %w", err)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fault.Unavailable.Errorf("the record is damaged; restore a backup: %w", err)
	}
	return err
}
