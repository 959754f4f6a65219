package record

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/internal/service/users"
)

// PutReceipt implements [receipt.Store].
func (db *DB) PutReceipt(ctx context.Context, r receipt.Stored) error {
	return db.write(ctx, ofTenant(r.Tenant), func(q querier) error {
		if err := q.checkRevision(assemble.SessionRef{Session: r.SessionID, Revision: r.Revision}); err != nil {
			return err
		}
		question, prompt, err := putReceiptTexts(q, r)
		if err != nil {
			return err
		}
		resent := 0
		if r.Resent {
			resent = 1
		}
		id, err := q.insert(`INSERT INTO receipts (tenant, owner, name, conversation, created, body, items, session, outcome, question, prompt, resent, search, asked)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), ?, ?, ?)`,
			r.Tenant, r.User, r.ID, r.Conversation, r.Time.UnixMicro(), r.Body, []byte(jsonList(r.Items)), r.Session, r.Outcome, question, prompt, resent, pack(r.Search), r.Asked)
		if err != nil {
			return err
		}
		for i, miss := range r.NearMisses {
			if _, err := q.exec(`INSERT INTO near_misses SELECT ?, ?, id, ?, ? FROM sources WHERE id = ?`,
				id, i, miss.Body, []byte(jsonList(miss.Items)), miss.Source); err != nil {
				return err
			}
		}
		// The foreign key refuses a receipt whose source was deleted meanwhile.
		_, err = q.exec(`INSERT INTO receipt_sources SELECT DISTINCT value, ? FROM list(?)`, id, list(r.Sources))
		return err
	})
}

// putReceiptTexts returns 0 for what it did not store.
func putReceiptTexts(q querier, r receipt.Stored) (question, prompt int64, err error) {
	if r.Question == nil && r.Prompt == nil {
		return 0, 0, nil
	}
	scope, err := ensureScope(q, r.Tenant, userScope, r.User)
	if err != nil {
		return 0, 0, err
	}
	if len(r.Inserts) > 0 {
		var held int
		if err := q.row(`SELECT count(*) FROM list(?) j CROSS JOIN inserts i ON i.scope = ? AND i.name = j.value`, list(r.Inserts), scope)(&held); err != nil {
			return 0, 0, err
		} else if held < len(r.Inserts) {
			r.Prompt = nil
		}
	}
	ids, err := newTextWriter(q, scope).put(r.Question, r.Prompt)
	return ids[0], ids[1], err
}

// receiptRows selects from receipts r what [scanReceipt] reads.
const receiptRows = `SELECT r.id, r.name, r.owner, r.conversation, r.session, r.prompt IS NOT NULL, (SELECT body FROM texts WHERE id = r.question), `

func scanReceipt(scan scanner, r *receipt.Row, more ...any) error {
	var question []byte
	err := scan(append([]any{&r.Seq, &r.ID, &r.User, &r.Conversation, &r.Session, &r.HasPrompt, &question}, more...)...)
	r.Question = string(question)
	return err
}

// isOwner is true of a receipt of user ?3's. What was assembled for no user is the default user's.
const isOwner = `(owner = ?3 OR owner = '' AND ?3 = '` + users.Default + `')`

// Receipt implements [receipt.Store].
func (db *DB) Receipt(ctx context.Context, tenant, user, id string) (r receipt.Row, ok bool, err error) {
	err = db.view(ctx, func(q querier) (err error) {
		var items []byte
		scan := q.row(receiptRows+`r.body, r.items FROM receipts r WHERE name = ?1 AND tenant = ?2 AND `+isOwner, id, tenant, user)
		if ok, err = found(scanReceipt(scan, &r, &r.Body, &items)); !ok {
			return err
		}
		if err := json.Unmarshal(items, &r.Items); err != nil {
			return err
		}
		r.NearMisses, err = all(q, func(scan scanner, miss *receipt.NearMiss) error {
			if err := scan(&miss.Body, &items); err != nil {
				return err
			}
			return json.Unmarshal(items, &miss.Items)
		}, `SELECT body, items FROM near_misses WHERE receipt = ? ORDER BY position`, r.Seq)
		return err
	})
	return r, ok, err
}

// Prompt implements [receipt.Store].
func (db *DB) Prompt(ctx context.Context, seq int64) (prompt *texts.Text, err error) {
	err = db.view(ctx, func(q querier) error {
		var id int64
		if ok, err := found(q.row(`SELECT prompt FROM receipts WHERE id = ? AND prompt IS NOT NULL`, seq)(&id)); !ok {
			return err
		}
		read, err := readTexts(q, id)
		prompt = read[id]
		return err
	})
	return prompt, err
}

// ReviseReceipt implements [receipt.Store].
func (db *DB) ReviseReceipt(ctx context.Context, tenant, user, id string, revise func(body []byte) ([]byte, error)) (ok bool, err error) {
	err = db.write(ctx, ofTenant(tenant), func(q querier) (err error) {
		var body []byte
		if ok, err = found(q.row(`SELECT body FROM receipts WHERE name = ? AND tenant = ? AND owner = ?`, id, tenant, user)(&body)); !ok {
			return err
		}
		if body, err = revise(body); err != nil {
			return err
		}
		_, err = q.exec(`UPDATE receipts SET body = ? WHERE name = ?`, body, id)
		return err
	})
	return ok, err
}

// Receipts implements [receipt.Store].
func (db *DB) Receipts(ctx context.Context, f receipt.Filter) ([]receipt.Row, error) {
	const ofUser = `(?3 = '' OR ` + isOwner + `)`
	from := `receipts r INDEXED BY receipts_by_tenant WHERE ` + ofUser
	switch {
	case len(f.Conversations) > 0:
		from = `receipts r INDEXED BY receipts_by_conversation WHERE conversation IN (SELECT value FROM list(?2)) AND ` + ofUser
	case f.User != "" && f.User != users.Default:
		from = `receipts r INDEXED BY receipts_by_user WHERE owner = ?3`
	}
	body, page, bound := `r.body`, `id < ?4 ORDER BY id DESC`, cmp.Or(f.Before, math.MaxInt64)
	if f.WithoutBodies {
		body = `NULL`
	}
	if f.After != 0 {
		page, bound = `id > ?4 ORDER BY id`, f.After
	}
	return all(db.read(ctx), func(scan scanner, r *receipt.Row) error { return scanReceipt(scan, r, &r.Body) },
		receiptRows+body+` FROM `+from+` AND tenant = ?1 AND (?6 = 'any' OR outcome = ?6 OR ?6 = '' AND outcome <> 'refused') AND `+page+` LIMIT +?5`,
		f.Tenant, list(f.Conversations), f.User, bound, f.Limit, f.Outcome)
}

// ItemTexts implements [receipt.Store].
func (db *DB) ItemTexts(ctx context.Context, tenant string, ids []int64) (map[int64]receipt.ItemText, error) {
	texts := map[int64]receipt.ItemText{}
	return texts, db.read(ctx).each(func(scan scanner) error {
		var id int64
		var item receipt.ItemText
		err := scan(&id, &item.Lead, &item.Text)
		texts[id] = item
		return err
	}, `SELECT i.id, i.lead, i.text FROM list(?) j CROSS JOIN items i ON i.id = j.value CROSS JOIN scopes s ON s.id = i.scope
		WHERE s.tenant = ?`, list(ids), tenant)
}

// ExpireReceipts deletes the receipts made before a time.
func (db *DB) ExpireReceipts(ctx context.Context, before time.Time) error {
	return db.write(ctx, ofAll, func(q querier) error {
		_, err := q.exec(`DELETE FROM receipts WHERE created < ?`, before.UnixMicro())
		return err
	})
}
