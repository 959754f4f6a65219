package record

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// HandleKey implements [assemble.Store] and the receipts' store.
func (db *DB) HandleKey(ctx context.Context) (key []byte, err error) {
	err = db.read(ctx).row(`SELECT handle_key FROM meta`)(&key)
	return key, err
}

func (w compactionWriter) putHandles(o assemble.Outcome) error {
	if len(o.InUse) == 0 {
		return nil
	}
	if err := w.addHandles(o); err != nil {
		return err
	}
	held, err := w.exec(`UPDATE handles SET used = ? WHERE scope = ? AND name IN (SELECT value FROM list(?)) AND coalesce(source, 0) = ?`,
		w.now, w.scope, list(o.InUse), w.source)
	if err == nil && held != len(o.InUse) {
		return memory.ErrConflict
	}
	return err
}

// addHandles stores those that are new. A history that is compacted afresh makes most of them again.
func (w compactionWriter) addHandles(o assemble.Outcome) error {
	if len(o.Handles) == 0 {
		return nil
	}
	known, err := all(w.querier, column[string], `SELECT h.name FROM list(?) j CROSS JOIN handles h
		ON h.scope = ? AND h.name = j.value AND coalesce(h.source, 0) = ?`, list(o.InUse), w.scope, w.source)
	if err != nil {
		return err
	}
	slices.Sort(known)
	writer := newTextWriter(w.querier, w.scope)
	for _, h := range o.Handles {
		if _, ok := slices.BinarySearch(known, h.Name); ok {
			continue
		}
		turns := []int64{0}
		if h.Unstored != nil {
			if turns, err = writer.put(h.Unstored); err != nil {
				return err
			}
		}
		if _, err := w.exec(`INSERT INTO handles VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)`,
			w.scope, w.source, h.Name, o.Format, h.First, h.Position, h.Stored, turns[0], w.now, h.Part.String()); err != nil {
			return err
		}
	}
	return nil
}

// Original implements [assemble.Store].
func (db *DB) Original(ctx context.Context, owner memory.Owner, handle string) (o assemble.Original, err error) {
	var source, used int64
	err = db.viewUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		var format chat.Format
		var position, stored int
		var unstored int64
		var part []byte
		if ok, err := found(q.row(`SELECT coalesce(source, 0), used, format, first, position, stored, turns, part
			FROM handles WHERE scope = ? AND name = ? ORDER BY coalesce(source, 0)`, scope, handle)(
			&source, &used, &format, &o.First, &position, &stored, &unstored, &part)); !ok {
			return cmp.Or(err, memory.ErrNotFound)
		}
		if len(part) > 0 {
			m, err := chat.Parse(format, part)
			o.Messages = []chat.Message{m}
			return err
		}
		turns, err := storedTurns(q, source, format, position, stored)
		if err != nil {
			return err
		}
		for _, t := range turns {
			o.Messages = append(o.Messages, t.Message)
		}
		rest, err := requestTurns(q, format, unstored)
		o.Messages = append(o.Messages, rest...)
		return err
	})
	if err != nil || source != 0 || time.Since(time.UnixMicro(used)) < assemble.UseInterval {
		return o, err
	}
	return o, db.write(ctx, ofTenant(owner.Tenant), inScope(findScope, owner, func(q querier, scope retrieve.Scope) error {
		_, err := q.exec(`UPDATE handles SET used = ? WHERE scope = ? AND name = ? AND source IS NULL`, time.Now().UnixMicro(), scope, handle)
		return err
	}))
}

// requestTurns returns the messages of a list, whose id may be 0.
func requestTurns(q querier, format chat.Format, id int64) ([]chat.Message, error) {
	if id == 0 {
		return nil, nil
	}
	read, err := readTexts(q, id)
	if err != nil {
		return nil, err
	}
	_, turns := read[id].Entries()
	messages := make([]chat.Message, len(turns))
	for i, t := range turns {
		if messages[i], err = chat.Parse(format, []byte(t.Body)); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// ExpireHandles deletes the handles and summaries that belong to no session and
// were last used before a time. Compaction states of that age are deleted even if
// they have a session, since they can be made again.
func (db *DB) ExpireHandles(ctx context.Context, before time.Time) error {
	// A use is recorded only once in each interval.
	cutoff := before.Add(-assemble.UseInterval).UnixMicro()
	return db.write(ctx, ofAll, func(q querier) error {
		handles, err := q.exec(`DELETE FROM handles WHERE source IS NULL AND used < ?`, cutoff)
		if err != nil {
			return err
		}
		states, err := q.exec(`DELETE FROM folds WHERE used < ?`, cutoff)
		if err != nil {
			return err
		}
		summaries, err := q.exec(`DELETE FROM summaries WHERE source IS NULL AND used < ?`, cutoff)
		if err == nil && handles+states+summaries > 0 {
			err = db.engine.markDeleted(q)
		}
		return err
	})
}
