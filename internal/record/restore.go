package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// RestoreCheckpoint implements [memory.TaskStore].
func (db *DB) RestoreCheckpoint(ctx context.Context, owner memory.Owner, session, name string) (r memory.Restored, err error) {
	err = db.writeUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		named, err := findCheckpoints(q, scope, session, name)
		if err != nil {
			return err
		} else if len(named) != 1 {
			return memory.ErrNotFound
		}
		r.Checkpoint = named[0]
		if r.Task, err = findTask(q, scope, session); err != nil {
			return err
		}
		s, err := findSession(q, owner, session)
		if err != nil && !errors.Is(err, memory.ErrNotFound) {
			return err
		}
		if s.Length <= r.Checkpoint.Position && stateJSON(r.Task.State) == stateJSON(r.Checkpoint.State) {
			return nil
		}

		if r.KeptAs, err = freeName(q, scope, session); err != nil {
			return err
		}
		if s.ID != 0 {
			if err := cutSession(q, owner, s, r.Checkpoint.Position, r.KeptAs); err != nil {
				return err
			}
		}
		if r.Task.Version > 0 {
			if err := putTask(q, scope, r.KeptAs, r.Task); err != nil {
				return err
			}
		}
		// The version goes on rising, so that an update made before this one fails.
		r.Task = memory.Task{State: r.Checkpoint.State, Version: r.Task.Version + 1, Updated: time.Now()}
		return putTask(q, scope, session, r.Task)
	})
	return r, err
}

// freeName returns the first of "name~1", "name~2" and so on that is not in use.
func freeName(q querier, scope retrieve.Scope, name string) (string, error) {
	const maxStem = 240 // leaves room for the number within the API's 256 characters
	runes := []rune(name)
	stem := string(runes[:min(len(runes), maxStem)]) + "~"
	taken, err := all(q, column[string], `SELECT name FROM (`+sessionNames+`) n WHERE substr(name, 1, length(?2)) = ?2 ORDER BY name`, scope, stem)
	for n := 1; ; n++ {
		if _, ok := slices.BinarySearch(taken, fmt.Sprint(stem, n)); !ok {
			return fmt.Sprint(stem, n), err
		}
	}
}

// cutSession forks s at a position, and moves the turns and checkpoints beyond it to
// the fork. The turns keep their ids, and so the facts drawn from them.
func cutSession(q querier, owner memory.Owner, s memory.Session, position int, name string) error {
	kept, err := createSession(q, owner, memory.Session{Name: name, Format: s.Format, Earliest: s.Earliest, Latest: s.Latest})
	if err != nil {
		return err
	}
	args := []any{s.ID, position, kept.ID}
	if err := execAll(q, args,
		`INSERT INTO turns (source, position, time, zone, role, name, pinned, message, origin)
			SELECT ?3, position, time, zone, role, name, pinned, message, coalesce(origin, id) FROM turns WHERE source = ?1 AND position < ?2`,
		`UPDATE sessions SET (parent, length, items, extracted, noticed) =
			(SELECT source, length, items, greatest(extracted, ?2), greatest(noticed, ?2) FROM sessions WHERE source = ?1) WHERE source = ?3`,
	); err != nil || s.Length <= position {
		return err
	}
	// An item is never changed, so it is added again under the new session.
	type part struct {
		itemRow
		turn  int64
		index int
	}
	parts, err := all(q, func(scan scanner, p *part) error {
		p.scope, p.source = s.Scope, kept.ID
		return scan(&p.position, &p.heading, &p.tags, &p.lead, &p.text, &p.plain, &p.turn, &p.index)
	}, `SELECT i.position, i.heading, i.tags, i.lead, i.text, i.plain, p.turn, p.part FROM turns t CROSS JOIN turn_parts p ON p.turn = t.id
		CROSS JOIN items i ON i.id = p.item WHERE t.source = ? AND t.position >= ? ORDER BY i.position`, s.ID, position)
	if err != nil {
		return err
	}
	if err := execAll(q, args,
		`UPDATE turns SET source = ?3 WHERE source = ?1 AND position >= ?2`,
		`UPDATE appends SET source = ?3 WHERE source = ?1 AND position >= ?2`,
		`DELETE FROM items WHERE id IN (SELECT p.item FROM turns t CROSS JOIN turn_parts p ON p.turn = t.id WHERE t.source = ?3)`,
		`UPDATE task_checkpoints SET session = (SELECT name FROM sessions WHERE source = ?3)
			WHERE (scope, session) = (SELECT scope, name FROM sessions WHERE source = ?1) AND position > ?2`,
		`UPDATE sessions SET length = ?2, extracted = least(extracted, ?2), noticed = least(noticed, ?2) WHERE source = ?1`,
	); err != nil {
		return err
	}
	for _, p := range parts {
		item, err := addItem(q, p.itemRow)
		if err != nil {
			return err
		}
		if _, err := q.exec(`INSERT INTO turn_parts VALUES (?, ?, ?)`, item, p.turn, p.index); err != nil {
			return err
		}
	}
	return bumpRevision(q, s.ID, kept.ID)
}
