package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/winnow/winnow/ingest"
)

const (
	webPage = `<!doctype html><title>Café</title><style>p{}</style><header><a href="/">Home</a></header><nav>Shop</nav>
<div class="sidebar">Offers</div><h1>Menu<a class="headerlink">¶</a></h1><script>track()</script>
<p>Hot <b>soup</b>
 daily.<br>Use <code>{{name}}</code>.<span hidden>secret</span></p><ol start="3"><li>Leek<ul><li>Cold</li></ul></li></ol>
<pre><code class="language-sh"># order
  soup</code></pre>
<table><caption>Prices</caption><tr><th>Dish<th colspan="2">Cost<tr><td rowspan="2">Pie<td>3<td>€<tr><td>4<td>$</table><footer>Jobs</footer>`
	sampleNotebook = `{"metadata": {"language_info": {"name": "python"}}, "cells": [
{"cell_type": "markdown", "source": ["# Café\n", "![plot](data:image/png;base64,AAAA)"]},
{"cell_type": "code", "source": "# sum\nprint(1)", "outputs": [{"text": ["\u001b[1m1\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]}]}`
	sampleCSV = "Name,Note\nZoé,\"one,\ntwo\"\nBo,5\" nail\n"
)

func TestHTML(t *testing.T) {
	checkChunks(t, "a.html", webPage, `
{section 0 0 0 0} [Menu]
# Menu

Hot soup daily.
Use {{name}}.

3. Leek
  - Cold

`+"```sh\n# order\n  soup\n```"+`

Prices

| Dish | Cost | Cost |
|-|-|-|
| Pie | 3 | € |
| Pie | 4 | $ |`)
	checkChunks(t, "main.htm", `<meta charset="windows-1252"><h1>Caf`+"\xe9"+`</h1><div>Log in</div><main>Open.</main>`,
		"\n{section 0 0 0 0} [Café]\n# Café\n\nOpen.")
}

func TestBook(t *testing.T) {
	checkChunks(t, "a.epub", epub(`<html><head><title/><script src="a.js"/></head><body><h1>Flood</h1><p>In.</p></body></html>`).zip(), `
{section 0 0 0 0} []
Tides
{section 0 0 0 0} [Flood]
# Flood

In.
{section 0 0 0 0} [Ebb]
# Ebb

Out.`)
}

func TestNotebook(t *testing.T) {
	checkChunks(t, "a.ipynb", sampleNotebook,
		"\n{cell 1 2 0 0} [Café]\n# Café\n![plot]()\n\n```python\n# sum\nprint(1)\n```\n\n```output\n1\n<Figure>\n```")
}

func TestNotebookOutputsThatAreNotPlain(t *testing.T) {
	checkHas(t, "a.ipynb", `{"cells": [{"cell_type": "code", "source": "show()", "outputs": [
		{"data": {"text/plain": "1\n-\n2", "text/latex": "$\\frac{1}{2}$"}},
		{"data": {"text/plain": "<IPython.core.display.HTML object>", "text/html": "<s>not</s> 10<sup>6</sup>"}}]}]}`, `$\frac{1}{2}$`, "~~not~~ 10^6")
}

func TestCSVInEveryDialect(t *testing.T) {
	checkChunks(t, "a.csv", sampleCSV, "\n{row 1 4 0 0} []\n| Name | Note |\n|-|-|\n| Zoé | one, two |\n| Bo | 5\" nail |")
	checkChunks(t, "a.tsv", "Said\tBy\n\"No\", she said\tAl\n", "\n{row 1 2 0 0} []\n| Said | By |\n|-|-|\n| \"No\", she said | Al |")
	const want = "| Port | Fee | Day |\n|-|-|-|\n| Oslo | 1,5 | Mon |\n| Ely | 2,5 | Tue |\n"
	for name, text := range map[string]string{
		"commas.csv":     "Port, Fee, Day\nOslo, \"1,5\", Mon\nEly, \"2,5\", Tue",
		"semicolons.csv": "Port;Fee;Day;\nOslo;1,5;Mon;\n;;;\n\nEly;2,5;Tue;\n",
		"hinted.csv":     "sep=|\nPort|Fee|Day\nOslo|1,5|Mon\nEly|2,5|Tue\n",
		"tabs.tsv":       "\tPort\tFee\tDay\n\tOslo\t1,5\tMon\n\tEly\t2,5\tTue\n",
		"grouped.csv":    ",,Fees\nPort,Fee,Day\nOslo,\"1,5\",\x1b[32mMon\x1b[0m\nEly,\"2,5\",Tue\n",
		"titled.csv":     "Fees\n\nPort;Fee;Day\nOslo;1,5;Mon\nEly;2,5;Tue\n",
	} {
		if got := strings.TrimPrefix(extract(t, name, text).Text, "Fees\n\n"); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestCSVWithDecimalCommas(t *testing.T) {
	for text, want := range map[string]string{
		"Pear;0,75\nPlum;1,20\n":                       "| Plum | 1,20 |",
		"Fruit;Weight, kg\nPear;0,75\nPlum;1,20\n":     "| Plum | 1,20 |",
		"1,5;2,5\n3,5;4,5\n":                           "| 3,5 | 4,5 |",
		"Fees, May\nWho;Fee, €\nLee;1.200,50\nAl;3,10": "| Lee | 1.200,50 |",
		"Lee, Ann;Oslo\nRay, Al;Ely\n":                 "| Ray, Al | Ely |",
		"Weight\n0,75\n1,20\n":                         "| 1,20 |",
		"Pear\t0,75\nPlum\t1,20\n":                     "| Plum | 1,20 |",
		"id,tags\n1,a;b\n2,c;d\n":                      "| 2 | c;d |",
		"1,2\n3,4\n":                                   "| 3 | 4 |",
		"1,Pear,a;b\n2,Plum,c;d\n":                     "| 2 | Plum | c;d |",
	} {
		checkHas(t, "a.csv", text, want)
	}
}

func TestSourceFilesKeepTheirLines(t *testing.T) {
	for name, text := range map[string]string{
		"jinja.html":    "{% extends \"base\" %}\n<p>Hello, {{ user }}</p>\n",
		"angular.html":  "<li *ngFor=\"let x of xs\">Item</li>\n",
		"empty.html":    "<app-root></app-root>\n",
		"comments.json": "{\n  // why\n  \"a\": 1,\n}\n",
		"cut.jsonl":     "{\"a\": 1}\n{\"a\": \n",
		"escapes.json":  `["\\u00e9", "\u000a\u0022\u2028", "\ud800"]`,
		"unclosed.csv":  "a,b\n1,\"2\n3,4\n",
		"nothing.pdf":   "",
	} {
		if doc := extract(t, name, text); doc.Text != text || doc.Marks != nil {
			t.Errorf("%s became %q, with marks %v", name, doc.Text, doc.Marks)
		}
	}
	if got := extract(t, "a.jsonl", `{"a": "cafe\u0301 \ud83d\ude00 a\u200cb\u00a0c\u0027s"}`).Text; got != "{\"a\": \"café 😀 a\u200cb\u00a0c's\"}" {
		t.Errorf("got %q", got)
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	for name, clean := range map[string]string{"a.html": webPage, "a.ipynb": sampleNotebook, "a.csv": sampleCSV, "a.json": "{\n\"é\": 1}"} {
		want := extract(t, name, clean)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{"\uFEFF" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), norm.NFD.String(clean)} {
			got := extract(t, strings.ToUpper(name), saved)
			got.Name = name
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s saved as %.20q (-want +got):\n%s", name, saved, diff)
			}
		}
	}
}

func TestEveryChunkOfATableHasItsHeaderAndItsRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		columns, rows, words := 1+rng.IntN(30), 1+rng.IntN(80), 1+rng.IntN(12)
		var file strings.Builder
		for r := 1; r <= rows+1; r++ {
			cells := make([]string, columns)
			for c := range cells {
				cells[c] = fmt.Sprintf("head%dx", c)
				if r > 1 {
					cells[c] = fmt.Sprintf("at%dc%dx", r, c) + strings.Repeat(" word", rng.IntN(words))
				}
			}
			file.WriteString(strings.Join(cells, ",") + "\n")
		}
		doc, found := extract(t, "a.csv", file.String()), 0
		for _, chunk := range ingest.Split(doc, ingest.SplitOptions{}) {
			text := doc.Text[chunk.Start:chunk.End]
			for word := range strings.FieldsSeq(text) {
				var r, c int
				if _, err := fmt.Sscanf(word, "at%dc%dx", &r, &c); err != nil {
					continue
				}
				found++
				if !strings.Contains(text, fmt.Sprintf("head%dx", c)) || r < chunk.Location.First || r > chunk.Location.Last {
					t.Fatalf("%s is in a chunk at %v:\n%s", word, chunk.Location, text)
				}
			}
		}
		if found != rows*columns {
			t.Errorf("found %d of %d cells", found, rows*columns)
		}
	}
}
