package record

import (
	"context"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

func addTerms(q querier, scope retrieve.Scope, source int64, metadata string) (err error) {
	if terms := filter.Terms(metadata); len(terms) > 0 {
		_, err = q.exec(`INSERT INTO document_terms SELECT ?, value, ? FROM list(?)`, scope, source, list(terms))
	}
	return err
}

// Select implements [corpus.Store].
func (db *DB) Select(ctx context.Context, scope retrieve.Scope, f filter.Filter) (sources map[int64]bool, err error) {
	if f.IsEmpty() {
		return f.Select(termIndex{db.read(ctx), scope})
	}
	err = db.viewTerms(ctx, scope, func(q querier) error {
		sources, err = f.Select(termIndex{q, scope})
		return err
	})
	return sources, err
}

// HasField implements [corpus.Store].
func (db *DB) HasField(ctx context.Context, scope retrieve.Scope, field filter.Field) (has bool, err error) {
	err = db.viewTerms(ctx, scope, func(q querier) error {
		r := field.Range()
		has, err = found(q.row(`SELECT 1 FROM document_terms WHERE scope = ? AND term >= ? AND term < ? LIMIT 1`, scope, r.From, r.To)(new(int)))
		return err
	})
	return has, err
}

// A termIndex is one collection's [filter.Index].
type termIndex struct {
	querier
	scope retrieve.Scope
}

func (t termIndex) Holding(l filter.Lookup) (sources []int64, err error) {
	if len(l.Terms) > 0 {
		sources, err = all(t.querier, column[int64], `SELECT t.source FROM list(?) j
			CROSS JOIN document_terms t ON t.scope = ? AND t.term = j.value`, list(l.Terms), t.scope)
		if err != nil {
			return nil, err
		}
	}
	for _, r := range l.Ranges {
		more, err := all(t.querier, column[int64], `SELECT source FROM document_terms WHERE scope = ? AND term >= ? AND term < ?`, t.scope, r.From, r.To)
		if err != nil {
			return nil, err
		}
		sources = append(sources, more...)
	}
	return sources, nil
}

func (t termIndex) All() ([]int64, error) {
	return all(t.querier, column[int64], `SELECT source FROM documents WHERE scope = ?`, t.scope)
}

// viewTerms runs f on a snapshot in which every document of a scope has its terms.
//
// Those written in format 1 have none. The migration's SQL cannot make them, so they
// are made here, when a collection is first filtered.
func (db *DB) viewTerms(ctx context.Context, scope retrieve.Scope, f func(querier) error) error {
	for {
		var behind bool
		err := db.view(ctx, func(q querier) (err error) {
			behind, err = found(q.row(`SELECT 1 FROM documents INDEXED BY documents_without_terms WHERE scope = ? AND sent IS NULL LIMIT 1`, scope)(new(int)))
			if behind || err != nil {
				return err
			}
			return f(q)
		})
		if !behind {
			return err
		}
		if err := db.write(ctx, ofScope(scope), func(q querier) error { return addMissingTerms(q, scope) }); err != nil {
			return err
		}
	}
}

// addMissingTerms does a batch that is small enough not to hold up other writes.
func addMissingTerms(q querier, scope retrieve.Scope) error {
	labels, err := all(q, func(scan scanner, l *corpus.Label) error { return scan(&l.Source, &l.Metadata) },
		`UPDATE documents SET sent = metadata WHERE source IN (
			SELECT source FROM documents INDEXED BY documents_without_terms WHERE scope = ? AND sent IS NULL LIMIT 1000
		) RETURNING source, metadata`, scope)
	for i := 0; i < len(labels) && err == nil; i++ {
		err = addTerms(q, scope, labels[i].Source, labels[i].Metadata)
	}
	return err
}
