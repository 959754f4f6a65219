package record

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// A factWriter changes one scope's facts, within a transaction.
type factWriter struct {
	querier
	scope retrieve.Scope
	salt  string
}

// facts returns a writer. It first deletes the facts that have expired, so that no write builds on one.
func (db *DB) facts(q querier, scope retrieve.Scope) (factWriter, error) {
	return factWriter{querier: q, scope: scope, salt: fmt.Sprint(db.id, scope, ":")}, expireFacts(q, scope, time.Now())
}

func expireFacts(q querier, scope retrieve.Scope, now time.Time) error {
	_, err := q.exec(`DELETE FROM sources WHERE id IN (SELECT source FROM facts WHERE scope = ? AND expires <= ?)`, scope, now.UnixMicro())
	return err
}

func (w factWriter) gist(text string) []byte {
	sum := sha256.Sum256([]byte(w.salt + memory.Fact{Text: text}.Gist()))
	return sum[:16]
}

// PutFact implements [memory.FactStore].
func (db *DB) PutFact(ctx context.Context, owner memory.Owner, f memory.Fact) (put memory.Put, err error) {
	err = db.writeUser(ctx, owner, func(q querier, scope retrieve.Scope) error {
		w, err := db.facts(q, scope)
		if err != nil {
			return err
		}
		known, err := w.match(f)
		if err != nil {
			return err
		}
		if f.ID, err = w.ensure(f, known); err != nil {
			return err
		}
		put = memory.Put{Scope: scope, ID: f.ID, Repeated: known.ID != 0}
		if _, err := q.exec(`UPDATE facts SET expires = ?, metadata = coalesce(nullif(?, ''), metadata) WHERE source = ?`,
			nullTime(f.Expires), f.Metadata, f.ID); err != nil {
			return err
		}
		if err := w.restate(f); err != nil {
			return err
		}
		return w.checkLimits()
	})
	return put, err
}

// match returns the id, key and pin of the stored fact that f repeats, if any.
func (w factWriter) match(f memory.Fact) (memory.Fact, error) {
	same, err := all(w.querier, func(scan scanner, f *memory.Fact) error { return scan(&f.ID, &f.Key, &f.Pinned) },
		`SELECT source, key, pinned FROM facts WHERE scope = ?1 AND gist = ?2 AND (?3 = '' OR subject IN (?3, ''))
		ORDER BY subject = ?3 DESC LIMIT 2`, w.scope, w.gist(f.Text), f.Subject())
	if len(same) == 1 || len(same) > 1 && same[0].Subject() == f.Subject() {
		return same[0], err
	}
	return memory.Fact{}, err
}

// ensure returns the id of f: that of known, which it brings up to date, or a new one.
func (w factWriter) ensure(f, known memory.Fact) (id int64, err error) {
	id = known.ID
	switch {
	case id == 0:
		if id, err = addSource(w.querier, w.scope); err != nil {
			return 0, err
		}
		if _, err = w.exec(`INSERT INTO facts VALUES (?, ?, ?, ?, ?, FALSE, ?, ?, ?)`,
			id, w.scope, f.Key, f.Subject(), w.gist(f.Text), nullTime(f.Expires), f.Metadata, int(math.Round(f.Salience*thousandths))); err == nil {
			err = w.index(id, f)
		}
	case known.Key == "" && f.Key != "":
		err = w.setKey(id, f.Key)
	}
	if err == nil && known.ID != 0 {
		// A sentence that was only noticed is now a fact like any other.
		_, err = w.exec(`UPDATE facts SET salience = 0 WHERE source = ? AND salience > 0`, id)
	}
	if err != nil {
		return 0, err
	}
	pinned := f.Pinned || known.Pinned
	if !pinned {
		pinned, err = w.pinned(f.Subject())
	}
	if pinned {
		err = w.pin(id, true)
	}
	return id, err
}

func (w factWriter) index(id int64, f memory.Fact) error {
	_, err := addItem(w.querier, itemRow{scope: w.scope, source: id, heading: strings.ReplaceAll(f.Key, "_", " "), text: f.Text})
	return err
}

// setKey sets the key of a fact that has none. Its item is searched by its key too.
func (w factWriter) setKey(id int64, key string) error {
	f := memory.Fact{Key: key}
	if err := w.row(`DELETE FROM items WHERE source = ? RETURNING text`, id)(&f.Text); err != nil {
		return err
	}
	if _, err := w.exec(`UPDATE facts SET key = ?, subject = ? WHERE source = ?`, key, f.Subject(), id); err != nil {
		return err
	}
	return w.index(id, f)
}

func (w factWriter) pinned(subject string) (pinned bool, err error) {
	if subject != "" {
		_, err = found(w.row(`SELECT pinned FROM facts WHERE scope = ? AND subject = ? ORDER BY source LIMIT 1`, w.scope, subject)(&pinned))
	}
	return pinned, err
}

// sameSubject selects the fact ?2 of scope ?1, and the others with its subject.
const sameSubject = `SELECT source FROM facts WHERE scope = ?1 AND source = ?2
	UNION SELECT b.source FROM facts a CROSS JOIN facts b ON b.scope = a.scope AND b.subject = a.subject
	WHERE a.scope = ?1 AND a.source = ?2 AND a.subject > ''`

func (w factWriter) pin(id int64, pinned bool) error {
	changed, err := w.exec(`UPDATE facts SET pinned = ?3 WHERE source IN (`+sameSubject+`)`, w.scope, id, pinned)
	if err == nil && changed == 0 {
		return memory.ErrNotFound
	}
	return err
}

// addStatement adds a statement of f, unless it is there.
func (w factWriter) addStatement(f memory.Fact) (added bool, err error) {
	_, zone := f.Time.Zone()
	n, err := w.exec(`INSERT INTO statements (fact, time, zone, learned, origin, turn, quote, withdrawn)
		VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?) ON CONFLICT DO NOTHING`,
		f.ID, f.Time.UnixMicro(), zone, f.Learned.UnixMicro(), f.Source, f.Turn, f.Quote, f.Withdrawn)
	return n > 0, err
}

// restate is addStatement for a fact that the caller asserts again: a statement that was withdrawn,
// or corrected by another of the same time, counts again.
func (w factWriter) restate(f memory.Fact) error {
	if added, err := w.addStatement(f); added || err != nil {
		return err
	}
	_, err := w.exec(`UPDATE statements AS s SET withdrawn = FALSE, learned = ?4
		WHERE fact = ?2 AND time = ?3 AND turn IS NULL AND (withdrawn OR EXISTS (
			SELECT 1 FROM statements o WHERE o.fact IN (`+sameSubject+`) AND o.fact != ?2 AND o.time = ?3 AND o.learned >= s.learned))`,
		w.scope, f.ID, f.Time.UnixMicro(), f.Learned.UnixMicro())
	return err
}

func (w factWriter) count() (n int, err error) {
	err = w.row(`SELECT count(*) FROM facts WHERE scope = ? AND salience = 0`, w.scope)(&n)
	return n, err
}

// checkLimits counts the longest fact of each pinned subject, since any may become the current one.
func (w factWriter) checkLimits() error {
	if n, err := w.count(); err != nil {
		return err
	} else if n > memory.MaxFacts {
		return memory.ErrTooManyFacts
	}
	var size int
	err := w.row(`SELECT coalesce(sum(size), 0) FROM (
		SELECT max(octet_length(f.key) + octet_length(i.text)) AS size
		FROM facts f INDEXED BY facts_pinned CROSS JOIN items i ON i.source = f.source
		WHERE f.scope = ? AND f.pinned GROUP BY f.subject, CASE f.subject WHEN '' THEN f.source END) sizes`, w.scope)(&size)
	if size > memory.MaxPinnedBytes {
		return memory.ErrProfileFull
	}
	return err
}

// PinFact implements [memory.FactStore].
func (db *DB) PinFact(ctx context.Context, scope retrieve.Scope, id int64, pinned bool) error {
	return db.write(ctx, ofScope(scope), func(q querier) error {
		w, err := db.facts(q, scope)
		if err != nil {
			return err
		}
		if err := w.pin(id, pinned); err != nil {
			return err
		}
		return w.checkLimits()
	})
}

// RestoreFact implements [memory.FactStore].
func (db *DB) RestoreFact(ctx context.Context, scope retrieve.Scope, id int64, at time.Time) error {
	return db.write(ctx, ofScope(scope), func(q querier) error {
		if err := expireFacts(q, scope, at); err != nil {
			return err
		}
		var last, since, learned int64
		ok, err := found(q.row(`SELECT s.id, s.time, s.learned FROM facts f CROSS JOIN statements s ON s.fact = f.source
			WHERE f.scope = ? AND f.source = ? AND s.time <= ? ORDER BY s.time DESC, s.learned DESC LIMIT 1`,
			scope, id, at.UnixMicro())(&last, &since, &learned))
		if err != nil {
			return err
		} else if !ok {
			return memory.ErrNotFound
		}
		_, err = q.exec(`UPDATE statements SET withdrawn = (id != ?3)
			WHERE fact IN (`+sameSubject+`) AND (id = ?3 OR (time, learned, fact) > (?4, ?5, ?2) AND time <= ?6)`,
			scope, id, last, since, learned, at.UnixMicro())
		return err
	})
}

func nullTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}
