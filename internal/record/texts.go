package record

import (
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/retrieve"
)

// A textWriter stores texts in one scope.
type textWriter struct {
	querier
	scope retrieve.Scope
	ids   map[string]int64 // by digest, of those that it has found or stored
}

func newTextWriter(q querier, scope retrieve.Scope) textWriter {
	return textWriter{q, scope, map[string]int64{}}
}

// put stores those of some texts that are new, and returns the id of each: 0 for nil.
func (w textWriter) put(all ...*texts.Text) ([]int64, error) {
	digests := make([]string, len(all))
	for i, t := range all {
		if t != nil {
			digests[i] = t.Digest()
		}
	}
	err := w.each(func(scan scanner) error {
		var digest string
		var id int64
		err := scan(&digest, &id)
		w.ids[digest] = id
		return err
	}, `SELECT t.digest, t.id FROM list(?) j CROSS JOIN texts t ON t.scope = ? AND t.digest = j.value`, list(digests), w.scope)
	ids := make([]int64, len(all))
	for i, t := range all {
		if err == nil && t != nil && w.ids[digests[i]] == 0 {
			w.ids[digests[i]], err = w.add(t)
		}
		ids[i] = w.ids[digests[i]]
	}
	return ids, err
}

func (w textWriter) add(t *texts.Text) (id int64, err error) {
	var parts []int64
	body, series := []byte(t.Body), ""
	switch {
	case len(t.Parts) > 0:
		if parts, err = w.put(t.Parts...); t.Kind != texts.List {
			body = texts.Patch(t.Body, t.Parts...)
		}
	case t.Series != "":
		// A series lasts an hour, since a text keeps the one that it is a patch of from expiring.
		series = t.Series + time.Now().UTC().Format(" 0215")
		if base, patch, err := w.patchInSeries(t.Body, series); err != nil {
			return 0, err
		} else if base != 0 {
			parts, body, series = []int64{base}, patch, ""
		}
	}
	if err == nil {
		id, err = w.insert(`INSERT INTO texts (scope, digest, kind, series, body) VALUES (?, ?, ?, nullif(?, ''), ?)`, w.scope, t.Digest(), t.Kind, series, body)
	}
	if err == nil && len(parts) > 0 {
		_, err = w.exec(`INSERT INTO text_parts SELECT ?, key, value FROM list(?)`, id, list(parts))
	}
	return id, err
}

// patchInSeries returns one of the latest whole texts of a series of which body is a small patch, or 0.
func (w textWriter) patchInSeries(body, series string) (base int64, patch []byte, err error) {
	err = w.each(func(scan scanner) error {
		var id int64
		var whole texts.Text
		if err := scan(&id, &whole.Body); err != nil || base != 0 {
			return err
		}
		if patch = texts.Patch(body, &whole); 3*len(patch) < len(body) {
			base = id
		}
		return nil
	}, `SELECT id, body FROM texts WHERE scope = ? AND series = ? ORDER BY id DESC LIMIT 8`, w.scope, series)
	return base, patch, err
}

// A textReader reads texts with all their parts, each once.
type textReader struct {
	querier
	byID map[int64]*texts.Text
}

var errMissingText = errors.New("a stored text lacks a part")

// readTexts returns some texts and all that they are made of, by id.
func readTexts(q querier, ids ...int64) (map[int64]*texts.Text, error) {
	r := textReader{q, map[int64]*texts.Text{}}
	parts := map[int64][]int64{}
	for len(ids) > 0 {
		var unread []int64
		for _, id := range ids {
			if r.byID[id] == nil {
				r.byID[id], unread = new(texts.Text), append(unread, id)
			}
		}
		ids = nil
		if err := errors.Join(r.each(func(scan scanner) error {
			var id int64
			var t texts.Text
			err := scan(&id, &t.Kind, &t.Body)
			r.byID[id] = &t
			return err
		}, `SELECT t.id, t.kind, t.body FROM list(?) j CROSS JOIN texts t ON t.id = j.value`, list(unread)), r.each(func(scan scanner) error {
			var whole, part int64
			err := scan(&whole, &part)
			parts[whole], ids = append(parts[whole], part), append(ids, part)
			return err
		}, `SELECT p.whole, p.part FROM list(?) j CROSS JOIN text_parts p ON p.whole = j.value ORDER BY p.whole, p.position`, list(unread))); err != nil {
			return nil, err
		}
	}
	for id := range r.byID {
		if err := r.join(id, parts); err != nil {
			return nil, err
		}
	}
	return r.byID, nil
}

// join gives a text its parts, and its body if that was a patch of them.
func (r textReader) join(id int64, parts map[int64][]int64) (err error) {
	t, ids := r.byID[id], parts[id]
	if t.Kind == "" {
		return errMissingText
	}
	delete(parts, id)
	for _, part := range ids {
		if err := r.join(part, parts); err != nil {
			return err
		}
		t.Parts = append(t.Parts, r.byID[part])
	}
	if len(ids) > 0 && t.Kind != texts.List {
		t.Body, err = texts.Apply([]byte(t.Body), t.Parts...)
	}
	return err
}

// SweepTexts deletes the texts that nothing holds any longer. None of those can be read,
// but they are on the disk until then.
func (db *DB) SweepTexts(ctx context.Context) error {
	scopes, err := all(db.read(ctx), column[retrieve.Scope], `SELECT DISTINCT scope FROM released_texts`)
	for _, scope := range scopes {
		for more := true; more && err == nil; {
			err = db.write(ctx, ofScope(scope), func(q querier) (err error) {
				more, err = db.sweepSome(q, scope)
				return err
			})
		}
	}
	return err
}

// sweep is [DB.SweepTexts] for one scope, within a write.
func (db *DB) sweep(q querier, scope retrieve.Scope) (err error) {
	for more := true; more && err == nil; {
		more, err = db.sweepSome(q, scope)
	}
	return err
}

// sweepSome looks at few enough that other writes need not wait long. It reports whether there may be more.
func (db *DB) sweepSome(q querier, scope retrieve.Scope) (more bool, err error) {
	released, err := all(q, column[int64], `DELETE FROM released_texts
		WHERE scope = ?1 AND text IN (SELECT text FROM released_texts WHERE scope = ?1 ORDER BY text DESC LIMIT 1000) RETURNING text`, scope)
	if err != nil || len(released) == 0 {
		return false, err
	}
	unheld, err := all(q, column[int64], `SELECT j.value FROM list(?) j
		WHERE NOT EXISTS (SELECT 1 FROM text_parts WHERE part = j.value) AND NOT EXISTS (SELECT 1 FROM handles WHERE turns = j.value)
		AND NOT EXISTS (SELECT 1 FROM receipts WHERE question = j.value) AND NOT EXISTS (SELECT 1 FROM receipts WHERE prompt = j.value)`, list(released))
	if err != nil || len(unheld) == 0 {
		return true, err
	}
	if err := execAll(q, []any{scope, list(unheld)},
		`INSERT INTO released_texts SELECT ?1, part FROM text_parts WHERE whole IN (SELECT value FROM list(?2)) ON CONFLICT DO NOTHING`,
		`DELETE FROM texts WHERE id IN (SELECT value FROM list(?2))`); err != nil {
		return false, err
	}
	return true, db.engine.markDeleted(q)
}
