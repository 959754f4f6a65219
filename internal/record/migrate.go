package record

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// Each file takes the format from one version to the next, in the order of their
// names. A file that has been released is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the migrations that the record lacks, all or none.
func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return db.write(ctx, func(q querier) error {
		var version int
		if err := q.row(`PRAGMA user_version`)(&version); err != nil {
			return err
		}
		if version > len(files) {
			return fmt.Errorf("it has format %d, and this version of Winnow reads up to %d: use a newer Winnow", version, len(files))
		}
		for i := version; i < len(files); i++ {
			script, err := migrations.ReadFile(files[i])
			if err != nil {
				return err
			}
			if _, err := q.conn.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, i+1)); err != nil {
				return fmt.Errorf("%s: %w", files[i], err)
			}
		}
		return nil
	})
}
