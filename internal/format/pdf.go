package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// A pdfPage has its lines in the order that the file draws them.
type pdfPage struct {
	lines    []pdfLine
	height   float64
	rules    []pdfium.Rect
	pictured float64
	shapes   int
	hidden   bool
	guessed  bool     // OCR has read it
	table    *pdfGrid // its last
}

// nextPage reads the page that follows others.
func nextPage(before []pdfPage, p pdfium.Page) pdfPage {
	var open *pdfGrid
	if len(before) > 0 {
		open = before[len(before)-1].table
	}
	page := pdfPage{linesOf(p, len(before)+1, open), p.Height, p.Rules, p.Pictured, p.Shapes, p.Hidden, slices.ContainsFunc(p.Words, func(w pdfium.Word) bool { return w.Guessed }), nil}
	for _, l := range page.lines {
		page.table = cmp.Or(l.grid, page.table)
	}
	return page
}

func readPDF(ctx context.Context, f file, w *writer) error {
	if !bytes.Contains(f.data[:min(len(f.data), 1024)], []byte("%PDF-")) {
		return errors.New("it is not what its extension says: it has no PDF header")
	}
	// PDFium would show what is left of such a file, and not say that the rest is missing.
	if end := bytes.LastIndex(f.data, []byte("%%EOF")); end < 0 || bytes.Contains(f.data[end:], []byte(" obj")) {
		return errors.New("it is cut off: it has no end-of-file mark")
	}
	var pages []pdfPage
	doc, err := pdfium.Read(ctx, f.data, func(p pdfium.Page) { pages = append(pages, nextPage(pages, p)) })
	if errors.Is(err, pdfium.ErrEncrypted) {
		return errEncrypted
	} else if err != nil {
		return err
	}
	if doc.XFA {
		w.warn("its form is in XFA, which was not read: print it to a new PDF from Adobe Reader")
	}
	return writePDF(pages, doc.Outline, w)
}

func writePDF(pages []pdfPage, outline []pdfium.Bookmark, w *writer) error {
	dropMargins(pages)
	var lines []pdfLine
	for _, p := range pages {
		lines = append(lines, pdfOrder{p.rules}.order(p.lines)...)
	}
	if !slices.ContainsFunc(lines, func(l pdfLine) bool { return strings.ContainsFunc(l.text, isAlphanumeric) }) {
		return errors.New("it has no text, so it is probably scanned: " + howToOCR)
	}
	warnOfPages(pages, w)
	markHeadings(lines, outline)
	t := reflower{writer: w, leading: usualLeading(lines), words: vocabularyOf(lines)}
	for len(lines) > 0 && w.err == nil {
		n := slices.IndexFunc(lines, func(l pdfLine) bool { return l.grid != nil })
		if n < 0 {
			t.write(lines)
			break
		}
		t.write(lines[:n])
		lines = t.grid(lines[n:])
	}
	return nil
}

func (t *reflower) write(lines []pdfLine) {
	for len(lines) > 0 && t.err == nil {
		t.at = numbered("page", lines[0].page)
		if rows, rest := detectTable(lines); rows != nil {
			t.table(rows)
			lines = rest
		} else if lines[0].level > 0 {
			lines = t.heading(lines)
		} else {
			lines = t.paragraph(lines)
		}
	}
}

// With --skip-text, ocrmypdf would pass over a scan that has a stamp or a page number.
const howToOCR = `add text with OCR, as in "ocrmypdf --redo-ocr in.pdf out.pdf", and ingest the result`

func warnOfPages(pages []pdfPage, w *writer) {
	var scanned, hidden []int
	for i, p := range pages {
		if p.looksScanned() {
			scanned = append(scanned, i+1)
		}
		if p.hidden {
			hidden = append(hidden, i+1)
		}
	}
	if scanned != nil {
		w.warn("no text was found in what looks scanned, on %s of %d: %s", ranges("page", scanned), len(pages), howToOCR)
	}
	if hidden != nil {
		w.warn("text that cannot be seen was left out, on %s", ranges("page", hidden))
	}
}

// looksScanned reports whether a page is a picture with at most a stamp or a caption on
// it, or has no text and enough shapes to be letters drawn as outlines.
func (p pdfPage) looksScanned() bool {
	const stampBytes, outlinedShapes = 100, 200
	text := 0
	for _, l := range p.lines {
		text += len(l.text)
	}
	return text == 0 && (p.pictured > 0.05 || p.shapes > outlinedShapes) || text < stampBytes && p.pictured > 0.5 && !p.guessed
}
