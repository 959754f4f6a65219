package record

import (
	"context"
	"slices"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/retrieve"
)

// WriteDocuments implements [corpus.Store].
func (db *DB) WriteDocuments(ctx context.Context, w corpus.Write) (scope retrieve.Scope, counts corpus.Counts, err error) {
	write := func(q querier) error {
		if scope, err = ensureScope(q, w.Tenant, collectionScope, w.Collection); err != nil {
			return err
		}
		if counts.Updated, err = putDocuments(q, scope, w.Root, w.Put); err != nil {
			return err
		}
		counts.Added = len(w.Put) - counts.Updated
		for _, doc := range w.Put {
			counts.Chunks += len(doc.Chunks)
		}
		if err := writeSkips(q, scope, w); err != nil {
			return err
		}
		remove := w.Remove
		if w.Keep != nil {
			paths, err := all(q, column[string], `SELECT path FROM documents WHERE scope = ? AND root = ?`, scope, w.Root)
			if err != nil {
				return err
			}
			remove = append(slices.DeleteFunc(paths, func(path string) bool { return w.Keep[path] }), remove...)
		}
		counts.Removed, err = q.exec(`DELETE FROM sources WHERE id IN (
			SELECT source FROM documents WHERE scope = ? AND root = ? AND path IN (SELECT value FROM list(?)))`,
			scope, w.Root, list(remove))
		return err
	}
	earlier := 0
	if emptiesRoot := len(w.Put) == 0 && w.Keep != nil && len(w.Keep) == 0; !emptiesRoot {
		err = db.write(ctx, ofTenant(w.Tenant), write)
	} else {
		earlier, err = db.deleteDocuments(ctx, ofTenant(w.Tenant), write, `SELECT source FROM documents
			WHERE scope = (SELECT id FROM scopes WHERE tenant = ? AND kind = ? AND name = ?) AND root = ?`, w.Tenant, collectionScope, w.Collection, w.Root)
	}
	counts.Removed += earlier
	return scope, counts, err
}

// DeleteDocuments implements [corpus.Store].
func (db *DB) DeleteDocuments(ctx context.Context, scope retrieve.Scope, ids []string) (deleted int, err error) {
	const named = `SELECT source FROM documents WHERE scope = ? AND name IN (SELECT value FROM list(?))`
	earlier, err := db.deleteDocuments(ctx, ofScope(scope), func(q querier) error {
		if err := deleteSkips(q, scope, ids); err != nil {
			return err
		}
		deleted, err = q.exec(`DELETE FROM sources WHERE id IN (`+named+`)`, scope, list(ids))
		return err
	}, named, scope, list(ids))
	return earlier + deleted, err
}
