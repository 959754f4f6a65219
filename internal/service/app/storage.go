package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/index/engine"
	"github.com/winnow/winnow/internal/index/keyword"
	"github.com/winnow/winnow/internal/index/qdrant"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/record"
)

// storage is the record, the indexes, and the engine that keeps them following it.
type storage struct {
	db      *record.DB
	bleve   *keyword.Index // nil if the keywords are in Qdrant
	vectors *vector.Index  // nil if they are in Qdrant
	qdrant  *qdrant.Client // nil if nothing is
	engine  *engine.Engine
	// scratch is a folder for copies of the record on their way in or out.
	scratch string
}

// OpenRecord opens the record that a configuration names.
func OpenRecord(ctx context.Context, c config.Config) (*record.DB, error) {
	if c.Postgres != "" {
		return record.OpenPostgres(ctx, c.Postgres)
	}
	return record.OpenFolder(ctx, c.Data)
}

func scratchFolder(c config.Config) string { return filepath.Join(c.Data, "scratch") }

// openStorage opens the back ends that the configuration names.
func (a *App) openStorage(ctx context.Context, c config.Config) (err error) {
	// What a crash left there may hold text that has since been deleted.
	a.scratch = scratchFolder(c)
	if err := os.RemoveAll(a.scratch); err != nil {
		return err
	}
	if a.db, err = OpenRecord(ctx, c); err != nil {
		return err
	}
	spaces, err := a.db.Spaces(ctx)
	if err != nil {
		return errors.Join(err, a.closeBackEnds(ctx))
	}
	c.Embedding.Model = cmp.Or(c.Embedding.Model, embed.DefaultFor(spaces))
	opts := engine.Options{
		Record:    a.db,
		Embedding: a.embedding(c.Embedding),
		Reranker:  embed.Config{Model: c.Reranker.Model},
		Log:       a.log,
	}
	if err := a.openVectors(ctx, c, &opts); err != nil {
		return errors.Join(err, a.closeBackEnds(ctx))
	}
	if c.Postgres != "" && a.qdrant != nil {
		opts.Keywords = a.qdrant.Keywords()
	} else if a.bleve, err = keyword.Open(ctx, filepath.Join(c.Data, "keywords"), a.db); err != nil {
		return errors.Join(err, a.closeBackEnds(ctx))
	} else {
		opts.Keywords = a.bleve
	}
	a.engine = engine.Start(opts)
	return nil
}

func (a *App) openVectors(ctx context.Context, c config.Config, opts *engine.Options) (err error) {
	dir := filepath.Join(c.Data, "vectors")
	if c.Qdrant.URL == "" {
		a.vectors, err = vector.Open(ctx, dir, a.db, a.log)
		opts.Vectors = func(space string) engine.VectorIndex { return a.vectors.InSpace(space) }
		return err
	}
	if a.qdrant, err = qdrant.Dial(qdrant.Options(c.Qdrant), a.db); err != nil {
		return err
	}
	opts.Vectors = func(space string) engine.VectorIndex { return a.qdrant.Vectors(space) }
	opts.DurableVectors = true
	return os.RemoveAll(dir) // nothing would take deleted items out of it
}

func (a *App) embedding(c config.Embedding) *embed.Config {
	if c.Model == config.NoModel {
		return nil
	}
	return &embed.Config{
		Model: c.Model, URL: c.URL, APIKey: c.APIKey, QueryPrefix: c.QueryPrefix, TextPrefix: c.TextPrefix,
		MaxBatch: c.BatchSize, MaxInputBytes: c.MaxInputBytes, Redact: a.redactor.Text, Log: a.log,
	}
}

// ready says why the service cannot answer, if it cannot. It can do without vectors.
func (a *App) ready(ctx context.Context) error {
	if a.bleve != nil {
		return cmp.Or(a.db.Ping(ctx), a.db.Writable())
	}
	return cmp.Or(a.db.Ping(ctx), a.qdrant.Ping(ctx))
}

// scrubIndexes takes deleted items out of every index, in use or not.
func (s *storage) scrubIndexes(ctx context.Context) error {
	if s.vectors != nil {
		return errors.Join(s.vectors.Scrub(ctx), s.engine.Scrub(ctx))
	}
	if err := s.engine.Scrub(ctx); err != nil {
		return err
	}
	space, known := s.engine.Space()
	return s.qdrant.Sweep(ctx, qdrant.Keep{Space: space, AllSpaces: !known})
}

func (a *App) closeStorage(ctx context.Context) error {
	a.engine.Close()
	a.scrub(ctx)
	return a.closeBackEnds(ctx)
}

func (s *storage) closeBackEnds(ctx context.Context) error {
	var errs []error
	if s.bleve != nil {
		errs = append(errs, s.bleve.Close(ctx))
	}
	if s.vectors != nil {
		s.vectors.Close(ctx)
	}
	if s.qdrant != nil {
		errs = append(errs, s.qdrant.Close())
	}
	return errors.Join(append(errs, s.db.Close())...)
}
