package record

import (
	"context"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/service/users"
)

// usersBatch is how many names are read at a time. They are matched here, since SQLite knows the case of ASCII alone.
const usersBatch = 2000

// Users implements [users.Store]. The scope of callers who name no user has the
// empty name, and is listed as [users.Default].
func (db *DB) Users(ctx context.Context, tenant, after string, limit int, match func(name string) bool) ([]users.User, error) {
	page, err := db.namedUsers(ctx, tenant, after, limit, match)
	at, listed := slices.BinarySearchFunc(page, users.Default, func(u users.User, name string) int { return strings.Compare(u.Name, name) })
	if err != nil || listed || at == limit || after >= users.Default || !match(users.Default) {
		return page, err
	}
	unnamed, err := findScope(db.read(ctx), tenant, userScope, "")
	if unnamed != 0 {
		page = slices.Insert(page, at, users.User{Name: users.Default})
	}
	return page[:min(len(page), limit)], err
}

func (db *DB) namedUsers(ctx context.Context, tenant, after string, limit int, match func(name string) bool) ([]users.User, error) {
	type scope struct {
		id   int64
		name string
	}
	var ids []int64
	for len(ids) < limit {
		batch, err := all(db.read(ctx), func(scan scanner, s *scope) error { return scan(&s.id, &s.name) },
			`SELECT id, name FROM scopes WHERE tenant = ? AND kind = ? AND name > ? ORDER BY name LIMIT +?`, tenant, userScope, after, usersBatch)
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			if after = s.name; len(ids) < limit && match(s.name) {
				ids = append(ids, s.id)
			}
		}
		if len(batch) < usersBatch {
			break
		}
	}
	return all(db.read(ctx), func(scan scanner, u *users.User) error { return scan(&u.Name, &u.Sessions, &u.Facts) },
		`SELECT s.name, (SELECT count(*) FROM sessions WHERE scope = s.id), (SELECT count(*) FROM facts WHERE scope = s.id)
		FROM list(?) j CROSS JOIN scopes s ON s.id = j.value ORDER BY s.name`, list(ids))
}
