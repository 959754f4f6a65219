package pdfium

import (
	"math"
	"slices"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// A Page is turned so that most of its text is upright. Lengths are in points, from
// the lower left corner.
type Page struct {
	Height float64
	// Words are in the order that the file draws them.
	Words []Word
	// Rules are the thin horizontal lines: of tables, of fractions, and through text.
	Rules []Rect
	// Borders are the thin upright ones.
	Borders []Rect
	// Frames are the outlines that have four sides.
	Frames []Rect
	Fields []Field
	// Pictured is the share of the page that pictures cover, and Shapes counts what else is drawn.
	Pictured float64
	Shapes   int
	// Hidden says that text was left out because it cannot be seen.
	Hidden bool
}

// A Rect is a rectangle whose top is above its bottom.
type Rect struct{ Left, Bottom, Right, Top float64 }

func (r Rect) area() float64 { return (r.Right - r.Left) * (r.Top - r.Bottom) }

func (r Rect) holds(x, y float64) bool {
	return r.Left <= x && x <= r.Right && r.Bottom <= y && y <= r.Top
}

// A matrix takes x and y to ax+cy+e and bx+dy+f.
type matrix struct{ a, b, c, d, e, f float64 }

func matrixOf(m structs.FPDF_FS_MATRIX) matrix {
	return matrix{float64(m.A), float64(m.B), float64(m.C), float64(m.D), float64(m.E), float64(m.F)}
}

func (m matrix) point(x, y float64) (float64, float64) {
	return m.a*x + m.c*y + m.e, m.b*x + m.d*y + m.f
}

func (m matrix) rect(r structs.FPDF_FS_RECTF) Rect {
	x0, y0 := m.point(float64(r.Left), float64(r.Bottom))
	x1, y1 := m.point(float64(r.Right), float64(r.Top))
	return Rect{min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)}
}

// then returns the matrix that applies m and then n.
func (m matrix) then(n matrix) matrix {
	e, f := n.point(m.e, m.f)
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, e, f}
}

// pageReader reads one page. After an error, its calls return zeros.
type pageReader struct {
	*reader
	Page
	page    requests.Page
	text    references.FPDF_TEXTPAGE
	chars   []rune
	upright matrix // from the file's coordinates to the Page's
	paper   Rect
	drawing
	err error
}

// query makes one call to PDFium.
func query[Request, Response any](p *pageReader, call func(*Request) (*Response, error), request Request) (answer Response) {
	if p.err == nil {
		var response *Response
		if response, p.err = call(&request); p.err == nil {
			answer = *response
		}
	}
	return answer
}

// try makes a call that fails for what a sound file need not have, such as a font's name.
func try[Request, Response any](call func(*Request) (*Response, error), request Request) (answer Response, ok bool) {
	response, err := call(&request)
	if err != nil {
		return answer, false
	}
	return *response, true
}

func (r *reader) readPage(index int) (Page, error) {
	p := &pageReader{reader: r, page: requests.Page{ByIndex: &requests.PageByIndex{Document: r.doc, Index: index}}}
	p.text = query(p, p.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: p.page}).TextPage
	count := query(p, p.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: p.text}).Count
	r.total += count
	if r.total > maxChars || p.err != nil {
		return Page{}, p.err
	}
	p.chars = p.characters(count)
	p.turnUpright()
	p.readDrawing()
	p.readAnnotations()
	p.joinAccents()
	p.readWords()
	p.readDrawnBoxes()
	query(p, p.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: p.text})
	return p.Page, p.err
}

// turnUpright finds which way most of a sample of the text runs. A page may be stored
// on its side, or hold a table that is.
func (p *pageReader) turnUpright() {
	const sample = 12
	var votes [4]int
	for i := 0; i < len(p.chars); i += 1 + len(p.chars)/sample {
		if !unicode.IsSpace(p.chars[i]) {
			m := p.matrixAt(i)
			if quarters := math.Round(math.Atan2(m.b, m.a) / (math.Pi / 2)); !math.IsNaN(quarters) {
				votes[int(quarters)&3]++
			}
		}
	}
	turns := [4]matrix{{a: 1, d: 1}, {b: -1, c: 1}, {a: -1, d: -1}, {b: 1, c: -1}}
	p.upright = turns[slices.Index(votes[:], slices.Max(votes[:]))]
	box := query(p, p.FPDF_GetPageBoundingBox, requests.FPDF_GetPageBoundingBox{Page: p.page}).Rect
	paper := p.upright.rect(box)
	p.upright.e, p.upright.f = -paper.Left, -paper.Bottom
	p.paper = p.upright.rect(box)
	p.Height = p.paper.Top
}

func (p *pageReader) matrixAt(i int) matrix {
	return matrixOf(query(p, p.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: p.text, Index: i}).Matrix)
}
