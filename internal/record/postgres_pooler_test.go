package record

import (
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/internal/record/pgtest"
)

func TestSettingsAreTakenFromAURLsOptionsToo(t *testing.T) {
	parameters := map[string]string{
		"TimeZone": "UTC", "work_mem": "9MB", "options": `-c search_path=a,\ b endpoint=e --lock-timeout=5s -cwork_mem=1MB`,
	}
	got := []map[string]string{takeSettings(parameters), parameters}
	want := []map[string]string{{"search_path": "a, b", "lock_timeout": "5s", "work_mem": "9MB"}, {"TimeZone": "UTC", "options": "endpoint=e"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Behind a pooler, these records take turns on the same connections.
func TestRecordsKeepTheirOwnSettings(t *testing.T) {
	inOptions := must(url.Parse(pgtest.URL(t)))
	inOptions.RawQuery = "options=-csearch_path%3D" + inOptions.Query().Get("search_path")
	var readers sync.WaitGroup
	for _, address := range []string{pgtest.URL(t), inOptions.String()} {
		db := opened(t, func() (*DB, error) { return OpenPostgres(t.Context(), address) })
		readers.Go(func() {
			for range 50 {
				var id string
				if err := db.read(t.Context()).row(`SELECT id FROM meta`)(&id); id != db.ID() {
					t.Errorf("the record %s read %q: %v", db.ID(), id, err)
				}
			}
		})
	}
	readers.Wait()
}

// The other tests' URLs all name a schema.
func TestAURLWithNoSettings(t *testing.T) {
	address, server := must(url.Parse(pgtest.URL(t))), os.Getenv(pgtest.Variable)
	name := "test_" + strings.ToLower(rand.Text())
	pgtest.Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { pgtest.Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path, address.RawQuery = name, must(url.Parse(server)).RawQuery
	db := opened(t, func() (*DB, error) { return OpenPostgres(t.Context(), address.String()) })
	fill(t, db)
	var readers sync.WaitGroup
	for range postgresReaders {
		readers.Go(func() {
			if changes, err := db.Changes(t.Context(), trickyText, 0, 100); len(changes) == 0 {
				t.Errorf("there are no changes: %v", err)
			}
		})
	}
	readers.Wait()
}
