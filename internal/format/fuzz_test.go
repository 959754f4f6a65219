package format

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/format/pdfium"
)

// checkDocument checks what is promised of anything that is read.
func checkDocument(t testing.TB, doc ingest.Document, err error) {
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

func checkFile(t testing.TB, name, data string) {
	t.Helper()
	doc, err := Extract(t.Context(), name, []byte(data), ingest.ExtractOptions{})
	checkDocument(t, doc, err)
}

// fuzzText varies whole files of one kind.
func fuzzText(f *testing.F, names []string, seeds ...string) {
	for i, data := range seeds {
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, kind uint8, data string) { checkFile(t, names[int(kind)%len(names)], data) })
}

func FuzzHTML(f *testing.F) {
	fuzzText(f, []string{"a.html", "a.xhtml"}, webPage, styledHTML, `<math><mfrac><mn>1</mn><msubsup><mi>x</mi></msubsup></mfrac><mmultiscripts><mi>C</mi><mprescripts/></math><input value=a>`)
}

func FuzzCSV(f *testing.F) {
	fuzzText(f, []string{"a.csv", "a.tsv"}, sampleCSV, "a\tb\n1\t2", "Port;2024;;;\n;H1;;H2;\n;In;Out;In;Out\nOslo;1,5;2;3;4\nEly;1;2;3;4")
}

func FuzzJSON(f *testing.F) {
	fuzzText(f, []string{"a.ipynb", "a.jsonl"}, sampleNotebook, `{"a": "\u00e9\n"}`,
		`{"cells": [{"outputs": [{"data": {"text/html": "<s>a</s>", "text/latex": "b", "text/markdown": ""}}]}]}`)
}

func FuzzMail(f *testing.F) { fuzzText(f, []string{"a.eml", "a.mbox"}, sampleMail, sampleMailbox) }

// FuzzWord and the next three vary what is in a sound archive, where a checksum would stop most changes.
func FuzzWord(f *testing.F) {
	f.Add(wordBody, wordExtra)
	f.Add(styledWord+"<p>"+officeHalf+`<fldSimple instr="EQ \f(1,2)"/><r><fldChar fldCharType="begin"/><sym char="F0FC"/></r><chart`+linking+` r:id="styles0"/></p>`, datedChart)
	f.Fuzz(func(t *testing.T, body, extra string) {
		checkFile(t, "a.docx", docx(body, extra))
		checkFile(t, "a.docx", body)
	})
}

func FuzzSlides(f *testing.F) {
	f.Add(shape("title", "Plan"), slideTable, slideChart)
	f.Add(styledSlide+`<grpSp><grpSpPr><xfrm><off x="1"/><chExt cx="2" cy="2"/></xfrm></grpSpPr><sp><p><pPr><buAutoNum/></pPr>`+officeHalf+`</p></sp></grpSp>`, slideTable, datedChart)
	f.Fuzz(func(t *testing.T, first, second, chart string) { checkFile(t, "a.pptx", pptx(first, second, chart)) })
}

func FuzzWorkbook(f *testing.F) {
	f.Add(sheetRows, sheetStrings, sheetStyles, `[<9]"$"#,##0.0,;# ?/?;[h]:mm.0;@`, 1.5)
	f.Fuzz(func(t *testing.T, sheet, shared, styles, code string, n float64) {
		checkFile(t, "a.xlsx", xlsx(sheet, shared, styles))
		if text := parseFormat(code).show(fmt.Sprint(n), false); len(text) > len(code)+1000 {
			t.Errorf("%q shows %v as %q", code, n, text)
		}
	})
}

func FuzzBook(f *testing.F) {
	f.Add(`<link rel="stylesheet" href="s.css"/>`+webPage, epub("")["b/book.opf"], "p > b, #a .b {display: none} @media x {i {top: 1em}}")
	f.Fuzz(func(t *testing.T, chapter, contents, css string) {
		book := epub(chapter)
		book["b/book.opf"], book["b/s.css"] = contents, css
		checkFile(t, "a.epub", book.zip())
	})
}

// FuzzPDF varies what a page draws, and its annotations, in a sound file.
func FuzzPDF(f *testing.F) {
	f.Add(styledPDF + filledForm)
	f.Add(ruledTable + coveredText + printedForm)
	checkFile(f, "a.pdf", pdfFile("", "", textAt(72, 700, 10, "warm-", "up"))) // a worker that is slow over one input is taken to hang
	f.Fuzz(func(t *testing.T, page string) { checkFile(t, "a.pdf", pdfFile("/AcroForm<</Fields[]>>", "", page)) })
}

// FuzzPDFLayout starts from words as PDFium gives them. The first bytes of each say how
// far right and down it is from the last, and how large. One with no text is a rule.
func FuzzPDFLayout(f *testing.F) {
	f.Add("\x80\x85\x14Tides\n\x60\x9e\x0bnavi-\n\x67\x8c\x0bgation\n\x80\x7c\x072\n\x70\x80\x20\f\x80\x85\x0bPort\n\xa0\x80\x0bFee\n\x3d\x8c\x0bOslo\n\xa0\x80\x0b1\n\x47\x8c\x0bEly\n\xa5\x80\x8b2", "Tides")
	isCommon("warm") // a worker that is slow over one input is taken to hang
	f.Fuzz(func(t *testing.T, text, title string) {
		var pages []pdfPage
		for words := range strings.SplitSeq(text, "\f") {
			page, x, y := pdfium.Page{Height: 400}, 50.0, 400.0
			for w := range strings.SplitSeq(strings.TrimSpace(words), "\n") {
				if len(w) < 3 {
					continue
				}
				x, y = x+float64(w[0])-128, y-float64(w[1])+128
				size, body := float64(w[2]%32), strings.ToValidUTF8(w[3:], "?")
				at := pdfium.Rect{Left: x, Bottom: y, Right: x + float64(w[2]), Top: y + size}
				switch {
				case body == "":
					page.Rules, page.Borders = append(page.Rules, pdfium.Rect{Left: x, Bottom: y, Right: at.Right, Top: y}), append(page.Borders, at)
				case w[2] >= 224:
					page.Fields = append(page.Fields, pdfium.Field{Rect: at, Name: title, Value: body, Box: w[2]%2 == 0})
				default:
					style := pdfium.Style{Size: size, Font: []string{"", "Symbol", "Bold", ""}[w[2]/64]}
					page.Words = append(page.Words, pdfium.Word{Text: body, Left: x, Right: x + float64(5*len(body)), Y: y, Gap: pdfium.Break, Style: style})
					x += float64(5 * len(body))
				}
			}
			pages = append(pages, nextPage(pages, page))
		}
		w := &writer{}
		read, err := w.document("a.pdf", "", writePDF(pages, []pdfium.Bookmark{{Title: title, Level: 1}, {Title: title, Level: 2, Page: 1}}, w))
		checkDocument(t, read, err)
	})
}
