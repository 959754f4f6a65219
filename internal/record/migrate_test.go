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
	"testing/fstest"
	"time"

	"github.com/winnow/winnow/internal/record/pgtest"
	"github.com/winnow/winnow/memory"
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

// Each compaction of the first release left a handle that went back to the same turn.
func TestHandlesOverOneChainShareTheirTurns(t *testing.T) {
	const turns, step = 600, 20
	released := fstest.MapFS{}
	for _, file := range must(fs.Glob(embedded, "schema/*/1/*.sql")) {
		released[file] = &fstest.MapFile{Data: must(fs.ReadFile(embedded, file))}
	}
	for dialect, newPlace := range map[string]func(testing.TB) string{
		"sqlite": func(t testing.TB) string { return filepath.Join(t.TempDir(), "record.db") }, "postgres": pgtest.URL,
	} {
		t.Run(dialect, func(t *testing.T) {
			ctx, place := t.Context(), newPlace(t)
			schema = released
			old := openEither(t, place)
			schema = embedded
			message := func(n int) string { return fmt.Sprintf(`{"role":"user","content":"%d"}`, n) }
			ranges := map[string][2]int{"stub": {40, 40}, "late": {300, 410}}
			for last := step; last < turns; last += step {
				ranges[fmt.Sprint("summary", last)] = [2]int{1, last}
			}
			must(0, old.write(ctx, ofAll, func(q querier) error {
				scope := must(ensureScope(q, "t", userScope, ""))
				for n := range turns {
					must(q.exec(`INSERT INTO loose_turns VALUES (?, ?, NULL, ?, ?, ?, ?)`, n+1, scope, fmt.Sprint(n), n, n, message(n)))
				}
				for name, r := range ranges {
					must(q.exec(`INSERT INTO handles VALUES (?, NULL, ?, 'openai', ?, 0, 0, ?, ?, '')`, scope, name, r[0], r[1]+1, time.Now().UnixMicro()))
				}
				return nil
			}))
			must(0, old.Close())

			db := openEither(t, place)
			defer db.Close()
			must(0, db.SweepTexts(ctx))
			for name, r := range ranges {
				got := must(db.Original(ctx, memory.Owner{Tenant: "t"}, name)).Messages
				for i := range max(len(got), r[1]-r[0]+1) {
					if i >= len(got) || r[0]+i > r[1] || got[i].String() != message(r[0]+i) {
						t.Fatalf("%s, of turns %v, has %d and differs at %d", name, r, len(got), i)
					}
				}
			}
			count := func(query string) int64 { return must(all(db.read(ctx), column[int64], query))[0] }
			if holds := count(`SELECT CAST(sum(wholes) AS bigint) FROM text_holds`); holds > 2*turns {
				t.Errorf("the lists name %d parts", holds)
			}
			must(0, db.ExpireHandles(ctx, time.Now().AddDate(0, 0, 1)))
			must(0, db.SweepTexts(ctx))
			if left := count(`SELECT count(*) FROM texts`); left > 0 {
				t.Errorf("%d texts outlast the handles", left)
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
