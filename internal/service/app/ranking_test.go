package app_test

import (
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

func TestASymbolFindsItsDefinitionFirst(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	uses := strings.Repeat("\tNewRouter(NewRouter)\n", 5)
	call(t, s, "ingest", `{"collection":"c","documents":[
		{"id":"use.go","text":%q},{"id":"use_test.go","text":%q},{"id":"guide.md","text":"Call NewRouter. NewRouter makes a new router."},
		{"id":"mux.go","text":"package p\n\nfunc NewRouter(options ...Option) *Mux { return &Mux{options: options} }"}]}`,
		"package p\n\nfunc use() {\n"+uses+"}", "package p\n\nfunc NewRouter() {\n"+uses+"}")
	for _, query := range []string{"NewRouter", "p.NewRouter()", "new_router"} {
		if got := call(t, s, "search", `{"collections":["c"],"query":%q}`, query).Get("hits.0.document_id").Str; got != "mux.go" {
			t.Errorf("%s found %s", query, got)
		}
	}
	if got := call(t, s, "search", `{"collections":["c"],"query":"NewRouter tests"}`).Get("hits.0.document_id").Str; got != "use_test.go" {
		t.Errorf("a question about tests found %s", got)
	}
}

func TestASearchLeadsWithCodeAndAPromptWithWhatExplainsIt(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	call(t, s, "ingest", `{"collection":"c","documents":[
		{"id":"guide.md","text":"Failed uploads are retried three times, and each retry of an upload waits twice as long."},
		{"id":"send.go","text":"package p\n\n// Failed uploads are retried, as often as the caller says.\nfunc send(limit int) {}"}]}`)
	const asked = `"collections":["c"],"query":"are failed uploads retried?"`
	found := call(t, s, "search", `{`+asked+`}`).Get("hits.0.document_id").Str
	cited := call(t, s, "assemble", `{"model":"gpt-4o",`+asked+`}`).Get("citations.0.document_id").Str
	if found != "send.go" || cited != "guide.md" {
		t.Errorf("found %s first, and cited %s first", found, cited)
	}
}

func TestRecallReadsTimeSpeakersAndAnswers(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	for session, messages := range map[string]string{
		"march": `{"role":"user","name":"ana","content":"I went hiking at the lake.","time":"2024-03-09T10:00:00Z"}`,
		"june":  `{"role":"user","name":"ana","content":"I went hiking at the coast.","time":"2024-06-15T10:00:00Z"}`,
		"other": `{"role":"user","name":"ben","content":"I went hiking at the gorge.","time":"2024-05-01T10:00:00Z"}`,
		"pets": `{"role":"assistant","content":"What is your dog called?","time":"2024-01-01T10:00:00Z"},
			{"role":"user","content":"Biscuit.","time":"2024-01-01T10:00:05Z"}`,
	} {
		call(t, s, "append", `{"user":"u","session":%q,"messages":[%s]}`, session, messages)
	}
	for query, want := range map[string]string{
		"Where was the hiking last March?":    "lake",
		"Where was the hiking two weeks ago?": "coast",
		"Where did Ben go hiking?":            "gorge",
		"What is my dog called?":              "Biscuit",
	} {
		reply := call(t, s, "recall", `{"user":"u","query":%q,"now":"2024-06-30T00:00:00Z"}`, query)
		if !strings.Contains(reply.Get("memories.0.text").Str, want) {
			t.Errorf("%s found %s", query, reply.Get("memories.#.text"))
		}
	}
}

func TestSourcesShareTheBudgetByRelevance(t *testing.T) {
	s := apptest.Start(t, apptest.Options{Vectors: true})
	call(t, s, "ingest", helpCentre)
	call(t, s, "append", `{"user":"u","session":"old","wait":true,"messages":[
		{"role":"user","content":"I am allergic to peanuts."},{"role":"assistant","content":"Noted."},
		{"role":"user","content":"The vase I ordered arrived broken on Monday."}]}`)
	// A shorter history would be shown whole.
	call(t, s, "append", `{"user":"u","session":"long","wait":true,"messages":[{"role":"assistant","content":%q}]}`, strings.Repeat("la ", 150))
	call(t, s, "remember", `{"user":"u","key":"home","text":"Lives in Oslo."}`)
	call(t, s, "append", `{"user":"u","session":"now","messages":[{"role":"user","content":"Hello."},{"role":"assistant","content":"Hello!"}]}`)
	for question, want := range map[string]string{
		"Which foods am I allergic to?":                  "memories",
		"Which city is home?":                            "memories",
		"How do I reset my password on Android?":         "passages",
		"Can I get my money back for the broken vase?":   "memories passages",
		"Who painted the ceiling of the Sistine Chapel?": "",
	} {
		reply := call(t, s, "assemble", `{"model":"gpt-4o","budget":400,"user":"u","session":"now","collections":["help"],
			"messages":[{"role":"user","content":%q}]}`, question)
		var got []string
		for _, section := range reply.Get("receipt.sections.#.name").Array() {
			if section.Str == "memories" || section.Str == "passages" {
				got = append(got, section.Str)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s drew on %v: %s", question, got, reply.Get("receipt.included"))
		}
	}
}
