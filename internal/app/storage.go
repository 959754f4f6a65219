package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/embed"
	"github.com/winnow/winnow/internal/keyword"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/vector"
)

// storage is the record, and the engine that keeps the indexes following it.
type storage struct {
	db     *record.DB
	engine *search.Engine
	// closeIndexes is called once the engine has stopped.
	closeIndexes func(context.Context) error
}

// openStorage opens the back ends that the configuration names.
func (a *App) openStorage(ctx context.Context, c config.Config) (err error) {
	if c.Postgres != "" {
		a.db, err = record.OpenPostgres(ctx, c.Postgres)
	} else {
		a.db, err = record.OpenSQLite(ctx, filepath.Join(c.Data, "record.db"))
	}
	if err != nil {
		return err
	}
	keywords, err := keyword.Open(ctx, filepath.Join(c.Data, "keywords"), a.db)
	if err != nil {
		return errors.Join(err, a.db.Close())
	}
	a.closeIndexes = keywords.Close
	a.engine = search.Start(search.Options{
		Record:    a.db,
		Keywords:  keywords,
		Vectors:   func(space string) search.VectorIndex { return vector.New(a.db, space) },
		Embedding: a.embedding(c.Embedding),
		Reranker:  embed.Config{Model: c.Reranker.Model},
		Log:       a.log,
	})
	return nil
}

func (a *App) embedding(c config.Embedding) *embed.Config {
	if c.Model == config.NoModel {
		return nil
	}
	return &embed.Config{Model: c.Model, URL: c.URL, APIKey: c.APIKey, Redact: a.redactor.Text}
}

// ready says why the service cannot answer, if it cannot.
func (a *App) ready(ctx context.Context) error {
	return a.db.Ping(ctx)
}

func (a *App) closeStorage(ctx context.Context) error {
	a.engine.Close()
	a.scrub(ctx)
	return errors.Join(a.closeIndexes(ctx), a.db.Close())
}
