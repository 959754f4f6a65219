package record

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/filter"
)

// A labeller makes up metadata and filters from so few keys and values that they often meet.
type labeller struct{ *rand.Rand }

var (
	longText   = `"` + strings.Repeat("長", 2000) + `"`
	someKeys   = []string{`"a"`, `"ab"`, `"a\u0000"`, longText}
	someBounds = []string{`-1.5`, `0`, `2`, `"2"`, `"2.0"`, `10`, `"2024-03"`, `"2024-03-01"`, `"2024-03-01T12:00:00+02:00"`, `"2025-01-01"`}
	someValues = append([]string{`""`, `"x"`, `"x\u0000y"`, `"é\""`, `true`, longText}, someBounds...)
)

func (l labeller) one(of ...string) string { return of[l.IntN(len(of))] }

func (l labeller) values() string {
	return l.one("[]", "["+l.one(someValues...)+","+l.one(someValues...)+"]")
}

func (l labeller) metadata() string {
	var members []string
	for _, i := range l.Perm(len(someKeys))[:l.IntN(len(someKeys))] {
		members = append(members, someKeys[i]+":"+l.one(l.one(someValues...), l.one(someBounds...), l.values(), l.one("null", `{"a":2}`)))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (l labeller) filter(depth int) string {
	if depth > 0 && l.IntN(4) > 0 {
		a, b := l.filter(depth-1), l.filter(depth-1)
		return l.one(`{"$not":`+a+`}`, `{"$and":[`+a+`,`+b+`]}`, `{"$or":[`+a+`,`+b+`]}`)
	}
	return fmt.Sprintf("{%s:%s}", l.one(someKeys[l.IntN(3)], l.one(someKeys...)), l.one(
		l.one(l.one(someValues...), l.values()),
		fmt.Sprintf("{%q:%s}", l.one("$eq", "$ne"), l.one(someValues...)),
		fmt.Sprintf("{%q:%s}", l.one("$in", "$nin"), l.values()),
		fmt.Sprintf("{%q:%s}", l.one("$gt", "$gte", "$lt", "$lte"), l.one(someBounds...)),
		fmt.Sprintf(`{"$exists":%s}`, l.one("true", "false")),
	))
}

func TestTheIndexAgreesWithTheMatcher(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		ctx, l := t.Context(), labeller{rand.New(rand.NewPCG(3, 4))}
		write := func(collection string) []corpus.Document {
			w := corpus.Write{Destination: corpus.Destination{Tenant: "t", Collection: collection}, Remove: []string{fmt.Sprint(l.IntN(40))}}
			for _, i := range l.Perm(40)[:25] {
				w.Put = append(w.Put, corpus.Content{Document: corpus.Document{Label: corpus.Label{Path: fmt.Sprint(i), Metadata: l.metadata()}}})
			}
			scope, _, err := db.WriteDocuments(ctx, w)
			return must(db.Documents(ctx, must(scope, err), 0, 100))
		}
		write("another")
		for round := range 4 {
			docs := write("c")
			if round%2 == 1 { // as format 1 left them
				must(0, db.write(ctx, ofAll, func(q querier) error {
					return execAll(q, nil, `DELETE FROM document_terms WHERE source % 2 = 0`, `UPDATE documents SET sent = NULL WHERE source % 2 = 0`)
				}))
			}
			for range 50 {
				text := l.filter(2)
				f := must(filter.Parse(text))
				selected := must(db.Select(ctx, docs[0].Scope, f))
				for _, doc := range docs {
					if selected[doc.Source] != f.Match(doc.Metadata) {
						t.Fatalf("%.300s on %.300s: the index says %v", text, doc.Metadata, selected[doc.Source])
					}
					delete(selected, doc.Source)
				}
				if len(selected) > 0 {
					t.Fatalf("%.300s selects %v, which the collection does not hold", text, selected)
				}
			}
		}
	})
}
