package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/access"
)

// A copier is what an engine needs to be the source or the target of a copy.
type copier interface {
	// lastID returns the highest id that a table has ever given out.
	lastID(q querier, table string) (int64, error)
	setLastID(q querier, table string, id int64) error
	// load adds rows, whose values are as either database returned them.
	load(q querier, t table, rows [][]any) error
}

// A table is described by SQLite, which is at one end of every copy.
type table struct {
	name           string
	columns, types []string
	autoIncrement  bool
}

// derived tables are not copied: a record starts with them, or triggers and indexes fill them.
var derived = []string{"meta", "deletions", "log", "lengths", "totals", "model_cache"}

// A batch of rows is loaded at once. One row may have megabytes.
const batchRows, batchBytes = 1000, 8 << 20

// Backup writes the record, as it is at one moment, to a new SQLite file.
func (db *DB) Backup(ctx context.Context, path string) error {
	file, err := OpenSQLite(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(copyRecord(ctx, db, file, file), file.Close())
}

// Restore fills an empty record, which nothing else may be using, from a backup,
// all or not at all. It brings the backup's format up to date, so give it a copy.
func (db *DB) Restore(ctx context.Context, path string) error {
	file, err := OpenSQLite(ctx, path)
	if err != nil {
		return fault.Invalid.Errorf("the backup cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	if file.created {
		return fault.Invalid.Errorf("the file is not a backup of Winnow's")
	}
	if damage, err := file.Check(ctx); err != nil {
		return fault.Invalid.Errorf("the backup cannot be read: %w", err)
	} else if len(damage) > 0 {
		return fault.Invalid.Errorf("the backup is damaged: %s", damage[0])
	}
	// A backup of format 1 has no checksum, but its documents say how many chunks they have.
	uneven, err := found(file.read(ctx).row(`SELECT 1 FROM documents d WHERE chunks <> (SELECT count(*) FROM items WHERE source = d.source)`)(new(int)))
	if err != nil {
		return fault.Invalid.Errorf("the backup cannot be read: %w", err)
	} else if uneven {
		return fault.Invalid.Errorf("the backup is damaged: a document lacks some of its chunks")
	}
	return copyRecord(ctx, file, db, file)
}

// copyRecord keeps every id, so that handles, labels and receipts stay true. The
// copy keeps its own epoch.
func copyRecord(ctx context.Context, from, to, file *DB) error {
	tables, err := tablesOf(file.read(ctx))
	if err != nil {
		return err
	}
	return from.view(ctx, func(source querier) error {
		return to.write(ctx, ofAll, func(target querier) error {
			if err := makeRoom(source, target, tables); err != nil {
				return err
			}
			for _, t := range tables {
				if err := copyTable(t, from.engine, source, to.engine, target); err != nil {
					return fmt.Errorf("copy the %s: %w", t.name, err)
				}
			}
			var key []byte
			if err := source.row(`SELECT id, handle_key FROM meta`)(&to.id, &key); err != nil {
				return err
			}
			_, err := target.exec(`UPDATE meta SET id = ?, handle_key = ?`, to.id, key)
			return err
		})
	})
}

// makeRoom fails unless the target has only been started and read. That leaves entries in
// its audit log, and perhaps its first key, and the source's take their place.
func makeRoom(source, target querier, tables []table) error {
	if _, err := target.exec(`DELETE FROM audit`); err != nil {
		return err
	}
	// The log tells of what has since been deleted, whose ids an index may still hold.
	for _, t := range append([]table{{name: "log"}}, tables...) {
		query, args := `SELECT 1 FROM `+t.name+` LIMIT 1`, []any{}
		if t.name == "api_keys" {
			query, args = `SELECT 1 FROM api_keys WHERE name <> ? OR revoked <> 0 LIMIT 1`, []any{access.FirstKeyName}
		}
		if used, err := found(target.row(query, args...)(new(int))); err != nil {
			return err
		} else if used {
			return fault.Conflict.Errorf("the store is not empty: restore into a new data folder or database")
		}
	}
	hasKeys, err := found(source.row(`SELECT 1 FROM api_keys LIMIT 1`)(new(int)))
	if hasKeys {
		_, err = target.exec(`DELETE FROM api_keys`)
	}
	return err
}

// tablesOf lists the tables in order of creation, so each comes after those that it refers to.
func tablesOf(q querier) (tables []table, err error) {
	err = q.each(func(scan scanner) error {
		var t table
		var column, kind string
		if err := scan(&t.name, &t.autoIncrement, &column, &kind); err != nil || slices.Contains(derived, t.name) {
			return err
		}
		if len(tables) == 0 || tables[len(tables)-1].name != t.name {
			tables = append(tables, t)
		}
		last := &tables[len(tables)-1]
		last.columns = append(last.columns, column)
		last.types = append(last.types, kind)
		return nil
	}, `SELECT t.name, t.sql LIKE '%AUTOINCREMENT%', c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.rowid, c.cid`)
	return tables, err
}

func copyTable(t table, from copier, source querier, to copier, target querier) error {
	var rows [][]any
	size := 0
	err := source.each(func(scan scanner) error {
		row, dest := make([]any, len(t.columns)), make([]any, len(t.columns))
		for i := range row {
			dest[i] = &row[i]
		}
		if err := scan(dest...); err != nil {
			return err
		}
		for i, value := range row {
			if text, ok := value.(string); ok {
				row[i] = []byte(text)
			}
			if data, ok := row[i].([]byte); ok {
				row[i] = append([]byte{}, data...) // never nil, which is NULL
				size += len(data)
			}
		}
		rows = append(rows, row)
		if len(rows) < batchRows && size < batchBytes {
			return nil
		}
		full := rows
		rows, size = nil, 0
		return to.load(target, t, full)
	}, `SELECT `+strings.Join(t.columns, ", ")+` FROM `+t.name+` ORDER BY 1`)
	if err == nil {
		err = to.load(target, t, rows)
	}
	if err != nil || !t.autoIncrement {
		return err
	}
	last, err := from.lastID(source, t.name)
	if err != nil || last == 0 {
		return err
	}
	return to.setLastID(target, t.name, last)
}
