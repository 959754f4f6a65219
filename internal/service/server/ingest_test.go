package server

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/index/engine"
	"github.com/winnow/winnow/internal/index/keyword"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/service/corpus"
)

func TestAnIngestThatIsStoredIsAnsweredPastItsDeadline(t *testing.T) {
	db, err := record.OpenFolder(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	index, err := keyword.Open(t.Context(), t.TempDir(), db)
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close(t.Context())
	e := engine.Start(engine.Options{Record: db, Keywords: index, Log: slog.New(slog.DiscardHandler)})
	defer e.Close()

	late, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	s := &documents{Options: Options{Engine: e}}
	reply, err := s.summarize(late, &corpus.Ingestion{Counts: corpus.Counts{Added: 1}}, false)
	if err != nil || reply.Added != 1 || reply.Coverage != nil || !strings.Contains(cmp.Or(reply.Notes...), "still being indexed") {
		t.Errorf("got %v, %v", reply, err)
	}
}
