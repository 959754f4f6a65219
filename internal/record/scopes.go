package record

import (
	"context"

	"github.com/winnow/winnow/internal/follow"
	"github.com/winnow/winnow/retrieve"
)

// The kinds of scope.
const (
	collectionScope = "collection"
	userScope       = "user"
)

// findScope returns 0 if there is no such scope.
func findScope(q querier, tenant, kind, name string) (id retrieve.Scope, err error) {
	_, err = found(q.row(`SELECT id FROM scopes WHERE tenant = ? AND kind = ? AND name = ?`, tenant, kind, name)(&id))
	return id, err
}

func ensureScope(q querier, tenant, kind, name string) (retrieve.Scope, error) {
	if id, err := findScope(q, tenant, kind, name); id != 0 || err != nil {
		return id, err
	}
	id, err := q.insert(`INSERT INTO scopes (tenant, kind, name) VALUES (?, ?, ?)`, tenant, kind, name)
	return retrieve.Scope(id), err
}

func deleteScope(q querier, scope retrieve.Scope) error {
	if _, err := q.exec(`DELETE FROM sources WHERE scope = ?`, scope); err != nil {
		return err
	}
	_, err := q.exec(`DELETE FROM scopes WHERE id = ?`, scope)
	return err
}

func addSource(q querier, scope retrieve.Scope) (int64, error) {
	return q.insert(`INSERT INTO sources (scope) VALUES (?)`, scope)
}

// Tenants implements [follow.Log].
func (db *DB) Tenants(ctx context.Context) ([]string, error) {
	// One seek for each tenant, where DISTINCT would read the whole log.
	return all(db.read(ctx), column[string], `
		WITH RECURSIVE tenants (name) AS (
			SELECT (SELECT tenant FROM log ORDER BY tenant LIMIT 1)
			UNION ALL
			SELECT (SELECT tenant FROM log WHERE tenant > name ORDER BY tenant LIMIT 1) FROM tenants WHERE name IS NOT NULL)
		SELECT name FROM tenants WHERE name IS NOT NULL`)
}

// Head returns the number of a tenant's last change, or 0.
func (db *DB) Head(ctx context.Context, tenant string) (seq int64, err error) {
	err = db.read(ctx).row(`SELECT coalesce(max(seq), 0) FROM log WHERE tenant = ?`, tenant)(&seq)
	return seq, err
}

// Changes implements [follow.Log].
func (db *DB) Changes(ctx context.Context, tenant string, after int64, limit int) ([]follow.Change, error) {
	return all(db.read(ctx), func(scan scanner, c *follow.Change) error {
		return scan(&c.Seq, &c.Op, &c.Scope, &c.Item.ID, &c.Item.Parent, &c.Item.Position)
	}, `SELECT seq, op, scope, item, source, position FROM log WHERE tenant = ? AND seq > ? ORDER BY seq LIMIT +?`,
		tenant, after, limit)
}
