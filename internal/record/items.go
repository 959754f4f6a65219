package record

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/winnow/winnow/retrieve"
)

// An itemRow is a row of items, without its id.
type itemRow struct {
	scope         retrieve.Scope
	source        int64
	position      int
	heading, tags string
	names         []string
	lead, text    string
	plain         string // searched in place of text, unless it is empty
}

func addItem(q querier, it itemRow) (int64, error) {
	return q.insert(`INSERT INTO items (scope, source, position, heading, tags, names, lead, text, plain) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		it.scope, it.source, it.position, it.heading, it.tags, strings.Join(it.names, "\n"), it.lead, it.text, it.plain)
}

const itemColumns = `i.id, i.source, i.position, i.scope, i.heading, i.tags, i.names, i.text, i.plain`

func scanItem(scan scanner, it *retrieve.Item) error {
	var heading, names, plain string
	if err := scan(&it.ID, &it.Parent, &it.Position, &it.Scope, &heading, &it.Tags, &names, &it.Text, &plain); err != nil {
		return err
	}
	it.Text = searchedText(heading, it.Text, plain)
	if names != "" {
		it.Names = strings.Split(names, "\n")
	}
	return nil
}

// searchedText returns what is indexed and embedded for an item's columns. It
// depends on them alone, so a vector stays valid as long as its item exists.
func searchedText(heading, text, plain string) string {
	text = cmp.Or(plain, text)
	if heading == "" {
		return text
	}
	return heading + "\n" + text
}

// Items implements [retrieve.Record].
func (db *DB) Items(ctx context.Context, ids []int64) ([]retrieve.Item, error) {
	return all(db.read(ctx), scanItem, `SELECT `+itemColumns+` FROM list(?) j CROSS JOIN items i ON i.id = j.value`, list(ids))
}

// Locate implements [retrieve.Record].
func (db *DB) Locate(ctx context.Context, places []retrieve.Ref) ([]retrieve.Ref, error) {
	wanted := make(pairs, len(places))
	for i, place := range places {
		wanted[i] = [2]int64{place.Parent, int64(place.Position)}
	}
	return all(db.read(ctx), func(scan scanner, ref *retrieve.Ref) error {
		return scan(&ref.ID, &ref.Parent, &ref.Position)
	}, `SELECT i.id, i.source, i.position
		FROM pairs(?) j CROSS JOIN items i ON i.source = j.a AND i.position = j.b`, wanted)
}

// ScopeItems implements [engine.Record].
func (db *DB) ScopeItems(ctx context.Context, scope retrieve.Scope) (ids []int64, _ error) {
	// One row is read several times as fast as a row for each, and a start waits for this.
	var joined string
	if err := db.read(ctx).row(`SELECT coalesce(string_agg(CAST(id AS TEXT), ' '), '') FROM items WHERE scope = ?`, scope)(&joined); err != nil {
		return nil, err
	}
	for field := range strings.FieldsSeq(joined) {
		id, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// NewestItem implements [engine.Record].
func (db *DB) NewestItem(ctx context.Context, scope retrieve.Scope) (id int64, err error) {
	_, err = found(db.read(ctx).row(`SELECT id FROM items WHERE scope = ? ORDER BY scope DESC, id DESC LIMIT 1`, scope)(&id))
	return id, err
}
