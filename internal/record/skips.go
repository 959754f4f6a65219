package record

import (
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/retrieve"
)

var bulkSkips = newBulk("skips", "scope", "root", "path", "name", "reason", "failed")

// Skips implements [corpus.Store].
func (db *DB) Skips(ctx context.Context, scope retrieve.Scope) ([]corpus.Skip, error) {
	return all(db.read(ctx), scanSkip, `SELECT root, path, reason, failed FROM skips WHERE scope = ? ORDER BY root, path`, scope)
}

func scanSkip(scan scanner, s *corpus.Skip) error {
	return scan(&s.Root, &s.Path, &s.Reason, &s.Failed)
}

// writeSkips writes only what differs, since a watched folder reports the same ones at every change.
func writeSkips(q querier, scope retrieve.Scope, w corpus.Write) error {
	var gone []string
	for _, doc := range w.Put {
		gone = append(gone, doc.Path)
	}
	added := map[string]corpus.Skip{}
	for _, s := range w.Skips {
		added[s.Path] = s
	}
	if w.Keep != nil || len(added) > 0 {
		stored, err := all(q, scanSkip, `SELECT root, path, reason, failed FROM skips WHERE scope = ? AND root = ?`, scope, w.Root)
		if err != nil {
			return err
		}
		for _, old := range stored {
			if s, again := added[old.Path]; s == old {
				delete(added, old.Path)
			} else if again || w.Keep != nil {
				gone = append(gone, old.Path)
			}
		}
	}
	_, err := q.exec(`DELETE FROM skips WHERE scope = ? AND root = ? AND path IN (SELECT value FROM list(?))`, scope, w.Root, list(gone))
	if err != nil {
		return err
	}
	return addAll(q, bulkSkips, slices.Collect(maps.Values(added)), func(s corpus.Skip) []any {
		return []any{scope, s.Root, s.Path, s.ID(), s.Reason, s.Failed}
	})
}

func deleteSkips(q querier, scope retrieve.Scope, ids []string) error {
	_, err := q.exec(`DELETE FROM skips WHERE scope = ? AND name IN (SELECT value FROM list(?))`, scope, list(ids))
	return err
}
