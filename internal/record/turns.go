package record

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/memory"
)

// AppendTurns implements [memory.SessionStore].
func (db *DB) AppendTurns(ctx context.Context, a memory.Append) (done memory.Appended, err error) {
	err = db.write(ctx, ofTenant(a.Tenant), func(q querier) error {
		first := a.Turns[0]
		s, err := findSession(q, a.Owner, a.Session)
		if errors.Is(err, memory.ErrNotFound) {
			s, err = createSession(q, a.Owner, memory.Session{Name: a.Session, Format: first.Message.Format(), Earliest: first.Time, Latest: first.Time})
		}
		if err != nil {
			return err
		}
		if s.Format != first.Message.Format() {
			return memory.ErrConflict
		}

		done = memory.Appended{Scope: s.Scope, Position: s.Length, Length: s.Length}
		if a.RequestID != "" {
			done.Repeated, err = found(q.row(`SELECT position FROM appends WHERE source = ? AND request = ?`, s.ID, a.RequestID)(&done.Position))
			if err != nil || done.Repeated {
				return err
			}
			if _, err := q.exec(`INSERT INTO appends VALUES (?, ?, ?)`, s.ID, a.RequestID, s.Length); err != nil {
				return err
			}
		}
		if err := touchAncestors(q, s); err != nil {
			return err
		}
		done.Length += len(a.Turns)
		return addTurns(q, s, a.Turns)
	})
	return done, err
}

// addTurns puts turns at the end of s.
func addTurns(q querier, s memory.Session, turns []memory.Turn) error {
	var items int
	if err := q.row(`SELECT items FROM sessions WHERE source = ?`, s.ID)(&items); err != nil {
		return err
	}
	earliest, latest := s.Earliest.UnixMicro(), s.Latest.UnixMicro()
	for i, t := range turns {
		_, zone := t.Time.Zone()
		role := memory.RoleOf(t.Message)
		name := t.Message.Name()
		turn, err := q.insert(`INSERT INTO turns (source, position, time, zone, role, name, pinned, message) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			s.ID, s.Length+i, t.Time.UnixMicro(), zone, role, name, t.Pinned, t.Message.String())
		if err != nil {
			return err
		}
		for index, part := range t.Parts {
			item, err := addItem(q, itemRow{scope: s.Scope, source: s.ID, position: items, heading: name, lead: part.Lead, text: part.Text})
			if err != nil {
				return err
			}
			if _, err := q.exec(`INSERT INTO turn_parts VALUES (?, ?, ?)`, item, turn, index); err != nil {
				return err
			}
			items++
		}
		earliest, latest = min(earliest, t.Time.UnixMicro()), max(latest, t.Time.UnixMicro())
	}
	_, err := q.exec(`UPDATE sessions SET length = ?, items = ?, earliest = ?, latest = ?, updated = ? WHERE source = ?`,
		s.Length+len(turns), items, earliest, latest, time.Now().UnixMicro(), s.ID)
	return err
}

// Turns implements [memory.SessionStore].
func (db *DB) Turns(ctx context.Context, s memory.Session, from, limit int) (turns []memory.Turn, err error) {
	err = db.view(ctx, func(q querier) error {
		if turns, err = storedTurns(q, s.ID, s.Format, from, limit); err != nil || s.Parent == "" {
			return err
		}
		return withOriginalIDs(q, turns)
	})
	return turns, err
}

// PinTurn implements [memory.SessionStore].
func (db *DB) PinTurn(ctx context.Context, session int64, position int, pinned bool) error {
	return db.write(ctx, ofSource(session), func(q querier) error {
		if n, err := q.exec(`UPDATE turns SET pinned = ? WHERE source = ? AND position = ?`, pinned, session, position); n == 0 {
			return cmp.Or(err, memory.ErrNotFound)
		}
		_, err := q.exec(`UPDATE sessions SET pin_version = pin_version + 1 WHERE source = ?`, session)
		return err
	})
}

// zoned returns a stored time as it was on the clock where it was given.
func zoned(micros int64, zone int) time.Time {
	if zone == 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.UnixMicro(micros).In(time.FixedZone("", zone))
}

// excerptColumns are those of an item i, its row p of turn_parts, its turn t and its session s.
const excerptColumns = `i.id, i.source, i.position, i.lead, i.text, p.part,
	(SELECT part + 1 FROM turn_parts WHERE turn = t.id ORDER BY item DESC LIMIT 1), t.id, t.position, t.time, t.zone, t.role, t.name, s.name`

func scanExcerpt(scan scanner, e *memory.Excerpt) error {
	var micros int64
	var zone int
	err := scan(&e.Item.ID, &e.Item.Parent, &e.Item.Position, &e.Lead, &e.Text, &e.Index, &e.Parts,
		&e.Turn, &e.Position, &micros, &zone, &e.Role, &e.Name, &e.Session)
	e.Time = zoned(micros, zone)
	return err
}

// Excerpts implements [memory.SessionStore].
func (db *DB) Excerpts(ctx context.Context, items []int64) ([]memory.Excerpt, error) {
	return all(db.read(ctx), scanExcerpt, `SELECT `+excerptColumns+`
		FROM list(?) j CROSS JOIN items i ON i.id = j.value CROSS JOIN turn_parts p ON p.item = i.id
		CROSS JOIN turns t ON t.id = p.turn CROSS JOIN sessions s ON s.source = i.source`, list(items))
}
