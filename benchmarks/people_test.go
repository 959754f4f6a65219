package benchmarks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/winnow/winnow/benchmarks"
	"github.com/winnow/winnow/internal/service/apptest"
)

func TestPeopleAndPreferences(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string]string{
		"people.json": `[{"now": "2025-06-01T00:00:00Z", "sessions": [
			{"time": "2025-01-01T00:00:00Z", "messages": ["My bike is red.", "Nice."]},
			{"time": "2025-02-01T00:00:00Z", "messages": ["Swapped it for a green one.", "Nicer."]}],
			"questions": [
			{"kind": "current", "question": "my bike?", "needs": [["a green one"]], "stale": ["bike is red"]},
			{"kind": "none", "question": "tides?", "needs": []}]}]`,
		"users.jsonl": `{"now": "2025-06-01T00:00:00Z", "sessions": [{"time": "2025-01-01T00:00:00Z", "messages": [` +
			`{"role": "user", "content": "I dislike loud hotels."}]}], "questions": [{"question": "Find hotels.", "evidence": "I dislike loud hotels."}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := apptest.Start(t, apptest.Options{}).Client
	opts := benchmarks.Options{Systems: []string{"keywords", "bm25"}, Budgets: []int{100, 1000}}
	r, err := benchmarks.People(t.Context(), server, dir, opts)
	expect(t, r, err, map[string]float64{
		"keywords, all, met@1000": 1, "keywords, current, only-stale@1000": 0, "keywords, none, waste@100": 0,
		"bm25, all, met@1000": 0, "bm25, all, only-stale@1000": 1,
	})
	r, err = benchmarks.Preferences(t.Context(), server, dir, opts)
	expect(t, r, err, map[string]float64{"keywords, all, evidence@100": 1, "bm25, tune, evidence@100": 1})
}
