package record

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// Dump implements [memory.ArchiveStore].
func (db *DB) Dump(ctx context.Context, owner memory.Owner) (a memory.Archive, err error) {
	err = db.viewUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		var ids []int64
		if err := q.each(func(scan scanner) error {
			s := new(memory.ArchivedSession)
			var id int64
			err := scan(&s.Name, &id, &s.Format, &s.Length, &s.Extracted, &s.Noticed, &s.Parent)
			a.Sessions = append(a.Sessions, s)
			ids = append(ids, id)
			return err
		}, `SELECT n.name, coalesce(s.source, 0), coalesce(s.format, ''), coalesce(s.length, 0), coalesce(s.extracted, 0), coalesce(s.noticed, 0),
				coalesce((SELECT name FROM sessions WHERE source = s.parent), '')
			FROM (`+sessionNames+`) n LEFT JOIN sessions s ON s.scope = ?1 AND s.name = n.name ORDER BY 2, 1`, scope); err != nil {
			return err
		}
		for i, s := range a.Sessions {
			if err := dumpTurns(q, ids[i], s); err != nil {
				return err
			}
			if s.Task, err = findTask(q, scope, s.Name); err != nil {
				return err
			}
			if s.Checkpoints, err = findCheckpoints(q, scope, s.Name, ""); err != nil {
				return err
			}
		}
		if a.Facts, err = statements(q, scope, memory.FactFilter{}); err != nil {
			return err
		}
		a.Kept, err = dumpKept(q, owner)
		return err
	})
	return a, err
}

func dumpTurns(q querier, id int64, s *memory.ArchivedSession) (err error) {
	copied := map[int]bool{}
	s.Copies, err = all(q, func(scan scanner, c *memory.Copy) error {
		err := scan(&c.Position, &c.Pinned, &c.Of)
		copied[c.Position] = true
		return err
	}, `SELECT t.position, t.pinned, s.name FROM turns t CROSS JOIN turns o ON o.id = t.origin
		CROSS JOIN sessions s ON s.source = o.source WHERE t.source = ? ORDER BY t.position`, id)
	if err != nil {
		return err
	}
	turns, err := storedTurns(q, id, s.Format, 0, math.MaxInt)
	s.Turns = slices.DeleteFunc(turns, func(t memory.Turn) bool { return copied[t.Position] })
	return err
}

// A loader adds an archive to a scope, and counts what was new.
type loader struct {
	factWriter
	owner memory.Owner
	added memory.Counts
	grown map[*memory.ArchivedSession]int64 // the ids of the sessions that got longer
}

// Load implements [memory.ArchiveStore].
func (db *DB) Load(ctx context.Context, owner memory.Owner, a memory.Archive) (retrieve.Scope, memory.Counts, error) {
	l := loader{owner: owner, grown: map[*memory.ArchivedSession]int64{}}
	err := db.writeUser(ctx, owner, func(q querier, scope retrieve.Scope) (err error) {
		if l.factWriter, err = db.facts(q, scope); err != nil {
			return err
		}
		for _, s := range a.Sessions {
			if err := l.loadTurns(s); err != nil {
				return err
			}
			if err := l.loadTask(s); err != nil {
				return err
			}
		}
		// A restored checkpoint can leave a copy's original in a later session.
		for _, s := range a.Sessions {
			if err := l.loadCopies(s); err != nil {
				return err
			}
		}
		for _, f := range a.Facts {
			if err := l.loadFact(f); err != nil {
				return err
			}
		}
		return l.checkLimits()
	})
	return l.scope, l.added, err
}

func (l *loader) loadTurns(from *memory.ArchivedSession) error {
	if from.Format == "" {
		return nil
	}
	s, err := findSession(l.querier, l.owner, from.Name)
	if errors.Is(err, memory.ErrNotFound) {
		s, err = l.create(from)
	}
	if err != nil {
		return err
	} else if s.Format != from.Format {
		return &memory.DivergedError{Session: s.Name, Position: -1}
	}

	// A turn that is missing from the stored part was forgotten, and stays so.
	turns := from.Turns
	for ; len(turns) > 0 && turns[0].Position < s.Length; turns = turns[1:] {
		differs, err := found(l.row(`SELECT 1 FROM turns WHERE source = ? AND position = ? AND message != ?`,
			s.ID, turns[0].Position, turns[0].Message.String())(new(int)))
		if err != nil {
			return err
		} else if differs {
			return &memory.DivergedError{Session: s.Name, Position: turns[0].Position}
		}
	}
	if from.Length <= s.Length {
		return nil
	}
	l.added.Turns += len(turns)
	for len(turns) > 0 {
		run := 1
		for run < len(turns) && turns[run].Position == turns[0].Position+run {
			run++
		}
		s.Length = turns[0].Position
		if err := addTurns(l.querier, s, turns[:run]); err != nil {
			return err
		}
		turns = turns[run:]
	}
	l.grown[from] = s.ID
	_, err = l.exec(`UPDATE sessions SET length = ?, extracted = greatest(extracted, ?), noticed = greatest(noticed, ?) WHERE source = ?`,
		from.Length, from.Extracted, from.Noticed, s.ID)
	return err
}

func (l *loader) create(from *memory.ArchivedSession) (memory.Session, error) {
	l.added.Sessions++
	now := time.Now()
	s, err := createSession(l.querier, l.owner, memory.Session{Name: from.Name, Format: from.Format, Earliest: now, Latest: now})
	if err == nil {
		_, err = l.exec(`UPDATE sessions SET parent = (SELECT source FROM sessions WHERE scope = ? AND name = ?) WHERE source = ?`, l.scope, from.Parent, s.ID)
	}
	return s, err
}

func (l *loader) loadCopies(from *memory.ArchivedSession) error {
	id, ok := l.grown[from]
	if !ok {
		return nil
	}
	for _, c := range from.Copies {
		n, err := l.exec(`INSERT INTO turns (source, position, time, zone, role, name, pinned, message, origin)
			SELECT ?, t.position, t.time, t.zone, t.role, t.name, ?, t.message, coalesce(t.origin, t.id)
			FROM sessions s CROSS JOIN turns t ON t.source = s.source WHERE s.scope = ? AND s.name = ? AND t.position = ?
			ON CONFLICT DO NOTHING`,
			id, c.Pinned, l.scope, c.Of, c.Position)
		if err != nil {
			return err
		}
		l.added.Turns += n
	}
	return bumpRevision(l.querier, id)
}

func (l *loader) loadTask(from *memory.ArchivedSession) error {
	for _, c := range from.Checkpoints {
		n, err := addCheckpoint(l.querier, l.scope, from.Name, c)
		if err != nil {
			return err
		}
		l.added.Checkpoints += n
	}
	if stored, err := findTask(l.querier, l.scope, from.Name); err != nil || stored.Version > 0 || from.Task.Version == 0 {
		return err
	}
	l.added.Tasks++
	return putTask(l.querier, l.scope, from.Name, from.Task)
}

// loadFact merges only with a fact of the same subject, so that an export comes
// back as it was.
func (l *loader) loadFact(f memory.Fact) error {
	if !f.Expires.IsZero() && f.Expires.Before(time.Now()) {
		return nil
	}
	if f.Session != "" {
		ok, err := found(l.row(`SELECT t.id FROM sessions s CROSS JOIN turns t ON t.source = s.source
			WHERE s.scope = ? AND s.name = ? AND t.position = ?`, l.scope, f.Session, f.Position)(&f.Turn))
		if !ok {
			return err
		}
	}
	known, err := found(l.row(`SELECT source FROM facts WHERE scope = ? AND gist = ? AND subject = ?`, l.scope, l.gist(f.Text), f.Subject())(&f.ID))
	if err == nil && !known {
		l.added.Facts++
		f.ID, err = l.ensure(f, memory.Fact{})
	}
	if err == nil {
		_, err = l.addStatement(f)
	}
	return err
}
