package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/internal/assemble"
)

// PutReceipt implements [assemble.Store].
func (db *DB) PutReceipt(ctx context.Context, r assemble.StoredReceipt) error {
	return db.write(ctx, ofTenant(r.Tenant), func(q querier) error {
		id, err := q.insert(`INSERT INTO receipts (tenant, owner, name, created, body) VALUES (?, ?, ?, ?, ?)`,
			r.Tenant, r.User, r.ID, r.Time.UnixMicro(), r.Body)
		if err != nil {
			return err
		}
		// The foreign key refuses a receipt whose source was deleted meanwhile.
		_, err = q.exec(`INSERT INTO receipt_sources SELECT DISTINCT value, ? FROM list(?)`, id, list(r.Sources))
		return err
	})
}

// Receipt implements [assemble.Store].
func (db *DB) Receipt(ctx context.Context, tenant, user, id string) (body []byte, ok bool, err error) {
	ok, err = found(db.read(ctx).row(`SELECT body FROM receipts WHERE name = ? AND tenant = ? AND owner = ?`, id, tenant, user)(&body))
	return body, ok, err
}

// ExpireReceipts deletes the receipts made before a time.
func (db *DB) ExpireReceipts(ctx context.Context, before time.Time) error {
	return db.write(ctx, ofAll, func(q querier) error {
		_, err := q.exec(`DELETE FROM receipts WHERE created < ?`, before.UnixMicro())
		return err
	})
}
