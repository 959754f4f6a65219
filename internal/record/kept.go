package record

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/internal/service/usage"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
)

// keptElsewhere selects what scope ?3 keeps for prompts outside the table of texts. Folds
// are not among it, since they only quote their conversation.
const keptElsewhere = `SELECT 'message' AS kind, part AS body FROM handles WHERE scope = ?3 AND part <> ''
	UNION ALL SELECT 'summary', text FROM summaries WHERE scope = ?3 AND text <> ''
	UNION ALL SELECT 'insert', body FROM inserts WHERE scope = ?3`

// dumpKept returns, each once, all that can be read of an owner's calls.
func dumpKept(q querier, owner memory.Owner) (kept []memory.Kept, err error) {
	seen := map[[2]string]bool{}
	add := func(kind, body string) {
		if seen[[2]string{kind, body}] && kind != "call" {
			return
		}
		k := memory.Kept{Kind: kind, Text: body}
		if kind == string(texts.Message) || kind == string(texts.Tool) || kind == "call" {
			k = memory.Kept{Kind: kind, JSON: []byte(body)}
		}
		kept, seen[[2]string{kind, body}] = append(kept, k), true
	}
	if err = eachKept(q, owner, add); err == nil && owner.User == users.Default {
		err = eachKept(q, memory.Owner{Tenant: owner.Tenant}, add)
	}
	return kept, err
}

func eachKept(q querier, owner memory.Owner, add func(kind, body string)) error {
	scope, err := findScope(q, owner.Tenant, userScope, owner.User)
	if err != nil {
		return err
	}
	// From their holders, since the table may have texts that are deleted but not yet swept.
	const ofOwner = ` FROM receipts WHERE tenant = ?1 AND owner = ?2 AND `
	roots, err := all(q, column[int64], `SELECT turns FROM handles WHERE scope = ?3 AND turns <> 0
		UNION SELECT question`+ofOwner+`question IS NOT NULL UNION SELECT prompt`+ofOwner+`prompt IS NOT NULL`, owner.Tenant, owner.User, scope)
	if err != nil {
		return err
	}
	held, err := readTexts(q, roots...)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(held)) {
		if t := held[id]; t.Kind != texts.List && t.Kind != texts.Sent {
			add(string(t.Kind), t.Body)
		}
	}
	if err := q.each(func(scan scanner) error {
		var kind string
		var body []byte
		if err := scan(&kind, &body); err != nil {
			return err
		}
		in := struct{ Text string }{string(body)}
		if kind == string(texts.Insert) {
			if err := json.Unmarshal(body, &in); err != nil {
				return err
			}
		}
		add(kind, in.Text)
		return nil
	}, keptElsewhere, owner.Tenant, owner.User, scope); err != nil {
		return err
	}
	return q.each(func(scan scanner) error {
		var body []byte
		if err := scan(&body); err != nil {
			return err
		}
		call, err := usage.JSON(body)
		add("call", call)
		return err
	}, `SELECT body FROM calls WHERE tenant = ? AND owner = ? ORDER BY id`, owner.Tenant, owner.User)
}
