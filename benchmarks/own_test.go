package benchmarks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/winnow/winnow/benchmarks"
	"github.com/winnow/winnow/internal/service/apptest"
)

const notes = "testdata/own/notes"

func TestOwnQuestionsBesideCommands(t *testing.T) {
	const (
		both    = "grep -H . office.txt ./legal/terms.md"
		nothing = "grep -f - office.txt"
	)
	opts := benchmarks.Options{Folder: notes, Systems: []string{"keywords"}, Commands: []string{both, nothing}, Budgets: []int{16, 300}}
	r, err := benchmarks.Questions(t.Context(), apptest.Start(t, apptest.Options{}).Client, notes+"/questions.jsonl", opts)
	expect(t, r, err, map[string]float64{
		// Were the questions stored too, they would be their own best answers.
		"keywords, all, nDCG@10": 1, "keywords, all, evidence@300": 1, "keywords, legal, evidence@16": 0,
		both + ", all, evidence@300": 1, both + ", all, evidence@16": 0, nothing + ", all, nDCG@10": 0, nothing + ", all, spent@300": 0,
	})
	var cases strings.Builder
	if err := r.WriteCases(&cases); err != nil {
		t.Fatal(err)
	}
	if want := "When is a refund paid? 1.000 0.631 0.000"; !strings.Contains(strings.Join(strings.Fields(cases.String()), " "), want) {
		t.Errorf("no case %q in\n%s", want, &cases)
	}
}

func TestEvidenceThatNoFileHoldsIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "q.jsonl")
	const question = `{"question": "Pets?", "evidence": ["DOGS are welcome on Fridays. Cats are not.", "within 14 days"]}`
	if err := os.WriteFile(path, []byte(question), 0o600); err != nil {
		t.Fatal(err)
	}
	opts := benchmarks.Options{Folder: notes, Systems: []string{"keywords"}}
	r, err := benchmarks.Questions(t.Context(), apptest.Start(t, apptest.Options{}).Client, path, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(r.Figures().Notes, "\n"); strings.Count(got, "No stored file") != 1 || !strings.Contains(got, `"Cats are not."`) {
		t.Errorf("the notes are %q", got)
	}
}

func TestMistakesInOwnQuestionsAreNamed(t *testing.T) {
	server := apptest.Start(t, apptest.Options{}).Client
	const good = `{"question": "Why?", "files": "office.txt"}` + "\n"
	for want, questions := range map[string]string{
		`:2: want "question"`:      good + `{"question": "How?", "evidense": "so"}`,
		`:2: "Why?" comes twice`:   good + good,
		"names terms.md, which is": `{"question": "Why?", "files": "terms.md"}`,
		"a string or a list":       `{"question": "Why?", "evidence": {}}`,
		"no questions":             "\n",
		"exit status 3: no index":  good,
	} {
		path := filepath.Join(t.TempDir(), "q.jsonl")
		if err := os.WriteFile(path, []byte(questions), 0o600); err != nil {
			t.Fatal(err)
		}
		opts := benchmarks.Options{Folder: notes, Systems: []string{"keywords"}, Commands: []string{"echo no index >&2; exit 3"}}
		if _, err := benchmarks.Questions(t.Context(), server, path, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
