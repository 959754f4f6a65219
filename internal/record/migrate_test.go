//go:build unix

package record

import (
	"archive/zip"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/winnow/winnow/internal/record/pgtest"
)

// fatalFS kills the process when one of its files is read.
type fatalFS struct {
	fs.FS
	file string
}

func (f fatalFS) Open(name string) (fs.File, error) {
	if name == f.file {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	return f.FS.Open(name)
}

func openEither(t *testing.T, place string) *DB {
	if filepath.IsAbs(place) {
		return must(OpenSQLite(t.Context(), place))
	}
	return must(OpenPostgres(t.Context(), place))
}

func TestAKillInMidMigrationLosesNothing(t *testing.T) {
	if file, place, ok := strings.Cut(os.Getenv("WINNOW_TEST_DIE_AT"), " "); ok {
		schema = fatalFS{schema, file}
		openEither(t, place)
		return
	}
	release := must(zip.OpenReader("../service/app/testdata/released/1.zip"))
	defer release.Close()
	for dialect, c := range map[string]struct {
		released func(*testing.T) string
		rows     func(testing.TB, string) string
	}{
		"sqlite": {func(t *testing.T) string {
			path := filepath.Join(t.TempDir(), "record.db")
			if err := os.WriteFile(path, must(fs.ReadFile(release, "record.db")), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}, sqliteRows},
		"postgres": {func(t *testing.T) string {
			url := pgtest.URL(t)
			pgtest.Exec(t, url, string(must(fs.ReadFile(release, "postgres.sql"))))
			return url
		}, pgtest.Rows},
	} {
		t.Run(dialect, func(t *testing.T) {
			killed, spared := c.released(t), c.released(t)
			before := c.rows(t, killed)
			for _, file := range must(fs.Glob(schema, "schema/"+dialect+"/[^1]/*.sql")) {
				child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=MidMigration")
				child.Env = append(os.Environ(), "WINNOW_TEST_DIE_AT="+file+" "+killed)
				if out, _ := child.CombinedOutput(); child.ProcessState.Exited() {
					t.Fatalf("it was not killed at %s: %s", file, out)
				}
				if c.rows(t, killed) != before {
					t.Fatalf("a kill at %s changed the record", file)
				}
			}
			migrated := func(place string) []string {
				if err := openEither(t, place).Close(); err != nil {
					t.Fatal(err)
				}
				return slices.Sorted(strings.Lines(c.rows(t, place)))
			}
			if !slices.Equal(migrated(killed), migrated(spared)) || c.rows(t, killed) == before {
				t.Error("after the kills, the migration gives another record, or none")
			}
		})
	}
}

// sqliteRows returns a file's format, schema and rows as text, without migrating it.
func sqliteRows(_ testing.TB, path string) string {
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	read := func(query string) (lines []string) {
		rows := must(db.Query(query))
		defer rows.Close()
		values := make([]any, len(must(rows.Columns())))
		targets := make([]any, len(values))
		for i := range values {
			targets[i] = &values[i]
		}
		for rows.Next() {
			must(0, rows.Scan(targets...))
			lines = append(lines, fmt.Sprint(values...))
		}
		return must(lines, rows.Err())
	}
	lines := slices.Concat(read(`PRAGMA user_version`), read(`SELECT sql FROM sqlite_schema`))
	for _, table := range read(`SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		lines = append(lines, read(`SELECT * FROM `+table)...)
	}
	return strings.Join(lines, "\n")
}
