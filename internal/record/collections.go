package record

import (
	"context"
	"encoding/json"

	"github.com/winnow/winnow/internal/corpus"
	"github.com/winnow/winnow/retrieve"
)

// CollectionScope implements [corpus.Store].
func (db *DB) CollectionScope(ctx context.Context, tenant, name string) (retrieve.Scope, error) {
	return findScope(db.read(ctx), tenant, collectionScope, name)
}

// Collections implements [corpus.Store].
func (db *DB) Collections(ctx context.Context, tenant, name string) ([]corpus.Collection, error) {
	return all(db.read(ctx), func(scan scanner, c *corpus.Collection) error {
		var roots []byte
		if err := scan(&c.Scope, &c.Name, &c.Documents, &roots); err != nil {
			return err
		}
		return json.Unmarshal(roots, &c.Roots)
	}, `SELECT s.id, s.name,
			(SELECT count(*) FROM documents WHERE scope = s.id),
			(SELECT json_group_array(root) FROM (SELECT DISTINCT root FROM documents WHERE scope = s.id AND root > '' ORDER BY root))
		FROM scopes s WHERE s.tenant = ?1 AND s.kind = ?2 AND ?3 IN ('', s.name) ORDER BY s.name`,
		tenant, collectionScope, name)
}

// DeleteCollection implements [corpus.Store].
func (db *DB) DeleteCollection(ctx context.Context, scope retrieve.Scope) error {
	return db.write(ctx, func(q querier) error { return deleteScope(q, scope) })
}
