package record

import (
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
)

func TestReceiptsAndUsersKeepToTheirTenant(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		ctx := t.Context()
		var items []int64
		for _, tenant := range []string{"ours", "theirs"} {
			_, chunks := putChunks(t, db, tenant, tenant)
			items = append(items, chunks[0].ID)
			stored := receipt.Stored{Tenant: tenant, User: "u", ID: tenant, Conversation: "c", Body: []byte(tenant), Items: [][]int64{items}}
			err := db.write(ctx, ofTenant(tenant), func(q querier) error {
				_, err := ensureScope(q, tenant, userScope, tenant)
				return err
			})
			must(0, err)
			must(0, db.PutReceipt(ctx, stored))
		}

		for _, f := range []receipt.Filter{{}, {Owner: memory.Owner{User: "u"}}, {Conversations: []string{"c"}}} {
			f.Tenant, f.Limit = "ours", 10
			if got := must(db.Receipts(ctx, f)); len(got) != 1 || string(got[0].Body) != "ours" {
				t.Errorf("%+v selects %v", f, got)
			}
		}
		if _, ok, err := db.Receipt(ctx, "ours", "u", "theirs"); ok || err != nil {
			t.Errorf("another tenant's receipt was read (%v)", err)
		}
		if got, _, err := db.Receipt(ctx, "theirs", "u", "theirs"); err != nil || !slices.Equal(got.Items[0], items) {
			t.Errorf("the receipt's items are %v (%v), want %v", got.Items, err, items)
		}
		if got := must(db.ItemTexts(ctx, "ours", items)); len(got) != 1 || got[items[0]].Text != "ours" {
			t.Errorf("the texts are %v", got)
		}
		if got := must(db.Users(ctx, "ours", "", 10, func(string) bool { return true })); !slices.Equal(got, []users.User{{Name: "ours"}}) {
			t.Errorf("the users are %v", got)
		}
	})
}
