package app_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/service/apptest"
)

// expect checks what a path of a reply holds, as JSON.
func expect(t *testing.T, reply gjson.Result, path, want string) {
	t.Helper()
	if got := reply.Get(path).Raw; got != want {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
}

func expectRefusal(t *testing.T, s *apptest.Server, route, body, want string) {
	t.Helper()
	if status, reply := send(t, s, http.MethodPost, "/v1/"+route, body); status != http.StatusBadRequest || !strings.Contains(reply.Get("message").Str, want) {
		t.Errorf("%s %s: got %d %s, want %q", route, body, status, reply.Raw, want)
	}
}

const editions = `{"collection":"c","documents":[
	{"id":"2019","text":"Refunds take thirty days.","metadata":{"year":2019,"date":"2019-05-01"}},
	{"id":"2024","text":"Refunds take fourteen working days, counted from the day on which the parcel arrives.","metadata":{"year":"2024","date":"2024-05-01T10:00:00Z"}},
	{"id":"undated","text":"Refunds take a while."},
	{"id":"2025","text":"Parking is free on some days.","metadata":{"year":2025,"date":"2025-01-01"}}]}`

func TestAFilterMeansTheSameOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{})
	call(t, s, "ingest", editions)
	const filter = `"filter":{"year":{"$gte":2020},"$not":{"date":{"$gt":"2024-05-01"}}}`
	expect(t, call(t, s, "search", `{"collections":["c"],"query":"refunds days",%s}`, filter), "hits.#.document_id", `["2024"]`)
	expect(t, call(t, s, "assemble", `{"model":"gpt-4o","collections":["c"],"query":"refunds days",%s}`, filter), "citations.#.document_id", `["2024"]`)
	expect(t, call(t, s, "documents/list", `{"collection":"c",%s}`, filter), "[documents.#.id,notes]", `[["2024"],[]]`)

	const page = `{"collection":"c","filter":{"year":{"$ne":2024}},"limit":2,"page_token":%q}`
	first := call(t, s, "documents/list", page, "")
	expect(t, first, "documents.#.id", `["2019","undated"]`)
	expect(t, call(t, s, "documents/list", page, first.Get("next_page_token").Str), "[documents.#.id,next_page_token]", `[["2025"],""]`)

	const mistyped = `"filter":{"season":{"$gt":1},"date":{"$gt":2020}}`
	const notes = `["filter: no document has a number under \"date\"","filter: no document has the key \"season\""]`
	expect(t, call(t, s, "search", `{"collections":["c"],"query":"refunds",%s}`, mistyped), "notes", notes)
	expect(t, call(t, s, "documents/list", `{"collection":"c",%s}`, mistyped), "notes", notes)
	expect(t, call(t, s, "assemble", `{"model":"gpt-4o","collections":["c"],"query":"refunds",%s}`, mistyped), `receipt.notes.#(%"filter*")#`, notes)
	expectRefusal(t, s, "assemble", `{"model":"gpt-4o","query":"hi","filter":{"year":{"$gte":"soon"}}}`, `filter: "year": "$gte"`)
}

func TestANewerDocumentPassesItsRivalsOnly(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{})
	call(t, s, "ingest", editions)
	const search = `{"collections":["c"],"query":"how many days do refunds take?","ranking":{"mode":"keyword","prefer_newer":%q}}`
	expect(t, call(t, s, "search", search, ""), "hits.0.document_id", `"2019"`)
	for _, key := range []string{"date", "year"} {
		expect(t, call(t, s, "search", search, key), "hits.#.document_id", `["2024","2019","undated","2025"]`)
	}
	// A new edition seldom has all the words of the old.
	call(t, s, "ingest", `{"collection":"c","documents":[{"id":"2026","text":"Refunds now arrive within seven days.","metadata":{"year":2026}}]}`)
	expect(t, call(t, s, "search", search, "year"), "hits.0.document_id", `"2026"`)
	if notes := call(t, s, "search", search, "when").Get("notes").Raw; !strings.Contains(notes, "prefer_newer") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestAFileIsSentAsData(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{})
	data := func(text string) string { return `"data":"` + base64.StdEncoding.EncodeToString([]byte(text)) + `"` }
	page := `{"id":"a.html",` + data("<title>Own</title><p>Otters &amp; <b>herons</b></p>")
	expect(t, call(t, s, "ingest", `{"collection":"c","documents":[%s}]}`, page), "added", "1")
	expect(t, call(t, s, "ingest", `{"collection":"c","documents":[%s}]}`, page), "unchanged", "1")
	expect(t, call(t, s, "ingest", `{"collection":"c","documents":[%s,"title":"Given"}]}`, page), "updated", "1")
	if hit := call(t, s, "search", `{"collections":["c"],"query":"herons"}`).Get("hits.0"); hit.Get("title").Str != "Given" || !strings.Contains(hit.Get("text").Str, "Otters & ") {
		t.Errorf("the hit is %s", hit.Raw)
	}

	for document, want := range map[string]string{
		`"id":"b.docx",` + data("PK\x03\x04 cut off"): `documents[1]: "b.docx": `,
		`"id":"b",` + data("\x00\x01\x02\x00"):        "the id's extension",
		`"id":"b","text":"x",` + data("x"):            "both text and data",
		`"id":"b","data":"not base64!"`:               "documents[1].data: it must be a string in base64",
	} {
		expectRefusal(t, s, "ingest", `{"collection":"c","sync":true,"documents":[{"id":"fine","text":"x"},{`+document+`}]}`, want)
	}
	expect(t, call(t, s, "documents/list", `{"collection":"c"}`), "documents.#.id", `["a.html"]`)

	mistaken := call(t, s, "ingest", `{"collection":"c","documents":[{"id":"a.pdf","data":""},{"id":"b.html","text":"<p>Hi"},
		{"id":"c.html","text":"Hi"},{"id":"d.md","text":"<p>Hi"},{"id":"e.md"}]}`).Get("warnings").Array()
	if len(mistaken) != 2 || !strings.Contains(mistaken[0].Str, "stored empty") || !strings.Contains(mistaken[1].Str, "send it as data") {
		t.Errorf("the warnings are %v", mistaken)
	}
}

func TestMetadataIsKeptOrItsLossIsTold(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{})
	ingest := func(keep bool, text, metadata, want string) string {
		t.Helper()
		reply := call(t, s, "ingest", `{"collection":"c","keep_metadata":%v,"documents":[{"id":"a.md","text":%q,"metadata":%s}]}`, keep, text, metadata)
		expect(t, call(t, s, "documents/list", `{"collection":"c","filter":%s}`, want), "documents.0.metadata", want)
		return reply.Get("warnings.0").Str
	}
	quiet := ingest(false, "---\nstate: draft\n---\nOne.", `{"team":"hr"}`, `{"state":"draft","team":"hr"}`)
	// What front matter gave is not kept, or the text could never change it.
	quiet += ingest(true, "---\nstate: final\n---\nTwo.", `{"year":2024}`, `{"state":"final","team":"hr","year":2024}`)
	quiet += ingest(true, "Three.", `{"team":"it"}`, `{"team":"it","year":2024}`)
	if warning := ingest(false, "Three.", `{"year":2025}`, `{"year":2025}`); quiet != "" || !strings.HasPrefix(warning, `"a.md" lost the metadata "team",`) {
		t.Errorf("the warnings are %q, and then %q", quiet, warning)
	}
}

func TestAWrongChoiceListsTheRightOnes(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Options{})
	for _, mode := range []string{`"words"`, `7`} {
		expectRefusal(t, s, "search", `{"collections":["c"],"query":"x","ranking":{"mode":`+mode+`}}`, `ranking.mode: it must be one of "keyword", "vector", "hybrid"`)
	}
	expectRefusal(t, s, "assemble", `{"model":"gpt-4o","format":"gemini"}`, `format: it must be one of "openai", "anthropic", "responses"`)
}
