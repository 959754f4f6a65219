package record

import (
	"context"
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/corpus"
)

// cramped is an engine whose disk has room to delete a hundred items at a time.
type cramped struct{ engine }

func (c cramped) write(ctx context.Context, t tenants, f func(querier) error) error {
	return c.engine.write(ctx, t, func(q querier) error {
		items := func() int { return must(all(q, column[int], `SELECT count(*) FROM items`))[0] }
		before := items()
		if err := f(q); err != nil || before-items() <= 100 {
			return err
		}
		return errDiskFull
	})
}

func TestADeletionThatDoesNotFitGoesInParts(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		db.engine = cramped{db.engine}
		ctx, to := fault.Urgent(t.Context()), corpus.Destination{Tenant: "t", Collection: "c"}
		lines := slices.Repeat([]string{"line"}, 150)
		put := corpus.Write{Destination: to, Put: []corpus.Content{contentOf("a", lines), contentOf("b", lines), contentOf("c", lines)}}
		scope, _, err := db.WriteDocuments(ctx, put)
		left := func(err error, want int) {
			t.Helper()
			if got := len(must(db.ScopeItems(ctx, scope))); err != nil || got != want {
				t.Fatalf("%d items are left, not %d (%v)", got, want, err)
			}
		}
		left(err, 450)
		deleted, err := db.DeleteDocuments(ctx, scope, []string{"b", "none"})
		left(err, 300)
		_, counts, err := db.WriteDocuments(ctx, corpus.Write{Destination: to, Keep: map[string]bool{}})
		if left(err, 0); deleted != 1 || counts.Removed != 2 {
			t.Errorf("it counted %d and %d", deleted, counts.Removed)
		}
		_, _, err = db.WriteDocuments(ctx, put)
		left(err, 450)
		left(db.DeleteCollection(ctx, scope), 0)
	})
}
