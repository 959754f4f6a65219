package dataset

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

// folder writes the files, gzipping those whose names say so.
func folder(t *testing.T, sets ...files) string {
	t.Helper()
	dir := t.TempDir()
	for _, set := range sets {
		for name, text := range set {
			data := bytes.NewBufferString(text)
			if strings.HasSuffix(name, ".gz") {
				data = new(bytes.Buffer)
				w := gzip.NewWriter(data)
				if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
					t.Fatal("gzip failed")
				}
			}
			path := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func check[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var (
	beirFiles = files{
		"corpus.jsonl":   `{"_id": "a", "title": "Owls", "text": "They hoot."}` + "\n\n" + `{"_id": 7, "text": ""}`,
		"queries.jsonl":  `{"_id": "1", "text": "hoot"}` + "\n" + `{"_id": "2", "text": "unjudged"}`,
		"qrels/test.tsv": "query-id\tcorpus-id\tscore\n1\ta\t2\n1\t7\t0\n",
	}
	chunkingFiles = files{
		"questions_df.csv": "question,references,corpus_id\n" + `Who hoots?,"[{""content"": ""Owls hoot.""}]",birds` + "\n",
		"corpora/birds.md": "Owls hoot.",
	}
	codeFiles = files{
		"repos.json":           `[{"name": "owl", "repo": "birds/owl", "revision": "abc", "root": "src"}]`,
		"annotations/owl.json": `[{"query": "hoot", "relevant": ["a.go"]}]`,
		"owl/src/a.go":         "",
	}
)

func TestBEIRHoweverItIsSaved(t *testing.T) {
	for name, save := range map[string]func(name, text string) (string, string){
		"clean":   func(n, s string) (string, string) { return n, s },
		"gzipped": func(n, s string) (string, string) { return n + ".gz", s },
		"Windows": func(n, s string) (string, string) { return n, "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"old Mac": func(n, s string) (string, string) { return n, strings.ReplaceAll(s, "\n", "\r") },
		"headless": func(n, s string) (string, string) {
			return n, strings.TrimPrefix(s, "query-id\tcorpus-id\tscore\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			saved := files{}
			for name, text := range beirFiles {
				name, text = save(name, text)
				saved[name] = text
			}
			docs, queries, err := BEIR(folder(t, saved), "test")
			check(t, []Document{{"a", "Owls", "They hoot."}, {ID: "7"}}, docs, err)
			check(t, []Query{{"1", "hoot", map[string]int{"a": 2}}}, queries, err)
		})
	}
}

func TestChunkingAndCode(t *testing.T) {
	dir := folder(t, chunkingFiles, codeFiles)
	docs, questions, err := Chunking(dir)
	check(t, []Document{{ID: "birds.md", Text: "Owls hoot."}}, docs, err)
	check(t, []Question{{ID: "1", Text: "Who hoots?", Type: "birds", Evidence: []string{"Owls hoot."}}}, questions, err)

	repos, err := Code(dir, dir)
	check(t, []Repository{{"owl", filepath.Join(dir, "owl", "src"), []Query{{"owl: hoot", "hoot", map[string]int{"a.go": 1}}}}}, repos, err)
}

func TestLoCoMo(t *testing.T) {
	got, err := LoCoMo(folder(t, files{"locomo10.json": `[{"sample_id": "c", "conversation": {
		"session_1_date_time": "1:56 pm on 8 May, 2023",
		"session_1": [{"speaker": "A", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a photo of an owl"},
			{"speaker": "B", "dia_id": "D1:2", "text": "Two!"}],
		"session_2_date_time": "1:56 pm on 9 May, 2023"},
		"qa": [{"question": "How many?", "answer": 2, "evidence": ["D:1:02; D1:1", "D9:9", "D1:1"], "category": 1},
			{"question": "Trick?", "evidence": ["D1:1"], "category": 5},
			{"question": "Guess?", "answer": "No", "evidence": [], "category": 3}]}]`}))
	when := time.Date(2023, 5, 8, 13, 56, 0, 0, time.UTC)
	check(t, Histories{LeftOut: 2, All: []History{{
		Sessions: []Session{{when, []Turn{{"user", "A", "Look! [shares a photo of an owl]"}, {"user", "B", "Two!"}}}},
		Now:      when.AddDate(0, 0, 1),
		Questions: []Question{
			{ID: "c/0", Text: "How many?", Type: "multi-hop", Evidence: []string{"Two!", "Look!"}, Answer: "2", EvidenceIn: []int{0, 0}},
		},
	}}}, got, err)
}

func TestLongMemEvalOrdersSessionsByTime(t *testing.T) {
	const entry = `{"question_id": "q", "question_type": "t", "question": "Pet?", "answer": "An owl",
		"question_date": "2023/01/03 (Tue) 00:00", "answer_session_ids": ["answer_1"],
		"haystack_session_ids": ["answer_1", "x"], "haystack_dates": ["2023/01/02 (Mon) 00:00", "2023/01/01 (Sun) 00:00"],
		"haystack_sessions": [[{"role": "user", "content": "My owl.", "has_answer": true}], [{"role": "assistant", "content": "Hi."}]]}`
	got, err := LongMemEval(folder(t, files{"longmemeval_s.json.gz": "[" + entry + "," + strings.Replace(entry, `"q"`, `"q_abs"`, 1) + "]"}))
	day := func(d int) time.Time { return time.Date(2023, 1, d, 0, 0, 0, 0, time.UTC) }
	check(t, Histories{LeftOut: 1, All: []History{{
		Sessions:  []Session{{day(1), []Turn{{Role: "assistant", Text: "Hi."}}}, {day(2), []Turn{{Role: "user", Text: "My owl."}}}},
		Now:       day(3),
		Questions: []Question{{ID: "q", Text: "Pet?", Type: "t", Evidence: []string{"My owl."}, Answer: "An owl", EvidenceIn: []int{1}}},
	}}}, got, err)
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"corpus.jsonl", `{"_id": "a", "text": ""}` + "\n{", "corpus.jsonl:2: unexpected end"},
		{"corpus.jsonl", `{"id": "a"}`, `corpus.jsonl:1: want "_id"`},
		{"corpus.jsonl", strings.Repeat(`{"_id": "a", "text": ""}`+"\n", 2), `corpus.jsonl:2: the id "a" is used twice`},
		{"queries.jsonl", "\n\xe9", "queries.jsonl:2: not valid UTF-8"},
		{"qrels/test.tsv", "1 a 1\n", "test.tsv:1: want query-id"},
		{"qrels/test.tsv", "1\ta\t1\n\n1\ta\thigh\n", `test.tsv:3: the score "high"`},
		{"qrels/test.tsv", "9\ta\t1\n", `test.tsv:1: queries.jsonl has no text for the query "9"`},
		{"questions_df.csv", "question;references;corpus_id\n", "questions_df.csv:1: want a header"},
		{"questions_df.csv", "question,references,corpus_id\nWho?,[,birds\n", "questions_df.csv:2: references"},
		{"annotations/owl.json", "[\n{\"query\": \"a\", \"relevant\": [\"a.go\"]},\n{\"query\": 1}]", "owl.json:3: json: cannot unmarshal"},
		{"annotations/owl.json", "[\n{\"query\": \"a\",\n\n}]", "owl.json:4: invalid character"},
		{"annotations/owl.json", `[{"query": "a", "relevant": ["gone.go"]}]`, "check out birds/owl at abc"},
		{"repos.json", "{}", "repos.json:1: want a JSON array"},
		{"repos.json", "", "repos.json:1: unexpected end"},
	} {
		dir := folder(t, beirFiles, chunkingFiles, codeFiles, files{tc.name: tc.text})
		_, _, err := BEIR(dir, "test")
		if err == nil {
			_, _, err = Chunking(dir)
		}
		if err == nil {
			_, err = Code(dir, dir)
		}
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s holding %q: got %v, want %q", tc.name, tc.text, err, tc.want)
		}
	}
}
