package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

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
	body := []byte(t.Body)
	if len(t.Parts) > 0 {
		parts, err = w.put(t.Parts...)
	}
	switch {
	case t.Kind == texts.List:
		body = pack(body)
	case len(t.Parts) > 0:
		body = texts.Patch(t.Body, t.Parts...)
	case t.Series != "":
		parts, body, err = w.patchInSeries(t.Body, t.Series)
	}
	if err == nil {
		id, err = w.insert(`INSERT INTO texts (scope, digest, kind, series, parts, body) VALUES (?, ?, ?, nullif(?, ''), ?, ?)`,
			w.scope, t.Digest(), t.Kind, t.Series, jsonList(parts), body)
	}
	if err == nil && len(parts) > 0 {
		_, err = w.exec(`INSERT INTO text_holds SELECT DISTINCT value, 1 FROM list(?) WHERE true
			ON CONFLICT (text) DO UPDATE SET wholes = text_holds.wholes + 1`, list(parts))
	}
	return id, err
}

// patchInSeries returns body as a small patch of a series' latest texts, or else as it is.
func (w textWriter) patchInSeries(body, series string) (parts []int64, stored []byte, err error) {
	// To read a patch is to make every text before it, so a long text's chain is short.
	maxDepth := min(64, (2<<20)/(len(body)+1))
	latest, err := all(w.querier, column[int64], `SELECT id FROM texts WHERE scope = ? AND series = ? ORDER BY id DESC LIMIT 4`, w.scope, series)
	if err != nil {
		return nil, nil, err
	}
	read, err := readTexts(w.querier, latest...)
	if err != nil {
		return nil, nil, err
	}
	depths := map[*texts.Text]int{}
	for _, id := range slices.Sorted(maps.Keys(read)) {
		for _, part := range read[id].Parts {
			depths[read[id]] = max(depths[read[id]], depths[part]+1)
		}
	}
	var from []*texts.Text
	for _, id := range latest {
		if depths[read[id]] < maxDepth {
			parts, from = append(parts, id), append(from, read[id])
		}
	}
	if patch := texts.Patch(body, from...); 2*len(patch) < len(body) {
		return parts, patch, nil
	}
	return nil, []byte(body), nil
}

var errMissingText = errors.New("a stored text lacks a part")

// readTexts returns some texts and all that they are made of, by id.
func readTexts(q querier, ids ...int64) (map[int64]*texts.Text, error) {
	read, partsOf := map[int64]*texts.Text{}, map[int64][]int64{}
	for len(ids) > 0 {
		var unread []int64
		for _, id := range ids {
			if read[id] == nil {
				read[id], unread = new(texts.Text), append(unread, id)
			}
		}
		ids = nil
		if err := q.each(func(scan scanner) (err error) {
			var id int64
			var t texts.Text
			var parts idList
			err = scan(&id, &t.Kind, &parts, &t.Body)
			read[id], partsOf[id], ids = &t, parts, append(ids, parts...)
			return err
		}, `SELECT t.id, t.kind, t.parts, t.body FROM list(?) j CROSS JOIN texts t ON t.id = j.value`, list(unread)); err != nil {
			return nil, err
		}
	}
	// A patch is stored after its parts.
	for _, id := range slices.Sorted(maps.Keys(read)) {
		t := read[id]
		for _, part := range partsOf[id] {
			t.Parts = append(t.Parts, read[part])
		}
		var err error
		switch {
		case t.Kind == "":
			err = errMissingText
		case t.Kind == texts.List:
			var notes []byte
			notes, err = unpack([]byte(t.Body))
			t.Body = string(notes)
		case len(t.Parts) > 0:
			t.Body, err = texts.Apply([]byte(t.Body), t.Parts...)
		}
		if err != nil {
			return nil, err
		}
	}
	return read, nil
}

// An idList is stored in JSON.
type idList []int64

// Scan implements [sql.Scanner].
func (l *idList) Scan(value any) error { return json.Unmarshal(fmt.Appendf(nil, "%s", value), l) }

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
	parts, err := all(q, column[idList], `DELETE FROM texts WHERE id IN (SELECT j.value FROM list(?) j
		WHERE NOT EXISTS (SELECT 1 FROM text_holds WHERE text = j.value AND wholes > 0) AND NOT EXISTS (SELECT 1 FROM handles WHERE turns = j.value)
		AND NOT EXISTS (SELECT 1 FROM receipts WHERE question = j.value) AND NOT EXISTS (SELECT 1 FROM receipts WHERE prompt = j.value))
		RETURNING parts`, list(released))
	if err != nil || len(parts) == 0 {
		return true, err
	}
	var lost []int64 // a part is here once for each whole that it has lost
	for _, ids := range parts {
		slices.Sort(ids)
		lost = append(lost, slices.Compact(ids)...)
	}
	if _, err := q.exec(`UPDATE text_holds SET wholes = wholes - j.n FROM (SELECT value, count(*) AS n FROM list(?) GROUP BY value) j WHERE text = j.value`, list(lost)); err != nil {
		return false, err
	}
	if _, err := q.exec(`INSERT INTO released_texts SELECT ?, text FROM text_holds WHERE text IN (SELECT value FROM list(?)) AND wholes = 0
		ON CONFLICT DO NOTHING`, scope, list(lost)); err != nil {
		return false, err
	}
	return true, db.engine.markDeleted(q)
}
