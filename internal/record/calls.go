package record

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/winnow/winnow/internal/service/usage"
)

// PutCall implements [usage.Store].
func (db *DB) PutCall(ctx context.Context, call usage.Stored) error {
	return db.write(ctx, ofTenant(call.Tenant), func(q querier) error {
		_, err := q.exec(`INSERT INTO calls (tenant, owner, run, conversation, created, body) VALUES (?, ?, ?, ?, ?, ?)`,
			call.Tenant, call.User, call.Run, call.Conversation, call.Time.UnixMicro(), call.Body)
		return err
	})
}

// Calls implements [usage.Store].
func (db *DB) Calls(ctx context.Context, f usage.Filter) ([]usage.Stored, error) {
	query := `SELECT id, body FROM calls WHERE tenant = ? AND id < ? AND created >= ?`
	args := []any{f.Tenant, cmp.Or(f.Before, math.MaxInt64), f.Since.UnixMicro()}
	for _, match := range [][2]string{{"owner", f.User}, {"run", f.Run}, {"conversation", f.Conversation}} {
		if column, value := match[0], match[1]; value != "" {
			query += ` AND ` + column + ` = ?`
			args = append(args, value)
		}
	}
	return all(db.read(ctx), func(scan scanner, call *usage.Stored) error { return scan(&call.Seq, &call.Body) },
		query+` ORDER BY id DESC LIMIT +?`, append(args, f.Limit)...)
}

// ExpireCalls deletes the calls made before a time.
func (db *DB) ExpireCalls(ctx context.Context, before time.Time) error {
	return db.write(ctx, ofAll, func(q querier) error {
		_, err := q.exec(`DELETE FROM calls WHERE created < ?`, before.UnixMicro())
		return err
	})
}
