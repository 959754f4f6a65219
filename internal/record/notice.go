package record

import (
	"cmp"
	"context"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

var _ memory.NoticeStore = (*DB)(nil)

// Unnoticed implements [memory.NoticeStore].
func (db *DB) Unnoticed(ctx context.Context, scope retrieve.Scope, limit int) (r memory.Reading, err error) {
	r.Scope = scope
	err = db.view(ctx, func(q querier) error {
		var format chat.Format
		ok, err := found(q.row(`SELECT source, revision, noticed, length, format FROM sessions INDEXED BY sessions_unnoticed
			WHERE noticed < length AND scope = ? ORDER BY source LIMIT 1`, scope)(&r.Session, &r.Revision, &r.From, &r.To, &format))
		if !ok {
			return cmp.Or(err, memory.ErrNotFound)
		}
		if r.Turns, err = storedTurns(q, r.Session, format, r.From, limit); len(r.Turns) == limit {
			r.To = r.Turns[limit-1].Position + 1
		}
		return err
	})
	return r, err
}

// Notice implements [memory.NoticeStore].
func (db *DB) Notice(ctx context.Context, r memory.Reading, sentences []memory.Fact) (items []int64, err error) {
	err = db.write(ctx, ofScope(r.Scope), func(q querier) error {
		moved, err := q.exec(`UPDATE sessions SET noticed = ? WHERE source = ? AND revision = ? AND noticed = ?`, r.To, r.Session, r.Revision, r.From)
		if moved == 0 {
			return cmp.Or(err, memory.ErrConflict)
		}
		w, err := db.facts(q, r.Scope)
		items = make([]int64, len(sentences))
		for i := 0; i < len(sentences) && err == nil; i++ {
			items[i], err = w.notice(sentences[i])
		}
		return err
	})
	return items, err
}

// notice returns the item of a sentence, if that is new.
func (w factWriter) notice(f memory.Fact) (item int64, err error) {
	gist := w.gist(f.Text)
	// A fork's copy of a turn is passed over, since the turn is read where it was said.
	skip, err := found(w.row(`SELECT 1 FROM forgotten WHERE scope = ?1 AND digest = ?2
		UNION ALL SELECT 1 FROM facts WHERE scope = ?1 AND gist = ?2 AND salience = 0
		UNION ALL SELECT 1 FROM turns WHERE id = ?3 AND origin IS NOT NULL`, w.scope, gist, f.Turn)(new(int)))
	if err != nil || skip {
		return 0, err
	}
	known, err := found(w.row(`SELECT source FROM facts WHERE scope = ? AND gist = ?`, w.scope, gist)(&f.ID))
	if err == nil && !known {
		if f.ID, err = w.ensure(f, memory.Fact{}); err == nil {
			err = w.row(`SELECT id FROM items WHERE source = ?`, f.ID)(&item)
		}
	}
	if err == nil {
		_, err = w.addStatement(f)
	}
	return item, err
}
