package format

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/format/pdfium"
)

// checkDocument checks what is promised of anything that is read.
func checkDocument(t *testing.T, doc ingest.Document, err error) {
	t.Helper()
	if err != nil {
		return
	}
	if text := doc.Title + doc.Text; !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") {
		t.Fatalf("unclean text %q", text)
	}
	line := 0
	for _, m := range doc.Marks {
		if m.Line <= line || m.Line > strings.Count(doc.Text, "\n") || m.Unit == "" {
			t.Fatalf("bad marks %v for %q", doc.Marks, doc.Text)
		}
		line = m.Line
	}
	for _, c := range ingest.Split(doc, ingest.SplitOptions{}) {
		if l := c.Location; (l.Unit == "") != (doc.Marks == nil) || l.First > l.Last || l.FirstRow > l.LastRow {
			t.Fatalf("a chunk at %v in %q", l, doc.Text)
		}
	}
}

func checkFile(t *testing.T, name, data string) {
	t.Helper()
	doc, err := Extract(t.Context(), name, []byte(data), ingest.ExtractOptions{})
	checkDocument(t, doc, err)
}

func FuzzFile(f *testing.F) {
	names := []string{"a.html", "a.ipynb", "a.csv", "a.jsonl", "a.docx", "a.xhtml", "a.tsv"}
	for i, data := range []string{webPage, sampleNotebook, sampleCSV, `{"a": "\u00e9"}`, docx(para("", "a"), "")} {
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, kind uint8, data string) { checkFile(t, names[int(kind)%len(names)], data) })
}

// FuzzParts varies what is in a sound archive, where a checksum would stop FuzzFile.
func FuzzParts(f *testing.F) {
	f.Add(uint8(0), wordBody, wordExtra, "")
	f.Add(uint8(1), shape("title", "Plan"), slideTable, slideChart)
	f.Add(uint8(2), sheetRows, sheetStrings, sheetStyles)
	f.Add(uint8(3), webPage, epub("")["b/book.opf"], "")
	f.Fuzz(func(t *testing.T, kind uint8, a, b, c string) {
		switch kind % 4 {
		case 0:
			checkFile(t, "a.docx", docx(a, b))
		case 1:
			checkFile(t, "a.pptx", pptx(a, b, c))
		case 2:
			checkFile(t, "a.xlsx", xlsx(a, b, c))
		default:
			book := epub(a)
			book["b/book.opf"] = b
			checkFile(t, "a.epub", book.zip())
		}
	})
}

// FuzzPDFLayout starts from lines as PDFium gives them. The first bytes of each say
// how far down it is, and how large.
func FuzzPDFLayout(f *testing.F) {
	f.Add("\x05\x14Tides\n\x1e\x0bThe navi-\n\x0c\x0bgation of\f\x05\x0bPort\tFee\n\x0c\x0bOslo\t1\n\x0c\x0bEly\t2\n\xff\x092", "Tides")
	f.Fuzz(func(t *testing.T, text, title string) {
		doc := pdfium.Document{Outline: []pdfium.Bookmark{{Title: title, Level: 1}, {Title: title, Level: 2, Page: 1}}}
		for lines := range strings.SplitSeq(text, "\f") {
			page, y := pdfium.Page{Height: 400}, 400.0
			for l := range strings.SplitSeq(lines, "\n") {
				if len(l) < 3 {
					continue
				}
				y -= float64(l[0])
				line := pdfium.Line{Y: y, Size: float64(l[1] % 32), Bold: l[1] > 127, Right: float64(5 * len(l))}
				for i, cell := range strings.Split(strings.ToValidUTF8(l[2:], "?"), "\t") {
					line.Cells = append(line.Cells, pdfium.Cell{Text: cell, Left: float64(100 * i), Right: float64(100*i + 5*len(cell))})
				}
				page.Lines = append(page.Lines, line)
			}
			doc.Pages = append(doc.Pages, page)
		}
		w := &writer{}
		read, err := w.document("a.pdf", "", writePDF(doc, w))
		checkDocument(t, read, err)
	})
}
