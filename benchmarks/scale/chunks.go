package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/record"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

const (
	tenant     = "default"
	collection = "scale"
	root       = "synthetic"
	queries    = 300
	restarts   = 5
)

// prepareChunks fills one collection, and searches it after a restart. Its vectors
// are random, since a million real ones take hours; queries use the real model.
func prepareChunks(ctx context.Context, s *server, size int) ([]figure, []step, error) {
	figures, err := fillChunks(ctx, s, size)
	if err != nil {
		return nil, nil, err
	}
	w := newGenerator(2)
	search := func(roots ...string) error {
		reply, err := s.Search(ctx, &winnowv1.SearchRequest{Collections: []string{collection}, Query: w.query(), Roots: roots})
		if err == nil && (len(reply.GetHits()) == 0 || int(reply.GetCoverage().GetWithVectors()) < size) {
			err = fmt.Errorf("not a full answer: %v %q", reply.GetCoverage(), reply.GetNotes())
		}
		return err
	}
	// The first start has no file of vectors, as after a restore, and leaves one.
	if err := os.RemoveAll(filepath.Join(s.data, "vectors")); err != nil {
		return nil, nil, err
	}
	var took []float64
	for range 1 + restarts {
		if err := s.stop(); err != nil {
			return nil, nil, err
		}
		began := time.Now()
		if err := s.start(ctx); err != nil {
			return nil, nil, err
		}
		if err := search(); err != nil {
			return nil, nil, err
		}
		took = append(took, time.Since(began).Seconds())
	}
	slices.Sort(took[1:])
	figures = append(figures,
		figure{"start without files of vectors to a hybrid answer, s", took[0]},
		figure{"restart to a hybrid answer, median s", took[1+restarts/2]}, figure{"restart to a hybrid answer, longest s", took[restarts]})

	notes := 0
	return figures, []step{
		{"search", queries, func() error { return search() }},
		{"search within a root", queries / 3, func() error { return search(root) }},
		{"write one chunk, then search", queries / 10, func() error {
			notes++
			note := &winnowv1.Document{Id: strconv.Itoa(notes), Text: w.query()}
			_, err := s.Ingest(ctx, &winnowv1.IngestRequest{Collection: collection, Documents: []*winnowv1.Document{note}})
			return errors.Join(err, search())
		}},
	}, nil
}

// fillChunks does nothing to a store that an earlier run has kept.
func fillChunks(ctx context.Context, s *server, size int) ([]figure, error) {
	if _, err := os.Stat(s.data); err == nil {
		return nil, nil
	}
	figures, err := ingestChunks(ctx, s, size)
	if err != nil {
		return nil, err
	}
	return figures, writeRandomVectors(ctx, s.data, func(db *record.DB) (retrieve.Scope, error) { return db.CollectionScope(ctx, tenant, collection) })
}

// ingestChunks sends documents of ten paragraphs, about a megabyte at a time.
func ingestChunks(ctx context.Context, s *server, size int) ([]figure, error) {
	if err := s.start(ctx, "--embedding-model", "none"); err != nil {
		return nil, err
	}
	w := newGenerator(1)
	var took time.Duration
	for chunks, documents := 0, 0; chunks < size; {
		request := &winnowv1.IngestRequest{Collection: collection, Root: root}
		for range min(200, 1+(size-chunks)/10) {
			documents++
			request.Documents = append(request.Documents, &winnowv1.Document{Id: strconv.Itoa(documents), Text: w.text(10, 8)})
		}
		began := time.Now()
		reply, err := s.Ingest(ctx, request)
		if err != nil {
			return nil, err
		}
		chunks += int(reply.GetChunks())
		took += time.Since(began)
	}
	peak, err := s.peak("ingest")
	err = errors.Join(err, s.stop())
	return []figure{{"ingest, s", took.Seconds()}, {"ingest, the server's CPU s", s.cpu.Seconds()}, peak}, err
}

// writeRandomVectors writes to the record of a stopped server, as if the built-in model had.
func writeRandomVectors(ctx context.Context, data string, scopeOf func(*record.DB) (retrieve.Scope, error)) error {
	model, err := embed.Open(ctx, embed.Config{})
	if err != nil {
		return err
	}
	sample, err := model.EmbedQuery(ctx, "sample")
	if err != nil {
		return err
	}
	db, err := record.OpenSQLite(ctx, filepath.Join(data, "record.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	scope, err := scopeOf(db)
	if err != nil {
		return err
	}
	w := newGenerator(3)
	for after := int64(0); ; {
		items, err := db.Unembedded(ctx, model.Space(), scope, after, 4096)
		if err != nil || len(items) == 0 {
			return err
		}
		vectors := make(map[int64]vector.Packed, len(items))
		for _, item := range items {
			vectors[item.ID] = vector.Pack(w.vector(len(sample)))
			after = item.ID
		}
		if err := db.PutVectors(ctx, model.Space(), vectors); err != nil {
			return err
		}
	}
}
