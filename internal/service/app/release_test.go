package app_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

var release = flag.String("release", "", "write testdata/released/`NAME`.zip with this version; needs PostgreSQL, pg_dump and Qdrant")

func TestWriteARelease(t *testing.T) {
	if *release == "" {
		t.Skip("-release names none")
	}
	files := fstest.MapFS{}
	save := func(name string, data []byte) { files[name] = &fstest.MapFile{Data: data} }

	s, answers := fillForRelease(t, config.Config{})
	save("sqlite.json", answers)
	save("export.jsonl", exportOf(t, s, "ada"))
	save("backup", drain(t, must(s.Operator().Backup(t.Context(), &winnowv1.BackupRequest{})).Recv))
	s.Shutdown()
	save("record.db", must(os.ReadFile(filepath.Join(s.Data, "record.db"))))

	shared := sharedConfig(t)
	s, answers = fillForRelease(t, shared)
	s.Shutdown()
	save("postgres.json", answers)
	save("postgres.sql", dump(t, shared.Postgres))

	out := must(os.OpenFile("testdata/released/"+*release+".zip", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))
	archive := zip.NewWriter(out)
	ok(t, archive.AddFS(files))
	ok(t, archive.Close())
	ok(t, out.Close())
}

// dump returns a script that makes the same tables and rows in whichever schema it is run.
func dump(t *testing.T, postgres string) []byte {
	u := must(url.Parse(postgres))
	schema := u.Query().Get("search_path")
	u.RawQuery = ""
	script := must(exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", "--schema", schema, u.String()).Output())
	return regexp.MustCompile(`(?m)^(--|\\|CREATE SCHEMA|SELECT pg_catalog.set_config).*\n|`+schema+`\.`).ReplaceAll(script, nil)
}

// fillForRelease stores something of every kind, and returns questions that read it all back.
func fillForRelease(t *testing.T, c config.Config) (*apptest.Server, []byte) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"{\"facts\":[]}"}}]}`)
	}))
	t.Cleanup(model.Close)
	c.FirstKey, c.Chat = releasedKey, config.Chat{Model: "scripted", URL: model.URL}
	s := apptest.Start(t, apptest.Options{Config: c, DefaultModel: true, Embedded: true})
	do := func(route, body string, args ...any) gjson.Result {
		return question{Route: route, Body: fmt.Appendf(nil, body, args...)}.ask(t, s)
	}
	var questions []question
	keep := func(route, path, body string, args ...any) {
		questions = append(questions, question{Route: route, Path: path, Body: fmt.Appendf(nil, body, args...)})
	}

	do("ingest", helpCentre)
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "birds.csv"), []byte("bird,colour\nheron,grey\nrobin,red\n"), 0o600))
	ok(t, os.WriteFile(filepath.Join(dir, "fly.go"), []byte("package fly\n\n// Soar rises.\nfunc Soar() {}\n"), 0o600))
	ok(t, os.WriteFile(filepath.Join(dir, "torn.pdf"), []byte("%PDF-1.7\n"), 0o600))
	must(upload.Folder(t.Context(), s.Operator(), dir, upload.Options{Collection: "files", Root: "birds", Wait: true}))
	keep("collections/list", "collections.#.[name,documents,roots]", `{}`)
	for _, collection := range []string{"help", "files"} {
		for _, id := range do("documents/list", `{"collection":%q}`, collection).Get("documents.#.id").Array() {
			keep("documents/get", "", `{"collection":%q,"id":%s}`, collection, id.Raw)
		}
	}
	keep("search", "[hits.0.document_id,coverage]", `{"collections":["help"],"query":"can I get my cash returned?"}`)
	keep("search", "hits.0.[document_id,place]", `{"collections":["files"],"query":"heron"}`)
	keep("search", "hits.#.document_id", `{"collections":["help"],"query":"password","filter":{"year":2024}}`)
	keep("explain", "findings.#.outcome", `{"about":"torn.pdf","request":{"model":"gpt-4o","collections":["files"],"query":"heron"}}`)

	var turns []string
	for i := range 30 {
		turns = append(turns, fmt.Sprintf(`{"role":%q,"content":"Step %d of the survey: %s","extra":12345678901234567890}`,
			[]string{"user", "assistant"}[i%2], i, strings.Repeat("we counted birds by the river. ", 8)))
	}
	history := strings.Join(turns, ",") + `,{"role":"user","content":"How do I reset my password?"}`
	appended := fmt.Sprintf(`{"user":"ada","session":"survey","request_id":"r1","wait":true,"messages":[%s]}`, history)
	do("append", "%s", appended)
	do("append", `{"user":"ada","session":"other","format":"anthropic","messages":[{"role":"user","time":"2024-05-01T09:00:00+02:00","content":[{"type":"text","text":"Grüße \u0000 😀"}]}]}`)
	do("append", `{"user":"ada","session":"lunch","format":"responses","wait":true,"messages":[{"role":"user","content":"I am allergic to peanuts."}]}`)
	do("sessions/pin", `{"user":"ada","session":"survey","position":2}`)
	do("sessions/fork", `{"user":"ada","session":"survey","fork":"branch","length":4}`)
	do("tasks/update", `{"user":"ada","session":"survey","state":{"goal":"count birds","todos":[{"text":"herons"}]}}`)
	do("checkpoints/save", `{"user":"ada","session":"survey","name":"halfway","data":{"seen":3}}`)
	keep("append", "", "%s", appended) // it is known by its request id
	keep("sessions/list", "", `{"user":"ada"}`)
	for _, session := range []string{"survey", "other", "lunch", "branch"} {
		keep("sessions/get", "", `{"user":"ada","session":%q}`, session)
	}
	keep("tasks/get", "", `{"user":"ada","session":"survey"}`)
	keep("checkpoints/list", "", `{"user":"ada","session":"survey"}`)

	do("remember", `{"user":"ada","key":"city","text":"Lives in Lyon","time":"2020-01-01T00:00:00Z"}`)
	do("remember", `{"user":"ada","key":"city","text":"Lives in Oslo","time":"2023-01-01T00:00:00Z","pinned":true}`)
	do("forget", `{"user":"ada","ids":[%s]}`, do("remember", `{"user":"ada","text":"Keeps a secret"}`).Get("id").Raw)
	do("remember", `{"user":"ada","text":"Has a permit","expires":"2999-01-01T00:00:00Z","source":"form","metadata":{"office":"north"},"wait":true}`)
	keep("facts/list", "", `{"user":"ada","history":true}`)
	keep("facts/list", `facts.#(source=="verbatim")#`, `{"user":"ada","sentences":true}`)
	keep("recall", `memories.#(kind=="fact").text`, `{"user":"ada","query":"Which city does she live in?","as_of":"2021-01-01T00:00:00Z"}`)

	for _, conversation := range []string{`"session":"survey"`, `"keep_prompt":true,"messages":[` + history + `]`} {
		receipt := do("assemble", `{"model":"gpt-4o","budget":1500,"user":"ada","collections":["help"],%s}`, conversation).Get("receipt")
		keep("receipts/prompt", "[messages,origins]", `{"user":"ada","id":%s}`, receipt.Get("id").Raw)
		keep("receipts/get", "", `{"user":"ada","id":%s,"with_text":true}`, receipt.Get("id").Raw)
		keep("expand", "messages", `{"user":"ada","handle":%s}`, receipt.Get(`changes.#(handle!="").handle`).Raw)
	}
	keep("receipts/list", "", `{"user":"ada","query":"password"}`)

	// The document changes within a tool loop, so only the journal still has what was inserted.
	const (
		notice = `{"collection":"notices","wait":true,"documents":[{"id":"hide","text":"The bird hide opens at %s."}]}`
		loop   = `{"model":"gpt-4o","budget":1500,"user":"bo","collections":["notices"],"messages":[{"role":"user","content":"When does the bird hide open?"}%s]}`
	)
	do("ingest", notice, "dawn")
	do("assemble", loop, "")
	do("ingest", notice, "noon")
	keep("assemble", `messages.#(content%"*opens at dawn*")#|{"found":#}`, loop, `,{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"clock","arguments":"{}"}}]},`+
		`{"role":"tool","tool_call_id":"c1","content":"07:00"}`)

	// The account's entries expire by their own time, whatever the settings.
	do("calls/record", `{"call":{"time":"2999-01-01T00:00:00Z","day":"2999-01-01","run":"r1","user":"ada","model":"gpt-4o",
		"spent":{"input_tokens":900,"cost":0.5},"direct":{"input_tokens":1800,"cost":1}}}`)
	keep("calls/list", "", `{}`)

	do("keys/revoke", `{"id":%s}`, do("keys/create", `{"role":"read","name":"old"}`).Get("key.id").Raw)
	keep("keys/list", "", `{}`)
	keep("audit/list", `entries.#(method=="Forget")`, `{}`)

	for i, q := range questions {
		questions[i].Reply = json.RawMessage(q.ask(t, s).Raw)
		if len(questions[i].Reply) < 5 {
			t.Fatalf("%s %s gives nothing to compare", q.Route, q.Body)
		}
	}
	return s, must(json.MarshalIndent(questions, "", " "))
}
