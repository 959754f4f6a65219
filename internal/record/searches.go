package record

import (
	"context"
	"errors"

	"github.com/winnow/winnow/memory"
)

// searchesBack is how many calls may work on one question, and still be explained by its search.
const searchesBack = 1000

// Searches implements explain.Store.
func (db *DB) Searches(ctx context.Context, owner memory.Owner, id string, each func(search, asked []byte) bool) error {
	enough := errors.New("enough")
	err := db.read(ctx).each(func(scan scanner) error {
		var search, asked []byte
		err := scan(&search, &asked)
		if err == nil {
			search, err = unpack(search)
		}
		if err != nil || each(search, asked) {
			return err
		}
		return enough
	}, `SELECT b.search, b.asked FROM receipts a CROSS JOIN receipts b INDEXED BY receipts_by_conversation
		ON b.tenant = a.tenant AND b.conversation = a.conversation AND b.id <= a.id
		WHERE a.name = ? AND a.tenant = ? AND a.owner = ? ORDER BY b.id DESC LIMIT +?`, id, owner.Tenant, owner.User, searchesBack)
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
