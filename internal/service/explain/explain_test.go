package explain_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/service/apptest"
)

type object = map[string]any

type service struct {
	*apptest.Server
	t *testing.T
}

func start(t *testing.T, opts apptest.Options) service { return service{apptest.Start(t, opts), t} }

func (s service) post(route string, request object) gjson.Result {
	s.t.Helper()
	body, _ := json.Marshal(request) // maps of plain values always marshal
	reply, err := http.Post(s.URL+"/v1/"+route, "application/json", bytes.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s: %v %s", route, body, err, text)
	}
	return gjson.ParseBytes(text)
}

// assemble makes a call, and returns the fields by which to ask about it.
func (s service) assemble(request object) object {
	s.t.Helper()
	receipt := s.post("assemble", with(object{"model": "gpt-4o"}, request)).Get("receipt")
	return object{"id": receipt.Get("id").Str, "user": receipt.Get("user").Str}
}

// expect asks about something, and checks the first finding's outcome and some of the reply's words.
func (s service) expect(call object, about, outcome string, words ...string) gjson.Result {
	s.t.Helper()
	reply := s.post("explain", with(call, object{"about": about}))
	if got := reply.Get("findings.0.outcome").Str; got != outcome {
		s.t.Errorf("%q is %s, want %s: %s", about, got, outcome, reply)
	}
	for _, word := range words {
		if !strings.Contains(reply.Raw, word) {
			s.t.Errorf("%q lacks %q: %s", about, word, reply)
		}
	}
	return reply
}

func with(a, b object) object {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

func say(role, text string) object { return object{"role": role, "content": text} }

func (s service) ingest(collection string, documents ...object) {
	s.t.Helper()
	s.post("ingest", object{"collection": collection, "documents": documents})
}

// filler makes a word that few documents have a rare one.
func filler(n int) (documents []object) {
	for i := range n {
		documents = append(documents, object{"id": fmt.Sprint("filler/", i), "text": fmt.Sprint("Note ", i)})
	}
	return documents
}

func TestEveryFateOfADocumentIsTold(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	s.ingest("help", append(filler(200),
		object{"id": "billing/refunds.md", "title": "Money back", "text": "A refund for a parcel takes ten days.", "metadata": object{"lang": "en"}},
		object{"id": "billing/erstattung.md", "text": "A refund for a parcel takes zehn Tage.", "metadata": object{"lang": "de"}},
		object{"id": "long.md", "text": strings.Repeat("The refund of a parcel is slow. ", 20), "metadata": object{"lang": "en"}},
		object{"id": "geese.md", "text": "Geese fly south.", "metadata": object{"lang": "en"}},
		object{"id": "blank.md"})...)
	s.ingest("drafts", object{"id": "new-refunds.md", "text": "A refund for a parcel will take two days."})
	request := object{"model": "gpt-4o", "budget": 120, "query": "refund for a parcle", "collections": []string{"help"}, "filter": object{"lang": "en"}}
	stored := s.assemble(request)

	for _, call := range []object{stored, {"request": request}} {
		label := s.expect(call, "refunds.md", "included", `"spelling_corrected":true`, "refund for a parcel", `"changed":false`).Get("findings.0.piece.label").Str
		s.expect(call, label, "included")
		s.expect(call, "money back", "included")
		s.expect(call, "takes TEN days", "included")
		s.expect(call, "ten day refunds", "included", "in this order")
		s.expect(call, "long.md", "left_out", "no room left in the budget of 120", "set budget to")
		s.expect(call, "erstattung", "filtered", "leave out filter")
		s.expect(call, "new-refunds.md", "not_searched", `set collections to [\"help\", \"drafts\"]`)
		s.expect(call, "geese.md", "ranked_low", "no budget, filter or setting")
		s.expect(call, "blank.md", "skipped", "no text")
		s.expect(call, "refnuds.md", "not_stored", `"near_names":["billing/refunds.md"`)
	}

	s.ingest("help", object{"id": "billing/refunds.md", "text": "A refund for a parcel takes a week.", "metadata": object{"lang": "en"}})
	s.expect(stored, "billing/refunds.md", "stored_later", `"changed":true`, "earlier edition", "ask the question again")
	s.expect(stored, "long.md", "left_out", `"changed":true`)
}

func TestEveryFateOfAMemoryIsTold(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	s.post("remember", object{"user": "ada", "key": "city", "text": "Lives in Oslo", "time": "2020-01-01T00:00:00Z"})
	s.post("remember", object{"user": "ada", "key": "city", "text": "Lives in Lima", "time": "2022-01-01T00:00:00Z"})
	s.post("remember", object{"user": "ada", "key": "city", "text": "Lives in Cairo", "time": "2200-01-01T00:00:00Z"})
	s.post("remember", object{"user": "ada", "text": "Reads French", "pinned": true})
	bobs := s.post("remember", object{"user": "bob", "text": "The city lives by its harbour"}).Get("id").Str
	turns := []object{say("user", "Plan my move.")}
	for i := range 40 {
		turns = append(turns, say("assistant", fmt.Sprintf("Crate number%d goes on the van. %s", i, strings.Repeat("It is heavy. ", 20))), say("user", "Go on."))
	}
	session := object{"user": "ada", "session": "move"}
	s.post("append", with(session, object{"messages": append(turns, say("user", "Which city is it that she lives in?"))}))
	request := with(session, object{"budget": 1500})
	call := s.assemble(request)
	s.post("append", with(session, object{"messages": []object{say("assistant", "It is in Peru.")}}))

	s.expect(call, "lima", "included")
	s.expect(call, "Oslo", "superseded", "Lives in Lima")
	s.expect(call, "Cairo", "superseded", "holds only from 2200")
	s.expect(call, "French", "included", "pinned")
	s.expect(call, bobs, "not_stored")
	s.expect(with(call, object{"other_user": "bob"}), bobs, "not_searched", "set shared_users to")
	s.expect(call, "number39", "included")
	s.expect(call, "in Peru", "stored_later")
	s.post("remember", object{"user": "ada", "text": "The city that she lives in is foggy"})
	s.expect(call, "foggy", "stored_later", "ask the question again")
	remedy := s.expect(call, "number7 goes", "pruned").Get("findings.0.remedy.settings").Value().(object)
	s.expect(s.assemble(with(request, remedy)), "number7 goes", "included")
}

func TestAFactThatHeldTwiceIsJudgedAtTheCallsTime(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	for _, job := range [][2]string{{"Acme", "2018"}, {"Globex", "2020"}, {"Acme", "2023"}} {
		s.post("remember", object{"user": "ada", "key": "job", "text": job[0], "time": job[1] + "-01-01T00:00:00Z"})
	}
	at := func(year string) object {
		return object{"request": object{"model": "gpt-4o", "user": "ada", "query": "Acme?", "now": year + "-01-01T00:00:00Z"}}
	}
	s.expect(at("2016"), "Acme", "superseded", "holds only from 2018")
	s.expect(at("2019"), "F1", "included")
	s.expect(at("2021"), "Acme", "superseded", "in its place, from 2020")
	s.expect(at("2024"), "f99", "not_stored", "nothing has this label")
}

func TestTheTurnsOfARecordedConversationAreTold(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	turns := []object{say("user", "Plan my move.")}
	for i := range 40 {
		turns = append(turns, say("assistant", fmt.Sprintf("Crate number%d goes on the van. %s", i, strings.Repeat("It is heavy. ", 20))), say("user", "Go on."))
	}
	turns = append(turns, say("assistant", "That is all."), say("user", "Which city?"))
	request := object{"user": "ada", "recorded_in": "move", "budget": 1500, "messages": append([]object{say("system", "Be brief.")}, turns...)}
	call := s.assemble(request)
	s.post("append", object{"user": "ada", "session": "move", "messages": append(turns, say("assistant", "It is in Peru."))})

	s.expect(call, "number39", "included")
	s.expect(call, "Which city", "included")
	s.expect(call, "in Peru", "stored_later", "added to the session")
	remedy := s.expect(call, "number7 goes", "pruned").Get("findings.0.remedy.settings").Value().(object)
	s.expect(object{"request": with(with(request, remedy), object{"model": "gpt-4o"})}, "number7 goes", "included")
}

func TestWhatHasNoVectorYetIsToldSo(t *testing.T) {
	t.Parallel()
	ready, release := context.WithCancel(t.Context())
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a broken request has no input
		var data []object
		for i, text := range gjson.GetBytes(body, "input").Array() {
			vector := []int{0, 1}
			if strings.Contains(text.Str, "paddle") {
				<-ready.Done()
			}
			if strings.Contains(text.Str, "paddle") || strings.Contains(text.Str, "swim") {
				vector = []int{1, 0}
			}
			data = append(data, object{"index": i, "embedding": vector})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"data": data}) // the caller may have given up
	}))
	t.Cleanup(model.Close)
	s := start(t, apptest.Options{Config: config.Config{Embedding: config.Embedding{Model: "m", URL: model.URL}}})
	s.post("ingest", object{"collection": "c", "documents": filler(3), "wait": true})
	s.ingest("c", object{"id": "mallards", "text": "Mallards paddle."})
	call := s.assemble(object{"query": "how do ducks swim?", "collections": []string{"c"}})
	s.expect(call, "mallards", "not_embedded", `"changed":false`)

	release()
	s.post("ingest", object{"collection": "c", "wait": true})
	s.expect(call, "mallards", "ranked_low", `"changed":true`, "may have had none", "ask the question again")
}

func TestOnlyTheQuestionIsKeptOfAConversationThatIsNot(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	s.ingest("c", append(filler(200), object{"id": "long", "text": strings.Repeat("Parcel refunds are slow. ", 30)})...)
	call := s.assemble(object{"tail_budget": 80, "collections": []string{"c"}, "user": "ada", "without_memories": true, "messages": []object{
		say("user", "A canary?"), say("assistant", "Yes."), say("user", "Parcel refunds?"),
	}})
	s.expect(call, "long", "left_out", `"changed":false`, `set query to \"Parcel refunds?\", and set tail_budget`)
	s.post("remember", object{"user": "ada", "text": "Wants her parcel refunds in cash"})
	s.expect(call, "in cash", "not_searched", "leave out without_memories")
	if bytes.Contains(s.Stored(), []byte("canary")) {
		t.Error("an earlier turn was stored")
	}
}

func TestACallInAToolLoopIsExplainedByItsQuestionsSearch(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Options{})
	s.ingest("c", append(filler(200), object{"id": "short", "text": "Parcel refunds take a week."},
		object{"id": "long", "text": strings.Repeat("Parcel refunds are slow. ", 30)})...)
	session := object{"user": "ada", "session": "s"}
	request := with(session, object{"budget": 5000, "tail_budget": 80, "collections": []string{"c"}})
	s.post("append", with(session, object{"messages": []object{say("user", "Parcel refunds?")}}))
	s.assemble(request)
	s.post("append", with(session, object{"messages": []object{
		{"role": "assistant", "tool_calls": []object{{"id": "1", "type": "function", "function": object{"name": "look", "arguments": "{}"}}}},
		{"role": "tool", "tool_call_id": "1", "content": "nothing"},
	}}))
	call := s.assemble(request)
	s.expect(call, "short", "included", `"query":"Parcel refunds?"`)
	s.expect(call, "long", "left_out", "the tail_budget of 80", "set tail_budget to")
}

func TestWhatIngestSkippedIsKeptUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	s, dir := start(t, apptest.Options{}), t.TempDir()
	ingest := func(files map[string]string) {
		for name, text := range files {
			path := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := upload.Folder(t.Context(), s.Client, dir, upload.Options{Collection: "c", Root: "r"}); err != nil {
			t.Fatal(err)
		}
	}
	ingest(map[string]string{".gitignore": "drafts/\n", "drafts/plan.md": "A plan.", "canary.doc": "old", "torn.pdf": "%PDF-1.4 torn", "a.md": "Tea.", "b.png": "x"})
	call := object{"request": object{"model": "gpt-4o", "query": "plan", "collections": []string{"c"}}}
	s.expect(call, "drafts/plan.md", "skipped", ".gitignore")
	s.expect(call, "canary.doc", "skipped", "save it as DOCX")
	s.expect(call, "r/torn.pdf", "skipped", "could not read it")
	s.expect(call, "Canary", "skipped")
	s.expect(call, "drafts", "skipped")
	for _, guess := range []string{"cana", ".doc", "canery.doc", "draft", "/", "./"} {
		if reply := s.post("explain", with(call, object{"about": guess})).Get("[findings.#.piece.path,near_names]").Raw; strings.Contains(reply, "canary") || strings.Contains(reply, "drafts") {
			t.Errorf("%q gave away the name of what was left out on purpose: %s", guess, reply)
		}
	}

	ingest(map[string]string{".gitignore": ""})
	s.expect(call, "drafts/plan.md", "included")
	s.expect(call, "torn.pdf", "skipped")
	s.post("documents/delete", object{"collection": "c", "ids": []string{"r/torn.pdf"}})
	s.expect(call, "torn.pdf", "not_stored")
	s.post("documents/delete", object{"collection": "c", "root": "r"})
	s.expect(call, "b.png", "not_stored")

	ingest(nil)
	s.post("collections/delete", object{"collection": "c"})
	if bytes.Contains(s.Stored(), []byte("canary")) {
		t.Error("a skipped file's name outlasted its collection")
	}
}

func TestTheQuestionGoesWithItsTurn(t *testing.T) {
	t.Parallel()
	for name, selection := range map[string]object{"user": {"all": true}, "session": {"session": "s"}, "turn": {}, "turn before": {}, "resent turn before": {}} {
		s := start(t, apptest.Options{})
		s.ingest("c", filler(2)...)
		session := object{"user": "ada", "session": "s"}
		turns := []object{say("user", "Hello."), say("assistant", "Hello."), say("user", "Who is it?")}
		at := map[bool]int{true: 1, false: 2}[strings.HasSuffix(name, "before")]
		turns[at]["content"] = "A canary?"
		s.post("append", with(session, object{"messages": turns}))
		request := session
		if strings.HasPrefix(name, "resent") {
			request = object{"user": "ada", "messages": turns, "keep_prompt": true}
		}
		s.expect(s.assemble(with(request, object{"collections": []string{"c"}})), "zebra", "not_stored", "A canary?")
		if len(selection) == 0 {
			selection["ids"] = []string{s.post("sessions/get", session).Get(fmt.Sprint("turns.", at, ".id")).Str}
		}
		s.post("forget", with(selection, object{"user": "ada"}))
		if bytes.Contains(s.Stored(), []byte("canary")) {
			t.Errorf("it outlasted its %s", name)
		}
	}
}
