package record

import (
	"context"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/retrieve"
)

// CollectionScope implements [corpus.Store].
func (db *DB) CollectionScope(ctx context.Context, tenant, name string) (retrieve.Scope, error) {
	return findScope(db.read(ctx), tenant, collectionScope, name)
}

// Collections implements [corpus.Store].
func (db *DB) Collections(ctx context.Context, tenant, name string) (collections []corpus.Collection, err error) {
	err = db.read(ctx).each(func(scan scanner) error {
		var c corpus.Collection
		var root string
		var documents int
		if err := scan(&c.Scope, &c.Name, &root, &documents); err != nil {
			return err
		}
		if len(collections) == 0 || collections[len(collections)-1].Scope != c.Scope {
			collections = append(collections, c)
		}
		last := &collections[len(collections)-1]
		last.Documents += documents
		if root != "" {
			last.Roots = append(last.Roots, root)
		}
		return nil
	}, `SELECT s.id, s.name, coalesce(d.root, ''), count(d.source) FROM scopes s LEFT JOIN documents d ON d.scope = s.id
		WHERE s.tenant = ?1 AND s.kind = ?2 AND ?3 IN ('', s.name) GROUP BY s.id, d.root ORDER BY 2, 3`,
		tenant, collectionScope, name)
	return collections, err
}

// DeleteCollection implements [corpus.Store].
func (db *DB) DeleteCollection(ctx context.Context, scope retrieve.Scope) error {
	_, err := db.deleteDocuments(ctx, ofScope(scope), func(q querier) error { return deleteScope(q, scope) }, `SELECT source FROM documents WHERE scope = ?`, scope)
	return err
}
