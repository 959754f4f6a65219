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

func TestEveryKindOfTableRepeatsItsHeader(t *testing.T) {
	const two = "Port | 2025 Sales | 2025 Returns"
	for name, c := range map[string]struct{ head, row, foot, want string }{
		"pipes.md": {"| Port | 2025 | |\n|-|-|-|\n| | Sales | Returns |\n", "| Oslo | 12 | 3 |\n", "", two},
		"tags.md": {
			"<table>\n<tr><th rowspan=2>Port</th><th colspan=\"2\"><b>2025</b></th></tr>\n<tr><th>Sales<th>Returns\n",
			"  <tr>\n    <th>Oslo</th>\n    <td>12.</td>\n    <td>Three.</td>\n  </tr>\n", "</table>\n", two,
		},
		"head.md": {"<table><thead><tr><td>Port</td><td>Fee</td></tr></thead>\n", "<tr><td>Oslo</td><td>12</td></tr>\n", "</table>\n", "Port | Fee"},
		"none.md": {"<table>\n", "<tr><td>Oslo</td><td>12</td></tr>\n", "</table>\n", ""},
		"grid.rst": {
			"+------+-----------------+\n| Port | 2025            |\n|      +-------+---------+\n|      | Sales | Returns |\n+======+=======+=========+\n",
			"| Oslo | 12    | 3       |\n| Fjord|       |         |\n+------+-------+---------+\n", "", two,
		},
		"simple.rst": {
			"====  =====  =======\nPort  2025\n----  --------------\n      Sales  Returns\n====  =====  =======\n",
			"Oslo  12     3\n\n", "Oslo  12     3\n====  =====  =======\n", two,
		},
		"none.rst":   {"====  ==\n", "Oslo  12\n", "====  ==\n", ""},
		"list.rst":   {".. list-table::\n   :header-rows: 2\n\n   * - Port\n     - 2025\n     - 2025\n   * -\n     - Sales\n     - Returns\n", "   * - Oslo\n     - 12\n     - 3\n", "", two},
		"bad.rst":    {".. list-table::\n   :header-rows: -3\n\n", "   * - Oslo\n     - 12\n", "", ""},
		"csv.rst":    {".. csv-table:: Fees\n   :header: \"Port\", \"Fee, net\"\n\n", "   Oslo, 12\n", "", "Port | Fee, net"},
		"spans.adoc": {"[%header]\n|===\n.2+|Port 2+^|2025\n|Sales |Returns\n", "|Oslo |12 |3\n", "|===\n", two},
		"lines.adoc": {"|===\n|Port |Fee\n\n", "|Oslo\n|12\n\n", "|===\n", "Port | Fee"},
		"comma.adoc": {",===\nPort,Fee\n\n", "Oslo,12\n", ",===\n", "Port | Fee"},
		"none.adoc":  {"|===\n", "|Oslo |12\n", "|===\n", ""},
	} {
		text := c.head + strings.Repeat(c.row, 300) + c.foot
		after := "\n" + strings.Repeat("The table has ended. ", 150)
		chunks := ingest.Split(ingest.FromText(name, "", text+after), ingest.SplitOptions{SkipMarkup: true})
		for _, chunk := range chunks[1:] {
			want := c.want
			if chunk.Start >= len(text) {
				want = ""
			} else if line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text[chunk.Start:], "  <tr>\n")), "\n"); !strings.Contains(line, "Oslo") {
				t.Errorf("%s: a chunk starts at %q", name, line)
			}
			if got := strings.Join(chunk.Trail, " > "); got != want {
				t.Errorf("%s: the chunk at line %d has the trail %q, want %q", name, chunk.FirstLine, got, want)
				break
			}
		}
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
