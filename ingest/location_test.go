package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/ingest"
)

func TestChunksStopAtPagesButNotWithinParagraphs(t *testing.T) {
	doc := ingest.Document{Name: "a.pdf", Text: "One.\n\nTwo, which\nruns on.\n\n# Stranded\n\nFour.\n"}
	for page, line := range []int{1, 3, 4, 8} {
		doc.Marks = append(doc.Marks, ingest.Mark{Line: line, Location: ingest.Location{Unit: "page", First: page + 1, Last: page + 1}})
	}
	var got []string
	for _, c := range ingest.Split(doc, ingest.SplitOptions{}) {
		got = append(got, fmt.Sprintf("%d-%d %s", c.Location.First, c.Location.Last, doc.Text[c.Start:c.End]))
	}
	if diff := cmp.Diff([]string{"1-1 One.", "2-3 Two, which\nruns on.", "3-4 # Stranded\n\nFour."}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTrailsOfKeysAndHeaders(t *testing.T) {
	members := strings.Repeat(`"some key": "a value, with {brackets}",`, 40) + `"last": 0`
	for name, tc := range map[string]struct{ text, want string }{
		"a.json":  {`{"name":"x","scripts":{"test":{` + members + `}}}`, "scripts > test"},
		"a.jsonl": {"not JSON\n" + `{"ports": {` + members + "}}\n", "ports"},
		"b.json":  {"// comment\n" + `{"ports": {` + members + "}}\n", ""},
		"a.md":    {"# Fees\n\n| Port  | Fee |\n|-|-|\n" + strings.Repeat("| Oslo | 12 |\n", 200), "Fees > Port | Fee"},
	} {
		chunks := ingest.Split(ingest.FromText(name, "", tc.text), ingest.SplitOptions{})
		c := chunks[len(chunks)-1]
		if got := strings.Join(c.Trail, " > "); got != tc.want || len(chunks) < 2 {
			t.Errorf("%s: the last of %d chunks has the trail %q, want %q", name, len(chunks), got, tc.want)
		}
		if text := tc.text[c.Start:c.End]; tc.want != "" && !strings.HasPrefix(text, `"some key"`) && !strings.HasPrefix(text, "| Oslo") {
			t.Errorf("%s: a chunk starts %.30q", name, text)
		}
	}
}
